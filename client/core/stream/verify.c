#include "client/core/stream/verify.h"

#include "client/core/stream/fence.h"
#include "client/core/stream/manifest.h"
#include "client/core/stream/relayed.h"

/* One manifest, with the history before it. */
typedef struct {
    tc_bytes bytes;
    tc_manifest_envelope envelope;
    tc_hash hash;
    tc_history_place place; /* once its signer is known */
    tc_member signer;       /* zeroed for a stranger */
    bool is_signed;         /* by a member who may commit */
    tc_history before;
    tc_bytes written_proof;
} version;

static tc_status refuse(const char *why)
{
    return TC_FAIL(TC_ERR_VERIFY, "%s", why);
}

static tc_status read_envelope(tc_bytes bytes, version *v)
{
    v->bytes = bytes;
    v->hash = tc_envelope_manifest_hash(bytes);
    return tc_envelope_read_manifest(bytes, &v->envelope) == TC_OK ? TC_OK : TC_ERR_VERIFY;
}

/* Makes a state that has the version's place in the stream, and no contents yet. */
static tc_status begin_state(tc_definition *definition, version *v, tc_state **state)
{
    if (!TC_SAME(definition->hash, v->envelope.definition) ||
        definition->envelope.number > v->envelope.version) {
        return refuse("the definition is missing, or is not the manifest's");
    }
    if (!TC_SAME(v->envelope.stream, definition->stream)) {
        return refuse("the manifest is another stream's");
    }
    if (definition->config.format == 1 && !TC_SAME(v->envelope.session, (tc_session_id){0})) {
        return refuse("a stream of format 1 has no sessions");
    }
    if (!tc_envelope_find_member(&definition->envelope, &v->envelope.signer, &v->signer)) {
        v->signer = (tc_member){0};
    }
    v->is_signed = v->signer.writer && TC_SAME(v->envelope.key, v->signer.numbered_key) &&
                   tc_batch_signature_is_valid(tc_batch_signature_find(v->bytes), &v->hash,
                                               &v->envelope.key, NULL);
    TC_TRY(tc_state_new(state));
    tc_state *made = *state;
    definition->references++;
    made->definition = definition;
    made->version = v->envelope.version;
    made->signer = v->envelope.signer;
    made->history = v->envelope.history;
    made->hash = v->hash;
    if (v->signer.relay) {
        tc_history_mark(&made->hash);
    }
    v->place = tc_envelope_place(&v->envelope, &made->hash);
    return TC_OK;
}

static tc_status check_root(const version *v)
{
    return TC_SAME(tc_history_root(&v->before), v->envelope.history)
               ? TC_OK
               : refuse("the history is not the manifest's");
}

/* As begin_state, for a manifest that must be in the history of a later one. */
static tc_status begin_earlier(tc_definition *definition, const version *later, tc_bytes proof,
                               version *v, bool *only_relayed_since, tc_state **state)
{
    tc_history_context context;
    TC_TRY(begin_state(definition, v, state));
    if (!tc_history_descends(&v->place, &later->place, &later->before, proof, &context)) {
        return refuse("the history does not contain the writer's manifest");
    }
    v->before = context.before;
    *only_relayed_since = context.only_marked_after && later->place.version - v->place.version ==
                                                           later->place.leaves - v->place.leaves;
    return check_root(v);
}

static tc_status check_signature(const version *v)
{
    return v->is_signed ? TC_OK
                        : refuse("the manifest is not one that a writer of this stream signed");
}

/* ---- Bodies ---- */

/* Rules 3 and 5. */
static tc_status read_whole_body(const tc_verify_input *evidence, const version *v, tc_state *state)
{
    const tc_definition *definition = state->definition;
    const tc_anchor *anchor = evidence->anchor;
    bool by_writer =
        TC_SAME(state->signer, definition->envelope.owner) ||
        tc_stream_config_has_grant(&definition->config, &state->signer, TC_GRANT_WRITE);
    TC_TRY(tc_manifest_read_body(v->envelope.body, by_writer,
                                 &(tc_manifest_pages){evidence->pages, evidence->cached}, state));
    TC_TRY(tc_fences_check_anchor(state, anchor));
    if (definition->keyring.is_relay) {
        tc_buf_put(&state->manifest, v->bytes);
        return tc_buf_status(&state->manifest);
    }
    bool is_same_stream = TC_SAME(anchor->lineage.first, definition->lineage_digest.first);
    return by_writer || (tc_state_format(state) == 1 &&
                         (!is_same_stream || tc_columns_start_with(state->columns, &anchor->names)))
               ? TC_OK
               : refuse("a relay has changed the column names");
}

