/* connections: decides which of the gateway's connections are closed, so that slow or idle ones
 * lock nobody out. It keeps no clock, and its only I/O is to shut a socket down.
 *
 *    opened --> HEAD --> BODY --> ANSWERING --> SENDING --> IDLE
 *                ^                                            |
 *                +------------ a request's first line --------+
 *
 * A connection is *trusted* once it has shown the token, and a *stranger* until then.
 *
 * When all places are taken, a newcomer gets that of the first of these:
 *
 *   1. The oldest stranger, once it has had TC_CONNECTION_GRACE_MS to show the token. While half of
 *      all are strangers, the newcomer waits for that, so a flood closes no trusted connection.
 *   2. The trusted one that has waited longest for a request.
 *   3. The trusted one whose body or reply has been slowest, past TC_CONNECTION_HEAD_MS.
 *
 * If there is none, all are at work, and the newcomer waits in the kernel's queue. */
#ifndef TC_CLIENT_GATEWAY_CORE_CONNECTIONS_H
#define TC_CLIENT_GATEWAY_CORE_CONNECTIONS_H

#include "base/metrics.h"
#include "base/vec.h"

enum {
    /* For a head, and on a new connection the TLS handshake too: many round trips of a bad link. */
    TC_CONNECTION_HEAD_MS = 10000,
    /* A body brings this many bytes in each such period. A 2G modem is several times as fast. */
    TC_CONNECTION_BODY_BYTES = 32 << 10,
    TC_CONNECTION_BODY_MS = 30000,
    TC_CONNECTION_IDLE_MS = 120000,
    TC_CONNECTION_GRACE_MS = 1000
};

typedef enum {
    TC_CONNECTION_HEAD,
    TC_CONNECTION_BODY,
    TC_CONNECTION_ANSWERING,
    TC_CONNECTION_SENDING,
    TC_CONNECTION_IDLE,
    TC_CONNECTION_STAGES
} tc_connection_stage;

typedef struct tc_connection tc_connection;

/* Zeroed apart from `max`, it is empty. Its functions need one lock, which is the caller's. */
typedef struct {
    size_t max;
    TC_VEC(tc_connection *) all;
    size_t closing; /* of those, the ones that have been shut down */
    tc_counter timed_out, displaced;
} tc_connections;

/* The socket must stay open until the connection is removed. */
TC_MUST_CHECK tc_status tc_connections_add(tc_connections *connections, int fd, int64_t now_ms,
                                           tc_connection **connection);
void tc_connections_remove(tc_connections *connections, tc_connection *connection);

/* Shuts down those that are past their deadlines. */
void tc_connections_expire(tc_connections *connections, int64_t now_ms);

/* Shuts down the one that should give way to a newcomer, if there is one. */
void tc_connections_displace(tc_connections *connections, int64_t now_ms);

/* Whether a newcomer may enter now. It displaces a connection if that is needed. */
bool tc_connections_make_room(tc_connections *connections, int64_t now_ms);

/* These are for the connection's own thread, and need no lock. */
void tc_connection_enter(tc_connection *connection, tc_connection_stage stage, int64_t now_ms);
void tc_connection_note_first_line(tc_connection *connection, int64_t now_ms);
void tc_connection_note_body(tc_connection *connection, size_t bytes, int64_t now_ms);
void tc_connection_trust(tc_connection *connection);

#endif
