#include "crypto/secret/lms_key.h"

enum {
    SEED_POSITION = 0xff,
    RANDOMIZER_CHAIN = 0xfffd
};

void tc_lms_chain_value(const tc_lms_key *key, uint32_t leaf, unsigned chain, unsigned position,
                        tc_hash *value)
{
    /* The derivation has the form of a step along the chain, from a position that none has. */
    *value = key->seed;
    tc_lms_advance(&key->params, leaf, chain, SEED_POSITION, SEED_POSITION + 1, value);
    tc_lms_advance(&key->params, leaf, chain, 0, position, value);
}

void tc_lms_randomizer(const tc_lms_key *key, uint32_t leaf, tc_hash *randomizer)
{
    tc_lms_chain_value(key, leaf, RANDOMIZER_CHAIN, 0, randomizer);
}

void tc_hss_head(const tc_lms_params *params, uint32_t leaf, uint8_t head[TC_HSS_HEAD_BYTES])
{
    tc_lms_store_u32(head, 0);
    tc_lms_store_u32(head + 4, leaf);
    tc_lms_store_u32(head + 8, tc_lms_leaf_type(params->width));
}
