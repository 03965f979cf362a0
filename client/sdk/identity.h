/* identity: the one secret file in a home directory.
 *
 *   timecrypt identity 1
 *   id <the public id, which also checks the seed>
 *   seed <64 hexadecimal digits> */
#ifndef TC_CLIENT_SDK_IDENTITY_H
#define TC_CLIENT_SDK_IDENTITY_H

#include "crypto/keys.h"

struct tc_identity {
    tc_keys keys;
    char id[TC_PUBLIC_ID_BYTES];
    tc_buf home, path;
};

#endif
