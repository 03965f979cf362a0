/* follower: a copy that is not the primary obeys the newest term, and replaces a silent primary.
 */
#include "server/replication/replica_state.h"

/* Members try in turn, so that they seldom compete. */
enum {
    TURN_MS = 300
};

static void reply(tc_replica *r, tc_node_id to, uint64_t term, uint64_t round)
{
    r->host->send(r->host, &(tc_replica_message){
                               TC_REPLICA_MESSAGE_REPLY, r->self, to, term, round, .copy = r->disk,
                               .availability = r->availability, .writing = r->writing,
                               .uninformed = r->config.number < r->leader.config_number});
}

void tc_follower_reply(tc_replica *r)
{
    if (r->leader.id != 0 && r->leader.term == r->disk.term) {
        reply(r, r->leader.id, r->leader.term, r->leader.round);
    }
}

/* The copy on disk, with all that its leaders have asked it to promise. */
static tc_replica_meta promised(const tc_replica *r)
{
    tc_replica_meta copy = r->disk;
    copy.term = TC_MAX(copy.term, r->leader.term);
    copy.config_number = TC_MAX(copy.config_number, r->leader.config_number);
    return copy;
}

static bool append(tc_replica *r, const tc_replica_message *message, tc_replica_write *write)
{
    for (size_t i = 0; i < message->entry_count; i++) {
        if (message->entries[i].at.seq != r->disk.last.seq + 1 + i) {
            return false;
        }
    }
    if (TC_RESERVE(&r->log, message->entry_count) != TC_OK) {
        return false;
    }
    for (size_t i = 0; i < message->entry_count; i++) {
        const tc_entry *entry = &message->entries[i];
        write->entries[write->entry_count++] = *entry;
        write->copy.last = entry->at;
        r->log.items[r->log.count++] = (log_item){.entry = {entry->at, entry->bytes, NULL}};
        r->log_bytes += entry->bytes;
    }
    uint64_t base_seq = TC_MIN(message->base_seq, write->copy.last.seq);
    write->copy.base = position_at(r, TC_MAX(base_seq, r->disk.base.seq));
    return true;
}

static bool obey(tc_replica *r, const tc_replica_message *message)
{
    if (message->kind == TC_REPLICA_MESSAGE_PROBE || r->writing ||
        message->revision != r->disk.revision) {
        return false;
    }
    tc_replica_write write = {.copy = promised(r)};
    if (message->kind == TC_REPLICA_MESSAGE_RESTART) {
        write.wipe = write.copy.incomplete = true;
        write.copy.last = write.copy.base = message->start;
        write.copy.resume.len = 0;
    } else if (message->kind == TC_REPLICA_MESSAGE_CHUNK) {
        write.chunk = message->chunk;
        write.copy.resume = message->transfer_cursor;
        write.copy.incomplete = !message->ends_copy;
    } else if (!append(r, message, &write)) {
        return false;
    }
    tc_machine_write(r, &write);
    return true;
}

void tc_follower_receive(tc_replica *r, const tc_replica_message *message)
{
    if (message->term < TC_MAX(r->next.term, r->leader.term)) {
        if (message->term < r->disk.term) {
            reply(r, message->from, message->term, 0);
        }
        return;
    }
    if (r->role != FOLLOWING) {
        tc_machine_step_down(r);
    }
    if (message->term > r->leader.term) {
        r->leader.round = 0;
    }
    r->leader.id = message->from;
    r->leader.term = message->term;
    r->leader.round = TC_MAX(r->leader.round, message->round);
    r->leader.config_number = TC_MAX(r->leader.config_number, message->config_number);
    if (message->in_touch) {
        r->heard_ms = r->now_ms;
        r->given_up_on = 0;
    }
    if (!obey(r, message)) {
        tc_follower_reply(r);
    }
}

static int64_t timeout_ms(tc_replica *r)
{
    const tc_shard_config *config = &r->config;
    if (config->primary == r->self) {
        /* After a restart it goes first, and after giving up it goes last. */
        return r->resigned ? SILENT_PRIMARY_MS + (int64_t)config->target.count * TURN_MS : 0;
    }
    int64_t turn = r->availability == TC_AVAILABLE ? 0 : (int64_t)config->target.count;
    for (size_t i = 0; i < tc_members_find(&config->target, r->self); i++) {
        tc_node_id id = config->target.ids[i];
        turn += id != config->primary && tc_members_has(&config->in_sync, id);
    }
    return turn * TURN_MS +
           (r->host->seems_dead(r->host, config->primary) ? DEAD_PRIMARY_MS : SILENT_PRIMARY_MS);
}

static void stand(tc_replica *r)
{
    if (r->now_ms - r->heard_ms >= timeout_ms(r) && r->now_ms >= r->swap_again_ms) {
        tc_shard_config next = r->config;
        next.term++;
        next.primary = r->self;
        r->given_up_on = r->config.primary;
        r->given_up_since_ms = r->heard_ms;
        tc_machine_swap(r, next);
    }
}

void tc_follower_advance(tc_replica *r)
{
    if (r->writing) {
        return;
    }
    const tc_shard_config *config = &r->config;
    tc_replica_meta copy = promised(r);
    if (copy.term != r->disk.term || copy.config_number != r->disk.config_number) {
        tc_machine_write(r, &(tc_replica_write){.copy = copy});
    } else if (config->number == 0 || config->number < copy.config_number) {
        return; /* out of date */
    } else if (config->primary == r->self && config->term > copy.term) {
        r->role = CLAIMING;
        copy.term = config->term;
        copy.config_number = config->number;
        tc_machine_write(r, &(tc_replica_write){.copy = copy});
    } else if (tc_members_has(&config->in_sync, r->self)) {
        stand(r);
    } else if (!tc_members_has(&config->target, r->self) &&
               (copy.last.seq > 0 || copy.incomplete)) {
        /* The newer term voids any chunk that this node, as the primary, has yet to read. */
        tc_replica_meta empty = {.term = TC_MAX(copy.term, config->term),
                                 .config_number = config->number};
        tc_machine_write(r, &(tc_replica_write){.copy = empty, .wipe = true});
    }
}
