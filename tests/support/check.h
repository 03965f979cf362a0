/* check: what all C tests share: assertions on statuses, seeded randomness, scratch directories. */
#ifndef TC_TESTS_SUPPORT_CHECK_H
#define TC_TESTS_SUPPORT_CHECK_H

#include "base/status.h"

#include <criterion/criterion.h>

#define EXPECT_STATUS(wanted, call)                                                                \
    do {                                                                                           \
        tc_status got_ = (call);                                                                   \
        cr_assert_eq(got_, wanted, "%s gave status %d: %s", #call, got_, tc_last_error());         \
    } while (0)

#define OK(call) EXPECT_STATUS(TC_OK, call)

/* SplitMix64. The state is the seed. */
static inline uint64_t random_next(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return z ^ z >> 31;
}

/* In [0, bound). */
static inline int64_t random_below(uint64_t *state, int64_t bound)
{
    return (int64_t)(random_next(state) % (uint64_t)bound);
}

enum {
    SCRATCH_PATH_BYTES = 512
};

/* Makes a new, empty directory, which the test runner removes. */
void scratch_directory(char path[SCRATCH_PATH_BYTES]);

#endif
