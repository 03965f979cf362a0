/* contacts_copy: an identity's contacts on the server, for a home that has nothing but the recovery
 * key. They lie in the stream config of a reserved stream, in the place of a catalog's rules. They
 * have the form of the home's file. A thief can change them, so they are only ever offered. */
#ifndef TC_CLIENT_SDK_OWNER_CONTACTS_COPY_H
#define TC_CLIENT_SDK_OWNER_CONTACTS_COPY_H

#include "client/sdk/session/directory.h"

#define TC_CONTACTS_COPY_NAME TC_RESERVED_PREFIX "-contacts"

/* Gives the lines of a copy after its first; none if it is malformed. */
TC_MUST_CHECK tc_status tc_contacts_copy_read(tc_bytes copy, tc_bytes *lines);

#endif
