#include "bench/walk.h"

tc_walk tc_walk_start(uint64_t seed)
{
    return (tc_walk){tc_splitmix(&seed), 0};
}

int64_t tc_walk_next(tc_walk *walk)
{
    /* The sum of eight uniform bytes is near enough to normal, with a deviation of 209. */
    uint64_t bits = tc_splitmix(&walk->state);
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
