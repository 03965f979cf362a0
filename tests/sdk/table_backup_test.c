/* Backups that read their shards in the middle of a move.
 *
 * A backup takes each shard from some moment of its own. So the test keeps what each shard held
 * before the move and after each of its commits, and restores every combination of those. That
 * includes, for each commit, any shards read before it and the others at any time after it. */
#include "storage/shard.h"
#include "storage/snapshot.h"
#include "tests/sdk/backup.h"
#include "tests/sdk/fixture.h"

#include <criterion/logging.h>
#include <stdio.h>

enum {
    STREAMS = 10,
    POINTS = 4,    /* in closed windows of two months, and the last in an open one */
    CONTAINERS = 3 /* the source, the destination and the catalog */
};

#define STEP (13 * DAY)

static char names[STREAMS][TC_TEXT_BYTES];
static tc_stream *streams[STREAMS];

static int64_t first_value(size_t stream)
{
    return 100 * (int64_t)stream;
}

/* ---- Backing up ---- */

/* For each shard, the different contents that it has had, oldest first. */
static TC_VEC(tc_batch) contents[TC_SHARDS];

static void read_shards(void)
{
    tc_snapshot snapshot;
    OK(tc_snapshot_open(server.node.store, &snapshot));
    for (unsigned shard = 0; shard < TC_SHARDS; shard++) {
        tc_batch batch = {0};
        tc_shard_scan scan;
        tc_shard_scan_open(snapshot.view, shard, (tc_key){0}, &scan);
        while (tc_shard_scan_next(&scan)) {
            tc_batch_add(&batch, &scan.op);
        }
        OK(tc_shard_scan_close(&scan, tc_buf_status(&batch)));
        size_t count = contents[shard].count;
        if (count > 0 &&
            tc_bytes_equal(tc_buf_view(&batch), tc_buf_view(&contents[shard].items[count - 1]))) {
            tc_buf_free(&batch);
        } else {
            OK(TC_PUSH(&contents[shard], batch));
        }
    }
    tc_snapshot_close(&snapshot);
}

static void observe(const tc_commit *commit)
{
    (void)commit;
    read_shards();
}

static void forget_shards(void)
{
    for (unsigned shard = 0; shard < TC_SHARDS; shard++) {
        TC_EACH (batch, &contents[shard]) {
            tc_buf_free(batch);
        }
        TC_VEC_FREE(&contents[shard]);
    }
}

static void fill_table(void)
{
    const char *each[STREAMS];
    tc_writer *writer;
    for (size_t i = 0; i < STREAMS; i++) {
        snprintf(names[i], sizeof names[i], "s%zu", i);
        each[i] = names[i];
    }
    OK(create_streams(&owner, each, STREAMS, true, streams));
    OK(tc_writer_new(owner.client, &writer));
    for (size_t i = 0; i < STREAMS; i++) {
        OK(append_ramp(writer, streams[i], (ramp){"v", START, STEP, POINTS, first_value(i)}));
    }
    OK(tc_writer_flush(writer, 0));
    tc_writer_free(writer);
}

/* Gives the number of combinations. Ids are random, so it starts over if two of the containers
 * share a shard. */
static size_t back_up_during(void (*move)(void))
{
    for (;;) {
        start_fixture();
        fill_table();
        server.node.running_backups++;
        read_shards();
        server.faulty.observe = observe;
        move();
        server.faulty.observe = NULL;
        server.node.running_backups--;
        tc_streams_close(streams, STREAMS);

        size_t changed = 0, combinations = 1;
        for (unsigned shard = 0; shard < TC_SHARDS; shard++) {
            changed += contents[shard].count > 1;
            combinations *= contents[shard].count;
        }
        cr_assert(changed > 0 && changed <= CONTAINERS);
        if (changed == CONTAINERS) {
            return combinations;
        }
        forget_shards();
        stop_fixture();
    }
}

/* ---- Restoring ---- */

/* In place, as a replica takes a shard, since opening a database would double the test's time. */
static void restore(size_t combination)
{
    tc_store *store = server.node.store;
    tc_batch batch = {0};
    tc_db *db;
    tc_db_view *view;
    tc_cache *cache;
    OK(tc_store_enter(store, &db, &cache));
    OK(tc_db_view_open(db, &view));
    for (unsigned shard = 0; shard < TC_SHARDS; shard++) {
        for (tc_family family = 0; family < TC_LOCAL; family++) {
            tc_key_range keys = tc_shard_keys(shard, family);
            OK(tc_db_delete_range(&batch, view, keys.from, keys.to));
        }
        tc_buf_put(&batch,
                   tc_buf_view(&contents[shard].items[combination % contents[shard].count]));
        combination /= contents[shard].count;
    }
    tc_db_view_close(view);
    OK(tc_store_write(store, (tc_bytes[]){tc_buf_view(&batch)}, 1, false));
    tc_cache_clear(cache);
    OK(tc_usage_tracker_load(tc_store_usage_tracker(store), db));
    tc_store_leave(store);
    tc_buf_free(&batch);
}

