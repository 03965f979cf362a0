/* table_layout: which streams may share a table, and with what window. It does no I/O.
 *
 * A stream's *settings* are the stream config that it would have if it stood alone. A table has its
 * residents' settings, but its windows may be a multiple of theirs: a window costs 225 bytes for
 * each column, which is more than an hour's points of a slow or a constant one. */
#ifndef TC_CLIENT_CORE_WRITE_TABLE_LAYOUT_H
#define TC_CLIENT_CORE_WRITE_TABLE_LAYOUT_H

#include "base/clock.h"
#include "client/core/stream/state.h"

/* The lengths that tables' windows come closest to. */
#define TC_LONG_TABLE_WINDOW_NS (24 * 3600 * TC_NS_PER_S)
#define TC_USUAL_TABLE_WINDOW_NS (6 * 3600 * TC_NS_PER_S)

enum {
    /* A correction rewrites a window's digests for all columns, so tables stay this narrow. Their
     * residents may gain columns up to twice that. */
    TC_TABLE_COLUMNS = 1024,
    /* For the longest windows, so that a point every 15 s in each column fits. */
    TC_LONG_TABLE_COLUMNS = 256,
    /* The points that a table's window is laid out for. It is laid out anew at twice that. */
    TC_TABLE_WINDOW_POINTS = 3 << 19
};

/* Copies a stream's or a table's stream config as settings, which borrow from it. */
TC_MUST_CHECK tc_status tc_table_layout_settings(const tc_stream_config *config,
                                                 tc_stream_config *settings);

/* Makes settings the stream config of a table. */
void tc_table_layout_apply(tc_period window, tc_stream_config *settings);

/* Whether a stream with this stream config could lie in a table. */
bool tc_table_layout_admits(const tc_stream_config *config);

/* Whether streams with these two stream configs, either of which may be a table's, could share one.
 */
bool tc_table_layout_agrees(const tc_stream_config *a, const tc_stream_config *b);

/* Whether its grants and retention work with such windows as with the nominal ones. */
bool tc_table_layout_allows(const tc_stream_config *config, tc_period window);

/* The longest window that is allowed, up to a length; at least the nominal one. */
tc_period tc_table_layout_window(const tc_stream_config *config, int64_t longest_ns);

/* The same for columns that each get so many points in a nanosecond. */
tc_period tc_table_layout_window_for(const tc_stream_config *config, double points_per_ns);

#endif
