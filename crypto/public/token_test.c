#include "crypto/public/token.h"

#include "crypto/secret/keys.h"
#include "tests/support/check.h"

static tc_token make(const char *label, char text[TC_TOKEN_TEXT_BYTES])
{
    tc_keys keys;
    tc_buf bytes = {0};
    tc_keys_from_seed(&(tc_secret){{1}}, &keys);
    tc_token token = {keys.public_key, 5000, .audience = {{3}}};
    tc_token_write(&token, &bytes);
    OK(tc_keys_sign(&keys, label, &bytes));
    tc_token_format(tc_buf_view(&bytes), text);
    tc_buf_free(&bytes);
    return token;
}

static tc_status verify(tc_bytes text, tc_token *token)
{
    TC_TRY(tc_token_read(text, token));
    return tc_token_is_signed_by(token, &token->caller) ? TC_OK : TC_ERR_DENIED;
}

Test(token, holds_for_one_server_and_a_short_time)
{
    char text[TC_TOKEN_TEXT_BYTES];
    tc_token made = make(TC_LABEL_TOKEN, text), read;
    OK(verify(tc_bytes_text(text), &read));
    cr_assert(TC_SAME(read.caller, made.caller));
    OK(tc_token_check(&read, &made.audience, 5000));
    OK(tc_token_check(&read, &made.audience, 3800));
    EXPECT_STATUS(TC_ERR_DENIED, tc_token_check(&read, &made.audience, 5001));
    EXPECT_STATUS(TC_ERR_DENIED, tc_token_check(&read, &made.audience, 3799));
    EXPECT_STATUS(TC_ERR_DENIED, tc_token_check(&read, &(tc_hash){{4}}, 5000));
}

Test(token, is_refused_if_cut_altered_or_signed_as_something_else)
{
    char text[TC_TOKEN_TEXT_BYTES];
    tc_token read;
    make(TC_LABEL_MANIFEST, text);
    EXPECT_STATUS(TC_ERR_DENIED, verify(tc_bytes_text(text), &read));
    for (size_t at = 0; at < TC_TOKEN_TEXT_BYTES - 1; at++) {
        make(TC_LABEL_TOKEN, text);
        EXPECT_STATUS(TC_ERR_DENIED, verify(tc_bytes_at(text, at), &read));
        text[at] = text[at] == 'A' ? 'B' : 'A';
        EXPECT_STATUS(TC_ERR_DENIED, verify(tc_bytes_text(text), &read));
    }
}
