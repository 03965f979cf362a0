#include "client/core/stream/fence.h"

#include "client/core/stream/timed_writer.h"

enum {
    CUT_HASH_BYTES = 16
};

/* It borrows its bytes. */
typedef struct {
    tc_bytes bytes, statement, signature;
    uint64_t version;
    tc_public_key signer;
} fence;

/* The first time after this one at which a timed writer starts; else TC_TIME_MAX. */
static int64_t next_start(const tc_stream_config *config, int64_t after_ns)
{
    int64_t next_ns = TC_TIME_MAX;
    TC_EACH (grant, &config->grants) {
        if (tc_grant_is_timed(grant) && !grant->revoked && grant->times.from > after_ns) {
            next_ns = TC_MIN(next_ns, grant->times.from);
        }
    }
    return next_ns;
}

tc_status tc_fences_check_count(const tc_stream_config *config)
{
    int64_t start_ns = TC_TIME_MIN;
    for (size_t count = 0; count <= TC_MAX_FENCES && start_ns < TC_TIME_MAX; count++) {
        start_ns = next_start(config, start_ns);
    }
    return start_ns == TC_TIME_MAX
               ? TC_OK
               : TC_FAIL(TC_ERR_LIMIT,
                         "a stream's write grants start at up to %d times; use one of those",
                         TC_MAX_FENCES);
}

static bool may_sign(const tc_definition *definition, const tc_public_key *who, int64_t start_ns)
{
    bool may = TC_SAME(*who, definition->envelope.owner);
    TC_EACH (grant, &definition->config.grants) {
        may |= grant->kind == TC_GRANT_WRITE && !grant->revoked && !grant->is_device &&
               grant->times.from < start_ns && TC_SAME(grant->reader, *who);
    }
    return may;
}

/* ---- Statements ---- */

/* Runs that are alike are joined, so that it does not matter where they were cut. */
static tc_status put_runs(const tc_state *state, uint32_t series, tc_range windows, tc_buf *out)
{
    tc_runs over = tc_runs_over(tc_state_runs(state, series), windows), joined = {0};
    tc_status status = TC_OK;
    TC_EACH (run, &over) {
        tc_run part = *run;
        part.windows = tc_range_clip(run->windows, windows);
        TC_THEN(status, tc_runs_append(&joined, &part));
    }
    tc_buf_varint(out, joined.count);
    TC_EACH (run, &joined) {
        tc_run_encode(run, out);
    }
    TC_VEC_FREE(&joined);
    return status;
}

static tc_range cut_bucket(const tc_state *state, uint32_t series, int64_t start_ns)
{
    return (tc_range){tc_grid_cell(tc_state_grid(state, series), start_ns),
                      tc_timed_first_window(&state->definition->config, series, start_ns)};
}

static tc_status put_hash(tc_status status, tc_buf *content, size_t len, tc_buf *out)
{
    tc_hash hash = TC_HASH("timecrypt v1 earlier data", tc_buf_view(content));
    tc_buf_put(out, tc_bytes_at(&hash, len));
    TC_THEN(status, tc_buf_status(content));
    tc_buf_free(content);
    return TC_THEN(status, tc_buf_status(out));
}

/* The hashes with which a statement ends. */
static tc_status put_hashes(const tc_state *state, int64_t start_ns, tc_buf *out)
{
    tc_buf content = {0};
    tc_status status = TC_OK;
    tc_buf_svarint(&content, state->decay.chunks_before);
    tc_buf_svarint(&content, state->decay.windows_before);
    tc_buf_svarint(&content, state->decay.writable_ns);
    bool has_earlier_tail = tc_state_tail_in(
        state, (tc_range){-TC_MAX_WINDOW, cut_bucket(state, TC_BASE_SERIES, start_ns).to});
    tc_tail_encode(has_earlier_tail ? &state->tail : &(tc_tail){0}, &content);
    for (uint32_t series = 0; series < tc_state_series_count(state); series++) {
        TC_THEN(status,
                put_runs(state, series,
                         (tc_range){-TC_MAX_WINDOW, cut_bucket(state, series, start_ns).from},
                         &content));
    }
    TC_TRY(put_hash(status, &content, sizeof(tc_hash), out));
    for (uint32_t series = 0; series < tc_state_series_count(state); series++) {
        tc_range cut = cut_bucket(state, series, start_ns);
        if (!tc_range_is_empty(cut)) {
            content = (tc_buf){0};
            TC_TRY(put_hash(put_runs(state, series, cut, &content), &content, CUT_HASH_BYTES, out));
        }
    }
    return TC_OK;
}

