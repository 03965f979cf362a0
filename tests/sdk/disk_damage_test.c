/* Each file of a data directory, as a crash left it, is damaged in turn. The outcome is the right
 * answer or a named loss. TIMECRYPT_TEST_SEEDS gives more places in each file. */
#include "base/checksum.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/hex.h"
#include "storage/census.h"
#include "storage/directory.h"
#include "storage/salvage.h"
#include "storage/snapshot.h"
#include "tests/sdk/fixture.h"

#include <stdio.h>

enum {
    ALONE = 6,
    STREAMS = 8,
    ROUNDS = 3,
    POINTS = 1500,
    MAX_FILE_BYTES = 16 << 20,
    CACHE_BYTES = 1 << 20
};

typedef enum {
    FLIPPED,
    CUT,
    ZEROED,
    PARTLY_ZEROED,
    REMOVED,
    INTACT
} harm;

static const char *const names[STREAMS] = {"a", "b", "c", "d", "e", "f", "table.g", "table.h"};
static char ids[STREAMS][2 * TC_STREAM_ID_BYTES + 1];
static int64_t sums[STREAMS];
static char image[SCRATCH_PATH_BYTES], label[256], last_failure[TC_ERROR_BYTES];
static tc_map files;

static void write_file(const char *directory, const char *name, tc_bytes contents)
{
    tc_path path = tc_path_in(directory, "%s", name);
    FILE *file = fopen(path.text, "wbe");
    cr_assert(file != NULL &&
              (contents.len == 0 || fwrite(contents.data, contents.len, 1, file) == 1) &&
              fclose(file) == 0);
}

static void copy_file(const char *from, const char *to, const char *name, harm how, uint64_t *seed)
{
    tc_buf bytes = {0};
    tc_path path = tc_path_in(from, "%s", name);
    OK(tc_file_read(path.text, MAX_FILE_BYTES, &bytes));
    if (bytes.len > 0 && how < REMOVED) {
        size_t at = (size_t)random_below(seed, (int64_t)bytes.len);
        bytes.data[at] ^= (uint8_t)(how == FLIPPED ? 1 << random_below(seed, 8) : 0);
        memset(bytes.data + (how == ZEROED ? 0 : at), 0,
               how == ZEROED          ? bytes.len
               : how == PARTLY_ZEROED ? TC_MIN(bytes.len - at, (size_t)4096)
                                      : 0);
        bytes.len = how == CUT ? at : bytes.len;
    }
    if (how != REMOVED) {
        write_file(to, name, tc_buf_view(&bytes));
    }
    tc_buf_free(&bytes);
}

static void write_round(tc_stream **streams, int64_t round, uint64_t *seed)
{
    tc_writer *writer;
    OK(tc_writer_new(owner.client, &writer));
    for (size_t i = 0; i < STREAMS; i++) {
        tc_column *column;
        OK(tc_writer_column(writer, streams[i], "v", &column));
        for (int64_t point = round * POINTS; point < (round + 1) * POINTS; point++) {
            int64_t value = random_below(seed, INT64_C(1) << 36);
            sums[i] += value;
            OK(tc_column_append_int(column, START + point * MINUTE / 6, value));
        }
        OK(tc_writer_flush(writer, 0));
    }
    tc_writer_free(writer);
}

/* It has table files of every family, and two logs that are both needed. */
static void make_image(void)
{
    tc_stream *streams[STREAMS];
    tc_snapshot snapshot;
    uint64_t seed = 1;
    start_fixture();
    OK(create_streams(&owner, names, ALONE, false, streams));
    OK(create_streams(&owner, names + ALONE, STREAMS - ALONE, true, streams + ALONE));
    OK(tc_snapshot_open(server.node.store, &snapshot));
    write_round(streams, 0, &seed);
    OK(tc_db_flush(snapshot.db));
    write_round(streams, 1, &seed);
    tc_db_compact(snapshot.db, (tc_key){TC_CHUNKS, 1, {0}}, (tc_key){TC_CHUNKS, 2, {0xff, 0xff}});
    write_round(streams, 2, &seed);
    for (size_t i = 0; i < STREAMS; i++) {
        uint8_t id[TC_STREAM_ID_BYTES];
        tc_stream_copy_id(streams[i], id);
        tc_hex_format(TC_BYTES_OF(id), ids[i]);
    }
    tc_streams_close(streams, STREAMS);
    /* The compaction's inputs are deleted in the background. */
    for (size_t tables = SIZE_MAX; tables > TC_LOCAL; tc_clock_sleep_ms(1)) {
        tc_database_files present;
        OK(tc_directory_list(server.directory, &present));
        tables = present.tables.count;
        tc_database_files_free(&present);
    }
    scratch_directory(image);
    OK(tc_folder_list(server.directory, &files));
    for (size_t i = 0; i < files.keys.count; i++) {
        copy_file(server.directory, image, tc_map_text(&files, i), INTACT, NULL);
    }
    tc_snapshot_close(&snapshot); /* only now, since that starts compactions */
    service_stop(&server);
}

