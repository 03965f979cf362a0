/* compare: times TimeCrypt and its plaintext peers, or any one of them, on the same data. */
#include <stdlib.h>
#include <string.h>

#include "bench/compare/system.h"
#include "bench/trial.h"

static const char usage[] =
    "Usage: compare load WORKLOAD SYSTEM=ADDRESS\n"
    "       compare ask WORKLOAD QUESTION RUNS SYSTEM=ADDRESS...\n"
    "       compare points WORKLOAD\n"
    "       compare lines WORKLOAD >FILE\n"
    "       compare save-native ADDRESS >FILE\n"
    "       compare load-native ADDRESS <FILE\n"
    "\n"
    "WORKLOAD   a, b, c or d, shrunk by $TIMECRYPT_BENCH_SCALE\n"
    "SYSTEM     timecrypt, with the identity in $TIMECRYPT_HOME; victoria; or clickhouse\n"
    "QUESTION   whole, long_range, daily_means, short_range, day, unaligned_day, median or export\n"
    "\n"
    "Prints seconds: a line for each run, with a number for each system. Answers are checked,\n"
    "except that with $TIMECRYPT_BENCH_PROFILE set only the first is, to keep a profile clean.";

static const tc_system *const systems[] = {&tc_system_timecrypt, &tc_system_victoria,
                                           &tc_system_clickhouse};

typedef struct {
    const tc_system *system;
    void *connection;
} entrant;

static entrant enter(const char *argument)
{
    for (size_t i = 0; i < TC_COUNT(systems); i++) {
        size_t length = strlen(systems[i]->name);
        if (strncmp(argument, systems[i]->name, length) == 0 && argument[length] == '=') {
            return (entrant){systems[i], systems[i]->connect(argument + length + 1)};
        }
    }
    tc_trial_fail("not SYSTEM=ADDRESS: %s", argument);
}

/* A first run warms the caches and is not printed. Each run asks all systems one question, and a
 * different one goes first. Checks wait for the run's end, since they empty the CPU's caches. */
static void ask(const tc_workload *workload, const char *kind, size_t runs, char **arguments,
                size_t count)
{
    entrant entrants[TC_COUNT(systems)];
    tc_answer answers[TC_COUNT(systems)] = {0};
    double seconds[TC_COUNT(systems)];
    bool checks_all = getenv("TIMECRYPT_BENCH_PROFILE") == NULL;
    for (size_t i = 0; i < count; i++) {
        entrants[i] = enter(arguments[i]);
    }
    uint64_t random = 1;
    for (size_t run = 0; run <= runs; run++) {
        tc_question question = tc_question_draw(workload, kind, &random);
        for (size_t turn = 0; turn < count; turn++) {
            size_t i = (run + turn) % count;
            answers[i].count = 0;
            seconds[i] =
                entrants[i].system->ask(entrants[i].connection, workload, &question, &answers[i]);
        }
        for (size_t i = 0; i < count && (checks_all || run == 0); i++) {
            tc_question_check(workload, &question, entrants[i].system->name, &answers[i]);
        }
        for (size_t i = 0; i < count && run > 0; i++) {
            printf("%.9f%c", seconds[i], i + 1 < count ? ' ' : '\n');
        }
    }
    for (size_t i = 0; i < count; i++) {
        TC_VEC_FREE(&answers[i]);
    }
}

static tc_workload workload_named(const char *name)
{
    const char *scale = getenv("TIMECRYPT_BENCH_SCALE");
    return tc_workload_make(name, scale != NULL ? TC_MIN(tc_trial_number(scale), 1) : 1);
}

int main(int argc, char **argv)
{
    const char *action = argc > 2 ? argv[1] : "";
    tc_workload workload = {0};
    if (strcmp(action, "load") == 0 && argc == 4) {
        workload = workload_named(argv[2]);
        entrant one = enter(argv[3]);
        printf("%.9f\n", one.system->load(one.connection, &workload));
    } else if (strcmp(action, "ask") == 0 && argc > 5 && argc <= 5 + (int)TC_COUNT(systems)) {
        workload = workload_named(argv[2]);
        ask(&workload, argv[3], (size_t)tc_trial_number(argv[4]), argv + 5, (size_t)argc - 5);
    } else if (strcmp(action, "points") == 0 && argc == 3) {
        workload = workload_named(argv[2]);
        printf("%zu\n", workload.hosts * workload.columns * workload.rows);
    } else if (strcmp(action, "lines") == 0 && argc == 3) {
        workload = workload_named(argv[2]);
        tc_workload_print_lines(&workload, stdout);
    } else if (strcmp(action, "save-native") == 0 && argc == 3) {
        tc_system_victoria_save(tc_system_victoria.connect(argv[2]), stdout);
    } else if (strcmp(action, "load-native") == 0 && argc == 3) {
        printf("%.9f\n", tc_system_victoria_restore(tc_system_victoria.connect(argv[2]), stdin));
    } else {
        fprintf(stderr, "%s\n", usage);
        return 2;
    }
    free(workload.values);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        tc_trial_fail("cannot write the output");
    }
    return 0;
}
