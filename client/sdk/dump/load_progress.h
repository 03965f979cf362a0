/* load_progress: how far the load of a dump has got, in the home's file "loads/ID":
 *
 *   u8 1, then for each set that was begun: u64 its offset, u64 the offset that it has reached, and
 *   a hash of the streams that it went to
 *
 * An entry counts only for the very same streams, so that none that was deleted meanwhile is taken
 * for loaded. Without the file, a load only takes longer. */
#ifndef TC_CLIENT_SDK_DUMP_LOAD_PROGRESS_H
#define TC_CLIENT_SDK_DUMP_LOAD_PROGRESS_H

#include "client/sdk/dump/dump_file.h"

typedef struct {
    uint64_t set_at, reached;
    tc_hash streams;
} tc_load_entry;

typedef struct {
    tc_buf path;
    TC_VEC(tc_load_entry) entries; /* by offset */
    int64_t saved_ms;
} tc_load_progress;

/* Free it whatever this returns. */
TC_MUST_CHECK tc_status tc_load_progress_open(const tc_dump_file *file, tc_load_progress *progress);
void tc_load_progress_free(tc_load_progress *progress);

/* The offset that a set has reached in these streams, or 0. */
uint64_t tc_load_progress_find(const tc_load_progress *progress, uint64_t set_at,
                               tc_stream *const *streams, size_t count);

/* It is stored once a second, or at once if it `is_urgent`. */
TC_MUST_CHECK tc_status tc_load_progress_note(tc_load_progress *progress, uint64_t set_at,
                                              uint64_t reached, tc_stream *const *streams,
                                              size_t count, bool is_urgent);
TC_MUST_CHECK tc_status tc_load_progress_save(tc_load_progress *progress);
void tc_load_progress_remove(tc_load_progress *progress);

#endif
