/* schedule: one whole run, in which a seed chooses the cluster, the load and the faults. */
#ifndef TC_TESTS_SIM_SCHEDULE_H
#define TC_TESTS_SIM_SCHEDULE_H

#include "tests/sim/world.h"

/* Gives the finished world, for sim_world_free. If the process aborts meanwhile, it first prints
 * the seed. `trace` may be NULL. */
sim_world *sim_schedule_run(uint64_t seed, FILE *trace);

void sim_counts_add(sim_counts *total, const sim_counts *counts);
void sim_counts_print(const sim_counts *counts, FILE *out);

#endif