static void free_image(void)
{
    tc_map_free(&files);
    person_free(&owner);
}

TestSuite(disk_damage, .init = make_image, .fini = free_image);

static uint64_t fingerprint(const char *directory)
{
    tc_map present = {0};
    tc_buf all = {0};
    OK(tc_folder_list(directory, &present));
    for (size_t i = 0; i < present.keys.count; i++) {
        tc_path path = tc_path_in(directory, "%s", tc_map_text(&present, i));
        tc_buf_printf(&all, "%s", path.text);
        OK(tc_file_read(path.text, MAX_FILE_BYTES, &all));
    }
    uint64_t sum = tc_checksum(tc_buf_view(&all));
    tc_map_free(&present);
    tc_buf_free(&all);
    return sum;
}

static tc_status add_up(tc_client *client, const char *name, int64_t *sum)
{
    tc_stream *stream;
    tc_scan *scan = NULL;
    double indexed = 0;
    TC_TRY(tc_stream_open(client, name, &stream));
    tc_status status = tc_scan_open(stream, NULL, 0, TC_TIME_MIN, TC_TIME_MAX, &scan);
    int64_t time_ns;
    for (const tc_value *values;
         TC_THEN(status, tc_scan_next(scan, &time_ns, &values)) == TC_OK && values != NULL;) {
        *sum += values[0].as.i;
    }
    if (*sum > 0) {
        TC_THEN(status, ask_stat(stream, "v", TC_STAT_SUM, ALL_TIME, &indexed));
    }
    cr_assert(status != TC_OK || indexed == (double)*sum, "%s", label);
    tc_scan_close(scan);
    tc_stream_close(stream);
    return status;
}

/* Gives a bit for each stream that fails, and for each that is wrong or missing without an error.
 * It asks from a home that remembers nothing, and so would accept a rollback. */
static void read_streams(tc_node *node, unsigned *failed, unsigned *wrong)
{
    tc_frontend *frontend;
    person asker;
    OK(tc_frontend_start("127.0.0.1:0", &node->backend, &frontend));
    snprintf(server.address, sizeof server.address, "%s", tc_frontend_address(frontend));
    person_elsewhere(&server, &owner, &asker);
    *failed = *wrong = 0;
    for (size_t i = 0; i < STREAMS; i++) {
        int64_t sum = 0;
        tc_status status = add_up(asker.client, names[i], &sum);
        if (status != TC_OK) {
            snprintf(last_failure, sizeof last_failure, "%s", tc_last_error());
        }
        *(status == TC_OK || status == TC_ERR_NOT_FOUND ? wrong : failed) |=
            (unsigned)(status != TC_OK || sum != sums[i]) << i;
    }
    person_free(&asker);
    tc_frontend_stop(frontend);
}

/* Returns the streams that are whole afterwards.  */
static unsigned salvage(const char *damaged, tc_buf *losses)
{
    char directory[SCRATCH_PATH_BYTES];
    tc_node node;
    unsigned failed, wrong;
    uint64_t before = fingerprint(damaged);
    scratch_directory(directory);
    tc_path scratch = tc_path_in(directory, "scratch");
    OK(tc_node_open(directory, CACHE_BYTES, &node));
    cr_assert_eq(tc_salvage(damaged, scratch.text, node.store, losses), TC_OK, "%s: %s", label,
                 tc_last_error());
    cr_assert_eq(fingerprint(damaged), before, "%s", label);
    read_streams(&node, &failed, &wrong);
    const char *text = tc_buf_text(losses);
    bool is_general = strstr(text, "may be") != NULL || strstr(text, "writes are lost") != NULL;
    for (size_t i = 0; i < STREAMS; i++) {
        /* The catalog is a stream too, which every lookup needs. */
        bool is_named = strstr(text, ids[i]) != NULL || (failed >> ALONE != 0 && losses->len > 0);
        cr_assert(((failed | wrong) >> i & 1) == 0 || is_named || is_general,
                  "%s: %s is not in: %s", label, names[i], text);
    }
    tc_buf again = {0};
    OK(tc_salvage_finish(node.store, &again));
    cr_assert_eq(again.len, 0, "%s: %s", label, tc_buf_text(&again));
    tc_buf_free(&again);
    tc_node_close(&node);
    OK(tc_directory_remove_tree(directory));
    return ~(failed | wrong) & ((1U << STREAMS) - 1);
}

