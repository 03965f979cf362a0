/* retention: setting a stream's retention policy, and applying it. */
#include "client/core/write/decay.h"
#include "client/core/write/write.h"
#include "client/sdk/owner/amend.h"
#include "client/sdk/write/maintenance.h"

/* As many as one request takes, since the server compacts once for each request. */
enum {
    SLICE_STREAMS = TC_CHANGES_PER_REQUEST
};

static tc_status set_policy(void *context, const tc_state *state, tc_arena *arena,
                            tc_stream_config *config, bool *changed)
{
    (void)state;
    (void)arena;
    const tc_period *keep = context;
    *changed = !tc_period_equal(config->keep_points, keep[0]) ||
               !tc_period_equal(config->keep_windows, keep[1]);
    config->keep_points = keep[0];
    config->keep_windows = keep[1];
    return TC_OK;
}

tc_status tc_stream_set_retention(tc_stream *stream, const char *points, const char *windows)
{
    tc_period keep[2];
    TC_TRY(tc_decay_parse_policy(points, windows, keep));
    return tc_stream_amend(stream, set_policy, keep);
}

typedef struct {
    tc_one_off_change one_off;
    int64_t now_ns;
    tc_selection selection;
    tc_status failure;
    tc_buf why;
} decaying;

static bool tail_is_due(const decaying *d, const tc_state *state)
{
    int64_t due =
        tc_grid_cell(tc_state_grid(state, TC_BASE_SERIES), tc_decay_points_due(state, d->now_ns));
    return tc_state_tail_in(state, (tc_range){-TC_MAX_WINDOW, due});
}

/* What is about to decay can never be written again, so it is closed and published first. */
static tc_status plan_closing(tc_one_off_change *one_off, const tc_state *state, tc_asks *asks)
{
    decaying *d = (decaying *)one_off;
    one_off->maintenance.passed_ns = tc_decay_points_due(state, d->now_ns);
    tc_selection_init(state, true, &d->selection);
    return tail_is_due(d, state) ? tc_fetch_ask_window(&d->selection, state->tail.window, asks)
                                 : TC_OK;
}

static tc_status build_closing(tc_one_off_change *one_off, tc_source *source, tc_draft *draft)
{
    decaying *d = (decaying *)one_off;
    return tail_is_due(d, draft->base)
               ? tc_write_fold_tail(&d->selection, &one_off->salts, source, draft)
               : TC_OK;
}

static tc_status build_decay(tc_one_off_change *one_off, tc_source *source, tc_draft *draft)
{
    (void)source;
    return tc_decay_build(((decaying *)one_off)->now_ns, draft);
}

tc_status tc_stream_decay(tc_stream *stream)
{
    decaying d = {{.plan = plan_closing, .build = build_closing}, .now_ns = tc_clock_now_ns()};
    TC_TRY(tc_one_off_change_run(&d.one_off, stream));
    d.one_off = (tc_one_off_change){.build = build_decay};
    return tc_one_off_change_run(&d.one_off, stream);
}

/* Runs one step for each stream that has not failed. */
static void run_step(tc_stream *const *streams, decaying *each, size_t count,
                     const tc_one_off_change *step)
{
    tc_change *changes[SLICE_STREAMS];
    size_t running = 0;
    for (size_t i = 0; i < count; i++) {
        decaying *d = &each[i];
        if (d->failure == TC_OK) {
            d->one_off = *step;
            tc_one_off_change_init(&d->one_off, streams[i]);
            d->one_off.change.why = &d->why;
            changes[running++] = &d->one_off.change;
        }
    }
    tc_attempt attempt = tc_attempt_begin(streams[0]->client, 0);
    bool any_failed = tc_changes_run(&attempt, changes, running) != TC_OK;
    for (size_t i = 0; i < running; i++) {
        decaying *d = (decaying *)changes[i];
        /* A run that could not even start has finished no change. */
        if (any_failed && !changes[i]->finished) {
            changes[i]->failure = TC_ERR_MEMORY;
            tc_buf_put(&d->why, tc_bytes_text(tc_last_error()));
        }
        d->failure = changes[i]->failure;
        tc_maintenance_free(&d->one_off.maintenance);
    }
}

static tc_status decay_slice(tc_stream *const *streams, size_t count, tc_decay_visitor *visit,
                             void *context)
{
    decaying *each;
    TC_TRY(TC_NEW(each, count));
    int64_t now_ns = tc_clock_now_ns();
    for (size_t i = 0; i < count; i++) {
        each[i].now_ns = now_ns;
    }
    run_step(streams, each, count,
             &(tc_one_off_change){.plan = plan_closing, .build = build_closing});
    run_step(streams, each, count, &(tc_one_off_change){.build = build_decay});
    tc_status status = TC_OK;
    for (size_t i = 0; i < count; i++) {
        if (status == TC_OK && each[i].failure != TC_OK) {
            tc_error_set("%s", tc_buf_text(&each[i].why));
        }
        TC_THEN(status, visit(context, streams[i], each[i].failure));
        tc_buf_free(&each[i].why);
    }
    free(each);
    return status;
}

static int compare_ids(const void *left, const void *right)
{
    return memcmp(&(*(tc_stream *const *)left)->id, &(*(tc_stream *const *)right)->id,
                  sizeof(tc_stream_id));
}

tc_status tc_stream_decay_many(tc_stream *const *streams, size_t count, tc_decay_visitor *visit,
                               void *context)
{
    for (size_t i = 0; i < count; i++) {
        if (streams[i]->client != streams[0]->client) {
            return TC_FAIL(TC_ERR_INVALID, "streams that decay together need the same client");
        }
    }
    if (count == 0) {
        return TC_OK;
    }
    /* The server stores streams in order of id, so each slice touches its own part of the files. */
    tc_stream **sorted;
    TC_TRY(TC_NEW(sorted, count));
    memcpy(sorted, streams, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, compare_ids);
    size_t distinct = 1;
    for (size_t i = 1; i < count; i++) {
        if (compare_ids(&sorted[i], &sorted[distinct - 1]) != 0) {
            sorted[distinct++] = sorted[i];
        }
    }
    tc_status status = TC_OK;
    for (size_t first = 0; first < distinct && status == TC_OK; first += SLICE_STREAMS) {
        status = decay_slice(sorted + first, TC_MIN(distinct - first, (size_t)SLICE_STREAMS), visit,
                             context);
    }
    free(sorted);
    return status;
}
