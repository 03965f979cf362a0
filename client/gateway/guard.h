/* guard: who may use the gateway. Whoever passes acts as its identity, within their token's scope.
 */
#ifndef TC_CLIENT_GATEWAY_GUARD_H
#define TC_CLIENT_GATEWAY_GUARD_H

#include "base/name.h"
#include "client/gateway/core/credential.h"
#include "client/gateway/core/http.h"
#include "client/gateway/tokens.h"
#include "timecrypt.h"

/* Refuses what a page from another origin sent, even with the token. Without TLS it also refuses a
 * Host beyond loopback, which is how a page would arrive by rebinding its own name.
 * With `is_public`, following a link from elsewhere is allowed. */
TC_MUST_CHECK tc_status tc_guard_check_origin(const tc_http_request *request, bool tls,
                                              bool is_public);

/* What a request's token allows. */
typedef struct {
    bool is_restricted, writes;
    char pattern[TC_MAX_SHORT_NAME_BYTES + 1];
} tc_token_scope;

/* TC_ERR_DENIED unless the request has the gateway's own token, or a restricted one that holds. It
 * takes it as a Basic password, after Token or Bearer with or without "USER:", or as p= in the URL.
 */
TC_MUST_CHECK tc_status tc_guard_check_token(const tc_http_request *request,
                                             const tc_credential *token, tc_token_file *restricted,
                                             tc_token_scope *scope);

/* Appends the token that is kept, sealed, at `path`; makes one if there is none. */
TC_MUST_CHECK tc_status tc_guard_load_token(tc_client *client, const char *path, tc_buf *token);

#endif
