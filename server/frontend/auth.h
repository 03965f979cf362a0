/* auth: turns a call's token into the caller's identity, remembering verified signatures. */
#ifndef TC_SERVER_FRONTEND_AUTH_H
#define TC_SERVER_FRONTEND_AUTH_H

#include "crypto/public/certificate.h"
#include "crypto/public/token.h"

#include <pthread.h>

enum {
    TC_AUTH_CACHE_SLOTS = 4096
};

typedef struct {
    pthread_mutex_t lock;
    const tc_audiences *audiences; /* NULL without TLS */
    struct {
        tc_hash text_hash;
        tc_token token;
    } verified[TC_AUTH_CACHE_SLOTS];
} tc_auth;

TC_MUST_CHECK tc_status tc_auth_caller(tc_auth *auth, tc_bytes authorization, tc_token *token);

#endif
