/* advice: what to do about the library's failures, in the words of the command line. */
#ifndef TC_CLIENT_CLI_ADVICE_H
#define TC_CLIENT_CLI_ADVICE_H

/* Text to append to tc_last_error(); empty if its cause suggests nothing. */
const char *tc_cli_advice(void);

#endif
