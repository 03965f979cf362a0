#include "client/core/series.h"

uint32_t tc_series_mask(const tc_series *series, size_t columns, size_t group)
{
    size_t first = group * TC_GROUP_COLUMNS;
    size_t present = columns > first ? TC_MIN(columns - first, (size_t)TC_GROUP_COLUMNS) : 0;
    uint32_t mask = (1U << present) - 1;
    tc_bytes listed = series->column_masks;
    if (listed.len == 0) {
        return mask;
    }
    return 2 * group < listed.len
               ? mask & (listed.data[2 * group] | (uint32_t)listed.data[2 * group + 1] << 8)
               : 0;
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
    bool has = (parts & ~series->parts) == 0;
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

void tc_series_encode(const tc_series *series, tc_buf *out)
{
    tc_buf_u8(out, (uint8_t)series->grid.period.unit);
    tc_buf_varint(out, (uint64_t)series->grid.period.count);
    tc_buf_svarint(out, series->grid.origin_ns);
    tc_buf_varint(out, series->parts);
    tc_buf_blob(out, series->column_masks);
}

void tc_series_decode(tc_cursor *in, const tc_zone *zone, tc_series *series)
{
    series->grid.zone = zone;
    series->grid.period.unit = (tc_unit)tc_cursor_varint(in, TC_UNIT_MONTHS);
    series->grid.period.count = (int64_t)tc_cursor_varint(in, INT64_MAX);
    series->grid.origin_ns = tc_cursor_svarint(in, INT64_MIN, INT64_MAX);
    series->parts = (uint32_t)tc_cursor_varint(in, TC_USUAL_PARTS);
    series->column_masks = tc_cursor_blob(in);
    tc_cursor_require(in, period_fits(series->grid.period) && series->column_masks.len % 2 == 0);
}
