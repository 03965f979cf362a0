/* daemon: puts a server together for its role, and runs it until SIGTERM or SIGINT. */
#ifndef TC_SERVER_DAEMON_DAEMON_H
#define TC_SERVER_DAEMON_DAEMON_H

#include "server/daemon/settings.h"

/* Call it before any thread starts. */
TC_MUST_CHECK tc_status tc_daemon_run(const tc_server_settings *settings);

#endif
