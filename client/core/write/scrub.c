#include "client/core/write/scrub.h"

#include "client/core/read/fetch.h"
#include "client/core/write/view.h"

/* A writer can list trillions of windows that it never stored. */
enum {
    MAX_UNSOUND = 1 << 20
};

/* ---- Planning ---- */

static int64_t most_windows(const tc_state *state)
{
    return TC_COMMIT_TARGET_CELLS / (int64_t)TC_MAX(tc_state_column_count(state), (size_t)16);
}

/* From a window on, until the runs have that many records, or to the end of all windows. */
static tc_range next_stretch(const tc_state *state, uint32_t series, int64_t from)
{
    tc_range stretch = {from, TC_MAX_WINDOW};
    tc_runs runs = tc_runs_over(tc_state_runs(state, series), stretch);
    int64_t left = most_windows(state);
    TC_EACH (run, &runs) {
        tc_range part =
            tc_run_is_pending(run) ? (tc_range){0} : tc_range_clip(run->windows, stretch);
        if (part.to - part.from >= left) {
            return (tc_range){from, part.from + left};
        }
        left -= part.to - part.from;
    }
    return stretch;
}

static uint32_t group_count(const tc_state *state)
{
    return TC_MAX(tc_state_group_count(state), 1U);
}

tc_status tc_scrub_plan(const tc_scrub *done, const tc_state *state, tc_scrub *step, tc_asks *asks,
                        bool *finished)
{
    *step = *done;
    *finished = false;
    if (done->unsound > MAX_UNSOUND) {
        return TC_FAIL(
            TC_ERR_LIMIT,
            "a repair drops at most %d windows at a time; run it again, or delete the stream",
            MAX_UNSOUND);
    }
    if (!done->past_tail && tc_state_is_table(state)) {
        tc_selection all;
        tc_selection_init(state, true, &all);
        TC_EACH (open, &state->open) {
            TC_TRY(tc_fetch_ask_window(&all, open->window, asks));
        }
        return TC_OK;
    }
    if (!done->past_tail) {
        return TC_PUSH(asks, (tc_ask){.kind = TC_ASK_TAIL, .span.windows = TC_ALL_WINDOWS});
    }
    bool ended_series = done->windows.to == TC_MAX_WINDOW;
    step->series += ended_series;
    *finished = step->series >= tc_state_series_count(state);
    for (uint32_t group = 0; !*finished && group < group_count(state); group++) {
        step->windows =
            next_stretch(state, step->series, ended_series ? -TC_MAX_WINDOW : done->windows.to);
        TC_TRY(TC_PUSH(asks, (tc_ask){TC_ASK_RECORDS,
                                      {{step->series, group}, step->windows},
                                      .with_digest = true,
                                      .with_chunk = true}));
    }
    return TC_OK;
}

/* ---- Building ---- */

/* Gives the next item of this kind, or clears `more` at an end that is OK. */
static tc_status next_item(tc_source *source, tc_item_kind kind, tc_item *item, bool *more)
{
    TC_TRY(source->next(source, item));
    *more = item->kind == kind;
    if (*more || (item->kind == TC_ITEM_END && item->end.status == TC_OK)) {
        return TC_OK;
    }
    return item->kind == TC_ITEM_END
               ? TC_FAIL(TC_ERR_UNAVAILABLE, "%s", item->end.message)
               : TC_FAIL(TC_ERR_VERIFY, "the server's answer is out of order");
}

static tc_status drop_window(tc_scrub *step, int64_t window, tc_draft *draft)
{
    tc_range windows = {window, window + 1};
    tc_range times = tc_grid_times(tc_state_grid(draft->next, TC_BASE_SERIES), windows);
    step->losses.windows++;
    step->losses.times = tc_range_hull(step->losses.times, times);
    TC_TRY(tc_draft_remove(draft, TC_BASE_SERIES, windows));
    /* Buckets with decayed time could not be published again. */
    return times.from >= draft->next->decay.writable_ns ? tc_draft_withdraw_for_frames(draft, times)
                                                        : TC_OK;
}

