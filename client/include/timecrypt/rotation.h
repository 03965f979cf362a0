/* The recovery key, and replacing the key of an identity that was lost or stolen.
 * timecrypt.h has the conventions. */
#ifndef TIMECRYPT_ROTATION_H
#define TIMECRYPT_ROTATION_H

#include "timecrypt/client.h"
#include "timecrypt/identity.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Makes a recovery key, durably writes it to a file that only its owner can read, and pins it on
 * the server. From then on only that file can give the identity a new key; it also opens all its
 * data. TC_ERR_EXISTS if another is pinned, or `path` holds anything else. After an interruption,
 * call it again with the same path. */
TC_API TC_MUST_CHECK tc_status tc_client_pin_recovery_key(tc_client *client, const char *path);

/* Gives an empty home the identity of a recovery key, with its first key, for a rotation to follow.
 * TC_ERR_EXISTS if the home has one. */
TC_API TC_MUST_CHECK tc_status tc_identity_create_from_recovery_key(const char *home,
                                                                    const char *path,
                                                                    tc_identity **identity);

typedef struct tc_rotation tc_rotation;

/* Gives the identity, its home and the client a new key, and waits some seconds until servers
 * refuse the old ones. The id stays. `passphrase` is the identity's, or NULL if it has none. No
 * other thread may use the client until the rotation is freed, and handles that were opened before
 * must be closed. The identity must outlive the rotation.
 *
 * Until a rotation has been finished, changes to the identity's own streams fail with
 * TC_CAUSE_ROTATION_UNFINISHED. After an interruption, begin again. */
TC_API TC_MUST_CHECK tc_status tc_rotation_begin(tc_identity *identity, tc_client *client,
                                                 const char *recovery_key_path,
                                                 const char *passphrase, tc_rotation **rotation);

/* The grants, rules, groups' members and contacts that the server has and this home had not seen in
 * force, as a line of text each, which lives as long as the rotation. A thief may have made them,
 * so they go unless they are kept. */
TC_API size_t tc_rotation_unseen_count(const tc_rotation *rotation);
TC_API const char *tc_rotation_unseen(const tc_rotation *rotation, size_t index);
TC_API void tc_rotation_keep(tc_rotation *rotation, size_t index);

/* Whether the home had seen nothing of the identity's, so that it cannot tell a thief's from
 * others. */
TC_API bool tc_rotation_home_is_new(const tc_rotation *rotation);

/* Moves each own stream, in format 2, and each group that the identity administers, to new keys.
 * One that fails does not hold up the others: it is a warning, and the result is the first failure.
 */
TC_API TC_MUST_CHECK tc_status tc_rotation_finish(tc_rotation *rotation);
TC_API void tc_rotation_free(tc_rotation *rotation);

#ifdef __cplusplus
}
#endif

#endif
