/* read: has each node answer its share of a request, and relays the answers in the request's order.
 *
 * A shard stays with the call that first answered for it, since that call holds its snapshot. */
#include "proto/api/api.h"
#include "server/cluster/protocol.h"
#include "server/router/route.h"

#include <stdio.h>

enum {
    ONE_TRY_MS = 1000
};

/* A call to one node. */
typedef struct {
    tc_node_id node;
    tc_shard_set pinned, asked;
    tc_call *call;
    tc_status failure;
    size_t owed; /* answers that have been asked for and have not ended */
    tc_arena arena;
    tc_item *items;
    size_t count, next;
} node_read;

typedef struct {
    tc_session interface;
    tc_cluster *cluster;
    tc_public_key caller;
    node_read node_reads[TC_SHARDS]; /* one in use has a shard of its own */
    node_read *node_read_of[TC_SHARDS];
    char refusal[256]; /* why a node last failed or refused */
} router_session;

#define EACH_NODE_READ(l, s)                                                                       \
    for (node_read *l = (s)->node_reads; (l) < (s)->node_reads + TC_SHARDS; (l)++)

static void close_node_read(node_read *l)
{
    tc_call_free(l->call);
    tc_arena_free(&l->arena);
    *l = (node_read){0};
}

static void note(router_session *s, node_read *l, tc_status status)
{
    l->failure = status;
    if (status != TC_OK) {
        snprintf(s->refusal, sizeof s->refusal, "a shard's primary does not answer: %s",
                 tc_last_error());
    }
}

static node_read *node_read_to(router_session *s, tc_node_id node)
{
    node_read *unused = NULL;
    EACH_NODE_READ (l, s) {
        if (l->node == node && l->failure == TC_OK) {
            return l;
        }
        unused = unused == NULL && l->node == 0 ? l : unused;
    }
    TC_ASSERT(unused != NULL);
    unused->node = node;
    return unused;
}

static void ask_node_read(router_session *s, node_read *l, const tc_read *reads, size_t count)
{
    tc_buf request = {0};
    tc_status status =
        l->call == NULL
            ? tc_cluster_call(s->cluster, l->node, TC_INTERNAL_METHOD(Read), &s->caller,
                              s->interface.tries_once ? ONE_TRY_MS : TC_ROUTE_TIMEOUT_MS, &l->call)
            : TC_OK;
    for (size_t i = 0; i < count; i++) {
        if (tc_shards_have(l->asked, tc_shard_of(&reads[i].stream))) {
            TC_THEN(status, tc_api_pack_read(&reads[i], &request));
            l->owed++;
        }
    }
    TC_THEN(status, tc_message_send_packed(l->call, tc_buf_view(&request), false));
    note(s, l, status);
    tc_buf_free(&request);
}

static void ask(router_session *s, const tc_route *route, const tc_read *reads, size_t count)
{
    tc_shard_set shards = 0, pinned = 0;
    for (size_t i = 0; i < count; i++) {
        shards |= TC_SHARD_BIT(tc_shard_of(&reads[i].stream));
    }
    EACH_NODE_READ (l, s) {
        pinned |= l->pinned;
    }
    TC_EACH_SHARD (shard, shards) {
        s->node_read_of[shard] = tc_shards_have(pinned, shard)
                                     ? s->node_read_of[shard]
                                     : node_read_to(s, route->primaries[shard]);
        s->node_read_of[shard]->asked |= TC_SHARD_BIT(shard);
    }
    EACH_NODE_READ (l, s) {
        if (l->asked != 0 && l->failure == TC_OK) {
            ask_node_read(s, l, reads, count);
        }
    }
}

/* NULL once the call has failed. */
static const tc_item *next_item(router_session *s, node_read *l)
{
    if (l->failure == TC_OK && l->next == l->count) {
        l->next = 0;
        note(s, l, tc_api_receive_items(l->call, &l->arena, &l->items, &l->count));
    }
    if (l->failure != TC_OK) {
        return NULL;
    }
    l->owed -= l->items[l->next].kind == TC_ITEM_END;
    return &l->items[l->next++];
}

/* Relays one answer, or sets `refused` if another try could still give it. */
static tc_status relay(router_session *s, const tc_read *read, tc_sink *sink, bool *refused)
{
    unsigned shard = tc_shard_of(&read->stream);
    node_read *l = s->node_read_of[shard];
    const tc_item *item = next_item(s, l);
    bool declined =
        item != NULL && item->kind == TC_ITEM_END && item->end.status == TC_ERR_UNAVAILABLE;
    if (declined) {
        snprintf(s->refusal, sizeof s->refusal, "a shard has no primary: %s", item->end.message);
    }
    *refused = (item == NULL || declined) && !tc_shards_have(l->pinned, shard) &&
               !tc_route_is_final(l->failure);
    if (*refused) {
        return TC_OK;
    }
    l->pinned |= TC_SHARD_BIT(shard);
    for (; item != NULL; item = next_item(s, l)) {
        TC_TRY(sink->put(sink, item));
        if (item->kind == TC_ITEM_END) {
            return TC_OK;
        }
    }
    return TC_FAIL(tc_route_is_final(l->failure) ? l->failure : TC_ERR_UNAVAILABLE, "%s",
                   s->refusal);
}

/* Passes over the answers that are no longer wanted. */
static void end_round(router_session *s)
{
    EACH_NODE_READ (l, s) {
        if (l->node != 0 && l->pinned == 0) {
            close_node_read(l);
        }
        while (l->owed > 0 && next_item(s, l) != NULL) {
        }
        l->asked = 0;
    }
}

static tc_status session_read(tc_session *interface, const tc_read *reads, size_t count,
                              tc_sink *sink)
{
    router_session *s = (router_session *)interface;
    tc_route route;
    TC_TRY(tc_route_begin(s->cluster, &route));
    /* After a refusal that read is tried alone, so that the other nodes do not answer in vain. */
    bool refused = false;
    for (size_t done = 0; done < count;) {
        size_t end = refused ? done + 1 : count;
        ask(s, &route, reads + done, end - done);
        for (; done < end; done++) {
            TC_TRY(relay(s, &reads[done], sink, &refused));
            if (refused && !interface->tries_once && tc_route_has_time(&route)) {
                break;
            }
            if (refused) {
                TC_TRY(sink->put(sink, &(tc_item){.kind = TC_ITEM_END,
                                                  .end = {TC_ERR_UNAVAILABLE, s->refusal}}));
            }
        }
        end_round(s);
        refused = done < end;
        if (refused) {
            tc_route_again(&route);
        }
    }
    return TC_OK;
}

static void session_close(tc_session *interface)
{
    EACH_NODE_READ (l, (router_session *)interface) {
        close_node_read(l);
    }
    free(interface);
}

tc_status tc_router_open_session(tc_backend *backend, const tc_public_key *caller,
                                 tc_session **session)
{
    router_session *made;
    TC_TRY(TC_NEW(made, 1));
    made->interface = (tc_session){.read = session_read, .close = session_close};
    made->cluster = ((tc_router *)backend)->cluster;
    made->caller = *caller;
    *session = &made->interface;
    return TC_OK;
}
