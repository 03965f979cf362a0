/* gateway: a trusted process that lets InfluxDB's and Prometheus's clients, and a browser, use one
 * identity's streams. It is built on the public SDK alone. */
#ifndef TC_CLIENT_GATEWAY_GATEWAY_H
#define TC_CLIENT_GATEWAY_GATEWAY_H

#include "base/address.h"
#include "timecrypt.h"

/* All of it must outlive the gateway. */
typedef struct {
    tc_client *client;
    const char *id;
    tc_address address;
    const char *token;
    const char *tokens_path;       /* of the restricted ones (tokens.h) */
    const char *certificate, *key; /* paths; NULL for no TLS, which only loopback may have */
    const char *spool_directory;
    uint64_t spool_bytes; /* with 0 the spool is only emptied */
    const tc_stream_options *new_streams;
    size_t max_streams;
} tc_gateway_options;

typedef struct tc_gateway tc_gateway;

/* Fills in a port of 0. Call tc_gateway_stop whatever this returns. */
TC_MUST_CHECK tc_status tc_gateway_start(tc_gateway_options *options, tc_gateway **gateway);
void tc_gateway_stop(tc_gateway *gateway);

#endif
