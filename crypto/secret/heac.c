#include "crypto/secret/heac.h"

/* Encrypts each element's name, and returns their count. */
static size_t expand(const tc_block *key, const tc_heac_shape *shape,
                     tc_block blocks[TC_HEAC_MAX_ELEMENTS])
{
    size_t count = 0;
    TC_ASSERT(tc_heac_elements(shape) <= TC_HEAC_MAX_ELEMENTS);
    for (uint32_t left = shape->column_mask; left != 0; left &= left - 1) {
        uint64_t column = (uint64_t)shape->first_column + (unsigned)__builtin_ctz(left);
        for (size_t field = 0; field < shape->column_elements; field++) {
            blocks[count++] = tc_block_of(column, field);
        }
    }
    if (count > 0) {
        tc_aes_encrypt(key, blocks, count, blocks);
    }
    return count;
}

void tc_heac_multipliers(const tc_block *mac_key, const tc_heac_shape *shape, tc_heac_vector *z)
{
    tc_block blocks[TC_HEAC_MAX_ELEMENTS];
    size_t count = expand(mac_key, shape, blocks);
    for (size_t i = 0; i < count; i++) {
        z->at[i] = tc_field_from_random(blocks[i].bytes);
    }
    tc_wipe(blocks, count * sizeof *blocks);
}

static void apply_pads(const tc_block *boundary_key, const tc_block *salt,
                       const tc_heac_shape *shape, bool add, tc_heac_vector *mask)
{
    tc_block key, blocks[TC_HEAC_MAX_ELEMENTS];
    tc_aes_encrypt(boundary_key, salt, 1, &key);
    size_t count = expand(&key, shape, blocks);
    for (size_t i = 0; i < count; i++) {
        tc_field pad = tc_field_from_random(blocks[i].bytes);
        mask->at[i] = add ? tc_field_add(mask->at[i], pad) : tc_field_sub(mask->at[i], pad);
    }
    tc_wipe(blocks, count * sizeof *blocks);
    TC_WIPE(key);
}

void tc_heac_add_mask(const tc_block *opening_key, const tc_block *closing_key,
                      const tc_block *salt, const tc_heac_shape *shape, tc_heac_vector *mask)
{
    apply_pads(opening_key, salt, shape, true, mask);
    apply_pads(closing_key, salt, shape, false, mask);
}

void tc_heac_encrypt(const tc_heac_shape *shape, const tc_heac_vector *z,
                     const tc_heac_vector *mask, const tc_heac_vector *plain, uint8_t *digest)
{
    size_t count = tc_heac_elements(shape);
    for (size_t start = 0; start < count; start += shape->column_elements) {
        size_t tag_at = start + shape->column_elements - 1;
        tc_field tag = mask->at[tag_at];
        for (size_t i = start; i < tag_at; i++) {
            tc_field cipher = tc_field_add(plain->at[i], mask->at[i]);
            tag = tc_field_add(tag, tc_field_mul(z->at[i], cipher));
            tc_field_store(digest + i * TC_FIELD_BYTES, cipher);
        }
        tc_field_store(digest + tag_at * TC_FIELD_BYTES, tag);
    }
}

#ifndef TC_DEVICE

bool tc_heac_decrypt(const tc_heac_shape *shape, const tc_heac_vector *z,
                     const tc_heac_vector *mask, tc_bytes digest, tc_heac_vector *plain)
{
    size_t count = tc_heac_elements(shape);
    if (digest.len != count * TC_FIELD_BYTES) {
        return false;
    }
    tc_u128 difference = 0;
    for (size_t start = 0; start < count; start += shape->column_elements) {
        size_t tag_at = start + shape->column_elements - 1;
        tc_field expected = mask->at[tag_at];
        for (size_t i = start; i <= tag_at; i++) {
            tc_field cipher;
            if (!tc_field_load(digest.data + i * TC_FIELD_BYTES, &cipher)) {
                return false;
            }
            if (i == tag_at) {
                difference |= cipher ^ expected;
                plain->at[i] = 0;
            } else {
                expected = tc_field_add(expected, tc_field_mul(z->at[i], cipher));
                plain->at[i] = tc_field_sub(cipher, mask->at[i]);
            }
        }
    }
    return difference == 0;
}

/* tc_heac_decrypt refuses elements that are not canonical, so these need only be in range. */
static tc_field writers_tag(const tc_heac_shape *shape, const tc_heac_writers_keys *keys,
                            size_t column, const uint8_t *elements)
{
    tc_field tag = keys->mask.at[column];
    const tc_field *z = keys->z.at + column * shape->column_elements;
    for (size_t i = 0; i + 1 < shape->column_elements; i++) {
        tag = tc_field_add(tag,
                           tc_field_mul(z[i], tc_field_from_random(elements + i * TC_FIELD_BYTES)));
    }
    return tag;
}

void tc_heac_add_writers_tags(const tc_heac_shape *shape, const tc_heac_writers_keys *keys,
                              const uint8_t *digest, uint8_t *tagged)
{
    size_t len = shape->column_elements * TC_FIELD_BYTES;
    for (size_t column = 0; column * shape->column_elements < tc_heac_elements(shape); column++) {
        uint8_t *to = tagged + column * (len + TC_FIELD_BYTES);
        memcpy(to, digest + column * len, len);
        tc_field_store(to + len, writers_tag(shape, keys, column, to));
    }
}

bool tc_heac_remove_writers_tags(const tc_heac_shape *shape, const tc_heac_writers_keys *keys,
                                 tc_bytes tagged, uint8_t *digest)
{
    if (tagged.len != tc_heac_tagged_elements(shape) * TC_FIELD_BYTES) {
        return false;
    }
    size_t len = shape->column_elements * TC_FIELD_BYTES;
    tc_u128 difference = 0;
    for (size_t column = 0; column * shape->column_elements < tc_heac_elements(shape); column++) {
        const uint8_t *from = tagged.data + column * (len + TC_FIELD_BYTES);
        tc_field tag;
        if (!tc_field_load(from + len, &tag)) {
            return false;
        }
        memcpy(digest + column * len, from, len);
        difference |= keys != NULL ? tag ^ writers_tag(shape, keys, column, from) : 0;
    }
    return difference == 0;
}

#endif
