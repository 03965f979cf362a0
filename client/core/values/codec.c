#include "client/core/values/codec.h"

#include "base/format.h"
#include "base/vec.h"
#include "client/core/values/kernels.h"

#include <zstd.h>

enum {
    MAX_NUDGE = 3,
    SAMPLES = 32,
    MIN_RAW_FOR_ZSTD = 32,
    DOUBLE_BYTES = 8
};

/* The forms of a row's value, after those that count decimals. These numbers are stored. */
enum {
    ROW_INTEGER = TC_FIXED_DECIMALS + 1,
    ROW_RAW
};

/* Sets `number` unless the kind is TC_CODEC_RAW. */
static inline int64_t classify(int64_t bits, int decimals, int64_t *number)
{
    int64_t digits;
    if (!tc_number_scale(tc_value_from_bits(TC_TYPE_DOUBLE, bits).as.d, decimals, &digits)) {
        return TC_CODEC_RAW;
    }
    int64_t nearest = tc_value_double(tc_number_unscale(digits, decimals)).as.i;
    uint64_t nudge = tc_zigzag((int64_t)((uint64_t)bits - (uint64_t)nearest));
    if (nudge > tc_zigzag(MAX_NUDGE)) {
        return TC_CODEC_RAW;
    }
    *number = digits;
    return nudge == 0 ? TC_CODEC_DECIMAL : TC_CODEC_RAW + (int64_t)nudge;
}

/* Each decimal costs every point 3.3 bits, and a raw double costs 64. */
static int choose_decimals(const tc_points *points)
{
    size_t needing[TC_FIXED_DECIMALS + 2] = {0}, sampled = 0;
    size_t stride = points->count / SAMPLES | 1;
    for (size_t at = 0; at < points->count; at += stride) {
        if (points->types[at] == TC_TYPE_DOUBLE) {
            int decimals = 0;
            int64_t number;
            while (decimals <= TC_FIXED_DECIMALS &&
                   classify(points->values[at], decimals, &number) == TC_CODEC_RAW) {
                decimals++;
            }
            needing[decimals]++;
            sampled++;
        }
    }
    int best = 0;
    size_t best_cost = SIZE_MAX, raw = sampled;
    for (int decimals = 0; decimals <= TC_FIXED_DECIMALS; decimals++) {
        raw -= needing[decimals];
        size_t cost = sampled * (size_t)decimals * 10 + raw * 64 * 3;
        if (cost < best_cost) {
            best_cost = cost;
            best = decimals;
        }
    }
    return best;
}

static tc_status put_raw(const tc_points *points, const int64_t *kinds, size_t raw_count,
                         tc_buf *out)
{
    size_t len = raw_count * DOUBLE_BYTES;
    uint8_t *planes;
    TC_TRY(TC_NEW(planes, 2 * len));
    for (size_t at = 0, raw = 0; at < points->count; at++) {
        for (size_t byte = 0; kinds[at] == TC_CODEC_RAW && byte < DOUBLE_BYTES; byte++) {
            planes[byte * raw_count + raw] = (uint8_t)((uint64_t)points->values[at] >> (8 * byte));
        }
        raw += kinds[at] == TC_CODEC_RAW;
    }
    /* zstd fails when its output would be no smaller. */
    size_t packed =
        raw_count >= MIN_RAW_FOR_ZSTD ? ZSTD_compress(planes + len, len, planes, len, 1) : 0;
    bool compressed = packed > 0 && !ZSTD_isError(packed);
    tc_buf_u8(out, compressed);
    if (compressed) {
        tc_buf_blob(out, tc_bytes_at(planes + len, packed));
    } else {
        tc_buf_put(out, tc_bytes_at(planes, len));
    }
    free(planes);
    return TC_OK;
}

