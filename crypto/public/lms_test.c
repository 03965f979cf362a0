#include "crypto/public/lms.h"

#include "crypto/secret/lms_tree.h"
#include "tests/support/check.h"

#include <jansson.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    tc_buf key, message, signature;
} sample;

static void put_hex(tc_buf *buf, const char *hex)
{
    cr_assert_not_null(hex);
    size_t len = strlen(hex) / 2;
    cr_assert_eq(sodium_hex2bin(tc_buf_extend(buf, len), len, hex, 2 * len, NULL, NULL, NULL), 0);
}

static sample rfc_case(size_t number)
{
    const char *directory = getenv("TIMECRYPT_TEST_DATA");
    if (directory == NULL) {
        fputs("NOTICE: skipped: set TIMECRYPT_TEST_DATA to a directory that holds "
              "rfc8554_vectors.json\n",
              stderr);
        cr_skip_test();
    }
    char path[4096];
    snprintf(path, sizeof path, "%s/rfc8554_vectors.json", directory);
    json_t *all = json_load_file(path, 0, NULL), *one = json_array_get(all, number - 1);
    sample found = {0};
    put_hex(&found.key, json_string_value(json_object_get(one, "public_key")));
    put_hex(&found.message, json_string_value(json_object_get(one, "message")));
    put_hex(&found.signature, json_string_value(json_object_get(one, "signature")));
    json_decref(all);
    return found;
}

static void sample_free(sample *s)
{
    tc_buf_free(&s->key);
    tc_buf_free(&s->message);
    tc_buf_free(&s->signature);
}

static bool verifies(const sample *s)
{
    return tc_hss_verify(tc_buf_view(&s->key), tc_buf_view(&s->message),
                         tc_buf_view(&s->signature));
}

/* Tries every `step`-th byte and length of each part. */
static void expect_only_the_original_verifies(sample *s, size_t step)
{
    uint64_t seed = 7;
    tc_buf *parts[] = {&s->key, &s->message, &s->signature};
    cr_assert(verifies(s));
    for (size_t i = 0; i < TC_COUNT(parts); i++) {
        tc_buf *part = parts[i];
        size_t len = part->len;
        for (size_t at = 0; at < len; at += at < 16 ? 1 : step) {
            uint8_t bit = (uint8_t)(1U << random_below(&seed, 8));
            part->data[at] ^= bit;
            bool accepted = verifies(s);
            part->data[at] ^= bit;
            part->len = at;
            if (accepted || verifies(s)) {
                cr_assert_fail("part %zu, altered or cut at byte %zu", i, at);
            }
            part->len = len;
        }
        tc_buf_u8(part, 0);
        cr_assert_not(verifies(s));
        part->len = len;
    }
    cr_assert(verifies(s));
}

/* Their chains are long, so the next test is the one to try every byte. */
Test(lms, verifies_the_rfcs_test_cases)
{
    for (size_t number = 1; number <= 2; number++) {
        sample s = rfc_case(number);
        expect_only_the_original_verifies(&s, 31);
        for (size_t len = s.signature.len - 1; len > 0; len -= TC_MIN(len, 7)) {
            s.signature.len = len;
            cr_assert_not(verifies(&s));
        }
        sample_free(&s);
    }
}

static void put_u32(tc_buf *buf, uint32_t value)
{
    tc_lms_store_u32(tc_buf_extend(buf, 4), value);
}

/* Signs from the last leaf of a tree whose other nodes are made up, so any height is quick.
 * Gives an LMS key and appends an LMS signature. */
static void sign_in_sparse_tree(unsigned height, unsigned width, tc_bytes message, tc_buf *lms_key,
                                tc_buf *signature)
{
    tc_lms_key key;
    tc_lms_key_draw(height, width, &key);
    uint32_t leaf = (1U << height) - 1;
    tc_hash value, ends[TC_LMS_MAX_CHAINS];
    tc_lms_randomizer(&key, leaf, &value);
    tc_lms_digits digits = tc_lms_digits_of(&key.params, leaf, &value, message);
    put_u32(signature, leaf);
    put_u32(signature, tc_lms_leaf_type(width));
    tc_buf_put(signature, TC_BYTES_OF(value));
    for (unsigned chain = 0; chain < tc_lms_chains(width); chain++) {
        tc_lms_chain_value(&key, leaf, chain, tc_lms_digit(&digits, width, chain), &value);
        tc_buf_put(signature, TC_BYTES_OF(value));
        tc_lms_chain_value(&key, leaf, chain, tc_lms_chain_end(width), &ends[chain]);
    }
    put_u32(signature, tc_lms_tree_type(height));
    tc_hash children[2] = {value, tc_lms_leaf_node(&key.params, leaf, ends)};
    for (uint32_t node = leaf; node > 0; node /= 2) {
        tc_buf_put(signature, TC_BYTES_OF(children[0]));
        children[1] = tc_lms_inner_node(&key.params, node, children);
    }
    lms_key->len = 0;
    put_u32(lms_key, tc_lms_tree_type(height));
    put_u32(lms_key, tc_lms_leaf_type(width));
    tc_buf_put(lms_key, TC_BYTES_OF(key.params.id));
    tc_buf_put(lms_key, TC_BYTES_OF(children[1]));
}

