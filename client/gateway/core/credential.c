#include "client/gateway/core/credential.h"

#include "base/text_cursor.h"

#include <sodium.h>

enum {
    MAX_PAIR_BYTES = 4096
};

tc_credential tc_credential_of(tc_bytes token)
{
    tc_credential made;
    crypto_generichash(made.hash, sizeof made.hash, token.data, token.len, NULL, 0);
    return made;
}

bool tc_credential_is(const tc_credential *token, tc_bytes offered)
{
    tc_credential other = tc_credential_of(offered);
    return sodium_memcmp(token->hash, other.hash, sizeof other.hash) == 0;
}

static bool is_password(const tc_credential *token, tc_bytes pair)
{
    const uint8_t *colon = memchr(pair.data, ':', pair.len);
    return colon != NULL &&
           tc_credential_is(token,
                            tc_bytes_at(colon + 1, (size_t)(pair.data + pair.len - colon - 1)));
}

bool tc_credential_is_in_header(const tc_credential *token, const char *header)
{
    tc_cursor in = tc_cursor_over(tc_bytes_text(header));
    tc_bytes scheme = tc_text_letters(&in);
    tc_text_skip_spaces(&in);
    if (tc_text_is(scheme, "Token") || tc_text_is(scheme, "Bearer")) {
        return tc_credential_is(token, in.rest) || is_password(token, in.rest);
    }
    uint8_t pair[MAX_PAIR_BYTES];
    size_t len;
    bool passes = tc_text_is(scheme, "Basic") &&
                  sodium_base642bin(pair, sizeof pair, (const char *)in.rest.data, in.rest.len, " ",
                                    &len, NULL, sodium_base64_VARIANT_ORIGINAL) == 0 &&
                  is_password(token, tc_bytes_at(pair, len));
    TC_WIPE(pair);
    return passes;
}
