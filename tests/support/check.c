#include "tests/support/check.h"

#include <stdio.h>
#include <stdlib.h>

void scratch_directory(char path[SCRATCH_PATH_BYTES])
{
    const char *parent = getenv("TEST_TMPDIR");
    snprintf(path, SCRATCH_PATH_BYTES, "%s/scratch.XXXXXX", parent != NULL ? parent : "/tmp");
    cr_assert_not_null(mkdtemp(path));
}
