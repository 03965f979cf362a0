/* column_erase: plans the commits that delete a range of time from some columns, and keep the
 * others. It rewrites the windows that have their points, and then the views from the finest on. It
 * does no I/O. A stream that stands alone must have no tail. */
#ifndef TC_CLIENT_CORE_WRITE_COLUMN_ERASE_H
#define TC_CLIENT_CORE_WRITE_COLUMN_ERASE_H

#include "client/core/read/fetch.h"
#include "client/core/write/draft.h"

/* How far the work has come. Zeroed, it has not begun. */
typedef struct {
    uint32_t series_done;
    int64_t
        offset; /* in the next series, the first window left, counted from the lowest possible */
} tc_column_erase_progress;

/* Set the first three members by name. */
typedef struct {
    tc_column_set columns;
    tc_range times;
    /* Nobody reads these columns any more, so their views need not agree with them meanwhile. */
    bool is_unread;

    tc_range revisited; /* unless it is empty, only windows and buckets that touch these times */
    tc_column_erase_progress done, built;
    uint32_t series;
    TC_VEC(int64_t) windows; /* of the next commit; none when all is done */
} tc_column_erase;

TC_MUST_CHECK tc_status tc_column_erase_plan(tc_column_erase *erase, const tc_state *state,
                                             tc_asks *asks);

/* Sets `cut_short` if it leaves answers unread. Once the commit is stored, copy `built` to `done`.
 */
TC_MUST_CHECK tc_status tc_column_erase_build(tc_column_erase *erase, tc_salts *salts,
                                              tc_source *source, tc_draft *draft, bool *cut_short);

/* The times in which a later state may have points or buckets that an earlier one lacked. */
tc_range tc_column_erase_written_since(const tc_state *earlier, const tc_state *later);

void tc_column_erase_free(tc_column_erase *erase);

#endif
