#include "client/gateway/core/connections.h"

#include <sys/socket.h>

struct tc_connection {
    int fd;
    size_t place; /* in `all` */
    int64_t opened_ms;
    bool is_closing;

    /* When the stage began, times TC_CONNECTION_STAGES, plus the stage: the two change together. */
    _Atomic int64_t progress;
    atomic_bool is_trusted;
    size_t body_bytes; /* since then */
};

typedef struct {
    tc_connection_stage stage;
    int64_t since_ms;
} progress;

static progress progress_of(const tc_connection *connection)
{
    int64_t both = atomic_load_explicit(&connection->progress, memory_order_relaxed);
    return (progress){(tc_connection_stage)(both % TC_CONNECTION_STAGES),
                      both / TC_CONNECTION_STAGES};
}

void tc_connection_enter(tc_connection *connection, tc_connection_stage stage, int64_t now_ms)
{
    connection->body_bytes = 0;
    atomic_store_explicit(&connection->progress, now_ms * TC_CONNECTION_STAGES + stage,
                          memory_order_relaxed);
}

void tc_connection_note_first_line(tc_connection *connection, int64_t now_ms)
{
    if (progress_of(connection).stage == TC_CONNECTION_IDLE) {
        tc_connection_enter(connection, TC_CONNECTION_HEAD, now_ms);
    }
}

void tc_connection_note_body(tc_connection *connection, size_t bytes, int64_t now_ms)
{
    connection->body_bytes += bytes;
    if (connection->body_bytes >= TC_CONNECTION_BODY_BYTES) {
        tc_connection_enter(connection, TC_CONNECTION_BODY, now_ms);
    }
}

void tc_connection_trust(tc_connection *connection)
{
    atomic_store_explicit(&connection->is_trusted, true, memory_order_relaxed);
}

tc_status tc_connections_add(tc_connections *connections, int fd, int64_t now_ms,
                             tc_connection **connection)
{
    TC_TRY(TC_RESERVE(&connections->all, 1));
    TC_TRY(TC_NEW(*connection, 1));
    **connection = (tc_connection){fd, connections->all.count, .opened_ms = now_ms};
    tc_connection_enter(*connection, TC_CONNECTION_HEAD, now_ms);
    connections->all.items[connections->all.count++] = *connection;
    return TC_OK;
}

void tc_connections_remove(tc_connections *connections, tc_connection *connection)
{
    tc_connection *last = connections->all.items[--connections->all.count];
    last->place = connection->place;
    connections->all.items[last->place] = last;
    connections->closing -= connection->is_closing;
    free(connection);
}

/* Its thread wakes, and ends it as if the client had. */
static void shut_down(tc_connections *connections, tc_connection *connection, tc_counter *reason)
{
    tc_counter_add(reason, 1);
    connection->is_closing = true;
    connections->closing++;
    shutdown(connection->fd, SHUT_RDWR);
}

void tc_connections_expire(tc_connections *connections, int64_t now_ms)
{
    /* An answer has its own limits. The HTTP library ends a reply that nobody reads, and a silent
     * connection; this ends one that never finishes its first line. */
    static const int64_t limits_ms[TC_CONNECTION_STAGES] = {
        [TC_CONNECTION_HEAD] = TC_CONNECTION_HEAD_MS,
        [TC_CONNECTION_BODY] = TC_CONNECTION_BODY_MS,
        [TC_CONNECTION_ANSWERING] = INT64_MAX,
        [TC_CONNECTION_SENDING] = INT64_MAX,
        [TC_CONNECTION_IDLE] = TC_CONNECTION_IDLE_MS + TC_CONNECTION_HEAD_MS,
    };
    TC_EACH (each, &connections->all) {
        progress at = progress_of(*each);
        if (!(*each)->is_closing && now_ms - at.since_ms > limits_ms[at.stage]) {
            shut_down(connections, *each, &connections->timed_out);
        }
    }
}

/* The header's order. */
typedef enum {
    STRANGER,
    WAITING,
    SLOW,
    STAYS
} rank;

static rank rank_of(const tc_connection *connection, int64_t now_ms, int64_t *since_ms)
{
    if (!connection->is_trusted) {
        *since_ms = connection->opened_ms;
        return now_ms - *since_ms >= TC_CONNECTION_GRACE_MS ? STRANGER : STAYS;
    }
    progress at = progress_of(connection);
    *since_ms = at.since_ms;
    if (at.stage == TC_CONNECTION_IDLE || at.stage == TC_CONNECTION_HEAD) {
        return WAITING;
    }
    return at.stage != TC_CONNECTION_ANSWERING && now_ms - at.since_ms > TC_CONNECTION_HEAD_MS
               ? SLOW
               : STAYS;
}

void tc_connections_displace(tc_connections *connections, int64_t now_ms)
{
    tc_connection *chosen = NULL;
    rank best = STAYS;
    int64_t oldest_ms = 0;
    size_t strangers = 0;
    TC_EACH (each, &connections->all) {
        if ((*each)->is_closing) {
            continue;
        }
        int64_t since_ms;
        rank found = rank_of(*each, now_ms, &since_ms);
        strangers += !(*each)->is_trusted;
        if (found < best || (found == best && since_ms < oldest_ms)) {
            chosen = *each;
            best = found;
            oldest_ms = since_ms;
        }
    }
    bool is_flooded = 2 * strangers >= connections->all.count - connections->closing;
    if (best == STRANGER || (best != STAYS && !is_flooded)) {
        shut_down(connections, chosen, &connections->displaced);
    }
}

bool tc_connections_make_room(tc_connections *connections, int64_t now_ms)
{
    /* Those that are closing still hold a thread and a descriptor. */
    if (connections->all.count > connections->max + connections->max / 8) {
        return false;
    }
    if (connections->all.count - connections->closing >= connections->max) {
        tc_connections_displace(connections, now_ms);
    }
    return connections->all.count - connections->closing < connections->max;
}
