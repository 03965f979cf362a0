#include "proto/etcd/etcd.h"

#include "base/address.h"
#include "base/clock.h"
#include "base/vec.h"
#include "proto/etcd.pb-c.h"
#include "proto/rpc/message.h"

#include <pthread.h>

enum {
    TIMEOUT_MS = 2000,
    MAX_ENDPOINTS = 16,
    /* etcd's default --max-txn-ops, which a transaction shares with each one nested in it. */
    MAX_TXN_OPS = TC_ETCD_MAX_PUTS + 1,
    /* Well within its default --max-request-bytes of 1.5 MiB. */
    MAX_TXN_BYTES = 1 << 20,
    PUT_OVERHEAD_BYTES = 16
};

/* One request and its responses. */
typedef struct exchange {
    tc_call *call;
    uint64_t channel_number;
    int64_t deadline_ms;
    struct exchange *next_wait;
} exchange;

struct tc_etcd {
    tc_arena strings;
    const char *endpoints[MAX_ENDPOINTS];
    size_t endpoint_count;
    bool has_tls;

    pthread_mutex_t lock;
    tc_arena pem;
    tc_rpc_credentials tls;              /* in that */
    tc_channel *channels[MAX_ENDPOINTS]; /* NULL until needed */
    uint64_t channel_number;             /* how many have been given up; picks the endpoint */
    exchange *waits;
    bool interrupted;
};

static tc_status add_endpoint(tc_etcd *etcd, tc_bytes text)
{
    tc_address address;
    TC_TRY(tc_address_parse(text, &address));
    TC_TRY(tc_arena_keep(&etcd->strings, &text));
    if (!etcd->has_tls && !tc_address_is_loopback(&address)) {
        return TC_FAIL(TC_ERR_INVALID, "etcd at %s is beyond loopback, so it needs TLS",
                       (const char *)text.data);
    }
    if (etcd->endpoint_count == MAX_ENDPOINTS) {
        return TC_FAIL(TC_ERR_INVALID, "etcd may have at most %d endpoints", MAX_ENDPOINTS);
    }
    etcd->endpoints[etcd->endpoint_count++] = (const char *)text.data;
    return TC_OK;
}

static tc_status add_endpoints(tc_etcd *etcd, const char *endpoints)
{
    for (const char *at = endpoints;; at++) {
        at += strspn(at, " ");
        size_t len = strcspn(at, ",");
        TC_TRY(add_endpoint(etcd, tc_bytes_at(at, len)));
        at += len;
        if (*at == '\0') {
            return TC_OK;
        }
    }
}

static tc_status keep_text(tc_arena *arena, const char *text, const char **copy)
{
    if (text != NULL) {
        tc_bytes bytes = tc_bytes_text(text);
        TC_TRY(tc_arena_keep(arena, &bytes));
        *copy = (const char *)bytes.data;
    }
    return TC_OK;
}

static void drop_credentials(tc_etcd *etcd)
{
    for (size_t i = 0; i < etcd->endpoint_count; i++) {
        tc_channel_close(etcd->channels[i]);
        etcd->channels[i] = NULL;
    }
    if (etcd->tls.key != NULL) {
        tc_wipe((char *)etcd->tls.key, strlen(etcd->tls.key));
    }
    tc_arena_free(&etcd->pem);
    etcd->tls = (tc_rpc_credentials){0};
}

tc_status tc_etcd_set_credentials(tc_etcd *etcd, const tc_rpc_credentials *tls)
{
    pthread_mutex_lock(&etcd->lock);
    drop_credentials(etcd);
    tc_status status = keep_text(&etcd->pem, tls->roots, &etcd->tls.roots);
    TC_THEN(status, keep_text(&etcd->pem, tls->certificate, &etcd->tls.certificate));
    TC_THEN(status, keep_text(&etcd->pem, tls->key, &etcd->tls.key));
    pthread_mutex_unlock(&etcd->lock);
    return status;
}

tc_status tc_etcd_open(const char *endpoints, const tc_rpc_credentials *tls, tc_etcd **etcd)
{
    TC_TRY(TC_NEW(*etcd, 1));
    tc_etcd *made = *etcd;
    pthread_mutex_init(&made->lock, NULL);
    made->has_tls = tls != NULL;
    tc_status status = add_endpoints(made, endpoints);
    if (tls != NULL) {
        TC_THEN(status, tc_etcd_set_credentials(made, tls));
    }
    if (status != TC_OK) {
        tc_etcd_close(made);
        *etcd = NULL;
    }
    return status;
}

