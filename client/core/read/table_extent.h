/* table_extent: finds the first and last points of some of a table's streams. Its manifest tells in
 * which windows those lie, so it takes one round. It does no I/O. */
#ifndef TC_CLIENT_CORE_READ_TABLE_EXTENT_H
#define TC_CLIENT_CORE_READ_TABLE_EXTENT_H

#include "client/core/read/fetch.h"

typedef struct {
    int64_t window;
    tc_column_set columns;
} tc_table_extent_window;

/* Zeroed, it is ready. */
typedef struct {
    TC_VEC(tc_table_extent_window) windows;
    tc_range *by_column; /* once it is read */
} tc_table_extent;

/* Empties it for another use, or for good. */
void tc_table_extent_free(tc_table_extent *extent);

/* Add each resident, ask, and read. */
TC_MUST_CHECK tc_status tc_table_extent_add(tc_table_extent *extent, const tc_state *state,
                                            uint32_t resident);
TC_MUST_CHECK tc_status tc_table_extent_ask(const tc_table_extent *extent, const tc_state *state,
                                            tc_asks *asks);
TC_MUST_CHECK tc_status tc_table_extent_read(tc_table_extent *extent, tc_cipher *cipher,
                                             tc_source *source);

/* From a resident's first point that may be read to just after the last. Where windows have
 * decayed, it counts whole days. */
tc_range tc_table_extent_of(const tc_table_extent *extent, const tc_state *state,
                            uint32_t resident);

#endif
