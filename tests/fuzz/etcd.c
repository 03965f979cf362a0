/* etcd: its replies, to each kind of request. An input is blobs, one for each reply. */
#include "proto/etcd/etcd.h"
#include "tests/fuzz/wire.h"

STAND_IN(tc_status, tc_channel_open_etcd, const char *address, const tc_rpc_credentials *tls,
         tc_channel **channel)
{
    (void)address, (void)tls;
    *channel = (tc_channel *)&wire;
    return TC_OK;
}

STAND_IN(bool, tc_channel_is_connecting, tc_channel *channel)
{
    (void)channel;
    return false;
}

STAND_IN(void, tc_call_set_header, tc_call *call, const char *key, const char *value)
{
    (void)call, (void)key, (void)value;
}

#define MESSAGE(text) tc_bytes_at(text, sizeof(text) - 1)

/* For the requests of run_replies, in their order. */
static void sow_replies(void)
{
    const tc_bytes replies[] = {
        MESSAGE("\x0a\x02\x18\x07\x12\x06\x0a\x01k\x2a\x01v"),       /* revision 7, and a pair */
        MESSAGE("\x10\x01\x1a\x04\x22\x02\x10\x01\x1a\x02\x22\x00"), /* one won, and one lost */
        MESSAGE("\x10\x09\x18\x02"),
        MESSAGE(""),                 /* a lease, and its put */
        MESSAGE("\x10\x09\x18\x02"), /* renewed */
        MESSAGE("\x18\x01"),
        MESSAGE("\x5a\x00"), /* a watch, and an event */
    };
    tc_buf input = {0};
    for (size_t i = 0; i < TC_COUNT(replies); i++) {
        tc_buf_blob(&input, replies[i]);
    }
    seed_buf(&input);
}

static bool run_replies(tc_bytes input)
{
    const tc_etcd_pair pair = {MESSAGE("k"), MESSAGE("v")};
    const tc_etcd_change changes[] = {{pair.key, pair.value, &pair, 1}, {.key = MESSAGE("l")}};
    tc_cursor script = tc_cursor_over(input);
    tc_etcd *etcd;
    tc_etcd_pair *pairs;
    tc_arena arena = {0};
    tc_buf read = {0};
    size_t count, failures = 0;
    int64_t revision = 0, lease = 0;
    bool won[TC_COUNT(changes)];
    MUST(tc_etcd_open("127.0.0.1:1,127.0.0.1:2", NULL, &etcd));
    wire.script = &script;
    failures += tc_etcd_read(etcd, pair.key, &arena, &pairs, &count, &revision) != TC_OK;
    for (size_t i = 0; i < count; i++) {
        tc_buf_put(&read, pairs[i].key);
        tc_buf_put(&read, pairs[i].value);
    }
    REQUIRE(read.len <= input.len);
    failures += tc_etcd_swap(etcd, changes, TC_COUNT(changes), won) != TC_OK;
    failures += tc_etcd_lease(etcd, pair, 2, &lease) != TC_OK;
    failures += tc_etcd_renew(etcd, lease) != TC_OK;
    failures += tc_etcd_wait(etcd, pair.key, revision, 1000) != TC_OK;
    wire.script = NULL;
    tc_buf_free(&read);
    tc_arena_free(&arena);
    tc_etcd_close(etcd);
    return failures == 0;
}

const decoder etcd_decoders[] = {{"etcd", "replies", sow_replies, run_replies, 2000}, {0}};
