#include "tests/support/check.h"

#include <criterion/hooks.h>
#include <criterion/internal/ordered-set.h>
#include <stdio.h>
#include <stdlib.h>

/* Criterion itself succeeds when it finds no test. */
ReportHook(PRE_ALL)(struct criterion_test_set *tests)
{
    TC_ASSERT(tests->tests > 0);
}

void scratch_directory(char path[SCRATCH_PATH_BYTES])
{
    const char *parent = getenv("TEST_TMPDIR");
    snprintf(path, SCRATCH_PATH_BYTES, "%s/scratch.XXXXXX", parent != NULL ? parent : "/tmp");
    cr_assert_not_null(mkdtemp(path));
}
