#include "crypto/public/public_id.h"

#include "base/format.h"
#include "base/text_cursor.h"
#include "crypto/public/hash.h"

#define PREFIX "tc1"
#define CHECKSUM_BYTES 3

static const char ALPHABET[] = "abcdefghijklmnopqrstuvwxyz234567";

void tc_public_id_format(const tc_public_key *key, char text[TC_PUBLIC_ID_BYTES])
{
    uint8_t bytes[sizeof *key + CHECKSUM_BYTES];
    tc_hash checksum = TC_HASH("timecrypt v1 id", TC_BYTES_OF(*key));
    memcpy(bytes, key, sizeof *key);
    memcpy(bytes + sizeof *key, &checksum, CHECKSUM_BYTES);

    char *to = stpcpy(text, PREFIX);
    unsigned held = 0, held_bits = 0;
    for (size_t i = 0; i < sizeof bytes; i++) {
        held = held << 8 | bytes[i];
        for (held_bits += 8; held_bits >= 5; held_bits -= 5) {
            *to++ = ALPHABET[held >> (held_bits - 5) & 31];
        }
    }
    *to = '\0';
}

tc_status tc_public_id_parse(tc_bytes text, tc_public_key *key)
{
    size_t at = strlen(PREFIX);
    if (text.len > at && memcmp(text.data, PREFIX, at - 1) == 0 && tc_is_digit(text.data[at - 1]) &&
        tc_format_check("the public id", text.data[at - 1] - '0', 1) != TC_OK) {
        return TC_ERR_INVALID;
    }
    if (text.len != TC_PUBLIC_ID_BYTES - 1 || memcmp(text.data, PREFIX, at) != 0) {
        return TC_FAIL(TC_ERR_INVALID, "a public id is " PREFIX " and %zu more letters and digits",
                       TC_PUBLIC_ID_BYTES - 1 - at);
    }
    tc_public_key found;
    unsigned held = 0, held_bits = 0;
    for (size_t i = 0; i < sizeof found; i++) {
        for (; held_bits < 8; held_bits += 5) {
            const char *digit = memchr(ALPHABET, text.data[at++], sizeof ALPHABET - 1);
            held = held << 5 | (digit != NULL ? (unsigned)(digit - ALPHABET) : 0);
        }
        held_bits -= 8;
        found.bytes[i] = (uint8_t)(held >> held_bits);
    }
    /* One comparison checks the alphabet and the checksum. */
    char expected[TC_PUBLIC_ID_BYTES];
    tc_public_id_format(&found, expected);
    if (memcmp(expected, text.data, text.len) != 0) {
        return TC_FAIL(TC_ERR_INVALID, "the public id is mistyped: its checksum does not match");
    }
    *key = found;
    return TC_OK;
}
