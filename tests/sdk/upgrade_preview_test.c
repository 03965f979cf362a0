/* What a preview says of an upgrade, against what the upgrade then does. */
#include "tests/sdk/fixture.h"

#include <stdio.h>

enum {
    SMALL = 16,
    FAST = SMALL, /* the index of one with too many points */
    ODD,          /* and of one with other settings */
    STREAMS
};

Test(upgrade_preview, it_names_the_streams_that_then_move_and_commits_nothing,
     .init = start_fixture, .fini = stop_fixture)
{
    tc_stream *streams[STREAMS];
    bool would_move[STREAMS];
    for (size_t i = 0; i < STREAMS; i++) {
        char name[TC_TEXT_BYTES];
        snprintf(name, sizeof name, "s%zu", i);
        streams[i] = create_stream(&owner, name, i == ODD ? "1d" : "1h", "UTC");
        OK(write_ramp(streams[i], (ramp){"v", START, TC_NS_PER_S, i == FAST ? 3000 : 3, 1}, false));
    }
    int64_t commits = server.faulty.commits;
    /* Without the first, too few are small. */
    OK(tc_stream_preview_upgrade(streams + 1, STREAMS - 1, would_move));
    cr_assert_arr_eq(would_move, (bool[STREAMS]){0}, STREAMS - 1);
    OK(tc_stream_preview_upgrade(streams, STREAMS, would_move));
    cr_assert_eq(server.faulty.commits, commits);

    OK(tc_stream_upgrade_many(streams, STREAMS, TC_UPGRADE_INTO_TABLES, NULL, NULL));
    for (size_t i = 0; i < STREAMS; i++) {
        cr_assert_eq(would_move[i], i < SMALL, "%zu", i);
        cr_assert_eq(tc_stream_is_in_table(streams[i]), would_move[i], "%zu", i);
    }
    tc_streams_close(streams, STREAMS);
}
