/* codec: compresses the points of some columns, losing no bit.
 *
 *   u8 format, then for each column that has points, in rising order:
 *     varint column, varint count
 *     u8 0 and intpack times, or u8 1 for the times of the column before
 *     u8 decimals, intpack kinds, intpack numbers
 *     if any kind is 2: u8 0 and the raw doubles, or u8 1 and a blob of them under zstd
 *
 *   kind 0      the double nearest to number / 10^decimals
 *   kind 1      the integer `number`
 *   kind 2      the next raw double; all their first bytes come first, then the second, and so on
 *   kind 3 to 8 as kind 0, with -1, 1, -2, 2, -3 or 3 added to its bits
 *
 * Live data has one point in each column. So a **row** can stand for neighbouring columns that each
 * have one point, all at one time. It is no "column before" to those that follow.
 *
 *   varint first column, varint 0, varint width, svarint time since the last row's, or since 0
 *   for each column: u8 decimals and svarint number, u8 19 and svarint integer, or u8 20 and f64 */
#ifndef TC_CLIENT_CORE_VALUES_CODEC_H
#define TC_CLIENT_CORE_VALUES_CODEC_H

#include "base/vec.h"
#include "client/core/values/aggregate.h"
#include "client/core/values/intpack.h"

/* These numbers are stored. */
enum {
    TC_CODEC_FORMAT = 1
};
enum {
    TC_CODEC_DECIMAL,
    TC_CODEC_INT,
    TC_CODEC_RAW,
    TC_CODEC_LAST_KIND = 8
};
/* The forms of a row's value, after those that count decimals. */
enum {
    TC_CODEC_ROW_INTEGER = TC_FIXED_DECIMALS + 1,
    TC_CODEC_ROW_RAW
};

/* The two halves of a column, for a device, whose numbers are all of one kind. NULL `times` are
 * those of the column before. */
static inline void tc_codec_put_times(size_t column, const int64_t *times, size_t count,
                                      tc_buf *out)
{
    tc_buf_varint(out, column);
    tc_buf_varint(out, count);
    tc_buf_u8(out, times == NULL);
    if (times != NULL) {
        tc_intpack_encode(times, count, out);
    }
}

static inline void tc_codec_put_numbers(int decimals, bool integers, const int64_t *numbers,
                                        size_t count, tc_buf *out)
{
    tc_buf_u8(out, (uint8_t)decimals);
    tc_intpack_encode_constant(integers ? TC_CODEC_INT : TC_CODEC_DECIMAL, out);
    tc_intpack_encode(numbers, count, out);
}

/* Encodes columns [first, end), whose points are in order of time. */
TC_MUST_CHECK tc_status tc_codec_encode(const tc_columnar *table, size_t first, size_t end,
                                        tc_buf *out);

/* The same, and adds the usual parts of each column to its aggregate, counting from `first`. Values
 * are scaled only once that way. */
TC_MUST_CHECK tc_status tc_codec_encode_and_add(const tc_columnar *table, size_t first, size_t end,
                                                tc_aggregate *aggregates, tc_buf *out);

/* Encodes every column, with rows, which only readers of stream format 2 know. */
TC_MUST_CHECK tc_status tc_codec_encode_with_rows(const tc_columnar *table, tc_buf *out);

/* What a decoder accepts. */
typedef struct {
    size_t first_column, end_column;
    tc_range times;
    /* A mask for each 16 columns, of which it skips the others; NULL for all. */
    const uint16_t *wanted;
    tc_range needed; /* unless empty, it may skip the points outside this */
} tc_codec_bounds;

/* Appends to the table's columns. TC_ERR_VERIFY if the data is malformed or out of bounds. */
TC_MUST_CHECK tc_status tc_codec_decode(tc_bytes encoded, const tc_codec_bounds *bounds,
                                        tc_columnar *table);

/* Keeps its memory from one chunk to the next. Zeroed, it is ready. */
typedef struct {
    /* If set, it is given each column that has values of one kind, in place of the table. The chunk
     * may yet turn out to be malformed. */
    tc_status (*take)(void *context, size_t column, const tc_scaled *points);
    void *context;
    TC_VEC(int64_t) times, numbers;
} tc_codec_reader;

/* As tc_codec_decode. */
TC_MUST_CHECK tc_status tc_codec_read(tc_codec_reader *reader, tc_bytes encoded,
                                      const tc_codec_bounds *bounds, tc_columnar *table);
void tc_codec_reader_free(tc_codec_reader *reader);

#endif
