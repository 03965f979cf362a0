/* Linked with a machine that has one bug planted in it. */
#include "tests/sim/schedule.h"

#include <criterion/criterion.h>

enum {
    SCHEDULES = 10000
};

Test(planted_bug, fails_a_safety_check)
{
    bool caught = false;
    for (uint64_t seed = 1; seed <= SCHEDULES && !caught; seed++) {
        sim_world *w = sim_schedule_run(seed, NULL);
        caught = w->verdict == SIM_UNSAFE;
        if (caught) {
            printf("%s\n", w->failure);
        }
        sim_world_free(w);
    }
    cr_assert(caught, "%d schedules found nothing unsafe", SCHEDULES);
}
