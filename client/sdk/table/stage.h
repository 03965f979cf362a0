/* stage: takes streams from one stage (client/core/stream/move.h) to another, in one commit to each
 * container. A container whose last stream is deleted gets a tombstone. */
#ifndef TC_CLIENT_SDK_TABLE_STAGE_H
#define TC_CLIENT_SDK_TABLE_STAGE_H

#include "client/sdk/session/stream.h"

typedef struct {
    tc_location at; /* it borrows the container */
    /* It is applied only to a stream with this name and this stage. LEAVING stands for MOVED too,
     * and both must be of the move whose id is in `to`. */
    const char *name;
    tc_move_stage from;
    uint64_t definition_number; /* and if this is not 0, under that definition */
    int64_t dead_at_ns;         /* and if this is not 0, only if it is past its retention by then */
    bool only_if_leaving;       /* and not if it has moved */
    tc_move to;

    tc_move_stage found; /* the stage that it had */
    bool is_applied;
    tc_status failure; /* of its container's commit */
} tc_stage_change;

typedef TC_VEC(tc_stage_change) tc_stage_changes;

typedef struct {
    bool unless_backup_runs; /* else the commits fail with TC_ERR_INCOMPLETE */
    bool reclaim;
} tc_stage_options;

/* Returns the first failure. A container that fails does not hold up the others. */
TC_MUST_CHECK tc_status tc_stage_changes_run(tc_client *client, tc_stage_changes *changes,
                                             tc_stage_options options);

#endif
