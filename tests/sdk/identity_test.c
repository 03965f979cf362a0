#include "tests/support/check.h"

#include <stdlib.h>

#include "timecrypt.h"

Test(identity, one_that_is_locked_or_not_restored_opens_no_client)
{
    char home[SCRATCH_PATH_BYTES], elsewhere[SCRATCH_PATH_BYTES];
    tc_identity *made, *read;
    tc_client *client;
    scratch_directory(home);
    scratch_directory(elsewhere);
    OK(tc_identity_create_protected(home, "word", &made));

    unsetenv("TIMECRYPT_PASSPHRASE");
    EXPECT_STATUS(TC_ERR_DENIED, tc_identity_load(home, &read));
    cr_assert_null(read);

    OK(tc_identity_open_backup(tc_identity_path(made), &read));
    cr_assert(tc_identity_is_locked(read));
    EXPECT_STATUS(TC_ERR_DENIED, tc_client_open(read, NULL, &client));
    EXPECT_STATUS(TC_ERR_DENIED, tc_identity_set_passphrase(read, NULL));
    EXPECT_STATUS(TC_ERR_DENIED, tc_identity_restore(read, elsewhere));
    EXPECT_STATUS(TC_ERR_DENIED, tc_identity_unlock(read, "guess"));
    OK(tc_identity_unlock(read, "word"));
    EXPECT_STATUS(TC_ERR_INVALID, tc_client_open(read, NULL, &client));
    OK(tc_identity_restore(read, elsewhere));
    OK(tc_client_open(read, "127.0.0.1:0", &client));
    tc_client_close(client);
    tc_identity_free(read);

    setenv("TIMECRYPT_PASSPHRASE", "word", 1);
    OK(tc_identity_load(elsewhere, &read));
    cr_expect_str_eq(tc_identity_id(read), tc_identity_id(made));
    tc_identity_free(read);
    tc_identity_free(made);
}
