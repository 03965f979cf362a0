#include "crypto/lattice/ring_internal.h"

#include "base/environment.h"

#define PSI UINT64_C(1080667890455)

enum {
    DEGREE_BITS = 11
};

tc_status tc_polys_new(size_t count, tc_poly **polys)
{
    size_t len = TC_MAX(count, (size_t)1) * sizeof(tc_poly);
    *polys = aligned_alloc(_Alignof(tc_poly), len);
    if (*polys == NULL) {
        return TC_NO_MEMORY();
    }
    memset(*polys, 0, len);
    return TC_OK;
}

/* For public numbers only. */
static uint64_t times(uint64_t a, uint64_t b)
{
    return (uint64_t)((tc_u128)a * b % TC_RING_MODULUS);
}

static size_t reversed(size_t index)
{
    size_t result = 0;
    for (int bit = 0; bit < DEGREE_BITS; bit++) {
        result = result << 1 | (index >> bit & 1);
    }
    return result;
}

void tc_ring_make_roots(uint64_t forward[TC_RING_DEGREE], uint64_t inverse[TC_RING_DEGREE])
{
    uint64_t power = 1;
    for (size_t i = 0; i < TC_RING_DEGREE; i++, power = times(power, PSI)) {
        forward[reversed(i)] = power;
        /* psi^2048 is -1. */
        inverse[reversed((TC_RING_DEGREE - i) % TC_RING_DEGREE)] = TC_RING_MODULUS - power;
    }
    inverse[0] = TC_RING_MODULUS - (TC_RING_MODULUS - 1) / TC_RING_DEGREE;
}

const tc_ring *tc_ring_build(size_t number)
{
    const tc_ring *(*const builds[])(void) = {tc_ring_portable, tc_ring_avx2, tc_ring_ifma};
    return number < TC_COUNT(builds) ? builds[number]() : NULL;
}

const tc_ring *tc_ring_chosen(void)
{
    const tc_ring *chosen = tc_environment_wants_portable() ? tc_ring_portable() : tc_ring_ifma();
    chosen = chosen != NULL ? chosen : tc_ring_avx2();
    return chosen != NULL ? chosen : tc_ring_portable();
}
