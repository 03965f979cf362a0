/* write: the write planner. It turns queued points into a commit, earliest windows first, reading
 * and rewriting the windows that already hold data. It does no I/O.
 *
 * The newest window that is not future-dated is the tail: points for it are appended unread.
 * table_write.h has what differs in a table. */
#ifndef TC_CLIENT_CORE_WRITE_WRITE_H
#define TC_CLIENT_CORE_WRITE_WRITE_H

#include "client/core/read/fetch.h"
#include "client/core/write/draft.h"

typedef struct {
    const char *name;
    tc_points points; /* in order of time */
    uint32_t resident;
    uint32_t number; /* one more than its number in the input's `numbered_in`; 0 if unknown */
    bool is_boolean;
    const char *unit; /* NULL to leave it as it is */
} tc_intake_column;

typedef struct {
    const tc_intake_column *columns;
    size_t column_count;
    tc_range times; /* only these are written */
    int64_t now_ns;
    bool bulk;    /* compare every point with what is stored, so keep no tail */
    bool closing; /* keep no tail in a window that has ended */

    /* These save passes over a thousand columns with a point each, and may be left zero. */
    tc_range span; /* of all the points */
    size_t point_count;
    const tc_columns *numbered_in;
} tc_write_input;

/* Zeroed, it is ready. */
typedef struct {
    tc_selection selection;
    TC_VEC(int64_t) windows;
    int64_t newest; /* the last window with points that are not future-dated */
    int64_t open;   /* the window that is to be the tail */
    bool appends;   /* to the tail, without reading it */
    int64_t folded; /* a tail that is to become a record */

    /* In a table. */
    int64_t newest_ns, closed_before;
    tc_column_set touched; /* where any window is rewritten */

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

/* Makes records of the windows before this one that are open. */
TC_MUST_CHECK tc_status tc_write_plan_closing(const tc_state *state, int64_t before, tc_asks *asks);
TC_MUST_CHECK tc_status tc_write_build_closing(int64_t before, tc_salts *salts, tc_source *source,
                                               tc_draft *draft);

/* The span of the intake's points within some times, and their number. */
tc_range tc_intake_span(const tc_write_input *intake, tc_range times, size_t *count);

/* The time of the last point that is not future-dated, or TC_TIME_MIN. */
int64_t tc_intake_newest(const tc_write_input *intake);

#endif
