/* replica: the events, and the disk and log that both roles share. */
#include "server/replication/replica_state.h"

/* After a longer gap between ticks, it is this process that was silent. */
enum {
    PAUSE_MS = 1000
};

static void advance(tc_replica *r)
{
    if (is_leading(r)) {
        tc_primary_advance(r);
    } else {
        tc_follower_advance(r);
    }
}

tc_status tc_replica_new(const tc_replica_start *start, int64_t now_ms, tc_replica **replica)
{
    TC_TRY(TC_NEW(*replica, 1));
    tc_replica *r = *replica;
    *r = (tc_replica){start->self,         start->host,         start->limits,     now_ms,
                      .disk = start->copy, .next = start->copy, .heard_ms = now_ms};
    tc_status status = TC_OK;
    for (uint64_t i = 0; i < r->disk.last.seq - r->disk.base.seq && status == TC_OK; i++) {
        status =
            TC_PUSH(&r->log, (log_item){.entry = {start->log[i].at, start->log[i].bytes, NULL}});
        r->log_bytes += start->log[i].bytes;
    }
    if (status != TC_OK) {
        tc_replica_free(r);
        *replica = NULL;
    }
    return status;
}

static void settle(tc_replica *r, log_item *item, bool stored)
{
    if (item->entry.batch != NULL) {
        tc_blob_release(item->entry.batch);
        item->entry.batch = NULL;
        r->host->settle(r->host, item->waiter, stored);
    }
}

void tc_replica_free(tc_replica *replica)
{
    if (replica != NULL) {
        TC_EACH (item, &replica->log) {
            settle(replica, item, false);
        }
        TC_VEC_FREE(&replica->log);
        free(replica);
    }
}

void tc_machine_write(tc_replica *r, tc_replica_write *write)
{
    TC_ASSERT(!r->writing);
    write->before = r->disk;
    write->copy.revision = r->disk.revision + 1;
    r->next = write->copy;
    r->writing = true;
    r->writing_since_ms = r->now_ms;
    if (write->wipe) {
        r->log.count = r->log_bytes = 0;
    }
    r->host->write(r->host, write);
}

static void trim_log(tc_replica *r, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        r->log_bytes -= r->log.items[i].entry.bytes;
    }
    r->log.count -= count;
    if (count > 0 && r->log.count > 0) {
        memmove(r->log.items, r->log.items + count, r->log.count * sizeof *r->log.items);
    }
}

void tc_replica_written(tc_replica *replica)
{
    tc_replica *r = replica;
    TC_ASSERT(r->writing);
    if (r->log.count > 0) {
        for (uint64_t seq = r->disk.last.seq + 1; seq <= r->next.last.seq; seq++) {
            settle(r, log_at(r, seq), true);
        }
        trim_log(r, r->next.base.seq - r->disk.base.seq);
    }
    r->disk = r->next;
    r->writing = false;
    if (r->role == CLAIMING) {
        tc_primary_begin(r);
    } else if (r->role == FOLLOWING) {
        tc_follower_reply(r);
    }
    advance(r);
}

void tc_machine_swap(tc_replica *r, tc_shard_config next)
{
    next.number = r->config.number + 1;
    r->swap_again_ms = r->now_ms + SWAP_RETRY_MS;
    r->host->swap(r->host, &r->config, &next);
}

/* What is being written is committed, and is settled when it lands. The rest is dropped, and since
 * this term is on disk, nothing else is ever numbered in it. */
void tc_machine_step_down(tc_replica *r)
{
    while (is_leading(r) && log_end(r) > r->next.last.seq) {
        log_item *item = log_at(r, log_end(r));
        r->log_bytes -= item->entry.bytes;
        settle(r, item, false);
        r->log.count--;
    }
    r->role = FOLLOWING;
    r->resigned = true;
    r->heard_ms = r->now_ms;
    r->peer_count = r->proposed.count = 0;
}

void tc_replica_tick(tc_replica *replica, int64_t now_ms)
{
    tc_replica *r = replica;
    if (now_ms - r->now_ms > PAUSE_MS) {
        r->heard_ms = r->writing_since_ms = now_ms;
        EACH_PEER (p, r) {
            p->heard_ms = p->informed_ms = p->waiting_since_ms = now_ms;
        }
    }
    r->now_ms = now_ms;
    advance(r);
}

void tc_replica_observe(tc_replica *replica, const tc_shard_config *config)
{
    tc_replica *r = replica;
    if (config->number <= r->config.number) {
        return;
    }
    if (config->term != r->config.term) {
        if (r->role != FOLLOWING) {
            tc_machine_step_down(r);
        }
        r->resigned = false;
        r->heard_ms = r->now_ms;
    }
    r->config = *config;
    r->config_ms = r->swap_again_ms = r->now_ms;
    r->proposed.count = 0; /* every swap so far expected an older config */
    if (is_leading(r)) {
        tc_peers_refresh(r);
    }
    advance(r);
}

void tc_replica_place(tc_replica *replica, uint64_t plan, const tc_members *target)
{
    if (plan > replica->plan) {
        replica->plan = plan;
        replica->placed = *target;
        advance(replica);
    }
}

void tc_replica_avoid(tc_replica *replica, const tc_members *nodes)
{
    replica->avoided = *nodes;
}

void tc_replica_set_availability(tc_replica *replica, tc_availability availability)
{
    if (availability != replica->availability) {
        replica->availability = availability;
        tc_follower_reply(replica);
        advance(replica);
    }
}

void tc_replica_receive(tc_replica *replica, const tc_replica_message *message)
{
    if (message->to != replica->self) {
        return;
    }
    if (message->kind == TC_REPLICA_MESSAGE_REPLY) {
        tc_peer_receive(replica, message);
    } else {
        tc_follower_receive(replica, message);
    }
    advance(replica);
}

void tc_replica_describe(const tc_replica *replica, tc_replica_report *report)
{
    const tc_replica *r = replica;
    const tc_members *target = r->plan > r->config.plan ? &r->placed : &r->config.target;
    *report = (tc_replica_report){.copy = r->disk, .leading = is_leading(r)};
    report->settled = r->role == SERVING && r->config.in_sync.count == target->count &&
                      tc_members_has(target, r->self);
    EACH_PEER (p, r) {
        uint64_t seq = p->matched ? TC_MIN(p->copy.last.seq, r->disk.last.seq) : 0;
        tc_member_report member = {
            p->id, tc_members_has(&r->config.in_sync, p->id), p->known && !tc_peer_is_suspect(r, p),
            p->known && (!p->matched || p->copy.incomplete), r->disk.last.seq - seq};
        report->members[report->member_count++] = member;
        report->settled &= member.in_sync && member.in_touch && tc_members_has(target, p->id);
    }
}
