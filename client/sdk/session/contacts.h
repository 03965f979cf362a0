/* contacts: names for other people's ids, in the home's file "contacts":
 *
 *   timecrypt contacts 1
 *   NAME ID
 *   ... */
#ifndef TC_CLIENT_SDK_SESSION_CONTACTS_H
#define TC_CLIENT_SDK_SESSION_CONTACTS_H

#include "client/sdk/session/client.h"

/* Zeroed, it has none. */
typedef struct {
    tc_map names;
    TC_VEC(tc_public_key) keys;
} tc_contacts;

TC_MUST_CHECK tc_status tc_contacts_load(const tc_client *client, tc_contacts *contacts);
void tc_contacts_free(tc_contacts *contacts);

/* Reads a contact's name or an id. */
TC_MUST_CHECK tc_status tc_contacts_resolve(const tc_client *client, tc_bytes who,
                                            tc_public_key *key);

/* The contact's name, or else the id, which it puts in `id`. */
const char *tc_contacts_label(const tc_contacts *contacts, const tc_public_key *key,
                              char id[TC_PUBLIC_ID_BYTES]);

#endif
