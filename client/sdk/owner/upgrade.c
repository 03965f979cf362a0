/* upgrade: takes a stream to the newest format. */
#include "client/sdk/owner/amend.h"

static tc_status raise_format(void *context, const tc_state *state, tc_arena *arena,
                              tc_stream_config *config, bool *changed)
{
    (void)context, (void)state, (void)arena;
    *changed = config->format < TC_STREAM_FORMAT;
    config->format = TC_STREAM_FORMAT;
    return TC_OK;
}

tc_status tc_stream_upgrade(tc_stream *stream)
{
    TC_TRY(tc_stream_amend(stream, raise_format, NULL));
    return tc_stream_publish(stream); /* which tags every run */
}
