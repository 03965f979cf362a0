/* issue: turns a stream config's current grants into members, for the server, and into their keys.
 *
 * Every encryption but a device's uses the current generation, so an older one never gains data. A
 * reader gets the keys of an older generation only from its first window in each span to its last.
 *
 * A reader's grants make one member for each expiry that they have, and as many again for the
 * private ones. A timed writer's grant is a member by itself, and a device's is none. */
#ifndef TC_CLIENT_CORE_STREAM_ISSUE_H
#define TC_CLIENT_CORE_STREAM_ISSUE_H

#include "client/core/stream/keyring.h"
#include "client/core/stream/runs.h"
#include "client/core/stream/stream_config.h"

/* Where the generations are in use. */
typedef struct {
    const tc_runs *runs[TC_MAX_SERIES]; /* NULL for none */
    tc_run tail;                        /* with the generation of its first segment */
} tc_key_use;

/* Zeroed, it is empty. */
typedef struct {
    tc_buf members;         /* see crypto/public/envelope.h */
    tc_buf boxes;           /* a blob for each of those */
    tc_buf private_entries; /* a blob for each, of all but its signature */
} tc_issued_keys;

TC_MUST_CHECK tc_status tc_issue_keys(const tc_stream_id *stream, const tc_stream_config *config,
                                      const tc_keyring *keyring, const tc_key_use *use,
                                      tc_issued_keys *issued);
void tc_issued_keys_free(tc_issued_keys *issued);

#endif
