/* timecryptd: a server, or an operator's command. */
#include "server/daemon/daemon.h"
#include "server/operator/operator.h"

#include <signal.h>
#include <stdio.h>

enum {
    EXIT_USAGE = 2,
    EXIT_UNAVAILABLE = 5
};

int main(int argc, char **argv)
{

    signal(SIGXFSZ, SIG_IGN);
    tc_settings settings;
    tc_status status = tc_settings_parse(argc, argv, &settings);
    if (status == TC_OK && settings.command == NULL) {
        tc_log_set_format(settings.log_format);
        status = tc_daemon_run(&settings); /* which reports its own failure */
    } else if (TC_THEN(status, tc_operator_run(&settings)) != TC_OK) {
        fprintf(stderr, "timecryptd: %s\n", tc_last_error());
    }
    return status == TC_OK                ? EXIT_SUCCESS
           : status == TC_ERR_INVALID     ? EXIT_USAGE
           : status == TC_ERR_UNAVAILABLE ? EXIT_UNAVAILABLE
                                          : EXIT_FAILURE;
}
