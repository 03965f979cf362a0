#include "server/storage_node/transport.h"

#include "base/clock.h"
#include "base/worker.h"
#include "server/cluster/protocol.h"
#include "server/storage_node/replica_store.h"
#include "server/storage_node/wire.h"

enum {
    MESSAGE_BYTES = 1 << 20,
    SEND_TIMEOUT_MS = 5000,
    IDLE_MS = 10000, /* well before the peer would end the call */
    KEPT_BUFFER_BYTES = 4 << 20,
    SLOTS = 2 * TC_SHARDS
};

typedef struct {
    tc_transport *transport;
    tc_worker worker;
    tc_replica_message *waiting[SLOTS]; /* under the transport's lock */
    atomic_uint_fast64_t failed;        /* the node that it could not reach */

    tc_call *call;
    tc_node_id called;
    int64_t used_ms;
    tc_buf bytes;
} traffic_class;

typedef struct {
    tc_node_id node;
    uint64_t last_use;
    traffic_class control, batches, chunks;
} link_to_node;

struct tc_transport {
    tc_cluster *cluster;
    tc_store *store;
    pthread_mutex_t lock;
    uint64_t uses;
    link_to_node links[TC_MAX_NODES];
};

static void discard(tc_replica_message *message)
{
    if (message != NULL) {
        tc_replica_message_release(message);
        free(message);
    }
}

static void end_call(traffic_class *l)
{
    tc_call_free(l->call);
    l->call = NULL;
}

static void flush(traffic_class *l)
{
    if (l->bytes.len == 0 && !l->bytes.failed) {
        return;
    }
    tc_status status = tc_buf_status(&l->bytes);
    if (status == TC_OK && l->call == NULL) {
        status = tc_cluster_call(l->transport->cluster, l->called, TC_INTERNAL_METHOD(Replicate),
                                 NULL, SEND_TIMEOUT_MS, &l->call);
    }
    for (size_t at = 0; at < l->bytes.len && status == TC_OK; at += MESSAGE_BYTES) {
        status = tc_call_send(
            l->call,
            tc_bytes_at(l->bytes.data + at, TC_MIN(l->bytes.len - at, (size_t)MESSAGE_BYTES)),
            false);
    }
    l->failed = status != TC_OK ? l->called : 0;
    l->used_ms = tc_clock_monotonic_ms();
    l->bytes.len = 0;
    if (status != TC_OK) {
        end_call(l);
    }
    if (l->bytes.failed || l->bytes.capacity > KEPT_BUFFER_BYTES) {
        tc_buf_free(&l->bytes);
    }
}

static void add_message(traffic_class *l, unsigned shard, tc_replica_message *message)
{
    if (message->to != l->called) {
        flush(l);
        end_call(l);
        l->called = message->to;
    }
    if (tc_replica_store_fill(l->transport->store, shard, message) == TC_OK) {
        tc_wire_write_message(shard, message, &l->bytes);
    }
    if (l->bytes.len >= MESSAGE_BYTES) {
        flush(l);
    }
}

static int64_t send_waiting(void *context)
{
    traffic_class *l = context;
    if (tc_clock_monotonic_ms() - l->used_ms >= IDLE_MS) {
        end_call(l);
    }
    tc_replica_message *messages[SLOTS];
    pthread_mutex_lock(&l->transport->lock);
    memcpy((void *)messages, (void *)l->waiting, sizeof messages);
    memset((void *)l->waiting, 0, sizeof messages);
    pthread_mutex_unlock(&l->transport->lock);
    int64_t began_ms = l->used_ms;
    for (unsigned slot = 0; slot < SLOTS; slot++) {
        /* After one failure the rest would each wait for a timeout of their own. */
        if (messages[slot] != NULL && (l->failed == 0 || l->used_ms == began_ms)) {
            add_message(l, slot % TC_SHARDS, messages[slot]);
        }
        discard(messages[slot]);
    }
    flush(l);
    /* A node that was replaced is never called again, and its link would keep the buffer. */
    if (l->call == NULL) {
        tc_buf_free(&l->bytes);
    }
    return l->call != NULL ? IDLE_MS : TC_UNTIL_WOKEN_MS;
}

tc_status tc_transport_new(tc_cluster *cluster, tc_store *store, tc_transport **transport)
{
    TC_TRY(TC_NEW(*transport, 1));
    (*transport)->cluster = cluster;
    (*transport)->store = store;
    pthread_mutex_init(&(*transport)->lock, NULL);
    return TC_OK;
}

static void close_traffic_class(traffic_class *l)
{
    tc_worker_stop(&l->worker);
    end_call(l);
    for (size_t slot = 0; slot < SLOTS; slot++) {
        discard(l->waiting[slot]);
    }
    tc_buf_free(&l->bytes);
}

void tc_transport_free(tc_transport *transport)
{
    if (transport != NULL) {
        for (size_t i = 0; i < TC_MAX_NODES; i++) {
            close_traffic_class(&transport->links[i].control);
            close_traffic_class(&transport->links[i].batches);
            close_traffic_class(&transport->links[i].chunks);
        }
        pthread_mutex_destroy(&transport->lock);
        free(transport);
    }
}

/* The node's link, or else the one that has gone unused for longest. Needs the lock. */
static link_to_node *find_link(tc_transport *transport, tc_node_id node)
{
    link_to_node *oldest = transport->links;
    for (link_to_node *link = transport->links; link < transport->links + TC_MAX_NODES; link++) {
        if (link->node == node || link->node == 0) {
            return link;
        }
        oldest = link->last_use < oldest->last_use ? link : oldest;
    }
    return oldest;
}

void tc_transport_send(tc_transport *transport, unsigned shard, const tc_replica_message *message)
{
    tc_replica_message *copy = malloc(sizeof *copy);
    if (copy == NULL) {
        return; /* messages may be lost */
    }
    *copy = *message;
    tc_replica_message_retain(copy);
    bool is_reply = message->kind == TC_REPLICA_MESSAGE_REPLY;
    pthread_mutex_lock(&transport->lock);
    link_to_node *link = find_link(transport, message->to);
    link->node = message->to;
    link->last_use = ++transport->uses;
    traffic_class *l = is_reply || message->kind == TC_REPLICA_MESSAGE_PROBE ? &link->control
                       : message->kind == TC_REPLICA_MESSAGE_CHUNK           ? &link->chunks
                                                                             : &link->batches;
    tc_replica_message **slot = &l->waiting[is_reply * TC_SHARDS + shard], *replaced = *slot;
    *slot = copy;
    bool running = l->worker.running;
    if (!running) {
        l->transport = transport;
        running = tc_worker_start(&l->worker, send_waiting, l) == TC_OK;
    }
    pthread_mutex_unlock(&transport->lock);
    discard(replaced);
    if (running) {
        tc_worker_wake(&l->worker);
    }
}

bool tc_transport_has_failed(tc_transport *transport, tc_node_id node)
{
    pthread_mutex_lock(&transport->lock);
    bool failed = find_link(transport, node)->control.failed == node;
    pthread_mutex_unlock(&transport->lock);
    return failed;
}
