/* fixture: a server and one owner, for a suite's .init and .fini. */
#ifndef TC_TESTS_SDK_FIXTURE_H
#define TC_TESTS_SDK_FIXTURE_H

#include "tests/support/service.h"

static service server;
static person owner;

static inline void start_fixture(void)
{
    service_start(&server);
    person_new(&server, &owner);
}

static inline void stop_fixture(void)
{
    person_free(&owner);
    service_stop(&server);
}

static inline size_t run_count(tc_stream *stream, uint32_t series)
{
    tc_state *state = tc_stream_state(stream);
    size_t count = tc_state_runs(state, series)->count;
    tc_state_release(state);
    return count;
}

#endif
