/* history: a stream's history tree (crypto/public/history.h) in the database.
 *
 * A node is stored as its hash. The leaf of a named session is instead its name, its u64 last
 * version and its last hash, and is stored when the next session starts. Any other leaf is stored
 * with its manifest.
 *
 * Format 1 has a leaf for each commit, and keys would take three quarters of the room. So each 64
 * leaves that name no session become one *pack* of their hashes, at level 255, in place of the
 * nodes below level 6. */
#ifndef TC_STORAGE_HISTORY_H
#define TC_STORAGE_HISTORY_H

#include "crypto/public/envelope.h"
#include "storage/edit.h"
#include "storage/snapshot.h"

/* The place of the selected stream's newest manifest, and the history before it. */
TC_MUST_CHECK tc_status tc_stored_history_head(const tc_snapshot *snapshot, tc_history_place *place,
                                               tc_history *before);

/* The history that a next manifest with this place has to name. */
TC_MUST_CHECK tc_status tc_stored_history_before(const tc_snapshot *snapshot,
                                                 const tc_history_place *next, tc_history *before);

/* The last manifest of the session that has this leaf, which must not be after the head's. One that
 * names no session has only its hash. */
TC_MUST_CHECK tc_status tc_stored_history_last(tc_snapshot *snapshot, uint64_t leaf,
                                               tc_history_place *last);

/* Appends the proof of a leaf in a history of `leaves`. It is empty for a later one. */
TC_MUST_CHECK tc_status tc_stored_history_prove(tc_snapshot *snapshot, uint64_t leaf,
                                                uint64_t leaves, tc_buf *proof);

typedef enum {
    TC_PACK_NOTHING,
    TC_PACK_NEWEST, /* the 64 leaves that this manifest follows, if they make a pack */
    TC_PACK_ALL     /* also what was stored unpacked */
} tc_history_packing;

/* Stores what the next manifest adds. */
TC_MUST_CHECK tc_status tc_stored_history_append(tc_snapshot *snapshot,
                                                 const tc_history_place *next,
                                                 tc_history_packing packing, tc_edit *edit);

#endif