static sample make_sample(uint32_t levels, unsigned height, unsigned width)
{
    sample s = {0};
    tc_buf key = {0}, below = {0};
    tc_buf_printf(&s.message, "a batch of chunks");
    sign_in_sparse_tree(height, width, tc_buf_view(&s.message), &key, &below);
    for (uint32_t level = 1; level < levels; level++) {
        tc_buf upper_key = {0}, joined = {0};
        sign_in_sparse_tree(5 + 5 * (level % 5), 1U << level % 3, tc_buf_view(&key), &upper_key,
                            &joined);
        tc_buf_put(&joined, tc_buf_view(&key));
        tc_buf_put(&joined, tc_buf_view(&below));
        tc_buf_free(&key);
        tc_buf_free(&below);
        key = upper_key;
        below = joined;
    }
    put_u32(&s.key, levels);
    tc_buf_put(&s.key, tc_buf_view(&key));
    put_u32(&s.signature, levels - 1);
    tc_buf_put(&s.signature, tc_buf_view(&below));
    tc_buf_free(&key);
    tc_buf_free(&below);
    return s;
}

Test(lms, refuses_every_truncation_and_altered_byte)
{
    sample s = make_sample(2, 5, 2);
    expect_only_the_original_verifies(&s, 1);
    sample_free(&s);
    cr_assert_not(tc_hss_verify((tc_bytes){0}, (tc_bytes){0}, (tc_bytes){0}));
}

Test(lms, verifies_every_parameter_set)
{
    static const size_t one_time_bytes[] = {8516, 4292, 2180, 1124};
    for (unsigned height = 5; height <= 25; height += 5) {
        for (unsigned i = 0; i < 4; i++) {
            sample s = make_sample(1, height, 1U << i);
            cr_assert_eq(s.signature.len, 12 + one_time_bytes[i] + 32 * (size_t)height);
            cr_assert_eq(s.signature.len, tc_hss_signature_bytes(height, 1U << i));
            expect_only_the_original_verifies(&s, 997);
            sample_free(&s);
        }
    }
}

Test(lms, accepts_up_to_eight_levels)
{
    for (uint32_t levels = 1; levels <= 9; levels++) {
        sample s = make_sample(levels, 10, 4);
        cr_assert_eq(verifies(&s), levels <= 8, "%u levels", levels);
        sample_free(&s);
    }
}

Test(lms, shifts_each_checksum_as_the_rfc_does)
{
    static const unsigned shifts[] = {7, 6, 4, 0};
    for (unsigned i = 0; i < 4; i++) {
        unsigned width = 1U << i, mask = (1U << width) - 1, sum = 0;
        tc_lms_digits digits = tc_lms_digits_of(&(tc_lms_params){.width = (uint8_t)width}, 0,
                                                &(tc_hash){0}, tc_bytes_text("message"));
        for (unsigned bit = 0; bit < 256; bit += width) {
            sum += mask - ((unsigned)digits.bytes[bit / 8] >> bit % 8 & mask);
        }
        cr_assert_eq(digits.bytes[32] * 256U + digits.bytes[33], sum << shifts[i]);
    }
}

/* Expects the seed to give this LMS key, and this LMS signature. */
static void expect_rfc_tree(unsigned height, const char *seed, const uint8_t *lms_key,
                            uint32_t leaf, tc_bytes message, const uint8_t *lms_signature)
{
    tc_lms_key key = {.params = {.height = (uint8_t)height, .width = 1U << (lms_key[7] - 1)}};
    tc_buf bytes = {0};
    put_hex(&bytes, seed);
    memcpy(&key.seed, bytes.data, sizeof key.seed);
    memcpy(key.params.id, lms_key + 8, sizeof key.params.id);
    static tc_hash nodes[2048];
    uint8_t public_key[TC_HSS_PUBLIC_KEY_BYTES];
    tc_lms_tree_build(&key, nodes);
    tc_lms_tree_public_key(&key.params, nodes, public_key);
    cr_assert_arr_eq(public_key + 4, lms_key, sizeof public_key - 4);
    bytes.len = 0;
    tc_lms_tree_sign(&key, nodes, leaf, message, &bytes);
    cr_assert_arr_eq(bytes.data + 4, lms_signature, bytes.len - 4);
    tc_buf_free(&bytes);
}

Test(lms, makes_the_keys_and_signature_of_the_rfcs_second_case_from_its_seeds)
{
    sample s = rfc_case(2);
    tc_bytes lower_key = tc_bytes_at(s.signature.data + tc_hss_signature_bytes(10, 4), 56);
    expect_rfc_tree(10, "558b8966c48ae9cb898b423c83443aae014a72f1b1ab5cc85cf1d892903b5439",
                    s.key.data + 4, 3, lower_key, s.signature.data + 4);
    expect_rfc_tree(5, "a1c4696e2608035a886100d05cd99945eb3370731884a8235e2fb3d4d71f2547",
                    lower_key.data, 4, tc_buf_view(&s.message), lower_key.data + lower_key.len);
    sample_free(&s);
}
