/* track_update: turns one commit's changes to one track into writes: records, chunks and the
 * index nodes above them. Nodes are written whole, so replaying a batch does no harm. */
#ifndef TC_STORAGE_TRACK_UPDATE_H
#define TC_STORAGE_TRACK_UPDATE_H

#include "storage/edit.h"
#include "storage/index.h"

/* Deletes come before puts. Each list is in rising order without overlaps. `before` reads the
 * version that the commit follows. */
typedef struct {
    tc_track track;
    const tc_span *deletes;
    size_t delete_count;
    const tc_record *puts;
    size_t put_count;
} tc_track_changes;

TC_MUST_CHECK tc_status tc_track_update(tc_index_reader *before, const tc_track_changes *changes,
                                        tc_edit *edit);

#endif
