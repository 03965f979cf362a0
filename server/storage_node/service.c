#include "server/storage_node/service.h"

#include "proto/rpc/message.h"
#include "server/backup/operator_socket.h"
#include "server/backup/transfer.h"
#include "server/cluster/cluster_report.h"
#include "server/cluster/protocol.h"
#include "server/frontend/requests.h"
#include "server/storage_node/replica_store.h"
#include "server/storage_node/wire.h"

#include <pthread.h>

enum {
    MAX_INBOUND =
        4 * TC_MAX_NODES, /* three traffic classes from each node, and some that are dying */
    READ_IDLE_MS = 3600000,
    KEPT_BUFFER_BYTES = 4 << 20
};

struct tc_service {
    tc_node *node;
    tc_rpc_server *server;
    tc_node_id self;
    _Atomic(tc_host *) host;

    pthread_mutex_t lock;
    bool stopping;
    tc_call *inbound[MAX_INBOUND];
};

static tc_status serve_commit(tc_service *service, tc_request *request)
{
    (void)service;
    return tc_request_commit(request);
}

static tc_status serve_read(tc_service *service, tc_request *request)
{
    (void)service;
    /* It waits while its frontend relays other nodes' answers. Pings notice one that is gone. */
    tc_call_set_timeout(request->call, READ_IDLE_MS);
    return tc_request_read(request);
}

static tc_status serve_list(tc_service *service, tc_request *request)
{
    tc_cursor in;
    tc_list_request asked = {0};
    TC_TRY(tc_internal_receive(request->call, &in));
    tc_shard_set shards = tc_cursor_u64(&in);
    TC_CURSOR_INTO(&in, asked.first);
    asked.limit = tc_cursor_varint(&in, 2 * (uint64_t)TC_LIST_STREAMS);
    asked.format = in.rest.len > 0 ? (uint32_t)tc_cursor_varint(&in, UINT32_MAX) : 1;
    TC_TRY(tc_internal_done(&in));
    tc_stream_ids streams = {0};
    tc_buf reply = {0};
    tc_status status =
        tc_node_list_streams(service->node, &request->caller, &asked, &shards, &streams);
    tc_buf_u64(&reply, shards);
    tc_buf_put(&reply, tc_bytes_at(streams.items, streams.count * sizeof asked.first));
    TC_THEN(status, tc_internal_send(request->call, &reply));
    tc_buf_free(&reply);
    TC_VEC_FREE(&streams);
    return status;
}

static tc_status serve_report(tc_service *service, tc_request *request)
{
    tc_cursor in;
    tc_buf reply = {0};
    TC_TRY(tc_internal_receive(request->call, &in));
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        tc_replica_report report;
        tc_status writable = tc_host_describe(service->host, shard, &report);
        tc_cluster_report_write(writable, &report, &reply);
    }
    return tc_internal_send(request->call, &reply);
}

static tc_status serve_checksum(tc_service *service, tc_request *request)
{
    tc_cursor in;
    tc_replica_meta copy;
    tc_hash hash;
    TC_TRY(tc_internal_receive(request->call, &in));
    unsigned shard = (unsigned)tc_cursor_varint(&in, TC_SHARDS - 1);
    TC_TRY(tc_internal_done(&in));
    TC_TRY(tc_replica_store_checksum(service->node->store, shard, &copy, &hash));
    tc_buf reply = {0};
    tc_buf_varint(&reply, copy.last.term);
    tc_buf_varint(&reply, copy.last.seq);
    tc_buf_u8(&reply, copy.incomplete);
    tc_buf_put(&reply, TC_BYTES_OF(hash));
    return tc_internal_send(request->call, &reply);
}

static tc_status serve_distrust(tc_service *service, tc_request *request)
{
    tc_cursor in;
    TC_TRY(tc_internal_receive(request->call, &in));
    unsigned shard = (unsigned)tc_cursor_varint(&in, TC_SHARDS - 1);
    TC_TRY(tc_internal_done(&in));
    tc_damage_distrust(tc_store_damage(service->node->store), TC_SHARD_BIT(shard));
    return tc_internal_send(request->call, &(tc_buf){0});
}

static tc_status serve_ping(tc_service *service, tc_request *request)
{
    (void)service;
    return tc_internal_send(request->call, &(tc_buf){0});
}

static tc_status serve_owners(tc_service *service, tc_request *request)
{
    return tc_operator_socket_serve_owners(service->node, request->call);
}

static tc_status serve_backup(tc_service *service, tc_request *request)
{
    return tc_transfer_serve(service->node, request->call);
}

