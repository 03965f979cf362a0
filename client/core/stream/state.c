#include "client/core/stream/state.h"

#include "base/format.h"

#include <inttypes.h>

#define SHARE(object) ((object) != NULL && (object)->references++ > 0 ? (object) : NULL)

tc_state *tc_state_retain(const tc_state *state)
{
    tc_state *shared = (tc_state *)state;
    return SHARE(shared);
}

void tc_state_release(tc_state *state)
{
    if (state == NULL || --state->references > 0) {
        return;
    }
    for (size_t i = 0; i < TC_MAX_SERIES; i++) {
        tc_run_tree_release(state->trees[i]);
    }
    tc_columns_release(state->columns);
    tc_definition_release(state->definition);
    tc_buf_free(&state->peaks);
    free(state);
}

tc_range tc_state_windows(const tc_state *state)
{
    tc_range tail = {state->tail.window, state->tail.window + (state->tail.segments > 0)};
    return tc_range_hull(tc_runs_span(tc_state_runs(state, TC_BASE_SERIES)), tail);
}

tc_anchor tc_state_anchor(const tc_state *state)
{
    return (tc_anchor){state->version, state->hash, state->definition->envelope.number,
                       state->definition->hash};
}

void tc_state_reset_marks(tc_state *state)
{
    state->frontier = -TC_MAX_WINDOW;
    state->closed_ns = TC_TIME_MIN;
    state->decay = (tc_decay){-TC_MAX_WINDOW, -TC_MAX_WINDOW, TC_TIME_MIN};
    state->tail = (tc_tail){0};
}

static tc_status state_new(tc_state **state)
{
    TC_TRY(TC_NEW(*state, 1));
    (*state)->references = 1;
    tc_state_reset_marks(*state);
    return TC_OK;
}

/* Takes the history before the state's manifest. */
static tc_status enter_history(tc_state *state, tc_history *history)
{
    tc_hash made[TC_HISTORY_LEVELS];

    tc_history_append(history, &state->hash, made);
    state->version = history->leaves;
    state->peaks.len = 0;
    tc_buf_put(&state->peaks, tc_history_peaks(history));
    return tc_buf_status(&state->peaks);
}

/* ---- Making the next version ---- */

tc_status tc_state_fork(const tc_state *base, tc_state **next)
{
    TC_TRY(state_new(next));
    tc_state *made = *next;
    if (base != NULL) {
        made->version = base->version;
        tc_buf_put(&made->peaks, tc_buf_view(&base->peaks));
        made->definition = SHARE(base->definition);
        made->columns = SHARE(base->columns);
        made->frontier = base->frontier;
        made->closed_ns = base->closed_ns;
        made->decay = base->decay;
        made->tail = base->tail;
        for (size_t i = 0; i < TC_MAX_SERIES; i++) {
            made->trees[i] = SHARE(base->trees[i]);
        }
    }
    return tc_buf_status(&made->peaks);
}

static void write_body(const tc_state *state, tc_buf *out)
{
    tc_buf_u8(out, TC_BODY_FORMAT);
    tc_buf_u8(out, state->columns != NULL);
    if (state->columns != NULL) {
        tc_buf_put(out, TC_BYTES_OF(state->columns->hash));
    }
    tc_buf_svarint(out, state->frontier);
    tc_buf_svarint(out, state->closed_ns);
    tc_buf_svarint(out, state->decay.chunks_before);
    tc_buf_svarint(out, state->decay.windows_before);
    tc_buf_svarint(out, state->decay.writable_ns);
    tc_buf_varint(out, state->tail.segments);
    if (state->tail.segments > 0) {
        tc_buf_svarint(out, state->tail.window);
        tc_buf_varint(out, state->tail.points);
        tc_buf_put(out, TC_BYTES_OF(state->tail.chain));
        tc_buf_varint(out, state->tail.first_generation);
    }
    for (size_t i = 0; i < tc_state_series_count(state); i++) {
        tc_buf_blob(out, tc_buf_view(&state->trees[i]->root));
    }
}

tc_status tc_state_close(tc_state *state, const tc_public_key *signer, tc_buf *manifest)
{
    tc_history history;
    TC_ASSERT(tc_history_load(state->version, tc_buf_view(&state->peaks), &history));
    tc_manifest_envelope envelope = {state->definition->stream, state->version + 1,
                                     state->definition->hash, tc_history_root(&history),
                                     .signer = *signer};
    tc_envelope_write_manifest(&envelope, manifest);
    if (tc_state_exists(state)) {
        write_body(state, manifest);
    }
    TC_TRY(tc_buf_status(manifest));
    state->hash = tc_envelope_unsigned_manifest_hash(tc_buf_view(manifest));
    return enter_history(state, &history);
}

