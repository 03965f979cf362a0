#include "client/core/write/relay.h"

#include "client/core/stream/proof.h"
#include "client/core/stream/relayed.h"
#include "client/core/stream/timed_writer.h"

enum {
    MAX_STEPS = 1024,
    MAX_MERGES = 64
};

void tc_relaying_free(tc_relaying *relaying)
{
    TC_VEC_FREE(&relaying->arrivals);
    TC_VEC_FREE(&relaying->steps);
}

void tc_relaying_settle(tc_relaying *relaying)
{
    TC_EACH (step, &relaying->steps) {
        step->arrival->decided = true;
    }
}

/* ---- Planning ---- */

static tc_relay_step tell(tc_arrival *arrival, tc_frame_fate fate, const char *why)
{
    arrival->fate = fate;
    arrival->why = why;
    return (tc_relay_step){arrival, TC_RELAY_TELL};
}

static tc_range times_of(const tc_state *state, int64_t window)
{
    return tc_grid_times(tc_state_grid(state, TC_BASE_SERIES), (tc_range){window, window + 1});
}

static bool is_linked(const tc_state *state, const tc_frame *frame)
{
    tc_secret key;
    tc_keyring_link_key(&state->definition->keyring, frame->run.generation, &key);
    tc_block mac = tc_frame_link_mac(&key, frame->content);
    TC_WIPE(key);
    return tc_secrets_equal(TC_BYTES_OF(mac), frame->link_mac);
}

static bool fits(const tc_state *state, const tc_frame *frame)
{
    tc_range possible =
        tc_grid_touched(tc_state_grid(state, TC_BASE_SERIES), (tc_range){TC_TIME_MIN, TC_TIME_MAX});
    return tc_range_has(possible, frame->record.window) &&
           (!tc_state_is_writer(state) || frame->run.columns <= tc_state_column_count(state));
}

/* Whether a record is of the frame's run. Anyone can copy a salt, so that alone does not tell. */
static bool is_same_run(const tc_run *stored, const tc_run *sent)
{
    return stored != NULL && TC_SAME(stored->salt, sent->salt) &&
           stored->generation == sent->generation && stored->columns == sent->columns;
}

static uint32_t frame_generation(const tc_state *state)
{
    return tc_stream_config_frame_generation(&state->definition->config, &(int64_t){0});
}

/* Why a relay does not take a frame's keys; NULL if it does. */
static const char *doubt_generation(const tc_state *state, const tc_frame *frame)
{
    int64_t from_ns;
    if (frame->run.generation !=
        tc_stream_config_frame_generation(&state->definition->config, &from_ns)) {
        return "it has the keys from before a revocation. Provision the device again; a writer "
               "who trusts the frame can choose to accept old keys";
    }
    return frame->kind == TC_FRAME_WINDOW &&
                   frame->record.window <
                       tc_timed_first_window(&state->definition->config, TC_BASE_SERIES, from_ns)
               ? "its time is before its device's grant starts; a writer who trusts the frame can "
                 "choose to accept old keys"
               : NULL;
}

/* The same for whoever relays. */
static const char *doubt_keys(const tc_relaying *relaying, const tc_state *state,
                              const tc_frame *frame)
{
    if (frame->run.generation > tc_definition_generation(state->definition)) {
        return "it has newer keys than the stream; was the server restored?";
    }
    return tc_state_is_writer(state) && relaying->takes_old_keys ? NULL
                                                                 : doubt_generation(state, frame);
}

static tc_relay_step judge_signature(const tc_relaying *relaying, const tc_state *state,
                                     tc_arrival *arrival)
{
    const char *doubt = doubt_keys(relaying, state, &arrival->frame);
    return doubt != NULL ? tell(arrival, TC_FRAME_HELD, doubt)
                         : (tc_relay_step){arrival, TC_RELAY_PROVE};
}

static tc_relay_step judge_window(const tc_relaying *relaying, const tc_state *state,
                                  tc_arrival *arrival)
{
    const tc_frame *frame = &arrival->frame;
    int64_t window = frame->record.window;
    const tc_run *stored = tc_runs_at(tc_state_runs(state, TC_BASE_SERIES), window);
    bool is_old = doubt_generation(state, frame) != NULL, has_keys = tc_state_is_writer(state);
    const char *doubt = doubt_keys(relaying, state, frame);
    if (is_same_run(stored, &frame->run)) {
        return tell(arrival, TC_FRAME_REPEATED, "its window is stored");
    }
    if (doubt != NULL) {
        return tell(arrival, TC_FRAME_HELD, doubt);
    }
    if (!is_linked(state, frame) || !fits(state, frame)) {
        return tell(arrival, TC_FRAME_INVALID,
                    "it is damaged, or not from a device of this stream");
    }
    if (times_of(state, window).from < state->decay.writable_ns) {
        return tell(arrival, TC_FRAME_HELD, "its time has decayed");
    }
    if (!has_keys && window < tc_relayed_first_window(state) && stored == NULL) {
        return tell(arrival, TC_FRAME_HELD,
                    "data at or after its time was deleted, so a writer must relay it");
    }
    /* A relay never vouches for a tail, which only the manifest protects from readers. */
    bool merges = is_old || stored != NULL || tc_state_tail_in(state, frame->run.windows);
    if (!has_keys && (merges || state->tail.segments > 0)) {
        return tell(arrival, TC_FRAME_HELD,
                    merges ? "its window has other data, so a writer must relay it"
                           : "a writer has left a window open, so a writer must relay it");
    }
    tell(arrival, TC_FRAME_STORED, NULL);
    return (tc_relay_step){arrival, merges ? TC_RELAY_MERGE : TC_RELAY_PUT};
}

