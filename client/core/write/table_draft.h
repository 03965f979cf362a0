/* table_draft: what a draft does only to a table: its residents, and its open windows. */
#ifndef TC_CLIENT_CORE_WRITE_TABLE_DRAFT_H
#define TC_CLIENT_CORE_WRITE_TABLE_DRAFT_H

#include "client/core/write/draft.h"

/* A copy of the next version's residents to change and set. Free it; it borrows the names. */
TC_MUST_CHECK tc_status tc_table_draft_copy_residents(const tc_draft *draft,
                                                      tc_residents *residents);
TC_MUST_CHECK tc_status tc_table_draft_set_residents(tc_draft *draft, uint64_t revision,
                                                     const tc_residents *residents);

/* Marks columns that have no points left as deleted. Those of deleted residents lose their names.
 */
TC_MUST_CHECK tc_status tc_draft_delete_columns(tc_draft *draft, const tc_column_set *columns);

/* The next version's open window with this number, which is made if need be. It lasts until the
 * draft opens or drops another. */
TC_MUST_CHECK tc_status tc_table_draft_open(tc_draft *draft, int64_t window, tc_open_window **open);
TC_MUST_CHECK tc_status tc_table_draft_drop_open(tc_draft *draft, tc_range windows);

TC_MUST_CHECK tc_status tc_table_draft_add_segment(tc_draft *draft, tc_open_window *open,
                                                   const tc_columnar *points);
TC_MUST_CHECK tc_status tc_table_draft_drop_segments(tc_draft *draft, tc_open_window *open);

/* A block is begun, given each group's points, and then put in place of blocks [first, end). Its
 * number is even and new; a second block of one window and commit takes the next. */
tc_window_block tc_table_draft_begin_block(const tc_draft *draft);
TC_MUST_CHECK tc_status tc_table_draft_add_piece(tc_draft *draft, tc_open_window *open,
                                                 tc_window_block *block, const tc_columnar *points,
                                                 uint32_t group);
TC_MUST_CHECK tc_status tc_table_draft_put_block(tc_draft *draft, tc_open_window *open,
                                                 const tc_window_block *block, size_t first,
                                                 size_t end);

#endif
