#include "client/core/stream/series.h"

uint32_t tc_series_mask(const tc_series *series, size_t columns, size_t group)
{
    size_t first = group * TC_GROUP_COLUMNS;
    size_t present = columns > first ? TC_MIN(columns - first, (size_t)TC_GROUP_COLUMNS) : 0;
    uint32_t mask = (1U << present) - 1;
    tc_bytes listed = series->column_masks;
    if (listed.len == 0) {
        return mask;
    }
    return mask & tc_masks_at(listed, group);
}

void tc_series_columns(const tc_series *series, size_t columns, tc_column_set *set)
{
    *set = (tc_column_set){0};
    for (size_t group = 0; group < tc_group_count(columns); group++) {
        set->masks[group] = (uint16_t)tc_series_mask(series, columns, group);
    }
}

bool tc_series_has(const tc_series *series, uint32_t parts, const tc_column_set *columns)
{
    bool has = (parts & ~series->parts) == 0 &&
               (!(parts & TC_PART_HISTOGRAM) || TC_BIN_COUNT(parts) == TC_BIN_COUNT(series->parts));
    for (size_t group = 0; has && series->column_masks.len > 0 && group < TC_MAX_GROUPS; group++) {
        has = (columns->masks[group] & ~tc_series_mask(series, TC_MAX_COLUMNS, group)) == 0;
    }
    return has;
}

static bool period_fits(tc_period period)
{
    return tc_period_is_valid(period) && tc_period_nominal_ns(period) >= TC_NS_PER_MS;
}

tc_status tc_series_check_period(tc_period period)
{
    return period_fits(period)
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "a window or a resolution is at least 1ms");
}

tc_bytes tc_series_list_columns(const tc_column_set *set, uint8_t masks[2 * TC_MAX_GROUPS])
{
    size_t len = 0;
    for (size_t group = 0; group < TC_MAX_GROUPS; group++) {
        masks[2 * group] = (uint8_t)set->masks[group];
        masks[2 * group + 1] = (uint8_t)(set->masks[group] >> 8);
        len = set->masks[group] != 0 ? 2 * group + 2 : len;
    }
    return tc_bytes_at(masks, len);
}

void tc_column_set_encode(const tc_column_set *set, tc_buf *out)
{
    uint8_t masks[2 * TC_MAX_GROUPS];
    tc_buf_blob(out, tc_series_list_columns(set, masks));
}

void tc_column_set_decode(tc_cursor *in, size_t columns, tc_column_set *set)
{
    tc_bytes masks = tc_cursor_blob(in);
    tc_cursor_require(in, masks.len % 2 == 0 && masks.len <= 2 * tc_group_count(columns));
    for (size_t group = 0; group < TC_MAX_GROUPS; group++) {
        set->masks[group] = (uint16_t)tc_masks_at(masks, group);
    }
    tc_cursor_require(
        in, columns % TC_GROUP_COLUMNS == 0 ||
                set->masks[columns / TC_GROUP_COLUMNS] >> columns % TC_GROUP_COLUMNS == 0);
}

bool tc_bounds_are_valid(tc_bounds bounds)
{
    return bounds.low < bounds.high && bounds.low >= -0x1p63 && bounds.high <= 0x1p63;
}

void tc_period_encode(tc_period period, tc_buf *out)
{
    tc_buf_u8(out, (uint8_t)period.unit);
    tc_buf_varint(out, (uint64_t)period.count);
}

tc_period tc_period_decode(tc_cursor *in)
{
    tc_period period = {.unit = (tc_unit)tc_cursor_varint(in, TC_UNIT_MONTHS)};
    period.count = (int64_t)tc_cursor_varint(in, INT64_MAX);
    return tc_cursor_require(in, period.count == 0 || period_fits(period)) ? period
                                                                           : (tc_period){0};
}

void tc_series_encode(const tc_series *series, tc_buf *out)
{
    tc_period_encode(series->grid.period, out);
    tc_buf_svarint(out, series->grid.origin_ns);
    tc_buf_svarint(out, series->first);
    tc_buf_varint(out, series->parts);
    if (series->parts & TC_PART_HISTOGRAM) {
        tc_buf_u64(out, (uint64_t)tc_value_double(series->bounds.low).as.i);
        tc_buf_u64(out, (uint64_t)tc_value_double(series->bounds.high).as.i);
    }
    tc_buf_blob(out, series->column_masks);
}

void tc_series_decode(tc_cursor *in, const tc_zone *zone, tc_series *series)
{
    *series = (tc_series){.grid = {tc_period_decode(in), .zone = zone}};
    series->grid.origin_ns = tc_cursor_svarint(in, INT64_MIN, INT64_MAX);
    series->first = tc_cursor_svarint(in, -TC_MAX_WINDOW, TC_MAX_WINDOW);
    series->parts = (uint32_t)tc_cursor_varint(in, UINT32_MAX);
    uint32_t bins = TC_BIN_COUNT(series->parts);
    if (series->parts & TC_PART_HISTOGRAM) {
        series->bounds.low = tc_value_from_bits(TC_TYPE_DOUBLE, (int64_t)tc_cursor_u64(in)).as.d;
        series->bounds.high = tc_value_from_bits(TC_TYPE_DOUBLE, (int64_t)tc_cursor_u64(in)).as.d;
        tc_cursor_require(in,
                          tc_bounds_are_valid(series->bounds) && bins >= 1 && bins <= TC_MAX_BINS);
    }
    series->column_masks = tc_cursor_blob(in);
    tc_cursor_require(
        in, series->grid.period.count > 0 && series->column_masks.len % 2 == 0 &&
                (series->parts & 0xffff & ~(uint32_t)(TC_DIGEST_PARTS | TC_SUMMARY_PARTS)) == 0);
}
