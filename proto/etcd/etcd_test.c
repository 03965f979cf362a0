#include "proto/etcd/etcd.h"
#include "proto/rpc/fixture.h"

#define TEXT tc_bytes_text
#define FOREVER_MS INT64_C(3600000)

TestSuite(etcd, .timeout = 120);

static certificates home;
static char address[ADDRESS_BYTES], peer[ADDRESS_BYTES];
static pid_t process;
static tc_etcd *etcd;
static tc_arena arena;
static tc_etcd_pair *pairs;
static size_t count;
static int64_t revision;

static tc_status look(tc_etcd *through, const char *prefix)
{
    return tc_etcd_read(through, TEXT(prefix), &arena, &pairs, &count, &revision);
}

static void launch(bool tls)
{
    char url[128], peer_url[128];
    snprintf(url, sizeof url, "%s://%s", tls ? "https" : "http", address);
    snprintf(peer_url, sizeof peer_url, "http://%s", peer);
    char cluster[160];
    snprintf(cluster, sizeof cluster, "default=%s", peer_url);
    const char *command[] = {"etcd",
                             "--data-dir=data",
                             "--heartbeat-interval=20",
                             "--election-timeout=200",
                             "--listen-client-urls",
                             url,
                             "--advertise-client-urls",
                             url,
                             "--listen-peer-urls",
                             peer_url,
                             "--initial-advertise-peer-urls",
                             peer_url,
                             "--initial-cluster",
                             cluster,
                             "--enable-grpc-gateway=false",
                             tls ? "--client-cert-auth" : NULL,
                             "--cert-file=crt",
                             "--key-file=key",
                             "--trusted-ca-file=crt",
                             NULL};
    process = spawn(home.directory, command);
    EVENTUALLY(look(etcd, "") == TC_OK);
}

static void start(bool tls)
{
    make_certificates(&home);
    free_address(address);
    do {
        free_address(peer);
    } while (strcmp(peer, address) == 0);
    OK(tc_etcd_open(address, tls ? &home.tls : NULL, &etcd));
    launch(tls);
}

static void stop(void)
{
    tc_etcd_close(etcd);
    tc_arena_free(&arena);
    end_child(process);
}

static bool swap(const char *key, const char *expected, const char *value)
{
    bool won;
    tc_etcd_pair put = {TEXT(key), TEXT(value)};
    OK(tc_etcd_swap(etcd, &(tc_etcd_change){put.key, TEXT(expected), &put, 1}, 1, &won));
    return won;
}

Test(etcd, refuses_bad_endpoints)
{
    const char *bad[] = {"", "127.0.0.1", "127.0.0.1:1,", "127.0.0.1:1,etcd.invalid:2379"};
    for (size_t i = 0; i < TC_COUNT(bad); i++) {
        EXPECT_STATUS(TC_ERR_INVALID, tc_etcd_open(bad[i], NULL, &etcd));
    }
}

Test(etcd, swaps_by_value_and_reads_by_prefix)
{
    start(false);
    cr_assert(!swap("a/1", "x", "y") && swap("a/1", "", "x") && !swap("a/1", "", "y"));
    cr_assert(!swap("a/1", "z", "y") && swap("a/1", "x", "y"));
    cr_assert(swap("a0", "", "outside") && swap("a\xff\xff", "", "high"));
    OK(look(etcd, "a/"));
    cr_assert(count == 1 && tc_bytes_equal(pairs[0].key, TEXT("a/1")) &&
              tc_bytes_equal(pairs[0].value, TEXT("y")));
    cr_assert_eq(revision, 5);
    OK(look(etcd, "a\xff"));
    cr_assert_eq(count, 1);
    OK(look(etcd, ""));
    cr_assert_eq(count, 3);
    stop();
}

Test(etcd, splits_swaps_only_where_etcd_needs_it)
{
    enum {
        MANY = 300
    };
    static char keys[MANY][16], large[20000];
    tc_etcd_pair puts[MANY];
    tc_etcd_change changes[MANY];
    bool won[MANY];
    start(false);
    for (int i = 0; i < MANY; i++) {
        snprintf(keys[i], sizeof keys[i], "k%03d", i);
        puts[i] = (tc_etcd_pair){TEXT(keys[i]), TEXT("v")};
        changes[i] = (tc_etcd_change){puts[i].key, TEXT(""), &puts[i], 1};
    }
    OK(tc_etcd_swap(etcd, changes, 64, won));
    OK(look(etcd, "k"));
    cr_assert(count == 64 && revision == 2);

    /* More than etcd takes at once, in operations and in bytes, and more than 4 MiB to read. */
    for (size_t i = 64; i < MANY; i++) {
        puts[i].value = TC_BYTES_OF(large);
    }
    OK(tc_etcd_swap(etcd, changes, MANY, won));
    for (size_t i = 0; i < MANY; i++) {
        cr_assert_eq(won[i], i >= 64);
        puts[i].value = TEXT("v");
    }
    OK(look(etcd, "k"));
    cr_assert_eq(count, MANY);

    changes[0] = (tc_etcd_change){TEXT("guard"), TEXT(""), puts, TC_ETCD_MAX_PUTS};
    OK(tc_etcd_swap(etcd, changes, 1, won));
    cr_assert(won[0]);
    changes[0].put_count++;
    EXPECT_STATUS(TC_ERR_LIMIT, tc_etcd_swap(etcd, changes, 1, won));
    OK(tc_etcd_swap(etcd, changes + 1, MANY - 1, won));

    tc_etcd_pair put = {TEXT("twice"), TEXT("v")};
    changes[0] = changes[1] = (tc_etcd_change){put.key, TEXT(""), &put, 1};
    OK(tc_etcd_swap(etcd, changes, 2, won));
    cr_assert(won[0] && !won[1]);
    stop();
}

