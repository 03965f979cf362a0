/* world: one shard on simulated machines, with their disks, network, etcd and clients.
 *
 * The replicas are the production code. All else is a model, and all chance comes from one seed.
 * The first check that fails ends the run. */
#ifndef TC_TESTS_SIM_WORLD_H
#define TC_TESTS_SIM_WORLD_H

#include "base/splitmix.h"
#include "base/vec.h"
#include "server/replication/replica.h"
#include "tests/sim/counts.h"

#include <stdio.h>

enum {
    SIM_MAX_NODES = 5,
    SIM_KEYS = 32,
    SIM_MAX_OPS = 3,
    SIM_MAX_READS = 8,
    SIM_LOG_SLOTS = 1024
};

typedef struct {
    uint32_t values[SIM_KEYS]; /* 0 for an absent key */
} sim_data;

/* Sets the keys in [first, end). A value of 0 deletes them. */
typedef struct {
    uint32_t first, end, value;
} sim_op;

typedef struct sim_batch {
    tc_blob *blob; /* starts with the batch's index in the world */
    size_t op_count;
    sim_op ops[SIM_MAX_OPS];
    uint32_t keys; /* a bit for each that it locks */
    sim_data read; /* the snapshot that it builds on */
    bool pending, in_doubt;

    /* The model's. */
    tc_position at;
    struct sim_batch *parent; /* set when a disk first applies it */
    struct sim_batch *rival;  /* another with the same seq */
    sim_data result;          /* of its whole history */
    uint64_t holders;         /* a bit for each node id whose disk has applied it */
} sim_batch;

typedef struct {
    tc_replica_meta copy;
    sim_data data;
    sim_batch *log[SIM_LOG_SLOTS]; /* by seq, as a ring */
} sim_disk;

typedef struct {
    uint64_t term, round;
    uint64_t floor_seq; /* known to be committed when it began */
    int64_t began_ms;
    tc_position at;
    sim_data data;
} sim_read;

typedef struct sim_world sim_world;

typedef struct {
    tc_replica_host host; /* first, so that actions can find the node */
    sim_world *world;
    size_t index;
    tc_node_id id;
    sim_disk disk;

    /* The process. */
    tc_replica *replica; /* NULL while it is down */
    uint32_t life;       /* rises when it starts and when it stops */
    tc_replica_write write;
    bool writing, landed;
    uint32_t locked_keys;
    size_t read_count;
    sim_read reads[SIM_MAX_READS];
    uint64_t seen_config;
    int64_t stopped_ms, poll_ms;

    /* When each fault ends. */
    struct {
        int64_t down, paused, slow, cut_from_etcd, slandered, full, leaving;
        int64_t cut_from[SIM_MAX_NODES]; /* it cannot send there */
    } until;
} sim_node;

typedef void sim_action(sim_world *w, sim_node *node, size_t arg);

typedef struct {
    int64_t at_ms;
    uint64_t order;
    sim_action *action;
    sim_node *node;
    size_t arg;
    uint32_t life; /* of the process that runs it, or 0 if it needs none */
} sim_event;

typedef struct {
    tc_replica_message message;
    bool in_use;
    uint32_t addressee_life;
    uint64_t number;
} sim_packet;

typedef struct {
    tc_shard_config next;
    bool open, late, answered;
    tc_node_id by;
    bool by_serving;
} sim_swap;

/* How often things go wrong by themselves, in percent. */
typedef struct {
    unsigned lose_message, delay_message, repeat_message, delay_load;
    unsigned lose_swap, delay_swap, lose_answer, garble_watch;
} sim_weather;

typedef struct {
    uint64_t seed;
    size_t nodes, copies;
    bool seeded; /* the first node starts with data, and is alone in sync */
    bool leases; /* a stopped node soon seems dead */
    tc_log_limits limits;
    uint32_t chunk_keys;
    int64_t think_ms; /* the mean time between clients' requests */
    FILE *trace;
} sim_options;

typedef enum {
    SIM_PASSED,
    SIM_UNSAFE,
    SIM_STUCK
} sim_verdict;

struct sim_world {
    sim_options options;
    sim_counts counts;
    sim_verdict verdict;
    char failure[256];

    uint64_t random, order;
    int64_t now_ms;
    TC_VEC(sim_event) events; /* a heap */

    sim_node nodes[SIM_MAX_NODES];
    tc_node_id last_id;
    sim_weather weather;
    uint32_t fault_kinds; /* a bit for each that may strike */
    bool clients_rest;

    TC_VEC(sim_packet *) packets;
    TC_VEC(size_t) free_packets;
    uint64_t last_delivered[SIM_MAX_NODES][SIM_MAX_NODES];
    TC_VEC(tc_blob *) blobs; /* one reference to each that was made */

    TC_VEC(tc_shard_config) configs; /* all that etcd has had */
    TC_VEC(tc_members) plans;
    TC_VEC(sim_swap) swaps;
    int64_t etcd_down_until_ms;

    TC_VEC(sim_batch *) batches;
    TC_VEC(sim_batch *) by_seq;
    sim_batch *committed; /* the newest that a client was told of */
};

