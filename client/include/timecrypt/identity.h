/* The keys in a home directory.
 * timecrypt.h has the conventions. */
#ifndef TIMECRYPT_IDENTITY_H
#define TIMECRYPT_IDENTITY_H

#include "timecrypt/status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An identity lives in a home directory, with what the client remembers of each stream.
 * A NULL `home` means $TIMECRYPT_HOME, else $XDG_DATA_HOME/timecrypt, else
 * ~/.local/share/timecrypt. */
typedef struct tc_identity tc_identity;

/* Makes and stores a new identity. TC_ERR_EXISTS if the home has one: it is never overwritten. */
TC_API TC_MUST_CHECK tc_status tc_identity_create(const char *home, tc_identity **identity);

/* The same, stored under a passphrase from the start. */
TC_API TC_MUST_CHECK tc_status tc_identity_create_protected(const char *home,
                                                            const char *passphrase,
                                                            tc_identity **identity);

/* Loads an identity, ready for use. One that has a passphrase is unlocked with
 * $TIMECRYPT_PASSPHRASE: TC_ERR_DENIED if that is unset or wrong. The library never prompts. */
TC_API TC_MUST_CHECK tc_status tc_identity_load(const char *home, tc_identity **identity);

/* Loads an identity, and leaves it locked if it has a passphrase. A locked one gives its id and
 * path and can be backed up; any other use is TC_ERR_DENIED. */
TC_API TC_MUST_CHECK tc_status tc_identity_open(const char *home, tc_identity **identity);
TC_API bool tc_identity_is_locked(const tc_identity *identity);

/* TC_ERR_DENIED for a wrong passphrase. Does nothing to an identity that is not locked. */
TC_API TC_MUST_CHECK tc_status tc_identity_unlock(tc_identity *identity, const char *passphrase);

/* Atomically stores the identity under a new passphrase, or with NULL under none.
 * Earlier backups keep the one that they had. */
TC_API TC_MUST_CHECK tc_status tc_identity_set_passphrase(tc_identity *identity,
                                                          const char *passphrase);

/* Durably copies the identity, under its passphrase if it has one, to a file that only its owner
 * can read. TC_ERR_EXISTS if `path` holds anything else. */
TC_API TC_MUST_CHECK tc_status tc_identity_backup(const tc_identity *identity, const char *path);

/* Reads a backup as tc_identity_open reads a home. It has no home until it is restored. */
TC_API TC_MUST_CHECK tc_status tc_identity_open_backup(const char *path, tc_identity **identity);

/* Stores an identity in a home, which becomes its own. It must not be locked, which proves that
 * it is sound. Replaces only a file with the same public id, and none from a later rotation;
 * otherwise TC_ERR_EXISTS. */
TC_API TC_MUST_CHECK tc_status tc_identity_restore(tc_identity *identity, const char *home);

/* The public id, which is safe to show to anyone. */
TC_API const char *tc_identity_id(const tc_identity *identity);

/* The one file to back up. */
TC_API const char *tc_identity_path(const tc_identity *identity);

/* Wipes the keys from memory. */
TC_API void tc_identity_free(tc_identity *identity);

#ifdef __cplusplus
}
#endif

#endif
