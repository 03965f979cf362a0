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

/* TC_ERR_DENIED unless the identity has no passphrase, or has this one. */
TC_MUST_CHECK tc_status tc_identity_check_passphrase(const tc_identity *identity,
                                                     const char *passphrase);

/* These durably store a rotation's keys, under the passphrase if there is one; and a later log of
 * the same keys. */
TC_MUST_CHECK tc_status tc_identity_store_keys(tc_identity *identity, const tc_keys *keys,
                                               tc_bytes log, const char *passphrase);
TC_MUST_CHECK tc_status tc_identity_store_log(tc_identity *identity, tc_bytes log);

#endif
