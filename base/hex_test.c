#include "base/hex.h"

#include "tests/support/check.h"

Test(hex, reads_only_what_it_writes)
{
    const uint8_t bytes[] = {0x00, 0x9a, 0xff};
    uint8_t read[sizeof bytes];
    tc_buf text = {0};
    tc_hex_put(TC_BYTES_OF(bytes), &text);
    cr_assert_str_eq(tc_buf_text(&text), "009aff");
    cr_assert(tc_hex_parse(tc_buf_view(&text), read, sizeof read) &&
              memcmp(read, bytes, sizeof read) == 0);
    const char *others[] = {"", "009af", "009aff00", "009AFF", "009afg"};
    for (size_t i = 0; i < TC_COUNT(others); i++) {
        cr_expect_not(tc_hex_parse(tc_bytes_text(others[i]), read, sizeof read), "%s", others[i]);
    }
    tc_buf_free(&text);
}
