#include "server/cluster/post.h"

#include "base/clock.h"
#include "server/cluster/protocol.h"
#include "server/cluster/shelf.h"
#include "server/cluster/wire.h"
#include "server/cluster/worker.h"

enum {
    MESSAGE_BYTES = 1 << 20,
    SEND_TIMEOUT_MS = 5000,
    IDLE_MS = 10000, /* well before the peer would end the call */
    KEPT_BUFFER_BYTES = 4 << 20,
    SLOTS = 2 * TC_SHARDS
};

typedef struct {
    tc_post *post;
    tc_worker worker;
    tc_letter *waiting[SLOTS];   /* under the post's lock */
    atomic_uint_fast64_t failed; /* the node that it could not reach */

    tc_call *call;
    tc_node_id called;
    int64_t used_ms;
    tc_buf bytes;
} lane;

typedef struct {
    tc_node_id node;
    uint64_t last_use;
    lane signs, batches, chunks;
} link_to_node;

struct tc_post {
    tc_cluster *cluster;
    tc_store *store;
    pthread_mutex_t lock;
    uint64_t uses;
    link_to_node links[TC_MAX_NODES];
};

static void discard(tc_letter *letter)
{
    if (letter != NULL) {
        tc_letter_release(letter);
        free(letter);
    }
}

static void hang_up(lane *l)
{
    tc_call_free(l->call);
    l->call = NULL;
}

static void flush(lane *l)
{
    if (l->bytes.len == 0 && !l->bytes.failed) {
        return;
    }
    tc_status status = tc_buf_status(&l->bytes);
    TC_THEN(status, l->call == NULL
                        ? tc_cluster_call(l->post->cluster, l->called, TC_INNER(Replicate), NULL,
                                          SEND_TIMEOUT_MS, &l->call)
                        : TC_OK);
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
        hang_up(l);
    }
    if (l->bytes.failed || l->bytes.capacity > KEPT_BUFFER_BYTES) {
        tc_buf_free(&l->bytes);
    }
}

static void enclose(lane *l, unsigned shard, tc_letter *letter)
{
    if (letter->to != l->called) {
        flush(l);
        hang_up(l);
        l->called = letter->to;
    }
    if (tc_shelf_fill(l->post->store, shard, letter) == TC_OK) {
        tc_wire_write_letter(shard, letter, &l->bytes);
    }
    if (l->bytes.len >= MESSAGE_BYTES) {
        flush(l);
    }
}

static int64_t carry(void *context)
{
    lane *l = context;
    if (tc_clock_monotonic_ms() - l->used_ms >= IDLE_MS) {
        hang_up(l);
    }
    tc_letter *letters[SLOTS];
    pthread_mutex_lock(&l->post->lock);
    memcpy((void *)letters, (void *)l->waiting, sizeof letters);
    memset((void *)l->waiting, 0, sizeof letters);
    pthread_mutex_unlock(&l->post->lock);
    int64_t began_ms = l->used_ms;
    for (unsigned slot = 0; slot < SLOTS; slot++) {
        /* After one failure the rest would each wait for a timeout of their own. */
        if (letters[slot] != NULL && (l->failed == 0 || l->used_ms == began_ms)) {
            enclose(l, slot % TC_SHARDS, letters[slot]);
        }
        discard(letters[slot]);
    }
    flush(l);
    return l->call != NULL ? IDLE_MS : TC_UNTIL_WOKEN_MS;
}

tc_status tc_post_new(tc_cluster *cluster, tc_store *store, tc_post **post)
{
    TC_TRY(TC_NEW(*post, 1));
    (*post)->cluster = cluster;
    (*post)->store = store;
    pthread_mutex_init(&(*post)->lock, NULL);
    return TC_OK;
}

static void close_lane(lane *l)
{
    tc_worker_stop(&l->worker);
    hang_up(l);
    for (size_t slot = 0; slot < SLOTS; slot++) {
        discard(l->waiting[slot]);
    }
    tc_buf_free(&l->bytes);
}

void tc_post_free(tc_post *post)
{
    if (post != NULL) {
        for (size_t i = 0; i < TC_MAX_NODES; i++) {
            close_lane(&post->links[i].signs);
            close_lane(&post->links[i].batches);
            close_lane(&post->links[i].chunks);
        }
        pthread_mutex_destroy(&post->lock);
        free(post);
    }
}

/* The node's link, or else the one that has gone unused for longest. Needs the lock. */
static link_to_node *find_link(tc_post *post, tc_node_id node)
{
    link_to_node *oldest = post->links;
    for (link_to_node *link = post->links; link < post->links + TC_MAX_NODES; link++) {
        if (link->node == node || link->node == 0) {
            return link;
        }
        oldest = link->last_use < oldest->last_use ? link : oldest;
    }
    return oldest;
}

void tc_post_send(tc_post *post, unsigned shard, const tc_letter *letter)
{
    tc_letter *copy = malloc(sizeof *copy);
    if (copy == NULL) {
        return; /* letters may be lost */
    }
    *copy = *letter;
    tc_letter_retain(copy);
    bool is_reply = letter->kind == TC_LETTER_REPLY;
    pthread_mutex_lock(&post->lock);
    link_to_node *link = find_link(post, letter->to);
    link->node = letter->to;
    link->last_use = ++post->uses;
    lane *l = is_reply || letter->kind == TC_LETTER_PROBE ? &link->signs
              : letter->kind == TC_LETTER_CHUNK           ? &link->chunks
                                                          : &link->batches;
    tc_letter **slot = &l->waiting[is_reply * TC_SHARDS + shard], *replaced = *slot;
    *slot = copy;
    bool running = l->worker.running;
    if (!running) {
        l->post = post;
        running = tc_worker_start(&l->worker, carry, l) == TC_OK;
    }
    pthread_mutex_unlock(&post->lock);
    discard(replaced);
    if (running) {
        tc_worker_wake(&l->worker);
    }
}

bool tc_post_has_failed(tc_post *post, tc_node_id node)
{
    pthread_mutex_lock(&post->lock);
    bool failed = find_link(post, node)->signs.failed == node;
    pthread_mutex_unlock(&post->lock);
    return failed;
}
