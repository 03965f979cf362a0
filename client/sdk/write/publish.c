/* publish: a writer's maintenance without new points, for a stream that a relay fills. */
#include "client/sdk/change/maintenance.h"
#include "client/sdk/table/batch.h"

static tc_status publish(void *context, const tc_batch_group *group)
{
    (void)context;
    return tc_maintenance_run(group->container);
}

tc_status tc_stream_publish(tc_stream *stream)
{
    return tc_batch_run_each(&stream, 1, publish, NULL, NULL, NULL);
}

static tc_status check_owner(tc_one_off_change *one_off, const tc_state *state, tc_asks *asks)
{
    (void)one_off, (void)asks;
    return state->definition->access == TC_ACCESS_OWNER
               ? TC_OK
               : TC_FAIL(TC_ERR_DENIED, "only the stream's owner may publish held buckets");
}

static tc_status publish_held(void *context, const tc_batch_group *group)
{
    (void)context;
    tc_one_off_change one_off = {.plan = check_owner,
                                 .build = tc_one_off_build_nothing,
                                 .maintenance.publish.releases_held = true,
                                 .tags_all = true};
    return tc_one_off_change_run(&one_off, group->container);
}

tc_status tc_stream_publish_held(tc_stream *stream)
{
    return tc_batch_run_each(&stream, 1, publish_held, NULL, NULL, NULL);
}

uint64_t tc_stream_held_buckets(tc_stream *stream)
{
    tc_state *state = tc_stream_state(stream);
    uint64_t count = tc_state_exists(state) ? tc_publish_count_held(state) : 0;
    tc_state_release(state);
    return count;
}
