/* timecrypt: the command-line client. */
#include "base/file.h"
#include "client/cli/advice.h"
#include "client/cli/command.h"

#include <stdio.h>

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
    fprintf(to, "Usage: timecrypt %s\n\n%s\n\n", tc_cli_syntax.operands, tc_cli_syntax.details);
    for (const tc_command *const *each = tc_cli_commands; *each != NULL; each++) {
        fprintf(to, "  %-14s%s\n", (*each)->syntax.name, (*each)->syntax.summary);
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
    const tc_command *const *each = tc_cli_commands;
    while (*each != NULL && strcmp((*each)->syntax.name, name) != 0) {
        each++;
    }
    return *each;
}

static tc_status run_command(const tc_command *command, int argc, char **argv, tc_invocation *call)
{
    const tc_syntax *syntax = &command->syntax;
    TC_TRY(tc_flags_parse(&tc_cli_syntax, syntax, argc, argv, &call->arguments));
    if (tc_cli_value(call, "help") != NULL) {
        tc_flags_print_help(&tc_cli_syntax, syntax);
        return TC_OK;
    }
    size_t count = call->arguments.operands.count;
    if (count < command->min_operands || count > command->max_operands) {
        tc_error_set("%s takes %s", syntax->name,
                     command->max_operands > 0 ? syntax->operands : "no operands");
        return tc_flags_usage_error(&call->arguments);
    }
    return command->run(call);
}

static tc_status run(int argc, char **argv, tc_invocation *call)
{
    const tc_command *command = find_command(argv[1]);
    if (strcmp(argv[1], "--version") == 0) {
        printf("timecrypt %s\n", tc_version());
    } else if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
               strcmp(argv[1], "help") == 0) {
        command = argc > 2 ? find_command(argv[2]) : NULL;
        command != NULL ? tc_flags_print_help(&tc_cli_syntax, &command->syntax)
                        : print_overview(stdout);
    } else if (command == NULL) {
        return TC_FAIL(TC_ERR_INVALID, "'%s' is not a command; see timecrypt --help", argv[1]);
    } else {
        return run_command(command, argc - 1, argv + 1, call);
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
    if (status == TC_OK && fflush(stdout) != 0) {
        status = tc_file_error("write to", "standard output");
    }
    if (status != TC_OK) {
        fprintf(stderr, "timecrypt: %s%s\n", tc_last_error(), tc_cli_advice());
    }
    int code = status != TC_OK && call.failed_locally ? EXIT_FAILURE : exit_code(status);
    tc_flags_free(&call.arguments);
    tc_client_close(call.client);
    tc_identity_free(call.identity);
    return code;
}
