/* message: protobuf messages over a call, cut into fragments where they are too large for one. */
#ifndef TC_PROTO_RPC_MESSAGE_H
#define TC_PROTO_RPC_MESSAGE_H

#include "proto/packing.h"
#include "proto/rpc/rpc.h"

#define TC_MAX_REQUEST_BYTES ((size_t)96 << 20)

TC_MUST_CHECK tc_status tc_message_send(tc_call *call, const ProtobufCMessage *message, bool last);

/* Sends a message that is already serialised. If it is large, its type must have fragments. */
TC_MUST_CHECK tc_status tc_message_send_packed(tc_call *call, tc_bytes packed, bool last);

/* Empties the arena and decodes the next message into it, or gives NULL if the peer has finished. A
 * message that is malformed or too large fails with `failure`. On a server the arena counts
 * against the listener's budget until the call's next receive or its end. */
TC_MUST_CHECK tc_status tc_message_receive(tc_call *call, const ProtobufCMessageDescriptor *type,
                                           tc_status failure, tc_arena *arena, void **message);

/* The same where the peer's finishing is to blame as well. */
TC_MUST_CHECK tc_status tc_message_expect(tc_call *call, const ProtobufCMessageDescriptor *type,
                                          tc_status failure, tc_arena *arena, void **message);

#endif
