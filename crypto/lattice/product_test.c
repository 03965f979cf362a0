#include "crypto/lattice/product.h"
#include "tests/support/check.h"

static const uint32_t taps[] = {0, 1, 5};
static uint8_t zeros[TC_PRODUCT_MAX_POLYS * (TC_POLY_BYTES + 2)];

/* Its one tile has two polynomials, and a mask of one byte. */
static tc_product sound(void)
{
    static const int8_t weights[4 * 6 * TC_COUNT(taps)] = {1};
    return (tc_product){{4, 6, TC_COUNT(taps), taps, weights},
                        {8, 3, 2},
                        .tiles = tc_bytes_at(zeros, 1 + 2 * TC_POLY_BYTES)};
}

#define EXPECT_CHANGED(wanted, change)                                                             \
    do {                                                                                           \
        tc_product p = sound();                                                                    \
        change;                                                                                    \
        EXPECT_STATUS(wanted, tc_product_check(&p));                                               \
    } while (0)

Test(product, a_request_must_fit_its_polynomials)
{
    static const uint32_t falling[] = {0, 5, 5};
    EXPECT_CHANGED(TC_OK, p.packing.outputs = 85);
    EXPECT_CHANGED(TC_ERR_INVALID, p.packing.outputs = 86);
    EXPECT_CHANGED(TC_ERR_INVALID, p.packing.channels = 0);
    EXPECT_CHANGED(TC_ERR_INVALID, p.packing.tile = 5);
    EXPECT_CHANGED(TC_ERR_INVALID, p.bank.taps = falling);
    EXPECT_CHANGED(TC_ERR_INVALID, p.bank.tap_count = 0);
    EXPECT_CHANGED(TC_ERR_INVALID, p.bank.outputs = UINT32_MAX);
    EXPECT_CHANGED(TC_ERR_INVALID, p.tiles.len--);
    EXPECT_CHANGED(TC_ERR_INVALID, p.tiles.len = 0);
}

Test(product, its_work_and_its_reply_are_bounded)
{
    EXPECT_CHANGED(TC_OK, p.tiles.len *= TC_PRODUCT_MAX_POLYS / 2);
    EXPECT_CHANGED(TC_OK, p.bank.outputs = 2 * (size_t)TC_PRODUCT_MAX_POLYS);
    EXPECT_CHANGED(TC_ERR_LIMIT, p.bank.outputs = 2 * (size_t)TC_PRODUCT_MAX_POLYS + 1);
    EXPECT_CHANGED(TC_ERR_LIMIT, (p.bank.outputs = 2000, p.bank.channels = 600,
                                  p.tiles.len = 1 + 200 * TC_POLY_BYTES));
}

Test(product, a_residue_past_the_modulus_is_refused)
{
    tc_product product = sound();
    tc_buf reply = {0};
    OK(tc_product_compute(&product, &reply));
    cr_assert_eq(reply.len, 2 * TC_POLY_BYTES, "no position was wanted");
    memset(zeros + 1, 0xff, 7);
    EXPECT_STATUS(TC_ERR_INVALID, tc_product_compute(&product, &reply));
    tc_buf_free(&reply);
}
