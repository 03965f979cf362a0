/* splitmix: SplitMix64, for synthetic data and seeded tests. It is predictable, so never for keys.
 */
#ifndef TC_BASE_SPLITMIX_H
#define TC_BASE_SPLITMIX_H

#include <stdint.h>

/* The state starts as the seed. */
static inline uint64_t tc_splitmix(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return z ^ z >> 31;
}

#endif
