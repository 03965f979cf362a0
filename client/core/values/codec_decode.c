/* codec_decode: the part of codec.h that reads. */
#include "base/format.h"
#include "client/core/values/codec.h"
#include "client/core/values/kernels.h"

#include <zstd.h>

/* The times that were last spelt out, which later columns may share. */
typedef struct {
    tc_scaled points;  /* with no values */
    tc_cursor encoded; /* for as long as only skipped columns have had them */
    bool is_decoded;
} shared_times;

typedef struct {
    tc_codec_reader *reader;
    const tc_codec_bounds *bounds;
    tc_columnar *table;
    tc_cursor in;
    shared_times times;
} decoding;

/* ---- Values of several kinds ---- */

static tc_status take_raw(tc_cursor *in, const int64_t *kinds, size_t raw_count, tc_points *points)
{
    size_t len = raw_count * sizeof(double);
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
            for (size_t byte = 0; byte < sizeof(double); byte++) {
                bits |= (uint64_t)planes[byte * raw_count + raw] << (8 * byte);
            }
            points->values[at] = (int64_t)bits;
            raw++;
        }
    }
    free(planes);
    return TC_OK;
}

/* `kinds` has room for the points. */
static tc_status take_mixed_values(tc_cursor *in, int decimals, int64_t *kinds, tc_points *points)
{
    tc_intpack_decode(in, points->count, kinds);
    tc_intpack_decode(in, points->count, points->values);
    size_t raw_count = 0;
    bool known = true;
    for (size_t at = 0; at < points->count; at++) {
        uint64_t kind = (uint64_t)kinds[at];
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

static tc_status take_mixed_column(decoding *d, int decimals, tc_points *points)
{
    size_t count = d->times.points.count;
    TC_TRY(tc_points_reserve(points, count));
    tc_points added = tc_points_slice(points, points->count, points->count + count);
    tc_scaled_copy_times(&d->times.points, added.times);
    TC_TRY(take_mixed_values(&d->in, decimals, d->reader->numbers.items, &added));
    points->count += d->in.failed ? 0 : count;
    return TC_OK;
}

/* ---- Columns ---- */

static bool is_in_order(const int64_t *times, size_t count)
{
    if (tc_kernels()->is_rising(times, count)) {
        return true;
    }
    bool in_order = true;
    for (size_t at = 1; at < count; at++) {
        in_order &= times[at - 1] <= times[at];
    }
    return in_order;
}

static tc_status take_times(decoding *d, tc_cursor *in)
{
    tc_scaled *points = &d->times.points;
    size_t last = points->count - 1;
    int64_t step_ns;
    bool in_order;
    if (tc_intpack_decode_progression(in, &points->first_ns, &step_ns)) {
        points->step_ns = (uint64_t)step_ns;
        in_order = points->first_ns + (tc_i128)points->step_ns * last <= INT64_MAX;
    } else {
        TC_TRY(TC_RESERVE(&d->reader->times, points->count));
        TC_ASSERT(d->reader->times.items != NULL);
        tc_intpack_decode(in, points->count, d->reader->times.items);
        points->times = d->reader->times.items;
        in_order = !in->failed && is_in_order(points->times, points->count);
    }
    tc_cursor_require(&d->in, in_order && tc_scaled_time(points, 0) >= d->bounds->times.from &&
                                  tc_scaled_time(points, last) < d->bounds->times.to);
    d->times.is_decoded = true;
    return TC_OK;
}

static tc_status take_column(decoding *d, size_t column)
{
    tc_codec_reader *reader = d->reader;
    tc_points *points = &d->table->columns[column];
    tc_scaled all = d->times.points;
    all.digits = reader->numbers.items;
    all.decimals = (int)tc_cursor_varint(&d->in, TC_FIXED_DECIMALS);
    all.are_integers = tc_intpack_decode_constant(&d->in, TC_CODEC_INT);
    if (d->in.failed) {
        return TC_OK;
    }
    if (!all.are_integers && !tc_intpack_decode_constant(&d->in, TC_CODEC_DECIMAL)) {
        return take_mixed_column(d, all.decimals, points);
    }
    all.decimals = all.are_integers ? 0 : all.decimals;
    tc_scaled needed =
        tc_range_is_empty(d->bounds->needed) ? all : tc_scaled_within(&all, d->bounds->needed);
    size_t first = (size_t)(needed.digits - all.digits);
    tc_intpack_decode_part(&d->in, all.count, first, needed.count > 0 ? first + needed.count : 0,
                           reader->numbers.items);
    if (d->in.failed || needed.count == 0) {
        return TC_OK;
    }
    if (reader->take != NULL) {
        return reader->take(reader->context, column, &needed);
    }
    TC_TRY(tc_points_reserve(points, needed.count));
    tc_scaled_expand(&needed, points);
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
                                                   : raw_count * sizeof(double));
    }
}

