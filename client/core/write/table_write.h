/* table_write: the part of the write planner that is for tables (client/core/stream/open_window.h).
 *
 * The newest window that is not future-dated is open. So is the one before it for a while, since
 * senders cross a border at different moments. Points for those are appended unread, and any other
 * window is rewritten. */
#ifndef TC_CLIENT_CORE_WRITE_TABLE_WRITE_H
#define TC_CLIENT_CORE_WRITE_TABLE_WRITE_H

#include "client/core/write/write.h"

/* Adds the windows of the next commit to the write. */
TC_MUST_CHECK tc_status tc_table_write_plan(tc_write *write, const tc_state *state,
                                            const tc_write_input *intake, tc_asks *asks);

/* Builds one of them from its share of the intake, and gives the times that differ from before. */
TC_MUST_CHECK tc_status tc_table_write_window(tc_write *write, const tc_write_input *intake,
                                              int64_t window, const tc_columnar *fresh,
                                              tc_salts *salts, tc_source *source, tc_draft *draft,
                                              tc_range *changed);

#endif
