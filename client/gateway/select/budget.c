#include "client/gateway/select/budget.h"

#include "base/clock.h"

tc_budget tc_budget_begin(void)
{
    return (tc_budget){.deadline_ms = tc_clock_monotonic_ms() + TC_BUDGET_SECONDS * INT64_C(1000)};
}

tc_status tc_budget_check(const tc_budget *budget)
{
    return tc_clock_monotonic_ms() < budget->deadline_ms
               ? TC_OK
               : TC_FAIL(TC_ERR_LIMIT, "a request takes at most %d s; ask for less",
                         TC_BUDGET_SECONDS);
}

tc_status tc_budget_spend(tc_budget *budget, size_t points)
{
    budget->points += points;
    return budget->points <= TC_BUDGET_POINTS
               ? tc_budget_tick(budget)
               : TC_FAIL(TC_ERR_LIMIT, "a request reads at most %d points; use a shorter range",
                         TC_BUDGET_POINTS);
}
