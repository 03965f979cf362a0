#include "base/field.h"
#include "crypto/lattice/ring.h"
#include "tests/support/check.h"

#define Q TC_RING_MODULUS

static uint64_t times(uint64_t a, uint64_t b)
{
    return (uint64_t)((tc_u128)a * b % Q);
}

static uint64_t power(uint64_t base, uint64_t exponent)
{
    uint64_t result = 1;
    for (; exponent > 0; exponent /= 2, base = times(base, base)) {
        result = exponent % 2 == 1 ? times(result, base) : result;
    }
    return result;
}

/* Random residues, or those at which a lazy reduction is most likely to go wrong. */
static void fill(uint64_t *state, unsigned kind, tc_poly *poly)
{
    static const uint64_t edges[] = {0, 1, Q - 1, Q - 2, Q / 2, Q / 2 + 1};
    for (size_t i = 0; i < TC_RING_DEGREE; i++) {
        poly->at[i] = kind % 4 == 0   ? tc_splitmix(state) % Q
                      : kind % 4 == 1 ? edges[random_below(state, TC_COUNT(edges))]
                      : kind % 4 == 2 ? edges[kind / 4 % TC_COUNT(edges)]
                                      : (i >> kind / 4 % 11) % 2 * (Q - 1);
    }
}

static void expect_same(const tc_poly *got, const tc_poly *wanted, const tc_ring *ring)
{
    cr_assert(memcmp(got, wanted, sizeof *got) == 0, "the %s build differs", ring->name);
}

Test(ring, values_are_those_at_the_odd_powers_of_the_least_root)
{
    const uint64_t psi = 1080667890455;
    cr_assert_eq(power(psi, TC_RING_DEGREE), Q - 1);
    tc_poly x = {{0, 1}};
    tc_ring_build(0)->forward(&x);
    for (size_t i = 0; i < TC_RING_DEGREE; i++) {
        size_t reversed = 0;
        for (size_t bit = 0; bit < 11; bit++) {
            reversed |= (i >> bit & 1) << (10 - bit);
        }
        cr_assert(x.at[i] == power(psi, 2 * reversed + 1) && x.at[i] >= psi);
    }
}

Test(ring, a_product_is_the_schoolbook_product)
{
    uint64_t state = 1;
    tc_poly a, b, wanted = {0};
    fill(&state, 0, &a);
    fill(&state, 0, &b);
    for (size_t i = 0; i < TC_RING_DEGREE; i++) {
        for (size_t j = 0; j < TC_RING_DEGREE; j++) {
            uint64_t term = times(a.at[i], b.at[j]), *sum = &wanted.at[(i + j) % TC_RING_DEGREE];
            *sum = (*sum + (i + j < TC_RING_DEGREE ? term : Q - term)) % Q;
        }
    }
    const tc_ring *ring;
    for (size_t build = 0; (ring = tc_ring_build(build)) != NULL; build++) {
        tc_poly left = a, right = b, product = {0};
        ring->forward(&left);
        ring->forward(&right);
        ring->multiply_add(&product, &left, &right);
        ring->inverse(&product);
        expect_same(&product, &wanted, ring);
    }
}

Test(ring, every_build_transforms_as_the_portable_one_does)
{
    uint64_t state = 2;
    const tc_ring *portable = tc_ring_build(0), *ring;
    for (unsigned kind = 0; kind < 200; kind++) {
        tc_poly given;
        fill(&state, kind, &given);
        tc_poly values = given, coefficients = given;
        portable->forward(&values);
        portable->inverse(&coefficients);
        for (size_t build = 0; (ring = tc_ring_build(build)) != NULL; build++) {
            tc_poly got = given;
            ring->forward(&got);
            expect_same(&got, &values, ring);
            ring->inverse(&got);
            expect_same(&got, &given, ring);
            ring->inverse(&got);
            expect_same(&got, &coefficients, ring);
        }
    }
}

Test(ring, every_build_multiplies_and_adds_exactly)
{
    uint64_t state = 3;
    const tc_ring *ring;
    for (unsigned round = 0; round < 200; round++) {
        tc_poly a, b, sum, multiplied, scaled;
        fill(&state, round, &a);
        fill(&state, (unsigned)random_below(&state, 24), &b);
        fill(&state, (unsigned)random_below(&state, 24), &sum);
        size_t count = round % 2 == 0 ? TC_RING_DEGREE : 8 * (size_t)random_below(&state, 256);
        for (size_t i = 0; i < TC_RING_DEGREE; i++) {
            multiplied.at[i] = (sum.at[i] + times(a.at[i], b.at[i])) % Q;
            scaled.at[i] = (sum.at[i] + (i < count ? times(a.at[i], b.at[0]) : 0)) % Q;
        }
        for (size_t build = 0; (ring = tc_ring_build(build)) != NULL; build++) {
            tc_poly got = sum;
            ring->multiply_add(&got, &a, &b);
            expect_same(&got, &multiplied, ring);
            got = sum;
            ring->scale_add(&got, &a, count, b.at[0]);
            expect_same(&got, &scaled, ring);
        }
    }
}
