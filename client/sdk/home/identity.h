/* identity: the one secret file in a home directory, its passphrase and its backups. */
#ifndef TC_CLIENT_SDK_HOME_IDENTITY_H
#define TC_CLIENT_SDK_HOME_IDENTITY_H

#include "client/sdk/home/identity_file.h"
#include "timecrypt.h"

struct tc_identity {
    tc_identity_file file;
    bool locked;
    tc_keys keys; /* unless it is locked */
    tc_buf home;  /* empty for a backup */
    tc_buf path;
};

/* Appends `home`, or for NULL the default one. */
TC_MUST_CHECK tc_status tc_identity_find_home(const char *home, tc_buf *path);

/* Fails for an identity that is locked, or that is a backup. */
TC_MUST_CHECK tc_status tc_identity_need_keys(const tc_identity *identity);

#endif
