#include "client/formats/csv_sample.h"

#include "base/checksum.h"
#include "base/number.h"
#include "client/formats/cell.h"

static void count_cell(tc_bytes cell, tc_sampled_column *column)
{
    tc_cell_time time;
    tc_value value;
    tc_cursor in = tc_cursor_over(cell);
    bool dated =
        tc_cell_date(cell, TC_ORDER_UNKNOWN, &time) || tc_cell_date(cell, TC_ORDER_YMD, &time);
    column->filled++;
    column->date_times += dated && time.has_clock;
    column->dates += dated;
    column->clocks += tc_cell_is_clock(cell);
    if (tc_cell_number_with_either_mark(cell, &value)) {
        double size = fabs(tc_value_to_double(value));
        column->smallest = column->numbers++ == 0 ? size : fmin(column->smallest, size);
        column->largest = fmax(column->largest, size);
        column->integers += size == floor(size);
    } else {
        column->with_digits +=
            !dated && tc_is_digit(cell.data[cell.len > 1 && !tc_is_digit(cell.data[0])]);
        column->offsets += tc_time_read_offset(&in, &(int32_t){0}) && tc_cursor_done(&in);
    }
}

tc_status tc_csv_sample_take(tc_csv *csv, size_t width, tc_csv_sample *sample)
{
    *sample = (tc_csv_sample){.width = width};
    TC_TRY(TC_NEW(sample->columns, width));
    for (; sample->rows < TC_CSV_SAMPLE_ROWS; sample->rows++) {
        TC_TRY(tc_csv_next(csv));
        if (csv->cells.count == 0) {
            break;
        }
        bool is_prose = width > 1 && csv->cells.count == 1 && csv->cells.items[0].len > 0 &&
                        !tc_is_digit(csv->cells.items[0].data[0]);
        for (size_t i = 0; i < width; i++) {
            bool is_filled = i < csv->cells.count && csv->cells.items[i].len > 0;
            if (is_filled && !is_prose) {
                count_cell(csv->cells.items[i], &sample->columns[i]);
            }
            TC_TRY(TC_PUSH(&sample->hashes, is_filled ? tc_checksum(csv->cells.items[i]) : 0));
        }
    }
    return TC_OK;
}

void tc_csv_sample_free(tc_csv_sample *sample)
{
    free(sample->columns);
    TC_VEC_FREE(&sample->hashes);
}

tc_sample_key tc_csv_sample_extend_key(const tc_csv_sample *sample, tc_sample_key key,
                                       size_t column)
{
    for (size_t row = 0; row < sample->rows; row++) {
        key.rows[row] += sample->hashes.items[row * sample->width + column] * (2 * column + 1);
    }
    return key;
}

size_t tc_csv_sample_repeats(const tc_csv_sample *sample, tc_sample_key key)
{
    size_t repeats = 0;
    for (size_t row = 1; row < sample->rows; row++) {
        size_t earlier = 0;
        while (key.rows[earlier] != key.rows[row]) {
            earlier++;
        }
        repeats += earlier < row;
    }
    return repeats;
}
