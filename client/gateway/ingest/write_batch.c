#include "client/gateway/ingest/write_batch.h"

#include "base/cursor.h"
#include "base/name.h"
#include "base/number.h"

#include <zstd.h>

#define MAX_PLAIN_BYTES ((size_t)256 << 20)

static tc_status too_large(void)
{
    return TC_FAIL(TC_ERR_LIMIT,
                   "a write has at most %d points, and %d series and fields with %d MiB of names",
                   TC_WRITE_BATCH_MAX_POINTS, TC_WRITE_BATCH_MAX_NAMES,
                   TC_WRITE_BATCH_MAX_NAME_BYTES >> 20);
}

static tc_status add_name(tc_write_batch *batch, tc_map *names, tc_bytes name, bool searches,
                          uint32_t *place)
{
    size_t count = names->keys.count, number;
    TC_TRY((searches ? tc_map_add : tc_map_append)(names, name, &number));
    *place = (uint32_t)number;
    batch->name_bytes += number == count ? name.len : 0;
    return number < TC_WRITE_BATCH_MAX_NAMES && batch->name_bytes <= TC_WRITE_BATCH_MAX_NAME_BYTES
               ? TC_OK
               : too_large();
}

/* The result may lie in the batch's scratch. */
static tc_status make_canonical(tc_write_batch *batch, tc_bytes *name)
{
    if (tc_name_is_plain(*name)) {
        return TC_OK;
    }
    char text[TC_MAX_NAME_BYTES + 2];
    size_t len = TC_MIN(name->len, sizeof text - 1);
    for (size_t i = 0; i < len; i++) {
        /* Any control character is refused, where a NUL would cut the name short. */
        text[i] = (char)TC_MAX(name->data[i], 1);
    }
    text[len] = '\0';
    batch->scratch.len = 0;
    tc_status status = tc_name_canonical(text, false, &batch->scratch);
    *name = tc_buf_view(&batch->scratch);
    return status == TC_ERR_LIMIT ? TC_ERR_INVALID : status;
}

tc_status tc_write_batch_stream(tc_write_batch *batch, tc_bytes name, uint32_t *stream)
{
    TC_TRY(make_canonical(batch, &name));
    return add_name(batch, &batch->streams, name, true, stream);
}

tc_status tc_write_batch_append_stream(tc_write_batch *batch, tc_bytes name, uint32_t *stream)
{
    return add_name(batch, &batch->streams, name, false, stream);
}

tc_status tc_write_batch_column(tc_write_batch *batch, tc_bytes name, tc_write_batch_kind kind,
                                uint32_t *column)
{
    uint8_t marked[TC_MAX_COLUMN_NAME_BYTES + 1];
    TC_TRY(tc_name_check_column(name));
    if (kind != TC_BATCH_NUMBERS) {
        marked[0] = (uint8_t)kind;
        memcpy(marked + 1, name.data, name.len);
        name = tc_bytes_at(marked, name.len + 1);
    }
    return add_name(batch, &batch->columns, name, true, column);
}

static bool has_texts(const tc_write_batch *batch, size_t column)
{
    return tc_write_batch_kind_of(tc_map_text(&batch->columns, column)) == TC_BATCH_TEXTS;
}

static tc_status add_text(tc_write_batch *batch, const char *text, int64_t *bits)
{
    size_t number = 0;
    TC_TRY(tc_map_append(&batch->texts, tc_bytes_text(text), &number));
    *bits = (int64_t)number;
    return TC_OK;
}

tc_status tc_write_batch_add(tc_write_batch *batch, uint32_t stream, uint32_t column,
                             int64_t time_ns, tc_value value)
{
    if (time_ns == TC_TIME_MAX) {
        return TC_FAIL(TC_ERR_INVALID, "a time is past the year 2261");
    }
    TC_TRY(value.type == TC_TYPE_TEXT ? add_text(batch, value.as.text, &value.as.i) : TC_OK);
    return batch->points.count < TC_WRITE_BATCH_MAX_POINTS
               ? TC_PUSH(&batch->points,
                         (tc_write_batch_point){stream, column, value.type == TC_TYPE_INT, time_ns,
                                                value.as.i})
               : too_large();
}

void tc_write_batch_free(tc_write_batch *batch)
{
    tc_map_free(&batch->streams);
    tc_map_free(&batch->columns);
    tc_map_free(&batch->texts);
    TC_VEC_FREE(&batch->points);
    tc_buf_free(&batch->scratch);
    *batch = (tc_write_batch){0};
}

