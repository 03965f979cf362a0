/* view: adds a view to a stream that may already have data. It does no I/O. */
#ifndef TC_CLIENT_CORE_WRITE_VIEW_H
#define TC_CLIENT_CORE_WRITE_VIEW_H

#include "client/core/write/draft.h"

/* Finds the view that matches `wanted` exactly, or appends it to the stream config. The stream
 * config borrows the column masks. */
TC_MUST_CHECK tc_status tc_view_choose(const tc_state *state, tc_series wanted,
                                       tc_stream_config *config, uint32_t *series);

/* Marks as pending, in each view that a draft's new definition adds, every bucket with data. */
TC_MUST_CHECK tc_status tc_view_fill_new(tc_draft *draft);

/* Whether a bucket of a view can be built from what the other series still hold. */
bool tc_view_can_build(const tc_state *state, const tc_series *view, int64_t bucket);

/* A view's list of these columns, in the arena; empty for no names. */
TC_MUST_CHECK tc_status tc_view_list_columns(const tc_state *state, const char *const *names,
                                             size_t count, tc_arena *arena, tc_bytes *masks);

#endif
