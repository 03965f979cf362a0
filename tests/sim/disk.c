/* disk: a node's keys, log and tc_replica_meta. A write lands at one time, and is reported at a
 * later. */
#include "tests/sim/world.h"

#include <inttypes.h>

enum {
    LOG_FACTOR = 8,
    /* A follower's log also has what its primaries had pending, each batch with a key locked. */
    PENDING_SLACK = 2 * SIM_KEYS
};

typedef struct {
    tc_position at; /* of the disk that it was read from */
    sim_data data;  /* only its own keys */
} chunk;

static void store_chunk(sim_node *node, const tc_blob *blob)
{
    chunk stored;
    memcpy(&stored, blob->data, sizeof stored);
    for (size_t key = 0; key < SIM_KEYS; key++) {
        if (stored.data.values[key] != 0) {
            node->disk.data.values[key] = stored.data.values[key];
        }
    }
    node->world->counts.chunks++;
    if (stored.at.seq > node->disk.copy.last.seq) {
        node->world->counts.fuzzy_chunks++;
        sim_model_previewed(node->world, stored.at);
    }
}

static void wipe(sim_node *node)
{
    sim_counts *counts = &node->world->counts;
    bool copying = node->write.copy.incomplete;
    counts->drops += !copying;
    counts->copies += copying;
    counts->copies_restarted += copying && node->disk.copy.incomplete;
    node->disk = (sim_disk){.copy.last = node->write.copy.last};
}

static void check_log(sim_node *node)
{
    sim_world *w = node->world;
    const tc_replica_meta *copy = &node->disk.copy;
    size_t entries = copy->last.seq - copy->base.seq, bytes = 0;
    bool own = node->write.own;
    SIM_CHECK(w, entries <= LOG_FACTOR * w->options.limits.entries + (own ? 0 : PENDING_SLACK),
              "the log of n%" PRIu64 " has %zu entries", node->id, entries);
    for (uint64_t seq = copy->base.seq + 1; own && seq <= copy->last.seq; seq++) {
        bytes += node->disk.log[seq % SIM_LOG_SLOTS]->blob->len;
    }
    SIM_CHECK(w, bytes <= LOG_FACTOR * w->options.limits.bytes,
              "the log of n%" PRIu64 " has %zu bytes", node->id, bytes);
}

static void land(sim_node *node)
{
    sim_world *w = node->world;
    sim_disk *disk = &node->disk;
    const tc_replica_write *write = &node->write;
    const tc_replica_meta *copy = &write->copy;
    if (write->wipe) {
        wipe(node);
    }
    tc_position last = disk->copy.last;
    for (size_t i = 0; i < write->entry_count; i++) {
        sim_batch *batch = sim_model_identify(w, &write->entries[i]);
        sim_model_applied(node, last, batch);
        sim_data_apply(&disk->data, batch);
        last = write->entries[i].at;
        disk->log[last.seq % SIM_LOG_SLOTS] = batch;
    }
    if (write->chunk != NULL) {
        store_chunk(node, write->chunk);
    }
    for (uint64_t seq = write->before.base.seq + 1; !write->wipe && seq <= copy->base.seq; seq++) {
        disk->log[seq % SIM_LOG_SLOTS] = NULL;
        w->counts.trims++;
    }
    SIM_CHECK(w, last.term == copy->last.term && last.seq == copy->last.seq,
              "n%" PRIu64 " records a position that its data is not at", node->id);
    disk->copy = *copy;
    node->landed = true;
    SIM_TRACE(w,
              "n%" PRIu64 " stores revision %" PRIu64 ": term %" PRIu64 ", log %" PRIu64
              " to %" PRIu64 ".%" PRIu64 "%s%s",
              node->id, copy->revision, copy->term, copy->base.seq, last.term, last.seq,
              write->wipe ? ", wiped" : "", copy->incomplete ? ", incomplete" : "");
    check_log(node);
    sim_model_check_copy(node);
}

static void end_write(sim_node *node)
{
    for (size_t i = 0; i < node->write.entry_count; i++) {
        tc_blob_release(node->write.entries[i].batch);
    }
    tc_blob_release(node->write.chunk);
    node->writing = false;
}

static void report(sim_world *w, sim_node *node, size_t arg)
{
    (void)w, (void)arg;
    end_write(node);
    tc_replica_written(node->replica);
}

/* The disk goes on while the process is paused. */
static void finish(sim_world *w, sim_node *node, size_t life)
{
    if (life == node->life) {
        land(node);
        sim_in_process(node, sim_between(w, 0, 2), report, 0);
    }
}

void sim_disk_write(tc_replica_host *host, const tc_replica_write *write)
{
    sim_node *node = (sim_node *)host;
    sim_world *w = node->world;
    const tc_replica_meta *now = &node->disk.copy;
    SIM_CHECK(w,
              !node->writing && write->before.revision == now->revision &&
                  write->copy.revision > now->revision && write->copy.term >= now->term,
              "a write of n%" PRIu64 " does not follow from its disk", node->id);
    node->write = *write;
    node->writing = true;
    node->landed = false;
    for (size_t i = 0; i < write->entry_count; i++) {
        tc_blob_retain(write->entries[i].batch);
    }
    tc_blob_retain(write->chunk);
    int64_t slow_ms = node->until.slow - w->now_ms;
    w->counts.disk_writes++;
    w->counts.slow_writes += slow_ms > 0;
    sim_after(w, sim_between(w, 1, TC_MAX(slow_ms, 8)), finish, node, node->life);
    if (write->wipe || write->copy.term != now->term) {
        sim_faults_tempt(w);
    }
}

void sim_disk_interrupt(sim_node *node)
{
    if (node->writing) {
        if (!node->landed && sim_chance(node->world, 50)) {
            land(node);
        }
        node->world->counts.writes_unreported += node->landed;
        node->world->counts.writes_lost += !node->landed;
        end_write(node);
    }
}

static void load_chunk(sim_node *node, tc_replica_message *message)
{
    chunk loaded = {.at = node->disk.copy.last};
    uint8_t key = message->transfer_cursor.len > 0 ? message->transfer_cursor.bytes[0] : 0;
    for (uint32_t taken = 0; key < SIM_KEYS && taken < node->world->options.chunk_keys; key++) {
        loaded.data.values[key] = node->disk.data.values[key];
        taken += loaded.data.values[key] != 0;
    }
    message->chunk = tc_blob_retain(sim_blob(node->world, TC_BYTES_OF(loaded)));
    message->transfer_cursor = (tc_transfer_cursor){1, {key}};
    message->ends_copy = key == SIM_KEYS;
}

bool sim_disk_load(sim_node *node, tc_replica_message *message)
{
    if (node->disk.copy.term != message->term) {
        return false;
    }
    for (tc_entry *entry = message->entries; entry < message->entries + message->entry_count;
         entry++) {
        if (entry->batch == NULL) {
            const sim_batch *batch = node->disk.log[entry->at.seq % SIM_LOG_SLOTS];
            if (batch == NULL || batch->at.seq != entry->at.seq ||
                batch->at.term != entry->at.term) {
                return false;
            }
            entry->batch = tc_blob_retain(batch->blob);
            node->world->counts.batches_from_log++;
        }
    }
    if (message->kind == TC_REPLICA_MESSAGE_CHUNK) {
        load_chunk(node, message);
    }
    return true;
}
