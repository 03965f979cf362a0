/* requests: a series of calls to the node, each a u8 method with flags and a blob.
 *
 * No mutation could keep a commit on its stream's history, so unless a call is RAW its commits are
 * moved to a new stream and given the right manifest. Those are stored, and reads go there too.
 */
#include "crypto/public/batch_signature.h"
#include "crypto/public/envelope.h"
#include "crypto/public/history.h"
#include "crypto/public/signature.h"
#include "proto/api/api.h"
#include "proto/packing.h"
#include "proto/timecrypt/v1/timecrypt.pb-c.h"
#include "tests/fuzz/wire.h"
#include "tests/fuzz/world.h"

enum {
    RAW = 0x80,
    AFTER_FRAGMENT = 0x7c, /* all of these bits, since it is slow */
    FRAGMENT_BYTES = 1 << 20
};

static struct mended {
    tc_stream_id name_tag, stream;
    tc_history history;
    tc_hash definition;
    tc_session *session;
} mended;

static void mend_definition(tc_commit *commit, tc_buf *out)
{
    tc_definition_envelope definition = {0};
    if (tc_envelope_read_definition(commit->definition, &definition) != TC_OK) {
        definition = (tc_definition_envelope){0};
    }
    definition.owner = keys_of(WRITER)->public_key;
    definition.name_tag = mended.name_tag;
    definition.number = mended.history.leaves + 1;
    tc_envelope_write_definition(&definition, out);
    MUST(tc_keys_sign(keys_of(WRITER), TC_LABEL_DEFINITION, out));
    commit->definition = tc_buf_view(out);
}

static void add_batch_signature(tc_buf *manifest)
{
    tc_buf message = {0};
    tc_hash root = tc_envelope_unsigned_manifest_hash(tc_buf_view(manifest));
    tc_buf_put(&message, TC_BYTES_OF(root));
    MUST(tc_keys_sign(keys_of(WRITER), TC_LABEL_MANIFEST, &message));
    tc_batch_signature_write(&(tc_batch_signature_tree){0}, 0,
                             tc_bytes_at(message.data + sizeof root, TC_SIGNATURE_BYTES), manifest);
    tc_buf_free(&message);
}

static tc_status commit_one(const tc_public_key *caller, tc_commit *commit, tc_arena *arena,
                            tc_outcome *outcome)
{
    tc_buf definition = {0}, manifest = {0};
    tc_manifest_envelope envelope = {mended.stream, mended.history.leaves + 1, mended.definition,
                                     tc_history_root(&mended.history), .signer = *caller};
    if (commit->definition.len > 0 || mended.history.leaves == 0) {
        mend_definition(commit, &definition);
        envelope.definition = tc_envelope_definition_hash(commit->definition);
    }

    tc_envelope_write_manifest(&envelope, &manifest);
    add_batch_signature(&manifest);
    commit->stream = mended.stream;
    commit->expected_version = mended.history.leaves;
    commit->manifest = tc_buf_view(&manifest);
    commit->reclaim = false; /* a compaction is slow */

    tc_node storing = wire.node;
    storing.gate = NULL;
    MUST(storing.backend.commit(&storing.backend, caller, commit, 1, arena, outcome));
    REQUIRE(outcome->status != TC_ERR_IO);
    if (outcome->status == TC_OK) {
        tc_hash leaf = tc_envelope_manifest_hash(commit->manifest), made[TC_HISTORY_LEVELS];
        tc_history_append(&mended.history, &leaf, made);
        mended.definition = envelope.definition;
    }
    tc_buf_free(&definition);
    tc_buf_free(&manifest);
    return TC_OK;
}

static tc_status commit_all(tc_backend *backend, const tc_public_key *caller, tc_commit *commits,
                            size_t count, tc_arena *arena, tc_outcome *outcomes)
{
    (void)backend;
    for (size_t i = 0; i < count; i++) {
        TC_TRY(commit_one(caller, &commits[i], arena, &outcomes[i]));
    }
    return TC_OK;
}

typedef struct {
    tc_sink interface, *next;
} checker;

/* No commit that was accepted may leave the store looking damaged. */
static tc_status check_item(tc_sink *sink, const tc_item *item)
{
    MUST(item->kind == TC_ITEM_END && item->end.status == TC_ERR_IO ? TC_ERR_IO : TC_OK);
    tc_sink *next = ((checker *)sink)->next;
    return next->put(next, item);
}

static tc_status read_all(tc_session *session, const tc_read *reads, size_t count, tc_sink *sink)
{
    (void)session;
    for (size_t i = 0; i < count; i++) {
        tc_read read = reads[i];
        read.stream = mended.stream;
        checker checked = {{check_item}, sink};
        TC_TRY(mended.session->read(mended.session, &read, 1, &checked.interface));
    }
    return TC_OK;
}

static void close_session(tc_session *session)
{
    (void)session;
    mended.session->close(mended.session);
}

