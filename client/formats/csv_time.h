/* csv_time: how the cells of a CSV row make its time. */
#ifndef TC_CLIENT_FORMATS_CSV_TIME_H
#define TC_CLIENT_FORMATS_CSV_TIME_H

#include "client/formats/cell.h"
#include "client/formats/csv.h"

enum {
    TC_MAX_TIME_CELLS = 6
};

/* What the numbers after the date are. */
typedef enum {
    TC_CLOCK_PARTS,      /* the hour, the minute and the second */
    TC_CLOCK_HOUR_COUNT, /* hours since midnight, from 1, of which a day can have 23 or 25 */
    TC_CLOCK_HHMM,
    TC_CLOCK_HHMMSS
} tc_clock_form;

typedef struct {
    size_t cells[TC_MAX_TIME_CELLS], count; /* none if the rows get the time of their arrival */
    size_t text_count;       /* the first cells, which joined with spaces make a text */
    const char *text_ending; /* the month and the day that those lack; may be NULL */
    bool has_day_of_year;    /* as the first of the numbers that follow */
    tc_clock_form clock;
    bool spans_with_dash; /* 10:00-10:15 is a span, and no time with an offset */
    int64_t unix_unit_ns; /* zero if times are dates */
    tc_date_order order;
} tc_csv_time;

/* The text of the current row's time, which may be in `joined`. */
tc_bytes tc_csv_time_joined_text(const tc_csv_time *form, const tc_csv *csv, tc_buf *joined);

static inline tc_bytes tc_csv_cell(const tc_csv *csv, size_t at)
{
    return at < csv->cells.count ? csv->cells.items[at] : tc_bytes_text("");
}

static inline tc_bytes tc_csv_time_text(const tc_csv_time *form, const tc_csv *csv, tc_buf *joined)
{
    return form->text_count == 1 && form->text_ending == NULL && !form->spans_with_dash
               ? tc_csv_cell(csv, form->cells[0])
               : tc_csv_time_joined_text(form, csv, joined);
}

/* Adds the numbers that follow the text to its time. Gives the place of one that is out of range,
 * or else 0. */
size_t tc_csv_time_add_numbers(const tc_csv_time *form, const tc_csv *csv, tc_wall_time *wall,
                               int32_t *elapsed_s);

#endif
