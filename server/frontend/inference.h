/* inference: serves Infer, on a bounded share of the processor.
 *
 * At most so many calls compute at a time, each on a thread of low priority, so writes and reads go
 * first. A few more may wait, but only one of each caller's. Any others are refused before their
 * request is read, so that they hold neither the listener's slots nor its memory. */
#ifndef TC_SERVER_FRONTEND_INFERENCE_H
#define TC_SERVER_FRONTEND_INFERENCE_H

#include "proto/rpc/rpc.h"
#include "server/frontend/weight_cache.h"

#include <pthread.h>
#include <semaphore.h>

enum {
    TC_MAX_INFERENCE_THREADS = 8,
    TC_INFERENCE_WAITING_CALLS = 4
};

typedef struct {
    unsigned threads;
    pthread_mutex_t lock;
    const tc_public_key
        *callers[TC_MAX_INFERENCE_THREADS + TC_INFERENCE_WAITING_CALLS]; /* or NULL */
    sem_t idle_threads;
    tc_weight_cache cache;
} tc_inference_service;

/* A quarter of the cores, and at least one. */
unsigned tc_inference_default_threads(void);

/* With no threads it refuses every call. */
void tc_inference_service_init(tc_inference_service *service, unsigned threads);
void tc_inference_service_free(tc_inference_service *service);

TC_MUST_CHECK tc_status tc_inference_serve(tc_inference_service *service,
                                           const tc_public_key *caller, tc_call *call);

#endif
