#include "proto/rpc/fixture.h"
#include "proto/rpc/message.h"
#include "proto/timecrypt/v1/timecrypt.pb-c.h"

#include <stdlib.h>

#define ECHO "/test/Echo"
#define RESERVED "/test/Reserved"
#define HOLD "/test/Hold"
#define HEALTH "/grpc.health.v1.Health/Check"
#define MIB ((size_t)1 << 20)

TestSuite(rpc, .timeout = 120);

static const char *const reserved[] = {RESERVED, NULL};
static char address[ADDRESS_BYTES];
static tc_rpc_server *server;
static tc_channel *channel;

/* Decodes a request, says so, and keeps it until the client goes. */
static tc_status hold(tc_call *call)
{
    tc_arena arena = {0};
    void *request;
    tc_status status = tc_message_expect(call, &timecrypt__v1__read_response__descriptor,
                                         TC_ERR_INVALID, &arena, &request);
    TC_THEN(status, tc_call_send(call, tc_bytes_text("held"), false));
    while (status == TC_OK && !tc_call_wait_for_end(call, 100)) {
    }
    tc_arena_free(&arena);
    return status;
}

static tc_status handle(void *context, tc_call *call)
{
    (void)context;
    if (tc_bytes_equal(tc_call_method(call), tc_bytes_text(HOLD))) {
        return hold(call);
    }
    for (;;) {
        tc_bytes message;
        bool ended;
        TC_TRY(tc_call_receive(call, &message, &ended));
        if (ended) {
            return TC_OK;
        }
        TC_TRY(tc_call_send(call, message, false));
    }
}

static void start(tc_rpc_listener listener, const tc_rpc_credentials *tls)
{
    int port;
    if (address[0] == '\0') {
        free_address(address);
    }
    listener.address = address;
    listener.inner = true;
    OK(tc_rpc_server_start(&listener, handle, NULL, &server, &port));
    if (channel == NULL) {
        OK(tc_channel_open_inner(address, tls, &channel));
    }
}

static void stop(void)
{
    tc_channel_close(channel);
    tc_rpc_server_stop(server);
}

static tc_status await_answer(tc_call *call)
{
    tc_bytes message;
    bool ended;
    TC_TRY(tc_call_receive(call, &message, &ended));
    cr_assert(!ended);
    return TC_OK;
}

static tc_status echo(tc_call *call, size_t bytes)
{
    static const uint8_t zeroes[TC_RPC_MAX_MESSAGE_BYTES];
    TC_TRY(tc_call_send(call, tc_bytes_at(zeroes, bytes), false));
    return await_answer(call);
}

static tc_call *open_call(tc_channel *on, const char *method)
{
    tc_call *call;
    OK(tc_call_start(on, method, NULL, 3600000, &call));
    return call;
}

static tc_status try_once(tc_channel *on, const char *method, size_t bytes)
{
    tc_call *call = open_call(on, method);
    tc_status status = echo(call, bytes);
    tc_call_free(call);
    return status;
}

Test(rpc, a_call_goes_on_if_its_channel_is_closed_before_it_has_connected)
{
    tc_channel *fresh;
    start((tc_rpc_listener){0}, NULL);
    OK(tc_channel_open(address, false, NULL, &fresh));
    tc_call *call = open_call(fresh, ECHO);
    tc_channel_close(fresh);
    tc_call_set_timeout(call, 20000);
    OK(echo(call, 1));
    tc_call_free(call);
    stop();
}

/* A request of about that size, all in one field that the server does not know. */
static tc_status ask_to_hold(size_t bytes, tc_call **call)
{
    tc_buf request = {0};
    tc_buf_u8(&request, 13 << 3 | 2);
    tc_buf_varint(&request, bytes - 8);
    memset(tc_buf_extend(&request, bytes - 8), 1, bytes - 8);
    *call = open_call(channel, HOLD);
    tc_status status = tc_message_send_packed(*call, tc_buf_view(&request), true);
    tc_buf_free(&request);
    return TC_THEN(status, await_answer(*call));
}

