#include "crypto/public/public_id.h"

#include "tests/support/check.h"

Test(public_id, reads_back_and_refuses_any_mistyped_character)
{
    tc_public_key key, read;
    char text[TC_PUBLIC_ID_BYTES];
    for (size_t i = 0; i < sizeof key; i++) {
        key.bytes[i] = (uint8_t)(i * 37 + 11);
    }
    tc_public_id_format(&key, text);
    cr_assert_eq(tc_public_id_parse(tc_bytes_text(text), &read), TC_OK);
    cr_expect_arr_eq(&read, &key, sizeof key);

    for (size_t i = 0; i < sizeof text - 1; i++) {
        char right = text[i];
        const char wrong[] = {right == 'a' ? 'b' : 'a', '0', '\0'};
        for (size_t w = 0; w < sizeof wrong; w++) {
            text[i] = wrong[w];
            cr_expect_eq(tc_public_id_parse(tc_bytes_text(text), &read), TC_ERR_INVALID, "%zu", i);
        }
        text[i] = right;
    }
}
