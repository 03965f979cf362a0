#include "server/daemon/scrubber.h"

#include <sodium.h>

#include "base/clock.h"
#include "base/hex.h"
#include "crypto/public/public_id.h"
#include "server/observe/log.h"
#include "storage/census.h"
#include "storage/shard.h"
#include "storage/snapshot.h"

enum {
    STEP_MS = 250,
    /* One step holds a snapshot for no more than this. */
    MAX_STEP_BYTES = 16 << 20,
    /* Between passes it rests for this many times as long as the last one took, within these. */
    REST_FACTOR = 20,
    MIN_REST_MS = 15000,
    MAX_REST_MS = 24 * 3600 * 1000
};

/* ---- Naming what is damaged ---- */

static void log_census(const tc_census *census, unsigned shard)
{
    TC_EACH (loss, &census->losses) {
        char id[2 * sizeof loss->stream + 1], owner[TC_PUBLIC_ID_BYTES] = "";
        tc_hex_format(TC_BYTES_OF(loss->stream), id);
        if (loss->has_head) {
            tc_public_id_format(&loss->owner, owner);
        }
        TC_LOG(TC_LOG_ERROR, "a stream is damaged", TC_LOG_TEXT("stream", id),
               TC_LOG_TEXT("owner", owner), TC_LOG_TEXT("lost", loss->is_usable ? "part" : "all"));
    }
    if (census->may_lack_streams) {
        TC_LOG(TC_LOG_ERROR, "some of a shard's streams cannot be listed",
               TC_LOG_NUMBER("shard", shard));
    }
}

static void count_losses(tc_scrubber *scrubber, tc_db_view *view, unsigned shard)
{
    tc_damage *damage = tc_store_damage(scrubber->store);
    tc_census census;
    bool is_counted = tc_census_take(view, shard, &census) == TC_OK;
    damage->suspects &= ~TC_SHARD_BIT(shard);
    if (tc_shards_have(damage->shards, shard)) {
        scrubber->counted |= TC_SHARD_BIT(shard);
        if (is_counted && (census.losses.count > scrubber->damaged_streams[shard] ||
                           (census.may_lack_streams && census.losses.count == 0))) {
            log_census(&census, shard);
        }
        scrubber->damaged_streams[shard] =
            is_counted ? census.losses.count : scrubber->damaged_streams[shard];
    }
    tc_census_free(&census);
}

/* ---- Passes ---- */

static void end_shard(tc_scrubber *scrubber)
{
    scrubber->next = (tc_key){0};
    if (++scrubber->shards_done < TC_SHARDS) {
        return;
    }
    int64_t now_ms = tc_clock_monotonic_ms(), rest_ms = REST_FACTOR * (now_ms - scrubber->began_ms);
    scrubber->resume_ms = now_ms + TC_MIN(TC_MAX(rest_ms, MIN_REST_MS), MAX_REST_MS);
    scrubber->began_ms = scrubber->shards_done = 0;
    tc_counter_add(&scrubber->passes, 1);
}

/* The database notes any damage. Returns the bytes that were read. */
static size_t read_on(tc_scrubber *scrubber, tc_db_view *view, size_t most_bytes)
{
    unsigned shard = (scrubber->first_shard + scrubber->shards_done) % TC_SHARDS;
    size_t bytes = 0;
    bool has_more;
    tc_shard_scan scan;
    tc_shard_scan_open(view, shard, scrubber->next, &scan);
    while ((has_more = tc_shard_scan_next(&scan)) && bytes < most_bytes) {
        bytes += scan.op.key.len + scan.op.value.len;
    }
    if (has_more) {
        scrubber->next = tc_key_with_bytes((tc_key){.family = scan.op.family}, scan.op.key);
    }
    tc_status status = tc_shard_scan_close(&scan, TC_OK);
    if (!has_more) {
        /* It is counted again, since damage may have spread or its streams been deleted. */
        scrubber->counted &= status != TC_OK || scrubber->damaged_streams[shard] > 0
                                 ? ~TC_SHARD_BIT(shard)
                                 : TC_ALL_SHARDS;
        end_shard(scrubber);
    }
    return bytes;
}