/* A commit puts each window once, so a frame that touches a claimed one waits for the next. */
static tc_status claim(const tc_frame *frame, tc_map *claimed, bool *is_free)
{
    size_t count = frame->kind == TC_FRAME_WINDOW ? 1 : frame->window_count,
           before = claimed->keys.count;
    for (size_t i = 0, number; i < count; i++) {
        int64_t window = frame->kind == TC_FRAME_WINDOW ? frame->record.window
                                                        : tc_frame_signed_window(frame, i).window;
        TC_TRY(tc_map_add(claimed, TC_BYTES_OF(window), &number));
    }
    *is_free = claimed->keys.count == before + count;
    return TC_OK;
}

static tc_status plan_kind(tc_relaying *relaying, const tc_state *state, tc_frame_kind kind,
                           tc_map *claimed, tc_asks *asks)
{
    size_t bytes = 0, merges = 0;
    TC_EACH (each, &relaying->arrivals) {
        const tc_frame *frame = &(*each)->frame;
        if (relaying->steps.count == MAX_STEPS || bytes >= TC_COMMIT_TARGET_BYTES ||
            merges == MAX_MERGES) {
            break;
        }
        if ((*each)->decided || frame->kind != kind) {
            continue;
        }
        tc_relay_step step = kind == TC_FRAME_WINDOW ? judge_window(relaying, state, *each)
                                                     : judge_signature(relaying, state, *each);
        bool is_free = true;
        if (step.action != TC_RELAY_TELL) {
            TC_TRY(claim(frame, claimed, &is_free));
        }
        if (is_free) {
            TC_TRY(TC_PUSH(&relaying->steps, step));
            if (step.action == TC_RELAY_MERGE) {
                TC_TRY(tc_fetch_ask_window(&relaying->selection, frame->record.window, asks));
            }
            bytes += frame->content.len * TC_MAX(frame->window_count, (size_t)1);
            merges += step.action == TC_RELAY_MERGE;
        }
    }
    return TC_OK;
}

tc_status tc_relaying_plan(tc_relaying *relaying, const tc_state *state, tc_asks *asks)
{
    tc_map claimed = {0};
    tc_selection_init(state, true, &relaying->selection);
    relaying->steps.count = 0;
    tc_status status = plan_kind(relaying, state, TC_FRAME_WINDOW, &claimed, asks);
    if (relaying->steps.count == 0) {
        TC_THEN(status, plan_kind(relaying, state, TC_FRAME_SIGNATURE, &claimed, asks));
    }
    tc_map_free(&claimed);
    return status;
}

/* ---- Building ---- */

static tc_status note_data(const tc_relaying *relaying, int64_t window, tc_draft *draft)
{
    tc_range times = times_of(draft->next, window);
    if (times.from <= relaying->now_ns) {
        draft->next->frontier = TC_MAX(draft->next->frontier, window);
    }
    draft->next->closed_ns = TC_TIME_MIN;
    return tc_draft_withdraw_for_frames(draft, times);
}

static tc_status open_frame(const tc_frame *frame, tc_cipher *cipher, tc_columnar *points)
{
    tc_decrypted_record opened = {.place = {.window = frame->record.window, .run = &frame->run}};
    tc_status status = tc_cipher_open_record(cipher, &opened.place, &frame->record, true,
                                             opened.aggregates, &opened.chunk);
    TC_THEN(status, tc_cipher_open_chunk(cipher, &opened.place, &opened.chunk, frame->record.chunk,
                                         points));
    TC_WIPE(opened.chunk);
    return status;
}

