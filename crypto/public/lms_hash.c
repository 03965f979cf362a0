#include "crypto/public/lms_hash.h"

/* Every hash starts with the tree's id, a leaf or node, and a chain or one of these. */
enum {
    OF_ONE_TIME_KEY = 0x8080,
    OF_MESSAGE = 0x8181,
    OF_LEAF = 0x8282,
    OF_INNER_NODE = 0x8383,
    PREFIX_BYTES = TC_LMS_ID_BYTES + 6
};

static void set_prefix(const tc_lms_params *params, uint32_t number, unsigned purpose,
                       uint8_t prefix[PREFIX_BYTES])
{
    memcpy(prefix, params->id, TC_LMS_ID_BYTES);
    tc_lms_store_u32(prefix + TC_LMS_ID_BYTES, number);
    prefix[PREFIX_BYTES - 2] = (uint8_t)(purpose >> 8);
    prefix[PREFIX_BYTES - 1] = (uint8_t)purpose;
}

static tc_hash hash_values(const tc_lms_params *params, uint32_t number, unsigned purpose,
                           const tc_hash *values, size_t count)
{
    uint8_t prefix[PREFIX_BYTES];
    set_prefix(params, number, purpose, prefix);
    return tc_sha256(TC_PARTS(TC_BYTES_OF(prefix), tc_bytes_at(values, count * sizeof *values)));
}

tc_lms_digits tc_lms_digits_of(const tc_lms_params *params, uint32_t leaf,
                               const tc_hash *randomizer, tc_bytes message)
{
    uint8_t prefix[PREFIX_BYTES];
    set_prefix(params, leaf, OF_MESSAGE, prefix);
    tc_hash hash = tc_sha256(TC_PARTS(TC_BYTES_OF(prefix), TC_BYTES_OF(*randomizer), message));
    tc_lms_digits digits;
    memcpy(digits.bytes, hash.bytes, sizeof hash);

    unsigned width = params->width, checksum = 0;
    for (unsigned chain = 0; chain < 256 / width; chain++) {
        checksum += tc_lms_chain_end(width) - tc_lms_digit(&digits, width, chain);
    }
    /* Its digits start at the top of its two bytes. */
    checksum <<= 8 * sizeof digits - tc_lms_chains(width) * width;
    digits.bytes[32] = (uint8_t)(checksum >> 8);
    digits.bytes[33] = (uint8_t)checksum;
    return digits;
}

void tc_lms_advance(const tc_lms_params *params, uint32_t leaf, unsigned chain, unsigned from,
                    unsigned to, tc_hash *value)
{
    if (from == to) {
        return;
    }
    struct {
        uint8_t prefix[PREFIX_BYTES], position;
        tc_hash value;
    } input;
    _Static_assert(sizeof input == 55, "one SHA-256 block, without padding between the fields");
    set_prefix(params, leaf, chain, input.prefix);
    for (unsigned position = from; position < to; position++) {
        input.position = (uint8_t)position;
        input.value = *value;
        *value = tc_sha256(TC_PARTS(TC_BYTES_OF(input)));
    }
    TC_WIPE(input.value);
}

tc_hash tc_lms_leaf_node(const tc_lms_params *params, uint32_t leaf, const tc_hash *ends)
{
    tc_hash key = hash_values(params, leaf, OF_ONE_TIME_KEY, ends, tc_lms_chains(params->width));
    return hash_values(params, (1U << params->height) + leaf, OF_LEAF, &key, 1);
}

tc_hash tc_lms_inner_node(const tc_lms_params *params, uint32_t node, const tc_hash children[2])
{
    return hash_values(params, node, OF_INNER_NODE, children, 2);
}
