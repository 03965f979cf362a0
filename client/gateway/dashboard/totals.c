#include "client/gateway/dashboard/totals.h"

#include "base/number.h"
#include "client/gateway/dashboard/members.h"

#include <inttypes.h>
#include <stdio.h>

static void keep_extreme(tc_value value, int sign, tc_value *kept)
{
    if (value.type != TC_TYPE_NONE &&
        (kept->type == TC_TYPE_NONE || tc_number_compare(value, *kept) * sign > 0)) {
        *kept = value;
    }
}

void tc_chart_totals_add(tc_chart_totals *totals, const tc_result *result)
{
    for (size_t row = 0; row < tc_result_row_count(result); row++) {
        if (tc_result_is_unpublished(result, row)) {
            continue;
        }
        for (tc_stat stat = 0; stat <= TC_STAT_MAX; stat++) {
            totals->lacking |= (uint32_t)!tc_result_has_stat(result, stat) << stat;
        }
        totals->rows++;
        totals->times = tc_range_hull(
            totals->times, (tc_range){tc_result_start(result, row), tc_result_end(result, row)});
        tc_value count = tc_result_value(result, row, TC_STAT_COUNT);
        double sum = tc_result_double(result, row, TC_STAT_SUM);
        totals->count += count.type == TC_TYPE_INT ? (uint64_t)count.as.i : 0;
        totals->left_out += tc_result_left_out(result, row);
        totals->sum += isnan(sum) ? 0 : sum;
        keep_extreme(tc_result_value(result, row, TC_STAT_MIN), -1, &totals->min);
        keep_extreme(tc_result_value(result, row, TC_STAT_MAX), 1, &totals->max);
        tc_result_text(result, row, TC_STAT_SUM, totals->exact_sum);
        tc_result_text(result, row, TC_STAT_MEAN, totals->exact_mean);
    }
}

void tc_chart_totals_put(const tc_chart_totals *totals, const tc_zone *zone, tc_json *json)
{
    char texts[TC_STAT_MAX + 1][TC_TEXT_BYTES] = {0};
    if (totals->rows > 0) {
        snprintf(texts[TC_STAT_COUNT], TC_TEXT_BYTES, "%" PRIu64, totals->count);
    }
    if (totals->rows == 1) {
        memcpy(texts[TC_STAT_SUM], totals->exact_sum, TC_TEXT_BYTES);
        memcpy(texts[TC_STAT_MEAN], totals->exact_mean, TC_TEXT_BYTES);
    } else if (totals->rows > 1) {
        tc_value mean = tc_value_double((double)(totals->sum / TC_MAX(totals->count, 1)));
        tc_value_format_plain(tc_value_double((double)totals->sum), texts[TC_STAT_SUM]);
        tc_value_format_plain(totals->count > 0 ? mean : (tc_value){0}, texts[TC_STAT_MEAN]);
    }
    tc_value_format_plain(totals->min, texts[TC_STAT_MIN]);
    tc_value_format_plain(totals->max, texts[TC_STAT_MAX]);

    tc_json_begin_object(json, "totals");
    for (tc_stat stat = 0; stat <= TC_STAT_MAX; stat++) {
        if ((totals->lacking >> stat & 1) == 0) {
            tc_member_text(json, tc_stat_name(stat), texts[stat]);
        }
    }
    tc_member_moment(json, "from", zone, totals->times.from);
    tc_member_moment(json, "to", zone, totals->times.to);
    tc_json_count(json, "leftOut", totals->left_out);
    tc_json_end(json);
}
