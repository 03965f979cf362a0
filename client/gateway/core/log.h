/* log: the gateway's log, a line on standard error for each event. */
#ifndef TC_CLIENT_GATEWAY_CORE_LOG_H
#define TC_CLIENT_GATEWAY_CORE_LOG_H

#include "base/status.h"

/* Takes printf's arguments. The line also becomes tc_last_error(), which makes it safe to print. */
#define TC_GATEWAY_LOG(...) (tc_error_set(__VA_ARGS__), tc_gateway_log_last_error())

void tc_gateway_log_last_error(void);

#endif
