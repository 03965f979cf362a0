#include "crypto/secret/hss_signer.h"

#include "tests/support/check.h"

#include <sys/wait.h>
#include <unistd.h>

Test(hss_signer, signs_once_with_each_leaf_and_then_refuses)
{
    tc_hss_signer *signer, *other;
    OK(tc_hss_signer_new(&signer));
    OK(tc_hss_signer_new(&other));
    tc_buf signature = {0};
    for (uint8_t leaf = 0; leaf < 32; leaf++) {
        tc_bytes message = TC_BYTES_OF(leaf);
        cr_assert_eq(tc_hss_signer_remaining(signer), 32U - leaf);
        OK(tc_hss_signer_sign(signer, message, &signature));
        cr_assert_eq(signature.data[7], leaf);
        tc_bytes made = tc_buf_view(&signature);
        cr_assert(tc_hss_verify(tc_hss_signer_public_key(signer), message, made));
        cr_assert_not(tc_hss_verify(tc_hss_signer_public_key(other), message, made));
        signature.len = 0;
    }
    cr_assert_eq(tc_hss_signer_remaining(signer), 0);
    EXPECT_STATUS(TC_ERR_LIMIT, tc_hss_signer_sign(signer, tc_bytes_text("more"), &signature));
    cr_assert_eq(signature.len, 0);
    tc_buf_free(&signature);
    tc_hss_signer_free(signer);
    tc_hss_signer_free(other);
}

Test(hss_signer, does_not_survive_a_fork)
{
    tc_hss_signer *signer;
    tc_buf signature = {0};
    OK(tc_hss_signer_new(&signer));
    pid_t child = fork();
    if (child == 0) {
        _exit(tc_hss_signer_remaining(signer) != 0 ||
              tc_hss_signer_sign(signer, tc_bytes_text("child"), &signature) != TC_ERR_DENIED ||
              signature.len != 0);
    }
    int status;
    cr_assert(child > 0 && waitpid(child, &status, 0) == child);
    cr_assert_eq(status, 0);
    OK(tc_hss_signer_sign(signer, tc_bytes_text("parent"), &signature));
    tc_buf_free(&signature);
    tc_hss_signer_free(signer);
}
