/* packing: between protobuf-c's messages and bytes. */
#ifndef TC_PROTO_PACKING_H
#define TC_PROTO_PACKING_H

#include "base/arena.h"

#include <protobuf-c/protobuf-c.h>

/* Appends the serialised message. Serialised messages of one type concatenate to their merger. */
TC_MUST_CHECK tc_status tc_message_pack(const ProtobufCMessage *message, tc_buf *out);

/* Decodes into the arena: TC_ERR_INVALID if it is malformed, TC_ERR_LIMIT past the arena's limit.
 */
TC_MUST_CHECK tc_status tc_message_unpack(const ProtobufCMessageDescriptor *type, tc_bytes packed,
                                          tc_arena *arena, void **message);

/* A bytes field that borrows `bytes`, and the reverse. */
static inline ProtobufCBinaryData tc_message_bytes(tc_bytes bytes)
{
    return (ProtobufCBinaryData){bytes.len, (uint8_t *)bytes.data};
}

static inline tc_bytes tc_message_view(ProtobufCBinaryData field)
{
    return tc_bytes_at(field.data, field.len);
}

#endif
