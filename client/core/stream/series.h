/* series: one way of cutting a stream into records. Series 0 holds the points; the others are
 * views, which hold some statistics of some columns for each bucket. A series never changes.
 *
 *   period, svarint origin, svarint first bucket, varint parts, with a histogram its bounds as two
 *   u64 doubles, and a blob of a u16 mask for each column group, which is empty for "every column,
 *   present and future" */
#ifndef TC_CLIENT_CORE_STREAM_SERIES_H
#define TC_CLIENT_CORE_STREAM_SERIES_H

#include "base/cursor.h"
#include "client/core/values/aggregate.h"
#include "proto/api/structs.h"

enum {
    TC_BASE_SERIES = 0,
    TC_MAX_SERIES = 64,
    TC_MAX_GROUPS = TC_MAX_COLUMNS / TC_GROUP_COLUMNS
};

/* A set of columns, as a mask for each group. Zeroed, it is empty. */
typedef struct {
    uint16_t masks[TC_MAX_GROUPS];
} tc_column_set;

typedef struct {
    tc_grid grid;
    uint32_t parts;
    tc_bytes column_masks;
    tc_bounds bounds; /* of a histogram */
    int64_t first;    /* earlier buckets had decayed when the view was made */
} tc_series;

static inline size_t tc_group_count(size_t columns)
{
    return (columns + TC_GROUP_COLUMNS - 1) / TC_GROUP_COLUMNS;
}

static inline void tc_column_set_add(tc_column_set *set, size_t column)
{
    set->masks[column / TC_GROUP_COLUMNS] |= (uint16_t)(1U << column % TC_GROUP_COLUMNS);
}

static inline void tc_column_set_put(tc_column_set *set, size_t column, bool has)
{
    unsigned bit = 1U << column % TC_GROUP_COLUMNS, mask = set->masks[column / TC_GROUP_COLUMNS];
    set->masks[column / TC_GROUP_COLUMNS] = (uint16_t)(has ? mask | bit : mask & ~bit);
}

static inline bool tc_column_set_has(const tc_column_set *set, size_t column)
{
    return set->masks[column / TC_GROUP_COLUMNS] >> column % TC_GROUP_COLUMNS & 1;
}

/* Each 16 bits of a list of masks, which may end early. */
static inline uint32_t tc_masks_at(tc_bytes masks, size_t group)
{
    return 2 * group + 1 < masks.len
               ? masks.data[2 * group] | (uint32_t)masks.data[2 * group + 1] << 8
               : 0;
}

/* Which of a group's columns the series stores while the stream has this many. */
uint32_t tc_series_mask(const tc_series *series, size_t columns, size_t group);

/* All of them. */
void tc_series_columns(const tc_series *series, size_t columns, tc_column_set *set);

/* Whether it stores these parts of these columns. */
bool tc_series_has(const tc_series *series, uint32_t parts, const tc_column_set *columns);

/* TC_ERR_INVALID unless records can be this long. */
TC_MUST_CHECK tc_status tc_series_check_period(tc_period period);

/* The masks of a set, which they borrow, as a series lists them. */
tc_bytes tc_series_list_columns(const tc_column_set *set, uint8_t masks[2 * TC_MAX_GROUPS]);

/* The same as a blob, of up to `columns` columns. */
void tc_column_set_encode(const tc_column_set *set, tc_buf *out);
void tc_column_set_decode(tc_cursor *in, size_t columns, tc_column_set *set);

bool tc_bounds_are_valid(tc_bounds bounds);

/* A count of zero stands for no period. */
void tc_period_encode(tc_period period, tc_buf *out);
tc_period tc_period_decode(tc_cursor *in);

void tc_series_encode(const tc_series *series, tc_buf *out);

/* The series borrows the cursor's bytes. */
void tc_series_decode(tc_cursor *in, const tc_zone *zone, tc_series *series);

#endif
