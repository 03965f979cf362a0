/* move: the mark that a stream carries while it is copied from one container to another.
 * client/sdk/table/move.h has the protocol.
 *
 *   u8 stage, and unless that is settled or deleted: id, the destination's name tag, period of its
 *   windows, varint version */
#ifndef TC_CLIENT_CORE_STREAM_MOVE_H
#define TC_CLIENT_CORE_STREAM_MOVE_H

#include "base/cursor.h"
#include "client/core/stream/series.h"
#include "crypto/secret/aes.h"

/*   source       SETTLED <--> LEAVING <--> MOVED
 *                   |            |           |
 *                   +------------+-----------+--> DELETED
 *
 *   destination  ARRIVING --> SETTLED
 *
 * These numbers are stored. */
typedef enum {
    TC_SETTLED = 0,
    TC_LEAVING = 1,  /* it can be read, and not changed */
    TC_MOVED = 2,    /* its data is kept only because a backup was running */
    TC_ARRIVING = 3, /* the copy is incomplete, so nobody may use it */
    TC_DELETED = 4,
} tc_move_stage;

/* Zeroed, it is that of a settled stream. */
typedef struct {
    tc_move_stage stage;
    tc_block id;
    tc_stream_id tag;
    tc_period window; /* zeroed if the stream is to stand alone */
    uint64_t version; /* once it has moved: at which the destination was complete */
} tc_move;

/* Whether a stream at this stage is the one that its name stands for. */
static inline bool tc_stage_is_readable(tc_move_stage stage)
{
    return stage <= TC_LEAVING;
}

void tc_move_encode(const tc_move *move, tc_buf *out);
tc_move tc_move_decode(tc_cursor *in);

#endif
