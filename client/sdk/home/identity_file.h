/* identity_file: the text of an identity. Format 1 has no passphrase, and format 2 has one.
 *
 *   timecrypt identity 1
 *   id <the public id, which also checks the seed>
 *   seed <64 hexadecimal digits>
 *
 *   timecrypt identity 2
 *   id <the public id>
 *   argon2id <passes> <memory in KiB>
 *   sealed <in hexadecimal, the salt, nonce and box of crypto/secret/passphrase.h>
 *
 * Formats 3 and 4 are the same for an identity that has rotated. The seed is then the newest, and a
 * last line has the key log, in which the earlier ones are sealed:
 *
 *   log <in hexadecimal>
 *
 * A recovery key's file starts with "timecrypt recovery key 1", and goes on as format 3. Its seed
 * is the recovery key's, and its log the first. */
#ifndef TC_CLIENT_SDK_HOME_IDENTITY_FILE_H
#define TC_CLIENT_SDK_HOME_IDENTITY_FILE_H

#include "crypto/secret/key_secrets.h"
#include "crypto/secret/passphrase.h"

/* Wipe it after use. */
typedef struct {
    char id[TC_PUBLIC_ID_BYTES];
    bool has_passphrase;
    tc_secret seed;        /* without a passphrase */
    tc_locked_seed locked; /* with one */
    bool is_recovery_key;
    size_t log_bytes;
    uint8_t log[TC_MAX_PERSON_LOG_BYTES];
} tc_identity_file;

/* Of a file that has been read. It borrows from the file, and is empty for formats 1 and 2. */
tc_key_log tc_identity_file_log(const tc_identity_file *file);
void tc_identity_file_set_log(tc_identity_file *file, tc_bytes log);

TC_MUST_CHECK tc_status tc_identity_file_write(const tc_identity_file *file, const char *path,
                                               bool replace);

/* TC_ERR_NOT_FOUND if there is none. Even after a failure, `id` is the file's or is empty. */
TC_MUST_CHECK tc_status tc_identity_file_read(const char *path, tc_identity_file *file);

/* The same for a recovery key, whose keys it also derives. TC_ERR_INVALID if the file is none. */
TC_MUST_CHECK tc_status tc_identity_file_read_recovery_key(const char *path, tc_identity_file *file,
                                                           tc_keys *recovery_key);

/* Derives the keys, and checks them against the id. Only formats 2 and 4 need `passphrase`. */
TC_MUST_CHECK tc_status tc_identity_file_keys(const tc_identity_file *file, const char *path,
                                              const char *passphrase, tc_keys *keys);

bool tc_identity_file_equal(const tc_identity_file *a, const tc_identity_file *b);

#endif
