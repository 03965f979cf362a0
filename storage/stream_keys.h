/* stream_keys: changes to all of a stream's keys at once, which no commit makes. */
#ifndef TC_STORAGE_STREAM_KEYS_H
#define TC_STORAGE_STREAM_KEYS_H

#include "storage/db.h"

/* Adds the deletion of all but the keys that list it for its users. */
TC_MUST_CHECK tc_status tc_stream_keys_delete(tc_db_view *view, const tc_stream_id *stream,
                                              tc_batch *batch);

/* Adds the putting, or else the deletion, of those keys for a stored definition. */
TC_MUST_CHECK tc_status tc_stream_keys_list_users(tc_bytes definition, bool puts, tc_batch *batch);

/* Those who find a stream in their lists. */
typedef struct {
    tc_stream_id stream;
    uint8_t format;
    tc_public_keys keys;
} tc_stream_users;

/* Appends those of a stored definition, or of a key log that is stored in place of one. */
TC_MUST_CHECK tc_status tc_stream_keys_users(tc_bytes definition, tc_stream_users *users);

#endif