Test(rpc, members_need_a_certificate_of_the_cluster)
{
    static certificates ours, theirs;
    make_certificates(&ours);
    make_certificates(&theirs);
    start((tc_rpc_listener){.certificate = ours.certificate,
                            .key = ours.key,
                            .client_roots = ours.certificate},
          &ours.tls);
    OK(try_once(channel, ECHO, 1));
    const tc_rpc_credentials bad[] = {{ours.certificate, NULL, NULL},
                                      {ours.certificate, theirs.certificate, theirs.key},
                                      {theirs.certificate, ours.certificate, ours.key}};
    for (size_t i = 0; i <= TC_COUNT(bad); i++) {
        tc_channel *other;
        OK(tc_channel_open_inner(address, i < TC_COUNT(bad) ? &bad[i] : NULL, &other));
        EXPECT_STATUS(TC_ERR_UNAVAILABLE, try_once(other, ECHO, 1));
        tc_channel_close(other);
    }
    stop();
}

Test(rpc, a_channel_outlasts_its_server_on_a_unix_socket)
{
    char directory[SCRATCH_PATH_BYTES];
    scratch_directory(directory);
    cr_assert_eq(chdir(directory), 0);
    snprintf(address, sizeof address, "unix:socket");
    start((tc_rpc_listener){0}, NULL);
    OK(try_once(channel, ECHO, 1));
    tc_rpc_server_stop(server);
    for (int i = 0; i < 100; i++) {
        EXPECT_STATUS(TC_ERR_UNAVAILABLE, try_once(channel, ECHO, 1));
        tc_clock_sleep_ms(20);
    }
    start((tc_rpc_listener){0}, NULL);
    int64_t since_ms = tc_clock_monotonic_ms();
    EVENTUALLY(try_once(channel, ECHO, 1) == TC_OK);
    fprintf(stderr, "reconnected in %d ms\n", (int)(tc_clock_monotonic_ms() - since_ms));
    stop();
}

Test(rpc, an_idle_call_lasts_until_its_peer_falls_silent)
{
    free_address(address);
    pid_t child = fork_child();
    if (child == 0) {
        int port;
        tc_rpc_listener listener = {.address = address, .inner = true};
        if (tc_rpc_server_start(&listener, handle, NULL, &server, &port) == TC_OK) {
            tc_clock_sleep_ms(3600000);
        }
        _exit(1);
    }
    OK(tc_channel_open_inner(address, NULL, &channel));
    EVENTUALLY(try_once(channel, ECHO, 1) == TC_OK);
    tc_call *call = open_call(channel, ECHO);
    OK(echo(call, 1));
    tc_clock_sleep_ms(7000);
    OK(echo(call, 1));

    pause_child(child);
    int64_t paused_ms = tc_clock_monotonic_ms();
    EXPECT_STATUS(TC_ERR_UNAVAILABLE, echo(call, 1));
    tc_call_free(call);
    int64_t noticed_ms = tc_clock_monotonic_ms();
    EXPECT_STATUS(TC_ERR_UNAVAILABLE, try_once(channel, ECHO, 1));
    int64_t resumed_ms = tc_clock_monotonic_ms();
    kill(child, SIGCONT);
    EVENTUALLY(try_once(channel, ECHO, 1) == TC_OK);
    fprintf(stderr, "noticed in %d ms, gave up connecting in %d ms, reconnected in %d ms\n",
            (int)(noticed_ms - paused_ms), (int)(resumed_ms - noticed_ms),
            (int)(tc_clock_monotonic_ms() - resumed_ms));
    end_child(child);
    stop();
}

static void *cancel_soon(void *call)
{
    tc_clock_sleep_ms(100);
    tc_call_cancel(call);
    return NULL;
}

Test(rpc, another_thread_ends_a_blocked_receive_or_send)
{
    static const uint8_t large[MIB];
    start((tc_rpc_listener){0}, NULL);
    for (int sending = 0; sending < 2; sending++) {
        pthread_t thread;
        tc_call *call = open_call(channel, ECHO);
        OK(echo(call, 1));
        cr_assert_eq(pthread_create(&thread, NULL, cancel_soon, call), 0);
        tc_status status = sending ? TC_OK : await_answer(call);
        while (status == TC_OK) {
            status = tc_call_send(call, TC_BYTES_OF(large), false);
        }
        EXPECT_STATUS(TC_ERR_UNAVAILABLE, status);
        pthread_join(thread, NULL);
        tc_call_free(call);
    }
    EVENTUALLY(tc_rpc_server_load(server).calls_running == 0);
    stop();
}

