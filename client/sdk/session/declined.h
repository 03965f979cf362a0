/* declined: the owners whose streams a home does not want to see, in its file "declined"
 * (client/sdk/home/line_file.h):
 *
 *   timecrypt declined 1
 *   ID
 *   ... */
#ifndef TC_CLIENT_SDK_SESSION_DECLINED_H
#define TC_CLIENT_SDK_SESSION_DECLINED_H

#include "client/sdk/session/client.h"

/* Adds their public keys to the map. Damage is a warning. */
TC_MUST_CHECK tc_status tc_declined_load(const tc_client *client, tc_map *owners);

/* Needs a lock on the home. If the file is damaged, keeps its sound lines, and appends a line. */
TC_MUST_CHECK tc_status tc_declined_mend(const tc_client *client, tc_buf *report);

#endif
