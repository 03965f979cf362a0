#include "tests/sim/schedule.h"

#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

enum {
    MIN_FAULTS_MS = 3000,
    MAX_FAULTS_MS = 25000
};

static char last_words[64];
static size_t last_words_len;

static void name_seed(int signal_number)
{
    ssize_t written = write(STDERR_FILENO, last_words, last_words_len);
    (void)written;
    (void)signal(signal_number, SIG_DFL);
    (void)raise(signal_number);
}

#define PICK(state, choices) ((choices)[tc_splitmix(state) % TC_COUNT(choices)])

static sim_options choose_options(uint64_t seed)
{
    static const size_t copies[] = {1, 2, 2, 3, 3, 3, 3, 3, 3, 5}, nodes[] = {3, 4, 5};
    static const size_t entries[] = {1, 2, 4, 16, 100}, bytes[] = {64, 256, 4096, 4096};
    static const uint32_t chunk_keys[] = {1, 3, 8};
    static const int64_t think_ms[] = {20, 60, 60, 150, 150, 500};
    static const bool seeded[] = {true, false, false, false, false}, leases[] = {true, false};
    uint64_t state = ~seed;
    sim_options options = {.seed = seed};
    options.copies = PICK(&state, copies);
    options.nodes = PICK(&state, nodes);
    options.nodes = TC_MAX(options.nodes, options.copies);
    options.seeded = PICK(&state, seeded);
    options.leases = PICK(&state, leases);
    options.limits.entries = PICK(&state, entries);
    options.limits.bytes = PICK(&state, bytes);
    options.chunk_keys = PICK(&state, chunk_keys);
    options.think_ms = PICK(&state, think_ms);
    return options;
}

sim_world *sim_schedule_run(uint64_t seed, FILE *trace)
{
    last_words_len =
        (size_t)snprintf(last_words, sizeof last_words, "seed %" PRIu64 " crashed\n", seed);
    void (*on_abort)(int) = signal(SIGABRT, name_seed),
         (*on_fault)(int) = signal(SIGSEGV, name_seed);

    sim_options options = choose_options(seed);
    options.trace = trace;
    sim_world *w = sim_world_new(&options);
    SIM_TRACE(w, "%zu copies on %zu nodes, with a log of %zu entries or %zu bytes", options.copies,
              options.nodes, options.limits.entries, options.limits.bytes);
    w->counts.one_copy = options.copies == 1;
    w->counts.two_copies = options.copies == 2;
    w->counts.three_copies = options.copies == 3;
    w->counts.five_copies = options.copies == 5;
    w->counts.seeded = options.seeded;
    sim_faults_start(w);
    sim_run(w, sim_between(w, MIN_FAULTS_MS, MAX_FAULTS_MS));
    sim_expect_recovery(w);
    sim_world_finish(w);

    (void)signal(SIGABRT, on_abort);
    (void)signal(SIGSEGV, on_fault);
    return w;
}

void sim_counts_add(sim_counts *total, const sim_counts *counts)
{
#define ADD(name) total->name += counts->name;
    SIM_COUNTS(ADD)
}

void sim_counts_print(const sim_counts *counts, FILE *out)
{
#define PRINT(name) (void)fprintf(out, "%12" PRIu64 " %s\n", counts->name, #name);
    SIM_COUNTS(PRINT)
}
