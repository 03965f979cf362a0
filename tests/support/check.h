/* check: what all C tests share: assertions on statuses, seeded randomness, scratch directories. */
#ifndef TC_TESTS_SUPPORT_CHECK_H
#define TC_TESTS_SUPPORT_CHECK_H

#include "base/splitmix.h"
#include "base/status.h"

#include <criterion/criterion.h>

#define EXPECT_STATUS(wanted, call)                                                                \
    do {                                                                                           \
        tc_status got_ = (call);                                                                   \
        cr_assert_eq(got_, wanted, "%s gave status %d: %s", #call, got_, tc_last_error());         \
    } while (0)

#define OK(call) EXPECT_STATUS(TC_OK, call)

/* In [0, bound). */
static inline int64_t random_below(uint64_t *state, int64_t bound)
{
    return (int64_t)(tc_splitmix(state) % (uint64_t)bound);
}

enum {
    SCRATCH_PATH_BYTES = 512
};

/* Makes a new, empty directory, which the test runner removes. */
void scratch_directory(char path[SCRATCH_PATH_BYTES]);

#endif
