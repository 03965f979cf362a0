/* client: the connection to a service: its frontends, the token, and when to try again. */
#ifndef TC_CLIENT_SDK_SESSION_CLIENT_H
#define TC_CLIENT_SDK_SESSION_CLIENT_H

#include "client/core/write/proof_signer.h"
#include "client/sdk/home/anchor_store.h"
#include "client/sdk/home/trust.h"
#include "client/sdk/session/idle_calls.h"
#include "client/sdk/session/piece_cache.h"
#include "crypto/public/token.h"
#include "crypto/secret/key_directory.h"
#include "proto/api/api.h"
#include "timecrypt.h"

#include <pthread.h>

struct tc_client {
    tc_keys keys;
    tc_anchor_store *anchors; /* NULL, like the keys, without an identity */
    tc_proof_signer proof_signer;
    struct tc_catalog_cache *catalog; /* NULL without an identity too */
    tc_piece_cache pieces;
    tc_map servers;
    atomic_uint timeout_ms;
    int64_t old_key_grace_ms; /* how long after a rotation a server may still take the old key */
    int64_t mover_silence_ms; /* how long it waits for another's move before it helps */
    atomic_bool has_reached;

    pthread_mutex_t lock;
    tc_channel *channel; /* NULL until needed */
    tc_trust trust;
    uint64_t channel_number; /* how many have been given up; picks the server */
    char token[TC_TOKEN_TEXT_BYTES];
    int64_t token_expiry_s;
    tc_hash audience;         /* of the channel, and so of the token */
    tc_idle_calls idle_calls; /* on the channel */
    tc_map texts; /* that handles of streams in tables have returned, which outlast any table */
};

/* TC_ERR_INVALID for a client that has none. */
TC_MUST_CHECK tc_status tc_client_need_identity(const tc_client *client);

/* After a rotation, while no other thread uses the client. */
void tc_client_take_keys(tc_client *client, const tc_keys *keys);

/* How long one operation retries without progress. */
typedef struct {
    tc_client *client;
    int64_t timeout_ms, since_ms;
    unsigned pauses, distrusted;
    uint64_t channel_number; /* of the last call */
    tc_heard heard;          /* on the last call */
    bool reused;             /* the last call was one that had been kept open */
    int64_t started_ms;      /* when it was first started */
    bool uses_first_key; /* for the identity's own key log, which it can always reach with that */
} tc_attempt;

/* A timeout of 0 means the client's. */
tc_attempt tc_attempt_begin(tc_client *client, uint32_t timeout_ms);
TC_MUST_CHECK tc_status tc_attempt_call(tc_attempt *attempt, const char *method, tc_call **call);

/* Frees the call, noting whether a server answered it. */
void tc_attempt_end_call(tc_attempt *attempt, tc_call *call);

/* Keeps for the next query a Read that has had all its answers and holds no snapshot. */
void tc_attempt_keep_call(tc_attempt *attempt, tc_call *call);

/* Something was achieved, so the timeout starts over. */
void tc_attempt_progress(tc_attempt *attempt);
bool tc_attempt_expired(const tc_attempt *attempt);

/* Waits for a random time that grows with each pause. */
void tc_attempt_pause(tc_attempt *attempt);

/* After a call: whether to make it again, in which case this has paused and moved on to the next
 * frontend. Otherwise `status` is final. */
bool tc_attempt_again(tc_attempt *attempt, tc_status *status);

/* After work that may have lost a race, with TC_ERR_CONFLICT: whether to do it again, in which case
 * this has paused. Otherwise `status` is final, and is not that. */
bool tc_attempt_after_race(tc_attempt *attempt, tc_status *status);

#endif
