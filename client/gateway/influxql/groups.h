/* groups: sorts a plan's series into the series of its result. */
#ifndef TC_CLIENT_GATEWAY_INFLUXQL_GROUPS_H
#define TC_CLIENT_GATEWAY_INFLUXQL_GROUPS_H

#include "client/gateway/influxql/plan.h"

typedef TC_VEC(tc_ql_group) tc_ql_groups;

/* Gives those that SLIMIT and SOFFSET leave, in the reply's order, with only the series that have a
 * selected field. They point into the plan. */
TC_MUST_CHECK tc_status tc_ql_groups_make(tc_ql_plan *plan, tc_ql_groups *groups);

#endif
