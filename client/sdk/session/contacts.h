/* contacts: names for other people's ids, in the home's file "contacts"
 * (client/sdk/home/line_file.h):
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
    bool is_damaged; /* the file is, so some may be missing */
} tc_contacts;

/* Damage is a warning. */
TC_MUST_CHECK tc_status tc_contacts_load(const tc_client *client, tc_contacts *contacts);
void tc_contacts_free(tc_contacts *contacts);

/* A line for each, as in the file after its first, apart from the one called `without`. */
void tc_contacts_encode(const tc_contacts *contacts, const char *without, tc_buf *lines);
TC_MUST_CHECK tc_status tc_contacts_decode(tc_bytes lines, tc_contacts *contacts);

/* TC_ERR_INVALID for a name that no contact can have. */
TC_MUST_CHECK tc_status tc_contacts_check_name(tc_bytes name);

/* Reads a contact's name or an id. */
TC_MUST_CHECK tc_status tc_contacts_resolve(const tc_client *client, tc_bytes who,
                                            tc_public_key *key);

/* The contact's name, or else the id, which it puts in `id`. */
const char *tc_contacts_label(const tc_contacts *contacts, const tc_public_key *key,
                              char id[TC_PUBLIC_ID_BYTES]);

/* Needs a lock on the home. If the file is damaged, keeps its sound lines, and appends a line. */
TC_MUST_CHECK tc_status tc_contacts_mend(const tc_client *client, tc_buf *report);

#endif
