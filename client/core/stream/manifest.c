#include "client/core/stream/manifest.h"
#include "client/core/stream/fence.h"
#include "crypto/secret/keys.h"

/* ---- Writing ---- */

static void write_body(const tc_state *state, tc_buf *out)
{
    tc_buf_u8(out, (uint8_t)tc_state_format(state));
    if (tc_state_is_broken(state)) {
        return;
    }
    tc_buf_u8(out, state->columns != NULL);
    if (state->columns != NULL) {
        tc_buf_put(out, TC_BYTES_OF(state->columns->hash));
    }
    tc_buf_svarint(out, state->frontier);
    tc_buf_svarint(out, state->closed_ns);
    tc_buf_svarint(out, state->decay.chunks_before);
    tc_buf_svarint(out, state->decay.windows_before);
    tc_buf_svarint(out, state->decay.writable_ns);
    if (tc_state_format(state) > 1) {
        tc_buf_svarint(out, state->relay_from);
    }
    tc_tail_encode(&state->tail, out);
    for (size_t i = 0; i < tc_state_series_count(state); i++) {
        tc_buf_blob(out, tc_buf_view(&state->trees[i]->root));
    }
    if (state->definition->config.kind != TC_KIND_STREAM) {
        tc_buf_put(out, TC_BYTES_OF(state->annex->hash));
    }
    if (tc_state_is_table(state)) {
        tc_open_windows_encode(&state->open, out);
    }
    tc_buf_put(out, tc_buf_view(&state->fences));
}

static tc_status keep_page(void *pages, tc_bytes page, tc_hash *hash)
{
    return tc_pages_add(pages, page, hash);
}

/* Gives the history that the next manifest names. */
static void choose_session(const tc_state *forked, bool continues, tc_manifest_envelope *next,
                           tc_history *history)
{
    TC_ASSERT(tc_history_load(forked->leaves, tc_buf_view(&forked->peaks), history));
    if (continues) {
        next->session = forked->session;
    } else if (tc_state_format(forked) > 1) {
        tc_random(&next->session, sizeof next->session);
    }
    if (!continues && forked->version > 0) {
        tc_history_place last = tc_state_place(forked);
        tc_hash leaf = tc_history_leaf(&last), made[TC_HISTORY_LEVELS];
        tc_history_append(history, &leaf, made);
    }
    next->leaves = history->leaves;
    next->history = tc_history_root(history);
}

tc_status tc_manifest_encode(tc_state *state, const tc_public_key *signer, bool continues_session,
                             tc_buf *manifest, tc_hash *hash)
{
    tc_history history;
    tc_manifest_envelope envelope = {state->definition->stream, state->version + 1,
                                     state->definition->hash, .signer = *signer};
    tc_member member;
    if (state->definition->key_number > 0) {
        envelope.key = tc_envelope_find_member(&state->definition->envelope, signer, &member)
                           ? member.numbered_key
                           : *signer;
    }
    choose_session(state, continues_session, &envelope, &history);
    tc_envelope_write_manifest(&envelope, manifest);
    if (state->written != NULL) {
        state->relayed = tc_relay_log_position(&state->relay_log);
        TC_TRY(tc_relay_body_write(tc_buf_view(&state->written->manifest), state->frontier,
                                   &state->relay_log, keep_page, &state->relay_pages, manifest));
    } else if (tc_state_exists(state)) {
        write_body(state, manifest);
    }
    TC_TRY(tc_buf_status(manifest));
    state->hash = *hash = tc_envelope_unsigned_manifest_hash(tc_buf_view(manifest));
    if (state->written != NULL) {
        tc_history_mark(&state->hash);
    }
    return tc_state_enter_history(state, &envelope, &history);
}

/* ---- Reading ---- */

static tc_status refuse(const char *why)
{
    return TC_FAIL(TC_ERR_VERIFY, "%s", why);
}

static tc_status read_columns(const tc_manifest_pages *pages, bool by_writer, tc_cursor *in,
                              tc_state *state)
{
    tc_columns *known = pages->cached != NULL ? pages->cached->columns : NULL;
    tc_hash hash;
    TC_CURSOR_INTO(in, hash);
    if (known != NULL && TC_SAME(known->hash, hash)) {
        known->references++;
        state->columns = known;
        return TC_OK;
    }
    TC_TRY(tc_columns_new(NULL, &state->columns));
    return tc_columns_load(state->columns, state->definition, &hash, by_writer,
                           &(tc_page_lookup){.sent = pages->sent});
}

