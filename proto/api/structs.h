/* structs: what clients and servers say to each other, as plain structs that borrow their bytes.
 *
 * The planners make these, proto/api/api.h carries them, and storage/ acts on them.
 * proto/timecrypt/v1/timecrypt.proto describes each field. */
#ifndef TC_PROTO_API_STRUCTS_H
#define TC_PROTO_API_STRUCTS_H

#include "base/bytes.h"
#include "base/grid.h"
#include "base/vec.h"

/* Limits that servers enforce. */
#define TC_MAX_WINDOW (INT64_C(1) << 45) /* in magnitude: 2^64 ns in windows of 1 ms */
#define TC_MAX_SERIES_ID 0xffff
#define TC_MAX_GROUP 0xffff
#define TC_MAX_DIGEST_ELEMENTS 1024
#define TC_MAX_SUMMARY_BYTES 8192
#define TC_MAX_SIGNED_BYTES (16 << 20) /* a manifest or a definition */
#define TC_MAX_TAIL_SEGMENTS 4096
#define TC_MAX_STREAMS_PER_REQUEST 16384
#define TC_MAX_GROUPS_PER_READ 64 /* of people */

#define TC_GROUP_COLUMNS 16
#define TC_MAC_BYTES 16
/* The track of attestation's proofs, which no column can reach. */
#define TC_PROOF_TRACK ((tc_track){0, TC_MAX_GROUP})
#define TC_ALL_WINDOWS ((tc_range){-TC_MAX_WINDOW, TC_MAX_WINDOW})

typedef struct {
    uint8_t bytes[16];
} tc_stream_id;

typedef struct {
    uint8_t bytes[32];
} tc_hash;

typedef struct {
    uint8_t bytes[32];
} tc_public_key;

#define TC_SAME(a, b) (memcmp((a).bytes, (b).bytes, sizeof(a).bytes) == 0)

typedef TC_VEC(tc_stream_id) tc_stream_ids;
typedef TC_VEC(tc_public_key) tc_public_keys;

/* Whether a key is among some that lie one after another. */
bool tc_public_keys_have(tc_bytes keys, const tc_public_key *key);

/* A stream id is a hash, and its first byte is its slot. A shard is four consecutive slots. */
#define TC_SHARDS 64
#define TC_SHARD_SLOTS (256 / TC_SHARDS)

typedef uint64_t tc_shard_set;

#define TC_ALL_SHARDS UINT64_MAX
#define TC_SHARD_BIT(shard) (UINT64_C(1) << (shard))

static inline unsigned tc_shard_of(const tc_stream_id *stream)
{
    return stream->bytes[0] / TC_SHARD_SLOTS;
}

static inline bool tc_shards_have(tc_shard_set shards, unsigned shard)
{
    return shards >> shard & 1;
}

/* The first of a set from `shard` on, or TC_SHARDS. */
static inline unsigned tc_shards_next(tc_shard_set shards, unsigned shard)
{
    return shard < TC_SHARDS && shards >> shard != 0
               ? shard + (unsigned)__builtin_ctzll(shards >> shard)
               : TC_SHARDS;
}

#define TC_EACH_SHARD(shard, shards)                                                               \
    for (unsigned shard = tc_shards_next(shards, 0); (shard) < TC_SHARDS;                          \
         (shard) = tc_shards_next(shards, (shard) + 1))

/* Which of a caller's streams to list: up to `limit` from `first` on, in formats up to `format`. */
typedef struct {
    tc_stream_id first;
    size_t limit;
    uint32_t format;
    tc_public_key
        group; /* list those of this group, of which the caller is a member; zero for none */
} tc_list_request;

/* One column group of one series: a sequence of records with an index over them. */
typedef struct {
    uint32_t series, group;
} tc_track;

typedef struct {
    tc_track track;
    tc_range windows;
} tc_span;

static inline uint64_t tc_track_order(tc_track track)
{
    return (uint64_t)track.series << 32 | track.group;
}

/* For qsort: by track, then by first window. */
static inline int tc_span_compare(const void *left, const void *right)
{
    const tc_span *a = left, *b = right;
    int order = TC_COMPARE(tc_track_order(a->track), tc_track_order(b->track));
    return order != 0 ? order : TC_COMPARE(a->windows.from, b->windows.from);
}

/* Sorts spans, joins those of one track that meet, and returns how many are left. */
size_t tc_spans_join(tc_span *spans, size_t count);

typedef struct {
    tc_track track;
    int64_t window;
    tc_bytes digest, mac, summary, chunk;
    bool keep_chunk;
} tc_record;

typedef struct {
    tc_hash hash;
    tc_bytes content;
} tc_page;

/* A piece of a table's open window. Without content, it stands for the deletion of its block. */
typedef struct {
    int64_t window;
    uint64_t block;
    uint32_t number;
    tc_bytes content;
} tc_window_piece;

typedef struct {
    tc_stream_id stream;
    uint64_t expected_version;
    tc_bytes manifest, definition;
    TC_VEC(tc_span) deletes;
    TC_VEC(tc_span) chunk_deletes;

    TC_VEC(tc_record) puts;
    TC_VEC(tc_page) pages; /* one without content is dropped */
    int64_t tail_window;
    tc_bytes segment;
    TC_VEC(tc_window_piece) pieces;
    uint32_t format; /* of the stream; 0 for 1 */
    bool clear_tail, reclaim, unless_backup_runs;
} tc_commit;

/* The outcome for one stream. The message lives as long as the request. */
typedef struct {
    tc_status status;
    const char *message;
} tc_outcome;

typedef enum {
    TC_ASK_SUM,
    TC_ASK_RECORDS,
    TC_ASK_TAIL,
    TC_ASK_PIECES
} tc_ask_kind;

typedef struct {
    tc_ask_kind kind;
    tc_span span;
    uint32_t column_mask, column_elements; /* for TC_ASK_SUM */
    bool with_digest, with_chunk;          /* for TC_ASK_RECORDS */
    uint64_t block;                        /* for TC_ASK_PIECES, from the span's group on */
    uint32_t pieces;
} tc_ask;

typedef TC_VEC(tc_ask) tc_asks;

typedef struct {
    tc_stream_id stream;
    uint64_t cached_version, trusted_version;
    tc_asks asks;
    bool with_earlier;
    uint64_t trusted_continuations;
    tc_bytes groups; /* ids of groups of which the caller is a member, one after another */
} tc_read;

typedef struct {
    uint64_t version;
    tc_bytes manifest, definition, peaks, proof, hash, written_proof;
} tc_head;

/* The answer to a tc_read is a head, any earlier heads, pages, what each ask yields, and an end. */
typedef enum {
    TC_ITEM_HEAD,
    TC_ITEM_PAGE,
    TC_ITEM_SUM,
    TC_ITEM_RECORD,
    TC_ITEM_SEGMENT,
    TC_ITEM_END,
} tc_item_kind;

typedef struct {
    tc_item_kind kind;
    union {
        tc_head head;
        tc_bytes bytes; /* a page, a sum or a segment */
        tc_record record;
        tc_outcome end;
    };
} tc_item;

/* Takes items, whose bytes last only for the call. */
typedef struct tc_sink {
    tc_status (*put)(struct tc_sink *sink, const tc_item *item);
} tc_sink;

/* Gives items, whose bytes last until the next call. */
typedef struct tc_source {
    tc_status (*next)(struct tc_source *source, tc_item *item);
} tc_source;

#endif
