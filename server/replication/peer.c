/* peer: a primary's dealings with one other member, which has one thing to store at a time. */
#include "server/replication/replica_state.h"

/* A message takes no further batch once it has this much. */
enum {
    MESSAGE_BYTES = 1 << 20
};

static peer *find_peer(tc_replica *r, tc_node_id id)
{
    EACH_PEER (p, r) {
        if (p->id == id) {
            return p;
        }
    }
    return NULL;
}

static void add_peers(tc_replica *r, const tc_members *members)
{
    for (size_t i = 0; i < members->count; i++) {
        tc_node_id id = members->ids[i];
        if (id != r->self && find_peer(r, id) == NULL) {
            r->peers[r->peer_count++] =
                (peer){.id = id,
                       .needs_after = r->disk.base.seq,
                       .known_round = r->round,
                       .informed_ms = r->now_ms,
                       .heard_ms = id == r->given_up_on ? r->given_up_since_ms : r->now_ms};
        }
    }
}

void tc_peers_refresh(tc_replica *r)
{
    size_t kept = 0;
    EACH_PEER (p, r) {
        bool in_sync = tc_members_has(&r->config.in_sync, p->id);
        if (in_sync || tc_members_has(&r->config.target, p->id)) {
            p->joining = p->joining && !in_sync;
            r->peers[kept++] = *p;
        }
    }
    r->peer_count = kept;
    add_peers(r, &r->config.in_sync);
    add_peers(r, &r->config.target);
    EACH_PEER (p, r) {
        tc_peer_probe(r, p);
    }
}

static bool is_silent(const tc_replica *r, const peer *p)
{
    int64_t silence_ms = r->now_ms - p->heard_ms;
    return silence_ms >= SILENT_MEMBER_MS ||
           (silence_ms >= DEAD_MEMBER_MS && r->host->seems_dead(r->host, p->id));
}

bool tc_peer_is_suspect(const tc_replica *r, const peer *p)
{
    return is_silent(r, p) || (p->waiting && r->now_ms - p->waiting_since_ms >= SLOW_WRITE_MS);
}

static bool continues(const tc_replica *r, tc_position last)
{
    return last.seq >= r->disk.base.seq && last.seq <= log_end(r) &&
           position_at(r, last.seq).term == last.term;
}

void tc_peer_receive(tc_replica *r, const tc_replica_message *reply)
{
    peer *p = find_peer(r, reply->from);
    if (p == NULL || reply->term != r->disk.term) {
        return;
    }
    if (reply->copy.term > r->disk.term) {
        tc_machine_step_down(r);
        return;
    }
    p->heard_ms = r->now_ms;
    p->round = TC_MAX(p->round, reply->round);
    bool is_newer =
        reply->round > p->known_round || (p->known && reply->copy.revision >= p->copy.revision);
    if (!is_newer) {
        return;
    }
    p->waiting = p->waiting && reply->copy.revision == p->copy.revision;
    p->resend_ms = reply->writing ? r->now_ms + RESEND_MS : p->resend_ms;
    p->known = true;
    p->known_round = r->round;
    p->copy = reply->copy;
    p->availability = reply->availability;
    p->uninformed = reply->uninformed;
    p->informed_ms = reply->uninformed ? p->informed_ms : r->now_ms;
    p->matched = continues(r, p->copy.last);
    p->needs_after = p->matched ? p->copy.last.seq : p->waiting ? p->needs_after : UINT64_MAX;
}

static void send_message(tc_replica *r, peer *p, tc_replica_message *message)
{
    message->from = r->self;
    message->to = p->id;
    message->term = r->disk.term;
    message->round = ++r->round;
    message->config_number = r->config.number;
    message->revision = p->copy.revision;
    message->base_seq = r->disk.base.seq;
    message->in_touch =
        !is_silent(r, p) && !(r->writing && r->now_ms - r->writing_since_ms >= SLOW_WRITE_MS);
    r->host->send(r->host, message);
}

void tc_peer_probe(tc_replica *r, peer *p)
{
    p->sent_ms = r->now_ms;
    send_message(r, p, &(tc_replica_message){.kind = TC_REPLICA_MESSAGE_PROBE});
}

/* Only a member that commits wait for gets batches that are not committed. */
static uint64_t last_to_send(const tc_replica *r, const peer *p)
{
    return is_awaited(r, p) ? log_end(r) : r->disk.last.seq;
}

static tc_replica_message_kind choose_message(const tc_replica *r, const peer *p)
{
    bool awaited = is_awaited(r, p);
    if (!p->known || is_silent(r, p) || (p->waiting && r->now_ms < p->resend_ms) ||
        (p->availability != TC_AVAILABLE && !awaited)) {
        return TC_REPLICA_MESSAGE_PROBE;
    }
    if (!p->matched) {
        return awaited ? TC_REPLICA_MESSAGE_PROBE : TC_REPLICA_MESSAGE_RESTART;
    }
    /* A chunk shows this disk. It must be no older than the member, and all that it shows beyond
     * the member's position must be committed, which an inherited tail may not be. */
    uint64_t seq = p->copy.last.seq;
    bool may_chunk = p->copy.incomplete && seq >= r->inherited_seq && seq <= r->disk.last.seq;
    bool behind = seq < last_to_send(r, p);
    return may_chunk && (p->chunk_is_due || !behind) ? TC_REPLICA_MESSAGE_CHUNK
           : behind                                  ? TC_REPLICA_MESSAGE_APPEND
                                                     : TC_REPLICA_MESSAGE_PROBE;
}

static void send_data(tc_replica *r, peer *p, tc_replica_message_kind kind)
{
    tc_replica_message message = {.kind = kind};
    if (kind == TC_REPLICA_MESSAGE_RESTART) {
        /* The write under way may trim the log up to its own end. */
        message.start = r->next.last;
        p->needs_after = r->next.last.seq;
    } else if (kind == TC_REPLICA_MESSAGE_CHUNK) {
        message.transfer_cursor = p->copy.resume;
        p->chunk_is_due = false;
    } else {
        uint64_t seq = p->copy.last.seq,
                 last = TC_MIN(last_to_send(r, p), seq + TC_REPLICA_MESSAGE_ENTRIES);
        for (size_t bytes = 0; seq < last && bytes < MESSAGE_BYTES;) {
            const tc_entry *entry = &log_at(r, ++seq)->entry;
            message.entries[message.entry_count++] = *entry;
            bytes += entry->bytes;
        }
        p->chunk_is_due = seq == last_to_send(r, p);
    }
    p->waiting_since_ms = p->waiting ? p->waiting_since_ms : r->now_ms;
    p->waiting = true;
    p->resend_ms = r->now_ms + RESEND_MS;
    send_message(r, p, &message);
}

void tc_peer_feed(tc_replica *r, peer *p)
{
    p->matched = p->matched && p->copy.last.seq >= r->disk.base.seq;
    tc_replica_message_kind kind = choose_message(r, p);
    if (kind != TC_REPLICA_MESSAGE_PROBE) {
        send_data(r, p, kind);
    }
    if (r->now_ms - p->sent_ms >= HEARTBEAT_MS) {
        tc_peer_probe(r, p);
    }
}
