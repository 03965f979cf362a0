/* checked_query: draws a query, asks it, and checks the answer against the generator. */
#ifndef TC_BENCH_LOAD_CHECKED_QUERY_H
#define TC_BENCH_LOAD_CHECKED_QUERY_H

#include "bench/load/generator.h"
#include "bench/load/options.h"
#include "timecrypt.h"

/* A column whose point i is the generator's place `first_place + i`, i intervals after the origin.
 */
typedef struct {
    const tc_load_options *options;
    const tc_generator *generator;
    tc_stream *stream;
    const char *column;
    int64_t first_place;
    int64_t points; /* known to be stored; at least one */
} tc_subject;

typedef struct {
    tc_load_kind kind;
    tc_range times;
} tc_checked_query;

tc_load_kind tc_checked_query_draw_kind(const tc_load_options *options, uint64_t *random);
tc_checked_query tc_checked_query_draw(const tc_subject *subject, tc_load_kind kind,
                                       uint64_t *random);

TC_MUST_CHECK tc_status tc_checked_query_ask(tc_client *client, const tc_subject *subject,
                                             const tc_checked_query *question, tc_result **result);

/* TC_ERR_VERIFY unless the rows cover the range and every value is exactly right. */
TC_MUST_CHECK tc_status tc_checked_query_check(const tc_subject *subject,
                                               const tc_checked_query *question,
                                               const tc_result *result);

#endif
