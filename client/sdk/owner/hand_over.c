#include "client/sdk/owner/hand_over.h"

#include "client/core/stream/timed_writer.h"
#include "client/core/write/write.h"
#include "client/sdk/change/maintenance.h"

/* The window at which the last of them starts. */
static int64_t latest_start(const tc_state *state)
{
    const tc_stream_config *config = &state->definition->config;
    int64_t start_ns = TC_TIME_MIN;
    TC_EACH (grant, &config->grants) {
        start_ns = tc_grant_is_timed(grant) && !grant->revoked ? TC_MAX(start_ns, grant->times.from)
                                                               : start_ns;
    }
    return tc_timed_first_window(config, TC_BASE_SERIES, start_ns);
}

static tc_status plan(tc_one_off_change *one_off, const tc_state *state, tc_asks *asks)
{
    (void)one_off;
    return tc_write_plan_closing(state, latest_start(state), asks);
}

static tc_status build(tc_one_off_change *one_off, tc_source *source, tc_draft *draft)
{
    return tc_write_build_closing(latest_start(draft->base), &one_off->salts, source, draft);
}

tc_status tc_hand_over(tc_stream *stream)
{
    tc_state *state = tc_stream_state(stream);
    bool is_needed = tc_state_exists(state) && latest_start(state) > -TC_MAX_WINDOW;
    tc_state_release(state);
    if (!is_needed) {
        return TC_OK;
    }
    tc_one_off_change one_off = {.plan = plan, .build = build, .tags_all = true};
    tc_location at = tc_stream_locate(stream);
    return tc_location_leave(&at, stream, tc_one_off_change_run(&one_off, at.container));
}
