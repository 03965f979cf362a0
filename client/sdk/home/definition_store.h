/* definition_store: what a home must know to undo the harm of a rollback: who has lost access
 * since.
 *
 * A definition lists every grant, revoked ones included, so the home keeps the newest one that it
 * has verified. An owner keeps it once the stream has been shared or deleted, or is a catalog with
 * rules, and a writer once its keys have changed. It is the file "definitions/ID", with the
 * stream's id in hex:
 *
 *   "timecrypt definition 1\n", u8 1 if the server has lost the stream,
 *   blob of the first nonces of deleted streams of this name, blob of the signed definition,
 *   u64 checksum
 *
 * The nonce of a stream's first key generation tells it from other streams of the same name.
 *
 * Invariants:
 *   1. A file is replaced whole, under a lock on the directory.
 *   2. It is on disk before the stream's anchor (anchor_store.h) moves, so it is never older than
 *      the definition that the anchor names. */
#ifndef TC_CLIENT_SDK_HOME_DEFINITION_STORE_H
#define TC_CLIENT_SDK_HOME_DEFINITION_STORE_H

#include "client/core/stream/definition.h"

/* Zeroed, it is that of a stream with no file. */
typedef struct {
    tc_buf file;
    bool is_damaged; /* the read then fails with TC_CAUSE_HOME_DAMAGED, and the rest is zero */
    bool gone;
    tc_bytes deleted;    /* first nonces, oldest first */
    tc_bytes definition; /* empty if there is no file */
    tc_bytes nonces;     /* empty for a tombstone */
    uint64_t number;
    tc_hash hash;
} tc_definition_store_entry;

/* Call tc_definition_store_entry_free whatever this returns. */
TC_MUST_CHECK tc_status tc_definition_store_read(const char *home, const tc_stream_id *stream,
                                                 tc_definition_store_entry *entry);
void tc_definition_store_entry_free(tc_definition_store_entry *entry);

/* Whether the definition's stream is known to have been deleted, and is not just a namesake. */
bool tc_definition_store_saw_deleted(const tc_definition_store_entry *entry,
                                     const tc_definition *definition);

/* Whether the entry is of the definition's stream, and not of a namesake or a tombstone. */
bool tc_definition_store_is_same_stream(const tc_definition_store_entry *entry,
                                        const tc_definition *definition);

/* Whether the entry has a definition that this one cannot have followed. */
bool tc_definition_store_is_ahead(const tc_definition_store_entry *entry,
                                  const tc_definition *definition);

/* Keeps a definition of the history that the home follows, unless it has a newer one. `before` is
 * an earlier one of that history, or NULL. TC_ERR_VERIFY if a deleted stream is back, or a lost
 * one but older. */
TC_MUST_CHECK tc_status tc_definition_store_note(const char *home, const tc_definition *before,
                                                 const tc_definition *definition, bool *written);

/* Keeps a definition of another history, whatever its number. */
TC_MUST_CHECK tc_status tc_definition_store_replace(const char *home,
                                                    const tc_definition *definition);

/* Notes that the server has lost a stream. The entry stays, in case another backup has it. */
TC_MUST_CHECK tc_status tc_definition_store_mark_gone(const char *home, const tc_stream_id *stream);

TC_MUST_CHECK tc_status tc_definition_store_drop(const char *home, const tc_stream_id *stream);

/* Keeps the definition in place of a file that is damaged, and leaves any other alone. */
TC_MUST_CHECK tc_status tc_definition_store_mend(const char *home, const tc_definition *definition);

/* Removes each file that is damaged, and appends its stream's id. */
TC_MUST_CHECK tc_status tc_definition_store_drop_damaged(const char *home, tc_stream_ids *dropped);

#endif
