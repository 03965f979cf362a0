/* parcel: the points of one write request, for streams of one owner. Stored, it is a zstd frame of:
 *
 *   varint count and a blob for each stream's name; the same for columns
 *   varint count, and for each point: varint stream, varint 2 * column + 1 for an integer,
 *   svarint time since the last point's (modulo 2^64), u64 value */
#ifndef TC_CLIENT_GATEWAY_PARCEL_H
#define TC_CLIENT_GATEWAY_PARCEL_H

#include "base/map.h"

enum {
    TC_PARCEL_MAX_POINTS = 1 << 22,
    TC_PARCEL_MAX_NAMES = 100000,
    TC_PARCEL_MAX_NAME_BYTES = 32 << 20 /* in all */
};

typedef struct {
    uint32_t stream, column : 31, is_int : 1;
    int64_t time_ns, bits;
} tc_parcel_point;

/* Zeroed, it is empty. */
typedef struct {
    tc_map streams, columns;
    size_t name_bytes;
    TC_VEC(tc_parcel_point) points;
    tc_buf scratch;
} tc_parcel;

/* These fail with TC_ERR_INVALID for a name that nothing can have, and with TC_ERR_LIMIT when the
 * parcel is full. A stream's labels may be in any order. */
TC_MUST_CHECK tc_status tc_parcel_stream(tc_parcel *parcel, tc_bytes name, uint32_t *stream);
TC_MUST_CHECK tc_status tc_parcel_column(tc_parcel *parcel, tc_bytes name, uint32_t *column);
TC_MUST_CHECK tc_status tc_parcel_add(tc_parcel *parcel, uint32_t stream, uint32_t column,
                                      int64_t time_ns, tc_value value);
void tc_parcel_free(tc_parcel *parcel);

TC_MUST_CHECK tc_status tc_parcel_encode(const tc_parcel *parcel, tc_buf *out);

/* Fills an empty parcel. */
TC_MUST_CHECK tc_status tc_parcel_decode(tc_bytes encoded, tc_parcel *parcel);

#endif