static const tc_column_set *deleted_columns(const tc_state *state)
{
    static const tc_column_set none;
    return state->columns != NULL ? &state->columns->deleted : &none;
}

static tc_status write_statement(const tc_state *state, int64_t start_ns, tc_buf *out)
{
    tc_names_digest names = tc_columns_digest(state->columns, TC_MAX_COLUMNS);
    tc_buf_svarint(out, state->relay_from);
    tc_buf_varint(out, names.count);
    tc_buf_put(out, TC_BYTES_OF(names.hash));
    tc_column_set_encode(deleted_columns(state), out);
    return put_hashes(state, start_ns, out);
}

/* A relay cannot open the names. */
static bool has_columns_of(const tc_state *state, tc_cursor *statement)
{
    tc_names_digest names = {.count = tc_cursor_varint(statement, TC_MAX_COLUMNS)};
    TC_CURSOR_INTO(statement, names.hash);
    tc_bytes deleted = tc_cursor_blob(statement);
    bool has = tc_columns_start_with(state->columns, &names);
    for (size_t group = 0; group < TC_MAX_GROUPS; group++) {
        has &= (deleted_columns(state)->masks[group] & ~tc_masks_at(deleted, group)) == 0;
    }
    return has || state->definition->keyring.is_relay;
}

static bool take_alike(tc_cursor *a, tc_cursor *b, size_t len)
{
    return tc_bytes_equal(tc_cursor_take(a, len), tc_cursor_take(b, len));
}

static tc_status check_statement(const tc_state *state, int64_t start_ns, tc_bytes statement,
                                 bool *holds)
{
    tc_buf hashes = {0};
    tc_status status = put_hashes(state, start_ns, &hashes);
    tc_cursor stated = tc_cursor_over(statement), found = tc_cursor_over(tc_buf_view(&hashes));
    *holds = state->relay_from >= tc_cursor_svarint(&stated, -TC_MAX_WINDOW, TC_MAX_WINDOW) &&
             has_columns_of(state, &stated) && take_alike(&stated, &found, sizeof(tc_hash));
    for (uint32_t series = 0; series < tc_state_series_count(state); series++) {
        tc_range cut = cut_bucket(state, series, start_ns);
        const tc_run *run = tc_runs_at(tc_state_runs(state, series), cut.from);
        *holds &=
            tc_range_is_empty(cut) || take_alike(&stated, &found, CUT_HASH_BYTES) ||
            (run != NULL && tc_run_is_pending(run) &&
             tc_grid_start(tc_state_grid(state, series), cut.from) >= state->decay.writable_ns);
    }
    *holds &= tc_cursor_done(&stated);
    tc_buf_free(&hashes);
    return status;
}

/* ---- Signed fences ---- */

static tc_hash message_of(const tc_definition *definition, int64_t start_ns, const fence *f)
{
    return TC_HASH(TC_LABEL_FENCE, TC_BYTES_OF(definition->hash), TC_U64_PART((uint64_t)start_ns),
                   TC_U64_PART(f->version), f->statement);
}

static fence take_fence(tc_cursor *in)
{
    fence f = {.bytes = in->rest};
    f.statement = tc_cursor_blob(in);
    f.version = tc_cursor_varint(in, INT64_MAX);
    TC_CURSOR_INTO(in, f.signer);
    f.signature = tc_cursor_take(in, TC_SIGNATURE_BYTES);
    f.bytes.len -= in->rest.len;
    return f;
}

/* TC_ERR_VERIFY without a message, which the caller words. */
static tc_status check_fence(const tc_state *state, int64_t start_ns, const fence *f)
{
    tc_member signer;
    bool holds;
    tc_hash message = message_of(state->definition, start_ns, f);
    TC_TRY(check_statement(state, start_ns, f->statement, &holds));
    return holds && may_sign(state->definition, &f->signer, start_ns) &&
                   tc_envelope_find_member(&state->definition->envelope, &f->signer, &signer) &&
                   tc_signature_covers(&signer.numbered_key, &message, f->signature)
               ? TC_OK
               : TC_ERR_VERIFY;
}

