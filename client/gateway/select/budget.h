/* budget: the time and the points that one request may use. Past either is TC_ERR_LIMIT. */
#ifndef TC_CLIENT_GATEWAY_SELECT_BUDGET_H
#define TC_CLIENT_GATEWAY_SELECT_BUDGET_H

#include "base/status.h"

enum {
    /* Longer than Grafana waits by default, so its users meet their own timeout first. */
    TC_BUDGET_SECONDS = 60,
    /* A few seconds' worth, so that one request for points cannot hold a thread for its whole time.
     */
    TC_BUDGET_POINTS = 50000000
};

typedef struct {
    int64_t deadline_ms;
    uint64_t points, ticks;
} tc_budget;

tc_budget tc_budget_begin(void);

/* A tick is the same as a check for small steps, and seldom looks at the clock. */
TC_MUST_CHECK tc_status tc_budget_check(const tc_budget *budget);

static inline TC_MUST_CHECK tc_status tc_budget_tick(tc_budget *budget)
{
    return ++budget->ticks % 64 == 0 ? tc_budget_check(budget) : TC_OK;
}

/* Counts points that were read, and ticks. */
TC_MUST_CHECK tc_status tc_budget_spend(tc_budget *budget, size_t points);

#endif
