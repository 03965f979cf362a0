/* write: the write planner. It turns queued points into a commit, earliest windows first, reading
 * and rewriting the windows that already hold data. It does no I/O.
 *
 * The newest window that is not future-dated is the tail: points for it are appended unread. */
#ifndef TC_CLIENT_CORE_WRITE_WRITE_H
#define TC_CLIENT_CORE_WRITE_WRITE_H

#include "client/core/read/fetch.h"
#include "client/core/write/draft.h"

typedef struct {
    const char *name;
    tc_points points; /* in order of time */
} tc_intake_column;

typedef struct {
    const tc_intake_column *columns;
    size_t column_count;
    tc_range times; /* only these are written */
    int64_t now_ns;
    bool bulk;    /* compare every point with what is stored, so keep no tail */
    bool closing; /* keep no tail in a window that has ended */
} tc_write_input;

/* Zeroed, it is ready. */
typedef struct {
    tc_selection selection;
    TC_VEC(int64_t) windows;
    int64_t newest; /* the last window with points that are not future-dated */
    int64_t open;   /* the window that is to be the tail */
    bool appends;   /* to the tail, without reading it */
    int64_t folded; /* a tail that is to become a record */

    /* What building came to. */
    int64_t until_ns;
    bool cut_short; /* some answers were left unread */
    tc_tally tally;
} tc_write;

/* Plans the next commit. There is nothing to do if that has no windows. */
TC_MUST_CHECK tc_status tc_write_plan(tc_write *write, const tc_state *state,
                                      const tc_write_input *intake, tc_asks *asks);
TC_MUST_CHECK tc_status tc_write_build(tc_write *write, const tc_write_input *intake,
                                       tc_salts *salts, tc_source *source, tc_draft *draft);
void tc_write_free(tc_write *write);

/* Makes the tail a record, from the answers to tc_fetch_ask_window for its window. */
TC_MUST_CHECK tc_status tc_write_fold_tail(const tc_selection *selection, tc_salts *salts,
                                           tc_source *source, tc_draft *draft);

/* The time of the last point that is not future-dated, or TC_TIME_MIN. */
int64_t tc_intake_newest(const tc_write_input *intake);

#endif
