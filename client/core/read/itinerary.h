/* itinerary: the order in which an audit visits a range, which comes from the manifest alone.
 *
 * Windows come in order of time. A view's published bucket comes after the last window that it
 * touches and before the next, so one window's points are enough to hold at a time. After each
 * stretch of a series' records comes the index's sum of them. */
#ifndef TC_CLIENT_CORE_READ_ITINERARY_H
#define TC_CLIENT_CORE_READ_ITINERARY_H

#include "client/core/stream/state.h"

typedef enum {
    TC_STOP_RECORD, /* a window of the base series, or a bucket of a view */
    TC_STOP_TAIL,
    TC_STOP_SUM, /* of the series' records since its last sum */
} tc_stop_kind;

typedef struct {
    tc_stop_kind kind;
    uint32_t series;
    tc_range windows;
    const tc_run *run; /* of a record */
} tc_stop;

/* How far one series has come. */
typedef struct {
    tc_range wanted, readable;
    const tc_run *run; /* of the next record; NULL after the last */
    int64_t next;
    tc_range times; /* of the next record; empty after the last */
    int64_t unsummed;
} tc_leg;

/* It borrows the state, and may be copied to look ahead. */
typedef struct {
    const tc_state *state;
    tc_leg legs[TC_MAX_SERIES];
    bool has_tail, has_sum;
    tc_stop sum;
} tc_itinerary;

/* For these windows of the base series, and the buckets inside them that the holder may read. */
void tc_itinerary_begin(const tc_state *state, tc_range windows, tc_itinerary *itinerary);

/* False after the last. */
bool tc_itinerary_next(tc_itinerary *itinerary, tc_stop *stop);

#endif
