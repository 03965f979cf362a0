/* What a child can do with gRPC, once its parent has called a server. */
#include "tests/sdk/fixture.h"

#include <sys/wait.h>
#include <unistd.h>

Test(fork, a_child_is_told_at_once_and_its_parent_goes_on, .init = start_fixture,
     .fini = stop_fixture)
{
    tc_stream *stream = create_stream(&owner, "s", "1h", "UTC");
    pid_t child = fork();
    if (child == 0) {
        tc_client *own;
        tc_stream *again;
        bool is_told = tc_client_open(owner.identity, server.address, &own) == TC_OK;
        for (size_t i = 0; i < 2 && is_told; i++) {
            is_told = tc_stream_open(i == 0 ? own : owner.client, "s", &again) == TC_ERR_INVALID &&
                      strstr(tc_last_error(), "forked") != NULL;
        }
        tc_stream_close(stream);
        tc_client_close(owner.client);
        _exit(!is_told);
    }
    int outcome;
    cr_assert_eq(waitpid(child, &outcome, 0), child);
    cr_assert_eq(outcome, 0);
    OK(write_ramp(stream, (ramp){"v", START, MINUTE, 3, 1}, false));
    tc_stream_close(stream);
}
