/* points: reads a stream's points, within a request's budget. */
#ifndef TC_CLIENT_GATEWAY_SELECT_POINTS_H
#define TC_CLIENT_GATEWAY_SELECT_POINTS_H

#include "base/grid.h"
#include "client/gateway/select/budget.h"
#include "timecrypt.h"

/* Takes one row, with a value or none for each column. It may set `enough`. */
typedef tc_status tc_row_visitor(void *context, int64_t time_ns, const tc_value *values,
                                 bool *enough);

/* Visits the rows in a range in rising time. It passes over the time whose points have decayed. */
TC_MUST_CHECK tc_status tc_select_points(tc_stream *stream, const char *const *columns,
                                         size_t column_count, bool with_text, tc_range times,
                                         tc_budget *budget, tc_row_visitor *visit, void *context);

/* As tc_stream_extent. For both functions, a stream that has been deleted has no points. */
TC_MUST_CHECK tc_status tc_select_extent(tc_stream *stream, tc_range *times);

#endif