void tc_etcd_close(tc_etcd *etcd)
{
    if (etcd != NULL) {
        drop_credentials(etcd);
        tc_arena_free(&etcd->strings);
        pthread_mutex_destroy(&etcd->lock);
        free(etcd);
    }
}

/* ---- Exchanges ---- */

static const char *endpoint_of(const tc_etcd *etcd, const exchange *x)
{
    return etcd->endpoints[x->channel_number % etcd->endpoint_count];
}

static tc_status begin(tc_etcd *etcd, const char *method, exchange *x)
{
    pthread_mutex_lock(&etcd->lock);
    *x = (exchange){.channel_number = etcd->channel_number,
                    .deadline_ms = tc_clock_monotonic_ms() + TIMEOUT_MS};
    tc_channel **channel = &etcd->channels[x->channel_number % etcd->endpoint_count];
    tc_status status = TC_OK;
    if (*channel == NULL) {
        status =
            tc_channel_open_etcd(endpoint_of(etcd, x), etcd->has_tls ? &etcd->tls : NULL, channel);
    }
    TC_THEN(status, tc_call_start(*channel, method, NULL, TIMEOUT_MS, &x->call));
    pthread_mutex_unlock(&etcd->lock);
    if (status == TC_OK) {
        /* Makes a member that is cut off from its leader fail calls, and not sit on them. */
        tc_call_set_header(x->call, "hasleader", "true");
    }
    return status;
}

static tc_status receive(exchange *x, const ProtobufCMessageDescriptor *type, tc_arena *arena,
                         void **response)
{
    int64_t left_ms = x->deadline_ms - tc_clock_monotonic_ms();
    tc_call_set_timeout(x->call, TC_MAX(left_ms, 0) + 1);
    return tc_message_expect(x->call, type, TC_ERR_UNAVAILABLE, arena, response);
}

static tc_status end(tc_etcd *etcd, exchange *x, tc_status status)
{
    tc_call_free(x->call);
    pthread_mutex_lock(&etcd->lock);
    if (status == TC_ERR_UNAVAILABLE && etcd->channel_number == x->channel_number) {
        tc_channel **channel = &etcd->channels[etcd->channel_number++ % etcd->endpoint_count];
        /* A lookup can take longer than a request may, as when the first nameserver is silent. */
        if (*channel != NULL && !tc_channel_is_connecting(*channel)) {
            tc_channel_close(*channel);
            *channel = NULL;
        }
    }
    pthread_mutex_unlock(&etcd->lock);
    return status == TC_OK
               ? TC_OK
               : TC_FAIL(status, "etcd at %s: %s", endpoint_of(etcd, x), tc_last_error());
}

static tc_status ask(tc_etcd *etcd, const char *method, const ProtobufCMessage *request,
                     const ProtobufCMessageDescriptor *type, tc_arena *arena, void **response)
{
    if (protobuf_c_message_get_packed_size(request) > TC_RPC_MAX_MESSAGE_BYTES) {
        return TC_FAIL(TC_ERR_LIMIT, "a request is too large for etcd");
    }
    exchange x;
    tc_status status = begin(etcd, method, &x);
    TC_THEN(status, tc_message_send(x.call, request, true));
    TC_THEN(status, receive(&x, type, arena, response));
    return end(etcd, &x, status);
}

/* For a request whose response says nothing of interest. */
static tc_status tell(tc_etcd *etcd, const char *method, const ProtobufCMessage *request)
{
    tc_arena arena = {0};
    void *response;
    tc_status status = ask(etcd, method, request, &etcd__ignored__descriptor, &arena, &response);
    tc_arena_free(&arena);
    return status;
}

