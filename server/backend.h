/* backend: what a frontend needs from whatever stores the streams.
 *
 * A storage node implements it in the same process, and in a cluster a router does. The frontend
 * has authenticated `caller`; the backend decides what the caller may do. Any thread may call at
 * any time. */
#ifndef TC_SERVER_BACKEND_H
#define TC_SERVER_BACKEND_H

#include "base/arena.h"
#include "proto/api/structs.h"

typedef struct tc_backend tc_backend;

/* Reads one snapshot of each stream. */
typedef struct tc_session {
    /* Yields the answers in order, each down to its end item. After a failure, close it. */
    tc_status (*read)(struct tc_session *session, const tc_read *reads, size_t count,
                      tc_sink *sink);
    void (*close)(struct tc_session *session);
    bool tries_once; /* set it, and a read waits for a second at most, and not for a failover */
} tc_session;

struct tc_backend {
    /* On success there is an outcome for each commit, with its message in the arena, and those
     * that are TC_OK are durable. On failure, or with TC_ERR_UNAVAILABLE, a commit may yet turn out
     * to be stored. */
    tc_status (*commit)(tc_backend *backend, const tc_public_key *caller, tc_commit *commits,
                        size_t count, tc_arena *arena, tc_outcome *outcomes);
    tc_status (*open_session)(tc_backend *backend, const tc_public_key *caller,
                              tc_session **session);
    tc_status (*list)(tc_backend *backend, const tc_public_key *caller,
                      const tc_list_request *asked, tc_stream_ids *streams);
    /* TC_OK if writes are possible; with `strict`, if every copy is in sync too. */
    tc_status (*check)(tc_backend *backend, bool strict);
};

#endif