/* `scratch` has room for twice the points. */
static tc_status put_values(const tc_points *points, int64_t *scratch, tc_buf *out)
{
    int64_t *kinds = scratch, *numbers = scratch + points->count, number = 0;
    int decimals = choose_decimals(points);
    bool integers = tc_points_are(points, 0, points->count, TC_TYPE_INT);
    if (integers || (tc_points_are(points, 0, points->count, TC_TYPE_DOUBLE) &&
                     tc_kernels()->scale(points->values, points->count, decimals, numbers))) {
        tc_codec_put_numbers(decimals, integers, integers ? points->values : numbers, points->count,
                             out);
        return TC_OK;
    }
    tc_buf_u8(out, (uint8_t)decimals);
    size_t raw_count = 0;
    for (size_t at = 0; at < points->count; at++) {
        int64_t kind = TC_CODEC_INT;
        if (points->types[at] == TC_TYPE_INT) {
            number = points->values[at];
        } else {
            kind = classify(points->values[at], decimals, &number);
        }
        kinds[at] = kind;
        numbers[at] = number;
        raw_count += kind == TC_CODEC_RAW;
    }
    tc_intpack_encode(kinds, points->count, out);
    tc_intpack_encode(numbers, points->count, out);
    return raw_count > 0 ? put_raw(points, kinds, raw_count, out) : TC_OK;
}

static inline uint8_t *store_varint(uint8_t *to, uint64_t value)
{
    for (; value >= 0x80; value >>= 7) {
        *to++ = (uint8_t)(value | 0x80);
    }
    *to++ = (uint8_t)value;
    return to;
}

static inline uint8_t *store_row_value(uint8_t *to, const tc_points *points)
{
    int64_t number = points->values[0];
    int form = points->types[0] == TC_TYPE_INT ? ROW_INTEGER : 0;
    while (form <= TC_FIXED_DECIMALS &&
           classify(points->values[0], form, &number) != TC_CODEC_DECIMAL) {
        form = form < TC_FIXED_DECIMALS ? form + 1 : ROW_RAW;
    }
    *to++ = (uint8_t)form;
    if (form != ROW_RAW) {
        return store_varint(to, tc_zigzag(number));
    }
    tc_store_u64(to, (uint64_t)points->values[0]);
    return to + DOUBLE_BYTES;
}

/* Writes the row that starts at this column, and returns the column after it. */
static size_t put_row(const tc_columnar *table, size_t first, size_t limit, int64_t *row_ns,
                      tc_buf *out)
{
    enum {
        MOST_VALUE_BYTES = 11
    };
    const tc_points *columns = table->columns;
    int64_t time_ns = columns[first].times[0];
    size_t end = first + 1;
    while (end < limit && columns[end].count == 1 && columns[end].times[0] == time_ns) {
        end++;
    }
    tc_buf_varint(out, first);
    tc_buf_varint(out, 0);
    tc_buf_varint(out, end - first);
    tc_buf_svarint(out, (int64_t)((uint64_t)time_ns - (uint64_t)*row_ns));
    *row_ns = time_ns;
    uint8_t *to = tc_buf_extend(out, (end - first) * MOST_VALUE_BYTES);
    if (to != NULL) {
        for (size_t column = first; column < end; column++) {
            to = store_row_value(to, &columns[column]);
        }
        out->len = (size_t)(to - out->data);
    }
    return end;
}

static tc_status encode(const tc_columnar *table, size_t first, size_t end, bool with_rows,
                        tc_buf *out)
{
    TC_VEC(int64_t) scratch = {0};
    const tc_points *previous = NULL;
    int64_t row_ns = 0;
    tc_status status = TC_OK;
    tc_buf_u8(out, TC_CODEC_FORMAT);
    for (size_t column = first, next; column < end && status == TC_OK; column = next) {
        const tc_points *points = &table->columns[column];
        bool starts_row = with_rows && points->count == 1;
        next = starts_row ? put_row(table, column, end, &row_ns, out) : column + 1;
        if (starts_row || points->count == 0) {
            continue;
        }
        bool shared = previous != NULL && previous->count == points->count &&
                      memcmp(previous->times, points->times, points->count * sizeof(int64_t)) == 0;
        previous = points;
        tc_codec_put_times(column, shared ? NULL : points->times, points->count, out);
        status = TC_RESERVE(&scratch, 2 * points->count);
        TC_ASSERT(status != TC_OK || scratch.items != NULL);
        TC_THEN(status, put_values(points, scratch.items, out));
    }
    TC_VEC_FREE(&scratch);
    return status == TC_OK ? tc_buf_status(out) : status;
}

tc_status tc_codec_encode(const tc_columnar *table, size_t first, size_t end, tc_buf *out)
{
    return encode(table, first, TC_MIN(end, table->count), false, out);
}

