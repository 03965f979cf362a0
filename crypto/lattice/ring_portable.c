/* ring_portable: ring.h in plain C. A number is below 4q, as in Harvey, "Faster arithmetic for
 * number-theoretic transforms" (2014). */
#include "crypto/lattice/ring_internal.h"

#define TARGET
#define NAME "portable"
#define LANE_BITS 0
#define Q TC_RING_MODULUS

typedef uint64_t vec;

static inline vec load(const uint64_t *from)
{
    return *from;
}

static inline void store(uint64_t *to, vec x)
{
    *to = x;
}

static inline vec splat(uint64_t word)
{
    return word;
}

/* Takes `bound` off a number that has reached it. */
static inline vec below(vec x, uint64_t bound)
{
    vec less = x - bound;
    return less + (bound & (uint64_t)((int64_t)less >> 63));
}

static inline vec enter(vec x)
{
    return x;
}

static inline vec leave(vec x)
{
    return below(below(x, 2 * Q), Q);
}

static void prepare(uint64_t residue, uint64_t words[2])
{
    words[0] = residue;
    words[1] = (uint64_t)(((tc_u128)residue << 64) / Q);
}

/* Shoup's method. The result is below 2q. */
static inline vec times(vec x, vec w, vec helper)
{
    return x * w - (uint64_t)((tc_u128)x * helper >> 64) * Q;
}

/* Barrett's. Likewise. */
static inline vec product(vec a, vec b)
{
    const uint64_t reciprocal = (uint64_t)(((tc_u128)1 << 112) / Q);
    tc_u128 whole = (tc_u128)a * b;
    return (uint64_t)whole - (uint64_t)((tc_u128)(uint64_t)(whole >> 48) * reciprocal >> 64) * Q;
}

static inline vec plus(vec a, vec b)
{
    return a + b;
}

static inline void butterfly(vec *x, vec *y, vec w, vec helper, bool reduces)
{
    (void)reduces;
    vec first = below(*x, 2 * Q), second = times(*y, w, helper);
    *x = first + second;
    *y = first - second + 2 * Q;
}

/* Here numbers stay below 2q. */
static inline void unbutterfly(vec *x, vec *y, vec w, vec helper, bool reduces)
{
    (void)reduces;
    vec difference = *x - *y + 2 * Q;
    *x = below(*x + *y, 2 * Q);
    *y = times(difference, w, helper);
}

static inline void zip(const vec *x, const vec *y)
{
    (void)x, (void)y;
}

#define unzip zip

#include "crypto/lattice/ntt_template.h"

const tc_ring *tc_ring_portable(void)
{
    return this_build();
}
