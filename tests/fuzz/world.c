#include "tests/fuzz/world.h"

#include <stdio.h>

#include "base/file.h"
#include "client/sdk/cohort/cohort_stream.h"
#include "client/sdk/session/client.h"
#include "client/sdk/session/stream.h"
#include "tests/fuzz/machine.h"
#include "tests/fuzz/wire.h"

world_state world;

const tc_keys *keys_of(role who)
{
    return &world.clients[who]->keys;
}

tc_stream_id world_stream_id(stream_kind kind)
{
    return world.streams[kind]->id;
}

tc_status world_grant(tc_stream *stream, role who)
{
    static const tc_grant_kind kinds[PEOPLE] = {[WRITER] = TC_GRANT_WRITE,
                                                [READER] = TC_GRANT_RANGE,
                                                [DAY_READER] = TC_GRANT_RESOLUTION,
                                                [RELAY] = TC_GRANT_RELAY};
    tc_grant *grant;
    MUST(tc_grant_new(kinds[who], &grant));
    MUST(who == READER ? tc_grant_set_range_text(grant, "2021-03-30", "2021-04-09", NULL) : TC_OK);
    MUST(who == DAY_READER ? tc_grant_set_resolution(grant, "1d") : TC_OK);
    tc_status status = tc_stream_grant(stream, tc_identity_id(world.identities[who]), grant);
    tc_grant_free(grant);
    return status;
}

tc_status world_write(tc_stream *stream, int64_t from_ns, int64_t step_ns, int count, bool finish)
{
    tc_writer *writer;
    tc_column *values = NULL, *integers = NULL;
    MUST(tc_writer_new(stream->client, &writer));
    tc_status status = tc_writer_column(writer, stream, "value", &values);
    TC_THEN(status, tc_writer_column(writer, stream, "n", &integers));
    for (int i = 0; i < count; i++) {
        TC_THEN(status, tc_column_append(values, from_ns + i * step_ns, i % 7 * 1.25));
        TC_THEN(status, tc_column_append_int(integers, from_ns + i * step_ns, i * i - 9));
    }
    TC_THEN(status, finish ? tc_writer_finish(writer, 0) : tc_writer_flush(writer, 0));
    tc_writer_free(writer);
    return status;
}

static tc_stream *create(stream_kind kind, const char *name, const char *window,
                         tc_attestation scheme)
{
    tc_stream_options *options;
    MUST(tc_stream_options_new(&options));
    MUST(tc_stream_options_set_window(options, window));
    MUST(tc_stream_options_set_zone(options, kind == RICH ? "Australia/Lord_Howe" : "UTC"));
    MUST(kind == SPARSE ? tc_stream_options_set_epoch(options, "1d") : TC_OK);
    MUST(tc_stream_options_set_attestation(options, scheme));
    MUST(tc_stream_create(world.clients[OWNER], name, options, &world.streams[kind]));
    tc_stream_options_free(options);
    return world.streams[kind];
}

static void build_rich(void)
{
    tc_stream *stream = create(RICH, "db.m,host=a", "1d", TC_ATTESTATION_ED25519);
    MUST(world_write(stream, START, 7 * HOUR, 8, true));
    MUST(tc_stream_add_histogram(stream, (const char *[]){"value"}, 1, 0, 8, 4));
    MUST(tc_stream_add_regression(stream, (const char *[]){"value"}, 1));
    MUST(world_grant(stream, READER));
    MUST(tc_stream_revoke(stream, tc_identity_id(world.identities[READER])));
    for (role who = WRITER; who < PEOPLE; who++) {
        MUST(world_grant(stream, who));
    }
    MUST(world_write(stream, START + 3 * DAY, 7 * HOUR, 8, false));
}

static void build_plain(void)
{
    tc_stream *stream = create(PLAIN, "db.m,host=b", "1d", TC_ATTESTATION_NONE);
    MUST(world_write(stream, START, 9 * HOUR, 7, false));
    MUST(tc_stream_delete_range(stream, START, START + DAY + HOUR));
}

