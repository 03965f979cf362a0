#include "client/cli/scores.h"

#include "base/number.h"

#include <stdio.h>

enum {
    TIME_COLUMNS = 2,
    TABLE_DIGITS = 6
};

bool tc_scores_class(const double *scores, size_t count, size_t *place)
{
    *place = 0;
    for (size_t i = 0; i < count; i++) {
        if (isnan(scores[i])) {
            return false;
        }
        *place = scores[i] > scores[*place] ? i : *place;
    }
    return true;
}

tc_status tc_score_rows_check(const tc_score_rows *rows, size_t count)
{
    return count <= TC_MAX_PRINTED_SCORES / rows->width
               ? TC_OK
               : TC_FAIL(TC_ERR_LIMIT,
                         "at most %d scores are printed; run fewer inputs at a time, or use --into",
                         TC_MAX_PRINTED_SCORES);
}

tc_status tc_score_rows_add(tc_score_rows *rows, int64_t start_ns, int64_t end_ns,
                            const double *scores)
{
    TC_TRY(tc_score_rows_check(rows, rows->scores.count / rows->width + 1));
    TC_TRY(TC_PUSH(&rows->borders, start_ns));
    TC_TRY(TC_PUSH(&rows->borders, end_ns));
    for (size_t i = 0; i < rows->width; i++) {
        TC_TRY(TC_PUSH(&rows->scores, scores != NULL ? scores[i] : NAN));
    }
    return TC_OK;
}

typedef struct {
    const tc_score_rows *rows;
    size_t first_column; /* the times' are left out where there are none */
    bool rounds;
} printing;

static const char *cell_of(const void *context, size_t row, size_t column, char text[TC_TEXT_BYTES])
{
    const printing *p = context;
    const double *scores = p->rows->scores.items + row * p->rows->width;
    size_t place;
    column += p->first_column;
    text[0] = '\0';
    if (column < TIME_COLUMNS) {
        tc_time_format(p->rows->zone, p->rows->borders.items[TIME_COLUMNS * row + column], text);
    } else if (column == TIME_COLUMNS) {
        if (tc_scores_class(scores, p->rows->width, &place)) {
            snprintf(text, TC_TEXT_BYTES, "%zu", place);
        }
    } else if (isfinite(scores[place = column - TIME_COLUMNS - 1])) {
        if (p->rounds) {
            snprintf(text, TC_TEXT_BYTES, "%.*g", TABLE_DIGITS, scores[place]);
        } else {
            tc_value_format_plain(tc_value_double(scores[place]), text);
        }
    }
    return text;
}

tc_status tc_score_rows_print(const tc_score_rows *rows, tc_listing_style style)
{
    TC_ASSERT(rows->width > 0);
    tc_listing_column *columns = NULL;
    char(*titles)[sizeof "score" + 20] = NULL;
    size_t count = TIME_COLUMNS + 1 + rows->width;
    tc_status status = TC_NEW(columns, count);
    if (TC_THEN(status, TC_NEW(titles, rows->width)) == TC_OK) {
        columns[0] = (tc_listing_column){"start", TC_LISTING_WORD};
        columns[1] = (tc_listing_column){"end", TC_LISTING_WORD};
        columns[TIME_COLUMNS] = (tc_listing_column){"class", TC_LISTING_NUMBER};
        for (size_t i = 0; i < rows->width; i++) {
            snprintf(titles[i], sizeof *titles, "score%zu", i);
            columns[TIME_COLUMNS + 1 + i] = (tc_listing_column){titles[i], TC_LISTING_NUMBER};
        }
        printing p = {rows, rows->zone != NULL ? 0 : TIME_COLUMNS, style <= TC_STYLE_ALIGNED};
        status = tc_listing_print(&(tc_listing){columns + p.first_column, count - p.first_column,
                                                rows->scores.count / rows->width, cell_of, &p},
                                  style);
    }
    free(columns);
    free(titles);
    return status;
}

void tc_score_rows_free(tc_score_rows *rows)
{
    TC_VEC_FREE(&rows->scores);
    TC_VEC_FREE(&rows->borders);
}
