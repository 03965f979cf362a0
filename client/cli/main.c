/* timecrypt: the command-line client. */
#include "base/file.h"
#include "client/cli/command.h"

#include <stdio.h>

static const tc_command *const commands[] = {
    &tc_init_command,    &tc_id_command,        &tc_status_command,    &tc_import_command,
    &tc_query_command,   &tc_export_command,    &tc_delete_command,    &tc_streams_command,
    &tc_grant_command,   &tc_grants_command,    &tc_revoke_command,    &tc_contact_command,
    &tc_digest_command,  &tc_retention_command, &tc_decay_command,     &tc_passphrase_command,
    &tc_backup_command,  &tc_restore_command,   &tc_recover_command,   &tc_forget_command,
    &tc_certs_command,   &tc_gateway_command,   &tc_provision_command, &tc_relay_command,
    &tc_publish_command, &tc_attest_command,    &tc_audit_command,     &tc_cohort_command,
    &tc_token_command,   &tc_upgrade_command,   &tc_repair_command,    &tc_checkpoint_command,
    &tc_decline_command,
};

enum {
    EXIT_USAGE = 2,
    EXIT_NOT_PERMITTED = 3,
    EXIT_NOT_VERIFIED = 4,
    EXIT_UNAVAILABLE = 5
};

static int exit_code(tc_status status)
{
    switch (status) {
    case TC_OK:
        return EXIT_SUCCESS;
    case TC_ERR_INVALID:
    case TC_ERR_LIMIT:
        return EXIT_USAGE;
    case TC_ERR_NOT_FOUND:
    case TC_ERR_DENIED:
        return EXIT_NOT_PERMITTED;
    case TC_ERR_VERIFY:
        return EXIT_NOT_VERIFIED;
    case TC_ERR_UNAVAILABLE:
    case TC_ERR_NO_SPACE:
        return EXIT_UNAVAILABLE;
    default:
        return EXIT_FAILURE;
    }
}

static void print_overview(FILE *to)
{
    fputs("Usage: timecrypt COMMAND [ARGUMENT]...\n\n"
          "Keeps time series on a server that cannot read them, and verifies every answer.\n\n",
          to);
    for (size_t i = 0; i < TC_COUNT(commands); i++) {
        fprintf(to, "  %-12s%s\n", commands[i]->name, commands[i]->summary);
    }
    fputs("\n  --version   print the release\n"
          "\nEach command has --help. Exit codes: 0 done, 1 other failure, 2 bad usage or input,\n"
          "3 not permitted, 4 verification failed, 5 service unavailable.\n",
          to);
}

/* Finds the command's name, which the common flags may precede, and moves it to argv[1]. */
static void bring_command_forward(int argc, char **argv)
{
    int at = 1;
    while (at < argc &&
           (strncmp(argv[at], "--server", 8) == 0 || strncmp(argv[at], "--home", 6) == 0 ||
            strncmp(argv[at], "--ca", 4) == 0)) {
        at += strchr(argv[at], '=') != NULL ? 1 : 2;
    }
    if (at < argc) {
        char *name = argv[at];
        memmove((void *)(argv + 2), (void *)(argv + 1), (size_t)(at - 1) * sizeof *argv);
        argv[1] = name;
    }
}

static const tc_command *find_command(const char *name)
{
    for (size_t i = 0; i < TC_COUNT(commands); i++) {
        if (strcmp(commands[i]->name, name) == 0) {
            return commands[i];
        }
    }
    return NULL;
}

static tc_status run(int argc, char **argv, tc_invocation *call)
{
    const tc_command *command = find_command(argv[1]);
    if (strcmp(argv[1], "--version") == 0) {
        printf("timecrypt %s\n", tc_version());
    } else if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
               strcmp(argv[1], "help") == 0) {
        command = argc > 2 ? find_command(argv[2]) : NULL;
        command != NULL ? tc_cli_print_help(command) : print_overview(stdout);
    } else if (command == NULL) {
        return TC_FAIL(TC_ERR_INVALID, "'%s' is not a command; see timecrypt --help", argv[1]);
    } else {
        TC_TRY(tc_cli_parse(command, argc - 2, argv + 2, call));
        if (tc_cli_value(call, "help") == NULL) {
            return command->run(call);
        }
        tc_cli_print_help(command);
    }
    return TC_OK;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    /* gRPC would log each failed handshake, which the error explains better. */
    setenv("GRPC_VERBOSITY", "NONE", 0);
    bring_command_forward(argc, argv);
    tc_invocation call = {0};
    tc_status status = run(argc, argv, &call);
    TC_THEN(status, fflush(stdout) == 0 ? TC_OK : tc_file_error("write to", "standard output"));
    if (status != TC_OK) {
        fprintf(stderr, "timecrypt: %s\n", tc_last_error());
    }
    int code = status != TC_OK && call.failed_locally ? EXIT_FAILURE : exit_code(status);
    tc_cli_free(&call);
    return code;
}
