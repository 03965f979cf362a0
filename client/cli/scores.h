/* scores: a model's results, gathered row by row and then printed. */
#ifndef TC_CLIENT_CLI_SCORES_H
#define TC_CLIENT_CLI_SCORES_H

#include "client/cli/listing.h"

enum {
    TC_MAX_PRINTED_SCORES = 1 << 26
};

typedef struct {
    size_t width;
    const tc_zone *zone;     /* NULL if the rows have no times */
    TC_VEC(double) scores;   /* NaN in a row without a result */
    TC_VEC(int64_t) borders; /* each row's start and end */
} tc_score_rows;

/* The place of the first highest score. False if any is NaN. */
bool tc_scores_class(const double *scores, size_t count, size_t *place);

/* TC_ERR_LIMIT if so many rows are too many to print. */
TC_MUST_CHECK tc_status tc_score_rows_check(const tc_score_rows *rows, size_t count);

/* `scores` is NULL for a row without a result. */
TC_MUST_CHECK tc_status tc_score_rows_add(tc_score_rows *rows, int64_t start_ns, int64_t end_ns,
                                          const double *scores);
TC_MUST_CHECK tc_status tc_score_rows_print(const tc_score_rows *rows, tc_listing_style style);
void tc_score_rows_free(tc_score_rows *rows);

#endif
