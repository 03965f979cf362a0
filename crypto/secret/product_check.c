#include "crypto/secret/product_check.h"

#include "base/field.h"
#include "base/vec.h"
#include "crypto/secret/aes.h"
#include "crypto/secret/keys.h"

tc_status tc_product_checker_init(const tc_filter_bank *bank, const tc_packing *packing,
                                  tc_product_checker *checker)
{
    *checker = (tc_product_checker){tc_ring_chosen(), tc_packing_inputs(packing, bank),
                                    .outputs = tc_packing_outputs(packing, bank)};
    size_t factors = TC_PRODUCT_CHECKS * checker->outputs;
    TC_TRY(TC_NEW(checker->negated, factors));
    TC_TRY(tc_polys_new(TC_PRODUCT_CHECKS * checker->inputs, &checker->combined));
    tc_random(checker->negated, factors * sizeof *checker->negated);
    for (size_t n = 0; n < factors; n++) {
        checker->negated[n] = (uint64_t)((tc_u128)checker->negated[n] * TC_RING_MODULUS >> 64);
    }
    tc_poly weights;
    for (size_t i = 0; i < checker->inputs; i++) {
        tc_poly *combined = &checker->combined[TC_PRODUCT_CHECKS * i];
        for (size_t j = 0; j < checker->outputs; j++) {
            tc_packing_weights(packing, bank, j, i, &weights);
            for (size_t check = 0; check < TC_PRODUCT_CHECKS; check++) {
                uint64_t r =
                    tc_ring_residue(-(int64_t)checker->negated[TC_PRODUCT_CHECKS * j + check]);
                checker->ring->scale_add(&combined[check], &weights, TC_RING_DEGREE, r);
            }
        }
        for (size_t check = 0; check < TC_PRODUCT_CHECKS; check++) {
            checker->ring->forward(&combined[check]);
        }
    }
    return TC_OK;
}

void tc_product_checker_free(tc_product_checker *checker)
{
    if (checker->combined != NULL) {
        tc_wipe(checker->negated, TC_PRODUCT_CHECKS * checker->outputs * sizeof *checker->negated);
        tc_wipe(checker->combined, TC_PRODUCT_CHECKS * checker->inputs * sizeof *checker->combined);
    }
    free(checker->negated);
    free(checker->combined);
    *checker = (tc_product_checker){0};
}

void tc_product_check_input(const tc_product_checker *checker, size_t i, const tc_poly *a,
                            const tc_poly *b, tc_product_balance *balance)
{
    for (size_t check = 0; check < TC_PRODUCT_CHECKS; check++) {
        const tc_poly *combined = &checker->combined[TC_PRODUCT_CHECKS * i + check];
        checker->ring->multiply_add(&balance->a[check], combined, a);
        checker->ring->multiply_add(&balance->b[check], combined, b);
    }
}

void tc_product_check_narrow(const tc_product_checker *checker, const uint16_t *places,
                             size_t count, tc_product_balance *balance)
{
    for (size_t check = 0; check < TC_PRODUCT_CHECKS; check++) {
        tc_poly *b = &balance->b[check];
        checker->ring->inverse(b);
        for (size_t n = 0; n < count; n++) {
            b->at[n] = b->at[places[n]];
        }
        memset(b->at + count, 0, (TC_RING_DEGREE - count) * sizeof *b->at);
    }
}

void tc_product_check_output(const tc_product_checker *checker, size_t j, const tc_poly *a,
                             const tc_poly *b, size_t count, tc_product_balance *balance)
{
    for (size_t check = 0; check < TC_PRODUCT_CHECKS; check++) {
        uint64_t negated = checker->negated[TC_PRODUCT_CHECKS * j + check];
        checker->ring->scale_add(&balance->a[check], a, TC_RING_DEGREE, negated);
        checker->ring->scale_add(&balance->b[check], b, count, negated);
    }
}

bool tc_product_check_passes(const tc_product_balance *balances, size_t count)
{
    const uint64_t zero = 0;
    uint64_t left = 0;
    for (const tc_product_balance *balance = balances; balance < balances + count; balance++) {
        for (size_t check = 0; check < TC_PRODUCT_CHECKS; check++) {
            for (size_t n = 0; n < TC_RING_DEGREE; n++) {
                left |= balance->a[check].at[n] | balance->b[check].at[n];
            }
        }
    }
    return tc_secrets_equal(TC_BYTES_OF(left), TC_BYTES_OF(zero));
}
