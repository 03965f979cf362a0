/* repair_home_command: repair-home. */
#include "client/cli/command.h"

#include <stdio.h>

static void print_report(void *has_changed, const char *report)
{
    *(bool *)has_changed = true;
    fputs(report, stdout);
    fflush(stdout);
}

/* Its own advice would be to run this command. */
static void warn_without_advice(void *context, tc_cause cause, const char *message)
{
    (void)context, (void)cause;
    fprintf(stderr, "timecrypt: warning: %s\n", message);
}

static tc_status run_repair_home(tc_invocation *call)
{
    bool has_changed = false;
    call->on_warning = warn_without_advice;
    TC_TRY(tc_cli_connect(call));

    TC_TRY(tc_client_repair_home(call->client, print_report, &has_changed));
    if (!has_changed) {
        puts("Nothing in the home needs a repair.");
    }
    return TC_OK;
}

const tc_command tc_repair_home_command = {
    .run = run_repair_home,
    .min_operands = 0,
    .max_operands = 0,
    .syntax =
        {
            .name = "repair-home",
            .operands = "",
            .summary = "accept what a damaged home has lost",
            .details =
                "Keeps what can be read of the home's damaged files, prints what is lost, and ends "
                "the warnings.\n"
                "Where the home has lost the versions that it had seen, it takes the server's word "
                "for them: first\n"
                "compare a checkpoint from another home, if you have one. A sound home is left as "
                "it is.",
        },
};
