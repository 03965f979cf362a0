/* recover_command: recover. */
#include "client/cli/command.h"

#include <stdio.h>

typedef struct {
    size_t streams;
    bool repaired;
} tally;

static void print_report(void *context, const char *name, tc_recovery outcome, const char *report)
{
    tally *seen = context;
    seen->streams++;
    seen->repaired |= outcome == TC_RECOVERY_REKEYED || outcome == TC_RECOVERY_DELETED ||
                      outcome == TC_RECOVERY_GONE;
    printf("%s\n", name);
    for (const char *line = report; *line != '\0'; line += strcspn(line, "\n") + 1) {
        printf("  %.*s\n", (int)strcspn(line, "\n"), line);
    }
    /* The home accepts the rollback next, and after that nothing can tell what was lost. */
    fflush(stdout);
}

static tc_status run_recover(tc_invocation *call)
{
    bool all = tc_cli_value(call, "all") != NULL;
    if (all == (call->arguments.operands.count > 0)) {
        return TC_FAIL(TC_ERR_INVALID, "recover takes either streams or --all");
    }
    TC_TRY(tc_cli_connect(call));
    tally seen = {0};
    tc_status status = all ? tc_client_recover(call->client, NULL, print_report, &seen) : TC_OK;
    TC_EACH (name, &call->arguments.operands) {
        TC_THEN(status, tc_client_recover(call->client, *name, print_report, &seen));
    }
    if (status == TC_OK && seen.streams == 0) {
        puts("There are no streams.");
    }
    if (seen.repaired) {
        puts(
            "\nRun timecrypt recover in your other homes too. Then make again the grants, digests, "
            "retention,\nimports and deletions of ranges that came after the backup. Readers and "
            "writers who get exit 4\nrun timecrypt recover --all.");
    }
    return status;
}

const tc_command tc_recover_command = {
    .run = run_recover,
    .min_operands = 0,
    .max_operands = SIZE_MAX,
    .syntax =
        {
            .name = "recover",
            .operands = "STREAM... | --all",
            .summary = "carry on after a server was restored from a backup",
            .details = "Accepts a rollback (exit 4) that you can explain, and prints what was "
                       "lost. For a stream of\n"
                       "yours it first starts a new key generation, and repeats the revocations "
                       "and the deletion "
                       "that\n"
                       "this home remembers. For OWNER/NAME it only accepts; a writer may have to "
                       "wait for the "
                       "owner.\n"
                       "A stream that was not rolled back is left alone. If it is interrupted, run "
                       "it again.",
            .flags =
                {
                    {"all", NULL, "every stream: your own, and those shared with you"},
                },
        },
};