/* ---- Verifying what a server sent ---- */

#define RECOVERY_HINT ". If the server was restored from a backup, use timecrypt recover"

static tc_status refuse(const char *why)
{
    return TC_FAIL(TC_ERR_VERIFY, "%s", why);
}

static tc_status read_columns(const tc_evidence *evidence, bool by_writer, tc_cursor *in,
                              tc_state *state)
{
    tc_columns *known = evidence->cached != NULL ? evidence->cached->columns : NULL;
    tc_hash hash;
    TC_CURSOR_INTO(in, hash);
    if (known != NULL && TC_SAME(known->hash, hash)) {
        state->columns = SHARE(known);
        return TC_OK;
    }
    TC_TRY(tc_columns_new(NULL, &state->columns));
    return tc_columns_load(state->columns, state->definition, &hash, by_writer,
                           &(tc_page_lookup){.sent = evidence->pages});
}

static tc_status read_tree(const tc_evidence *evidence, uint32_t series, tc_bytes root,
                           tc_state *state)
{
    tc_run_tree *known = evidence->cached != NULL ? evidence->cached->trees[series] : NULL;
    if (known != NULL && tc_bytes_equal(tc_buf_view(&known->root), root)) {
        state->trees[series] = SHARE(known);
    } else {
        tc_page_lookup lookup = {evidence->pages, known != NULL ? &known->pages : NULL};
        TC_TRY(tc_run_tree_new(NULL, &state->trees[series]));
        TC_TRY(tc_run_tree_load(state->trees[series], series, root, &lookup));
    }
    /* Only views have pending runs, and every window lies within the times that there are. */
    tc_range possible =
        tc_grid_touched(tc_state_grid(state, series), (tc_range){TC_TIME_MIN, TC_TIME_MAX});
    size_t columns =
        state->definition->keyring.is_relay ? TC_MAX_COLUMNS : tc_state_column_count(state);
    TC_EACH (run, tc_state_runs(state, series)) {
        if (run->columns > columns || run->windows.from < possible.from ||
            run->windows.to > possible.to || (series == TC_BASE_SERIES && tc_run_is_pending(run))) {
            return refuse("the manifest's runs do not fit the stream");
        }
    }
    return TC_OK;
}

/* Only the manifest protects the column names and the tail from readers, who can seal both. So a
 * relay, which could be in league with one, vouches for neither. */
static tc_status read_body(const tc_evidence *evidence, const tc_manifest_envelope *manifest,
                           tc_state *state)
{
    bool by_writer =
        TC_SAME(manifest->signer, state->definition->envelope.owner) ||
        tc_charter_has_grant(&state->definition->charter, &manifest->signer, TC_GRANT_WRITE);
    tc_cursor in = tc_cursor_over(manifest->body);
    TC_TRY(tc_format_read(&in, "the stream's manifest", TC_BODY_FORMAT));
    if (tc_cursor_varint(&in, 1)) {
        TC_TRY(read_columns(evidence, by_writer, &in, state));
    }
    state->frontier = tc_cursor_svarint(&in, -TC_MAX_WINDOW, TC_MAX_WINDOW - 1);
    state->closed_ns = tc_cursor_svarint(&in, TC_TIME_MIN, TC_TIME_MAX);
    state->decay.chunks_before = tc_cursor_svarint(&in, -TC_MAX_WINDOW, TC_MAX_WINDOW);
    state->decay.windows_before =
        tc_cursor_svarint(&in, -TC_MAX_WINDOW, state->decay.chunks_before);
    state->decay.writable_ns = tc_cursor_svarint(&in, TC_TIME_MIN, TC_TIME_MAX);
    state->tail.segments = (uint32_t)tc_cursor_varint(&in, TC_MAX_TAIL_SEGMENTS);
    if (state->tail.segments > 0 && !by_writer) {
        return refuse("a relay has signed a manifest with an open window");
    }
    if (state->tail.segments > 0) {
        state->tail.window = tc_cursor_svarint(&in, -TC_MAX_WINDOW, TC_MAX_WINDOW - 1);
        state->tail.points = tc_cursor_varint(&in, TC_MAX_WINDOW_POINTS);
        TC_CURSOR_INTO(&in, state->tail.chain);
        state->tail.first_generation = (uint32_t)tc_cursor_varint(&in, UINT32_MAX);
    }
    for (uint32_t series = 0; series < tc_state_series_count(state); series++) {
        TC_TRY(read_tree(evidence, series, tc_cursor_blob(&in), state));
    }
    tc_cursor_require(&in,
                      state->tail.segments == 0 || tc_runs_at(tc_state_runs(state, TC_BASE_SERIES),
                                                              state->tail.window) == NULL);
    return tc_cursor_done(&in) ? TC_OK : refuse("the manifest is malformed");
}

