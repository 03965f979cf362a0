#include "client/gateway/core/connections.h"
#include "tests/support/check.h"

#include <sys/socket.h>
#include <unistd.h>

enum {
    PLACES = 8
};

static tc_connections connections = {.max = PLACES};
static tc_connection *opened[PLACES + 2];
static int ends[PLACES + 2][2];
static size_t count;

static void open_at(int64_t now_ms, bool is_trusted, tc_connection_stage stage)
{
    cr_assert_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends[count]), 0);
    OK(tc_connections_add(&connections, ends[count][0], now_ms, &opened[count]));
    tc_connection_enter(opened[count], stage, now_ms);
    if (is_trusted) {
        tc_connection_trust(opened[count]);
    }
    count++;
}

/* An x for each one that its client sees closed. */
static const char *closed(void)
{
    static char text[PLACES + 3];
    for (size_t i = 0; i < count; i++) {
        text[i] = read(ends[i][1], &(char){0}, 1) == 0 ? 'x' : '.';
    }
    return text;
}

static const char *closed_at(int64_t now_ms)
{
    tc_connections_expire(&connections, now_ms);
    return closed();
}

static void close_all(void)
{
    for (size_t i = 0; i < count; i++) {
        tc_connections_remove(&connections, opened[i]);
        close(ends[i][0]);
        close(ends[i][1]);
    }
    TC_VEC_FREE(&connections.all);
}

TestSuite(connections, .fini = close_all);

Test(connections, each_stage_has_its_deadline)
{
    for (tc_connection_stage stage = 0; stage < TC_CONNECTION_STAGES; stage++) {
        open_at(0, true, stage);
    }
    open_at(0, true, TC_CONNECTION_IDLE);
    tc_connection_note_first_line(opened[0], 9000);
    cr_expect_str_eq(closed_at(10000), "......");
    cr_expect_str_eq(closed_at(10001), "x.....");
    tc_connection_note_first_line(opened[5], 25000);
    cr_expect_str_eq(closed_at(30001), "xx....");
    cr_expect_str_eq(closed_at(35001), "xx...x");
    cr_expect_str_eq(closed_at(130000), "xx...x");
    cr_expect_str_eq(closed_at(130001), "xx..xx");
    cr_expect_eq(tc_counter_value(&connections.timed_out), 4);
}

Test(connections, a_body_must_keep_its_rate_and_saves_up_no_time)
{
    for (size_t i = 0; i < 3; i++) {
        open_at(0, true, TC_CONNECTION_BODY);
    }
    tc_connection_note_body(opened[2], 30 << 20, 0);
    for (int64_t now_ms = 1000; now_ms < 600000; now_ms += 1000) {
        tc_connection_note_body(opened[0], 1100, now_ms);
        tc_connection_note_body(opened[1], 1000, now_ms);
        tc_connection_note_body(opened[2], 1, now_ms);
        cr_assert_str_eq(closed_at(now_ms), now_ms <= 30000 ? "..." : ".xx");
    }
}

Test(connections, strangers_give_way_first_then_the_idle_then_the_slow)
{
    static const char *const steps[] = {"....x...", "....xx..", "...xxx..",
                                        "..xxxx..", ".xxxxx..", ".xxxxx.."};
    open_at(0, true, TC_CONNECTION_ANSWERING);
    open_at(1, true, TC_CONNECTION_SENDING);
    open_at(3, true, TC_CONNECTION_IDLE);
    open_at(2, true, TC_CONNECTION_IDLE);
    open_at(4, false, TC_CONNECTION_BODY);
    open_at(5, false, TC_CONNECTION_HEAD);
    open_at(19000, true, TC_CONNECTION_BODY);
    cr_expect(tc_connections_make_room(&connections, 20000));
    open_at(19500, false, TC_CONNECTION_HEAD);
    cr_expect_str_eq(closed(), "........");
    for (size_t i = 0; i < TC_COUNT(steps); i++) {
        tc_connections_displace(&connections, 20000);
        cr_expect_str_eq(closed(), steps[i]);
    }
}

Test(connections, a_flood_waits_for_its_own_and_closes_no_trusted_one)
{
    for (size_t i = 0; i < PLACES; i++) {
        open_at((int64_t)i, i < PLACES / 2, TC_CONNECTION_IDLE);
    }
    cr_expect_not(tc_connections_make_room(&connections, 999));
    cr_expect(tc_connections_make_room(&connections, 2000));
    open_at(2000, false, TC_CONNECTION_HEAD);
    cr_expect(tc_connections_make_room(&connections, 2000));
    open_at(2000, false, TC_CONNECTION_HEAD);
    /* Too many have yet to end. */
    cr_expect_not(tc_connections_make_room(&connections, 2000));
    cr_expect_str_eq(closed(), "....xx....");
}
