/* publish: a writer's maintenance without new points, for a stream that a relay fills. */
#include "client/sdk/write/maintenance.h"

static tc_status build_nothing(tc_one_off_change *one_off, tc_source *source, tc_draft *draft)
{
    (void)one_off, (void)source, (void)draft;
    return TC_OK;
}

tc_status tc_stream_publish(tc_stream *stream)
{
    tc_one_off_change one_off = {.build = build_nothing, .tags_all = true};
    return tc_one_off_change_run(&one_off, stream);
}

static tc_status check_owner(tc_one_off_change *one_off, const tc_state *state, tc_asks *asks)
{
    (void)one_off, (void)asks;
    return state->definition->access == TC_ACCESS_OWNER
               ? TC_OK
               : TC_FAIL(TC_ERR_DENIED, "only the stream's owner may publish held buckets");
}

tc_status tc_stream_publish_held(tc_stream *stream)
{
    tc_one_off_change one_off = {.plan = check_owner,
                                 .build = build_nothing,
                                 .maintenance.publish.releases_held = true,
                                 .tags_all = true};
    return tc_one_off_change_run(&one_off, stream);
}

uint64_t tc_stream_held_buckets(tc_stream *stream)
{
    tc_state *state = tc_stream_state(stream);
    uint64_t count = tc_state_exists(state) ? tc_publish_count_held(state) : 0;
    tc_state_release(state);
    return count;
}
