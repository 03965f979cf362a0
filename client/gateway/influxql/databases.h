/* databases: those that were created and may have no stream yet. The process remembers the latest
 * ones, so that a client which has just created one finds it.  */
#ifndef TC_CLIENT_GATEWAY_INFLUXQL_DATABASES_H
#define TC_CLIENT_GATEWAY_INFLUXQL_DATABASES_H

#include "base/arena.h"

TC_MUST_CHECK tc_status tc_ql_databases_add(const char *name);
bool tc_ql_databases_have(const char *name);

/* Copies the names into an array in the arena, which ends with NULL. */
TC_MUST_CHECK tc_status tc_ql_databases_list(tc_arena *arena, const char ***names);

#endif
