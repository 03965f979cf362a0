/* command_line: timecryptd's flags and commands. settings.h and operator.h read them. */
#ifndef TC_SERVER_DAEMON_COMMAND_LINE_H
#define TC_SERVER_DAEMON_COMMAND_LINE_H

#include "base/flags.h"

extern const tc_syntax tc_daemon_syntax;

#endif
