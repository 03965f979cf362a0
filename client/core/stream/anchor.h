/* anchor: what a client remembers of a stream, and the rules by which a later answer continues it.
 *
 *   1. The offered history contains the anchor's manifest, after the very history that this had.
 *   2. The offered definition is the anchor's, or descends from it (lineage.h).
 *   3. The stream's format does not fall.
 *
 * A writer can sign any history, so against writers only 2 and 3 count. verify.h has the further
 * rules for a relay's manifest. Stored, an anchor is:
 *
 *   u64 version, manifest hash, u64 definition number, definition hash, u64 format, history root,
 *   u64 lineage bytes, their first 16, their hash, u64 written version,
 *   u64 relayed entries, u64 their end, their hash, u64 names, their hash,
 *   u64 leaves before its session, the session's name, u64 version of each of 16 fences */
#ifndef TC_CLIENT_CORE_STREAM_ANCHOR_H
#define TC_CLIENT_CORE_STREAM_ANCHOR_H

#include "client/core/stream/definition.h"
#include "crypto/public/history.h"
#include "crypto/public/relay_log.h"

enum {
    TC_MAX_FENCES = 16,
    TC_ANCHOR_BYTES = 312 + 8 * TC_MAX_FENCES
};

typedef struct {
    uint64_t version; /* zero for nothing */
    tc_hash manifest; /* its hash, marked if it is a relay's */
    uint64_t definition_number;
    tc_hash definition;
    /* Release 0.1.0 kept none of the rest, which is then zero. */
    unsigned format;
    tc_hash history; /* the root that the manifest names */
    tc_lineage_digest lineage;
    uint64_t written_version;  /* of the last manifest that was not a relay's */
    tc_relay_position relayed; /* since then */
    tc_names_digest names;     /* in format 1 */
    uint64_t leaves;
    tc_hash session; /* as in tc_history_place */
    uint64_t fence_versions[TC_MAX_FENCES];
} tc_anchor;

static inline tc_history_place tc_anchor_place(const tc_anchor *anchor)
{
    tc_history_place place = {anchor->version, anchor->manifest, anchor->leaves, anchor->session};
    place.leaves = tc_history_has_session(&place) ? place.leaves : anchor->version - 1;
    return place;
}

/* Rule 1, for a manifest that follows the history `before`. */
TC_MUST_CHECK tc_status tc_anchor_check_history(const tc_anchor *anchor,
                                                const tc_history_place *offered,
                                                const tc_history *before, tc_bytes proof);

/* Rules 2 and 3. */
TC_MUST_CHECK tc_status tc_anchor_check_definition(const tc_anchor *anchor,
                                                   const tc_definition *offered);

void tc_anchor_encode(const tc_anchor *anchor, tc_buf *out);
tc_anchor tc_anchor_decode(tc_cursor *in);

#endif
