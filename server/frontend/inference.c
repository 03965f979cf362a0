#include "server/frontend/inference.h"

#include "crypto/public/hash.h"
#include "proto/api/infer.h"

#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    NICENESS = 10
};

unsigned tc_inference_default_threads(void)
{
    cpu_set_t set;
    int cores = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : 1;
    return (unsigned)TC_MIN(TC_MAX(cores / 4, 1), TC_MAX_INFERENCE_THREADS);
}

void tc_inference_service_init(tc_inference_service *service, unsigned threads)
{
    *service = (tc_inference_service){.threads = threads};
    pthread_mutex_init(&service->lock, NULL);
    sem_init(&service->idle_threads, 0, threads);
    tc_weight_cache_init(&service->cache);
}

void tc_inference_service_free(tc_inference_service *service)
{
    pthread_mutex_destroy(&service->lock);
    sem_destroy(&service->idle_threads);
    tc_weight_cache_free(&service->cache);
}

typedef struct {
    tc_product product;
    tc_buf reply;
    tc_status status;
    char message[TC_ERROR_BYTES];
} computation;

/* A thread cannot raise its priority again, so this one ends with its work. */
static void *compute_at_low_priority(void *context)
{
    computation *c = context;
    id_t thread = (id_t)gettid();
    setpriority(PRIO_PROCESS, thread, getpriority(PRIO_PROCESS, thread) + NICENESS);
    c->status = tc_product_compute(&c->product, &c->reply);
    snprintf(c->message, sizeof c->message, "%s", tc_last_error());
    return NULL;
}

static tc_status compute(tc_inference_service *service, computation *c)
{
    pthread_t thread;
    while (sem_wait(&service->idle_threads) != 0) {
    }
    bool has_run = pthread_create(&thread, NULL, compute_at_low_priority, c) == 0 &&
                   pthread_join(thread, NULL) == 0;
    sem_post(&service->idle_threads);
    if (!has_run) {
        return TC_FAIL(TC_ERR_UNAVAILABLE, "cannot start a thread");
    }
    return c->status == TC_OK ? TC_OK : TC_FAIL(c->status, "%s", c->message);
}

static tc_status receive_weights(tc_call *call, const tc_hash *hash, size_t len, tc_buf *weights)
{
    tc_arena arena = {0};
    tc_bytes sent = {0};
    tc_status status = tc_api_ask_for_weights(call, &arena, &sent);
    if (status == TC_OK && (sent.len != len || !TC_SAME(TC_HASH(TC_LABEL_WEIGHTS, sent), *hash))) {
        status = TC_FAIL(TC_ERR_INVALID, "the weights do not have their stated size and hash");
    }
    if (status == TC_OK) {
        tc_buf_put(weights, sent);
    }
    tc_arena_free(&arena);
    return TC_THEN(status, tc_buf_status(weights));
}

static tc_status answer(tc_inference_service *service, const tc_public_key *caller, tc_call *call,
                        tc_arena *arena, tc_buf *weights, computation *c)
{
    tc_hash hash;
    TC_TRY(tc_api_receive_product(call, arena, &c->product, &hash));
    size_t len = tc_filter_bank_size(&c->product.bank);
    tc_weight_cache_get(&service->cache, caller, &hash, weights);
    if (weights->len != len) {
        weights->len = 0;
        TC_TRY(receive_weights(call, &hash, len, weights));
        tc_weight_cache_put(&service->cache, caller, &hash, tc_buf_view(weights));
    }
    TC_TRY(tc_call_hold(call, arena->used_bytes + len));
    c->product.bank.weights = (const int8_t *)weights->data;
    TC_TRY(compute(service, c));
    return tc_api_send_products(call, tc_buf_view(&c->reply));
}

/* NULL if there is none for this caller. */
static const tc_public_key **take_place(tc_inference_service *service, const tc_public_key *caller)
{
    const tc_public_key **place = NULL;
    size_t own = 0;
    pthread_mutex_lock(&service->lock);
    for (size_t i = 0; i < service->threads + TC_INFERENCE_WAITING_CALLS; i++) {
        place = service->callers[i] == NULL ? &service->callers[i] : place;
        own += service->callers[i] != NULL && TC_SAME(*service->callers[i], *caller);
    }
    place = own <= service->threads ? place : NULL;
    if (place != NULL) {
        *place = caller;
    }
    pthread_mutex_unlock(&service->lock);
    return place;
}

tc_status tc_inference_serve(tc_inference_service *service, const tc_public_key *caller,
                             tc_call *call)
{
    if (service->threads == 0) {
        return TC_FAIL(TC_ERR_DENIED, "the operator has turned inference off");
    }
    const tc_public_key **place = take_place(service, caller);
    if (place == NULL) {
        return TC_FAIL(TC_ERR_UNAVAILABLE, "it is busy with other inferences");
    }
    tc_arena arena = {0};
    tc_buf weights = {0};
    computation c = {0};
    tc_status status = answer(service, caller, call, &arena, &weights, &c);
    pthread_mutex_lock(&service->lock);
    *place = NULL;
    pthread_mutex_unlock(&service->lock);
    tc_buf_free(&c.reply);
    tc_buf_free(&weights);
    tc_arena_free(&arena);
    return status;
}
