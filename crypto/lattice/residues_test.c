#include "crypto/lattice/residues.h"
#include "tests/support/check.h"

static bool takes(const uint8_t *bytes, size_t len, size_t count, uint64_t *residues)
{
    tc_cursor in = tc_cursor_over(tc_bytes_at(bytes, len));
    tc_residues_take(&in, count, residues);
    return tc_cursor_done(&in);
}

Test(residues, each_takes_50_bits_lowest_first)
{
    uint64_t state = 1, given[40], taken[TC_COUNT(given)];
    for (size_t count = 1; count <= TC_COUNT(given); count++) {
        size_t len = tc_residues_bytes(count);
        uint8_t *bytes = malloc(len);
        given[count - 1] = tc_splitmix(&state) % TC_RING_MODULUS;
        tc_residues_store(given, count, bytes);
        for (size_t bit = 0; bit < 8 * len; bit++) {
            cr_assert_eq(bytes[bit / 8] >> bit % 8 & 1,
                         bit < 50 * count && (given[bit / 50] >> bit % 50 & 1) == 1);
        }
        cr_assert(takes(bytes, len, count, taken) && memcmp(given, taken, 8 * count) == 0);
        cr_assert_not(takes(bytes, len - 1, count, taken));
        if (count % 4 != 0) {
            bytes[len - 1] |= 0x80;
            cr_assert_not(takes(bytes, len, count, taken), "the filling must be zero");
        }
        free(bytes);
    }
}

Test(residues, the_modulus_is_refused_in_any_place)
{
    for (size_t at = 0; at < 21; at++) {
        uint64_t residues[21] = {0};
        uint8_t bytes[132];
        for (uint64_t number = TC_RING_MODULUS - 1; number <= TC_RING_MODULUS; number++) {
            residues[at] = number;
            tc_residues_store(residues, TC_COUNT(residues), bytes);
            cr_assert_eq(takes(bytes, sizeof bytes, TC_COUNT(residues), residues),
                         number < TC_RING_MODULUS);
        }
    }
}

/* RFC 8439, appendix A.1, has the key stream of a zero key and nonce: 76 b8 e0 ad a0 f1 3d 90. */
Test(residues, a_seed_expands_through_chacha20)
{
    tc_poly poly;
    tc_residues_expand(&(tc_ring_seed){0}, 0, &poly);
    cr_assert_eq(poly.at[0], UINT64_C(0x903df1a0ade0b876) % (UINT64_C(1) << 50));
}

/* With 63 degrees of freedom, chi-squared passes 160 with a chance below 10^-9. */
Test(residues, expanded_polynomials_are_uniform)
{
    enum {
        POLYS = 64,
        BINS = 64,
        EXPECTED = POLYS * TC_RING_DEGREE / BINS
    };
    double high[BINS] = {0}, low[BINS] = {0}, high_chi = 0, low_chi = 0;
    for (uint64_t index = 0; index < POLYS; index++) {
        tc_poly poly;
        tc_residues_expand(&(tc_ring_seed){{7}}, index, &poly);
        for (size_t i = 0; i < TC_RING_DEGREE; i++) {
            high[poly.at[i] * BINS / TC_RING_MODULUS]++;
            low[poly.at[i] % BINS]++;
        }
    }
    for (size_t bin = 0; bin < BINS; bin++) {
        high_chi += (high[bin] - EXPECTED) * (high[bin] - EXPECTED) / EXPECTED;
        low_chi += (low[bin] - EXPECTED) * (low[bin] - EXPECTED) / EXPECTED;
    }
    cr_assert(high_chi < 160 && low_chi < 160, "%f, %f", high_chi, low_chi);
}