static void copy_image(const char *name, harm how, uint64_t seed,
                       char directory[SCRATCH_PATH_BYTES])
{
    snprintf(label, sizeof label, "%s, harm %d, seed %" PRIu64, name, (int)how, seed);
    scratch_directory(directory);
    for (size_t i = 0; i < files.keys.count; i++) {
        const char *each = tc_map_text(&files, i);
        copy_file(image, directory, each, strcmp(each, name) == 0 ? how : INTACT, &seed);
    }
}

/* Returns whether the damage showed. */
static bool check_outcome(const char *name, const char *directory)
{
    tc_node node;
    unsigned failed = 0, wrong = 0;
    uint64_t before = fingerprint(directory);
    tc_status status = tc_node_open(directory, CACHE_BYTES, &node);
    cr_assert(status == TC_OK || tc_is_damage(status) || status == TC_ERR_FORMAT, "%s: %s", label,
              tc_last_error());
    if (status == TC_OK) {
        read_streams(&node, &failed, &wrong);
        cr_assert(wrong == 0 && (failed == 0 || tc_store_damage(node.store)->is_found), "%s: %x %x",
                  label, wrong, failed);
    } else {
        cr_assert_eq(fingerprint(directory), before, "%s", label);
    }
    tc_node_close(&node);
    if (status == TC_ERR_IO || failed != 0) {
        tc_buf losses = {0};
        unsigned whole = salvage(directory, &losses), readable = 0;
        /* A salvage keeps what a server could read, unless heads or the catalog's tables are gone.
         */
        readable = status == TC_OK && strstr(tc_buf_text(&losses), "may be lost") == NULL
                       ? ~failed
                       : readable;
        /* These have nothing that the other files lack. */
        readable =
            strstr(name, ".sst") == NULL && strstr(name, ".log") == NULL ? UINT_MAX : readable;
        cr_assert_eq(readable & ~whole & ((1U << STREAMS) - 1), 0, "%s: %x, %x, %s: %s", label,
                     failed, whole, last_failure, tc_buf_text(&losses));
        tc_buf_free(&losses);
    }
    return status != TC_OK || failed != 0;
}

Test(disk_damage, each_file_gives_the_right_answer_or_a_named_loss, .timeout = 800)
{
    const char *wanted = getenv("TIMECRYPT_TEST_SEEDS");
    uint64_t seeds = wanted != NULL ? strtoull(wanted, NULL, 10) : 1;
    size_t shown = 0, logs = 0;
    for (size_t i = 0; i < files.keys.count; i++) {
        const char *name = tc_map_text(&files, i);
        logs += strstr(name, ".log") != NULL;
        for (harm how = FLIPPED; how < INTACT; how++) {
            for (uint64_t seed = 0; seed < (how == ZEROED || how == REMOVED ? 1 : seeds); seed++) {
                char directory[SCRATCH_PATH_BYTES];
                copy_image(name, how, 100 * seed + i, directory);
                shown += check_outcome(name, directory);
                OK(tc_directory_remove_tree(directory));
            }
        }
    }
    cr_assert(logs == 2 && shown >= 30, "%zu logs, %zu cases", logs, shown);
}

static void change_newest_log(const char *directory, void (*change)(tc_buf *log))
{
    tc_database_files present;
    tc_buf log = {0};
    OK(tc_directory_list(directory, &present));
    tc_path path = tc_path_in(directory, TC_LOG_NAME, present.logs.items[present.logs.count - 1]);
    OK(tc_file_read(path.text, MAX_FILE_BYTES, &log));
    change(&log);
    write_file(directory, strrchr(path.text, '/') + 1, tc_buf_view(&log));
    tc_database_files_free(&present);
    tc_buf_free(&log);
}

/* A record's header is u32 CRC, u16 length and u8 type. None crosses a block of 32 KiB. */
static size_t last_record(const tc_buf *log)
{
    size_t at = (log->len - 1) / 32768 * 32768;
    for (size_t next;
         (next = at + 7 + (log->data[at + 4] | (size_t)log->data[at + 5] << 8)) < log->len;) {
        at = next;
    }
    return at;
}

static void lengthen_last_record(tc_buf *log)
{
    log->data[last_record(log) + 5] |= 0x80;
}

static void add_half_a_record(tc_buf *log)
{
    const uint8_t record[47] = {1, 2, 3, 4, 40, 0, 1, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9};
    tc_buf_put(log, TC_BYTES_OF(record));
}

