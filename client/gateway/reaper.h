/* reaper: applies the retention policies of the streams that the gateway may write to.
 *
 * Each is applied when it is first seen, and then after a tenth of its length, at least daily. */
#ifndef TC_CLIENT_GATEWAY_REAPER_H
#define TC_CLIENT_GATEWAY_REAPER_H

#include "client/gateway/services.h"

typedef struct tc_reaper tc_reaper;

TC_MUST_CHECK tc_status tc_reaper_start(const tc_services *services, tc_reaper **reaper);
void tc_reaper_stop(tc_reaper *reaper);

#endif