static tc_status open_session(tc_backend *backend, const tc_public_key *caller,
                              tc_session **session)
{
    static tc_session mending = {.read = read_all, .close = close_session};
    (void)backend;
    *session = &mending;
    return wire.node.backend.open_session(&wire.node.backend, caller, &mended.session);
}

/* A first fragment that holds only a field that no request has. */
static void add_first_fragment(buf_list *messages)
{
    static tc_buf packed;
    if (packed.len == 0) {
        tc_buf field = {0};
        tc_buf_varint(&field, 1000 << 3 | 2);
        tc_buf_varint(&field, FRAGMENT_BYTES);
        memset(tc_buf_extend(&field, FRAGMENT_BYTES), 0, FRAGMENT_BYTES);
        Timecrypt__V1__ReadRequest request = TIMECRYPT__V1__READ_REQUEST__INIT;
        request.fragment = tc_message_bytes(tc_buf_view(&field));
        MUST(tc_message_pack(&request.base, &packed));
        tc_buf_free(&field);
    }
    buf_list_add(messages, tc_buf_view(&packed));
}

static bool run_requests(tc_bytes input)
{
    static tc_backend mending = {.commit = commit_all, .open_session = open_session};
    static uint64_t streams_made;
    mended = (struct mended){0};
    tc_store_u64(mended.name_tag.bytes, ++streams_made);
    mended.stream = tc_envelope_stream_id(&keys_of(WRITER)->public_key, &mended.name_tag);

    for (tc_cursor in = tc_cursor_over(input); in.rest.len > 0;) {
        uint8_t flags = tc_cursor_u8(&in);
        wire_method method = flags % WIRE_METHODS;
        bool raw = (flags & RAW) != 0 || method > WIRE_READ;
        buf_list messages = {0};
        if ((flags & AFTER_FRAGMENT) == AFTER_FRAGMENT) {
            add_first_fragment(&messages);
        }
        buf_list_add(&messages, tc_cursor_blob(&in));
        role who = !raw ? WRITER : (flags & ~RAW) / WIRE_METHODS % PEOPLE;
        /* The writer's list grows with each input. */
        who = method == WIRE_LIST && who == WRITER ? OWNER : who;
        tc_status status = wire_serve(raw ? &wire.node.backend : &mending,
                                      &keys_of(who)->public_key, method, &messages, NULL);
        MUST(status == TC_ERR_IO || status == TC_ERR_MEMORY ? status : TC_OK);
    }
    return mended.history.leaves > 1;
}

static void put_call(uint8_t flags, tc_bytes message, tc_buf *out)
{
    tc_buf_u8(out, flags);
    tc_buf_blob(out, message);
}

static void sow_requests(void)
{
    tc_span all = {{0, 0}, TC_ALL_WINDOWS};
    tc_ask asks[] = {{TC_ASK_SUM, all, .column_mask = 3, .column_elements = 8},
                     {TC_ASK_RECORDS, all, .with_digest = true, .with_chunk = true},
                     {.kind = TC_ASK_TAIL}};
    tc_read read = {
        world_stream_id(RICH), 1, 2, {asks, TC_COUNT(asks), TC_COUNT(asks)}, .with_earlier = true};
    tc_buf input = {0}, reading = {0}, last = {0};
    MUST(tc_api_pack_read(&read, &reading));
    tc_buf_put(&input, tc_buf_view(&world.commits));
    put_call(WIRE_READ, tc_buf_view(&reading), &input);
    seed_buf(&input);

    for (tc_cursor in = tc_cursor_over(tc_buf_view(&world.commits)); in.rest.len > 0;) {
        uint8_t method = tc_cursor_u8(&in);
        tc_bytes message = tc_cursor_blob(&in);
        /* The history so far, so that this commit meets what it was made for. */
        tc_buf_put(&input, tc_bytes_at(world.commits.data, world.commits.len - in.rest.len));
        put_call(WIRE_READ, tc_buf_view(&reading), &input);
        seed_buf(&input);
        put_call(method, message, &input);
        put_call(WIRE_READ, tc_buf_view(&reading), &input);
        seed_buf(&input);
        put_call(RAW | method, message, &input);
        seed_buf(&input);
    }
    for (unsigned who = 0; who < PEOPLE; who++) {
        put_call((uint8_t)(RAW | who * WIRE_METHODS | WIRE_READ), tc_buf_view(&reading), &input);
        put_call((uint8_t)(who * WIRE_METHODS | WIRE_LIST), tc_bytes_text(""), &input);
        put_call(WIRE_STATUS, tc_bytes_text(""), &input);
        seed_buf(&input);
    }
    Timecrypt__V1__ReadRequest request = TIMECRYPT__V1__READ_REQUEST__INIT;
    request.fragment = tc_message_bytes(tc_buf_view(&reading));
    request.last_fragment = true;
    MUST(tc_message_pack(&request.base, &last));
    put_call(AFTER_FRAGMENT | WIRE_READ, tc_buf_view(&last), &input);
    seed_buf(&input);
    tc_buf_free(&reading);
    tc_buf_free(&last);
}

const decoder request_decoders[] = {{"requests", "calls", sow_requests, run_requests, 300}, {0}};
