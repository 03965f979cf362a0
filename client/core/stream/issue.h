/* issue: turns a stream config's current grants into members, for the server, and into their keys.
 *
 * Every encryption uses the current generation, so an older one never gains data. A reader gets
 * the keys of an older generation only for spans in which it has some. */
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

/* Appends each member (crypto/public/envelope.h), and in the same order a blob of its sealed keys.
 */
TC_MUST_CHECK tc_status tc_issue_keys(const tc_stream_id *stream, const tc_stream_config *config,
                                      const tc_keyring *keyring, const tc_key_use *use,
                                      tc_buf *members, tc_buf *boxes);

#endif
