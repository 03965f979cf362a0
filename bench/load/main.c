/* timecrypt-bench: a load generator on the public SDK. */
#include "base/file.h"
#include "base/vec.h"
#include "bench/load/report.h"

#include <signal.h>
#include <stdio.h>

enum {
    EXIT_USAGE = 2,
    EXIT_NOT_PERMITTED = 3,
    EXIT_WRONG = 4,
    EXIT_UNAVAILABLE = 5
};

/* Prints a failure, and returns its exit code. */
static int conclude(tc_status status)
{
    if (status == TC_OK) {
        return EXIT_SUCCESS;
    }
    fprintf(stderr, "timecrypt-bench: %s\n", tc_last_error());
    switch (status) {
    case TC_ERR_INVALID:
    case TC_ERR_LIMIT:
        return EXIT_USAGE;
    case TC_ERR_NOT_FOUND:
    case TC_ERR_DENIED:
        return EXIT_NOT_PERMITTED;
    case TC_ERR_VERIFY:
        return EXIT_WRONG;
    case TC_ERR_UNAVAILABLE:
    case TC_ERR_NO_SPACE:
        return EXIT_UNAVAILABLE;
    default:
        return EXIT_FAILURE;
    }
}

static void on_signal(int number)
{
    (void)number;
    tc_load_stop();
}

/* The first signal leaves time to report and to delete the streams; a second does not. */
static void catch_signals(void)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    signal(SIGPIPE, SIG_IGN);
}

static tc_status flush_output(void)
{
    return fflush(stdout) == 0 ? TC_OK : tc_file_error("write to", "standard output");
}

static tc_status run(const tc_load_options *options, tc_load_target *target)
{
    /* A mistyped address should show before a long preload. */
    tc_process_usage unused;
    TC_TRY(tc_process_usage_of_servers(options->metrics, options->metrics_count, &unused));
    TC_TRY(tc_load_target_open(target, options));
    tc_load_outcome *outcome;
    TC_TRY(TC_NEW(outcome, 1));
    tc_status status = tc_load_run(options, target, outcome);
    if (outcome->measured) {
        tc_status reported = tc_load_report(options, target, outcome);
        TC_THEN(status, reported);
    }
    free(outcome);
    return TC_THEN(status, flush_output());
}

int main(int argc, char **argv)
{
    tc_load_options options;
    tc_status status = tc_load_options_parse(argc, argv, &options);
    if (options.help) {
        tc_flags_print_help(&tc_load_syntax, NULL);
        return conclude(flush_output());
    }
    if (status != TC_OK) {
        return conclude(status);
    }
    /* gRPC would log each failed handshake, which the error explains better. */
    setenv("GRPC_VERBOSITY", "NONE", 0);
    catch_signals();
    tc_load_target target = {0};
    int code = conclude(run(&options, &target));
    int closing_code = conclude(tc_load_target_close(&target, options.keep));
    return code != EXIT_SUCCESS ? code : closing_code;
}
