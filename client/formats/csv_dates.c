#include "client/formats/csv_dates.h"

#include "base/clock.h"

typedef struct {
    tc_input *input;
    tc_csv_layout *layout;
    tc_csv csv;
    tc_buf joined;
} pass;

/* The text's data is NULL at the end. */
static tc_status next_time(pass *p, tc_bytes *text)
{
    TC_TRY(tc_csv_next(&p->csv));
    *text = p->csv.cells.count > 0 ? tc_csv_time_text(&p->layout->time, &p->csv, &p->joined)
                                   : (tc_bytes){0};
    return TC_OK;
}

/* In spans, what reads as a negative offset stays the same distance ahead of the clock. */
static tc_status look_for_spans(pass *p, bool *may_start_with_year)
{
    int64_t length_s = 0, first_clock_s = 0;
    bool is_steady = true, moves = false;
    TC_TRY(tc_csv_layout_start(p->layout, p->input, &p->csv));
    for (size_t row = 0, dated = 0; row < TC_CSV_SAMPLE_ROWS && dated < 3; row++) {
        tc_bytes text;
        tc_cell_time time;
        TC_TRY(next_time(p, &text));
        if (text.data == NULL) {
            break;
        }
        if (tc_cell_date(text, TC_ORDER_UNKNOWN, &time) ||
            tc_cell_date(text, TC_ORDER_YMD, &time)) {
            int64_t clock_s = tc_floor_mod(time.wall.local_s, TC_S_PER_DAY);
            int64_t ahead_s = tc_floor_mod(-time.wall.offset_s - clock_s, TC_S_PER_DAY);
            length_s = dated == 0 ? ahead_s : length_s;
            first_clock_s = dated++ == 0 ? clock_s : first_clock_s;
            is_steady &= time.wall.has_offset && time.wall.offset_s <= 0 && ahead_s == length_s;
            moves |= clock_s != first_clock_s;
            *may_start_with_year |= time.may_start_with_year;
        }
    }
    p->layout->time.spans_with_dash = is_steady && moves;
    return TC_OK;
}

/* The file's dates in one order. */
typedef struct {
    bool fails;
    int64_t first_s, last_s;
} reading;

static tc_status read_in_each_order(pass *p, reading readings[TC_ORDER_YMD + 1], bool *has_clocks)
{
    for (tc_date_order order = TC_ORDER_DMY; order <= TC_ORDER_YMD; order++) {
        readings[order] = (reading){false, INT64_MAX, INT64_MIN};
    }
    TC_TRY(tc_csv_layout_start(p->layout, p->input, &p->csv));
    *has_clocks = p->layout->time.text_count < p->layout->time.count;
    /* Once a date has ruled the year out, the rest need not be read. */
    for (tc_bytes text; !readings[TC_ORDER_YMD].fails;) {
        TC_TRY(next_time(p, &text));
        if (text.data == NULL) {
            break;
        }
        tc_cell_time times[TC_ORDER_YMD + 1];
        bool fits[TC_ORDER_YMD + 1], is_date = false;
        for (tc_date_order order = TC_ORDER_DMY; order <= TC_ORDER_YMD; order++) {
            fits[order] = tc_cell_date(text, order, &times[order]);
            is_date |= fits[order];
        }
        for (tc_date_order order = TC_ORDER_DMY; is_date && order <= TC_ORDER_YMD; order++) {
            reading *r = &readings[order];
            r->fails |= !fits[order];
            if (fits[order]) {
                r->first_s = TC_MIN(r->first_s, times[order].wall.local_s);
                r->last_s = TC_MAX(r->last_s, times[order].wall.local_s);
                *has_clocks |= times[order].wall.local_s % TC_S_PER_DAY != 0;
            }
        }
    }
    return TC_OK;
}

static int64_t span_of(const reading *r)
{
    return r->fails ? INT64_MAX : r->last_s - r->first_s;
}

static bool is_ahead(const reading *r)
{
    return r->fails || r->last_s > tc_clock_now_ns() / TC_NS_PER_S + 366 * (int64_t)TC_S_PER_DAY;
}

/* 22.06.29 can be in 2022 or in 2029. Readings taken through the day lie close together, and none
 * lie years ahead. Where neither tells, the year is taken to be last, with a warning. */
static tc_status weigh_year_first(pass *p, bool *is_possible)
{
    reading readings[TC_ORDER_YMD + 1];
    bool has_clocks;
    TC_TRY(read_in_each_order(p, readings, &has_clocks));
    const reading *first = &readings[TC_ORDER_YMD], *dmy = &readings[TC_ORDER_DMY],
                  *mdy = &readings[TC_ORDER_MDY];
    int64_t usual_s = TC_MIN(span_of(dmy), span_of(mdy));
    *is_possible = !first->fails && span_of(first) <= usual_s &&
                   !(is_ahead(first) && !(is_ahead(dmy) && is_ahead(mdy))) &&
                   (first->first_s != dmy->first_s || first->last_s != dmy->last_s);
    if (*is_possible && ((has_clocks && span_of(first) < usual_s) || usual_s == INT64_MAX ||
                         (is_ahead(dmy) && is_ahead(mdy) && !is_ahead(first)))) {
        p->layout->time.order = TC_ORDER_YMD;
        TC_NOTE(&p->layout->notes,
                "the dates are read with the year first, from %lld on, as --date-order ymd would",
                (long long)tc_civil_date(tc_floor_div(first->first_s, TC_S_PER_DAY)).year);
    }
    return TC_OK;
}

/* Reads on until a date can be in only one order. */
static tc_status find_order(pass *p, bool may_start_with_year)
{
    tc_csv_time *form = &p->layout->time;
    uint64_t doubtful_line = 0;
    TC_TRY(tc_csv_layout_start(p->layout, p->input, &p->csv));
    for (size_t row = 0;
         form->order == TC_ORDER_UNKNOWN && (row < TC_CSV_SAMPLE_ROWS || doubtful_line > 0);
         row++) {
        tc_bytes text;
        tc_cell_time time;
        TC_TRY(next_time(p, &text));
        if (text.data == NULL && doubtful_line > 0) {
            return TC_BAD_LINE(p->input, doubtful_line,
                               "the dates could be day first or month first; "
                               "say which with --date-order dmy or --date-order mdy%s",
                               may_start_with_year ? ", or if the year is first, --date-order ymd"
                                                   : "");
        }
        if (text.data == NULL) {
            break;
        }
        if (tc_cell_date(text, TC_ORDER_UNKNOWN, &time)) {
            form->order = time.only_order;
            doubtful_line = doubtful_line == 0 && time.needs_order ? p->csv.line : doubtful_line;
            /* A day such as 01/01 settles nothing, however many rows it has. */
            row = time.year_first ? row : 0;
        }
    }
    if (may_start_with_year) {
        TC_NOTE(&p->layout->notes,
                "the dates are read with the year last; if it is first, use --date-order ymd");
    }
    return TC_OK;
}

tc_status tc_csv_dates_settle(tc_input *input, tc_csv_layout *layout)
{
    pass p = {input, .layout = layout};
    bool may_start_with_year = false;
    tc_status status = look_for_spans(&p, &may_start_with_year);
    if (layout->time.order == TC_ORDER_UNKNOWN && may_start_with_year) {
        TC_THEN(status, weigh_year_first(&p, &may_start_with_year));
    }
    if (layout->time.order == TC_ORDER_UNKNOWN) {
        TC_THEN(status, find_order(&p, may_start_with_year));
    }
    tc_csv_free(&p.csv);
    tc_buf_free(&p.joined);
    return status;
}
