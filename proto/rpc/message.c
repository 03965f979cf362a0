#include "proto/rpc/message.h"

#include "proto/timecrypt/v1/timecrypt.pb-c.h"

/* Every type that has fragments gives them the same field numbers, so this one stands for all. */
typedef Timecrypt__V1__ReadResponse fragment;

#define FRAGMENT_BYTES (TC_RPC_MAX_MESSAGE_BYTES - 64)

/* Or a peer could hold a call open with a trickle. */
enum {
    MIN_FRAGMENT_BYTES = 1 << 20
};

/* How far ahead decoding asks the budget, so as not to ask for each field. */
enum {
    GRANT_STEP_BYTES = 16 << 10
};

/* Tiny fields decode to structs many times their size. The most that a client needs is about
 * 200 MiB, for a read with an ask for each of a bucket's 1,048,576 windows. */
#define MAX_DECODED_BYTES ((size_t)224 << 20)

tc_status tc_message_send_packed(tc_call *call, tc_bytes packed, bool last)
{
    if (packed.len <= TC_RPC_MAX_MESSAGE_BYTES) {
        return tc_call_send(call, packed, last);
    }
    if (packed.len > TC_MAX_REQUEST_BYTES) {
        return TC_FAIL(TC_ERR_LIMIT, "a message of %zu bytes is past the limit of %zu", packed.len,
                       TC_MAX_REQUEST_BYTES);
    }
    tc_buf wire = {0};
    tc_status status = TC_OK;
    for (size_t at = 0; at < packed.len && status == TC_OK; at += FRAGMENT_BYTES) {
        fragment piece = TIMECRYPT__V1__READ_RESPONSE__INIT;
        piece.fragment.data = (uint8_t *)packed.data + at;
        piece.fragment.len = TC_MIN(FRAGMENT_BYTES, packed.len - at);
        piece.last_fragment = at + piece.fragment.len == packed.len;
        wire.len = 0;
        status = tc_message_pack(&piece.base, &wire);
        TC_THEN(status, tc_call_send(call, tc_buf_view(&wire), last && piece.last_fragment));
    }
    tc_buf_free(&wire);
    return status;
}

tc_status tc_message_send(tc_call *call, const ProtobufCMessage *message, bool last)
{
    tc_buf packed = {0};
    tc_status status = tc_message_pack(message, &packed);
    TC_THEN(status, tc_message_send_packed(call, tc_buf_view(&packed), last));
    tc_buf_free(&packed);
    return status;
}

/* Decodes into an arena, and asks the server's budget before it takes the memory. */
typedef struct {
    tc_call *call;
    tc_arena *arena;
    size_t joined_bytes, granted_bytes;
    tc_status status;
    bool is_too_large;
} decoder;

static void *decoder_alloc(void *context, size_t len)
{
    decoder *d = context;
    size_t needed = d->arena->used_bytes + len;
    if (needed > d->granted_bytes && needed <= MAX_DECODED_BYTES) {
        d->granted_bytes = needed + GRANT_STEP_BYTES;
        TC_THEN(d->status, tc_call_hold(d->call, d->joined_bytes + d->granted_bytes));
    }
    void *memory = d->status == TC_OK ? tc_arena_take(d->arena, len) : NULL;
    d->is_too_large = memory == NULL && needed + GRANT_STEP_BYTES > MAX_DECODED_BYTES;
    return memory;
}

static void decoder_ignore(void *context, void *pointer)
{
    (void)context;
    (void)pointer;
}

static tc_status unpack(decoder d, tc_bytes packed, const ProtobufCMessageDescriptor *type,
                        tc_status failure, void **message)
{
    ProtobufCAllocator allocator = {decoder_alloc, decoder_ignore, &d};
    d.arena->limit_bytes = MAX_DECODED_BYTES;
    *message = protobuf_c_message_unpack(type, &allocator, packed.len, packed.data);
    /* What callers make of the message is smaller, and must not fail as if memory had run out. */
    d.arena->limit_bytes = 0;
    tc_call_drop_message(d.call);
    TC_TRY(d.status);
    if (*message == NULL && d.is_too_large) {
        return TC_FAIL(failure, "a message decodes to more than %zu bytes", MAX_DECODED_BYTES);
    }
    return *message != NULL ? TC_OK : TC_FAIL(failure, "a message is not a valid %s", type->name);
}

/* The piece that a message carries; empty if it is a whole one. */
static tc_bytes fragment_of(const ProtobufCMessage *message, bool *last)
{
    const ProtobufCFieldDescriptor *data =
        protobuf_c_message_descriptor_get_field_by_name(message->descriptor, "fragment");
    const ProtobufCFieldDescriptor *flag =
        protobuf_c_message_descriptor_get_field_by_name(message->descriptor, "last_fragment");
    if (data == NULL || flag == NULL) {
        return (tc_bytes){0};
    }
    const ProtobufCBinaryData *piece = (const void *)((const char *)message + data->offset);
    *last = *(const protobuf_c_boolean *)(const void *)((const char *)message + flag->offset);
    return tc_bytes_at(piece->data, piece->len);
}

static tc_status receive_joined(tc_call *call, const ProtobufCMessageDescriptor *type,
                                tc_status failure, tc_arena *arena, tc_buf *joined, void **message)
{
    for (bool last = false; !last;) {
        tc_bytes packed;
        bool ended;
        tc_arena_free(arena);
        *message = NULL;
        TC_TRY(tc_call_hold(call, joined->len));
        TC_TRY(tc_call_receive(call, &packed, &ended));
        if (!ended) {
            TC_TRY(unpack((decoder){call, arena, .joined_bytes = joined->len}, packed, type,
                          failure, message));
        }
        tc_bytes piece = *message == NULL ? (tc_bytes){0} : fragment_of(*message, &last);
        TC_TRY(tc_call_check_size(call, piece.len > 0 ? joined->len + piece.len : packed.len));
        if (piece.len == 0) {
            return joined->len == 0 ? TC_OK : TC_FAIL(failure, "a message lacks its last fragment");
        }
        if (!last && piece.len < MIN_FRAGMENT_BYTES) {
            return TC_FAIL(failure, "a fragment other than the last has at least %d bytes",
                           MIN_FRAGMENT_BYTES);
        }
        if (joined->len + piece.len > TC_MAX_REQUEST_BYTES) {
            return TC_FAIL(failure, "a message is past the limit of %zu bytes",
                           TC_MAX_REQUEST_BYTES);
        }
        TC_TRY(tc_call_hold(call, joined->len + piece.len + arena->used_bytes));
        tc_buf_put(joined, piece);
        TC_TRY(tc_buf_status(joined));
    }
    tc_arena_free(arena);
    return unpack((decoder){call, arena, .joined_bytes = joined->len}, tc_buf_view(joined), type,
                  failure, message);
}

tc_status tc_message_receive(tc_call *call, const ProtobufCMessageDescriptor *type,
                             tc_status failure, tc_arena *arena, void **message)
{
    tc_buf joined = {0};
    tc_status status = receive_joined(call, type, failure, arena, &joined, message);
    tc_buf_free(&joined);
    TC_THEN(status, tc_call_hold(call, arena->used_bytes));
    if (status != TC_OK) {
        *message = NULL;
        tc_arena_free(arena);
    }
    return status;
}

tc_status tc_message_expect(tc_call *call, const ProtobufCMessageDescriptor *type,
                            tc_status failure, tc_arena *arena, void **message)
{
    TC_TRY(tc_message_receive(call, type, failure, arena, message));
    return *message != NULL ? TC_OK : TC_FAIL(failure, "the call ended without a %s", type->name);
}
