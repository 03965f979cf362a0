/* move: takes streams, with all their data, from one container to another. Their settings stay.
 *
 * A commit is atomic for one container only, so:
 *
 *   1. The source marks the stream as leaving, and names the destination. It can no longer change.
 *   2. The destination is made, as arriving and without grants.
 *   3. The data is copied (copy.h).
 *   4. The destination arrives, and gets the grants.
 *   5. The catalog counts the move, and lists the destination if that is a table.
 *   6. The source lets go: it deletes the stream, or while a backup runs only marks it as moved.
 *   7. A table deletes the data.
 *
 * Invariants:
 *
 *   1. Until step 6 the name stands for the source, and afterwards for the destination. Nobody
 * writes to either in between, so no point is lost or counted twice.
 *   2. The mark says all that is needed to go on, and each step can be repeated. Any of the owner's
 *      homes can finish a move, and a writer who meets one does.
 *   3. A move that cannot be completed is undone: the destination is deleted, and the source
 * settles.
 *   4. A backup has the data of the source or of a complete destination. After a restore, a source
 *      that finds its destination behind goes back to step 2. */
#ifndef TC_CLIENT_SDK_TABLE_MOVE_H
#define TC_CLIENT_SDK_TABLE_MOVE_H

#include "client/sdk/table/stage.h"

enum {
    /* Fewer streams than this would not be worth a table of their own. */
    TC_FEWEST_TABLE_STREAMS = 8
};

/* A mark for streams that are to share a new table. */
tc_move tc_move_to_table(tc_period window);

/* The window for a new table of a source's streams: `wanted`, unless what has decayed rules that
 * out. */
tc_period tc_move_window(const tc_state *source, tc_period wanted);

/* Moves streams. Each change needs its location, its name and the definition that was looked at;
 * and a mark from tc_move_to_table, or a zeroed one to stand alone. A stream that has changed
 * meanwhile is left out. With `may_reclaim`, where many move, it waits for the server to free their
 * space. */
TC_MUST_CHECK tc_status tc_moves_run(tc_client *client, tc_stage_changes *streams,
                                     bool may_reclaim);

/* Finishes the moves that the streams at these locations are in. With TC_MAX_RESIDENTS a location
 * stands for a whole table, whose deleted residents' data is deleted too. */
TC_MUST_CHECK tc_status tc_moves_finish(tc_client *client, const tc_location *locations,
                                        size_t count);

/* Relocates own streams, and finishes the moves that they are in. */
TC_MUST_CHECK tc_status tc_streams_settle(tc_stream *const *streams, size_t count);

#endif
