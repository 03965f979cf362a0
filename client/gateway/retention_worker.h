/* retention_worker: applies the retention policies of the streams that the gateway may write to.
 *
 * Each is applied when it is first seen, and then after a tenth of its length, at least daily. */
#ifndef TC_CLIENT_GATEWAY_RETENTION_WORKER_H
#define TC_CLIENT_GATEWAY_RETENTION_WORKER_H

#include "client/gateway/core/services.h"

typedef struct tc_retention_worker tc_retention_worker;

TC_MUST_CHECK tc_status tc_retention_worker_start(const tc_services *services,
                                                  tc_retention_worker **worker);
void tc_retention_worker_stop(tc_retention_worker *worker);

#endif