static tc_status check_signer(const tc_keys *caller, const tc_evidence *evidence,
                              const tc_manifest_envelope *manifest, tc_state *state)
{
    if (evidence->head->definition.len > 0) {
        TC_TRY(tc_definition_open(caller, evidence->stream, evidence->head->definition,
                                  &state->definition));
    } else if (evidence->cached != NULL) {
        state->definition = SHARE(evidence->cached->definition);
    }
    if (state->definition == NULL || !TC_SAME(state->definition->hash, manifest->definition) ||
        state->definition->envelope.number > manifest->version) {
        return refuse("the definition is missing, or is not the manifest's");
    }
    tc_member signer;
    if (!TC_SAME(manifest->stream, *evidence->stream) ||
        manifest->version != evidence->head->version ||
        !tc_envelope_find_member(&state->definition->envelope, &manifest->signer, &signer) ||
        !signer.writer ||
        !tc_voucher_is_valid(tc_voucher_find(evidence->head->manifest), &state->hash,
                             &manifest->signer)) {
        return refuse("the manifest is not one that a writer of this stream signed");
    }
    return TC_OK;
}

static tc_status check_continues(const tc_anchor *anchor, const tc_anchor *offered,
                                 const tc_history *before, tc_bytes proof)
{
    if (offered->version < anchor->version) {
        return TC_FAIL(TC_ERR_VERIFY,
                       "the server offers version %" PRIu64
                       ", but this client has seen version %" PRIu64
                       ": the stream was rolled back" RECOVERY_HINT,
                       offered->version, anchor->version);
    }
    bool continues =
        anchor->version == 0 ? proof.len == 0
        : offered->version == anchor->version
            ? proof.len == 0 && TC_SAME(offered->manifest, anchor->manifest)
            : tc_history_contains(before, anchor->version - 1, &anchor->manifest, proof);
    if (!continues) {
        return refuse("the server's history does not contain the version that this client has "
                      "seen" RECOVERY_HINT);
    }
    /* Otherwise a revoked writer could sign a newer manifest for an older definition. */
    if (offered->definition_number < anchor->definition_number ||
        (offered->definition_number == anchor->definition_number &&
         !TC_SAME(offered->definition, anchor->definition))) {
        return refuse("the definition was rolled back");
    }
    return TC_OK;
}

static tc_status verify(const tc_keys *caller, const tc_evidence *evidence, tc_state *state)
{
    const tc_head *head = evidence->head;
    tc_manifest_envelope manifest;
    if (tc_envelope_read_manifest(head->manifest, &manifest) != TC_OK) {
        return refuse(tc_last_error());
    }
    tc_history before;
    if (!tc_history_load(manifest.version - 1, head->peaks, &before)) {
        return refuse("the history is malformed");
    }
    if (manifest.version < evidence->anchor->version) {
        return check_continues(evidence->anchor, &(tc_anchor){.version = manifest.version}, &before,
                               head->proof);
    }
    state->hash = tc_envelope_manifest_hash(head->manifest);
    TC_TRY(check_signer(caller, evidence, &manifest, state));
    tc_hash root = tc_history_root(&before);
    if (!TC_SAME(root, manifest.history)) {
        return refuse("the history is not the manifest's");
    }
    tc_history after = before;
    TC_TRY(enter_history(state, &after));
    tc_anchor offered = tc_state_anchor(state);
    TC_TRY(check_continues(evidence->anchor, &offered, &before, head->proof));
    return tc_state_exists(state) ? read_body(evidence, &manifest, state) : TC_OK;
}

tc_status tc_state_verify(const tc_keys *caller, const tc_evidence *evidence, tc_state **state)
{
    const tc_head *head = evidence->head;
    const tc_state *cached = evidence->cached;
    if (cached != NULL && head->version == cached->version) {
        if (head->manifest.len + head->definition.len + head->peaks.len +
                evidence->pages->contents.count >
            0) {
            return refuse("the server sent a manifest for a version that it says is known");
        }
        if (!tc_bytes_equal(head->hash, TC_BYTES_OF(cached->hash))) {
            return refuse("the server has another history than the one that this client has "
                          "seen" RECOVERY_HINT);
        }
        tc_anchor offered = tc_state_anchor(cached);
        TC_TRY(check_continues(evidence->anchor, &offered, &(tc_history){0}, head->proof));
        *state = tc_state_retain(cached);
        return TC_OK;
    }
    TC_TRY(state_new(state));
    tc_status status = verify(caller, evidence, *state);
    if (status != TC_OK) {
        tc_state_release(*state);
        *state = NULL;
    }
    return status;
}