/* What belongs to no shard is small, apart from the logs for members that are away. */
static void read_local_keys(tc_db_view *view)
{
    tc_db_scan scan;
    tc_db_scan_open(view, tc_key_local("A"), tc_key_local("~"), &scan);
    while (tc_db_scan_next(&scan)) {
    }
    (void)!tc_db_scan_close(&scan, TC_OK);
}

static void scrub(tc_scrubber *scrubber, tc_snapshot *snapshot)
{
    tc_db_view_set_bulk(snapshot->view, false);
    if (scrubber->began_ms == 0) {
        scrubber->began_ms = tc_clock_monotonic_ms();
        tc_db_empty_cache(snapshot->db);
        tc_db_check_files(snapshot->db);
        read_local_keys(snapshot->view);
    }
    size_t allowed = TC_MIN(scrubber->bytes_per_s / (1000 / STEP_MS) + 1, (size_t)MAX_STEP_BYTES),
           bytes = 0;
    while (bytes < allowed && scrubber->began_ms != 0) {
        bytes += read_on(scrubber, snapshot->view, allowed - bytes);
    }
    tc_counter_add(&scrubber->bytes, bytes);
    int64_t paid_ms = tc_clock_monotonic_ms() + (int64_t)(bytes * 1000 / scrubber->bytes_per_s);
    scrubber->resume_ms = TC_MAX(scrubber->resume_ms, paid_ms);
}

static int64_t step(void *context)
{
    tc_scrubber *scrubber = context;
    tc_damage *damage = tc_store_damage(scrubber->store);
    if (!scrubber->has_logged_damage && tc_damage_text(damage) != NULL) {
        scrubber->has_logged_damage = true;
        TC_LOG(TC_LOG_ERROR, "found damage in the data directory",
               TC_LOG_TEXT("error", tc_damage_text(damage)));
    }
    tc_shard_set uncounted = (damage->shards & ~scrubber->counted) | damage->suspects;
    tc_snapshot snapshot;
    bool is_open = tc_snapshot_open(scrubber->store, &snapshot) == TC_OK;
    if (is_open && uncounted != 0) {
        count_losses(scrubber, snapshot.view, tc_shards_next(uncounted, 0));
    } else if (is_open && scrubber->bytes_per_s > 0 &&
               tc_clock_monotonic_ms() >= scrubber->resume_ms) {
        scrub(scrubber, &snapshot);
    }
    if (is_open) {
        tc_db_raise_watermark(snapshot.db);
    }
    tc_snapshot_close(&snapshot);
    bool is_in_pass = is_open && scrubber->began_ms != 0;
    return is_open && uncounted != 0 ? 0
           : is_in_pass ? TC_MIN(scrubber->resume_ms - tc_clock_monotonic_ms(), STEP_MS)
                        : STEP_MS;
}

tc_status tc_scrubber_start(tc_scrubber *scrubber, tc_store *store, size_t bytes_per_s)
{
    scrubber->store = store;
    scrubber->bytes_per_s = bytes_per_s;
    /* So that a server which is often restarted does not only ever read its first shards. */
    scrubber->first_shard = randombytes_uniform(TC_SHARDS);
    scrubber->resume_ms = tc_clock_monotonic_ms() + STEP_MS;
    return tc_worker_start(&scrubber->worker, step, scrubber);
}

void tc_scrubber_stop(tc_scrubber *scrubber)
{
    tc_worker_stop(&scrubber->worker);
}

void tc_scrubber_collect(tc_scrubber *scrubber, tc_buf *metrics)
{
    const tc_damage *damage = tc_store_damage(scrubber->store);
    size_t streams = 0;
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        streams += scrubber->damaged_streams[shard];
    }
    tc_metrics_single(metrics, "timecrypt_damaged_shards", "gauge",
                      "Shards with keys that cannot be read here.",
                      __builtin_popcountll(damage->shards));
    tc_metrics_single(metrics, "timecrypt_damaged_streams", "gauge",
                      "Streams that lack some of those.", (double)streams);
    tc_metrics_single(metrics, "timecrypt_scrub_passes_total", "counter",
                      "Times that all data has been read in search of damage.",
                      tc_counter_value(&scrubber->passes));
    tc_metrics_single(metrics, "timecrypt_scrubbed_bytes_total", "counter",
                      "Bytes read in that search.", tc_counter_value(&scrubber->bytes));
}