tc_status tc_codec_encode_with_rows(const tc_columnar *table, tc_buf *out)
{
    return encode(table, 0, table->count, true, out);
}

static tc_status take_raw(tc_cursor *in, const int64_t *kinds, size_t raw_count, tc_points *points)
{
    size_t len = raw_count * DOUBLE_BYTES;
    uint8_t *planes;
    TC_TRY(TC_NEW(planes, len));
    if (tc_cursor_varint(in, 1)) {
        tc_bytes packed = tc_cursor_blob(in);
        tc_cursor_require(in, ZSTD_decompress(planes, len, packed.data, packed.len) == len);
    } else {
        tc_cursor_copy(in, planes, len);
    }
    for (size_t at = 0, raw = 0; at < points->count; at++) {
        if (kinds[at] == TC_CODEC_RAW) {
            uint64_t bits = 0;
            for (size_t byte = 0; byte < DOUBLE_BYTES; byte++) {
                bits |= (uint64_t)planes[byte * raw_count + raw] << (8 * byte);
            }
            points->values[at] = (int64_t)bits;
            raw++;
        }
    }
    free(planes);
    return TC_OK;
}

static tc_status take_values(tc_cursor *in, int64_t *kinds, tc_points *points)
{
    int decimals = (int)tc_cursor_varint(in, TC_FIXED_DECIMALS);
    bool plain = tc_intpack_decode_constant(in, TC_CODEC_DECIMAL);
    if (!plain) {
        tc_intpack_decode(in, points->count, kinds);
    }
    tc_intpack_decode(in, points->count, points->values);
    if (plain && tc_kernels()->unscale(points->values, points->count, decimals)) {
        memset(points->types, TC_TYPE_DOUBLE, points->count);
        return TC_OK;
    }
    size_t raw_count = 0;
    bool known = true;
    for (size_t at = 0; at < points->count; at++) {
        uint64_t kind = plain ? TC_CODEC_DECIMAL : (uint64_t)kinds[at];
        known &= kind <= TC_CODEC_LAST_KIND;
        raw_count += kind == TC_CODEC_RAW;
        points->types[at] = kind == TC_CODEC_INT ? TC_TYPE_INT : TC_TYPE_DOUBLE;
        if (kind != TC_CODEC_INT) {
            uint64_t bits =
                (uint64_t)tc_value_double(tc_number_unscale(points->values[at], decimals)).as.i;
            points->values[at] =
                (int64_t)(bits +
                          (uint64_t)tc_unzigzag(kind > TC_CODEC_RAW ? kind - TC_CODEC_RAW : 0));
        }
    }
    return tc_cursor_require(in, known) && raw_count > 0 ? take_raw(in, kinds, raw_count, points)
                                                         : TC_OK;
}

/* The times that were last spelt out, which later columns may share. */
typedef struct {
    size_t count;
    tc_cursor encoded;
    const int64_t *decoded; /* NULL while only skipped columns have had them */
} shared_times;

static void take_times(tc_cursor *in, tc_range bounds, tc_points *points)
{
    tc_intpack_decode(in, points->count, points->times);
    bool rising = points->times[0] >= bounds.from && points->times[points->count - 1] < bounds.to;
    bool distinct = points->count == 1 || tc_kernels()->is_rising(points->times, points->count);
    for (size_t at = 1; at < points->count && !distinct; at++) {
        rising &= points->times[at - 1] <= points->times[at];
    }
    tc_cursor_require(in, rising);
}

static tc_status take_column(tc_cursor *in, tc_range bounds, bool shares, shared_times *times,
                             int64_t *kinds, tc_points *points)
{
    TC_TRY(tc_points_reserve(points, times->count));
    tc_points added = tc_points_slice(points, points->count, points->count + times->count);
    if (times->decoded != NULL) {
        memcpy(added.times, times->decoded, added.count * sizeof *added.times);
    } else {
        take_times(shares ? &times->encoded : in, bounds, &added);
        tc_cursor_require(in, !times->encoded.failed);
        times->decoded = added.times;
    }
    TC_TRY(take_values(in, kinds, &added));
    points->count += in->failed ? 0 : added.count;
    return TC_OK;
}

