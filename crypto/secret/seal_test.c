#include "crypto/secret/seal.h"

#include "tests/support/check.h"

Test(seal, gives_the_gcm_specifications_second_vector)
{
    const tc_block zero = {0};
    tc_buf sealed = {0};
    OK(tc_seal(&zero, 0, (tc_bytes){0}, TC_BYTES_OF(zero), &sealed));
    cr_assert_eq(sealed.len, 32);
    cr_assert_arr_eq(sealed.data,
                     "\x03\x88\xda\xce\x60\xb6\xa3\x92\xf3\x28\xc2\xb9\x71\xb2\xfe\x78"
                     "\xab\x6e\x47\xd4\x2c\xec\x13\xbd\xf5\x3a\x67\xb2\x12\x57\xbd\xdf",
                     32);
    tc_buf_free(&sealed);
}

Test(seal, opens_only_unaltered_with_its_key_number_and_context)
{
    const tc_block key = {{1}}, other = {{2}};
    tc_bytes context = tc_bytes_text("here"), plain = tc_bytes_text("a message");
    tc_buf sealed = {0}, out = {0};
    OK(tc_seal(&key, 5, context, plain, &sealed));
    tc_bytes view = tc_buf_view(&sealed);
    EXPECT_STATUS(TC_ERR_VERIFY, tc_unseal(&other, 5, context, view, &out));
    EXPECT_STATUS(TC_ERR_VERIFY, tc_unseal(&key, 6, context, view, &out));
    EXPECT_STATUS(TC_ERR_VERIFY, tc_unseal(&key, 5, plain, view, &out));
    for (size_t at = 0; at < sealed.len; at++) {
        EXPECT_STATUS(TC_ERR_VERIFY, tc_unseal(&key, 5, context, tc_bytes_at(view.data, at), &out));
        sealed.data[at] ^= 1;
        EXPECT_STATUS(TC_ERR_VERIFY, tc_unseal(&key, 5, context, view, &out));
        sealed.data[at] ^= 1;
    }
    cr_assert_eq(out.len, 0);
    OK(tc_unseal(&key, 5, context, view, &out));
    cr_assert(tc_bytes_equal(tc_buf_view(&out), plain));
    tc_buf_free(&sealed);
    tc_buf_free(&out);
}

Test(seal, salted_messages_differ_each_time)
{
    const tc_block key = {{1}};
    tc_bytes plain = tc_bytes_text("the same message");
    tc_buf first = {0}, second = {0}, out = {0};
    OK(tc_seal_salted(&key, plain, plain, &first));
    OK(tc_seal_salted(&key, plain, plain, &second));
    cr_assert_arr_neq(first.data + 16, second.data + 16, plain.len);
    for (size_t len = 0; len <= first.len; len++) {
        EXPECT_STATUS(len < first.len ? TC_ERR_VERIFY : TC_OK,
                      tc_unseal_salted(&key, plain, tc_bytes_at(first.data, len), &out));
    }
    cr_assert(tc_bytes_equal(tc_buf_view(&out), plain));
    tc_buf_free(&first);
    tc_buf_free(&second);
    tc_buf_free(&out);
}
