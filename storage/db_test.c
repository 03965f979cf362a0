#include "storage/db.h"

#include "tests/support/check.h"

Test(db, refuses_an_unknown_format)
{
    char path[SCRATCH_PATH_BYTES];
    tc_db *db;

    scratch_directory(path);
    OK(tc_db_open(path, 0, &db));
    OK(tc_db_write_key(db, tc_key_local("format"), tc_bytes_text("999")));
    tc_db_close(db);
    EXPECT_STATUS(TC_ERR_FORMAT, tc_db_open(path, 0, &db));
    cr_assert_null(db);
}
