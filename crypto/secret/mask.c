#include "crypto/secret/mask.h"

#include <sodium.h>

enum {
    STEP_BLOCKS = 64
};

void tc_mask_key_new(tc_secret *secret, tc_mask_key *key)
{
    tc_sodium_start();
    tc_random(secret, sizeof *secret);
    TC_ASSERT(crypto_scalarmult_base(key->bytes, secret->bytes) == 0);
}

/* Keys are compared by what they yield, as several encodings can yield the same. */
static bool yields_anew(const tc_secret *secret, const tc_mask_key *key, tc_secret *shared,
                        size_t at)
{
    bool fresh = crypto_scalarmult(shared[at].bytes, secret->bytes, key->bytes) == 0;
    for (size_t i = 0; fresh && i < at; i++) {
        fresh = !tc_secrets_equal(TC_BYTES_OF(shared[i]), TC_BYTES_OF(shared[at]));
    }
    return fresh;
}

tc_status tc_masks_agree(tc_masks *masks, const tc_hash *cohort, const tc_secret *secret,
                         const tc_mask_key *keys, tc_hash *session, size_t *culprit)
{
    tc_secret *shared;
    TC_TRY(TC_NEW(shared, masks->count));
    tc_sodium_start();
    *session = TC_HASH("timecrypt v1 cohort session", TC_BYTES_OF(*cohort),
                       tc_bytes_at(keys, masks->count * sizeof *keys));
    size_t at = 0;
    for (; at < masks->count && yields_anew(secret, &keys[at], shared, at); at++) {
        TC_MAC(&shared[at], masks->pairs[at], "timecrypt v1 cohort pair", TC_BYTES_OF(*session),
               TC_U64_PART(TC_MIN(at, masks->self)), TC_U64_PART(TC_MAX(at, masks->self)));
    }
    tc_wipe(shared, masks->count * sizeof *shared);
    free(shared);
    *culprit = at;
    return at == masks->count
               ? TC_OK
               : TC_FAIL(TC_ERR_VERIFY, "a key has small order, or is the same as another");
}

static void apply_pair(tc_block *key, bool adds, tc_field *elements, size_t count)
{
    tc_block pads[STEP_BLOCKS];
    for (size_t done = 0; done < count; done += STEP_BLOCKS) {
        size_t step = TC_MIN(count - done, (size_t)STEP_BLOCKS);
        for (size_t i = 0; i < step; i++) {
            pads[i] = tc_block_of(1, done + i);
        }
        tc_aes_encrypt(key, pads, step, pads);
        for (size_t i = 0; i < step; i++) {
            tc_field pad = tc_field_from_random(pads[i].bytes), *to = &elements[done + i];
            *to = adds ? tc_field_add(*to, pad) : tc_field_sub(*to, pad);
        }
    }
    tc_aes_encrypt(key, &(tc_block){0}, 1, key);
    TC_WIPE(pads);
}

void tc_masks_apply(tc_masks *masks, tc_field *elements, size_t count)
{
    for (size_t other = 0; other < masks->count; other++) {
        if (other != masks->self) {
            apply_pair(&masks->pairs[other], masks->self < other, elements, count);
        }
    }
}
