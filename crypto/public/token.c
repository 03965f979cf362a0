#include "crypto/public/token.h"

#include "base/format.h"
#include "base/text_cursor.h"

#include <arpa/inet.h>
#include <sodium.h>

enum {
    FORMAT = 1,
    BASE64 = sodium_base64_VARIANT_URLSAFE_NO_PADDING
};

static const char scheme[] = TC_TOKEN_SCHEME;
#define SCHEME_BYTES (sizeof scheme - 1)

tc_hash tc_token_audience(const char *host)
{
    char text[TC_HOST_BYTES] = "";
    struct in6_addr address;
    if (inet_pton(AF_INET6, host, &address) == 1) {
        inet_ntop(AF_INET6, &address, text, sizeof text);
    } else {
        size_t len = strnlen(host, sizeof text - 1);
        len -= len > 0 && host[len - 1] == '.';
        for (size_t i = 0; i < len; i++) {
            text[i] = (char)(tc_is_letter(host[i]) ? host[i] | ('a' - 'A') : host[i]);
        }
    }
    return TC_HASH("timecrypt v1 audience", tc_bytes_text(text));
}

void tc_token_write(const tc_token *token, tc_buf *out)
{
    tc_buf_u8(out, FORMAT);
    tc_buf_put(out, TC_BYTES_OF(token->caller));
    tc_buf_u64(out, (uint64_t)token->expiry_s);
    tc_buf_put(out, TC_BYTES_OF(token->audience));
}

void tc_token_format(tc_bytes signed_token, char text[TC_TOKEN_TEXT_BYTES])
{
    memcpy(text, scheme, sizeof scheme);
    sodium_bin2base64(text + SCHEME_BYTES, TC_TOKEN_TEXT_BYTES - SCHEME_BYTES, signed_token.data,
                      signed_token.len, BASE64);
}

tc_status tc_token_read(tc_bytes text, tc_token *token)
{
    uint8_t bytes[TC_TOKEN_TEXT_BYTES];
    size_t len = 0;
    /* A newer token may have any length. Its first four characters hold its format. */
    if (text.len >= SCHEME_BYTES + 4 &&
        sodium_base642bin(bytes, sizeof bytes, (const char *)text.data + SCHEME_BYTES, 4, NULL,
                          &len, NULL, BASE64) == 0 &&
        tc_format_check("the token", bytes[0], FORMAT) != TC_OK) {
        return TC_ERR_DENIED;
    }
    if (text.len != TC_TOKEN_TEXT_BYTES - 1 || memcmp(text.data, scheme, SCHEME_BYTES) != 0 ||
        sodium_base642bin(bytes, sizeof bytes, (const char *)text.data + SCHEME_BYTES,
                          text.len - SCHEME_BYTES, NULL, &len, NULL, BASE64) != 0) {
        return TC_FAIL(TC_ERR_DENIED, "the call has no well-formed bearer token");
    }
    tc_cursor in = tc_cursor_over(tc_bytes_at(bytes, len));
    tc_cursor_require(&in, tc_cursor_u8(&in) == FORMAT);
    TC_CURSOR_INTO(&in, token->caller);
    token->expiry_s = (int64_t)tc_cursor_u64(&in);
    TC_CURSOR_INTO(&in, token->audience);
    token->message = TC_HASH(TC_LABEL_TOKEN, tc_bytes_at(bytes, len - in.rest.len));
    TC_CURSOR_INTO(&in, token->signature);
    return tc_cursor_done(&in) ? TC_OK
                               : TC_FAIL(TC_ERR_DENIED, "the call has no well-formed bearer token");
}

tc_status tc_token_check(const tc_token *token, const tc_hash *audience, int64_t now_s)
{
    if (!TC_SAME(token->audience, *audience)) {
        return TC_FAIL(TC_ERR_DENIED,
                       "the token was made for another server; connect by a name that this one's "
                       "certificate lists in full");
    }
    if (token->expiry_s < now_s || token->expiry_s > now_s + 2 * TC_TOKEN_LIFETIME_S) {
        return TC_FAIL(TC_ERR_DENIED, "the token has expired or lasts too long; check that the "
                                      "client's and the server's clocks agree");
    }
    return TC_OK;
}