/* Delivers the whole messages, and keeps the rest. */
static tc_status deliver(tc_host *host, tc_buf *received)
{
    tc_bytes rest = tc_buf_view(received);
    tc_status status = tc_buf_status(received);
    while (status == TC_OK) {
        tc_replica_message message;
        unsigned shard;
        status = tc_wire_read_message(&rest, &shard, &message);
        if (status == TC_OK) {
            tc_host_deliver(host, shard, &message);
            tc_replica_message_release(&message);
        }
    }
    if (rest.len > 0 && rest.len < received->len) {
        memmove(received->data, rest.data, rest.len);
    }
    received->len = rest.len;
    if (rest.len == 0 && received->capacity > KEPT_BUFFER_BYTES) {
        tc_buf_free(received);
    }
    return status == TC_ERR_NOT_FOUND ? TC_OK : status;
}

/* Replaces one call by another in the list of those that stopping cancels. */
static bool relist(tc_service *service, tc_call *from, tc_call *to)
{
    size_t at = 0;
    pthread_mutex_lock(&service->lock);
    while (at < MAX_INBOUND && service->inbound[at] != from) {
        at++;
    }
    bool listed = at < MAX_INBOUND && !(service->stopping && to != NULL);
    if (listed) {
        service->inbound[at] = to;
    }
    pthread_mutex_unlock(&service->lock);
    return listed;
}

static tc_status serve_replicate(tc_service *service, tc_request *request)
{
    if (!relist(service, NULL, request->call)) {
        return TC_FAIL(TC_ERR_UNAVAILABLE, "the node takes no more links");
    }
    tc_buf received = {0};
    tc_status status = TC_OK;
    for (bool ended = false; status == TC_OK && !ended;) {
        tc_bytes piece = {0};
        status = tc_call_receive(request->call, &piece, &ended);
        tc_buf_put(&received, piece);
        TC_THEN(status, deliver(service->host, &received));
    }
    tc_buf_free(&received);
    relist(service, request->call, NULL);
    return status;
}

static tc_status dispatch(void *context, tc_call *call)
{
    static const struct {
        const char *method;
        tc_status (*serve)(tc_service *, tc_request *);
    } routes[] = {
        {TC_INTERNAL_METHOD(Read), serve_read},
        {TC_INTERNAL_METHOD(Commit), serve_commit},
        {TC_INTERNAL_METHOD(List), serve_list},
        {TC_INTERNAL_METHOD(Replicate), serve_replicate},
        {TC_INTERNAL_METHOD(Report), serve_report},
        {TC_INTERNAL_METHOD(Checksum), serve_checksum},
        {TC_INTERNAL_METHOD(Backup), serve_backup},
        {TC_INTERNAL_METHOD(Distrust), serve_distrust},
        {TC_INTERNAL_METHOD(Owners), serve_owners},
        {TC_INTERNAL_METHOD(Ping), serve_ping},
    };
    tc_service *service = context;
    tc_request request = {&service->node->backend, .call = call};
    tc_node_id meant;
    TC_TRY(tc_internal_header_read(tc_call_authorization(call), &meant, &request.caller));
    if (service->host == NULL || meant != service->self) {
        return TC_FAIL(TC_ERR_UNAVAILABLE, "node " TC_NODE_FORMAT " is not at its address", meant);
    }
    for (size_t i = 0; i < TC_COUNT(routes); i++) {
        if (tc_bytes_equal(tc_call_method(call), tc_bytes_text(routes[i].method))) {
            tc_status status = routes[i].serve(service, &request);
            tc_arena_free(&request.arena);
            return status;
        }
    }
    tc_call_refuse(call, TC_REFUSE_UNIMPLEMENTED);
    return TC_FAIL(TC_ERR_INVALID, "this storage node has no such method");
}

tc_status tc_service_start(const char *address, const tc_rpc_credentials *tls, tc_node *node,
                           tc_service **service, int *port)
{
    static const char *const reserved[] = {
        TC_INTERNAL_METHOD(Replicate), TC_INTERNAL_METHOD(Report), TC_INTERNAL_METHOD(Ping), NULL};
    TC_TRY(TC_NEW(*service, 1));
    (*service)->node = node;
    pthread_mutex_init(&(*service)->lock, NULL);
    tc_rpc_listener listener = {.address = address,
                                .max_request_bytes = TC_MAX_REQUEST_BYTES,
                                .inner = true,
                                .reserved_methods = reserved};
    if (tls != NULL) {
        listener.certificate = tls->certificate;
        listener.key = tls->key;
        listener.client_roots = tls->roots;
    }
    return tc_rpc_server_start(&listener, dispatch, *service, &(*service)->server, port);
}

void tc_service_open(tc_service *service, tc_node_id self, tc_host *host)
{
    service->self = self;
    service->host = host;
}

tc_rpc_server *tc_service_server(tc_service *service)
{
    return service->server;
}

void tc_service_stop(tc_service *service)
{
    if (service == NULL) {
        return;
    }
    pthread_mutex_lock(&service->lock);
    service->stopping = true;
    for (size_t i = 0; i < MAX_INBOUND; i++) {
        if (service->inbound[i] != NULL) {
            tc_call_cancel(service->inbound[i]);
        }
    }
    pthread_mutex_unlock(&service->lock);
    tc_rpc_server_stop(service->server);
    pthread_mutex_destroy(&service->lock);
    free(service);
}
