/* edit: one commit's writes to a stream's data, and by how many bytes of keys and values they
 * change it.
 *
 * A put counts at once. What goes is noted and measured at the end, so that a key counts once
 * however many deletes cover it. An append notes nothing, and so costs no read. */
#ifndef TC_STORAGE_EDIT_H
#define TC_STORAGE_EDIT_H

#include "storage/db.h"

typedef struct {
    tc_batch *batch;
    tc_db_view *view; /* what the commit follows */
    int64_t growth_bytes;
    size_t new_chunks;         /* in windows that had no record */
    TC_VEC(tc_key_range) gone; /* `to` is empty for a single key */
} tc_edit;

/* A key may be put once. If it may have a value, release that. */
void tc_edit_put(tc_edit *edit, tc_key key, tc_bytes first, tc_bytes second);

/* Stops counting the key's former value, if it has one. */
TC_MUST_CHECK tc_status tc_edit_release(tc_edit *edit, tc_key key);

TC_MUST_CHECK tc_status tc_edit_delete(tc_edit *edit, tc_key key);
TC_MUST_CHECK tc_status tc_edit_delete_range(tc_edit *edit, tc_key from, tc_key to);

/* Completes `growth_bytes` unless `status` is a failure, and frees the rest. */
TC_MUST_CHECK tc_status tc_edit_finish(tc_edit *edit, tc_status status);

#endif
