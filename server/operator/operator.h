/* operator: the commands with which an operator looks at, changes and backs up a service. */
#ifndef TC_SERVER_OPERATOR_OPERATOR_H
#define TC_SERVER_OPERATOR_OPERATOR_H

#include "server/operator/settings.h"

TC_MUST_CHECK tc_status tc_operator_run(const tc_operator_settings *settings);

#endif