tc_status tc_write_batch_select(const tc_write_batch *batch, const tc_map *names,
                                tc_write_batch *part)
{
    TC_EACH (point, &batch->points) {
        tc_write_batch_point copy = *point;
        tc_bytes name = batch->streams.keys.items[point->stream];
        if (tc_map_find(names, name) != TC_MAP_MISSING) {
            uint32_t column;
            TC_TRY(add_name(part, &part->streams, name, true, &copy.stream));
            TC_TRY(add_name(part, &part->columns, batch->columns.keys.items[point->column], true,
                            &column));
            copy.column = column;
            TC_TRY(has_texts(batch, point->column)
                       ? add_text(part, tc_map_text(&batch->texts, (size_t)point->bits), &copy.bits)
                       : TC_OK);
            TC_TRY(TC_PUSH(&part->points, copy));
        }
    }
    return TC_OK;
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
    if (ZSTD_isError(len)) {
        return TC_NO_MEMORY();
    }
    out->len -= room - len;
    return TC_OK;
}

tc_status tc_write_batch_encode(const tc_write_batch *batch, tc_buf *out)
{
    tc_buf plain = {0};
    uint64_t last_ns = 0;
    put_names(&batch->streams, &plain);
    put_names(&batch->columns, &plain);
    tc_buf_varint(&plain, batch->points.count);
    TC_EACH (point, &batch->points) {
        tc_buf_varint(&plain, point->stream);
        tc_buf_varint(&plain, (uint64_t)point->column << 1 | point->is_int);
        tc_buf_svarint(&plain, (int64_t)((uint64_t)point->time_ns - last_ns));
        tc_buf_u64(&plain, (uint64_t)point->bits);
        last_ns = (uint64_t)point->time_ns;
    }
    TC_EACH (text, &batch->texts.keys) {
        tc_buf_blob(&plain, *text);
    }
    tc_status status = tc_buf_status(&plain);
    TC_THEN(status, compress(tc_buf_view(&plain), out));
    tc_buf_free(&plain);
    return status;
}

static tc_status read_batch(tc_cursor *in, tc_write_batch *batch)
{
    uint32_t place;
    for (uint64_t i = 0, count = tc_cursor_varint(in, TC_WRITE_BATCH_MAX_NAMES);
         i < count && !in->failed; i++) {
        tc_bytes name = tc_cursor_blob(in);
        TC_TRY(make_canonical(batch, &name));
        TC_TRY(tc_write_batch_append_stream(batch, name, &place));
    }
    for (uint64_t i = 0, count = tc_cursor_varint(in, TC_WRITE_BATCH_MAX_NAMES);
         i < count && !in->failed; i++) {
        tc_bytes name = tc_cursor_blob(in);
        tc_write_batch_kind kind =
            name.len > 0 ? tc_write_batch_kind_of((const char *)name.data) : TC_BATCH_NUMBERS;
        TC_TRY(tc_write_batch_column(
            batch, kind != TC_BATCH_NUMBERS ? tc_bytes_at(name.data + 1, name.len - 1) : name, kind,
            &place));
        tc_cursor_require(in, place == i);
    }
    uint64_t time_ns = 0;
    for (uint64_t left = tc_cursor_varint(in, TC_WRITE_BATCH_MAX_POINTS); left > 0 && !in->failed;
         left--) {
        uint64_t stream = tc_cursor_varint(in, UINT32_MAX),
                 column = tc_cursor_varint(in, UINT32_MAX);
        time_ns += (uint64_t)tc_cursor_svarint(in, INT64_MIN, INT64_MAX);
        tc_value value = tc_value_from_bits(column & 1 ? TC_TYPE_INT : TC_TYPE_DOUBLE,
                                            (int64_t)tc_cursor_u64(in));
        tc_cursor_require(in, stream < batch->streams.keys.count &&
                                  column / 2 < batch->columns.keys.count);
        TC_TRY(tc_write_batch_add(batch, (uint32_t)stream, (uint32_t)(column / 2), (int64_t)time_ns,
                                  value));
    }
    while (in->rest.len > 0 && !in->failed) {
        TC_TRY(tc_map_append(&batch->texts, tc_cursor_blob(in), &(size_t){0}));
    }
    TC_EACH (point, &batch->points) {
        tc_cursor_require(in, in->failed || !has_texts(batch, point->column) ||
                                  (uint64_t)point->bits < batch->texts.keys.count);
    }
    return tc_cursor_done(in) ? TC_OK : TC_ERR_INVALID;
}

tc_status tc_write_batch_decode(tc_bytes encoded, tc_write_batch *batch)
{
    unsigned long long len = ZSTD_getFrameContentSize(encoded.data, encoded.len);
    uint8_t *plain = NULL;
    tc_status status = len <= MAX_PLAIN_BYTES ? TC_NEW(plain, len) : TC_ERR_INVALID;
    if (status == TC_OK && ZSTD_decompress(plain, len, encoded.data, encoded.len) != len) {
        status = TC_ERR_INVALID;
    }
    tc_cursor in = tc_cursor_over(tc_bytes_at(plain, len));
    TC_THEN(status, read_batch(&in, batch));
    free(plain);
    return status == TC_OK || status == TC_ERR_MEMORY
               ? status
               : TC_FAIL(TC_ERR_INVALID, "a stored write is malformed");
}
