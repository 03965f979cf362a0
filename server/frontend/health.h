/* health: gRPC's standard health service. It reports SERVING while writes are possible. */
#ifndef TC_SERVER_FRONTEND_HEALTH_H
#define TC_SERVER_FRONTEND_HEALTH_H

#include "proto/rpc/rpc.h"
#include "server/backend.h"

#define TC_METHOD_HEALTH_CHECK "/grpc.health.v1.Health/Check"
#define TC_METHOD_HEALTH_WATCH "/grpc.health.v1.Health/Watch"

TC_MUST_CHECK tc_status tc_health_check(tc_backend *backend, tc_call *call);
TC_MUST_CHECK tc_status tc_health_watch(tc_backend *backend, tc_call *call);

#endif