Test(disk_damage, a_lost_last_write_is_told_from_an_interrupted_one)
{
    char directory[SCRATCH_PATH_BYTES];
    tc_node node;
    copy_image("", INTACT, 0, directory);
    change_newest_log(directory, add_half_a_record);
    cr_assert_not(check_outcome(".log", directory));

    copy_image("", INTACT, 0, directory);
    change_newest_log(directory, lengthen_last_record);
    EXPECT_STATUS(TC_ERR_IO, tc_node_open(directory, CACHE_BYTES, &node));
    cr_assert_not_null(strstr(tc_last_error(), "acknowledged writes are lost"));
}

Test(disk_damage, the_files_are_pieced_together_without_any_manifest)
{
    char directory[SCRATCH_PATH_BYTES];
    tc_database_files present;
    tc_node node;
    tc_buf losses = {0};
    copy_image("", INTACT, 0, directory);
    OK(tc_node_open(directory, CACHE_BYTES, &node));
    tc_node_close(&node);
    OK(tc_directory_list(directory, &present));
    tc_path manifest = tc_path_in(directory, TC_MANIFEST_NAME, present.manifests.items[0]);
    cr_assert_eq(remove(manifest.text), 0);
    OK(tc_folder_remove(directory, TC_SPARE_MANIFEST));
    cr_assert_eq(salvage(directory, &losses), (1U << STREAMS) - 1, "%s", tc_buf_text(&losses));
    tc_database_files_free(&present);
    tc_buf_free(&losses);
}

Test(disk_damage, a_copy_that_was_outvoted_stays_distrusted_after_a_restart)
{
    tc_node node;
    OK(tc_node_open(image, CACHE_BYTES, &node));
    tc_damage_distrust(tc_store_damage(node.store), TC_SHARD_BIT(7));
    tc_node_close(&node);
    OK(tc_node_open(image, CACHE_BYTES, &node));
    cr_assert_eq(tc_store_damage(node.store)->shards, TC_SHARD_BIT(7));
    tc_node_close(&node);
}

/* The rest of the stream, and its neighbours in the file, are saved. */
Test(disk_damage, a_bad_block_costs_only_its_own_keys_and_stops_no_write)
{
    char directory[SCRATCH_PATH_BYTES];
    tc_database_files present;
    tc_buf losses = {0}, table = {0};
    copy_image("", INTACT, 0, directory);
    OK(tc_directory_list(directory, &present));
    tc_path chunks =
        tc_path_in(directory, TC_TABLE_NAME, present.tables.items[present.tables.count - 1]);
    OK(tc_file_read(chunks.text, MAX_FILE_BYTES, &table));
    table.data[table.len / 2] ^= 1;
    write_file(directory, strrchr(chunks.text, '/') + 1, tc_buf_view(&table));
    cr_assert_geq(__builtin_popcount(salvage(directory, &losses)), STREAMS - 3, "%s",
                  tc_buf_text(&losses));
    cr_assert(strstr(tc_buf_text(&losses), " lacks ") != NULL &&
              strstr(tc_buf_text(&losses), "lost") == NULL);

    /* It is a compaction that meets the damage, before any read has. */
    tc_snapshot snapshot;
    memcpy(server.directory, directory, sizeof directory);
    OK(tc_node_open(directory, CACHE_BYTES, &server.node));
    OK(tc_snapshot_open(server.node.store, &snapshot));
    tc_db_compact(snapshot.db, (tc_key){TC_CHUNKS, 1, {0}}, (tc_key){TC_CHUNKS, 2, {0xff, 0xff}});
    tc_snapshot_close(&snapshot);
    OK(tc_frontend_start("127.0.0.1:0", &server.node.backend, &server.frontend));
    snprintf(server.address, sizeof server.address, "%s", tc_frontend_address(server.frontend));
    person writer;
    person_elsewhere(&server, &owner, &writer);
    for (size_t i = 0; i < ALONE; i++) {
        tc_stream *stream = open_stream(&writer, names[i]);
        OK(tc_stream_delete(stream));
        tc_stream_close(stream);
    }
    tc_stream *fresh = create_stream(&writer, "fresh", "1h", "UTC");
    OK(write_ramp(fresh, (ramp){"v", START, MINUTE, 500, 1}, true));
    cr_assert_eq(tc_store_damage(server.node.store)->families, 1U << TC_CHUNKS);
    tc_stream_close(fresh);
    person_free(&writer);
    service_stop(&server);
    tc_database_files_free(&present);
    tc_buf_free(&losses);
    tc_buf_free(&table);
}
