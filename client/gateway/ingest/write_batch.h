/* write_batch: the points of one write request, for streams of one owner. Stored, it is a zstd
 * frame of:
 *
 *   varint count and a blob for each stream's name; the same for columns
 *   varint count, and for each point: varint stream, varint 2 * column + 1 for an integer,
 *   svarint time since the last point's (modulo 2^64), u64 value
 *   if any point is a text: a blob for each, whose number is that point's value
 *
 * The name of a column of texts or of booleans starts with that tc_write_batch_kind. */
#ifndef TC_CLIENT_GATEWAY_INGEST_WRITE_BATCH_H
#define TC_CLIENT_GATEWAY_INGEST_WRITE_BATCH_H

#include "base/map.h"

enum {
    TC_WRITE_BATCH_MAX_POINTS = 1 << 22,
    TC_WRITE_BATCH_MAX_NAMES = 100000,
    TC_WRITE_BATCH_MAX_NAME_BYTES = 32 << 20 /* in all */
};

/* These numbers are stored. No name starts with them. */
typedef enum {
    TC_BATCH_NUMBERS,
    TC_BATCH_BOOLEANS,
    TC_BATCH_TEXTS,
    TC_BATCH_KINDS
} tc_write_batch_kind;

static inline tc_write_batch_kind tc_write_batch_kind_of(const char *column)
{
    return (uint8_t)column[0] < TC_BATCH_KINDS ? (tc_write_batch_kind)column[0] : TC_BATCH_NUMBERS;
}

typedef struct {
    uint32_t stream, column : 31, is_int : 1;
    int64_t time_ns, bits;
} tc_write_batch_point;

/* Zeroed, it is empty. */
typedef struct {
    tc_map streams, columns, texts;
    size_t name_bytes;
    TC_VEC(tc_write_batch_point) points;
    tc_buf scratch;
} tc_write_batch;

/* These fail with TC_ERR_INVALID for a name that nothing can have, and with TC_ERR_LIMIT when the
 * batch is full. A stream's labels may be in any order. */
TC_MUST_CHECK tc_status tc_write_batch_stream(tc_write_batch *batch, tc_bytes name,
                                              uint32_t *stream);
TC_MUST_CHECK tc_status tc_write_batch_column(tc_write_batch *batch, tc_bytes name,
                                              tc_write_batch_kind kind, uint32_t *column);
TC_MUST_CHECK tc_status tc_write_batch_add(tc_write_batch *batch, uint32_t stream, uint32_t column,
                                           int64_t time_ns, tc_value value);

/* For a canonical name. The batch may then list a stream twice, which does no harm. */
TC_MUST_CHECK tc_status tc_write_batch_append_stream(tc_write_batch *batch, tc_bytes name,
                                                     uint32_t *stream);
void tc_write_batch_free(tc_write_batch *batch);

/* Fills an empty batch with the points of the streams that have these names. */
TC_MUST_CHECK tc_status tc_write_batch_select(const tc_write_batch *batch, const tc_map *names,
                                              tc_write_batch *part);

TC_MUST_CHECK tc_status tc_write_batch_encode(const tc_write_batch *batch, tc_buf *out);

/* Fills an empty batch. */
TC_MUST_CHECK tc_status tc_write_batch_decode(tc_bytes encoded, tc_write_batch *batch);

#endif
