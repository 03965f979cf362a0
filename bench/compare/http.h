/* http: one keep-alive connection to a peer, and the body of its next request. */
#ifndef TC_BENCH_COMPARE_HTTP_H
#define TC_BENCH_COMPARE_HTTP_H

#include <stdio.h>

#include "base/vec.h"

typedef struct {
    void *curl;
    const char *address;
    FILE *body;
    char *body_data;
    size_t body_bytes;
    TC_VEC(char) reply; /* followed by a NUL */
} tc_peer_http;

/* Returns a tc_peer_http. */
void *tc_peer_http_connect(const char *address);

/* Sends what has been written to `body`, and returns the seconds until the reply is complete. */
double tc_peer_http_post(tc_peer_http *http, const char *path);

#endif
