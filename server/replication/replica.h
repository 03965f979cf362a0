/* replica: decides what one copy of a shard stores, sends and acknowledges. After PacificA.
 *
 * It does no I/O and reads no clock: its host feeds it events, one at a time, and runs its actions.
 * Time only decides whom to suspect.
 *
 * A *term* is the time of one primary. A member is *in sync* if etcd lists it as having every
 * committed batch. A *joiner* is a member that is being copied to. Invariants:
 *
 *   1. A batch is committed once every member that is, or may yet turn out to be, in sync has it on
 *      disk. The primary stores it last, so that a serving primary's disk holds nothing else.
 *   2. Only a member in sync is promoted. Its term is on its disk before any message mentions it,
 *      and on every other such member's disk before it serves.
 *   3. No log's end is cut. A promoted member that finds a longer log hands the shard to its
 * holder.
 *   4. A joiner gets chunks of the primary's present keys in turn with the batches since it began.
 *      Batches only put and delete, so replaying one over a later chunk does no harm. */
#ifndef TC_SERVER_REPLICATION_REPLICA_H
#define TC_SERVER_REPLICATION_REPLICA_H

#include "server/replication/replica_message.h"

typedef struct tc_replica tc_replica;

/* One atomic, synced write. In order: wipe the data and the log; apply the entries, and log those
 * after `copy.base`; store the chunk; delete log entries up to `copy.base`; store `copy`. */
typedef struct {
    tc_replica_meta copy;
    tc_replica_meta before;
    bool wipe;
    bool own; /* the entries were proposed here */
    size_t entry_count;
    tc_entry entries[TC_REPLICA_MESSAGE_ENTRIES];
    tc_blob *chunk;
} tc_replica_write;

/* Actions. Their arguments are borrowed, and they must not call back into the replica. */
typedef struct tc_replica_host {
    /* At any later time, the host reads from its disk each batch that is NULL, or the chunk. It
     * drops the message if the log lacks an entry at that position, or if the copy there is no
     * longer at the message's term. */
    void (*send)(struct tc_replica_host *host, const tc_replica_message *message);
    /* Answered by tc_replica_written. After a failure the host starts a new replica from the disk.
     */
    void (*write)(struct tc_replica_host *host, const tc_replica_write *write);
    /* Asks etcd for `next` if it still has `config`. The outcome shows only in later configs. */
    void (*swap)(struct tc_replica_host *host, const tc_shard_config *config,
                 const tc_shard_config *next);
    /* Ends a proposal. One that is not `stored` may be stored all the same. */
    void (*settle)(struct tc_replica_host *host, void *waiter, bool stored);
    /* A hint, such as an expired lease, that shortens the wait before a silent node is suspected.
     */
    bool (*seems_dead)(struct tc_replica_host *host, tc_node_id node);
} tc_replica_host;

/* How much log is kept for a member that is away. One that is catching up gets eight times that. */
typedef struct {
    size_t entries, bytes;
} tc_log_limits;

typedef struct {
    tc_node_id self;
    tc_replica_host *host;
    tc_log_limits limits;
    tc_replica_meta copy;
    const tc_entry *log; /* one for each batch after `copy.base`, without its bytes */
} tc_replica_start;

TC_MUST_CHECK tc_status tc_replica_new(const tc_replica_start *start, int64_t now_ms,
                                       tc_replica **replica);

/* Settles what is pending as not stored. */
void tc_replica_free(tc_replica *replica);

/* ---- Events ---- */

enum {
    TC_REPLICA_TICK_MS = 50
};

/* Sets the time of this and the following events. */
void tc_replica_tick(tc_replica *replica, int64_t now_ms);

/* What etcd has, or once had. */
void tc_replica_observe(tc_replica *replica, const tc_shard_config *config);

/* Where placement number `plan` wants the shard. */
void tc_replica_place(tc_replica *replica, uint64_t plan, const tc_members *target);

/* The nodes that should not be the primary while another can, as when their copies are damaged. */
void tc_replica_avoid(tc_replica *replica, const tc_members *nodes);

void tc_replica_set_availability(tc_replica *replica, tc_availability availability);
void tc_replica_receive(tc_replica *replica, const tc_replica_message *message);
void tc_replica_written(tc_replica *replica);

/* ---- Serving ---- */

/* The term in which this is a serving primary, or 0. A snapshot of the disk can be used if this
 * gives the same term before and after it is taken. */
uint64_t tc_replica_serving(const tc_replica *replica);

/* TC_OK if a proposal would be taken. Otherwise TC_ERR_UNAVAILABLE or TC_ERR_NO_SPACE. */
TC_MUST_CHECK tc_status tc_replica_check_writable(const tc_replica *replica, bool frees_space);

/* Takes a batch that builds on a snapshot of `term`, and settles the waiter later. Batches that
 * are pending together must not depend on one another. */
TC_MUST_CHECK tc_status tc_replica_propose(tc_replica *replica, uint64_t term, tc_blob *batch,
                                           bool frees_space, void *waiter);

/* Starts a round of messages, and returns its number. A snapshot is current if, within its term,
 * a round that started after the read did is confirmed. */
uint64_t tc_replica_start_round(tc_replica *replica);
bool tc_replica_is_confirmed(const tc_replica *replica, uint64_t round);

/* ---- Reporting ---- */

typedef struct {
    tc_node_id id;
    bool in_sync, in_touch, copying;
    uint64_t lag; /* in batches */
} tc_member_report;

typedef struct {
    tc_replica_meta copy;
    bool leading;
    bool settled;        /* it serves, and just the target's members are in sync and in touch */
    size_t member_count; /* 0 unless leading */
    tc_member_report members[TC_MAX_SHARD_MEMBERS + TC_MAX_COPIES];
} tc_replica_report;

void tc_replica_describe(const tc_replica *replica, tc_replica_report *report);

#endif
