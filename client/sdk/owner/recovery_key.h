/* recovery_key: the entries of a person's key log, which the recovery key signs. */
#ifndef TC_CLIENT_SDK_OWNER_RECOVERY_KEY_H
#define TC_CLIENT_SDK_OWNER_RECOVERY_KEY_H

#include "client/sdk/home/identity.h"
#include "client/sdk/session/client.h"

/* Wipe it after use. */
typedef struct {
    tc_identity_file file;
    tc_keys keys;
} tc_recovery_key;

/* TC_ERR_INVALID unless the file is a recovery key of the client's identity. */
TC_MUST_CHECK tc_status tc_recovery_key_read(const tc_client *client, const char *path,
                                             tc_recovery_key *key);

/* Names a new key on the server, and then gives it to the home and the client. If it is interrupted
 * between those, the next call finds that key's seed in the log. */
TC_MUST_CHECK tc_status tc_recovery_key_rotate(const tc_recovery_key *key, tc_identity *identity,
                                               tc_client *client, const char *passphrase);

/* Declares that no stream is under an earlier key any more, so that readers refuse one that is. */
TC_MUST_CHECK tc_status tc_recovery_key_retire(const tc_recovery_key *key, tc_identity *identity,
                                               tc_client *client);

#endif
