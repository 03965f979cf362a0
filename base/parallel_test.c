#include "base/parallel.h"

#include "base/cancel.h"
#include "tests/support/check.h"

#include <stdatomic.h>

enum {
    TASKS = 200
};

typedef struct {
    atomic_int runs[TASKS];
    size_t first_failing;
    tc_canceller *canceller;
} tasks;

static tc_status run_task(void *context, size_t number)
{
    tasks *all = context;
    all->runs[number] += tc_cancel_current() == all->canceller ? 1 : 2;
    return number < all->first_failing
               ? TC_OK
               : TC_FAIL_FOR(TC_CAUSE_NO_COLUMN, TC_ERR_LIMIT, "task %zu failed", number);
}

Test(parallel, runs_each_task_once_with_the_callers_canceller)
{
    tasks all = {.first_failing = TASKS};
    OK(tc_canceller_new(&all.canceller));
    tc_canceller_attach(all.canceller);
    OK(tc_parallel_run(TASKS, run_task, &all));
    for (size_t i = 0; i < TASKS; i++) {
        cr_assert_eq(all.runs[i], 1);
    }
    tc_canceller_free(all.canceller);
    cr_assert_null(tc_cancel_current());
}

Test(parallel, reports_the_first_task_that_fails_and_starts_no_more)
{
    for (int round = 0; round < 50; round++) {
        tasks all = {.first_failing = 77};
        EXPECT_STATUS(TC_ERR_LIMIT, tc_parallel_run(TASKS, run_task, &all));
        cr_assert_str_eq(tc_last_error(), "task 77 failed");
        cr_assert(tc_last_cause() == TC_CAUSE_NO_COLUMN && all.runs[TASKS - 1] == 0);
    }
}
