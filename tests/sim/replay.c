/* replay: runs one schedule with a trace, or many without. */
#include "tests/sim/schedule.h"

static bool parse(const char *text, uint64_t *number)
{
    char *end;
    *number = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' && *end == '\0';
}

int main(int argc, char **argv)
{
    uint64_t first, count = 1;
    if (argc < 2 || argc > 3 || !parse(argv[1], &first) || (argc == 3 && !parse(argv[2], &count))) {
        (void)fputs("usage: replay SEED         trace one schedule\n"
                    "       replay SEED COUNT   run COUNT schedules, from SEED on\n",
                    stderr);
        return 2;
    }
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    sim_counts total = {0};
    bool failed = false;
    for (uint64_t i = 0; i < count; i++) {
        sim_world *w = sim_schedule_run(first + i, argc == 2 ? stdout : NULL);
        if (w->verdict != SIM_PASSED) {
            (void)fprintf(stderr, "%s\n", w->failure);
            failed = true;
        }
        sim_counts_add(&total, &w->counts);
        sim_world_free(w);
    }
    if (argc == 3) {
        sim_counts_print(&total, stdout);
    }
    return failed;
}
