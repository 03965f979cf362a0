/* declined: the owners whose streams a home does not want to see, in its file "declined":
 *
 *   timecrypt declined 1
 *   ID
 *   ... */
#ifndef TC_CLIENT_SDK_SESSION_DECLINED_H
#define TC_CLIENT_SDK_SESSION_DECLINED_H

#include "client/sdk/session/client.h"

/* Adds their public keys to the map. */
TC_MUST_CHECK tc_status tc_declined_load(const tc_client *client, tc_map *owners);

#endif
