/* Threads share clients, streams and a zone, as timecrypt.h allows. The server is in the same
 * process, with a cache so small that it evicts all the time, and is restarted under them. */
#include "server/frontend/frontend.h"
#include "server/node/node.h"
#include "timecrypt.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define OK(call) ((call) == TC_OK ? (void)0 : tc_abort(__FILE__, __LINE__, tc_last_error()))

#define START (INT64_C(1609459200) * TC_NS_PER_S)
#define STEP (1200 * TC_NS_PER_S)

enum {
    WRITERS = 3,
    ROUNDS = 12,
    ROUND_POINTS = 90, /* whole windows, so that a flush is whole in each */
    CACHE_BYTES = 64 << 10,
    PATH_BYTES = 512
};

typedef struct {
    tc_identity *identity;
    tc_client *client;
    tc_stream *stream;
} person;

static const char *const columns[WRITERS] = {"a", "b", "c"};
static person owner, reader, guest;
static tc_zone *zone;
static atomic_int writers_started, rounds_done, acknowledged[WRITERS];

static bool is_writing(void)
{
    return rounds_done < WRITERS * ROUNDS;
}

/* Every value is 2, so any snapshot has a sum of twice its count. */
static void *write_column(void *unused)
{
    int number = writers_started++;
    tc_writer *writer;
    tc_column *column;
    OK(tc_writer_new(owner.client, &writer));
    OK(tc_writer_column(writer, owner.stream, columns[number], &column));
    for (int point = 1; point <= ROUNDS * ROUND_POINTS; point++) {
        OK(tc_column_append_int(column, START + (point - 1) * STEP, 2));
        if (point % ROUND_POINTS == 0) {
            OK(tc_writer_flush(writer, 0));
            acknowledged[number] = point;
            rounds_done++;
        }
    }
    OK(tc_writer_finish(writer, 0));
    tc_writer_free(writer);
    return unused;
}

static int acknowledged_points(void)
{
    int points = 0;
    for (size_t i = 0; i < WRITERS; i++) {
        points += acknowledged[i];
    }
    return points;
}

static int count_by_query(const person *who, const char *every)
{
    tc_query *query;
    tc_result *result;
    OK(tc_query_new(who->client, &query));
    OK(tc_query_add_stream(query, who->stream));
    OK(tc_query_add_stat(query, TC_STAT_COUNT));
    OK(tc_query_add_stat(query, TC_STAT_SUM));
    OK(tc_query_set_every(query, every));
    OK(tc_query_run(query, &result));
    int points = 0;
    for (size_t row = 0; row < tc_result_row_count(result); row++) {
        int count = (int)tc_result_double(result, row, TC_STAT_COUNT);
        TC_ASSERT(count == 0 || tc_result_double(result, row, TC_STAT_SUM) == 2 * count);
        points += count;
    }
    tc_result_free(result);
    tc_query_free(query);
    return points;
}

static int count_by_scan(const person *who)
{
    tc_scan *scan;
    const tc_value *values;
    int64_t time_ns;
    int points = 0;
    OK(tc_scan_open(who->stream, NULL, 0, TC_TIME_MIN, TC_TIME_MAX, &scan));
    do {
        OK(tc_scan_next(scan, &time_ns, &values));
        for (size_t i = 0; values != NULL && i < tc_scan_column_count(scan); i++) {
            points += values[i].type == TC_TYPE_INT;
        }
    } while (values != NULL);
    tc_scan_close(scan);
    return points;
}

static void *read_points(void *who)
{
    do {
        int least = acknowledged_points();
        TC_ASSERT(count_by_query(who, NULL) >= least && count_by_query(who, "1d") >= least &&
                  count_by_scan(who) >= least);
    } while (is_writing());
    return NULL;
}

static void count_permit(void *count, const tc_permit *permit)
{
    *(int *)count += tc_permit_has_stat(permit, TC_STAT_SUM);
}

static void check_accessors(tc_stream *stream)
{
    int grants = 0, permits = 0;
    OK(tc_stream_each_grant(stream, count_permit, &grants));
    tc_stream_each_permit(stream, count_permit, &permits);
    TC_ASSERT(grants > 0 && permits == 1 && tc_stream_name(stream)[0] != '\0');
    TC_ASSERT(strcmp(tc_stream_window(stream), "1h") == 0 && tc_stream_epoch(stream)[0] == '\0' &&
              strcmp(tc_zone_name(tc_stream_zone(stream)), "UTC") == 0 &&
              tc_stream_writable_from(stream) == TC_TIME_MIN &&
              tc_stream_access(stream) != TC_ACCESS_RELAY);
    for (size_t i = 0; i < tc_stream_column_count(stream); i++) {
        TC_ASSERT(strlen(tc_stream_column_name(stream, i)) == 1);
    }
}

