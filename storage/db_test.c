#include "storage/db.h"

#include "tests/support/check.h"

Test(db, refuses_an_unknown_format)
{
    char path[SCRATCH_PATH_BYTES];
    tc_db *db;
    tc_db_batch *batch;
    scratch_directory(path);
    OK(tc_db_open(path, 0, &db));
    OK(tc_db_batch_new(db, &batch));
    tc_db_put(batch, tc_key_with_bytes((tc_key){.family = TC_META}, tc_bytes_text("format")),
              tc_bytes_text("999"), (tc_bytes){0});
    OK(tc_db_write(db, batch));
    tc_db_batch_free(batch);
    tc_db_close(db);
    EXPECT_STATUS(TC_ERR_FORMAT, tc_db_open(path, 0, &db));
    cr_assert_null(db);
}
