/* snapshot: reads streams as they all were at one moment. */
#ifndef TC_STORAGE_SNAPSHOT_H
#define TC_STORAGE_SNAPSHOT_H

#include "storage/head.h"
#include "storage/index.h"
#include "storage/store.h"

enum {
    TC_EARLIER_MANIFESTS = 2
};

typedef struct {
    tc_store *store;
    tc_db *db;
    tc_db_view *view;
    tc_index_reader index;

    /* The selected stream. One that does not exist has version 0. */
    tc_stream_id stream;
    tc_stored_head head;
    tc_buf head_bytes, definition, earlier, record, digest, scratch;
} tc_snapshot;

TC_MUST_CHECK tc_status tc_snapshot_open(tc_store *store, tc_snapshot *snapshot);

/* Also after a failed open, or on a zeroed snapshot. */
void tc_snapshot_close(tc_snapshot *snapshot);

/* Appends in rising order the streams in these shards that an identity may use. */
TC_MUST_CHECK tc_status tc_snapshot_list(tc_snapshot *snapshot, tc_shard_set shards,
                                         const tc_public_key *user, const tc_list_request *asked,
                                         tc_stream_ids *streams);

/* Chooses the stream that the functions below read. What they return lasts until the next. */
TC_MUST_CHECK tc_status tc_snapshot_select(tc_snapshot *snapshot, const tc_stream_id *stream);
TC_MUST_CHECK tc_status tc_snapshot_definition(tc_snapshot *snapshot, tc_bytes *definition);

TC_MUST_CHECK tc_status tc_snapshot_has_record(tc_snapshot *snapshot, tc_track track,
                                               int64_t window, bool *has);

/* The manifests that were kept for a repair, newest first. Each is empty if there is none. `pages`
 * has a blob of each page that was kept with them. */
TC_MUST_CHECK tc_status tc_snapshot_earlier(tc_snapshot *snapshot,
                                            tc_bytes manifests[TC_EARLIER_MANIFESTS],
                                            tc_bytes *pages);

/* `version` is that of the commit that stored it, or 0 if there is no such page. */
TC_MUST_CHECK tc_status tc_snapshot_page(tc_snapshot *snapshot, const tc_hash *hash,
                                         uint64_t *version, tc_bytes *content);

/* Yields the pages that commits after `version` stored. */
TC_MUST_CHECK tc_status tc_snapshot_pages(tc_snapshot *snapshot, uint64_t version, tc_sink *sink);
TC_MUST_CHECK tc_status tc_snapshot_answer(tc_snapshot *snapshot, const tc_ask *ask, tc_sink *sink);

/* TC_ERR_INVALID unless the span is non-empty and within the limits. */
TC_MUST_CHECK tc_status tc_span_check(const tc_span *span);

#endif