static void expect_points(tc_stream *stream, int64_t first)
{
    tc_scan *scan;
    int64_t time_ns;
    const tc_value *values;
    OK(tc_scan_open(stream, NULL, 0, TC_TIME_MIN, TC_TIME_MAX, &scan));
    for (int64_t i = 0; i < POINTS; i++) {
        OK(tc_scan_next(scan, &time_ns, &values));
        cr_assert(values != NULL && time_ns == START + i * STEP && values[0].as.i == first + i);
    }
    OK(tc_scan_next(scan, &time_ns, &values));
    cr_assert_null(values);
    tc_scan_close(scan);
}

/* Each name is listed once, and its count and sum are those of so many points. */
static tc_stream_list *expect_totals(const person *home, int64_t points)
{
    tc_stream_list *list;
    tc_query *query;
    tc_result *result;
    OK(tc_stream_list_open(home->client, "*", &list));
    OK(tc_query_new(home->client, &query));
    OK(tc_query_add_stat(query, TC_STAT_COUNT));
    OK(tc_query_add_stat(query, TC_STAT_SUM));
    cr_assert_eq(tc_stream_list_count(list), STREAMS);
    for (size_t i = 0; i < STREAMS; i++) {
        OK(tc_query_add_stream(query, tc_stream_list_get(list, i)));
    }
    OK(tc_query_run(query, &result));
    cr_assert_eq(tc_result_row_count(result), STREAMS);
    for (size_t i = 0; i < STREAMS; i++) {
        int64_t sum = first_value(i) * points + points * (points - 1) / 2;
        cr_assert_str_eq(tc_result_stream(result, i), names[i]);
        cr_assert_eq(tc_result_double(result, i, TC_STAT_COUNT), points, "%s", names[i]);
        cr_assert_eq(tc_result_double(result, i, TC_STAT_SUM), sum, "%s", names[i]);
    }
    tc_result_free(result);
    tc_query_free(query);
    return list;
}

/* No stream is left frozen, or in two places of which a write reaches only one. */
static void write_one_more(const person *home, tc_stream_list *list)
{
    tc_writer *writer;
    OK(tc_writer_new(home->client, &writer));
    for (size_t i = 0; i < STREAMS; i++) {
        OK(append_ramp(writer, tc_stream_list_get(list, i),
                       (ramp){"v", START + POINTS * STEP, 1, 1, first_value(i) + POINTS}));
    }
    OK(tc_writer_flush(writer, 0));
    tc_writer_free(writer);
}

/* Each recovery is by a copy of the home that made the move. */
static void restore_each_backup_of(void (*move)(void))
{
    size_t combinations = back_up_during(move);
    cr_assert_geq(combinations, 3 * 4 * 2);
    for (size_t combination = 0; combination < combinations; combination++) {
        person copy = {0}, home, new_home;
        cr_log_info("combination %zu of %zu", combination, combinations);
        restore(combination);
        copy_directory(owner.home, copy.home);
        person_twin(&server, &copy, &home);
        home.client->mover_silence_ms = 0;
        OK(tc_client_recover(home.client, NULL, NULL, NULL));
        tc_stream_list *list = expect_totals(&home, POINTS);
        for (size_t i = 0; i < STREAMS; i++) {
            expect_points(tc_stream_list_get(list, i), first_value(i));
        }
        write_one_more(&home, list);
        tc_stream_list_close(list);
        person_elsewhere(&server, &owner, &new_home);
        tc_stream_list_close(expect_totals(&new_home, POINTS + 1));
        person_free(&new_home);
        person_free(&home);
    }
    forget_shards();
    stop_fixture();
}

static void stand_alone(void)
{
    OK(tc_stream_stand_alone(streams[1]));
}

Test(table_backup, any_backup_of_a_move_to_stand_alone_has_every_point_once)
{
    restore_each_backup_of(stand_alone);
}

static void move_to_a_new_table(void)
{
    tc_stream_id moved, stayed;
    OK(tc_stream_change_retention_many(streams + 1, STREAMS - 2, "100y", NULL, NULL, NULL, NULL));
    tc_stream_copy_id(streams[0], stayed.bytes);
    tc_stream_copy_id(streams[1], moved.bytes);
    cr_assert(tc_stream_is_in_table(streams[1]) && !TC_SAME(moved, stayed));
}

Test(table_backup, any_backup_of_a_move_to_another_table_has_every_point_once)
{
    restore_each_backup_of(move_to_a_new_table);
}
