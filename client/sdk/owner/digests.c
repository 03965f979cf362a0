/* digests: turning on regression sums and histograms. Each is a view with the base series' windows,
 * so it is filled, withdrawn, merged and shared as any other view is. */
#include "client/sdk/owner/amend.h"

typedef struct {
    const char *const *columns;
    size_t column_count;
    tc_series view;
} digesting;

static bool share_a_column(const tc_series *a, const tc_series *b)
{
    for (size_t group = 0; group < tc_group_count(TC_MAX_COLUMNS); group++) {
        if (tc_series_mask(a, TC_MAX_COLUMNS, group) & tc_series_mask(b, TC_MAX_COLUMNS, group)) {
            return true;
        }
    }
    return false;
}

/* Whether a later histogram with other bins has taken over any of this one's columns. */
static bool is_superseded(const tc_stream_config *config, const tc_series *wanted)
{
    bool superseded = false;
    TC_EACH (view, &config->series) {
        if (view->parts == wanted->parts && tc_bounds_equal(view->bounds, wanted->bounds)) {
            superseded &= !tc_bytes_equal(view->column_masks, wanted->column_masks);
        } else if (view->parts & wanted->parts & TC_PART_HISTOGRAM) {
            superseded |= share_a_column(view, wanted);
        }
    }
    return superseded;
}

/* A column uses its newest histogram, so going back to an earlier one appends it again. */
static tc_status append_again(const tc_state *state, tc_series wanted, tc_stream_config *config)
{
    if (config->series.count == TC_MAX_SERIES) {
        return TC_FAIL(TC_ERR_LIMIT, "a stream has at most %d views and digests",
                       TC_MAX_SERIES - 1);
    }
    tc_stream_config blank = {.zone = config->zone, .epochs = config->epochs};
    uint32_t unused;
    tc_status status = tc_view_choose(state, wanted, &blank, &unused);
    TC_THEN(status, TC_PUSH(&config->series, blank.series.items[0]));
    TC_VEC_FREE(&blank.series);
    return status;
}

static tc_status add_digest(void *context, const tc_state *state, tc_arena *arena,
                            tc_stream_config *config, bool *changed)
{
    digesting *d = context;
    uint32_t series;
    d->view.grid = *tc_state_grid(state, TC_BASE_SERIES);
    TC_TRY(tc_view_list_columns(state, d->columns, d->column_count, arena, &d->view.column_masks));
    TC_TRY(tc_view_choose(state, d->view, config, &series));
    if (is_superseded(config, &d->view)) {
        TC_TRY(append_again(state, d->view, config));
    }
    *changed = config->series.count > tc_state_series_count(state);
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
