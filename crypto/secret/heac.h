/* heac: additively homomorphic encryption of digests (HEAC) and its homomorphic MAC (HoMAC).
 *
 * A digest holds, for each column, some fields and then a tag. For window i, in the field F_p:
 *
 *   c_f = m_f + pad_f(i) - pad_f(i + 1)
 *   tag = sum of Z_f * c_f + pad_tag(i) - pad_tag(i + 1)
 *
 *   pad_f(i) = AES(AES(boundary key i, salt), u64 column | u64 f), the tag being the last f
 *   Z_f      = AES(MAC key, u64 column | u64 f)
 *
 * Inner pads cancel in a sum of consecutive windows. The difference of the outer pads is a mask,
 * and the masks of several ranges add up to that of their total.
 *
 * Readers know Z, so with the server they can forge that tag. A digest can therefore have a second,
 * the *writers' tag*, after each column's first. It is made in the same way from a tree and a MAC
 * key that only writers hold, and its pad has f = 0.
 *
 * A mask is a one-time pad: two digests under one mask reveal their difference, and Z.
 * crypto/secret/salt.h is what prevents that. */
#ifndef TC_CRYPTO_SECRET_HEAC_H
#define TC_CRYPTO_SECRET_HEAC_H

#include "base/field.h"
#include "crypto/secret/aes.h"

#ifdef TC_DEVICE
#define TC_HEAC_MAX_ELEMENTS 8 /* one column at a time */
#else
#define TC_HEAC_MAX_ELEMENTS 1024
#endif

/* Which columns a digest holds, and the elements of each, the tag included. */
typedef struct {
    uint32_t first_column;
    uint32_t column_mask; /* bit i: column first_column + i */
    size_t column_elements;
} tc_heac_shape;

/* A mask or the multipliers Z, by the digest's elements. Wipe it after use. */
typedef struct {
    tc_field at[TC_HEAC_MAX_ELEMENTS];
} tc_heac_vector;

static inline size_t tc_heac_elements(const tc_heac_shape *shape)
{
    return (size_t)__builtin_popcount(shape->column_mask) * shape->column_elements;
}

void tc_heac_multipliers(const tc_block *mac_key, const tc_heac_shape *shape, tc_heac_vector *z);

/* Adds the mask of one range of windows to `mask`. */
void tc_heac_add_mask(const tc_block *opening_key, const tc_block *closing_key,
                      const tc_block *salt, const tc_heac_shape *shape, tc_heac_vector *mask);

/* `plain` is laid out as the digest is; what it has in the tags' places is ignored. */
void tc_heac_encrypt(const tc_heac_shape *shape, const tc_heac_vector *z,
                     const tc_heac_vector *mask, const tc_heac_vector *plain, uint8_t *digest);

/* False unless the digest has the right length, only canonical elements and only valid tags. */
TC_MUST_CHECK bool tc_heac_decrypt(const tc_heac_shape *shape, const tc_heac_vector *z,
                                   const tc_heac_vector *mask, tc_bytes digest,
                                   tc_heac_vector *plain);

/* The secret values of the writers' tags: multipliers as for the first tag, and a mask with one
 * element for each column. */
typedef struct {
    tc_heac_vector z, mask;
} tc_heac_writers_keys;

static inline size_t tc_heac_tagged_elements(const tc_heac_shape *shape)
{
    size_t columns = (size_t)__builtin_popcount(shape->column_mask);
    return shape->column_elements > 0 ? columns * (shape->column_elements + 1) : 0;
}

/* Copies a digest that has passed a check, adding the writers' tags. */
void tc_heac_add_writers_tags(const tc_heac_shape *shape, const tc_heac_writers_keys *keys,
                              const uint8_t *digest, uint8_t *tagged);

/* Copies a digest without its writers' tags. False unless it has the right length, and the tags are
 * valid. A reader has no `keys`, and can check only that the tags are elements. */
TC_MUST_CHECK bool tc_heac_remove_writers_tags(const tc_heac_shape *shape,
                                               const tc_heac_writers_keys *keys, tc_bytes tagged,
                                               uint8_t *digest);

#endif
