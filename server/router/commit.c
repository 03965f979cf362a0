/* commit: sends each commit to its shard's primary until one gives a verdict. Sending a commit
 * again is harmless, since a node finds one that was stored in the stream's history. */
#include "proto/api/api.h"
#include "server/cluster/protocol.h"
#include "server/router/route.h"

typedef struct {
    tc_route route;
    const tc_public_key *caller;
    const tc_commit *commits;
    size_t count;
    tc_arena *arena;
    tc_outcome *outcomes; /* TC_ERR_UNAVAILABLE until there is a verdict */
} batch;

/* What goes to one node. */
typedef struct {
    tc_shard_set shards;
    size_t count;
    tc_call *call;
    bool sent;
} part;

static bool is_due(const batch *b, tc_shard_set shards, size_t i)
{
    return b->outcomes[i].status == TC_ERR_UNAVAILABLE &&
           tc_shards_have(shards, tc_shard_of(&b->commits[i].stream));
}

static tc_status record(batch *b, size_t i, tc_outcome outcome)
{
    if (b->outcomes[i].message == NULL || strcmp(b->outcomes[i].message, outcome.message) != 0) {
        tc_bytes message = tc_bytes_text(outcome.message);
        TC_TRY(tc_arena_keep(b->arena, &message));
        b->outcomes[i].message = (const char *)message.data;
    }
    b->outcomes[i].status = outcome.status;
    return TC_OK;
}

/* A call has failed. If the request is to blame, that is the verdict on this part of it. */
static tc_status record_failure(batch *b, const part *p, tc_status status)
{
    if (!tc_route_is_final(status)) {
        status = TC_FAIL(TC_ERR_UNAVAILABLE, "a shard's primary does not answer: %.200s",
                         tc_last_error());
    }
    tc_bytes message = tc_bytes_text(tc_last_error());
    TC_TRY(tc_arena_keep(b->arena, &message));
    for (size_t i = 0; i < b->count; i++) {
        b->outcomes[i] = is_due(b, p->shards, i) ? (tc_outcome){status, (const char *)message.data}
                                                 : b->outcomes[i];
    }
    return TC_OK;
}

static tc_status send_part(batch *b, tc_node_id node, part *p)
{
    tc_buf request = {0};
    tc_status status = tc_cluster_call(b->route.cluster, node, TC_INTERNAL_METHOD(Commit),
                                       b->caller, TC_ROUTE_TIMEOUT_MS, &p->call);
    for (size_t i = 0; i < b->count; i++) {
        if (is_due(b, p->shards, i)) {
            TC_THEN(status, tc_api_pack_commit(&b->commits[i], &request));
            p->count++;
        }
    }
    TC_THEN(status, tc_message_send_packed(p->call, tc_buf_view(&request), true));
    tc_buf_free(&request);
    p->sent = status == TC_OK;
    return p->sent ? TC_OK : record_failure(b, p, status);
}

static tc_status receive_part(batch *b, const part *p)
{
    tc_arena arena = {0};
    tc_outcome *outcome = NULL;
    tc_status received = tc_api_receive_outcomes(p->call, p->count, &arena, &outcome);
    tc_status status = received == TC_OK ? TC_OK : record_failure(b, p, received);
    for (size_t i = 0; received == TC_OK && i < b->count; i++) {
        if (status == TC_OK && is_due(b, p->shards, i)) {
            status = record(b, i, *outcome++);
        }
    }
    tc_arena_free(&arena);
    return status;
}

static tc_shard_set shards_due(const batch *b)
{
    tc_shard_set shards = 0;
    for (size_t i = 0; i < b->count; i++) {
        shards |=
            is_due(b, TC_ALL_SHARDS, i) ? TC_SHARD_BIT(tc_shard_of(&b->commits[i].stream)) : 0;
    }
    return shards;
}

static tc_status try_once(batch *b)
{
    part parts[TC_SHARDS];
    size_t count = 0;
    tc_status status = TC_OK;
    for (tc_shard_set left = shards_due(b); left != 0 && status == TC_OK; count++) {
        tc_node_id node;
        parts[count] = (part){.shards = tc_route_take(&b->route, &left, &node)};
        status = send_part(b, node, &parts[count]);
    }
    for (size_t i = 0; i < count; i++) {
        if (status == TC_OK && parts[i].sent) {
            status = receive_part(b, &parts[i]);
        }
        tc_call_free(parts[i].call);
    }
    return status;
}

tc_status tc_router_commit(tc_backend *backend, const tc_public_key *caller, tc_commit *commits,
                           size_t count, tc_arena *arena, tc_outcome *outcomes)
{
    batch b = {.caller = caller, commits, count, arena, outcomes};
    for (size_t i = 0; i < count; i++) {
        outcomes[i] = (tc_outcome){.status = TC_ERR_UNAVAILABLE};
    }
    TC_TRY(tc_route_begin(((tc_router *)backend)->cluster, &b.route));
    do {
        TC_TRY(try_once(&b));
    } while (shards_due(&b) != 0 && tc_route_again(&b.route));
    return TC_OK;
}
