/* primary: numbers batches, finds which are committed, and confirms that it still leads. */
#include "server/replication/replica_state.h"

enum {
    /* Then it steps down, so that its callers are not held for ever. */
    STALL_MS = 10000,
    CATCHING_UP_FACTOR = 8,
    MAX_PENDING = 1024
};

void tc_primary_begin(tc_replica *r)
{
    r->role = RECOVERING;
    r->round = 0;
    r->inherited_seq = r->disk.last.seq;
    r->yield_until_ms = 0;
    tc_peers_refresh(r);
    r->given_up_on = 0;
}

static bool others_are_level(const tc_replica *r)
{
    EACH_PEER (p, r) {
        if (may_be_in_sync(r, p) && !holds(p, r->inherited_seq)) {
            return false;
        }
    }
    return true;
}

static uint64_t committed_seq(const tc_replica *r)
{
    uint64_t seq = log_end(r);
    EACH_PEER (p, r) {
        if (is_awaited(r, p)) {
            seq = TC_MIN(seq, holds(p, 0) ? p->copy.last.seq : 0);
        }
    }
    return seq;
}

/* Where the log can start once it ends at `last_seq`. Entries go, oldest first, by this rule:
 *
 *   - What no member needs goes at once, so with every member up to date the log is empty.
 *   - What only an absent member needs stays within the limits. Past them, that member gets a
 *     whole copy when it is back.
 *   - What a present member needs stays within CATCHING_UP_FACTOR times the limits, so that a copy
 *     under way is seldom made to start again. */
static uint64_t new_base_seq(const tc_replica *r, uint64_t last_seq)
{
    uint64_t away_seq = last_seq, present_seq = last_seq;
    EACH_PEER (p, r) {
        bool present = p->known && p->availability == TC_AVAILABLE && !tc_peer_is_suspect(r, p);
        uint64_t *seq = present ? &present_seq : &away_seq;
        *seq = p->needs_after >= r->disk.base.seq ? TC_MIN(*seq, p->needs_after) : *seq;
    }
    uint64_t seq = r->disk.base.seq;
    for (size_t bytes = r->log_bytes; seq < last_seq; bytes -= log_at(r, ++seq)->entry.bytes) {
        size_t factor = seq >= present_seq ? CATCHING_UP_FACTOR : seq >= away_seq ? 1 : 0;
        if (bytes <= factor * r->limits.bytes && last_seq - seq <= factor * r->limits.entries) {
            break;
        }
    }
    return seq;
}

static void store_committed(tc_replica *r)
{
    uint64_t last_seq = TC_MIN(committed_seq(r), r->disk.last.seq + TC_REPLICA_MESSAGE_ENTRIES);
    if (r->writing || last_seq <= r->disk.last.seq) {
        return;
    }
    tc_replica_write write = {.copy = r->disk, .own = true};
    for (uint64_t seq = r->disk.last.seq + 1; seq <= last_seq; seq++) {
        write.entries[write.entry_count++] = log_at(r, seq)->entry;
    }
    write.copy.last = position_at(r, last_seq);
    write.copy.base = position_at(r, new_base_seq(r, last_seq));
    tc_machine_write(r, &write);
}

void tc_primary_advance(tc_replica *r)
{
    if (log_end(r) > r->next.last.seq &&
        r->now_ms - log_at(r, r->next.last.seq + 1)->proposed_ms > STALL_MS) {
        tc_machine_step_down(r);
        return;
    }
    if (r->role == RECOVERING && others_are_level(r)) {
        r->role = SERVING;
    }
    tc_membership_advance(r);
    store_committed(r);
    EACH_PEER (p, r) {
        tc_peer_feed(r, p);
    }
}

uint64_t tc_replica_serving(const tc_replica *replica)
{
    return replica->role == SERVING ? replica->disk.term : 0;
}

tc_status tc_replica_check_writable(const tc_replica *replica, bool frees_space)
{
    const tc_replica *r = replica;
    if (r->role != SERVING) {
        return TC_FAIL(TC_ERR_UNAVAILABLE, r->role == FOLLOWING
                                               ? "this node is not the shard's primary"
                                               : "the shard's primary is waiting for another copy");
    }
    size_t copies = 1, roomy = r->availability != TC_DISK_FULL,
           quorum = tc_shard_config_quorum(&r->config);
    EACH_PEER (p, r) {
        if (tc_members_has(&r->config.in_sync, p->id) && !tc_peer_is_suspect(r, p)) {
            copies++;
            roomy += p->availability != TC_DISK_FULL;
        }
    }
    if (copies < quorum) {
        return TC_FAIL(TC_ERR_UNAVAILABLE,
                       "a shard has only one working copy, and writes need two");
    }
    EACH_PEER (p, r) {
        if (may_be_in_sync(r, p) && tc_peer_is_suspect(r, p)) {
            return TC_FAIL(TC_ERR_UNAVAILABLE,
                           "a copy has failed, and etcd has yet to record that");
        }
    }
    if (roomy < quorum && !frees_space) {
        return TC_FAIL(TC_ERR_NO_SPACE,
                       "the disks of the storage nodes are full; writes resume once there is room");
    }
    return TC_OK;
}

tc_status tc_replica_propose(tc_replica *replica, uint64_t term, tc_blob *batch, bool frees_space,
                             void *waiter)
{
    tc_replica *r = replica;
    TC_TRY(tc_replica_check_writable(r, frees_space));
    if (term != r->disk.term || r->now_ms < r->yield_until_ms) {
        return TC_FAIL(TC_ERR_UNAVAILABLE, "the shard is changing its primary");
    }
    if (log_end(r) - r->disk.last.seq >= MAX_PENDING) {
        return TC_FAIL(TC_ERR_UNAVAILABLE, "the shard is overloaded; try again");
    }
    log_item item = {{{term, log_end(r) + 1}, batch->len, batch}, waiter, r->now_ms};
    TC_TRY(TC_PUSH(&r->log, item));
    tc_blob_retain(batch);
    r->log_bytes += batch->len;
    tc_primary_advance(r);
    return TC_OK;
}

uint64_t tc_replica_start_round(tc_replica *replica)
{
    uint64_t round = replica->round + 1;
    EACH_PEER (p, replica) {
        if (may_be_in_sync(replica, p)) {
            tc_peer_probe(replica, p);
        }
    }
    return round;
}

bool tc_replica_is_confirmed(const tc_replica *replica, uint64_t round)
{
    EACH_PEER (p, replica) {
        if (may_be_in_sync(replica, p) && p->round < round) {
            return false;
        }
    }
    return replica->role == SERVING;
}
