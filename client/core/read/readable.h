/* readable: how much of a stream's time its holder can ask about, given grants and decay. */
#ifndef TC_CLIENT_CORE_READ_READABLE_H
#define TC_CLIENT_CORE_READ_READABLE_H

#include "client/core/stream/resident.h"
#include "client/core/stream/state.h"

/* A reader's current grants, or just its resolution grants, in turn; NULL starts, and ends. */
const tc_grant_terms *tc_readable_next_grant(const tc_state *state, const tc_grant_terms *after);
const tc_grant_terms *tc_readable_next_resolution(const tc_state *state,
                                                  const tc_grant_terms *after);

/* The part of a range that a grant covers; for a resolution, in whole buckets of its view. */
tc_range tc_readable_of_grant(const tc_state *state, const tc_grant_terms *grant, tc_range times);

/* The parts of a column that can be read in each of a resolution grant's buckets: its own, and
 * those of finer grants that span it. TC_MAP_MISSING stands for any column. */
uint32_t tc_readable_parts_in(const tc_state *state, const tc_grant_terms *grant, size_t column);

/* From the first time whose points the holder may read to the last. */
tc_range tc_readable_points(const tc_state *state);

/* Fails unless the holder may read the points at these times and they have not decayed; a denial
 * is of `what`. In `range`, open ends stop where the points that may be read do. */
TC_MUST_CHECK tc_status tc_readable_check_points(const tc_state *state, tc_range asked,
                                                 const char *what, tc_range *range);

typedef struct {
    tc_range limit; /* all that may be read lies within */
    tc_range data;  /* what the views say of the data that the base series cannot show the holder */
} tc_readable;

/* For a query that needs these parts of these columns. Here and below, `every` is the length of its
 * buckets, or zeroed for a total. */
tc_readable tc_readable_of(const tc_state *state, uint32_t parts, const tc_column_set *columns,
                           tc_period every);

/* The granted time around a moment, for finding the points beside a range. */
tc_range tc_readable_around(const tc_state *state, uint32_t parts, const tc_column_set *columns,
                            int64_t time_ns);

/* The parts and the columns that a query gets where it names none. */
uint32_t tc_readable_parts(const tc_state *state, tc_range times, tc_period every);
void tc_readable_columns(const tc_state *state, uint32_t parts, tc_range times, tc_period every,
                         tc_column_set *columns);

/* Moves the chosen ends, 0 for the start, inward to a border of the finest resolution that the
 * holder has there, unless it has points there. */
tc_range tc_readable_round_inward(const tc_state *state, tc_range times, const bool rounds[2]);

#endif
