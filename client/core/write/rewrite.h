/* rewrite: stores one window of the base series afresh, a column group at a time. Groups that a
 * change does not touch keep their chunks, and get only new digests and summaries. It does no I/O.
 *
 * The window may be empty, have records, or be a table's open one. It must not be a tail. */
#ifndef TC_CLIENT_CORE_WRITE_REWRITE_H
#define TC_CLIENT_CORE_WRITE_REWRITE_H

#include "client/core/read/fetch.h"
#include "client/core/write/draft.h"

typedef struct {
    int64_t window;
    /* The stored columns that change. A new column changes the last stored group. */
    const tc_column_set *touched;
    const tc_columnar *fresh; /* points to overlay, by the draft's column numbers; may be NULL */
    tc_range erased;          /* the times to delete from the touched columns */
    bool opens;               /* it is to be a table's open window, and else records */
} tc_rewrite;

/* It does not look at `fresh`. */
TC_MUST_CHECK tc_status tc_rewrite_ask(const tc_rewrite *rewrite, const tc_state *state,
                                       tc_asks *asks);

/* Adds to `tally`, and gives the times at which anything differs. It withdraws no bucket. */
TC_MUST_CHECK tc_status tc_rewrite_build(const tc_rewrite *rewrite, tc_salts *salts,
                                         tc_source *source, tc_draft *draft, tc_tally *tally,
                                         tc_range *changed);

#endif
