/* operator: the commands with which an operator looks at and changes a cluster. */
#ifndef TC_SERVER_OPERATOR_OPERATOR_H
#define TC_SERVER_OPERATOR_OPERATOR_H

#include "server/daemon/settings.h"

TC_MUST_CHECK tc_status tc_operator_run(const tc_settings *settings);

#endif
