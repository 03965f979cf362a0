/* regroup: lays a table's streams out anew, once their pace or their width is known and does not
 * suit it. A fast or a wide stream goes to stand alone, and the others get tables with a window
 * that fits.
 *
 * That copies all their data. So it is done for a poor fit only while a table is young, and later
 * only for a window or a width that is near its limit. */
#ifndef TC_CLIENT_SDK_TABLE_REGROUP_H
#define TC_CLIENT_SDK_TABLE_REGROUP_H

#include "client/core/write/write.h"
#include "client/sdk/session/stream.h"

/* Whether to look closer before this write. It takes no time in proportion to the table. */
bool tc_regroup_may_help(const tc_state *state, size_t new_columns, size_t new_points);

/* Looks closer, and sets `has_moved` if it moves any stream. With `must`, which is for a write that
 * was too large for the table, it always does. */
TC_MUST_CHECK tc_status tc_regroup(tc_stream *table, const tc_write_input *intake, bool must,
                                   bool *has_moved);

#endif