static inline bool is_wanted(const tc_codec_bounds *bounds, size_t column)
{
    return bounds->wanted == NULL || bounds->wanted[column / 16] >> column % 16 & 1;
}

/* After its column and its count. */
static tc_status take_or_skip_column(decoding *d, size_t column, size_t count)
{
    bool shares = tc_cursor_varint(&d->in, d->times.points.count == count);
    if (d->in.failed) {
        return TC_OK;
    }
    TC_TRY(TC_RESERVE(&d->reader->numbers, count));
    TC_ASSERT(d->reader->numbers.items != NULL);
    if (!shares) {
        d->times = (shared_times){.points.count = count, .encoded = d->in};
    }
    if (is_wanted(d->bounds, column)) {
        TC_TRY(d->times.is_decoded ? TC_OK : take_times(d, shares ? &d->times.encoded : &d->in));
        return take_column(d, column);
    }
    if (!shares) {
        tc_intpack_skip(&d->in, count);
    }
    skip_values(&d->in, count, d->reader->numbers.items);
    return TC_OK;
}

/* ---- Rows ---- */

/* After its first column and the zero. Gives its width. */
static tc_status take_row(tc_cursor *in, const tc_codec_bounds *bounds, size_t first,
                          int64_t *row_ns, size_t *width, tc_columnar *table)
{
    *width = tc_cursor_varint(in, bounds->end_column - first);
    *row_ns = (int64_t)((uint64_t)*row_ns + (uint64_t)tc_cursor_svarint(in, INT64_MIN, INT64_MAX));
    tc_cursor_require(in, *width > 0 && tc_range_has(bounds->times, *row_ns));
    for (size_t column = first; column < first + *width && !in->failed; column++) {
        int form = (int)tc_cursor_varint(in, TC_CODEC_ROW_RAW);
        int64_t number = form == TC_CODEC_ROW_RAW ? (int64_t)tc_cursor_u64(in)
                                                  : tc_unzigzag(tc_cursor_varint(in, UINT64_MAX));
        tc_points *points = &table->columns[column];
        if (in->failed || !is_wanted(bounds, column)) {
            continue;
        }
        if (points->count == points->capacity) {
            TC_TRY(tc_points_reserve(points, 1));
        }
        tc_points_push(points, *row_ns,
                       form == TC_CODEC_ROW_INTEGER ? tc_value_int(number)
                       : form == TC_CODEC_ROW_RAW
                           ? tc_value_from_bits(TC_TYPE_DOUBLE, number)
                           : tc_value_double(tc_number_unscale(number, form)));
    }
    return TC_OK;
}

tc_status tc_codec_read(tc_codec_reader *reader, tc_bytes encoded, const tc_codec_bounds *bounds,
                        tc_columnar *table)
{
    decoding d = {reader, bounds, table, .in = tc_cursor_over(encoded)};
    tc_cursor *in = &d.in;
    TC_TRY(tc_format_read(in, "a chunk", TC_CODEC_FORMAT));
    TC_TRY(tc_columnar_widen(table, bounds->end_column));
    int64_t row_ns = 0;
    size_t next_column = bounds->first_column, room = TC_MAX_WINDOW_POINTS;
    while (!in->failed && in->rest.len > 0) {
        size_t column = tc_cursor_varint(in, TC_MAX_COLUMNS), count = tc_cursor_varint(in, room);
        if (!tc_cursor_require(in, column >= next_column && column < bounds->end_column)) {
            break;
        }
        if (count == 0) {
            TC_TRY(take_row(in, bounds, column, &row_ns, &count, table));
            tc_cursor_require(in, count <= room);
            next_column = column + count;
        } else {
            TC_TRY(take_or_skip_column(&d, column, count));
            next_column = column + 1;
        }
        room -= TC_MIN(count, room);
    }
    return in->failed ? TC_FAIL(TC_ERR_VERIFY, "a chunk is malformed") : TC_OK;
}

void tc_codec_reader_free(tc_codec_reader *reader)
{
    TC_VEC_FREE(&reader->times);
    TC_VEC_FREE(&reader->numbers);
}

tc_status tc_codec_decode(tc_bytes encoded, const tc_codec_bounds *bounds, tc_columnar *table)
{
    tc_codec_reader reader = {0};
    tc_status status = tc_codec_read(&reader, encoded, bounds, table);
    tc_codec_reader_free(&reader);
    return status;
}
