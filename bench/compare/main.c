/* compare: times TimeCrypt and its plaintext peers, or any one of them, on the same data. */
#include <stdlib.h>
#include <string.h>

#include "bench/compare/system.h"
#include "bench/driver.h"
#include "bench/walk.h"

static const char usage[] =
    "Usage: compare load WORKLOAD SYSTEM=ADDRESS\n"
    "       compare ask|ask-many WORKLOAD QUESTION RUNS SYSTEM=ADDRESS...\n"
    "       compare points WORKLOAD\n"
    "       compare lines WORKLOAD >FILE\n"
    "       compare save-native ADDRESS >FILE\n"
    "       compare load-native ADDRESS <FILE\n"
    "\n"
    "WORKLOAD   a, b, c or d, shrunk by $TIMECRYPT_BENCH_SCALE\n"
    "SYSTEM     timecrypt, with the identity in $TIMECRYPT_HOME; victoria; clickhouse;\n"
    "           rollup, which is clickhouse with hourly sums; or duckdb\n"
    "QUESTION   whole, long_range, daily_means, short_range, day, unaligned_day, median or export\n"
    "\n"
    "In a run, ask puts one question to each system; ask-many puts up to 64, and takes the "
    "median.\n"
    "Prints seconds: a line for each run, with a number for each system. Answers are checked,\n"
    "except that with $TIMECRYPT_BENCH_PROFILE set only the first is, to keep a profile clean.";

static const tc_system *const systems[] = {&tc_system_timecrypt, &tc_system_victoria,
                                           &tc_system_clickhouse, &tc_system_rollup,
                                           &tc_system_duckdb};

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
    tc_driver_fail("not SYSTEM=ADDRESS: %s", argument);
}

enum {
    MOST_IN_A_TURN = 64
};

#define TURN_S 0.1

static int by_value(const void *a, const void *b)
{
    return TC_COMPARE(*(const double *)a, *(const double *)b);
}

/* Asks up to `most` questions in a row, fewer if that takes long, and returns the median time.
 * Checks wait for the turn's end, since they empty the processor's caches. */
static double take_turn(const entrant *who, const tc_workload *workload, const char *kind,
                        uint64_t random, size_t most, bool checks)
{
    tc_question questions[MOST_IN_A_TURN];
    tc_answer answers[MOST_IN_A_TURN] = {0};
    double seconds[MOST_IN_A_TURN];
    size_t count = 0;
    double spent = 0;
    while (count < most && spent < TURN_S) {
        questions[count] = tc_question_draw(workload, kind, &random);
        seconds[count] =
            who->system->ask(who->connection, workload, &questions[count], &answers[count]);
        spent += seconds[count++];
    }
    for (size_t i = 0; i < count; i++) {
        if (checks) {
            tc_question_check(workload, &questions[i], who->system->name, &answers[i]);
        }
        TC_VEC_FREE(&answers[i]);
    }
    qsort(seconds, count, sizeof *seconds, by_value);
    return seconds[count / 2];
}

/* In each run every system gets a turn at the same questions, and a different one goes first. A
 * first run opens connections and is not printed. */
static void ask(const tc_workload *workload, const char *kind, size_t runs, size_t most,
                char **arguments, size_t count)
{
    entrant entrants[TC_COUNT(systems)];
    double seconds[TC_COUNT(systems)];
    bool checks_all = getenv("TIMECRYPT_BENCH_PROFILE") == NULL;
    for (size_t i = 0; i < count; i++) {
        entrants[i] = enter(arguments[i]);
    }
    uint64_t seed = most;
    for (size_t run = 0; run <= runs; run++) {
        uint64_t random = tc_splitmix(&seed);
        for (size_t turn = 0; turn < count; turn++) {
            size_t i = (run + turn) % count;
            seconds[i] =
                take_turn(&entrants[i], workload, kind, random, most, checks_all || run == 0);
        }
        for (size_t i = 0; i < count && run > 0; i++) {
            printf("%.9f%c", seconds[i], i + 1 < count ? ' ' : '\n');
        }
    }
}

static tc_workload workload_named(const char *name)
{
    const char *scale = getenv("TIMECRYPT_BENCH_SCALE");
    return tc_workload_make(name, scale != NULL ? TC_MIN(tc_driver_number(scale), 1) : 1);
}

int main(int argc, char **argv)
{
    const char *action = argc > 2 ? argv[1] : "";
    bool repeats = strcmp(action, "ask-many") == 0;
    tc_workload workload = {0};
    if (strcmp(action, "load") == 0 && argc == 4) {
        workload = workload_named(argv[2]);
        entrant one = enter(argv[3]);
        printf("%.9f\n", one.system->load(one.connection, &workload));
    } else if ((repeats || strcmp(action, "ask") == 0) && argc > 5 &&
               argc <= 5 + (int)TC_COUNT(systems)) {
        workload = workload_named(argv[2]);
        ask(&workload, argv[3], (size_t)tc_driver_number(argv[4]), repeats ? MOST_IN_A_TURN : 1,
            argv + 5, (size_t)argc - 5);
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
        tc_driver_fail("cannot write the output");
    }
    return 0;
}
