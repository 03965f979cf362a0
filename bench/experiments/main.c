/* experiments: runs one of the experiments in experiment.h. */
#include <stdio.h>
#include <string.h>

#include "bench/experiments/experiment.h"

static const struct {
    const char *name;
    tc_experiment *run;
    int servers;
} experiments[] = {
    {"index", tc_experiment_index, 0},           {"keys", tc_experiment_keys, 0},
    {"epochs", tc_experiment_epochs, 1},         {"health", tc_experiment_health, 1},
    {"trend", tc_experiment_trend, 1},           {"energy", tc_experiment_energy, 1},
    {"copies", tc_experiment_copies, 2},         {"late_flush", tc_experiment_late_flush, 1},
    {"late_point", tc_experiment_late_point, 2}, {"scan", tc_experiment_scan, 1},
    {"lattice", tc_experiment_lattice, 0},       {"inference", tc_experiment_inference, 4},
};

int main(int argc, char **argv)
{
    for (size_t i = 0; i < TC_COUNT(experiments); i++) {
        if (argc == 4 + experiments[i].servers && strcmp(argv[1], experiments[i].name) == 0) {
            experiments[i].run(
                &(tc_experiment_setup){TC_MIN(tc_driver_number(argv[2]), 1), argv[3], argv + 4});
            return 0;
        }
    }
    for (size_t i = 0; i < TC_COUNT(experiments); i++) {
        fprintf(stderr, "%-6s experiments %s SCALE DIRECTORY%.*s\n", i == 0 ? "Usage:" : "",
                experiments[i].name, 9 * experiments[i].servers,
                " ARGUMENT ARGUMENT ARGUMENT ARGUMENT");
    }
    return 2;
}