/* The keys under a prefix. To etcd a lone zero byte is both the first key and past the last. */
static tc_status range_of(tc_bytes prefix, tc_buf *scratch, ProtobufCBinaryData *first,
                          ProtobufCBinaryData *past)
{
    tc_bytes unbounded = tc_bytes_at("", 1);
    *first = tc_message_bytes(prefix.len > 0 ? prefix : unbounded);
    *past = tc_message_bytes(unbounded);
    while (prefix.len > 0 && prefix.data[prefix.len - 1] == UINT8_MAX) {
        prefix.len--;
    }
    if (prefix.len > 0) {
        tc_buf_put(scratch, prefix);
        TC_TRY(tc_buf_status(scratch));
        scratch->data[scratch->len - 1]++;
        *past = tc_message_bytes(tc_buf_view(scratch));
    }
    return TC_OK;
}

/* ---- Reading ---- */

static tc_status pairs_of(const Etcd__RangeResponse *response, tc_arena *arena,
                          tc_etcd_pair **pairs, size_t *count, int64_t *revision)
{
    if (response->header == NULL) {
        return TC_FAIL(TC_ERR_FORMAT, "etcd's answer has no revision");
    }
    TC_TRY(TC_ARENA_NEW(arena, *pairs, response->n_pairs));
    for (size_t i = 0; i < response->n_pairs; i++) {
        const Etcd__Pair *pair = response->pairs[i];
        (*pairs)[i] = (tc_etcd_pair){tc_bytes_at(pair->key.data, pair->key.len),
                                     tc_bytes_at(pair->value.data, pair->value.len)};
    }
    *count = response->n_pairs;
    *revision = response->header->revision;
    return TC_OK;
}

tc_status tc_etcd_read(tc_etcd *etcd, tc_bytes prefix, tc_arena *arena, tc_etcd_pair **pairs,
                       size_t *count, int64_t *revision)
{
    Etcd__RangeRequest request = ETCD__RANGE_REQUEST__INIT;
    tc_buf scratch = {0};
    void *response;
    *pairs = NULL;
    *count = 0;
    tc_arena_free(arena);
    tc_status status = range_of(prefix, &scratch, &request.key, &request.range_end);
    TC_THEN(status, ask(etcd, "/etcdserverpb.KV/Range", &request.base,
                        &etcd__range_response__descriptor, arena, &response));
    TC_THEN(status, pairs_of(response, arena, pairs, count, revision));
    tc_buf_free(&scratch);
    return status;
}

/* ---- Swapping ---- */

static bool puts_key(const tc_etcd_change *change, tc_bytes key)
{
    for (size_t i = 0; i < change->put_count; i++) {
        if (tc_bytes_equal(change->puts[i].key, key)) {
            return true;
        }
    }
    return false;
}

/* etcd makes all of a request's comparisons before any put, and refuses two puts of one key. */
static bool depends_on(const tc_etcd_change *change, const tc_etcd_change *earlier, size_t count)
{
    bool found = false;
    for (size_t i = 0; i < count && !found; i++) {
        found = puts_key(&earlier[i], change->key);
        for (size_t j = 0; j < change->put_count && !found; j++) {
            found = puts_key(&earlier[i], change->puts[j].key);
        }
    }
    return found;
}

/* How many of the changes go into the next request; at least one. */
static size_t batch_size(const tc_etcd_change *changes, size_t count)
{
    size_t widest = 1, bytes = 0;
    for (size_t i = 0; i < count; i++) {
        const tc_etcd_change *change = &changes[i];
        widest = TC_MAX(widest, change->put_count);
        bytes += change->key.len + change->expected.len;
        for (size_t j = 0; j < change->put_count; j++) {
            bytes += change->puts[j].key.len + change->puts[j].value.len + PUT_OVERHEAD_BYTES;
        }
        if (i > 0 && (i + 1 + widest > MAX_TXN_OPS || bytes > MAX_TXN_BYTES ||
                      depends_on(change, changes, i))) {
            return i;
        }
    }
    return count;
}

static Etcd__PutRequest put_of(tc_etcd_pair pair)
{
    Etcd__PutRequest put = ETCD__PUT_REQUEST__INIT;
    put.key = tc_message_bytes(pair.key);
    put.value = tc_message_bytes(pair.value);
    return put;
}

static Etcd__Compare compare_of(const tc_etcd_change *change)
{
    Etcd__Compare compare = ETCD__COMPARE__INIT;
    compare.key = tc_message_bytes(change->key);
    compare.operand_case = ETCD__COMPARE__OPERAND_VERSION;
    if (change->expected.len > 0) {
        compare.target = ETCD__COMPARE__TARGET__VALUE;
        compare.operand_case = ETCD__COMPARE__OPERAND_VALUE;
        compare.value = tc_message_bytes(change->expected);
    }
    return compare;
}

