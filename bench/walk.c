#include "bench/walk.h"

uint64_t tc_walk_random(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return z ^ z >> 31;
}

tc_walk tc_walk_start(uint64_t seed)
{
    return (tc_walk){tc_walk_random(&seed), 0};
}

int64_t tc_walk_next(tc_walk *walk)
{
    /* The sum of eight uniform bytes is near enough to normal, with a deviation of 209. */
    uint64_t bits = tc_walk_random(&walk->state);
    bits = (bits & 0x00ff00ff00ff00ffU) + (bits >> 8 & 0x00ff00ff00ff00ffU);
    int64_t sum = (int64_t)(bits * 0x0001000100010001U >> 48);
    return walk->cents += ((sum - 1020) * 200 + 418 * 1000 + 209) / 418 - 1000;
}

void tc_walk_fill(tc_walk *walk, size_t count, double *values)
{
    for (size_t i = 0; i < count; i++) {
        values[i] = (double)tc_walk_next(walk) / 100;
    }
}
