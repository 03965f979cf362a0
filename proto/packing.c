#include "proto/packing.h"

typedef struct {
    tc_arena *arena;
    bool exhausted;
} unpacking;

tc_status tc_message_pack(const ProtobufCMessage *message, tc_buf *out)
{
    uint8_t *to = tc_buf_extend(out, protobuf_c_message_get_packed_size(message));
    TC_TRY(tc_buf_status(out));
    protobuf_c_message_pack(message, to);
    return TC_OK;
}

static void *allocate(void *context, size_t len)
{
    unpacking *u = context;
    void *memory = tc_arena_alloc(u->arena, 1, len);
    u->exhausted |= memory == NULL;
    return memory;
}

static void leave(void *context, void *memory)
{
    (void)context, (void)memory;
}

tc_status tc_message_unpack(const ProtobufCMessageDescriptor *type, tc_bytes packed,
                            tc_arena *arena, void **message)
{
    unpacking u = {arena, false};
    *message = protobuf_c_message_unpack(type, &(ProtobufCAllocator){allocate, leave, &u},
                                         packed.len, packed.data);
    return *message != NULL ? TC_OK
           : u.exhausted
               ? TC_FAIL(TC_ERR_LIMIT, "a %s decodes to more than %zu bytes", type->short_name,
                         arena->limit_bytes)
               : TC_FAIL(TC_ERR_INVALID, "the bytes are not a protobuf %s", type->short_name);
}