static void *use_handles(void *context)
{
    const person *who = context;
    do {
        tc_stream *stream = tc_stream_retain(who->stream), *again;
        tc_stream_list *list;
        check_accessors(stream);
        OK(tc_stream_open(who->client, tc_stream_name(stream), &again));
        OK(tc_stream_list_reopen(who->client, &stream, 1, &list));
        TC_ASSERT(tc_stream_list_count(list) == 1);
        tc_stream_list_close(list);
        tc_stream_close(again);
        tc_stream_close(stream);

        char text[TC_TEXT_BYTES], sealed[sizeof text + TC_SEALED_OVERHEAD] = "";
        int64_t time_ns, far_ns = 4 * START; /* past the zone's table, where its rule applies */
        memset(text, 0, sizeof text);
        tc_time_format(zone, far_ns, text);
        tc_client_set_timeout(who->client, 120000);
        OK(tc_client_seal(who->client, "test", text, sizeof text, sealed));
        OK(tc_client_unseal(who->client, "test", sealed, sizeof sealed, text));
        OK(tc_time_parse(zone, text, &time_ns));
        TC_ASSERT(time_ns == far_ns);
        OK(tc_client_set_contact(who->client, "guest", tc_identity_id(guest.identity)));
    } while (is_writing());
    return NULL;
}

static void share_with(const person *who)
{
    tc_grant *grant;
    OK(tc_grant_new(TC_GRANT_RANGE, &grant));
    OK(tc_stream_grant(owner.stream, tc_identity_id(who->identity), grant));
    tc_grant_free(grant);
}

static void await_rounds(int rounds)
{
    while (rounds_done < rounds) {
        usleep(1000);
    }
}

/* Each of these gives the shared handles a new definition. */
static void *redefine(void *unused)
{
    for (int round = 1; round < ROUNDS; round += 3) {
        await_rounds(round * WRITERS);
        share_with(&guest);
        OK(tc_stream_revoke(owner.stream, tc_identity_id(guest.identity)));
    }
    OK(tc_stream_add_regression(owner.stream, NULL, 0));
    OK(tc_stream_set_attestation(owner.stream, TC_ATTESTATION_ED25519, NULL));
    return unused;
}

static const char *scratch(const char *name, char path[PATH_BYTES])
{
    const char *parent = getenv("TEST_TMPDIR");
    snprintf(path, PATH_BYTES, "%s/%s.XXXXXX", parent != NULL ? parent : "/tmp", name);
    TC_ASSERT(mkdtemp(path) != NULL);
    return path;
}

static void arrive(const char *address, person *who)
{
    char home[PATH_BYTES];
    OK(tc_identity_create(scratch("home", home), &who->identity));
    OK(tc_client_open(who->identity, address, &who->client));
    tc_client_set_timeout(who->client, 120000);
}

static void leave(const person *who)
{
    tc_stream_close(who->stream);
    tc_client_close(who->client);
    tc_identity_free(who->identity);
}

int main(void)
{
    char data[PATH_BYTES], address[64], name[128];
    tc_node node = {0};
    tc_frontend *frontend;
    OK(tc_node_open(scratch("data", data), CACHE_BYTES, &node));
    OK(tc_frontend_start("127.0.0.1:0", &node.backend, &frontend));
    snprintf(address, sizeof address, "%s", tc_frontend_address(frontend));
    arrive(address, &owner);
    arrive(address, &reader);
    arrive(address, &guest);
    OK(tc_zone_load("Europe/Amsterdam", &zone));
    OK(tc_stream_create(owner.client, "s", NULL, &owner.stream));
    share_with(&reader);
    snprintf(name, sizeof name, "%s/s", tc_identity_id(owner.identity));
    OK(tc_stream_open(reader.client, name, &reader.stream));

    struct {
        void *(*run)(void *);
        person *who;
        pthread_t thread;
    } threads[] = {
        {write_column, .who = NULL},   {write_column, .who = NULL},   {write_column, .who = NULL},
        {redefine, .who = NULL},       {read_points, .who = &owner},  {read_points, .who = &owner},
        {read_points, .who = &reader}, {read_points, .who = &reader}, {use_handles, .who = &owner},
        {use_handles, .who = &owner},  {use_handles, .who = &reader},
    };
    for (size_t i = 0; i < TC_COUNT(threads); i++) {
        TC_ASSERT(pthread_create(&threads[i].thread, NULL, threads[i].run, threads[i].who) == 0);
    }
    await_rounds(WRITERS * ROUNDS / 2);
    tc_frontend_stop(frontend);
    OK(tc_frontend_start(address, &node.backend, &frontend));
    for (size_t i = 0; i < TC_COUNT(threads); i++) {
        TC_ASSERT(pthread_join(threads[i].thread, NULL) == 0);
    }

    int points = WRITERS * ROUNDS * ROUND_POINTS;
    TC_ASSERT(count_by_query(&owner, NULL) == points && count_by_scan(&reader) == points);
    leave(&owner);
    leave(&reader);
    leave(&guest);
    tc_zone_free(zone);
    tc_frontend_stop(frontend);
    tc_node_close(&node);
    return 0;
}