#define SIM_EACH_NODE(node, w)                                                                     \
    for (sim_node *node = (w)->nodes; (node) < (w)->nodes + (w)->options.nodes; (node)++)

#define SIM_MUST(call) TC_ASSERT((call) == TC_OK)

#define SIM_CHECK(w, condition, ...) ((condition) ? (void)0 : sim_fail(w, SIM_UNSAFE, __VA_ARGS__))

#define SIM_TRACE(w, ...) ((w)->options.trace != NULL ? sim_trace(w, __VA_ARGS__) : (void)0)

/* world.c */

sim_world *sim_world_new(const sim_options *options);
/* Stops every node, and checks that no waiter is left unsettled and no blob is still held. */
void sim_world_finish(sim_world *w);
void sim_world_free(sim_world *w);
tc_blob *sim_blob(sim_world *w, tc_bytes bytes);
void sim_fail(sim_world *w, sim_verdict verdict, const char *format, ...) TC_PRINTF(3);
void sim_trace(const sim_world *w, const char *format, ...) TC_PRINTF(2);

/* events.c */

size_t sim_below(sim_world *w, size_t end);
int64_t sim_between(sim_world *w, int64_t min, int64_t max);
bool sim_chance(sim_world *w, unsigned percent);
void sim_after(sim_world *w, int64_t delay_ms, sim_action *action, sim_node *node, size_t arg);
/* Likewise, but it waits while the node's present process is paused, and dies with it. */
void sim_in_process(sim_node *node, int64_t delay_ms, sim_action *action, size_t arg);
void sim_run(sim_world *w, int64_t duration_ms);
/* Whether the condition came to hold in time. */
bool sim_run_until(sim_world *w, bool (*condition)(sim_world *), int64_t limit_ms);

/* node.c */

sim_node *sim_node_find(sim_world *w, tc_node_id id);
void sim_node_start(sim_node *node);
/* It starts again after `down_ms`. */
void sim_node_crash(sim_node *node, int64_t down_ms);
/* Also gives it an empty disk and a new id, which takes the old one's place in the placement. */
void sim_node_wipe(sim_node *node, int64_t down_ms);

/* disk.c */

void sim_disk_write(tc_replica_host *host, const tc_replica_write *write);
/* Ends the write that a stopped process left, which may have landed. */
void sim_disk_interrupt(sim_node *node);
/* Fills in a message's batches or chunk, and retains them. False if it has to be dropped. */
bool sim_disk_load(sim_node *node, tc_replica_message *message);

/* network.c */

void sim_network_send(tc_replica_host *host, const tc_replica_message *message);
/* Drops what is in flight. */
void sim_network_free(sim_world *w);

/* etcd.c */

const tc_shard_config *sim_config(const sim_world *w);
const tc_members *sim_target(const sim_world *w);
void sim_etcd_swap(tc_replica_host *host, const tc_shard_config *config,
                   const tc_shard_config *next);
void sim_etcd_place(sim_world *w, tc_members target);
/* Tells a node the config and the placement, if it can reach etcd. */
void sim_etcd_poll(sim_node *node);
/* Whether a copy in sync is left without this node, whichever swap may yet succeed. */
bool sim_etcd_can_spare(sim_world *w, const sim_node *node);

/* clients.c */

void sim_clients_start(sim_world *w);
/* Proposes a batch, and says whether it was taken. */
bool sim_clients_write(sim_node *node);
void sim_clients_settle(tc_replica_host *host, void *waiter, bool stored);
void sim_clients_finish_reads(sim_node *node);

/* model.c */

void sim_data_apply(sim_data *data, const sim_batch *batch);
bool sim_data_equal(const sim_data *a, const sim_data *b);
sim_batch *sim_batch_new(sim_world *w, size_t bytes);
/* Starts the history with an empty shard, or with the first node's data. */
void sim_model_start(sim_world *w);
/* The batch of an entry that has its bytes, which must have that position to itself. */
sim_batch *sim_model_identify(sim_world *w, const tc_entry *entry);
void sim_model_applied(sim_node *node, tc_position after, sim_batch *batch);
/* A chunk has shown a copy what lies beyond its position, which must be past undoing. */
void sim_model_previewed(sim_world *w, tc_position at);
void sim_model_acknowledged(sim_world *w, sim_batch *batch);
void sim_model_read(sim_world *w, const sim_read *read);
void sim_model_check_copy(const sim_node *node);
void sim_model_check_copies(sim_world *w);

/* faults.c */

void sim_faults_start(sim_world *w);
/* May bring on a fault at once, since the machine is in the middle of something. */
void sim_faults_tempt(sim_world *w);
void sim_faults_stop(sim_world *w);
void sim_isolate(sim_node *node, int64_t duration_ms);

/* goals.c */

/* The preferred primary serves, and just the placement's members are in sync. */
bool sim_is_settled(sim_world *w);
/* Stops the faults and demands that the shard recovers fully. Leaves the clients at rest. */
void sim_expect_recovery(sim_world *w);

#endif
