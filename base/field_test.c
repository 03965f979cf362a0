#include "base/field.h"

#include "tests/support/check.h"

#include <openssl/bn.h>

static BIGNUM *big(tc_u128 value, BN_CTX *context)
{
    uint8_t bytes[16];
    tc_field_store(bytes, value);
    return BN_lebin2bn(bytes, sizeof bytes, BN_CTX_get(context));
}

static tc_field draw(uint64_t *seed)
{
    const tc_field edges[] = {
        0, 1, 2, UINT64_MAX, (tc_u128)1 << 64, (tc_u128)1 << 126, TC_FIELD_P - 2, TC_FIELD_P - 1};
    tc_u128 high = tc_splitmix(seed);
    return high % 2 ? edges[random_below(seed, TC_COUNT(edges))]
                    : (high << 64 | tc_splitmix(seed)) % TC_FIELD_P;
}

Test(field, arithmetic_agrees_with_bignum)
{
    uint64_t seed = 1;
    BN_CTX *context = BN_CTX_new();
    for (int i = 0; i < 5000; i++) {
        tc_field a = draw(&seed), b = draw(&seed);
        BN_CTX_start(context);
        BIGNUM *x = big(a, context), *y = big(b, context), *p = big(TC_FIELD_P, context);
        BIGNUM *wanted = BN_CTX_get(context);
        cr_assert(BN_mod_add(wanted, x, y, p, context) &&
                  BN_cmp(wanted, big(tc_field_add(a, b), context)) == 0);
        cr_assert(BN_mod_sub(wanted, x, y, p, context) &&
                  BN_cmp(wanted, big(tc_field_sub(a, b), context)) == 0);
        cr_assert(BN_mod_mul(wanted, x, y, p, context) &&
                  BN_cmp(wanted, big(tc_field_mul(a, b), context)) == 0);
        BN_CTX_end(context);
    }
    BN_CTX_free(context);
}

Test(field, an_element_has_one_encoding)
{
    const tc_u128 values[] = {TC_FIELD_P - 1, TC_FIELD_P, TC_FIELD_P + 1, ~(tc_u128)0};
    for (size_t i = 0; i < TC_COUNT(values); i++) {
        uint8_t bytes[16];
        tc_field value;
        tc_field_store(bytes, values[i]);
        cr_assert_eq(tc_field_load(bytes, &value), i == 0);
        cr_assert(tc_field_from_random(bytes) < TC_FIELD_P);
    }
}

Test(field, signed_integers_map_to_elements_and_back)
{
    tc_i128 most = ((tc_i128)1 << 126) - 1;
    cr_assert(tc_field_from_signed(-1) == TC_FIELD_P - 1);
    cr_assert(tc_field_to_signed(tc_field_from_signed(most)) == most);
    cr_assert(tc_field_to_signed(tc_field_from_signed(-most)) == -most);
}
