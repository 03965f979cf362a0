/* experiments: runs one of the experiments in lab.h. */
#include <stdio.h>
#include <string.h>

#include "bench/experiments/lab.h"

static const struct {
    const char *name;
    tc_experiment *run;
    int servers;
} experiments[] = {
    {"index", tc_lab_index, 0},   {"keys", tc_lab_keys, 0},
    {"epochs", tc_lab_epochs, 1}, {"health", tc_lab_health, 1},
    {"trend", tc_lab_trend, 1},   {"energy", tc_lab_energy, 1},
    {"copies", tc_lab_copies, 2}, {"late_flush", tc_lab_late_flush, 1},
};

int main(int argc, char **argv)
{
    for (size_t i = 0; i < TC_COUNT(experiments); i++) {
        if (argc == 4 + experiments[i].servers && strcmp(argv[1], experiments[i].name) == 0) {
            experiments[i].run(&(tc_lab){TC_MIN(tc_trial_number(argv[2]), 1), argv[3], argv + 4});
            return 0;
        }
    }
    for (size_t i = 0; i < TC_COUNT(experiments); i++) {
        fprintf(stderr, "%-6s experiments %s SCALE DIRECTORY%.*s\n", i == 0 ? "Usage:" : "",
                experiments[i].name, 7 * experiments[i].servers, " SERVER SERVER");
    }
    return 2;
}