/* A transaction with that many blank operations. */
static tc_status new_txn(tc_arena *arena, size_t count, Etcd__TxnRequest **txn)
{
    Etcd__Operation *operations;
    TC_TRY(TC_ARENA_NEW(arena, operations, count));
    TC_TRY(TC_ARENA_NEW(arena, *txn, 1));
    etcd__txn_request__init(*txn);
    TC_TRY(TC_ARENA_NEW(arena, (*txn)->success, count));
    (*txn)->n_success = count;
    for (size_t i = 0; i < count; i++) {
        etcd__operation__init(&operations[i]);
        (*txn)->success[i] = &operations[i];
    }
    return TC_OK;
}

static tc_status txn_of(const tc_etcd_change *change, tc_arena *arena, Etcd__TxnRequest **txn)
{
    Etcd__PutRequest *puts;
    TC_TRY(new_txn(arena, change->put_count, txn));
    TC_TRY(TC_ARENA_NEW(arena, puts, change->put_count));
    for (size_t i = 0; i < change->put_count; i++) {
        puts[i] = put_of(change->puts[i]);
        (*txn)->success[i]->put = &puts[i];
    }
    TC_TRY(TC_ARENA_NEW(arena, (*txn)->compares, 1));
    TC_TRY(TC_ARENA_NEW(arena, (*txn)->compares[0], 1));
    (*txn)->n_compares = 1;
    *(*txn)->compares[0] = compare_of(change);
    return TC_OK;
}

static tc_status swap_batch(tc_etcd *etcd, const tc_etcd_change *changes, size_t count,
                            tc_arena *arena, bool *won)
{
    Etcd__TxnRequest *request;
    void *message;
    TC_TRY(new_txn(arena, count, &request));
    for (size_t i = 0; i < count; i++) {
        TC_TRY(txn_of(&changes[i], arena, &request->success[i]->txn));
    }
    /* The request has been sent by the time that the response empties the arena. */
    TC_TRY(ask(etcd, "/etcdserverpb.KV/Txn", &request->base, &etcd__txn_response__descriptor, arena,
               &message));
    const Etcd__TxnResponse *response = message;
    for (size_t i = 0; i < count; i++) {
        if (response->n_results != count || response->results[i]->txn == NULL) {
            return TC_FAIL(TC_ERR_FORMAT, "etcd's answer does not match the transaction");
        }
        won[i] = response->results[i]->txn->succeeded;
    }
    return TC_OK;
}

tc_status tc_etcd_swap(tc_etcd *etcd, const tc_etcd_change *changes, size_t count, bool *won)
{
    tc_status status = TC_OK;
    for (size_t i = 0; i < count; i++) {
        won[i] = false;
        if (changes[i].put_count > TC_ETCD_MAX_PUTS) {
            status = TC_FAIL(TC_ERR_LIMIT, "a change has at most %d puts", TC_ETCD_MAX_PUTS);
        }
    }
    for (size_t at = 0; at < count && status == TC_OK;) {
        tc_arena arena = {0};
        size_t size = batch_size(changes + at, count - at);
        status = swap_batch(etcd, changes + at, size, &arena, won + at);
        tc_arena_free(&arena);
        at += size;
    }
    return status;
}

/* ---- Leases ---- */

static tc_status ask_for_lease(tc_etcd *etcd, const char *method, const ProtobufCMessage *request,
                               int64_t *lease)
{
    tc_arena arena = {0};
    void *message;
    tc_status status =
        ask(etcd, method, request, &etcd__lease_response__descriptor, &arena, &message);
    if (status == TC_OK) {
        const Etcd__LeaseResponse *response = message;
        *lease = response->id;
        status = response->ttl_s > 0 ? TC_OK : TC_FAIL(TC_ERR_NOT_FOUND, "the lease has expired");
    }
    tc_arena_free(&arena);
    return status;
}

