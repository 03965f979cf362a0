#include "client/gateway/parcel.h"

#include "base/cursor.h"
#include "base/name.h"
#include "base/number.h"

#include <zstd.h>

#define MAX_PLAIN_BYTES ((size_t)256 << 20)

static tc_status too_large(void)
{
    return TC_FAIL(TC_ERR_LIMIT,
                   "a write has at most %d points, and %d series and fields with %d MiB of names",
                   TC_PARCEL_MAX_POINTS, TC_PARCEL_MAX_NAMES, TC_PARCEL_MAX_NAME_BYTES >> 20);
}

static tc_status add_name(tc_parcel *parcel, tc_map *names, tc_bytes name, uint32_t *place)
{
    size_t count = names->keys.count, number;
    TC_TRY(tc_map_add(names, name, &number));
    *place = (uint32_t)number;
    parcel->name_bytes += number == count ? name.len : 0;
    return number < TC_PARCEL_MAX_NAMES && parcel->name_bytes <= TC_PARCEL_MAX_NAME_BYTES
               ? TC_OK
               : too_large();
}

tc_status tc_parcel_stream(tc_parcel *parcel, tc_bytes name, uint32_t *stream)
{
    size_t number = tc_map_find(&parcel->streams, name);
    if (number != TC_MAP_MISSING) {
        *stream = (uint32_t)number;
        return TC_OK;
    }
    char text[TC_MAX_NAME_BYTES + 2];
    size_t len = TC_MIN(name.len, sizeof text - 1);
    for (size_t i = 0; i < len; i++) {
        /* Any control character is refused, where a NUL would cut the name short. */
        text[i] = (char)TC_MAX(name.data[i], 1);
    }
    text[len] = '\0';
    parcel->scratch.len = 0;
    tc_status status = tc_name_canonical(text, false, &parcel->scratch);
    TC_TRY(status == TC_ERR_LIMIT ? TC_ERR_INVALID : status);
    return add_name(parcel, &parcel->streams, tc_buf_view(&parcel->scratch), stream);
}

tc_status tc_parcel_column(tc_parcel *parcel, tc_bytes name, uint32_t *column)
{
    TC_TRY(tc_name_check_column(name));
    return add_name(parcel, &parcel->columns, name, column);
}

tc_status tc_parcel_add(tc_parcel *parcel, uint32_t stream, uint32_t column, int64_t time_ns,
                        tc_value value)
{
    if (time_ns == TC_TIME_MAX) {
        return TC_FAIL(TC_ERR_INVALID, "a time is past the year 2261");
    }
    return parcel->points.count < TC_PARCEL_MAX_POINTS
               ? TC_PUSH(&parcel->points,
                         (tc_parcel_point){stream, column, value.type == TC_TYPE_INT, time_ns,
                                           value.as.i})
               : too_large();
}

void tc_parcel_free(tc_parcel *parcel)
{
    tc_map_free(&parcel->streams);
    tc_map_free(&parcel->columns);
    TC_VEC_FREE(&parcel->points);
    tc_buf_free(&parcel->scratch);
    *parcel = (tc_parcel){0};
}

static void put_names(const tc_map *names, tc_buf *out)
{
    tc_buf_varint(out, names->keys.count);
    TC_EACH (name, &names->keys) {
        tc_buf_blob(out, *name);
    }
}

static tc_status compress(tc_bytes plain, tc_buf *out)
{
    size_t room = ZSTD_compressBound(plain.len);
    uint8_t *to = tc_buf_extend(out, room);
    TC_TRY(tc_buf_status(out));
    size_t len = ZSTD_compress(to, room, plain.data, plain.len, 1);
    TC_TRY(ZSTD_isError(len) ? TC_NO_MEMORY() : TC_OK);
    out->len -= room - len;
    return TC_OK;
}

tc_status tc_parcel_encode(const tc_parcel *parcel, tc_buf *out)
{
    tc_buf plain = {0};
    uint64_t last_ns = 0;
    put_names(&parcel->streams, &plain);
    put_names(&parcel->columns, &plain);
    tc_buf_varint(&plain, parcel->points.count);
    TC_EACH (point, &parcel->points) {
        tc_buf_varint(&plain, point->stream);
        tc_buf_varint(&plain, (uint64_t)point->column << 1 | point->is_int);
        tc_buf_svarint(&plain, (int64_t)((uint64_t)point->time_ns - last_ns));
        tc_buf_u64(&plain, (uint64_t)point->bits);
        last_ns = (uint64_t)point->time_ns;
    }
    tc_status status = tc_buf_status(&plain);
    TC_THEN(status, compress(tc_buf_view(&plain), out));
    tc_buf_free(&plain);
    return status;
}

static tc_status read_parcel(tc_cursor *in, tc_parcel *parcel)
{
    uint32_t place;
    for (uint64_t i = 0, count = tc_cursor_varint(in, TC_PARCEL_MAX_NAMES);
         i < count && !in->failed; i++) {
        TC_TRY(tc_parcel_stream(parcel, tc_cursor_blob(in), &place));
        tc_cursor_require(in, place == i);
    }
    for (uint64_t i = 0, count = tc_cursor_varint(in, TC_PARCEL_MAX_NAMES);
         i < count && !in->failed; i++) {
        TC_TRY(tc_parcel_column(parcel, tc_cursor_blob(in), &place));
        tc_cursor_require(in, place == i);
    }
    uint64_t time_ns = 0;
    for (uint64_t left = tc_cursor_varint(in, TC_PARCEL_MAX_POINTS); left > 0 && !in->failed;
         left--) {
        uint64_t stream = tc_cursor_varint(in, UINT32_MAX),
                 column = tc_cursor_varint(in, UINT32_MAX);
        time_ns += (uint64_t)tc_cursor_svarint(in, INT64_MIN, INT64_MAX);
        tc_value value = tc_value_from_bits(column & 1 ? TC_TYPE_INT : TC_TYPE_DOUBLE,
                                            (int64_t)tc_cursor_u64(in));
        tc_cursor_require(in, stream < parcel->streams.keys.count &&
                                  column / 2 < parcel->columns.keys.count);
        TC_TRY(tc_parcel_add(parcel, (uint32_t)stream, (uint32_t)(column / 2), (int64_t)time_ns,
                             value));
    }
    return tc_cursor_done(in) ? TC_OK : TC_ERR_INVALID;
}

tc_status tc_parcel_decode(tc_bytes encoded, tc_parcel *parcel)
{
    unsigned long long len = ZSTD_getFrameContentSize(encoded.data, encoded.len);
    uint8_t *plain = NULL;
    tc_status status = len <= MAX_PLAIN_BYTES ? TC_NEW(plain, len) : TC_ERR_INVALID;
    TC_THEN(status,
            ZSTD_decompress(plain, len, encoded.data, encoded.len) == len ? TC_OK : TC_ERR_INVALID);
    tc_cursor in = tc_cursor_over(tc_bytes_at(plain, len));
    TC_THEN(status, read_parcel(&in, parcel));
    free(plain);
    return status == TC_OK || status == TC_ERR_MEMORY
               ? status
               : TC_FAIL(TC_ERR_INVALID, "a stored write is malformed");
}
