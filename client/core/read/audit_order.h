/* audit_order: the order in which an audit visits a range, which comes from the manifest alone.
 *
 * Windows come in order of time. A view's published bucket comes after the last window that it
 * touches and before the next, so one window's points are enough to hold at a time. After each
 * stretch of a series' records comes the index's sum of them. */
#ifndef TC_CLIENT_CORE_READ_AUDIT_ORDER_H
#define TC_CLIENT_CORE_READ_AUDIT_ORDER_H

#include "client/core/stream/state.h"

typedef enum {
    TC_AUDIT_STEP_RECORD, /* a window of the base series, or a bucket of a view */
    TC_AUDIT_STEP_TAIL,
    TC_AUDIT_STEP_SUM, /* of the series' records since its last sum */
} tc_audit_step_kind;

typedef struct {
    tc_audit_step_kind kind;
    uint32_t series;
    tc_range windows;
    const tc_run *run; /* of a record */
} tc_audit_step;

/* How far one series has come. */
typedef struct {
    tc_range wanted, readable;
    const tc_run *run; /* of the next record; NULL after the last */
    int64_t next;
    tc_range times; /* of the next record; empty after the last */
    int64_t unsummed;
} tc_series_cursor;

/* It borrows the state, and may be copied to look ahead. */
typedef struct {
    const tc_state *state;
    tc_series_cursor cursors[TC_MAX_SERIES];
    bool has_tail, has_sum;
    tc_audit_step sum;
} tc_audit_order;

/* For these windows of the base series, and the buckets inside them that the holder may read. */
void tc_audit_order_begin(const tc_state *state, tc_range windows, tc_audit_order *order);

/* False after the last. */
bool tc_audit_order_next(tc_audit_order *order, tc_audit_step *step);

#endif
