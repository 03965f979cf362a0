/* listed_ids: asks the server which streams and which groups an identity has. */
#ifndef TC_CLIENT_SDK_SESSION_LISTED_IDS_H
#define TC_CLIENT_SDK_SESSION_LISTED_IDS_H

#include "client/sdk/session/contacts.h"

/* Appends the streams that it owns or has been granted, and the places of its own key log and of
 * those of the groups that it is in or administers. It fetches those logs. */
TC_MUST_CHECK tc_status tc_listed_ids_own(tc_client *client, tc_stream_ids *streams,
                                          tc_stream_ids *logs);

/* Appends those streams, and the ones that its groups have been granted. From then on the client
 * reads through these groups. Anyone can put an identity into a group, so it passes over those that
 * are declined or whose administrator is, and takes its contacts' first. */
TC_MUST_CHECK tc_status tc_listed_ids_all(tc_client *client, const tc_contacts *contacts,
                                          const tc_map *declined, tc_stream_ids *streams);

#endif
