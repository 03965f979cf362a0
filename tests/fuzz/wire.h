/* wire: stands in for gRPC. A client's call is served at once, in its own thread, by the frontend's
 * handlers and a real node. */
#ifndef TC_TESTS_FUZZ_WIRE_H
#define TC_TESTS_FUZZ_WIRE_H

#include "server/node/node.h"
#include "tests/fuzz/fuzz.h"

typedef enum {
    WIRE_COMMIT,
    WIRE_READ,
    WIRE_LIST,
    WIRE_STATUS,
    WIRE_METHODS
} wire_method;

/* All but the first may be NULL. */
typedef struct {
    tc_node node;
    tc_buf *requests;  /* gets a method and a blob for each */
    tc_buf *replies;   /* gets a blob for each */
    tc_cursor *script; /* blobs that clients receive in place of replies */
} wire_state;

extern wire_state wire;

/* Serves a call that brings these messages, which it frees. `replies` may be NULL. */
tc_status wire_serve(tc_backend *backend, const tc_public_key *caller, wire_method method,
                     buf_list *messages, buf_list *replies);

#endif
