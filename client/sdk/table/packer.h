/* packer: shares streams that are moving among new tables, in order. */
#ifndef TC_CLIENT_SDK_TABLE_PACKER_H
#define TC_CLIENT_SDK_TABLE_PACKER_H

#include "client/core/stream/state.h"

/* Set the window by name. */
typedef struct {
    tc_period window;
    tc_move move;
    size_t streams, columns, tables;
    double points;
} tc_packer;

/* The mark for a stream with so many columns, and so many points in a nanosecond. */
tc_move tc_packer_next(tc_packer *packer, size_t columns, double points_per_ns);

#endif
