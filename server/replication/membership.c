/* membership: the config that a primary wants next: who joins, who leaves, and who succeeds it.
 *
 * A swap that timed out may still succeed, so each member that one lists counts as in sync until a
 * later config has been seen. */
#include "server/replication/replica_state.h"

enum {
    /* A config stands this long before the shard goes to its preferred primary. */
    STEADY_MS = 1000,
    /* Writes pause this long at most for a handover, which is tried again after the interval. */
    YIELD_MS = 500,
    YIELD_INTERVAL_MS = 3000,
    /* Commits start to wait for a joiner once it is this near. */
    NEAR_ENTRIES = TC_REPLICA_MESSAGE_ENTRIES
};

static bool has_longer_tail(const tc_replica *r, const peer *p)
{
    return r->role == RECOVERING && p->known && !p->copy.incomplete &&
           p->copy.last.seq > r->disk.last.seq && p->copy.last.term >= r->disk.last.term &&
           tc_members_has(&r->config.in_sync, p->id);
}

/* One with a longer tail can only take over, for which it has to hear from etcd. */
static bool is_working(const tc_replica *r, const peer *p)
{
    bool can_take_over = has_longer_tail(r, p) && r->now_ms - p->informed_ms < SILENT_MEMBER_MS;
    return (holds(p, 0) || can_take_over) && !tc_peer_is_suspect(r, p);
}

static bool has_failed(const tc_replica *r, const peer *p)
{
    return p->known ? !is_working(r, p) : tc_peer_is_suspect(r, p);
}

/* How many members of `in_sync` are working, the primary included. */
static size_t count_working(const tc_replica *r, const tc_members *in_sync, bool available)
{
    size_t count = !available || r->availability == TC_AVAILABLE;
    EACH_PEER (p, r) {
        count += tc_members_has(in_sync, p->id) && is_working(r, p) &&
                 (!available || p->availability == TC_AVAILABLE);
    }
    return count;
}

/* A joiner's log may start after the inherited tail. If promoted, it could not level the members
 * that lack the tail, and might be too alone to remove them. So they are dealt with first. */
static bool is_levelling(const tc_replica *r)
{
    EACH_PEER (p, r) {
        if (r->role == RECOVERING && may_be_in_sync(r, p) && !holds(p, r->inherited_seq) &&
            !has_failed(r, p)) {
            return true;
        }
    }
    return false;
}

static void add_joiners(tc_replica *r, tc_shard_config *next)
{
    EACH_PEER (p, r) {
        uint64_t near_seq = r->next.last.seq - TC_MIN(r->next.last.seq, (uint64_t)NEAR_ENTRIES);
        p->joining = !tc_members_has(&r->config.in_sync, p->id) &&
                     tc_members_has(&next->target, p->id) && p->availability == TC_AVAILABLE &&
                     holds(p, near_seq) && !tc_peer_is_suspect(r, p);
        /* Its promise keeps an older config from making it drop the shard. */
        if (p->joining && holds(p, r->next.last.seq) && p->copy.config_number >= r->config.number &&
            next->in_sync.count < TC_MAX_SHARD_MEMBERS && !is_levelling(r)) {
            tc_members_add(&next->in_sync, p->id);
        }
    }
}

/* A primary that hears too few removes nobody, since it may be the one that is cut off. */
static void remove_leavers(const tc_replica *r, tc_shard_config *next)
{
    size_t quorum = tc_shard_config_quorum(next);
    EACH_PEER (p, r) {
        if (!tc_members_has(&next->in_sync, p->id)) {
            continue;
        }
        tc_members rest = next->in_sync;
        tc_members_remove(&rest, p->id);
        bool leaves = has_failed(r, p)     ? count_working(r, &rest, false) >= quorum
                      : r->role != SERVING ? false
                      : p->availability != TC_AVAILABLE
                          ? count_working(r, &rest, true) >= quorum
                          : !tc_members_has(&next->target, p->id) &&
                                count_working(r, &rest, true) >=
                                    next->target.count + !tc_members_has(&next->target, r->self);
        if (leaves) {
            next->in_sync = rest;
        }
    }
}

static tc_node_id holder_of_longest_tail(const tc_replica *r)
{
    const peer *longest = NULL;
    EACH_PEER (p, r) {
        if (has_longer_tail(r, p) && is_working(r, p) &&
            (longest == NULL || p->copy.last.seq > longest->copy.last.seq)) {
            longest = p;
        }
    }
    return longest != NULL && !longest->uninformed ? longest->id : 0;
}

/* The first of the target that could serve, if it should. */
static tc_node_id better_primary(const tc_replica *r)
{
    const tc_shard_config *config = &r->config;
    bool unavailable = r->availability != TC_AVAILABLE,
         unfit = unavailable || tc_members_has(&r->avoided, r->self);
    if (unfit ? count_working(r, &config->in_sync, true) < tc_shard_config_quorum(config)
              : r->now_ms - r->config_ms < STEADY_MS) {
        return 0;
    }
    /* One that is avoided ranks after all the others, and only stands in for one that cannot go on.
     */
    size_t count = config->target.count, best = unavailable ? 2 * count
                                                : unfit     ? count
                                                        : tc_members_find(&config->target, r->self);
    tc_node_id successor = 0;
    EACH_PEER (p, r) {
        size_t rank = tc_members_find(&config->target, p->id);
        rank += rank == count || tc_members_has(&r->avoided, p->id) ? count : 0;
        if (rank < best && tc_members_has(&config->in_sync, p->id) && is_working(r, p) &&
            p->availability == TC_AVAILABLE && !p->uninformed) {
            best = rank;
            successor = p->id;
        }
    }
    return successor;
}

/* Pausing first leaves the tails level, so that the successor has no reason to hand the shard on.
 */
static tc_node_id choose_successor(tc_replica *r)
{
    if (r->role == RECOVERING) {
        return holder_of_longest_tail(r);
    }
    tc_node_id successor = better_primary(r);
    if (successor == 0) {
        return 0;
    }
    bool drained = log_end(r) == r->disk.last.seq;
    if (r->yield_until_ms == 0 || r->now_ms >= r->yield_until_ms + YIELD_INTERVAL_MS) {
        r->yield_until_ms = r->now_ms + YIELD_MS;
    }
    return drained && r->now_ms < r->yield_until_ms ? successor : 0;
}

static bool has_doubts(const tc_replica *r)
{
    for (size_t i = 0; i < r->proposed.count; i++) {
        if (!tc_members_has(&r->config.in_sync, r->proposed.ids[i])) {
            return true;
        }
    }
    return false;
}

void tc_membership_advance(tc_replica *r)
{
    tc_shard_config next = r->config;
    if (r->plan > next.plan && !tc_members_equal(&r->placed, &next.target)) {
        next.plan = r->plan;
        next.target = r->placed;
    }
    add_joiners(r, &next);
    remove_leavers(r, &next);
    tc_node_id successor = choose_successor(r);
    if (successor != 0 && tc_members_has(&next.in_sync, successor)) {
        next.term++;
        next.primary = successor;
    }
    bool changes = next.term != r->config.term || next.plan != r->config.plan ||
                   !tc_members_equal(&next.in_sync, &r->config.in_sync);
    /* A swap that changes nothing still settles the earlier ones. */
    if ((changes || has_doubts(r)) && r->now_ms >= r->swap_again_ms) {
        for (size_t i = 0; i < next.in_sync.count; i++) {
            tc_members_add(&r->proposed, next.in_sync.ids[i]);
        }
        tc_machine_swap(r, next);
    }
}