static tc_status read_tree(const tc_manifest_pages *pages, uint32_t series, tc_bytes root,
                           tc_state *state)
{
    tc_run_tree *known =
        pages->cached != NULL ? tc_state_written(pages->cached)->trees[series] : NULL;
    if (known != NULL && tc_bytes_equal(tc_buf_view(&known->root), root)) {
        known->references++;
        state->trees[series] = known;
    } else {
        tc_page_lookup lookup = {pages->sent, known != NULL ? &known->pages : NULL};
        TC_TRY(tc_run_tree_new(NULL, &state->trees[series]));
        TC_TRY(tc_run_tree_load(state->trees[series], series, root, &lookup));
    }
    tc_range possible = tc_manifest_possible_windows(state, series);
    size_t columns =
        state->definition->keyring.is_relay ? TC_MAX_COLUMNS : tc_state_column_count(state);
    TC_EACH (run, tc_state_runs(state, series)) {
        bool is_of_a_view = tc_run_is_pending(run) || run->revisions > 0;
        if (run->columns > columns || run->windows.from < possible.from ||
            run->windows.to > possible.to ||
            run->generation > tc_definition_generation(state->definition) ||
            (series == TC_BASE_SERIES && is_of_a_view) ||
            (run->absent.len > 0 && !tc_state_is_table(state)) ||
            (tc_state_format(state) == 1 && (run->tagged || run->revisions > 0))) {
            return refuse("the manifest's runs do not fit the stream");
        }
    }
    return TC_OK;
}

static void read_marks(tc_cursor *in, tc_state *state)
{
    state->frontier = tc_cursor_svarint(in, -TC_MAX_WINDOW, TC_MAX_WINDOW - 1);
    state->closed_ns = tc_cursor_svarint(in, TC_TIME_MIN, TC_TIME_MAX);
    state->decay.chunks_before = tc_cursor_svarint(in, -TC_MAX_WINDOW, TC_MAX_WINDOW);
    state->decay.windows_before = tc_cursor_svarint(in, -TC_MAX_WINDOW, state->decay.chunks_before);
    state->decay.writable_ns = tc_cursor_svarint(in, TC_TIME_MIN, TC_TIME_MAX);
    if (tc_state_format(state) > 1) {
        state->relay_from = tc_cursor_svarint(in, -TC_MAX_WINDOW, TC_MAX_WINDOW);
    }
    state->tail.segments = (uint32_t)tc_cursor_varint(in, TC_MAX_TAIL_SEGMENTS);
    if (state->tail.segments > 0) {
        state->tail.window = tc_cursor_svarint(in, -TC_MAX_WINDOW, TC_MAX_WINDOW - 1);
        state->tail.points = tc_cursor_varint(in, TC_MAX_WINDOW_POINTS);
        TC_CURSOR_INTO(in, state->tail.chain);
        state->tail.first_generation = (uint32_t)tc_cursor_varint(in, UINT32_MAX);
    }
}

static tc_status read_annex(const tc_manifest_pages *pages, tc_cursor *in, tc_state *state)
{
    const tc_annex *known = pages->cached != NULL ? pages->cached->annex : NULL;
    tc_hash hash;
    TC_CURSOR_INTO(in, hash);
    if (known != NULL && TC_SAME(known->hash, hash)) {
        state->annex = tc_annex_retain(known);
        return TC_OK;
    }
    return tc_annex_load(state->definition, &hash, &(tc_page_lookup){.sent = pages->sent},
                         &state->annex);
}

static tc_status read_open_windows(tc_cursor *in, tc_state *state)
{
    TC_TRY(tc_open_windows_decode(in, tc_state_grid(state, TC_BASE_SERIES),
                                  tc_state_column_count(state),
                                  state->definition->keyring.generation_count, &state->open));
    tc_cursor_require(in, state->tail.segments == 0);
    TC_EACH (open, &state->open) {
        tc_cursor_require(in, open->window >= state->decay.chunks_before &&
                                  tc_runs_at(tc_state_runs(state, TC_BASE_SERIES), open->window) ==
                                      NULL);
    }
    return TC_OK;
}

/* Only the manifest protects the column names and the tail from readers, who can seal both. So a
 * relay, which could be in league with one, vouches for neither. */
tc_status tc_manifest_read_body(tc_bytes body, bool by_writer, const tc_manifest_pages *pages,
                                tc_state *state)
{
    tc_cursor in = tc_cursor_over(body);
    tc_cursor_require(&in, tc_cursor_u8(&in) == tc_state_format(state));
    if (tc_cursor_varint(&in, 1)) {
        TC_TRY(read_columns(pages, by_writer, &in, state));
    }
    read_marks(&in, state);
    if (state->tail.segments > 0 && !by_writer) {
        return refuse("a relay has signed a manifest with an open window");
    }
    for (uint32_t series = 0; series < tc_state_series_count(state); series++) {
        TC_TRY(read_tree(pages, series, tc_cursor_blob(&in), state));
    }
    if (state->definition->config.kind != TC_KIND_STREAM) {
        TC_TRY(read_annex(pages, &in, state));
    }
    if (tc_state_is_table(state)) {
        TC_TRY(read_open_windows(&in, state));
    }
    TC_TRY(tc_fences_read(&in, state));
    tc_cursor_require(&in,
                      state->tail.segments == 0 || tc_runs_at(tc_state_runs(state, TC_BASE_SERIES),
                                                              state->tail.window) == NULL);
    if (!tc_cursor_done(&in)) {
        return refuse("the manifest is malformed");
    }
    return state->definition->keyring.is_relay ||
                   tc_columns_start_with(state->columns, &state->definition->config.pinned_names)
               ? TC_OK
               : refuse("the column names are not those that the owner signed");
}
