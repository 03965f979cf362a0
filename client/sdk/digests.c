/* digests: turning on regression sums and histograms. Each is a view with the base series' windows,
 * so it is filled, withdrawn, merged and shared as any other view is. */
#include "client/sdk/amend.h"

typedef struct {
    const char *const *columns;
    size_t column_count;
    tc_series view;
} digesting;

static tc_status add_digest(void *context, const tc_state *state, tc_arena *arena,
                            tc_charter *charter, bool *changed)
{
    digesting *d = context;
    uint32_t series;
    d->view.grid = *tc_state_grid(state, TC_BASE_SERIES);
    TC_TRY(tc_amend_list_columns(state, d->columns, d->column_count, arena, &d->view.column_masks));
    TC_TRY(tc_view_choose(state, d->view, charter, &series));
    *changed = series >= tc_state_series_count(state);
    return TC_OK;
}

tc_status tc_stream_add_regression(tc_stream *stream, const char *const *columns,
                                   size_t column_count)
{
    digesting d = {columns, column_count, {.parts = TC_PART_COUNT | TC_PART_REGRESSION}};
    return tc_stream_amend(stream, add_digest, &d);
}

tc_status tc_stream_add_histogram(tc_stream *stream, const char *const *columns,
                                  size_t column_count, double low, double high, uint32_t bins)
{
    if (!tc_bounds_are_valid((tc_bounds){low, high}) || bins < 1 || bins > TC_MAX_BINS) {
        return TC_FAIL(TC_ERR_INVALID,
                       "a histogram has 1 to %d bins, and a low bound below its high one",
                       TC_MAX_BINS);
    }
    digesting d = {columns,
                   column_count,
                   {.parts = TC_PART_COUNT | TC_HISTOGRAM_PARTS(bins), .bounds = {low, high}}};
    return tc_stream_amend(stream, add_digest, &d);
}