static tc_status drop_bucket(tc_scrub *step, int64_t bucket, tc_draft *draft)
{
    tc_range buckets = {bucket, bucket + 1};
    if (tc_view_can_build(draft->next, tc_state_series(draft->next, step->series), bucket)) {
        return tc_draft_withdraw_buckets(draft, step->series, buckets);
    }
    step->losses.buckets++;
    return tc_draft_remove(draft, step->series, buckets);
}

/* A source that gives a tail's segments, and notes whether they ended. */
typedef struct {
    tc_source source;
    tc_source *rest;
    tc_status failure; /* of the server or the call */
    bool more;
} segments;

static tc_status next_segment(tc_source *source, tc_item *item)
{
    segments *s = (segments *)source;
    s->failure = next_item(s->rest, TC_ITEM_SEGMENT, item, &s->more);
    return s->failure;
}

static tc_status scrub_tail(tc_scrub *step, tc_source *source, tc_draft *draft, tc_columnar *points)
{
    const tc_tail *tail = &draft->base->tail;
    segments s = {{next_segment}, source, .more = true};
    tc_status opened = TC_OK;
    if (tail->segments > 0) {
        opened = tc_fetch_read_window(&(tc_selection){.state = draft->base}, tail->window,
                                      &draft->reader, &s.source, points);
    }
    uint64_t strays = 0;
    for (tc_item item; s.failure == TC_OK && s.more && strays <= TC_MAX_TAIL_SEGMENTS;) {
        strays += next_segment(&s.source, &item) == TC_OK && s.more;
    }
    TC_TRY(opened == TC_ERR_MEMORY ? opened : s.failure);
    if (opened != TC_OK) {
        return drop_window(step, tail->window, draft);
    }
    if (strays == 0) {
        return TC_OK;
    }
    step->losses.strays += strays;
    draft->changed = draft->commit.clear_tail = true;
    return tail->segments > 0 ? tc_draft_put_points(draft, &(tc_salts){0}, tail->window, points)
                              : TC_OK;
}

/* The answers after a fault are out of step, so it drops one window at a time. */
static tc_status scrub_open_windows(tc_scrub *step, tc_source *source, tc_draft *draft,
                                    tc_columnar *points)
{
    tc_selection all;
    tc_selection_init(draft->base, true, &all);
    segments s = {{next_segment}, source, .more = true};
    TC_EACH (open, &draft->base->open) {
        tc_columnar_clear(points);
        tc_status opened =
            tc_fetch_read_window(&all, open->window, &draft->reader, &s.source, points);
        TC_TRY(opened == TC_ERR_MEMORY ? opened : s.failure);
        if (opened != TC_OK) {
            step->past_tail = false;
            return drop_window(step, open->window, draft);
        }
    }
    return TC_OK;
}

/* TC_ERR_VERIFY unless a writer made all of it. */
static tc_status check_record(const tc_place *place, const tc_record *record, tc_cipher *cipher,
                              tc_columnar *points)
{
    tc_decrypted_record opened;
    tc_status status =
        tc_cipher_open_record(cipher, place, record, true, opened.aggregates, &opened.chunk);
    if (place->track.series == TC_BASE_SERIES &&
        place->window >= cipher->state->decay.chunks_before) {
        tc_columnar_clear(points);
        TC_THEN(status, tc_cipher_open_chunk(cipher, place, &opened.chunk, record->chunk, points));
    }
    TC_WIPE(opened.chunk);
    return status;
}

/* Deletes all of a track that lies between the runs around a record, or in its own run. */
static tc_status drop_stray(tc_scrub *step, const tc_record *record, const tc_run *run,
                            tc_draft *draft)
{
    const tc_runs *runs = tc_state_runs(draft->base, step->series);
    const tc_run *before = tc_runs_before(runs, record->window);
    tc_runs after = tc_runs_over(runs, (tc_range){record->window, TC_MAX_WINDOW});
    tc_span span = {record->track,
                    {before != NULL ? before->windows.to : -TC_MAX_WINDOW,
                     after.count > 0 ? after.items[0].windows.from : TC_MAX_WINDOW}};
    span.windows = run != NULL ? run->windows : span.windows;
    step->losses.strays++;
    draft->changed = true;
    size_t count = draft->commit.deletes.count;
    bool listed = count > 0 && tc_span_compare(&draft->commit.deletes.items[count - 1], &span) == 0;
    return listed ? TC_OK : TC_PUSH(&draft->commit.deletes, span);
}

