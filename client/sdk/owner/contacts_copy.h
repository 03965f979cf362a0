/* contacts_copy: an identity's contacts on the server, for a home that has nothing but the recovery
 * key. They lie in the stream config of a reserved stream, in the place of a catalog's rules. A
 * thief can change them, so they are only ever offered. */
#ifndef TC_CLIENT_SDK_OWNER_CONTACTS_COPY_H
#define TC_CLIENT_SDK_OWNER_CONTACTS_COPY_H

#include "client/sdk/session/directory.h"

#define TC_CONTACTS_COPY_NAME TC_RESERVED_PREFIX "-contacts"

#endif