typedef struct {
    tc_page_lookup lookup;
    tc_pages *kept;
} log_pages;

static tc_status find_log_page(void *context, const tc_hash *hash, tc_bytes *page)
{
    const log_pages *pages = context;
    return tc_pages_take(&pages->lookup, hash, pages->kept, page);
}

static tc_status read_written(const tc_verify_input *evidence, const version *relayed,
                              tc_bytes bytes, tc_state *state)
{
    version written;
    bool only_relayed_since;
    TC_TRY(read_envelope(bytes, &written));
    TC_TRY(begin_earlier(state->definition, relayed, relayed->written_proof, &written,
                         &only_relayed_since, &state->written));
    TC_TRY(check_signature(&written));
    if (written.signer.relay || !only_relayed_since) {
        return refuse("a relay has not built on the last manifest that a writer signed");
    }
    return read_whole_body(evidence, &written, state->written);
}

/* Rule 4. A repair keeps what it can of a log that breaks it. */
static tc_status read_relayed(const tc_verify_input *evidence, const version *v, bool repairs,
                              tc_state *state)
{
    tc_relay_body body;
    log_pages pages = {
        {evidence->pages, evidence->cached != NULL ? &evidence->cached->relay_pages : NULL},
        &state->relay_pages};
    TC_TRY(tc_relay_body_read(v->envelope.body, &body));
    TC_TRY(read_written(evidence, v, body.written, state));
    tc_status status =
        tc_relay_log_read(&body, &(tc_hash){0}, find_log_page, &pages, &state->relay_log);
    if (repairs && status == TC_ERR_VERIFY) {
        state->relay_log.count = 0;
    } else {
        TC_TRY(status);
    }
    state->relayed = tc_relay_log_position(&state->relay_log);
    const tc_anchor *anchor = evidence->anchor;
    if (state->written->version < anchor->written_version ||
        (state->written->version <= anchor->version &&
         !tc_relay_log_continues(&state->relay_log, &anchor->relayed))) {
        return refuse("a relay has taken back frames that this client has seen");
    }
    return tc_relayed_apply(state, body.frontier, repairs);
}

static tc_status read_contents(const tc_verify_input *evidence, const version *v, bool repairs,
                               tc_state *state)
{
    TC_TRY(check_signature(v));
    if (!v->signer.relay && v->written_proof.len > 0) {
        return refuse("the server sent a proof that the manifest does not need");
    }
    if (!tc_state_exists(state)) {
        return TC_OK;
    }
    return v->signer.relay ? read_relayed(evidence, v, repairs, state)
                           : read_whole_body(evidence, v, state);
}

/* ---- Broken streams ---- */

/* Keeps a candidate for the last sound state, unless it is unsound or too old. */
static tc_status offer_sound(uint64_t least_version, tc_status status, tc_state *candidate,
                             tc_breakage *breakage)
{
    if (status == TC_OK && candidate->version >= least_version) {
        breakage->last_sound = candidate;
        return TC_OK;
    }
    tc_state_release(candidate);
    return status == TC_ERR_MEMORY ? status : TC_OK;
}

/* Tries the newest manifest without its faults, and then those that the server has kept. */
static tc_status find_last_sound(const tc_verify_input *evidence, version *newest, tc_state *broken)
{
    tc_breakage *breakage = broken->breakage;
    /* A timed writer can outrun what the server keeps. It could have deleted all that is lost by
     * going back further than the anchor, since the fences must be as new as the anchor's. */
    uint64_t least_version = newest->is_signed && tc_member_is_timed(&newest->signer) &&
                                     TC_SAME(broken->definition->hash, evidence->anchor->definition)
                                 ? 0
                                 : evidence->anchor->version;
    TC_EACH (key, &evidence->pages->hashes.keys) {
        tc_hash hash;
        memcpy(&hash, key->data, sizeof hash);
        TC_TRY(TC_PUSH(&breakage->stored_pages, hash));
    }
    tc_state *candidate = NULL;
    tc_status status = begin_state(broken->definition, newest, &candidate);
    TC_THEN(status, read_contents(evidence, newest, true, candidate));
    TC_TRY(offer_sound(least_version, status, candidate, breakage));
    for (size_t i = 0; i < evidence->earlier_count && breakage->last_sound == NULL; i++) {
        const tc_head *head = &evidence->earlier[i];
        version earlier = {.written_proof = head->written_proof};
        candidate = NULL;
        status = read_envelope(head->manifest, &earlier);
        TC_THEN(status, begin_earlier(broken->definition, newest, head->proof, &earlier,
                                      &(bool){false}, &candidate));
        TC_THEN(status, read_contents(evidence, &earlier, true, candidate));
        TC_TRY(offer_sound(least_version, status, candidate, breakage));
    }
    return TC_OK;
}

