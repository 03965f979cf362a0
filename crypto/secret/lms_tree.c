#include "crypto/secret/lms_tree.h"

#include "crypto/secret/aes.h"

void tc_lms_key_draw(unsigned height, unsigned width, tc_lms_key *key)
{
    TC_ASSERT(height >= 5 && height <= 25 && height % 5 == 0 && tc_lms_width_is_valid(width));
    tc_random(key, sizeof *key);
    key->params.height = (uint8_t)height;
    key->params.width = (uint8_t)width;
}

void tc_lms_tree_build(const tc_lms_key *key, tc_hash *nodes)
{
    const tc_lms_params *params = &key->params;
    uint32_t leaves = 1U << params->height;
    for (uint32_t leaf = 0; leaf < leaves; leaf++) {
        tc_hash ends[TC_LMS_MAX_CHAINS];
        for (unsigned chain = 0; chain < tc_lms_chains(params->width); chain++) {
            tc_lms_chain_value(key, leaf, chain, tc_lms_chain_end(params->width), &ends[chain]);
        }
        nodes[leaves + leaf] = tc_lms_leaf_node(params, leaf, ends);
    }
    for (uint32_t node = leaves - 1; node > 0; node--) {
        nodes[node] = tc_lms_inner_node(params, node, &nodes[2 * node]);
    }
    nodes[0] = (tc_hash){0};
}

void tc_lms_tree_public_key(const tc_lms_params *params, const tc_hash *nodes,
                            uint8_t public_key[TC_HSS_PUBLIC_KEY_BYTES])
{
    tc_lms_store_u32(public_key, 1);
    tc_lms_store_u32(public_key + 4, tc_lms_tree_type(params->height));
    tc_lms_store_u32(public_key + 8, tc_lms_leaf_type(params->width));
    memcpy(public_key + 12, params->id, TC_LMS_ID_BYTES);
    memcpy(public_key + 12 + TC_LMS_ID_BYTES, &nodes[1], sizeof *nodes);
}

void tc_lms_tree_sign(const tc_lms_key *key, const tc_hash *nodes, uint32_t leaf, tc_bytes message,
                      tc_buf *signature)
{
    const tc_lms_params *params = &key->params;
    TC_ASSERT(leaf >> params->height == 0);
    uint8_t head[TC_HSS_HEAD_BYTES], tree_type[4];
    tc_hash value;
    tc_hss_head(params, leaf, head);
    tc_lms_randomizer(key, leaf, &value);
    /* Before the buffer grows, since the message may lie in it. */
    tc_lms_digits digits = tc_lms_digits_of(params, leaf, &value, message);
    tc_buf_put(signature, TC_BYTES_OF(head));
    tc_buf_put(signature, TC_BYTES_OF(value));
    for (unsigned chain = 0; chain < tc_lms_chains(params->width); chain++) {
        tc_lms_chain_value(key, leaf, chain, tc_lms_digit(&digits, params->width, chain), &value);
        tc_buf_put(signature, TC_BYTES_OF(value));
    }
    tc_lms_store_u32(tree_type, tc_lms_tree_type(params->height));
    tc_buf_put(signature, TC_BYTES_OF(tree_type));
    for (uint32_t node = (1U << params->height) + leaf; node > 1; node /= 2) {
        tc_buf_put(signature, TC_BYTES_OF(nodes[node ^ 1]));
    }
}