Test(etcd, a_key_goes_with_its_lease)
{
    int64_t lease;
    start(false);
    OK(tc_etcd_lease(etcd, (tc_etcd_pair){TEXT("n"), TEXT("up")}, 600, &lease));
    OK(tc_etcd_renew(etcd, lease));
    OK(look(etcd, "n"));
    cr_assert_eq(count, 1);
    OK(tc_etcd_revoke(etcd, lease));
    OK(look(etcd, "n"));
    cr_assert_eq(count, 0);
    EXPECT_STATUS(TC_ERR_NOT_FOUND, tc_etcd_revoke(etcd, lease));

    OK(tc_etcd_lease(etcd, (tc_etcd_pair){TEXT("n"), TEXT("up")}, 2, &lease));
    OK(tc_etcd_wait(etcd, TEXT("n"), revision + 1, FOREVER_MS));
    OK(look(etcd, "n"));
    cr_assert_eq(count, 0);
    EXPECT_STATUS(TC_ERR_NOT_FOUND, tc_etcd_renew(etcd, lease));
    stop();
}

static void *wait_forever(void *status)
{
    *(tc_status *)status = tc_etcd_wait(etcd, TEXT("w/"), revision, FOREVER_MS);
    return NULL;
}

Test(etcd, a_wait_ends_with_news_its_timeout_or_an_interruption)
{
    pthread_t thread;
    tc_status status;
    start(false);
    cr_assert(swap("w/1", "", "v") && swap("other", "", "v"));
    OK(tc_etcd_wait(etcd, TEXT("w/"), 1, FOREVER_MS));
    int64_t since_ms = tc_clock_monotonic_ms();
    OK(tc_etcd_wait(etcd, TEXT("w/"), 2, 2500));
    cr_assert_geq(tc_clock_monotonic_ms() - since_ms, 2500);

    for (int interrupt = 0; interrupt < 2; interrupt++) {
        OK(look(etcd, ""));
        cr_assert_eq(pthread_create(&thread, NULL, wait_forever, &status), 0);
        tc_clock_sleep_ms(100);
        if (interrupt) {
            tc_etcd_interrupt(etcd);
        } else {
            cr_assert(swap("w/2", "", "v"));
        }
        pthread_join(thread, NULL);
        OK(status);
    }
    OK(tc_etcd_wait(etcd, TEXT("w/"), revision, FOREVER_MS));
    cr_assert(swap("w/3", "", "v"));
    stop();
}

Test(etcd, a_wait_from_a_compacted_revision_ends)
{
    static const uint8_t up_to_revision_4[] = {0x08, 4};
    tc_channel *channel;
    tc_call *call;
    tc_bytes response;
    bool ended;
    start(false);
    cr_assert(swap("a", "", "v") && swap("b", "", "v") && swap("c", "", "v"));
    OK(tc_channel_open_etcd(address, NULL, &channel));
    OK(tc_call_start(channel, "/etcdserverpb.KV/Compact", NULL, TIMEOUT_MS, &call));
    OK(tc_call_send(call, TC_BYTES_OF(up_to_revision_4), true));
    OK(tc_call_receive(call, &response, &ended));
    tc_call_free(call);
    tc_channel_close(channel);
    OK(tc_etcd_wait(etcd, TEXT("w/"), 1, FOREVER_MS));
    stop();
}

Test(etcd, outlasts_a_pause_and_a_restart)
{
    pthread_t thread;
    tc_status status;
    start(false);
    cr_assert(swap("a", "", "v"));
    pause_child(process);
    EXPECT_STATUS(TC_ERR_UNAVAILABLE, look(etcd, "a"));
    EXPECT_STATUS(TC_ERR_UNAVAILABLE, tc_etcd_wait(etcd, TEXT("w/"), revision, FOREVER_MS));
    kill(process, SIGCONT);
    EVENTUALLY(look(etcd, "a") == TC_OK);

    cr_assert_eq(pthread_create(&thread, NULL, wait_forever, &status), 0);
    tc_clock_sleep_ms(100);
    end_child(process);
    pthread_join(thread, NULL);
    EXPECT_STATUS(TC_ERR_UNAVAILABLE, status);
    EXPECT_STATUS(TC_ERR_UNAVAILABLE, tc_etcd_renew(etcd, 1));
    launch(false);
    cr_assert_eq(count, 1);
    stop();
}

Test(etcd, moves_on_from_a_dead_endpoint)
{
    char dead[ADDRESS_BYTES], both[2 * ADDRESS_BYTES + 2];
    tc_etcd *other;
    start(false);
    free_address(dead);
    snprintf(both, sizeof both, "%s, %s", dead, address);
    OK(tc_etcd_open(both, NULL, &other));
    EXPECT_STATUS(TC_ERR_UNAVAILABLE, look(other, ""));
    cr_assert_not_null(strstr(tc_last_error(), dead));
    OK(look(other, ""));
    OK(look(other, ""));
    tc_etcd_close(other);
    stop();
}

Test(etcd, shows_its_certificate)
{
    tc_etcd *other;
    start(true);
    cr_assert(swap("a", "", "v"));
    OK(tc_etcd_open(address, &(tc_rpc_credentials){.roots = home.certificate}, &other));
    EXPECT_STATUS(TC_ERR_UNAVAILABLE, look(other, ""));
    tc_etcd_close(other);
    stop();
}