static tc_status set_broken(const tc_verify_input *evidence, version *v, tc_state *state)
{
    bool acknowledged = v->envelope.body.len == 1 &&
                        TC_SAME(state->signer, state->definition->envelope.owner) && v->is_signed;
    if (acknowledged) {
        tc_error_set("its manifest was spoilt, and no sound one is left");
    }
    TC_TRY(tc_state_break(state));
    state->breakage->acknowledged = acknowledged;
    return evidence->finds_sound && tc_state_exists(state) ? find_last_sound(evidence, v, state)
                                                           : TC_OK;
}

/* ---- Heads ---- */

static tc_status begin_newest(const tc_keys *caller, const tc_verify_input *evidence, version *v,
                              tc_state **state)
{
    tc_bytes sent = evidence->head->definition;
    if (sent.len == 0) {
        return evidence->cached != NULL
                   ? begin_state(evidence->cached->definition, v, state)
                   : refuse("the definition is missing, or is not the manifest's");
    }
    tc_definition *definition;
    TC_TRY(tc_definition_open(caller, evidence->stream, sent, &definition));
    tc_status status = begin_state(definition, v, state);
    tc_definition_release(definition);
    return status;
}

static tc_status verify(const tc_keys *caller, const tc_verify_input *evidence, tc_state **made)
{
    const tc_head *head = evidence->head;
    const tc_anchor *anchor = evidence->anchor;
    version v = {.written_proof = head->written_proof};
    TC_TRY(read_envelope(head->manifest, &v));
    if (v.envelope.version != head->version ||
        !tc_history_load(v.envelope.leaves, head->peaks, &v.before)) {
        return refuse("the history is malformed");
    }
    /* A server that was restored does not send its definition to a client that is ahead of it. */
    if (head->version < anchor->version) {
        return tc_anchor_check_history(anchor, &(tc_history_place){.version = head->version},
                                       &v.before, head->proof);
    }
    TC_TRY(begin_newest(caller, evidence, &v, made));
    tc_state *state = *made;
    TC_TRY(check_root(&v));
    TC_TRY(tc_anchor_check_history(anchor, &v.place, &v.before, head->proof));
    TC_TRY(tc_anchor_check_definition(anchor, state->definition));
    /* A server of release 0.1.0 stored manifests unchecked, and an owner must get past those. */
    if (tc_state_format(state) > 1) {
        TC_TRY(check_signature(&v));
    }
    TC_TRY(tc_state_enter_history(state, &v.envelope, &v.before));
    tc_status status = evidence->pages_fault != NULL ? refuse(evidence->pages_fault)
                                                     : read_contents(evidence, &v, false, state);
    return status == TC_ERR_VERIFY ? set_broken(evidence, &v, state) : status;
}

static tc_status confirm_cached(const tc_verify_input *evidence)
{
    const tc_head *head = evidence->head;
    const tc_state *cached = evidence->cached;
    if (head->manifest.len + head->definition.len + head->peaks.len + head->written_proof.len +
            evidence->pages->contents.count >
        0) {
        return refuse("the server sent a manifest for a version that it says is known");
    }
    if (!tc_bytes_equal(head->hash, TC_BYTES_OF(cached->hash))) {
        return TC_FAIL_FOR(TC_CAUSE_ROLLED_BACK, TC_ERR_VERIFY,
                           "the server has another history than the one that this client has seen");
    }
    tc_history none;
    none.leaves = 0;
    TC_TRY(tc_anchor_check_history(
        evidence->anchor, &(tc_history_place){.version = cached->version, .hash = cached->hash},
        &none, head->proof));
    return tc_anchor_check_definition(evidence->anchor, cached->definition);
}

tc_status tc_state_verify(const tc_keys *caller, const tc_verify_input *evidence, tc_state **state)
{
    *state = NULL;
    if (evidence->cached != NULL && evidence->head->version == evidence->cached->version) {
        TC_TRY(confirm_cached(evidence));
        *state = tc_state_retain(evidence->cached);
        return TC_OK;
    }
    tc_status status = verify(caller, evidence, state);
    if (status != TC_OK) {
        tc_state_release(*state);
        *state = NULL;
    }
    return status;
}
