/* result_copy: copies many rows of a result into the caller's arrays. */
#include "client/sdk/read/result.h"

static tc_status check_rows(const tc_result *result, size_t first, size_t count)
{
    return first <= result->row_count && count <= result->row_count - first
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "the result has only %zu rows", result->row_count);
}

tc_status tc_result_copy_times(const tc_result *result, size_t first, size_t count,
                               int64_t *starts_ns, int64_t *ends_ns)
{
    TC_TRY(check_rows(result, first, count));
    for (size_t i = 0; i < count; i++) {
        starts_ns[i] = tc_result_start(result, first + i);
        ends_ns[i] = tc_result_end(result, first + i);
    }
    return TC_OK;
}

tc_status tc_result_copy_values(const tc_result *result, size_t first, size_t count, tc_stat stat,
                                tc_scalar *values, uint8_t *types)
{
    TC_TRY(check_rows(result, first, count));
    for (size_t i = 0; i < count; i++) {
        tc_value value = tc_result_value(result, first + i, stat);
        values[i] = types != NULL && value.type == TC_TYPE_INT
                        ? (tc_scalar){.i = value.as.i}
                        : (tc_scalar){.d = tc_value_to_double(value)};
        if (types != NULL) {
            types[i] = (uint8_t)value.type;
        }
    }
    return TC_OK;
}

tc_status tc_result_copy_point_times(const tc_result *result, size_t first, size_t count,
                                     tc_stat stat, int64_t *times_ns)
{
    TC_TRY(check_rows(result, first, count));
    for (size_t i = 0; i < count; i++) {
        times_ns[i] = tc_result_time(result, first + i, stat);
    }
    return TC_OK;
}

tc_status tc_result_copy_quantiles(const tc_result *result, size_t first, size_t count,
                                   size_t index, double *values, double *lows, double *highs)
{
    TC_TRY(check_rows(result, first, count));
    for (size_t i = 0; i < count; i++) {
        values[i] = tc_result_quantile(result, first + i, index, lows != NULL ? &lows[i] : NULL,
                                       highs != NULL ? &highs[i] : NULL);
    }
    return TC_OK;
}

tc_status tc_result_copy_marks(const tc_result *result, size_t first, size_t count, uint32_t *marks)
{
    TC_TRY(check_rows(result, first, count));
    for (size_t row = first; row < first + count; row++) {
        marks[row - first] =
            (uint32_t)((tc_result_is_unpublished(result, row) ? TC_ROW_UNPUBLISHED : 0) |
                       (tc_result_lacks_increase(result, row) ? TC_ROW_LACKS_INCREASE : 0) |
                       (tc_result_undone_reset(result, row) != TC_TIME_MAX ? TC_ROW_UNDONE_RESET
                                                                           : 0) |
                       (tc_result_left_out(result, row) > 0 ? TC_ROW_LEAVES_OUT : 0));
    }
    return TC_OK;
}
