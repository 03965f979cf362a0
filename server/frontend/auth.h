/* auth: turns a call's token into the caller's identity, remembering verified signatures, and holds
 * its requests to what the key logs say. */
#ifndef TC_SERVER_FRONTEND_AUTH_H
#define TC_SERVER_FRONTEND_AUTH_H

#include "crypto/public/certificate.h"
#include "crypto/public/token.h"
#include "server/admission.h"
#include "server/frontend/key_cache.h"

enum {
    TC_AUTH_CACHE_SLOTS = 4096
};

typedef struct {
    tc_token token;
    tc_public_key key; /* that signed it */
} tc_signed_token;

typedef struct {
    pthread_mutex_t lock;
    const tc_audiences *audiences; /* NULL without TLS */
    tc_admission *admission;
    tc_key_cache keys;
    struct {
        tc_hash text_hash;
        tc_public_key key;
    } verified[TC_AUTH_CACHE_SLOTS];
} tc_auth;

/* TC_ERR_DENIED unless the caller's newest key, or its first, has signed the token. */
TC_MUST_CHECK tc_status tc_auth_caller(tc_auth *auth, tc_bytes authorization,
                                       tc_signed_token *signed_token);

/* These check one request, once it has arrived. They fail with TC_ERR_DENIED if the token's
 * key has been replaced, except that the first key always reaches its own log: a home that has only
 * the recovery key, or whose server was restored, has no other way in.
 *
 * What is committed must have the caller's true log. Reads lose the groups that the caller is not
 * in, and `list_as` is the caller or its group. */
TC_MUST_CHECK tc_status tc_auth_check_commits(tc_auth *auth, const tc_signed_token *signed_token,
                                              const tc_commit *commits, size_t count);
TC_MUST_CHECK tc_status tc_auth_check_reads(tc_auth *auth, const tc_signed_token *signed_token,
                                            tc_read *reads, size_t count, tc_arena *arena);
TC_MUST_CHECK tc_status tc_auth_check_list(tc_auth *auth, const tc_signed_token *signed_token,
                                           const tc_list_request *asked, tc_public_key *list_as);
TC_MUST_CHECK tc_status tc_auth_check_key(tc_auth *auth, const tc_signed_token *signed_token);

#endif
