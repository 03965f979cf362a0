#include "client/gateway/guard.h"

#include "base/clock.h"
#include "base/file.h"

#include <sodium.h>
#include <stdio.h>

enum {
    TOKEN_BYTES = 24,
    MAX_TOKEN_FILE_BYTES = 1024
};

static const char token_purpose[] = "timecrypt gateway token";

static bool names_loopback(const char *host)
{
    tc_buf text = {0};
    const char *colon = strrchr(host, ':');
    tc_buf_printf(&text, "%s%s", host, colon != NULL && strchr(colon, ']') == NULL ? "" : ":80");
    tc_address address;
    bool is = tc_address_parse(tc_bytes_text(tc_buf_text(&text)), &address) == TC_OK &&
              tc_address_is_loopback(&address);
    tc_buf_free(&text);
    return is;
}

tc_status tc_guard_check_origin(const tc_http_request *request, bool tls, bool is_public)
{
    const char *host = tc_http_header(request, "Host"), *origin = tc_http_header(request, "Origin");
    const char *site = tc_http_header(request, "Sec-Fetch-Site"),
               *scheme = tls ? "https://" : "http://";
    if (!tls && host != NULL && !names_loopback(host)) {
        return TC_FAIL(TC_ERR_DENIED, "the Host header must be localhost or a loopback address");
    }
    bool own_origin =
        origin == NULL || (host != NULL && strncmp(origin, scheme, strlen(scheme)) == 0 &&
                           strcasecmp(origin + strlen(scheme), host) == 0);
    bool own_site = site == NULL || strcmp(site, "same-origin") == 0 || strcmp(site, "none") == 0;
    return own_origin && (own_site || is_public)
               ? TC_OK
               : TC_FAIL(TC_ERR_DENIED, "a page from another origin may not use the gateway");
}

static bool offers(const tc_http_request *request, const tc_credential *token)
{
    const char *header = tc_http_header(request, "Authorization"),
               *password = tc_http_parameter(request, "p");
    return (header != NULL && tc_credential_is_in_header(token, header)) ||
           (password != NULL && tc_credential_is(token, tc_bytes_text(password)));
}

static tc_status find_restricted(const tc_http_request *request, const tc_tokens *tokens,
                                 tc_token_scope *scope)
{
    TC_EACH (token, tokens) {
        if (offers(request, &token->credential)) {
            scope->is_restricted = true;
            scope->writes = token->writes;
            snprintf(scope->pattern, sizeof scope->pattern, "%s", token->pattern);
            return tc_clock_now_ns() < token->expiry_ns
                       ? TC_OK
                       : TC_FAIL(TC_ERR_DENIED, "authorization failed: the token has expired");
        }
    }
    return TC_FAIL(TC_ERR_DENIED, "authorization failed: that is not the gateway's token");
}

tc_status tc_guard_check_token(const tc_http_request *request, const tc_credential *token,
                               tc_token_file *restricted, tc_token_scope *scope)
{
    scope->is_restricted = scope->writes = false;
    if (offers(request, token)) {
        return TC_OK;
    }
    if (tc_http_header(request, "Authorization") == NULL &&
        tc_http_parameter(request, "p") == NULL) {
        return TC_FAIL(TC_ERR_DENIED, "authorization failed: send the gateway's token as a "
                                      "password, or after Token or Bearer");
    }
    tc_status status = find_restricted(request, tc_token_file_lock(restricted), scope);
    tc_token_file_unlock(restricted);
    return status;
}

static tc_status make_token(tc_client *client, const char *path)
{
    uint8_t secret[TOKEN_BYTES], sealed[TOKEN_BYTES + TC_SEALED_OVERHEAD];
    randombytes_buf(secret, sizeof secret);
    tc_status status = tc_client_seal(client, token_purpose, secret, sizeof secret, sealed);
    TC_WIPE(secret);
    TC_THEN(status, tc_file_write(path, TC_BYTES_OF(sealed), false));
    return status == TC_ERR_EXISTS ? TC_OK : status;
}

tc_status tc_guard_load_token(tc_client *client, const char *path, tc_buf *token)
{
    uint8_t secret[MAX_TOKEN_FILE_BYTES];
    char text[2 * TOKEN_BYTES + 1];
    tc_buf sealed = {0};
    if (sodium_init() < 0) {
        return TC_FAIL(TC_ERR_IO, "libsodium cannot start");
    }
    tc_status status = tc_file_read(path, MAX_TOKEN_FILE_BYTES, &sealed);
    if (status == TC_ERR_NOT_FOUND) {
        status = make_token(client, path);
        TC_THEN(status, tc_file_read(path, MAX_TOKEN_FILE_BYTES, &sealed));
    }
    TC_THEN(status, tc_client_unseal(client, token_purpose, sealed.data, sealed.len, secret));
    if (status == TC_ERR_VERIFY ||
        (status == TC_OK && sealed.len != TOKEN_BYTES + TC_SEALED_OVERHEAD)) {
        status = TC_FAIL(TC_ERR_IO, "%s is damaged; remove it for a new token", path);
    } else if (status == TC_ERR_FORMAT) {
        status = TC_FAIL(status, "%s: %s", path, tc_last_error());
    }
    if (status == TC_OK) {
        tc_buf_put(token, tc_bytes_text(sodium_bin2hex(text, sizeof text, secret, TOKEN_BYTES)));
    }
    TC_WIPE(secret);
    TC_WIPE(text);
    tc_buf_free(&sealed);
    return status;
}
