#include "crypto/secret/aes.h"

#include "tests/support/check.h"

#include <stdio.h>

Test(aes, gives_the_fips_197_vector)
{
    tc_block key, block, portable;
    for (uint8_t i = 0; i < 16; i++) {
        key.bytes[i] = i;
        block.bytes[i] = i * 0x11;
    }
    const char *wanted = "\x69\xc4\xe0\xd8\x6a\x7b\x04\x30\xd8\xcd\xb7\x80\x70\xb4\xc5\x5a";
    tc_aes_encrypt_portable(&key, &block, 1, &portable);
    tc_aes_encrypt(&key, &block, 1, &key);
    cr_expect_arr_eq(portable.bytes, wanted, 16);
    cr_expect_arr_eq(key.bytes, wanted, 16);
}

Test(aes, native_equals_openssl_for_every_block_count)
{
    tc_aes_function *native = tc_aes_native();
    if (native == NULL) {
        fputs("NOTICE: skipped: the processor lacks AES-NI\n", stderr);
        cr_skip_test();
        return;
    }
    uint64_t seed = 1;
    for (size_t count = 1; count <= 40; count++) {
        tc_block key = tc_block_of(tc_splitmix(&seed), count), in[41], wanted[41] = {0},
                 got[41] = {0};
        for (size_t i = 0; i < TC_COUNT(in); i++) {
            in[i] = tc_block_of(i, tc_splitmix(&seed));
        }
        tc_aes_encrypt_portable(&key, in, count, wanted);
        native(&key, in, count, got);
        cr_assert_arr_eq(got, wanted, sizeof got, "%zu blocks", count);
        native(&key, in, count, in);
        cr_assert_arr_eq(in, wanted, count * sizeof *in, "%zu blocks in place", count);
    }
}
