#include "client/core/stream/state.h"

#include <stdio.h>

#include "client/core/stream/fence.h"

#define SHARE(object) ((object) != NULL && (object)->references++ > 0 ? (object) : NULL)

void tc_tail_encode(const tc_tail *tail, tc_buf *out)
{
    tc_buf_varint(out, tail->segments);
    if (tail->segments > 0) {
        tc_buf_svarint(out, tail->window);
        tc_buf_varint(out, tail->points);
        tc_buf_put(out, TC_BYTES_OF(tail->chain));
        tc_buf_varint(out, tail->first_generation);
    }
}

tc_status tc_state_new(tc_state **state)
{
    TC_TRY(TC_NEW(*state, 1));
    (*state)->references = 1;
    tc_state_reset_marks(*state);
    return TC_OK;
}

tc_state *tc_state_retain(const tc_state *state)
{
    tc_state *shared = (tc_state *)state;
    return SHARE(shared);
}

void tc_state_reset_marks(tc_state *state)
{
    state->frontier = state->relay_from = -TC_MAX_WINDOW;
    state->closed_ns = TC_TIME_MIN;
    state->decay = (tc_decay){-TC_MAX_WINDOW, -TC_MAX_WINDOW, TC_TIME_MIN};
    state->tail = (tc_tail){0};
}

void tc_state_clear_contents(tc_state *state)
{
    for (size_t i = 0; i < TC_MAX_SERIES; i++) {
        tc_run_tree_release(state->trees[i]);
        state->trees[i] = NULL;
    }
    tc_columns_release(state->columns);
    state->columns = NULL;
    tc_annex_release(state->annex);
    state->annex = NULL;
    TC_VEC_FREE(&state->open);
    tc_state_release(state->written);
    state->written = NULL;
    TC_VEC_FREE(&state->relay_log);
    tc_pages_free(&state->relay_pages);
    state->relayed = (tc_relay_position){0};
    tc_state_reset_marks(state);
}

void tc_state_release(tc_state *state)
{
    if (state == NULL || --state->references > 0) {
        return;
    }
    tc_state_clear_contents(state);
    if (state->breakage != NULL) {
        tc_state_release(state->breakage->last_sound);
        TC_VEC_FREE(&state->breakage->stored_pages);
        free(state->breakage);
    }
    tc_definition_release(state->definition);
    tc_buf_free(&state->peaks);
    tc_buf_free(&state->manifest);
    tc_buf_free(&state->fences);
    free(state);
}

void tc_state_share_contents(tc_state *state, const tc_state *from)
{
    tc_columns_release(state->columns);
    state->columns = SHARE(from->columns);
    tc_annex_release(state->annex);
    state->annex = tc_annex_retain(from->annex);
    state->frontier = from->frontier;
    state->closed_ns = from->closed_ns;
    state->relay_from = from->relay_from;
    state->decay = from->decay;
    state->tail = from->tail;
    for (size_t i = 0; i < TC_MAX_SERIES; i++) {
        tc_run_tree_release(state->trees[i]);
        state->trees[i] = SHARE(from->trees[i]);
    }
}

tc_status tc_state_break(tc_state *state)
{
    tc_state_clear_contents(state);
    TC_TRY(TC_NEW(state->breakage, 1));
    snprintf(state->breakage->why, sizeof state->breakage->why, "%s", tc_last_error());
    for (uint32_t series = 0; series < tc_state_series_count(state); series++) {
        TC_TRY(tc_run_tree_new(NULL, &state->trees[series]));
    }
    return TC_OK;
}

const tc_open_window *tc_state_open_window(const tc_state *state, int64_t window)
{
    TC_EACH (open, &state->open) {
        if (open->window == window) {
            return open;
        }
    }
    return NULL;
}

int64_t tc_state_next_open(const tc_state *state, int64_t window)
{
    TC_EACH (open, &state->open) {
        if (open->window >= window) {
            return open->window;
        }
    }
    return tc_state_tail_in(state, (tc_range){window, TC_MAX_WINDOW}) ? state->tail.window
                                                                      : TC_MAX_WINDOW;
}

tc_range tc_state_open_windows(const tc_state *state)
{
    const tc_open_windows *open = &state->open;
    return open->count > 0
               ? (tc_range){open->items[0].window, open->items[open->count - 1].window + 1}
               : (tc_range){state->tail.window, state->tail.window + (state->tail.segments > 0)};
}

tc_range tc_state_windows(const tc_state *state)
{
    return tc_range_hull(tc_runs_span(tc_state_runs(state, TC_BASE_SERIES)),
                         tc_state_open_windows(state));
}

tc_history_place tc_state_place(const tc_state *state)
{
    return tc_envelope_place(&(tc_manifest_envelope){.version = state->version,
                                                     .signer = state->signer,
                                                     .session = state->session,
                                                     .leaves = state->leaves},
                             &state->hash);
}

tc_anchor tc_state_anchor(const tc_state *state)
{
    const tc_definition *definition = state->definition;
    tc_anchor anchor = {
        state->version,
        state->hash,
        definition->envelope.number,
        definition->hash,
        tc_state_format(state),
        state->history,
        definition->lineage_digest,
        tc_state_written(state)->version,
        state->relayed,
        tc_columns_digest(state->columns, tc_state_format(state) == 1 ? TC_MAX_COLUMNS : 0),
        state->leaves,
        tc_state_place(state).session,
        {0}};
    tc_fences_least_versions(state, anchor.fence_versions);
    return anchor;
}

tc_status tc_state_enter_history(tc_state *state, const tc_manifest_envelope *manifest,
                                 const tc_history *before)
{
    state->version = manifest->version;
    state->signer = manifest->signer;
    state->history = manifest->history;
    state->session = manifest->session;
    state->leaves = manifest->leaves;
    state->peaks.len = 0;
    tc_buf_put(&state->peaks, tc_history_peaks(before));
    return tc_buf_status(&state->peaks);
}

tc_status tc_state_fork(const tc_state *base, tc_state **next)
{
    TC_TRY(tc_state_new(next));
    tc_state *made = *next;
    if (base != NULL) {
        made->version = base->version;
        made->hash = base->hash;
        made->signer = base->signer;
        made->session = base->session;
        made->leaves = base->leaves;
        tc_buf_put(&made->peaks, tc_buf_view(&base->peaks));
        made->definition = SHARE(base->definition);
        tc_state_share_contents(made, base);
        TC_EACH (open, &base->open) {
            TC_TRY(TC_PUSH(&made->open, *open));
        }
    }
    return tc_buf_status(&made->peaks);
}
