/* publish: a writer's upkeep without new points, for a stream that a relay fills. */
#include "client/sdk/write/upkeep.h"

static tc_status build_nothing(tc_chore *chore, tc_source *source, tc_draft *draft)
{
    (void)chore, (void)source, (void)draft;
    return TC_OK;
}

tc_status tc_stream_publish(tc_stream *stream)
{
    tc_chore chore = {.build = build_nothing};
    return tc_chore_run(&chore, stream);
}