tc_status tc_etcd_lease(tc_etcd *etcd, tc_etcd_pair pair, int64_t ttl_s, int64_t *lease)
{
    Etcd__GrantRequest grant = ETCD__GRANT_REQUEST__INIT;
    Etcd__PutRequest put = put_of(pair);
    grant.ttl_s = ttl_s;
    TC_TRY(ask_for_lease(etcd, "/etcdserverpb.Lease/LeaseGrant", &grant.base, &put.lease));
    TC_TRY(tell(etcd, "/etcdserverpb.KV/Put", &put.base));
    *lease = put.lease;
    return TC_OK;
}

tc_status tc_etcd_renew(tc_etcd *etcd, int64_t lease)
{
    Etcd__LeaseRequest request = ETCD__LEASE_REQUEST__INIT;
    request.id = lease;
    return ask_for_lease(etcd, "/etcdserverpb.Lease/LeaseKeepAlive", &request.base, &lease);
}

tc_status tc_etcd_revoke(tc_etcd *etcd, int64_t lease)
{
    Etcd__LeaseRequest request = ETCD__LEASE_REQUEST__INIT;
    request.id = lease;
    return tell(etcd, "/etcdserverpb.Lease/LeaseRevoke", &request.base);
}

/* ---- Waiting ---- */

void tc_etcd_interrupt(tc_etcd *etcd)
{
    pthread_mutex_lock(&etcd->lock);
    etcd->interrupted = true;
    for (exchange *x = etcd->waits; x != NULL; x = x->next_wait) {
        tc_call_cancel(x->call);
    }
    pthread_mutex_unlock(&etcd->lock);
}

static void add_wait(tc_etcd *etcd, exchange *x)
{
    pthread_mutex_lock(&etcd->lock);
    x->next_wait = etcd->waits;
    etcd->waits = x;
    if (etcd->interrupted) {
        tc_call_cancel(x->call);
    }
    pthread_mutex_unlock(&etcd->lock);
}

/* True if waits have been interrupted. */
static bool remove_wait(tc_etcd *etcd, exchange *x)
{
    pthread_mutex_lock(&etcd->lock);
    exchange **link = &etcd->waits;
    while (*link != x) {
        link = &(*link)->next_wait;
    }
    *link = x->next_wait;
    bool interrupted = etcd->interrupted;
    pthread_mutex_unlock(&etcd->lock);
    return interrupted;
}

/* etcd confirms a watch at once, so silence is a failure until then, and no news afterwards. */
static tc_status await_news(exchange *x, int64_t until_ms, tc_arena *arena)
{
    for (bool confirmed = false;; confirmed = true) {
        void *message;
        tc_status status = receive(x, &etcd__watch_response__descriptor, arena, &message);
        bool is_over = tc_clock_monotonic_ms() >= until_ms;
        if (status != TC_OK) {
            return confirmed && is_over ? TC_OK : status;
        }
        const Etcd__WatchResponse *response = message;
        if (response->canceled && response->compact_revision == 0) {
            return TC_FAIL(TC_ERR_UNAVAILABLE, "the watch was ended: %s", response->cancel_reason);
        }
        if (response->n_events > 0 || response->compact_revision != 0 || is_over) {
            return TC_OK;
        }
        x->deadline_ms = until_ms;
    }
}

static tc_status watch(tc_etcd *etcd, const Etcd__WatchRequest *request, int64_t until_ms)
{
    exchange x;
    tc_arena arena = {0};
    tc_status status = begin(etcd, "/etcdserverpb.Watch/Watch", &x);
    if (status == TC_OK) {
        add_wait(etcd, &x);
        status = tc_message_send(x.call, &request->base, false);
        TC_THEN(status, await_news(&x, until_ms, &arena));
        status = remove_wait(etcd, &x) ? TC_OK : status;
    }
    tc_arena_free(&arena);
    return end(etcd, &x, status);
}

tc_status tc_etcd_wait(tc_etcd *etcd, tc_bytes prefix, int64_t revision, int64_t timeout_ms)
{
    Etcd__WatchCreate create = ETCD__WATCH_CREATE__INIT;
    Etcd__WatchRequest request = ETCD__WATCH_REQUEST__INIT;
    tc_buf scratch = {0};
    request.create = &create;
    create.start_revision = revision + (revision < INT64_MAX);
    tc_status status = range_of(prefix, &scratch, &create.key, &create.range_end);
    TC_THEN(status, watch(etcd, &request, tc_clock_monotonic_ms() + timeout_ms));
    tc_buf_free(&scratch);
    return status;
}
