/* timecryptd: a server, or an operator's command. */
#include "server/daemon/command_line.h"
#include "server/daemon/daemon.h"
#include "server/daemon/descriptors.h"
#include "server/operator/operator.h"

#include <signal.h>
#include <stdio.h>

enum {
    EXIT_USAGE = 2,
    EXIT_UNAVAILABLE = 5
};

/* A server that has started reports its own failure. */
static tc_status run(const tc_arguments *given, bool *reported)
{
    tc_server_settings server;
    tc_operator_settings command;
    if (tc_flags_value(given, "help") != NULL) {
        tc_flags_print_help(&tc_daemon_syntax, NULL);
        return TC_OK;
    }
    if (tc_flags_value(given, "version") != NULL) {
        puts("timecryptd " TC_VERSION);
        return TC_OK;
    }
    TC_TRY(tc_server_settings_read(given, &server));
    TC_TRY(tc_operator_settings_read(given, &server, &command));
    if (command.command != NULL) {
        setenv("GRPC_VERBOSITY", "NONE", 0); /* a command says itself what has failed */
        return tc_operator_run(&command);
    }
    *reported = true;
    tc_log_set_format(server.log_format);
    return tc_daemon_run(&server);
}

int main(int argc, char **argv)
{
    signal(SIGXFSZ, SIG_IGN);
    tc_descriptors_prepare();
    tc_arguments given;
    bool reported = false;
    tc_status status = tc_flags_parse(&tc_daemon_syntax, NULL, argc, argv, &given);
    if (TC_THEN(status, run(&given, &reported)) != TC_OK && !reported) {
        fprintf(stderr, "timecryptd: %s\n", tc_last_error());
    }
    tc_flags_free(&given);
    return status == TC_OK                ? EXIT_SUCCESS
           : status == TC_ERR_INVALID     ? EXIT_USAGE
           : status == TC_ERR_UNAVAILABLE ? EXIT_UNAVAILABLE
                                          : EXIT_FAILURE;
}
