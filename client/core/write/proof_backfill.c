#include "client/core/write/proof_backfill.h"

#include "client/core/read/fetch.h"
#include "client/core/stream/timed_writer.h"

/* Their proofs fit in a commit in either scheme. */
enum {
    MAX_WINDOWS = 512
};

/* The first window at or after this one that has records; else TC_MAX_WINDOW. */
static int64_t next_record(const tc_state *state, int64_t window)
{
    window = tc_fetch_next_window(state, window);
    return tc_state_tail_in(state, (tc_range){window, window + 1})
               ? tc_fetch_next_window(state, window + 1)
               : window;
}

tc_status tc_proof_backfill_plan(const tc_state *state, int64_t from, tc_range *windows,
                                 tc_asks *asks)
{
    tc_selection selection;
    tc_selection_init(state, true, &selection);
    size_t columns = TC_MAX(tc_state_column_count(state), (size_t)1);
    size_t left = TC_MIN((size_t)MAX_WINDOWS, TC_COMMIT_TARGET_CELLS / columns);
    from = TC_MAX(from, state->decay.chunks_before);
    from = TC_MAX(from, tc_timed_first_window(&state->definition->config, TC_BASE_SERIES,
                                              tc_timed_maintained_from(state)));
    *windows = (tc_range){from, from};
    for (int64_t window = next_record(state, from); window < TC_MAX_WINDOW && left > 0;
         window = next_record(state, window + 1), left--) {
        windows->to = window + 1;
        TC_TRY(tc_fetch_ask_proof(window, asks));
        TC_TRY(
            tc_fetch_ask_records(&selection, TC_BASE_SERIES, (tc_range){window, window + 1}, asks));
    }
    return TC_OK;
}

typedef struct {
    tc_selection selection;
    tc_proof_checker checker;
    tc_buf proof;
    tc_hash chunks[TC_MAX_GROUPS];
} backfill;

static void note_chunk(void *context, const tc_decrypted_record *record)
{
    ((backfill *)context)->chunks[record->place.track.group] = record->chunk.hash;
}

static tc_status sign_window(backfill *e, int64_t window, tc_source *source, tc_draft *draft,
                             uint64_t *count)
{
    const tc_definition *definition = draft->base->definition;
    tc_pushback_source rest;
    TC_TRY(tc_fetch_read_proof(window, source, &e->proof, &rest));
    TC_TRY(tc_fetch_read_records(&e->selection, TC_BASE_SERIES, (tc_range){window, window + 1},
                                 &draft->reader, &rest.source, note_chunk, e));
    const tc_run *run = tc_runs_at(tc_state_runs(draft->base, TC_BASE_SERIES), window);
    tc_hash leaf = tc_proof_leaf(definition, run, window, e->chunks);
    tc_status status = e->proof.len == 0 ? TC_ERR_VERIFY
                                         : tc_proof_check(&e->checker, draft->base, run, &leaf,
                                                          tc_buf_view(&e->proof));
    TC_THEN(status, tc_proof_check_reach(&e->checker, draft->base, window));
    if (status != TC_ERR_VERIFY) {
        return status;
    }
    ++*count;
    return tc_draft_attest(draft, run, window, &leaf);
}

tc_status tc_proof_backfill_build(tc_range windows, tc_source *source, tc_draft *draft,
                                  uint64_t *count)
{
    backfill e = {0};
    tc_selection_init(draft->base, true, &e.selection);
    *count = 0;
    tc_status status = TC_OK;
    for (int64_t window = next_record(draft->base, windows.from);
         window < windows.to && status == TC_OK; window = next_record(draft->base, window + 1)) {
        status = sign_window(&e, window, source, draft, count);
    }
    tc_proof_checker_free(&e.checker);
    tc_buf_free(&e.proof);
    return status;
}
