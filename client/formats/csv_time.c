#include "client/formats/csv_time.h"

#include "base/clock.h"

tc_bytes tc_csv_time_joined_text(const tc_csv_time *form, const tc_csv *csv, tc_buf *joined)
{
    joined->len = 0;
    for (size_t i = 0; i < form->text_count; i++) {
        tc_buf_put(joined, tc_bytes_text(joined->len > 0 ? " " : ""));
        tc_bytes cell = tc_csv_cell(csv, form->cells[i]);
        /* A table that was all floats has its year as 2024.0. */
        cell.len -= cell.len > 2 && cell.len <= strlen("2024.0") &&
                            memcmp(cell.data + cell.len - 2, ".0", 2) == 0
                        ? 2
                        : 0;
        tc_buf_put(joined, cell);
    }
    if (form->text_ending != NULL && joined->len > 0) {
        tc_buf_put(joined, tc_bytes_text(form->text_ending));
    }
    tc_bytes text = tc_bytes_text(tc_buf_text(joined));
    const uint8_t *dash = form->spans_with_dash ? memrchr(text.data, '-', text.len) : NULL;
    return dash != NULL ? tc_bytes_at(text.data, (size_t)(dash - text.data)) : text;
}

static bool add_day(int64_t day, tc_wall_time *wall)
{
    int64_t first = tc_floor_div(wall->local_s, TC_S_PER_DAY);
    wall->local_s += (day - 1) * TC_S_PER_DAY;
    return tc_civil_date(first + day - 1).year == tc_civil_date(first).year;
}

/* `part` is 0 for the hour. */
static bool add_to_clock(const tc_csv_time *form, size_t part, int64_t number, tc_wall_time *wall,
                         int32_t *elapsed_s)
{
    if (form->clock == TC_CLOCK_HOUR_COUNT) {
        *elapsed_s = (int32_t)(TC_MIN(number, 25) * 3600);
        return number <= 25;
    }
    if (form->clock == TC_CLOCK_PARTS) {
        wall->local_s += number * (part == 0 ? 3600 : part == 1 ? 60 : 1);
        return part < 3 && number <= (part == 0 ? 24 : 60);
    }
    return tc_cell_add_compact_clock(number, form->clock == TC_CLOCK_HHMM ? 4 : 6, wall);
}

size_t tc_csv_time_add_numbers(const tc_csv_time *form, const tc_csv *csv, tc_wall_time *wall,
                               int32_t *elapsed_s)
{
    size_t hour_at = form->text_count + form->has_day_of_year;
    for (size_t i = form->text_count; i < form->count; i++) {
        int64_t billionths;
        if (!tc_cell_unix_time(tc_csv_cell(csv, form->cells[i]), TC_NS_PER_S, &billionths) ||
            billionths < 0) {
            return i;
        }
        int64_t number = billionths / TC_NS_PER_S;
        wall->fraction_ns = billionths % TC_NS_PER_S;
        if ((wall->fraction_ns != 0 && i != hour_at + 2) ||
            !(i < hour_at ? add_day(number, wall)
                          : add_to_clock(form, i - hour_at, number, wall, elapsed_s))) {
            return i;
        }
    }
    return 0;
}
