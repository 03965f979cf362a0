/* The connection to a service.
 * timecrypt.h has the conventions. */
#ifndef TIMECRYPT_CLIENT_H
#define TIMECRYPT_CLIENT_H

#include "timecrypt/identity.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tc_client tc_client;

/* `servers` is HOST:PORT[,HOST:PORT...]. NULL means $TIMECRYPT_SERVER, else 127.0.0.1:7410.
 * Connects on first use. A client without an identity can only check the service. */
TC_API TC_MUST_CHECK tc_status tc_client_open(const tc_identity *identity, const char *servers,
                                              tc_client **client);

/* A client works around damage to its home where it can, and warns once of each case. With
 * TC_CAUSE_HOME_DAMAGED, every later client warns too, until the home is repaired.
 *
 * Warnings go to standard error unless a handler is set; NULL goes back to that. A new handler is
 * told at once of what opening the client found. Later it is called by whichever thread finds
 * something, one at a time, and must not use the client. */
typedef void tc_warning_handler(void *context, tc_cause cause, const char *message);
TC_API void tc_client_set_warning_handler(tc_client *client, tc_warning_handler *handler,
                                          void *context);

/* Accepts what a damaged home has lost, which ends the warnings. It keeps the contacts and declined
 * owners that can be read, and drops damaged copies of definitions. If it dropped any, or the home
 * has lost versions, it reads every stream, and trusts the server for whatever the home can no
 * longer check. It gives up a cohort whose keys are damaged; one that has only lost the record of a
 * contribution can publish again. So call it only when a person has decided to.
 *
 * `visit`, which may be NULL, gets lines of text on what was done, unless that is nothing.
 * TC_ERR_VERIFY if the home still shows a rollback: recover, and call it again. */
TC_API TC_MUST_CHECK tc_status tc_client_repair_home(
    tc_client *client, void (*visit)(void *context, const char *report), void *context);

/* Trusts the certificate authorities in this PEM file, and no others. The default is the file
 * $TIMECRYPT_CA, else ca.pem in the home if there is one.
 *
 * With an authority, every connection uses TLS. Without one, a connection beyond loopback uses TLS
 * with the system's roots, and one on loopback is plaintext. */
TC_API TC_MUST_CHECK tc_status tc_client_set_ca(tc_client *client, const char *path);

/* Makes TLS certificates for a small deployment. Each of `servers` is HOST[,HOST...]: the DNS names
 * and IP addresses of one server, which gets HOST.pem and HOST.key after the first of them.
 * The authority is ca.pem and ca.key, made if the directory has none. A key is never overwritten:
 * a server that has one gets a fresh certificate for it. */
TC_API TC_MUST_CHECK tc_status tc_certificates_make(const char *directory,
                                                    const char *const *servers, size_t count);

/* How long a call waits and retries without progress before TC_ERR_UNAVAILABLE; 15 s by default,
 * and for 0. A client that has never reached a server gives up on refused connections after a
 * second. */
TC_API void tc_client_set_timeout(tc_client *client, uint32_t timeout_ms);

/* TC_OK when the service accepts writes; with `strict`, when every copy is in sync as well. */
TC_API TC_MUST_CHECK tc_status tc_client_check(tc_client *client, bool strict);

/* Makes a token for calling the gRPC API directly, at the first of the client's servers. It is a
 * secret: for ten minutes its holder can call as this identity, though it opens no data. No server
 * is involved. TC_ERR_LIMIT if it needs more than `capacity` bytes, which is 184 at present. */
TC_API TC_MUST_CHECK tc_status tc_client_token(tc_client *client, size_t capacity, char *token);

/* Drops what the home remembers of a stream, so that an older or missing one is accepted.
 * This gives up the protection against rollback for that stream, once, and any revocation that the
 * server has lost. After a restore from a backup, use tc_client_recover instead. */
TC_API TC_MUST_CHECK tc_status tc_client_forget(tc_client *client, const char *name);

typedef enum tc_recovery {
    TC_RECOVERY_UNCHANGED = 0, /* the server has all that this home has seen */
    TC_RECOVERY_UNSEEN = 1,    /* this home has never seen it, and changed nothing */
    TC_RECOVERY_REKEYED = 2,   /* it has a new key generation, and revocations are reapplied */
    TC_RECOVERY_DELETED = 3,   /* it had been deleted, and is deleted again */
    TC_RECOVERY_GONE = 4,      /* the backup does not have it, or it is a broken table */
    TC_RECOVERY_ACCEPTED = 5,  /* another's stream, taken as it is */
    TC_RECOVERY_FAILED = 6,    /* it is still refused */
} tc_recovery;

/* Accepts that the server was restored from a backup, for one stream, or with NULL for all.
 *
 * An own stream that was rolled back first gets a new key generation, and keeps only the grants
 * that this home last saw in force. Another's is just accepted; but for a writer it is
 * TC_ERR_VERIFY while the server has keys that this home saw retired, until the owner has
 * recovered.
 *
 * `visit`, which may be NULL, gets lines of text on what each stream lost and what was done. It
 * must not use the client. It is called just before the home accepts, and again if that fails.
 * A stream that fails does not hold up the others, and stays refused: calling again is safe.
 * Returns the first failure. Close the stream's handles, and open it again afterwards. */
TC_API TC_MUST_CHECK tc_status tc_client_recover(tc_client *client, const char *name,
                                                 void (*visit)(void *context, const char *name,
                                                               tc_recovery outcome,
                                                               const char *report),
                                                 void *context);

/* Encrypts and authenticates the caller's own bytes, such as a queue on disk, so that only this
 * identity can open them. No server is involved. `purpose` is not stored, and must be the same to
 * open them. `sealed` needs room for len + TC_SEALED_OVERHEAD bytes, in every release. */
#define TC_SEALED_OVERHEAD 33
TC_API TC_MUST_CHECK tc_status tc_client_seal(tc_client *client, const char *purpose,
                                              const void *plain, size_t len, void *sealed);

/* `plain` needs room for len - TC_SEALED_OVERHEAD bytes. TC_ERR_VERIFY if they were altered. */
TC_API TC_MUST_CHECK tc_status tc_client_unseal(tc_client *client, const char *purpose,
                                                const void *sealed, size_t len, void *plain);

TC_API void tc_client_close(tc_client *client);

#ifdef __cplusplus
}
#endif

#endif