/* Repeats `last` if it says the same. */
static tc_status renew_fence(const tc_keys *keys, int64_t start_ns, fence *last, tc_state *next)
{
    tc_buf statement = {0};
    tc_status status = write_statement(next, start_ns, &statement);
    if (status == TC_OK && tc_bytes_equal(last->statement, tc_buf_view(&statement))) {
        tc_buf_put(&next->fences, last->bytes);
    } else if (status == TC_OK) {
        tc_keys scratch;
        *last = (fence){.statement = tc_buf_view(&statement), .version = next->version + 1};
        tc_hash message = message_of(next->definition, start_ns, last);
        tc_buf_blob(&next->fences, last->statement);
        tc_buf_varint(&next->fences, last->version);
        tc_buf_put(&next->fences, TC_BYTES_OF(keys->public_key));
        status = tc_keys_sign_hash(tc_keys_numbered(keys, next->definition->key_number, &scratch),
                                   &message, &next->fences);
        tc_keys_wipe_first(&scratch);
    }
    tc_buf_free(&statement);
    return status;
}

tc_status tc_fences_make(const tc_keys *keys, const tc_state *base, tc_state *next)
{
    const tc_state *before = tc_state_written(base);
    const tc_definition *definition = next->definition;
    if (!definition->had_timed_writers || tc_state_is_broken(next)) {
        return TC_OK;
    }
    TC_TRY(tc_fences_check_count(&definition->config));
    tc_cursor earlier = tc_cursor_over(before != NULL && before->definition == definition
                                           ? tc_buf_view(&before->fences)
                                           : (tc_bytes){0});
    int64_t start_ns = TC_TIME_MIN;
    for (size_t i = 0; (start_ns = next_start(&definition->config, start_ns)) < TC_TIME_MAX; i++) {
        fence last = take_fence(&earlier);
        if (may_sign(definition, &keys->public_key, start_ns)) {
            last.statement.len =
                before == base ? last.statement.len : 0; /* frames may have outdated it */
            TC_TRY(renew_fence(keys, start_ns, &last, next));
        } else {
            tc_status status = check_fence(next, start_ns, &last);
            TC_TRY(status != TC_ERR_VERIFY
                       ? status
                       : TC_FAIL(TC_ERR_DENIED,
                                 "that would change data from before your write grant starts, or "
                                 "take over frames from then, which only the owner can"));
            tc_buf_put(&next->fences, last.bytes);
        }
        next->fence_versions[i] = last.version;
    }
    return tc_buf_status(&next->fences);
}

tc_status tc_fences_read(tc_cursor *in, tc_state *state)
{
    const tc_definition *definition = state->definition;
    int64_t start_ns = TC_TIME_MIN;
    for (size_t i = 0; definition->had_timed_writers && i < TC_MAX_FENCES &&
                       (start_ns = next_start(&definition->config, start_ns)) < TC_TIME_MAX;
         i++) {
        fence f = take_fence(in);
        tc_cursor_require(in, f.version <= state->version);
        tc_status status = in->failed || may_sign(definition, &state->signer, start_ns)
                               ? TC_OK
                               : check_fence(state, start_ns, &f);
        TC_TRY(
            status != TC_ERR_VERIFY
                ? status
                : TC_FAIL(TC_ERR_VERIFY, "a writer has changed data from before its grant starts"));
        tc_buf_put(&state->fences, f.bytes);
        state->fence_versions[i] = f.version;
    }
    return tc_buf_status(&state->fences);
}

void tc_fences_least_versions(const tc_state *state, uint64_t versions[TC_MAX_FENCES])
{
    const tc_stream_config *config = &state->definition->config;
    memcpy(versions, tc_state_written(state)->fence_versions, sizeof state->fence_versions);
    int64_t first = TC_MAX_WINDOW, start_ns = TC_TIME_MIN;
    TC_EACH (entry, &state->relay_log) {
        first = TC_MIN(first, entry->windows.from);
    }
    for (size_t i = 0; first < TC_MAX_WINDOW && i < TC_MAX_FENCES &&
                       (start_ns = next_start(config, start_ns)) < TC_TIME_MAX;
         i++) {
        versions[i] = first < tc_timed_first_window(config, TC_BASE_SERIES, start_ns)
                          ? state->version + 1
                          : versions[i];
    }
}

tc_status tc_fences_check_anchor(const tc_state *state, const tc_anchor *anchor)
{
    /* Relays go on repeating the last writer's manifest. */
    bool applies = TC_SAME(anchor->definition, state->definition->hash) &&
                   state->version != anchor->written_version;
    for (size_t i = 0; applies && i < TC_MAX_FENCES; i++) {
        if (state->fence_versions[i] < anchor->fence_versions[i]) {
            return TC_FAIL(TC_ERR_VERIFY,
                           "a writer has rolled back data from before its grant starts");
        }
    }
    return TC_OK;
}