static inline bool is_wanted(const tc_codec_bounds *bounds, size_t column)
{
    return bounds->wanted == NULL || bounds->wanted[column / 16] >> column % 16 & 1;
}

/* After its first column and the zero. Gives its width. */
static tc_status take_row(tc_cursor *in, const tc_codec_bounds *bounds, size_t first,
                          int64_t *row_ns, size_t *width, tc_columnar *table)
{
    *width = tc_cursor_varint(in, bounds->end_column - first);
    *row_ns = (int64_t)((uint64_t)*row_ns + (uint64_t)tc_cursor_svarint(in, INT64_MIN, INT64_MAX));
    tc_cursor_require(in, *width > 0 && tc_range_has(bounds->times, *row_ns));
    for (size_t column = first; column < first + *width && !in->failed; column++) {
        int form = (int)tc_cursor_varint(in, ROW_RAW);
        int64_t number = form == ROW_RAW ? (int64_t)tc_cursor_u64(in)
                                         : tc_unzigzag(tc_cursor_varint(in, UINT64_MAX));
        tc_points *points = &table->columns[column];
        if (in->failed || !is_wanted(bounds, column)) {
            continue;
        }
        if (points->count == points->capacity) {
            TC_TRY(tc_points_reserve(points, 1));
        }
        tc_points_push(points, *row_ns,
                       form == ROW_INTEGER ? tc_value_int(number)
                       : form == ROW_RAW   ? tc_value_from_bits(TC_TYPE_DOUBLE, number)
                                           : tc_value_double(tc_number_unscale(number, form)));
    }
    return TC_OK;
}

static void skip_values(tc_cursor *in, size_t count, int64_t *kinds)
{
    size_t raw_count = 0;
    tc_cursor_u8(in);
    if (!tc_intpack_decode_constant(in, TC_CODEC_DECIMAL) &&
        !tc_intpack_decode_constant(in, TC_CODEC_INT)) {
        tc_intpack_decode(in, count, kinds);
        for (size_t at = 0; at < count; at++) {
            raw_count += kinds[at] == TC_CODEC_RAW;
        }
    }
    tc_intpack_skip(in, count);
    if (raw_count > 0) {
        tc_cursor_take(in, tc_cursor_varint(in, 1) ? tc_cursor_varint(in, SIZE_MAX)
                                                   : raw_count * DOUBLE_BYTES);
    }
}

tc_status tc_codec_decode(tc_bytes encoded, const tc_codec_bounds *bounds, tc_columnar *table)
{
    tc_cursor in = tc_cursor_over(encoded);
    TC_TRY(tc_format_read(&in, "a chunk", TC_CODEC_FORMAT));
    TC_VEC(int64_t) kinds = {0};
    shared_times times = {0};
    int64_t row_ns = 0;
    size_t next_column = bounds->first_column, room = TC_MAX_WINDOW_POINTS;
    tc_status status = tc_columnar_widen(table, bounds->end_column);
    while (status == TC_OK && !in.failed && in.rest.len > 0) {
        size_t column = tc_cursor_varint(&in, TC_MAX_COLUMNS), count = tc_cursor_varint(&in, room);

        if (!tc_cursor_require(&in, column >= next_column && column < bounds->end_column)) {
            break;
        }
        if (count == 0) {
            status = take_row(&in, bounds, column, &row_ns, &count, table);
            tc_cursor_require(&in, count <= room);
            next_column = column + count;
            room -= TC_MIN(count, room);
            continue;
        }
        bool shares = tc_cursor_varint(&in, times.count == count);
        if (in.failed ||
            (count > kinds.capacity && (status = TC_RESERVE(&kinds, count)) != TC_OK)) {
            break;
        }
        TC_ASSERT(kinds.items != NULL);
        next_column = column + 1;
        room -= count;
        if (!shares) {
            times = (shared_times){count, .encoded = in};
        }
        if (is_wanted(bounds, column)) {
            status = take_column(&in, bounds->times, shares, &times, kinds.items,
                                 &table->columns[column]);
            continue;
        }
        if (!shares) {
            tc_intpack_skip(&in, count);
        }
        skip_values(&in, count, kinds.items);
    }
    TC_VEC_FREE(&kinds);
    return status == TC_OK && in.failed ? TC_FAIL(TC_ERR_VERIFY, "a chunk is malformed") : status;
}
