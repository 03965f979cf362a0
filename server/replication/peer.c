/* peer: a primary's dealings with one other member, which has one thing to store at a time. */
#include "server/replication/machine.h"

/* A letter takes no further batch once it has this much. */
enum {
    LETTER_BYTES = 1 << 20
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
           position_at(r, last.seq).epoch == last.epoch;
}

void tc_peer_receive(tc_replica *r, const tc_letter *reply)
{
    peer *p = find_peer(r, reply->from);
    if (p == NULL || reply->epoch != r->disk.epoch) {
        return;
    }
    if (reply->copy.epoch > r->disk.epoch) {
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
    p->fitness = reply->fitness;
    p->uninformed = reply->uninformed;
    p->informed_ms = reply->uninformed ? p->informed_ms : r->now_ms;
    p->matched = continues(r, p->copy.last);
    p->needs_after = p->matched ? p->copy.last.seq : p->waiting ? p->needs_after : UINT64_MAX;
}

static void post(tc_replica *r, peer *p, tc_letter *letter)
{
    letter->from = r->self;
    letter->to = p->id;
    letter->epoch = r->disk.epoch;
    letter->round = ++r->round;
    letter->config_number = r->config.number;
    letter->revision = p->copy.revision;
    letter->base_seq = r->disk.base.seq;
    letter->in_touch =
        !is_silent(r, p) && !(r->writing && r->now_ms - r->writing_since_ms >= SLOW_WRITE_MS);
    r->host->send(r->host, letter);
}

void tc_peer_probe(tc_replica *r, peer *p)
{
    p->sent_ms = r->now_ms;
    post(r, p, &(tc_letter){.kind = TC_LETTER_PROBE});
}

/* Only a member that commits wait for gets batches that are not committed. */
static uint64_t last_to_send(const tc_replica *r, const peer *p)
{
    return is_awaited(r, p) ? log_end(r) : r->disk.last.seq;
}

static tc_letter_kind choose_letter(const tc_replica *r, const peer *p)
{
    bool awaited = is_awaited(r, p);
    if (!p->known || is_silent(r, p) || (p->waiting && r->now_ms < p->resend_ms) ||
        (p->fitness != TC_FIT && !awaited)) {
        return TC_LETTER_PROBE;
    }
    if (!p->matched) {
        return awaited ? TC_LETTER_PROBE : TC_LETTER_RESTART;
    }
    /* A chunk shows this disk. It must be no older than the member, and all that it shows beyond
     * the member's position must be committed, which an inherited tail may not be. */
    uint64_t seq = p->copy.last.seq;
    bool may_chunk = p->copy.incomplete && seq >= r->inherited_seq && seq <= r->disk.last.seq;
    bool behind = seq < last_to_send(r, p);
    return may_chunk && (p->chunk_is_due || !behind) ? TC_LETTER_CHUNK
           : behind                                  ? TC_LETTER_APPEND
                                                     : TC_LETTER_PROBE;
}

static void send_data(tc_replica *r, peer *p, tc_letter_kind kind)
{
    tc_letter letter = {.kind = kind};
    if (kind == TC_LETTER_RESTART) {
        /* The write under way may trim the log up to its own end. */
        letter.start = r->next.last;
        p->needs_after = r->next.last.seq;
    } else if (kind == TC_LETTER_CHUNK) {
        letter.bookmark = p->copy.resume;
        p->chunk_is_due = false;
    } else {
        uint64_t seq = p->copy.last.seq, last = TC_MIN(last_to_send(r, p), seq + TC_LETTER_ENTRIES);
        for (size_t bytes = 0; seq < last && bytes < LETTER_BYTES;) {
            const tc_entry *entry = &log_at(r, ++seq)->entry;
            letter.entries[letter.entry_count++] = *entry;
            bytes += entry->bytes;
        }
        p->chunk_is_due = seq == last_to_send(r, p);
    }
    p->waiting_since_ms = p->waiting ? p->waiting_since_ms : r->now_ms;
    p->waiting = true;
    p->resend_ms = r->now_ms + RESEND_MS;
    post(r, p, &letter);
}

void tc_peer_feed(tc_replica *r, peer *p)
{
    p->matched = p->matched && p->copy.last.seq >= r->disk.base.seq;
    tc_letter_kind kind = choose_letter(r, p);
    if (kind != TC_LETTER_PROBE) {
        send_data(r, p, kind);
    }
    if (r->now_ms - p->sent_ms >= HEARTBEAT_MS) {
        tc_peer_probe(r, p);
    }
}
