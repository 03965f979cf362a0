#include "client/gateway/select/points.h"

/* A stream that was deleted after a query had matched it counts as empty. */
static tc_status unless_deleted(tc_stream *stream, tc_status status)
{
    return status == TC_ERR_NOT_FOUND && tc_stream_is_deleted(stream) ? TC_OK : status;
}

tc_status tc_select_extent(tc_stream *stream, tc_range *times)
{
    *times = (tc_range){0};
    return unless_deleted(stream, tc_stream_extent(stream, &times->from, &times->to));
}

tc_status tc_select_points(tc_stream *stream, const char *const *columns, size_t column_count,
                           bool with_text, tc_range times, tc_budget *budget, tc_row_visitor *visit,
                           void *context)
{
    int64_t points_ns, windows_ns;
    tc_stream_decayed(stream, &points_ns, &windows_ns);
    times.from = TC_MAX(times.from, points_ns);
    TC_TRY(tc_budget_check(budget));
    if (tc_range_is_empty(times)) {
        return TC_OK;
    }
    tc_scan *scan = NULL;
    tc_status status =
        tc_scan_open_with(stream, columns, column_count, times.from, times.to,
                          TC_SCAN_OPTIONAL_COLUMNS | (with_text ? TC_SCAN_TEXT : 0), &scan);
    for (bool enough = false; status == TC_OK && !enough;) {
        int64_t time_ns;
        const tc_value *values;
        status = tc_scan_next(scan, &time_ns, &values);
        if (status != TC_OK || values == NULL) {
            break;
        }
        status = tc_budget_spend(budget, column_count);
        TC_THEN(status, visit(context, time_ns, values, &enough));
    }
    tc_scan_close(scan);
    return unless_deleted(stream, status);
}
