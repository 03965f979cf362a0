/* routes: which handler answers a request, who may ask, and how a failure is told. */
#ifndef TC_CLIENT_GATEWAY_ROUTES_H
#define TC_CLIENT_GATEWAY_ROUTES_H

#include "client/gateway/core/credential.h"
#include "client/gateway/core/services.h"
#include "client/gateway/tokens.h"

#include <pthread.h>

typedef struct {
    tc_services services;
    tc_credential token;
    tc_token_file restricted;
    bool tls;

    pthread_mutex_t lock;
    pthread_cond_t freed;
    size_t queries; /* under way */
} tc_routes;

/* Fills in the callbacks and the context. */
void tc_routes_attach(tc_routes *routing, tc_http_options *options);

/* The counts of requests. It is a tc_metrics_collector. */
void tc_routes_collect(void *unused, tc_buf *out);

#endif
