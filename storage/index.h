/* index: the 64-ary tree of digest sums over one track, and how it is read.
 *
 * Level 0 holds each record's digest. Node i of level l sums positions [i * 64^l, (i + 1) * 64^l),
 * shorter digests counting as padded with zeros, and exists only while some record lies under it.
 *
 *   level 0   the digest
 *   above     u64 stream version of the last change under it, then as field elements the count of
 *             records and their sum
 *
 * A node holds its own sum alone, so a commit writes one value a level whatever the fan-out.
 * A reader caches the children of a node as running totals, named by that node's version. The
 * total before any position is then one vector from each level, and a range is a difference. */
#ifndef TC_STORAGE_INDEX_H
#define TC_STORAGE_INDEX_H

#include "base/field.h"
#include "storage/cache.h"
#include "storage/db.h"

enum {
    TC_INDEX_BITS = 6,
    TC_INDEX_LEVELS = 6,
    TC_INDEX_MAX_WIDTH = TC_MAX_DIGEST_ELEMENTS + 1
};

/* A count of records and the sum of their digests. Elements from `width` on count as zero. */
typedef struct {
    size_t width;
    tc_field at[TC_INDEX_MAX_WIDTH];
} tc_total;

/* Reads one stream at one version, and holds on to the last path that it took. */
typedef struct {
    tc_db_view *view;
    tc_cache *cache;
    tc_stream_id stream;
    uint64_t version;
    tc_track track;
    struct {
        const struct tc_siblings *siblings;
        uint64_t parent;
    } path[TC_INDEX_LEVELS];
} tc_index_reader;

void tc_index_reader_release(tc_index_reader *reader);

/* Sums the records at positions [from, to). */
TC_MUST_CHECK tc_status tc_index_sum(tc_index_reader *reader, tc_track track, uint64_t from,
                                     uint64_t to, tc_total *total);

tc_key tc_index_key(const tc_stream_id *stream, tc_track track, unsigned level, uint64_t index);

/* Reads a stored value. A digest counts as one record, of version 0. */
TC_MUST_CHECK tc_status tc_index_decode(unsigned level, tc_bytes value, uint64_t *version,
                                        tc_total *total);

#endif