Test(rpc, calls_past_the_slots_are_refused_but_not_reserved_ones)
{
    tc_call *calls[4];
    start((tc_rpc_listener){.max_calls = TC_COUNT(calls), .reserved_methods = reserved}, NULL);
    for (size_t i = 0; i < TC_COUNT(calls); i++) {
        calls[i] = open_call(channel, ECHO);
        OK(echo(calls[i], 1));
    }
    for (int i = 0; i < 200; i++) {
        tc_call *call = open_call(channel, ECHO);
        EXPECT_STATUS(TC_ERR_UNAVAILABLE, echo(call, i % 2 ? 1 : MIB));
        cr_assert_str_eq(tc_last_error(), "the server is overloaded; try again");
        cr_assert_eq(tc_call_heard(call), TC_HEARD_STATUS);
        tc_call_free(call);
    }
    tc_rpc_load load = tc_rpc_server_load(server);
    cr_assert(load.calls_running == TC_COUNT(calls) && load.refused_total == 200);
    OK(try_once(channel, RESERVED, 1));
    OK(try_once(channel, HEALTH, 1));
    for (size_t i = 0; i < TC_COUNT(calls); i++) {
        tc_call_free(calls[i]);
    }
    EVENTUALLY(try_once(channel, ECHO, 1) == TC_OK);
    stop();
}

Test(rpc, requests_past_the_budget_are_refused_but_not_small_or_reserved_ones)
{
    tc_call *calls[16];
    size_t count = 0;
    start((tc_rpc_listener){.max_request_bytes = 6 * MIB,
                            .budget_bytes = 32 * MIB,
                            .reserved_methods = reserved},
          NULL);
    while (ask_to_hold(count < 2 ? 6 * MIB : 2 * MIB, &calls[count]) == TC_OK) {
        cr_assert_lt(++count, TC_COUNT(calls));
    }
    cr_assert_str_eq(tc_last_error(), "the server is overloaded; try again");
    tc_rpc_load load = tc_rpc_server_load(server);
    cr_assert(load.request_bytes > 20 * MIB && load.request_bytes <= 24 * MIB);
    EXPECT_STATUS(TC_ERR_UNAVAILABLE, try_once(channel, ECHO, 4 * MIB));
    OK(try_once(channel, RESERVED, 4 * MIB));
    OK(try_once(channel, ECHO, 1000));
    for (size_t i = 0; i <= count; i++) {
        tc_call_free(calls[i]);
    }
    EVENTUALLY(tc_rpc_server_load(server).calls_running == 0);
    cr_assert_eq(tc_rpc_server_load(server).request_bytes, 0);
    stop();
}

Test(rpc, the_largest_request_fits_any_budget)
{
    tc_call *small, *large;
    start((tc_rpc_listener){.max_request_bytes = TC_MAX_REQUEST_BYTES, .budget_bytes = 1}, NULL);
    OK(ask_to_hold(1000, &small));
    OK(ask_to_hold(TC_MAX_REQUEST_BYTES, &large));
    tc_call_free(small);
    tc_call_free(large);
    stop();
}

Test(rpc, a_call_that_grpc_sheds_is_overload_and_not_a_full_disk)
{
    start((tc_rpc_listener){0}, NULL);
    tc_bytes huge = tc_bytes_at(calloc(400, MIB), 400 * MIB);
    cr_assert_not_null(huge.data);
    tc_call *call = open_call(channel, ECHO);
    tc_status status = tc_call_send(call, huge, true);
    EXPECT_STATUS(TC_ERR_UNAVAILABLE, TC_THEN(status, await_answer(call)));
    cr_assert_str_eq(tc_last_error(), "the server is overloaded; try again");
    tc_call_free(call);
    free((void *)huge.data);
    stop();
}