static bool stores(const tc_state *state, tc_track track, const tc_run *run)
{
    return run != NULL && tc_run_mask(tc_state_series(state, track.series), run, track.group) != 0;
}

/* Adds to `sound` the window and group of each record that passes. */
static tc_status read_records(tc_scrub *step, tc_source *source, tc_draft *draft,
                              tc_columnar *points, tc_map *sound)
{
    const tc_state *state = draft->base;
    tc_span last = {.track.series = step->series, .windows.from = INT64_MIN};
    for (;;) {
        tc_item item;
        bool more;
        TC_TRY(next_item(source, TC_ITEM_RECORD, &item, &more));
        if (!more) {
            return TC_OK;
        }
        const tc_record *record = &item.record;
        tc_span at = {record->track, {record->window, 0}};
        if (record->track.series != step->series || record->track.group >= group_count(state) ||
            !tc_range_has(step->windows, record->window) || tc_span_compare(&at, &last) <= 0) {
            return TC_FAIL(TC_ERR_VERIFY, "the server's answer is out of order");
        }
        last = at;
        const tc_run *run = tc_runs_at(tc_state_runs(state, step->series), record->window);
        tc_status status = stores(state, record->track, run)
                               ? check_record(&(tc_place){record->track, record->window, run},
                                              record, &draft->reader, points)
                               : drop_stray(step, record, run, draft);
        if (status == TC_ERR_MEMORY) {
            TC_TRY(status);
        }
        const int64_t name[] = {record->window, record->track.group};
        if (status == TC_OK && stores(state, record->track, run)) {
            TC_TRY(tc_map_add(sound, TC_BYTES_OF(name), &(size_t){0}));
        }
    }
}

static bool is_whole(const tc_state *state, uint32_t series, const tc_run *run, int64_t window,
                     const tc_map *sound)
{
    for (tc_track track = {series, 0}; track.group < group_count(state); track.group++) {
        const int64_t name[] = {window, track.group};
        if (stores(state, track, run) && tc_map_find(sound, TC_BYTES_OF(name)) == TC_MAP_MISSING) {
            return false;
        }
    }
    return true;
}

static tc_status drop_unsound(tc_scrub *step, const tc_map *sound, tc_draft *draft)
{
    tc_runs runs = tc_runs_over(tc_state_runs(draft->base, step->series), step->windows);
    TC_EACH (run, &runs) {
        tc_range part =
            tc_run_is_pending(run) ? (tc_range){0} : tc_range_clip(run->windows, step->windows);
        for (int64_t window = part.from; window < part.to; window++) {
            if (!is_whole(draft->base, step->series, run, window, sound)) {
                step->unsound++;
                TC_TRY(step->series == TC_BASE_SERIES ? drop_window(step, window, draft)
                                                      : drop_bucket(step, window, draft));
            }
        }
    }
    return TC_OK;
}

tc_status tc_scrub_build(tc_scrub *step, tc_source *source, tc_draft *draft)
{
    tc_columnar points = {0};
    tc_map sound = {0};
    tc_status status = tc_columnar_widen(&points, tc_state_column_count(draft->base));
    if (step->past_tail) {
        TC_THEN(status, read_records(step, source, draft, &points, &sound));
        TC_THEN(status, drop_unsound(step, &sound, draft));
    } else {
        step->past_tail = true;
        TC_THEN(status, (tc_state_is_table(draft->base) ? scrub_open_windows : scrub_tail)(
                            step, source, draft, &points));
        step->windows = (tc_range){-TC_MAX_WINDOW, -TC_MAX_WINDOW};
    }
    tc_map_free(&sound);
    tc_columnar_free(&points);
    return status;
}
