/* call: what the client's and the server's ends of a call share. Private to the gRPC adapter. */
#ifndef TC_PROTO_RPC_CALL_H
#define TC_PROTO_RPC_CALL_H

#include "proto/rpc/call_limiter.h"

#include <grpc/grpc.h>
#include <stdatomic.h>

/* How members of a cluster notice each other's silence. */
enum {
    TC_PING_INTERVAL_MS = 1000,
    TC_PING_TIMEOUT_MS = 2000
};

/* Newer releases of gRPC time a ping out by this alone. Their public headers do not name it. */
#define TC_ARG_PING_TIMEOUT_MS "grpc.http2.ping_timeout_ms"

/* The trailer that tells a server's own statuses from those that gRPC makes up. */
#define TC_ANSWERED_KEY "timecrypt-answered"

typedef struct tc_line tc_line;

struct tc_call {
    grpc_call *call;
    tc_line *line; /* a client's */
    grpc_completion_queue *queue;
    int64_t timeout_ms;
    bool is_server, sent_metadata, broken;
    atomic_bool interrupted;
    grpc_metadata_array peer_metadata;
    grpc_slice received;
    grpc_byte_buffer *last_message; /* the server's, while it waits to be sent or received */

    /* A client's. */
    grpc_metadata header;
    bool has_header, has_one_reply, received_metadata, ended;
    tc_heard heard;
    grpc_metadata_array trailers;

    /* A server's. */
    grpc_call_details details;

    size_t max_request_bytes, held_bytes;
    tc_call_slot slot;
    tc_refusal refusal;
    bool closed;
    int cancelled;
    tc_rpc_server *server;
    bool resting; /* under the server's lock */
};

/* Readies gRPC, for the life of the process. */
void tc_grpc_start(void);

/* The child of a process that has done so lacks gRPC's threads, and shares its sockets. It must not
 * even free what it has inherited. */
bool tc_grpc_is_forked(void);
TC_MUST_CHECK tc_status tc_grpc_check_process(void);

static inline grpc_arg tc_grpc_arg(const char *key, int value)
{
    return (grpc_arg){GRPC_ARG_INTEGER, (char *)key, {.integer = value}};
}

/* gRPC inflates a message before it checks the size, so 4 MiB could become 4 GiB. Both ends refuse
 * compression, from which ciphertext gains nothing. Returns the number of arguments. */
static inline size_t tc_grpc_refuse_compression(grpc_arg *args)
{
    args[0] =
        tc_grpc_arg(GRPC_COMPRESSION_CHANNEL_ENABLED_ALGORITHMS_BITSET, 1 << GRPC_COMPRESS_NONE);
    args[1] = tc_grpc_arg(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
    return 2;
}

static inline tc_bytes tc_grpc_view(const grpc_slice *slice)
{
    return tc_bytes_at(GRPC_SLICE_START_PTR(*slice), GRPC_SLICE_LENGTH(*slice));
}

/* NULL if there is none. */
const grpc_slice *tc_grpc_find(const grpc_metadata_array *metadata, const char *key);

gpr_timespec tc_grpc_deadline(int64_t duration_ms);

/* Runs a batch and waits for it. */
TC_MUST_CHECK tc_status tc_call_run(tc_call *call, grpc_op *ops, size_t count);

/* Frees what either end holds, apart from the queue. */
void tc_call_release(tc_call *call);

grpc_status_code tc_grpc_code(tc_status status);

#endif