static void build_deleted(void)
{
    wire.requests = &world.commits;
    tc_stream *stream = create(DELETED, "deleted", "1d", TC_ATTESTATION_NONE);
    MUST(world_write(stream, START, 20 * HOUR, 4, false));
    MUST(world_grant(stream, RELAY));
    MUST(tc_stream_delete_range(stream, START, START + DAY));
    MUST(tc_stream_set_retention(stream, "1d", NULL));
    MUST(tc_stream_delete(stream));
    wire.requests = NULL;
}

static void build_sensor(void)
{
    tc_stream *stream = create(SENSOR, "sensor", "1h", TC_ATTESTATION_LMS);
    tc_provision *provision;
    MUST(tc_provision_new(&provision));
    MUST(tc_provision_add_column(provision, "value", 2));
    MUST(tc_provision_add_column(provision, "n", 0));
    MUST(tc_provision_set_batch(provision, 2));
    MUST(tc_provision_set_coupons(provision, 5, 2, 1, 2));
    MUST(world_write(stream, START, HOUR / 4, 3, true));
    MUST(tc_stream_provision(stream, provision, scratch_path("image")));
    MUST(tc_file_read(scratch_path("image"), tc_provision_image_bytes(provision), &world.image));
    MUST(world_grant(stream, RELAY));
    tc_provision_free(provision);
}

static void grant_in_time(tc_stream *stream)
{
    for (role who = WRITER; who <= READER; who++) {
        tc_grant *grant;
        MUST(tc_grant_new(who == WRITER ? TC_GRANT_WRITE : TC_GRANT_RANGE, &grant));
        MUST(tc_grant_set_range(grant, START - 3 * DAY, TC_TIME_MAX));
        MUST(tc_grant_set_private(grant, who == READER));
        MUST(tc_grant_set_expiry_text(grant, "2200-01-01"));
        MUST(tc_stream_grant(stream, tc_identity_id(world.identities[who]), grant));
        tc_grant_free(grant);
    }
}

static void serve_every_shard(tc_gate *gate, tc_terms *terms)
{
    (void)gate;
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        terms->of[shard] = 1;
    }
}

static tc_shard_set confirm(tc_gate *gate, const tc_terms *terms, tc_shard_set shards)
{
    (void)gate, (void)terms;
    return shards;
}

static tc_shard_set store_nothing(tc_gate *gate, const tc_terms *terms, tc_bytes batch,
                                  bool frees_space, tc_arena *arena, tc_outcome failures[TC_SHARDS])
{
    (void)gate, (void)terms, (void)batch, (void)frees_space, (void)arena;
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        failures[shard] = (tc_outcome){TC_ERR_NO_SPACE, "the world does not change"};
    }
    return 0;
}

static void close_node(void)
{
    tc_node_close(&wire.node);
}

void world_build(void)
{
    machine_start();
    MUST(tc_node_open(scratch_path("data"), 8 << 20, &wire.node));
    REQUIRE(atexit(close_node) == 0);
    for (role who = OWNER; who < PEOPLE; who++) {
        char home[16];
        snprintf(home, sizeof home, "home%d", (int)who);
        MUST(tc_identity_create(scratch_path(home), &world.identities[who]));
        MUST(tc_client_open(world.identities[who], "localhost:1", &world.clients[who]));
        tc_client_set_timeout(world.clients[who], MACHINE_TIMEOUT_MS);
    }
    build_rich();
    build_plain();
    build_sensor();
    tc_stream *sparse = create(SPARSE, "sparse", "1h", TC_ATTESTATION_NONE);
    MUST(world_write(sparse, START - 12 * DAY, 6 * HOUR, 66, true));
    grant_in_time(sparse);
    MUST(tc_cohort_stream_put(create(COHORT_STREAM, "cohort", "1ms", TC_ATTESTATION_NONE), 1,
                              tc_bytes_text("a message of a cohort")));
    build_deleted();

    static tc_gate frozen = {serve_every_shard, confirm, .replicate = store_nothing};
    wire.node.gate = &frozen;
}
