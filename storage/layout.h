/* layout: the keys of the database. directory.h has the files beside it.
 *
 * A key starts with its stream id's first byte, the slot, so that a shard is a range of keys.
 * Numbers in keys are big-endian; a position is a window plus 2^45, so that it is not negative.
 *
 *   family   key after the slot                          value
 *   meta     'H' stream                                  head (storage/head.h)
 *            'B' stream u64 position, u64 block, u16 number   piece of a table's open window
 *            'D' stream                                  definition
 *            'E' stream                                  blob, blob: manifests for a repair
 *            'M' stream u8 level, u64 index              node of the history (storage/history.h)
 *            'P' stream hash                             u64 version that stored the page
 *            'Q' stream u64 version, hash                page
 *            'T' stream u64 number                       tail segment
 *            'U' public key, stream                      u8 stream format, or empty for format 1
 *   index    'I' stream series group u8 level, u64 index node (storage/index.h)
 *   records  'R' stream series group u64 position        MAC, summary
 *   chunks   'C' stream series group u64 position        chunk
 *
 * A 'U' key says that this identity may use the stream.
 * Series and group take two bytes each. The family "local" has what belongs to no stream:
 *
 *   "member"               the node's place in a cluster (server/cluster/node_identity.h)
 *   'S' u8 shard           the state of the shard's copy (server/storage_node/replica_store.h)
 *   'L' u8 shard, u64 seq  a batch in its log */
#ifndef TC_STORAGE_LAYOUT_H
#define TC_STORAGE_LAYOUT_H

#include "proto/api/structs.h"

typedef enum {
    TC_META,
    TC_INDEX,
    TC_RECORDS,
    TC_CHUNKS,
    TC_LOCAL,
    TC_FAMILY_COUNT
} tc_family;

typedef enum {
    TC_KIND_HEAD = 'H',
    TC_KIND_PIECE = 'B',
    TC_KIND_DEFINITION = 'D',
    TC_KIND_EARLIER = 'E',
    TC_KIND_HISTORY = 'M',
    TC_KIND_PAGE_VERSION = 'P',
    TC_KIND_PAGE = 'Q',
    TC_KIND_TAIL = 'T',
    TC_KIND_USER = 'U',
    TC_KIND_NODE = 'I',
    TC_KIND_RECORD = 'R',
    TC_KIND_CHUNK = 'C',
} tc_key_kind;

enum {
    TC_KEY_BYTES = 64
};

typedef struct {
    tc_family family;
    size_t len;
    uint8_t bytes[TC_KEY_BYTES];
} tc_key;

typedef struct {
    tc_key from, to;
} tc_key_range;

static inline tc_bytes tc_key_view(const tc_key *key)
{
    return tc_bytes_at(key->bytes, key->len);
}

static inline uint64_t tc_position_of(int64_t window)
{
    return (uint64_t)(window + TC_MAX_WINDOW);
}

tc_key tc_key_stream(tc_key_kind kind, const tc_stream_id *stream);
tc_key tc_key_track(tc_key_kind kind, const tc_stream_id *stream, tc_track track);
tc_key tc_key_user(uint8_t slot, const tc_public_key *user);
tc_key tc_key_stream_user(const tc_stream_id *stream, const tc_public_key *user);
tc_key tc_key_history(const tc_stream_id *stream, unsigned level, uint64_t index);
tc_key tc_key_block(const tc_stream_id *stream, int64_t window, uint64_t block);
tc_key tc_key_local(const char *name);
tc_key tc_key_with_bytes(tc_key key, tc_bytes bytes);
tc_key tc_key_with_number(tc_key key, uint64_t number, size_t len);

static inline tc_key tc_key_at(tc_key key, uint64_t number)
{
    return tc_key_with_number(key, number, 8);
}

/* The first key after all that start with this one. */
tc_key tc_key_after(tc_key prefix);

/* The number that tc_key_at put at the end of a key. */
uint64_t tc_key_last_number(tc_bytes key);

#endif
