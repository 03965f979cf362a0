/* follower: a copy that is not the primary obeys the newest epoch, and replaces a silent primary.
 */
#include "server/replication/machine.h"

/* Members try in turn, so that they seldom compete. */
enum {
    TURN_MS = 300
};

static void reply(tc_replica *r, tc_node_id to, uint64_t epoch, uint64_t round)
{
    r->host->send(r->host, &(tc_letter){TC_LETTER_REPLY, r->self, to, epoch, round, .copy = r->disk,
                                        .fitness = r->fitness, .writing = r->writing,
                                        .uninformed = r->config.number < r->leader.config_number});
}

void tc_follower_reply(tc_replica *r)
{
    if (r->leader.id != 0 && r->leader.epoch == r->disk.epoch) {
        reply(r, r->leader.id, r->leader.epoch, r->leader.round);
    }
}

/* The copy on disk, with all that its leaders have asked it to promise. */
static tc_copy promised(const tc_replica *r)
{
    tc_copy copy = r->disk;
    copy.epoch = TC_MAX(copy.epoch, r->leader.epoch);
    copy.config_number = TC_MAX(copy.config_number, r->leader.config_number);
    return copy;
}

static bool append(tc_replica *r, const tc_letter *letter, tc_write *write)
{
    for (size_t i = 0; i < letter->entry_count; i++) {
        if (letter->entries[i].at.seq != r->disk.last.seq + 1 + i) {
            return false;
        }
    }
    if (TC_RESERVE(&r->log, letter->entry_count) != TC_OK) {
        return false;
    }
    for (size_t i = 0; i < letter->entry_count; i++) {
        const tc_entry *entry = &letter->entries[i];
        write->entries[write->entry_count++] = *entry;
        write->copy.last = entry->at;
        r->log.items[r->log.count++] = (log_item){.entry = {entry->at, entry->bytes, NULL}};
        r->log_bytes += entry->bytes;
    }
    uint64_t base_seq = TC_MIN(letter->base_seq, write->copy.last.seq);
    write->copy.base = position_at(r, TC_MAX(base_seq, r->disk.base.seq));
    return true;
}

static bool obey(tc_replica *r, const tc_letter *letter)
{
    if (letter->kind == TC_LETTER_PROBE || r->writing || letter->revision != r->disk.revision) {
        return false;
    }
    tc_write write = {.copy = promised(r)};
    if (letter->kind == TC_LETTER_RESTART) {
        write.wipe = write.copy.incomplete = true;
        write.copy.last = write.copy.base = letter->start;
        write.copy.resume.len = 0;
    } else if (letter->kind == TC_LETTER_CHUNK) {
        write.chunk = letter->chunk;
        write.copy.resume = letter->bookmark;
        write.copy.incomplete = !letter->ends_copy;
    } else if (!append(r, letter, &write)) {
        return false;
    }
    tc_machine_write(r, &write);
    return true;
}

void tc_follower_receive(tc_replica *r, const tc_letter *letter)
{
    if (letter->epoch < TC_MAX(r->next.epoch, r->leader.epoch)) {
        if (letter->epoch < r->disk.epoch) {
            reply(r, letter->from, letter->epoch, 0);
        }
        return;
    }
    if (r->role != FOLLOWING) {
        tc_machine_step_down(r);
    }
    if (letter->epoch > r->leader.epoch) {
        r->leader.round = 0;
    }
    r->leader.id = letter->from;
    r->leader.epoch = letter->epoch;
    r->leader.round = TC_MAX(r->leader.round, letter->round);
    r->leader.config_number = TC_MAX(r->leader.config_number, letter->config_number);
    if (letter->in_touch) {
        r->heard_ms = r->now_ms;
        r->given_up_on = 0;
    }
    if (!obey(r, letter)) {
        tc_follower_reply(r);
    }
}

static int64_t patience_ms(tc_replica *r)
{
    const tc_shard_config *config = &r->config;
    if (config->primary == r->self) {
        /* After a restart it goes first, and after giving up it goes last. */
        return r->resigned ? SILENT_PRIMARY_MS + (int64_t)config->target.count * TURN_MS : 0;
    }
    int64_t turn = r->fitness == TC_FIT ? 0 : (int64_t)config->target.count;
    for (size_t i = 0; i < tc_members_find(&config->target, r->self); i++) {
        tc_node_id id = config->target.ids[i];
        turn += id != config->primary && tc_members_has(&config->in_sync, id);
    }
    return turn * TURN_MS +
           (r->host->seems_dead(r->host, config->primary) ? DEAD_PRIMARY_MS : SILENT_PRIMARY_MS);
}

static void stand(tc_replica *r)
{
    if (r->now_ms - r->heard_ms >= patience_ms(r) && r->now_ms >= r->swap_again_ms) {
        tc_shard_config next = r->config;
        next.epoch++;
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
    tc_copy copy = promised(r);
    if (copy.epoch != r->disk.epoch || copy.config_number != r->disk.config_number) {
        tc_machine_write(r, &(tc_write){.copy = copy});
    } else if (config->number == 0 || config->number < copy.config_number) {
        return; /* out of date */
    } else if (config->primary == r->self && config->epoch > copy.epoch) {
        r->role = CLAIMING;
        copy.epoch = config->epoch;
        copy.config_number = config->number;
        tc_machine_write(r, &(tc_write){.copy = copy});
    } else if (tc_members_has(&config->in_sync, r->self)) {
        stand(r);
    } else if (!tc_members_has(&config->target, r->self) &&
               (copy.last.seq > 0 || copy.incomplete)) {
        /* The newer epoch voids any chunk that this node, as the primary, has yet to read. */
        tc_copy empty = {.epoch = TC_MAX(copy.epoch, config->epoch),
                         .config_number = config->number};
        tc_machine_write(r, &(tc_write){.copy = empty, .wipe = true});
    }
}
