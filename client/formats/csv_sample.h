/* csv_sample: what the columns of a CSV file hold in its first rows. */
#ifndef TC_CLIENT_FORMATS_CSV_SAMPLE_H
#define TC_CLIENT_FORMATS_CSV_SAMPLE_H

#include "client/formats/csv_header.h"

/* Counts of cells. */
typedef struct {
    size_t filled, date_times, dates, clocks, offsets, numbers, integers;
    size_t with_digits; /* at their start, as a number with a unit has, and neither numbers nor
                           dates */
    double smallest, largest; /* of the numbers' magnitudes */
} tc_sampled_column;

typedef struct {
    tc_sampled_column *columns;
    size_t width, rows;
    TC_VEC(uint64_t) hashes; /* of each cell, row by row */
} tc_csv_sample;

/* Reads on from the reader's place. Free the sample whatever this returns. */
TC_MUST_CHECK tc_status tc_csv_sample_take(tc_csv *csv, size_t width, tc_csv_sample *sample);
void tc_csv_sample_free(tc_csv_sample *sample);

/* A key has a number for each row, and starts as zeros. */
typedef struct {
    uint64_t rows[TC_CSV_SAMPLE_ROWS];
} tc_sample_key;

tc_sample_key tc_csv_sample_extend_key(const tc_csv_sample *sample, tc_sample_key key,
                                       size_t column);

/* How many rows have the same cells as an earlier one, in the key's columns. */
size_t tc_csv_sample_repeats(const tc_csv_sample *sample, tc_sample_key key);

static inline bool tc_sampled_is_numeric(const tc_sampled_column *column)
{
    return 2 * column->numbers > column->filled;
}

/* Digits alone are dates only if all of them are: some Unix times happen to spell one. */
static inline bool tc_sampled_holds_dates(const tc_sampled_column *column)
{
    return column->dates > 0 &&
           (tc_sampled_is_numeric(column) ? column->dates >= column->numbers
                                          : 2 * column->dates >= column->filled);
}

#endif
