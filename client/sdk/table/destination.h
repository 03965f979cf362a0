/* destination: steps 2 to 4 of one move (move.h), which make its destination complete. */
#ifndef TC_CLIENT_SDK_TABLE_DESTINATION_H
#define TC_CLIENT_SDK_TABLE_DESTINATION_H

#include "client/sdk/table/copy.h"

/* Takes the move as far as it can go without the catalog. `copy` needs its move, and the streams
 * that are known to be in it; it ends up with all that still are, and with its destination's
 * handle. `names` keeps what it borrows. With `waits` it leaves the work to a mover who is making
 * progress.
 *
 * Sets `is_complete` if the destination has arrived. Otherwise it never will. A failure other than
 * a passing one has given the move up too, and is kept in `why`. */
TC_MUST_CHECK tc_status tc_destination_complete(tc_client *client, tc_copy *copy, tc_arena *names,
                                                bool waits, bool *is_complete, tc_status *refusal,
                                                tc_buf *why);

/* Adds a stream to a copy, keeping those of a container together. */
TC_MUST_CHECK tc_status tc_copy_add(tc_copy *copy, tc_location from, const char *name,
                                    tc_arena *names);

/* The destination's resident with this name, or TC_MAX_RESIDENTS. `hint` is tried first. */
uint32_t tc_destination_find(const tc_state *destination, const char *name, uint32_t hint);

void tc_copy_free(tc_copy *copy);

#endif
