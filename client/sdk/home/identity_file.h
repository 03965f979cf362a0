/* identity_file: the text of an identity. Format 1 has no passphrase, and format 2 has one.
 *
 *   timecrypt identity 1
 *   id <the public id, which also checks the seed>
 *   seed <64 hexadecimal digits>
 *
 *   timecrypt identity 2
 *   id <the public id>
 *   argon2id <passes> <memory in KiB>
 *   sealed <in hexadecimal, the salt, nonce and box of crypto/secret/passphrase.h> */
#ifndef TC_CLIENT_SDK_HOME_IDENTITY_FILE_H
#define TC_CLIENT_SDK_HOME_IDENTITY_FILE_H

#include "crypto/secret/keys.h"
#include "crypto/secret/passphrase.h"

/* Wipe it after use. */
typedef struct {
    char id[TC_PUBLIC_ID_BYTES];
    bool has_passphrase;
    tc_secret seed;        /* without a passphrase */
    tc_locked_seed locked; /* with one */
} tc_identity_file;

TC_MUST_CHECK tc_status tc_identity_file_write(const tc_identity_file *file, const char *path,
                                               bool replace);

/* TC_ERR_NOT_FOUND if there is none. Even after a failure, `id` is the file's or is empty. */
TC_MUST_CHECK tc_status tc_identity_file_read(const char *path, tc_identity_file *file);

/* Derives the keys, and checks them against the id. Only format 2 needs `passphrase`. */
TC_MUST_CHECK tc_status tc_identity_file_keys(const tc_identity_file *file, const char *path,
                                              const char *passphrase, tc_keys *keys);

bool tc_identity_file_equal(const tc_identity_file *a, const tc_identity_file *b);

#endif
