#include "client/core/values/codec.h"

#include "base/format.h"
#include "base/vec.h"
#include "client/core/values/kernels.h"

#include <zstd.h>

enum {
    MAX_NUDGE = 3,
    SAMPLES = 32,
    MIN_RAW_FOR_ZSTD = 32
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
    size_t len = raw_count * sizeof(double);
    uint8_t *planes;
    TC_TRY(TC_NEW(planes, 2 * len));
    for (size_t at = 0, raw = 0; at < points->count; at++) {
        for (size_t byte = 0; kinds[at] == TC_CODEC_RAW && byte < sizeof(double); byte++) {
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

/* `scratch` has room for twice the points. Any aggregate gets them too. */
static tc_status put_values(const tc_points *points, tc_scaled times, int64_t *scratch,
                            tc_aggregate *aggregate, tc_buf *out)
{
    int64_t *kinds = scratch, *numbers = scratch + points->count, number = 0;
    int decimals = choose_decimals(points);
    bool integers = tc_points_are(points, 0, points->count, TC_TYPE_INT);
    if (integers || (tc_points_are(points, 0, points->count, TC_TYPE_DOUBLE) &&
                     tc_kernels()->scale(points->values, points->count, decimals, numbers))) {
        tc_scaled scaled = times;
        scaled.digits = integers ? points->values : numbers;
        scaled.decimals = decimals;
        scaled.are_integers = integers;
        tc_codec_put_numbers(decimals, integers, scaled.digits, points->count, out);
        if (aggregate != NULL) {
            tc_aggregate_add_scaled(aggregate, &scaled, TC_USUAL_PARTS);
        }
        return TC_OK;
    }
    if (aggregate != NULL) {
        tc_aggregate_add(aggregate, points, TC_USUAL_PARTS);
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
    int form = points->types[0] == TC_TYPE_INT ? TC_CODEC_ROW_INTEGER : 0;
    while (form <= TC_FIXED_DECIMALS &&
           classify(points->values[0], form, &number) != TC_CODEC_DECIMAL) {
        form = form < TC_FIXED_DECIMALS ? form + 1 : TC_CODEC_ROW_RAW;
    }
    *to++ = (uint8_t)form;
    if (form != TC_CODEC_ROW_RAW) {
        return store_varint(to, tc_zigzag(number));
    }
    tc_store_u64(to, (uint64_t)points->values[0]);
    return to + sizeof(double);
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

/* The times of some points, with no values yet. */
static tc_scaled times_of(const tc_points *points)
{
    uint64_t step_ns = points->count > 1 ? tc_elapsed_ns(points->times[0], points->times[1]) : 0;
    bool is_even = tc_kernels()->is_progression(points->times, points->count, (int64_t)step_ns);
    return (tc_scaled){points->count, is_even ? NULL : points->times, points->times[0],
                       .step_ns = step_ns};
}

static tc_status encode(const tc_columnar *table, size_t first, size_t end, bool with_rows,
                        tc_aggregate *aggregates, tc_buf *out)
{
    tc_scaled times = {0};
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
        times = shared || aggregates == NULL ? times : times_of(points);
        tc_codec_put_times(column, shared ? NULL : points->times, points->count, out);
        status = TC_RESERVE(&scratch, 2 * points->count);
        TC_ASSERT(status != TC_OK || scratch.items != NULL);
        TC_THEN(status, put_values(points, times, scratch.items,
                                   aggregates != NULL ? &aggregates[column - first] : NULL, out));
    }
    TC_VEC_FREE(&scratch);
    return status == TC_OK ? tc_buf_status(out) : status;
}

tc_status tc_codec_encode(const tc_columnar *table, size_t first, size_t end, tc_buf *out)
{
    return encode(table, first, TC_MIN(end, table->count), false, NULL, out);
}

tc_status tc_codec_encode_and_add(const tc_columnar *table, size_t first, size_t end,
                                  tc_aggregate *aggregates, tc_buf *out)
{
    return encode(table, first, TC_MIN(end, table->count), false, aggregates, out);
}

tc_status tc_codec_encode_with_rows(const tc_columnar *table, tc_buf *out)
{
    return encode(table, 0, table->count, true, NULL, out);
}
