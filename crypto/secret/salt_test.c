#include "crypto/secret/salt.h"

#include "proto/api/structs.h"
#include "tests/support/check.h"

#include <sys/wait.h>
#include <unistd.h>

Test(salt, lasts_only_while_windows_rise)
{
    static const struct {
        int64_t window;
        bool kept;
    } steps[] = {{-9, false}, {-8, true}, {50, true}, {50, false}, {3, false}, {4, true}};
    tc_salt salt = {0};
    tc_block before = {0};
    for (size_t i = 0; i < TC_COUNT(steps); i++) {
        cr_assert_eq(tc_salt_allows(&salt, steps[i].window), steps[i].kept);
        tc_block taken = tc_salt_take(&salt, steps[i].window);
        cr_assert_eq(TC_SAME(taken, before), steps[i].kept);
        before = taken;
    }
    salt = (tc_salt){0};
    cr_assert_not(tc_salt_allows(&salt, 100));
}

Test(salt, does_not_survive_a_fork)
{
    tc_salt salt = {0};
    tc_block parents = tc_salt_take(&salt, 0);
    pid_t child = fork();
    if (child == 0) {
        tc_block own = tc_salt_take(&salt, 1);
        _exit(TC_SAME(own, parents));
    }
    int status;
    cr_assert(child > 0 && waitpid(child, &status, 0) == child);
    cr_assert_eq(status, 0);
    cr_assert(tc_salt_allows(&salt, 1));
}
