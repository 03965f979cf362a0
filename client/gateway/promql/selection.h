/* selection: finds the series that selectors match.
 *
 * A series is a column of a stream, under the name that prometheus/prometheus.h gives it. */
#ifndef TC_CLIENT_GATEWAY_PROMQL_SELECTION_H
#define TC_CLIENT_GATEWAY_PROMQL_SELECTION_H

#include "client/gateway/core/services.h"
#include "client/gateway/promql/vector.h"

enum {
    TC_PQ_MAX_SERIES = 1000000 /* that all selectors of a request match */
};

typedef struct {
    tc_pq_labels labels;
    tc_stream *stream;
    const char *column;
} tc_pq_source;

typedef TC_VEC(tc_pq_source) tc_pq_sources;

/* Zeroed, it is empty. */
typedef struct {
    tc_stream_set streams;
    tc_pq_sources *matches; /* for each selector by its number, in order of their labels */
    size_t count;
} tc_pq_selection;

/* For all selectors of the syntax, among the streams of one database. Without any, there is one
 * list of all series. Call tc_pq_selection_free whatever this returns. */
TC_MUST_CHECK tc_status tc_pq_select(const tc_services *services, const char *stem,
                                     const tc_pq_syntax *syntax, tc_pq_account *account,
                                     tc_pq_selection *selection);
void tc_pq_selection_free(tc_pq_selection *selection);

#endif
