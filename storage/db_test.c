#include "storage/db.h"

#include "base/file.h"
#include "tests/support/check.h"

#include <stdio.h>
#include <unistd.h>

Test(db, refuses_a_newer_format_before_it_touches_the_database)
{
    char path[SCRATCH_PATH_BYTES], file[SCRATCH_PATH_BYTES + 16];
    tc_db *db;

    scratch_directory(path);
    snprintf(file, sizeof file, "%s/FORMAT", path);
    OK(tc_file_write(file, tc_bytes_text("timecrypt data 3\n"), false));
    EXPECT_STATUS(TC_ERR_FORMAT, tc_db_open(path, 0, &(tc_damage){0}, &db));
    cr_assert_null(db);
    snprintf(file, sizeof file, "%s/CURRENT", path);
    cr_expect_neq(access(file, F_OK), 0);
}