static tc_status merge(const tc_relaying *relaying, int64_t window, tc_columnar *sent,
                       const tc_columnar *stored, tc_draft *draft)
{
    TC_TRY(tc_columnar_widen(sent, stored->count));
    for (size_t column = 0; column < stored->count; column++) {
        TC_TRY(tc_points_overlay(&sent->columns[column], &stored->columns[column], &(tc_tally){0},
                                 &(tc_range){0}));
    }
    TC_TRY(note_data(relaying, window, draft));
    /* A salt of its own fills no gap, in which a frame may be yet to come. */
    tc_salts salts = {0};
    return tc_draft_put_points(draft, &salts, window, sent);
}

static size_t count_new(const tc_columnar *sent, const tc_columnar *stored)
{
    size_t count = 0;
    for (size_t column = 0; column < sent->count; column++) {
        const tc_points *points = &sent->columns[column];
        for (size_t at = 0; at < points->count; at++) {
            tc_range time = {points->times[at], points->times[at] + 1};
            count += column >= stored->count ||
                     tc_points_within(&stored->columns[column], time).count == 0;
        }
    }
    return count;
}

static tc_status build_window(const tc_relaying *relaying, const tc_relay_step *step,
                              tc_source *source, tc_draft *draft)
{
    const tc_frame *frame = &step->arrival->frame;
    int64_t window = frame->record.window;
    tc_columnar sent = {0}, stored = {0};
    tc_status status =
        step->action == TC_RELAY_MERGE
            ? tc_fetch_read_window(&relaying->selection, window, &draft->reader, source, &stored)
            : TC_OK;
    /* The link key alone, which a relay has, must not get anything past a writer. */
    tc_status opened = status == TC_OK && tc_state_is_writer(draft->base)
                           ? open_frame(frame, &draft->reader, &sent)
                           : TC_OK;
    if (status != TC_OK || opened == TC_ERR_MEMORY) {
        TC_THEN(status, opened);
    } else if (opened != TC_OK) {
        tell(step->arrival, TC_FRAME_INVALID, "its record does not open");
    } else if (step->action == TC_RELAY_PUT) {
        status = tc_draft_put_sealed(draft, &frame->run, &frame->record);
        TC_THEN(status, note_data(relaying, window, draft));
    } else if (count_new(&sent, &stored) == 0) {
        tell(step->arrival, TC_FRAME_REPEATED, "its times are stored");
    } else {
        status = merge(relaying, window, &sent, &stored, draft);
    }
    tc_columnar_free(&sent);
    tc_columnar_free(&stored);
    return status;
}

/* A proof may come before its window, but must not replace that of another version of it. */
static bool wants_proof(const tc_state *state, const tc_run *run, int64_t window)
{
    const tc_run *stored = tc_runs_at(tc_state_runs(state, TC_BASE_SERIES), window);
    return tc_state_is_attested(state) && window >= state->decay.chunks_before &&
           (stored != NULL ? is_same_run(stored, run) : run->generation == frame_generation(state));
}

static tc_status build_proofs(tc_arrival *arrival, tc_draft *draft)
{
    const tc_frame *frame = &arrival->frame;
    const tc_state *state = draft->base;
    int64_t windows[TC_FRAME_MAX_BATCH];
    tc_hash leaves[TC_FRAME_MAX_BATCH], scratch[TC_FRAME_MAX_BATCH];
    uint64_t chosen = 0;
    for (size_t i = 0; i < frame->window_count; i++) {
        tc_frame_window each = tc_frame_signed_window(frame, i);
        windows[i] = each.window;
        scratch[i] = leaves[i] =
            tc_proof_leaf(state->definition, &frame->run, each.window, &each.chunk_hash);
        chosen |= (uint64_t)wants_proof(state, &frame->run, each.window) << i;
    }
    tc_hash message = tc_attestation_message(scratch, frame->window_count);
    if (tc_proof_check_signature(state->definition, frame->run.generation, &message,
                                 frame->signature, &(tc_signatory){0}) != TC_OK) {
        tell(arrival, TC_FRAME_INVALID, "its signature is not a writer's");
    } else if (chosen == 0) {
        tell(arrival, TC_FRAME_REPEATED, "none of its windows needs it");
    } else if (!tc_state_is_writer(state) && state->tail.segments > 0) {
        tell(arrival, TC_FRAME_HELD, "a writer has left a window open, so a writer must relay it");
    } else {
        tell(arrival, TC_FRAME_STORED, NULL);
        return tc_draft_put_proofs(draft, TC_FRAME_FORMAT, windows, leaves, frame->window_count,
                                   chosen, frame->signature);
    }
    return TC_OK;
}

tc_status tc_relaying_build(tc_relaying *relaying, tc_source *source, tc_draft *draft)
{
    TC_EACH (step, &relaying->steps) {
        TC_TRY(step->action == TC_RELAY_TELL    ? TC_OK
               : step->action == TC_RELAY_PROVE ? build_proofs(step->arrival, draft)
                                                : build_window(relaying, step, source, draft));
    }
    return TC_OK;
}
