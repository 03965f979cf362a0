/* copy: the middle of a move (move.h), which gives the destination all that its sources have.
 *
 * Points are written as any writer would, so a copy can be repeated. For the time that has decayed
 * it copies windows, days and hours, and the decay marks come last. Every read checks that the
 * sources are still leaving, and every commit that nobody else has committed since before that
 * read. So a slow mover cannot write after another has finished, and after the stream has been
 * changed. */
#ifndef TC_CLIENT_SDK_TABLE_COPY_H
#define TC_CLIENT_SDK_TABLE_COPY_H

#include "client/sdk/change/guarded_change.h"

typedef struct {
    tc_location from; /* with a reference */
    const char *name;
    uint32_t to; /* its resident in the destination */
} tc_copied_stream;

typedef struct {
    tc_move move;
    TC_VEC(tc_copied_stream) streams; /* those of one container are neighbours */
    tc_stream *destination;
    uint64_t version; /* of the destination */
} tc_copy;

/* TC_ERR_CONFLICT if somebody else has taken the move further. */
TC_MUST_CHECK tc_status tc_copy_data(tc_copy *copy);

/* Gives the destination's next version the sources' marks of decay and of completeness. */
TC_MUST_CHECK tc_status tc_copy_marks(const tc_copy *copy, tc_draft *draft);

#endif
