/* replica_state: a replica's state, shared by the files that make up replica.h. */
#ifndef TC_SERVER_REPLICATION_REPLICA_STATE_H
#define TC_SERVER_REPLICATION_REPLICA_STATE_H

#include "base/vec.h"
#include "server/replication/replica.h"

/* A primary gives up on a member sooner than a member on its primary, so that a member that is cut
 * off is removed before it can promote itself. */
enum {
    /* Several fit in the shortest wait below, so one lost message costs nothing. */
    HEARTBEAT_MS = 200,
    /* Longer than a round trip with an fsync usually takes. */
    RESEND_MS = 500,
    SWAP_RETRY_MS = 400,
    /* Commits wait this long for a member. DEAD applies where a lease or a connection has also
     * ended. */
    SILENT_MEMBER_MS = 1500,
    DEAD_MEMBER_MS = 600,
    SILENT_PRIMARY_MS = 2000,
    DEAD_PRIMARY_MS = 800,
    /* A write that takes longer points to a stuck disk. */
    SLOW_WRITE_MS = 4000,
};

typedef enum {
    FOLLOWING,
    CLAIMING,   /* named as the primary, and storing its term */
    RECOVERING, /* fencing the others and levelling their tails */
    SERVING,
} role;

typedef struct {
    tc_entry entry;
    void *waiter; /* while it is pending */
    int64_t proposed_ms;
} log_item;

/* What a primary knows of another member, in this term. */
typedef struct {
    tc_node_id id;
    bool known;   /* it has replied, with what follows */
    bool matched; /* the log can continue its history */
    tc_replica_meta copy;
    tc_availability availability;
    uint64_t round;       /* the latest that it has answered */
    uint64_t known_round; /* the latest that had been sent when `copy` arrived */
    uint64_t needs_after; /* the log is kept from here */
    bool joining;         /* commits wait for it, so that it can be added */
    bool waiting;         /* for it to store something */
    bool chunk_is_due;
    bool uninformed; /* so it might not learn of its own promotion */
    int64_t heard_ms, informed_ms, sent_ms, waiting_since_ms, resend_ms;
} peer;

struct tc_replica {
    tc_node_id self;
    tc_replica_host *host;
    tc_log_limits limits;
    int64_t now_ms;
    tc_availability availability;
    role role;

    tc_shard_config config;
    int64_t config_ms, swap_again_ms;
    uint64_t plan;
    tc_members placed, avoided;

    tc_replica_meta disk, next; /* `next` differs while a write is under way */
    bool writing;
    int64_t writing_since_ms;
    TC_VEC(log_item) log; /* from disk.base on; a primary's runs on past `next.last` */
    size_t log_bytes;

    /* A follower's. */
    struct {
        tc_node_id id;
        uint64_t term, round, config_number;
    } leader;
    int64_t heard_ms;
    bool resigned;
    tc_node_id given_up_on; /* the primary that it last tried to replace */
    int64_t given_up_since_ms;

    /* A primary's. */
    uint64_t round, inherited_seq;
    tc_members proposed; /* in sync in some swap that may still succeed */
    size_t peer_count;
    peer peers[TC_MAX_SHARD_MEMBERS + TC_MAX_COPIES];
    int64_t yield_until_ms;
};

#define EACH_PEER(p, r)                                                                            \
    for (__typeof__(&*(r)->peers) p = (r)->peers; (p) < (r)->peers + (r)->peer_count; (p)++)

static inline bool is_leading(const tc_replica *r)
{
    return r->role >= RECOVERING;
}

static inline uint64_t log_end(const tc_replica *r)
{
    return r->disk.base.seq + r->log.count;
}

static inline log_item *log_at(const tc_replica *r, uint64_t seq)
{
    TC_ASSERT(seq > r->disk.base.seq && seq <= log_end(r) && r->log.items != NULL);
    return &r->log.items[seq - r->disk.base.seq - 1];
}

static inline tc_position position_at(const tc_replica *r, uint64_t seq)
{
    return seq == r->disk.base.seq ? r->disk.base : log_at(r, seq)->entry.at;
}

/* replica.c */

/* Starts a write, filling in its revisions. */
void tc_machine_write(tc_replica *r, tc_replica_write *write);
void tc_machine_swap(tc_replica *r, tc_shard_config next);
void tc_machine_step_down(tc_replica *r);

/* follower.c */

void tc_follower_receive(tc_replica *r, const tc_replica_message *message);
void tc_follower_reply(tc_replica *r);
void tc_follower_advance(tc_replica *r);

/* primary.c */

void tc_primary_begin(tc_replica *r);
void tc_primary_advance(tc_replica *r);

/* peer.c */

/* Keeps one peer for each other member of the config. */
void tc_peers_refresh(tc_replica *r);
void tc_peer_receive(tc_replica *r, const tc_replica_message *reply);
void tc_peer_probe(tc_replica *r, peer *p);
void tc_peer_feed(tc_replica *r, peer *p);
bool tc_peer_is_suspect(const tc_replica *r, const peer *p);

/* Whether it could be promoted, for all that this primary knows. */
static inline bool may_be_in_sync(const tc_replica *r, const peer *p)
{
    return tc_members_has(&r->config.in_sync, p->id) || tc_members_has(&r->proposed, p->id);
}

static inline bool is_awaited(const tc_replica *r, const peer *p)
{
    return p->joining || may_be_in_sync(r, p);
}

/* Whether it has a whole copy of this history up to `seq`. */
static inline bool holds(const peer *p, uint64_t seq)
{
    return p->matched && !p->copy.incomplete && p->copy.last.seq >= seq;
}

/* membership.c */

void tc_membership_advance(tc_replica *r);

#endif
