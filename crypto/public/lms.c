#include "crypto/public/lms.h"

#include "base/cursor.h"

typedef struct {
    tc_lms_params params;
    tc_hash root;
} lms_key;

static uint32_t read_u32(tc_cursor *cursor)
{
    return (uint32_t)tc_cursor_big_endian(cursor, 4);
}

static bool parse_key(tc_bytes bytes, lms_key *key)
{
    tc_cursor cursor = tc_cursor_over(bytes);
    uint32_t tree_type = read_u32(&cursor), leaf_type = read_u32(&cursor);
    TC_CURSOR_INTO(&cursor, key->params.id);
    TC_CURSOR_INTO(&cursor, key->root);
    if (!tc_cursor_done(&cursor) || tree_type < 5 || tree_type > 9 || leaf_type < 1 ||
        leaf_type > 4) {
        return false;
    }
    key->params.height = (uint8_t)(5 * (tree_type - 4));
    key->params.width = (uint8_t)(1U << (leaf_type - 1));
    return true;
}

static bool lms_verify(const lms_key *key, tc_bytes message, tc_bytes signature)
{
    const tc_lms_params *params = &key->params;
    unsigned width = params->width, chains = tc_lms_chains(width);
    tc_hash randomizer, values[TC_LMS_MAX_CHAINS];

    tc_cursor cursor = tc_cursor_over(signature);
    uint32_t leaf = read_u32(&cursor);
    tc_cursor_require(&cursor, leaf >> params->height == 0);
    tc_cursor_require(&cursor, read_u32(&cursor) == tc_lms_leaf_type(width));
    TC_CURSOR_INTO(&cursor, randomizer);
    tc_cursor_copy(&cursor, values, chains * sizeof *values);
    if (!tc_cursor_require(&cursor, read_u32(&cursor) == tc_lms_tree_type(params->height))) {
        return false;
    }

    tc_lms_digits digits = tc_lms_digits_of(params, leaf, &randomizer, message);
    for (unsigned chain = 0; chain < chains; chain++) {
        tc_lms_advance(params, leaf, chain, tc_lms_digit(&digits, width, chain),
                       tc_lms_chain_end(width), &values[chain]);
    }
    tc_hash hash = tc_lms_leaf_node(params, leaf, values);
    for (uint32_t node = (1U << params->height) + leaf; node > 1; node /= 2) {
        tc_hash children[2];
        children[node % 2] = hash;
        TC_CURSOR_INTO(&cursor, children[1 - node % 2]);
        hash = tc_lms_inner_node(params, node / 2, children);
    }
    return tc_cursor_done(&cursor) && TC_SAME(hash, key->root);
}

bool tc_hss_verify(tc_bytes public_key, tc_bytes message, tc_bytes signature)
{
    tc_cursor top = tc_cursor_over(public_key), cursor = tc_cursor_over(signature);
    uint32_t levels = read_u32(&top);
    if (levels < 1 || levels > TC_HSS_MAX_LEVELS || read_u32(&cursor) != levels - 1) {
        return false;
    }
    tc_bytes key_bytes = top.rest;
    for (uint32_t level = 1;; level++) {
        lms_key key;
        if (!parse_key(key_bytes, &key)) {
            return false;
        }
        if (level == levels) {
            return lms_verify(&key, message, cursor.rest);
        }
        /* LMS keys and signatures are those of one-level HSS without the count of levels. */
        tc_bytes signs_key = tc_cursor_take(
            &cursor, tc_hss_signature_bytes(key.params.height, key.params.width) - 4);
        key_bytes = tc_cursor_take(&cursor, TC_HSS_PUBLIC_KEY_BYTES - 4);
        if (cursor.failed || !lms_verify(&key, key_bytes, signs_key)) {
            return false;
        }
    }
}
