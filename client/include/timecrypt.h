/* libtimecrypt: the client of TimeCrypt, an end-to-end encrypted time-series store.
 *
 * Keys stay in this library. It encrypts what is written and verifies all that is read.
 *
 * Conventions
 *   - Arguments go handle, inputs, outputs. Strings are UTF-8 and end in NUL.
 *   - A function that fails returns a status other than TC_OK and leaves a message for
 *     tc_last_error(). Handles that it would have returned are NULL.
 *   - Times are nanoseconds since 1970-01-01T00:00:00Z. Ranges are half-open: [from, to).
 *   - Every *_free and *_close function accepts NULL.
 *   - Inputs are copied, so the caller's strings and arrays need not outlive a call. What a visitor
 *     is given lasts only until it returns. It may use that, but not the handle being visited.
 *   - An index must be below its count, or the program aborts, unless a function says otherwise.
 *   - Threads may share a tc_client, a tc_stream and a tc_zone. Any other handle belongs to one
 *     thread at a time, and a tc_column to its writer's. Free a handle before those it was made
 *     from; but a writer, a query and a scan keep their own hold on a stream.
 *   - Handles do not survive fork().
 *   - Calls need the default rounding mode for doubles, to nearest.
 *
 * Compatibility
 *   A program built on this header builds, links and runs on every later release. Those may add
 *   functions and values of enums, so treat an unknown status as a failure, and never index an
 * array by an enum unchecked. Messages, reports, descriptions and disclosures are for people, and
 * their wording changes. Names that start with tc_ or TC_ are reserved.
 */
#ifndef TIMECRYPT_H
#define TIMECRYPT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define TC_API __attribute__((visibility("default")))
#define TC_MUST_CHECK __attribute__((warn_unused_result))
#else
#define TC_API
#define TC_MUST_CHECK
#endif

#define TC_VERSION "0.1.0"

/* ---- Errors ---------------------------------------------------------------------------------- */

typedef enum tc_status {
    TC_OK = 0,
    TC_ERR_INVALID = 1,     /* a bad argument or bad input */
    TC_ERR_LIMIT = 2,       /* past a stated limit */
    TC_ERR_NOT_FOUND = 3,   /* no such stream for this caller */
    TC_ERR_DENIED = 4,      /* not permitted */
    TC_ERR_VERIFY = 5,      /* the server's answer was altered, incomplete or rolled back */
    TC_ERR_UNAVAILABLE = 6, /* no answer in time; trying again may work */
    TC_ERR_NO_SPACE = 7,    /* the server's disk is full; trying again may work */
    TC_ERR_EXISTS = 8,      /* it would overwrite something */
    TC_ERR_CONFLICT = 9,    /* another writer came first; the SDK retries these itself */
    TC_ERR_FORMAT = 10,     /* it needs a newer release, and was left as it is */
    TC_ERR_IO = 11,         /* a file could not be read or written */
    TC_ERR_MEMORY = 12,
    TC_ERR_INCOMPLETE = 13, /* the answer needs data that has decayed, or is not yet published */
} tc_status;

/* The cause of this thread's latest failure. Any later call may replace it, except *_free and
 * *_close. */
TC_API const char *tc_last_error(void);

/* The release of the library in use, as TC_VERSION is that of the header. */
TC_API const char *tc_version(void);

/* ---- Values, statistics and time ------------------------------------------------------------- */

typedef enum tc_type {
    TC_TYPE_NONE = 0, /* no value: an undefined statistic */
    TC_TYPE_INT = 1,
    TC_TYPE_DOUBLE = 2,
} tc_type;

typedef struct tc_value {
    tc_type type;
    union {
        int64_t i;
        double d;
    } as;
} tc_value;

/* As the ends of a range these mean "unbounded". No point can lie at TC_TIME_MAX. */
#define TC_TIME_MIN INT64_MIN
#define TC_TIME_MAX INT64_MAX

/* Room for any time or number that the library prints, with its NUL. */
#define TC_TEXT_BYTES 80

/* The shortest text that reads back as the same value. A double always has a point or an
 * exponent; TC_TYPE_NONE is the empty string. Returns the length. Ignores the locale. */
TC_API size_t tc_value_format(tc_value value, char text[TC_TEXT_BYTES]);

typedef enum tc_stat {
    TC_STAT_COUNT = 0,
    TC_STAT_SUM = 1,
    TC_STAT_MEAN = 2,
    TC_STAT_MIN = 3,
    TC_STAT_MAX = 4,
    TC_STAT_FIRST = 5,
    TC_STAT_LAST = 6,
    TC_STAT_VARIANCE = 7, /* of a sample */
    TC_STAT_STDDEV = 8,
    TC_STAT_VARIANCE_POP = 9, /* of the population */
    TC_STAT_STDDEV_POP = 10,
    TC_STAT_SLOPE = 11,     /* of the least-squares line, per second */
    TC_STAT_INTERCEPT = 12, /* that line's value at the bucket's start */
    /* These two also use the nearest points outside the range, where the caller may read them. */
    TC_STAT_TIME_MEAN = 13, /* each value holds until the next point */
    TC_STAT_INCREASE = 14,  /* of a counter; a fall below 90% is a reset */
} tc_stat;

/* "count", "variance_pop" and so on; NULL past the last statistic. */
TC_API const char *tc_stat_name(tc_stat stat);

typedef struct tc_zone tc_zone;

/* Loads "UTC", an offset such as "+05:30", or an IANA zone from $TZDIR or /usr/share/zoneinfo. */
TC_API TC_MUST_CHECK tc_status tc_zone_load(const char *name, tc_zone **zone);
TC_API const char *tc_zone_name(const tc_zone *zone);
TC_API void tc_zone_free(tc_zone *zone);

/* Reads RFC 3339, a date, a date and time without an offset, "now", or an elapsed time from now
 * such as "-7d". Times without an offset are read in `zone`; a repeated one is the earlier. */
TC_API TC_MUST_CHECK tc_status tc_time_parse(const tc_zone *zone, const char *text,
                                             int64_t *time_ns);

/* Prints RFC 3339 with the zone's offset, and returns the length. */
TC_API size_t tc_time_format(const tc_zone *zone, int64_t time_ns, char text[TC_TEXT_BYTES]);

/* ---- Identity -------------------------------------------------------------------------------- */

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
 * it is sound. Replaces only a file with the same public id; otherwise TC_ERR_EXISTS. */
TC_API TC_MUST_CHECK tc_status tc_identity_restore(tc_identity *identity, const char *home);

/* The public id, which is safe to show to anyone. */
TC_API const char *tc_identity_id(const tc_identity *identity);

/* The one file to back up. */
TC_API const char *tc_identity_path(const tc_identity *identity);

/* Wipes the keys from memory. */
TC_API void tc_identity_free(tc_identity *identity);

/* ---- Client ---------------------------------------------------------------------------------- */

typedef struct tc_client tc_client;

/* `servers` is HOST:PORT[,HOST:PORT...]. NULL means $TIMECRYPT_SERVER, else 127.0.0.1:7410.
 * Connects on first use. A client without an identity can only check the service. */
TC_API TC_MUST_CHECK tc_status tc_client_open(const tc_identity *identity, const char *servers,
                                              tc_client **client);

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
    TC_RECOVERY_GONE = 4,      /* the backup does not have it */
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

/* ---- Streams --------------------------------------------------------------------------------- */

/* A name is NAME[,KEY=VALUE...], at most 4096 bytes. A backslash escapes comma, equals, space,
 * slash, asterisk and itself. The order of labels does not matter. A stream that someone else
 * has shared is OWNER/NAME, where OWNER is their id or a contact's name. Names that start with
 * ".timecrypt" are reserved: they cannot be created, and only a pattern that spells that out lists
 * them. */
typedef struct tc_stream tc_stream;
typedef struct tc_stream_options tc_stream_options;

/* Opens a stream that exists; otherwise TC_ERR_NOT_FOUND. */
TC_API TC_MUST_CHECK tc_status tc_stream_open(tc_client *client, const char *name,
                                              tc_stream **stream);

/* Opens a stream, creating it if need be. NULL `options` mean windows of 1h in UTC. Options apply
 * to a new stream only: an existing one keeps its own. */
TC_API TC_MUST_CHECK tc_status tc_stream_create(tc_client *client, const char *name,
                                                const tc_stream_options *options,
                                                tc_stream **stream);

/* The same for many streams, in few round trips. tc_stream_open_many sets streams[i] to NULL for
 * each that does not exist. `options` is NULL or has `count` entries. */
TC_API TC_MUST_CHECK tc_status tc_stream_open_many(tc_client *client, const char *const *names,
                                                   size_t count, tc_stream **streams);
TC_API TC_MUST_CHECK tc_status tc_stream_create_many(tc_client *client, const char *const *names,
                                                     const tc_stream_options *const *options,
                                                     size_t count, tc_stream **streams);

/* Returns the same handle, which now needs one more tc_stream_close. */
TC_API tc_stream *tc_stream_retain(tc_stream *stream);
TC_API void tc_stream_close(tc_stream *stream);

TC_API TC_MUST_CHECK tc_status tc_stream_options_new(tc_stream_options **options);

/* The time that one encrypted record spans, such as "10s", "1h", "1d" or "1mo"; at least "1ms".
 * Aim for 1,000 to 4,000 points of a column. A window holds at most 4,194,304 points in all. */
TC_API TC_MUST_CHECK tc_status tc_stream_options_set_window(tc_stream_options *options,
                                                            const char *window);

/* The zone whose days and months the stream follows. Its rules are copied into the stream. */
TC_API TC_MUST_CHECK tc_status tc_stream_options_set_zone(tc_stream_options *options,
                                                          const char *zone);
/* Puts a border at the start of each such period, at least a window long. Grants on both sides of
 * a border do not reveal the total between them. A sum costs two more keys for each border. */
TC_API TC_MUST_CHECK tc_status tc_stream_options_set_epoch(tc_stream_options *options,
                                                           const char *epoch);

/* As tc_stream_set_retention. */
TC_API TC_MUST_CHECK tc_status tc_stream_options_set_retention(tc_stream_options *options,
                                                               const char *points,
                                                               const char *windows);
/* 2, or 1 for a stream that release 0.1.0 must be able to read. The default is
 * $TIMECRYPT_STREAM_FORMAT, else 2. A name that has had format 2 keeps it. */
TC_API TC_MUST_CHECK tc_status tc_stream_options_set_format(tc_stream_options *options,
                                                            uint32_t format);
TC_API void tc_stream_options_free(tc_stream_options *options);

/* These describe the stream as this handle last saw it. What they return lives as long as it. */
TC_API const char *tc_stream_name(tc_stream *stream);
TC_API const char *tc_stream_window(tc_stream *stream);
TC_API const char *tc_stream_epoch(tc_stream *stream); /* empty for none */
TC_API const tc_zone *tc_stream_zone(tc_stream *stream);
TC_API size_t tc_stream_column_count(tc_stream *stream);
TC_API const char *tc_stream_column_name(tc_stream *stream, size_t index);
TC_API uint32_t tc_stream_format(tc_stream *stream);

/* Whether its owner is neither the caller nor a contact. Anyone can share a stream with anyone. */
TC_API bool tc_stream_is_from_stranger(tc_stream *stream);

typedef enum tc_access {
    TC_ACCESS_OWNER = 0,
    TC_ACCESS_WRITER = 1,
    TC_ACCESS_READER = 2,
    TC_ACCESS_RELAY = 3,
    TC_ACCESS_NONE = 4, /* only for a signer who can no longer write */
} tc_access;

TC_API tc_access tc_stream_access(tc_stream *stream);

/* What the server and the gRPC API call the stream. */
#define TC_STREAM_ID_BYTES 16
TC_API void tc_stream_copy_id(tc_stream *stream, uint8_t id[TC_STREAM_ID_BYTES]);

/* Finds the range from the first point that the caller may read to just after the last; from == to
 * if there is none. Where only a view can be read, it counts whole buckets. */
TC_API TC_MUST_CHECK tc_status tc_stream_extent(tc_stream *stream, int64_t *from_ns,
                                                int64_t *to_ns);

/* Durably deletes every column's points in a range. */
TC_API TC_MUST_CHECK tc_status tc_stream_delete_range(tc_stream *stream, int64_t from_ns,
                                                      int64_t to_ns);

/* Durably deletes the stream. Its name can be used again. Close the handle afterwards. */
TC_API TC_MUST_CHECK tc_status tc_stream_delete(tc_stream *stream);

/* Durably takes a stream to format 2, which release 0.1.0 cannot read, and in which a relay can
 * only add frames. It adds a tag to every record, and encrypts nothing again. Only an owner may. If
 * it fails, calling again finishes the work. */
TC_API TC_MUST_CHECK tc_status tc_stream_upgrade(tc_stream *stream);

/* A stream is *broken* if someone who may commit to it has committed an unsound manifest. Opening,
 * reading and writing it are TC_ERR_VERIFY. Its owner can still revoke, delete and repair it,
 * through a handle from a list or from this. Such a handle shows no columns. */
TC_API TC_MUST_CHECK tc_status tc_stream_open_even_broken(tc_client *client, const char *name,
                                                          tc_stream **stream);

/* TC_ERR_VERIFY if the handle last found the stream broken. No server is involved. */
TC_API TC_MUST_CHECK tc_status tc_stream_check(tc_stream *stream);

/* Returns a broken stream to its last sound state. Then it reads all of any stream, and durably
 * drops each window that no writer made or that the server has lost. `visit`, which may be NULL,
 * gets lines of text on what was done, unless that is nothing. Only an owner may. Calling again is
 * safe. */
TC_API TC_MUST_CHECK tc_status tc_stream_repair(tc_stream *stream,
                                                void (*visit)(void *context, const char *report),
                                                void *context);

/* Signs one line of text that says what this home has seen of a stream, now. It is no secret. */
#define TC_CHECKPOINT_BYTES 512
TC_API TC_MUST_CHECK tc_status tc_stream_checkpoint(tc_stream *stream,
                                                    char text[TC_CHECKPOINT_BYTES]);

/* TC_ERR_VERIFY unless the server proves that another's checkpoint is in the history that this home
 * is shown. Gives the version that it names, and who signed it: a contact's name, or the id. */
TC_API TC_MUST_CHECK tc_status tc_stream_check_checkpoint(tc_stream *stream, const char *text,
                                                          uint64_t *version,
                                                          char signer[TC_TEXT_BYTES]);

typedef struct tc_stream_list tc_stream_list;

/* Opens the streams whose names match `pattern`, sorted by name. An unescaped asterisk matches
 * any text, and NULL matches all. Only an asterisk matches an owner who is not a contact, unless
 * the pattern starts with that whole id and a slash. The list owns the handles, broken ones
 * included.
 *
 * TC_ERR_VERIFY if the server's answer is refused for a stream that could match, and that is the
 * caller's own, a named owner's, or a contact's that this home has seen. Others are left out. */
TC_API TC_MUST_CHECK tc_status tc_stream_list_open(tc_client *client, const char *pattern,
                                                   tc_stream_list **list);

/* The same for a list that is only shown: it leaves out contacts' streams too. */
TC_API TC_MUST_CHECK tc_status tc_stream_list_open_available(tc_client *client, const char *pattern,
                                                             tc_stream_list **list);

/* The streams that were left out, each as a line of text. An index past the last gives "". */
TC_API size_t tc_stream_list_refusal_count(const tc_stream_list *list);
TC_API const char *tc_stream_list_refusal(const tc_stream_list *list, size_t index);

/* Lists all streams, bringing these handles up to date and using them instead of new ones. That is
 * much cheaper for streams that have not changed. Another's stream that fails to verify is left
 * out, so that nobody can spoil the list by sharing; tc_stream_list_check tells of it. */
TC_API TC_MUST_CHECK tc_status tc_stream_list_reopen(tc_client *client, tc_stream *const *known,
                                                     size_t known_count, tc_stream_list **list);

/* TC_ERR_VERIFY if a stream of this owner, an id or a contact, was left out. TC_ERR_INVALID unless
 * that is how the list's names spell the owner. */
TC_API TC_MUST_CHECK tc_status tc_stream_list_check(const tc_stream_list *list, const char *owner);
TC_API size_t tc_stream_list_count(const tc_stream_list *list);
TC_API tc_stream *tc_stream_list_get(const tc_stream_list *list, size_t index);
TC_API void tc_stream_list_close(tc_stream_list *list);

/* ---- Sharing --------------------------------------------------------------------------------- */

/* Names an id in this home, for use as a reader or an owner. A name has 1 to 64 letters, digits or
 * any of "._@-". TC_ERR_EXISTS if it stands for another id; a NULL id removes it. */
TC_API TC_MUST_CHECK tc_status tc_client_set_contact(tc_client *client, const char *name,
                                                     const char *id);

/* Calls `visit` for each contact, in the order in which they were added. */
TC_API TC_MUST_CHECK tc_status tc_client_each_contact(tc_client *client,
                                                      void (*visit)(void *context, const char *name,
                                                                    const char *id),
                                                      void *context);

/* Hides from this home all that an owner, an id or a contact, shares now or later; or with false
 * shows it again. The owner is not told. */
TC_API TC_MUST_CHECK tc_status tc_client_set_declined(tc_client *client, const char *owner,
                                                      bool declined);
TC_API TC_MUST_CHECK tc_status tc_client_each_declined(tc_client *client,
                                                       void (*visit)(void *context, const char *id),
                                                       void *context);

typedef enum tc_grant_kind {
    TC_GRANT_RANGE = 0,      /* every point in a range */
    TC_GRANT_RESOLUTION = 1, /* some statistics of some columns, for each bucket in a range */
    TC_GRANT_WRITE = 2,      /* reading, writing and deleting all points */
    TC_GRANT_RELAY = 3,      /* committing devices' frames, with no key to any data */
} tc_grant_kind;

typedef struct tc_grant tc_grant;

/* It covers all time, the future included, until it is given a range. */
TC_API TC_MUST_CHECK tc_status tc_grant_new(tc_grant_kind kind, tc_grant **grant);

/* Ends must lie on the borders of windows, or of a resolution's buckets. TC_TIME_MIN, TC_TIME_MAX
 * and NULL leave an end open. Texts are read in `zone`, or for NULL in the stream's; "now" and
 * times such as "-7d" are rounded inward. */
TC_API TC_MUST_CHECK tc_status tc_grant_set_range(tc_grant *grant, int64_t from_ns, int64_t to_ns);
TC_API TC_MUST_CHECK tc_status tc_grant_set_range_text(tc_grant *grant, const char *from,
                                                       const char *to, const char *zone);

/* A resolution grant needs a bucket length such as "1d". It has count, sum and mean of every
 * column, present and future, unless statistics or columns are added. */
TC_API TC_MUST_CHECK tc_status tc_grant_set_resolution(tc_grant *grant, const char *length);
TC_API TC_MUST_CHECK tc_status tc_grant_add_column(tc_grant *grant, const char *name);
TC_API TC_MUST_CHECK tc_status tc_grant_add_stat(tc_grant *grant, tc_stat stat);

/* Durably adds the grant to those that the reader, an id or a contact, has. Only an owner may.
 * A new resolution is filled from the data before this returns. A stream has at most 1024 grants.
 * A relay grant also does what tc_stream_upgrade does. */
TC_API TC_MUST_CHECK tc_status tc_stream_grant(tc_stream *stream, const char *reader,
                                               tc_grant *grant);

/* After tc_stream_grant, as lines of text: all that it disclosed; and what the reader's grants,
 * revoked ones included, reveal together beyond what each says, which is usually nothing. */
TC_API const char *tc_grant_disclosure(const tc_grant *grant);
TC_API const char *tc_grant_warnings(const tc_grant *grant);
TC_API void tc_grant_free(tc_grant *grant);

/* Ends all of a reader's grants, and starts a new key generation: their keys open nothing that is
 * written afterwards. What they could already open, they still can, given the ciphertext.
 * If the handle has found the stream broken, that also returns to its last sound state, if it has
 * one; repair it afterwards. So where this call is the first to find that, call it again. */
TC_API TC_MUST_CHECK tc_status tc_stream_revoke(tc_stream *stream, const char *reader);

/* A grant that is in force. */
typedef struct tc_permit tc_permit;
typedef void tc_permit_visitor(void *context, const tc_permit *permit);

/* Calls `visit` for each of everyone's grants, as the handle last saw them. */
TC_API TC_MUST_CHECK tc_status tc_stream_each_grant(tc_stream *stream, tc_permit_visitor *visit,
                                                    void *context);

/* The same for what the caller may read. An owner or a writer has one write permit, for everything;
 * a reader has one for each grant. */
TC_API void tc_stream_each_permit(tc_stream *stream, tc_permit_visitor *visit, void *context);

TC_API tc_grant_kind tc_permit_kind(const tc_permit *permit);
TC_API const char *tc_permit_holder_id(const tc_permit *permit);
TC_API const char *tc_permit_holder(const tc_permit *permit); /* a contact's name, or the id */
TC_API const char *tc_permit_description(const tc_permit *permit);

/* The length of its buckets, such as "1d"; empty if it covers single points. */
TC_API const char *tc_permit_resolution(const tc_permit *permit);
TC_API bool tc_permit_has_column(const tc_permit *permit, const char *name);
TC_API bool tc_permit_has_stat(const tc_permit *permit, tc_stat stat);

/* Narrows a range to the part that it covers, in whole buckets; from == to if there is none. */
TC_API void tc_permit_clip(const tc_permit *permit, int64_t *from_ns, int64_t *to_ns);

/* ---- Digests and decay ----------------------------------------------------------------------- */

/* These have the server keep further sums for some columns, or with a count of 0 for every column,
 * present and future. Existing data is filled in. Only an owner may.
 *
 * Regression sums make slopes as cheap as means. A histogram has 1 to 128 equal bins over
 * [low, high), and one for each side beyond; a column uses the one that was added last. */
TC_API TC_MUST_CHECK tc_status tc_stream_add_regression(tc_stream *stream,
                                                        const char *const *columns,
                                                        size_t column_count);
TC_API TC_MUST_CHECK tc_status tc_stream_add_histogram(tc_stream *stream,
                                                       const char *const *columns,
                                                       size_t column_count, double low, double high,
                                                       uint32_t bins);

/* How long to keep points, and the statistics of windows, such as "30d"; NULL or "" is for ever,
 * and points cannot outlast windows. Views are always kept. Only an owner may set it, and nothing
 * is deleted before tc_stream_decay. */
TC_API TC_MUST_CHECK tc_status tc_stream_set_retention(tc_stream *stream, const char *points,
                                                       const char *windows);

/* As the handle last saw it; empty for "for ever". */
TC_API const char *tc_stream_points_retention(tc_stream *stream);
TC_API const char *tc_stream_windows_retention(tc_stream *stream);

/* Deletes what is past its retention, and has the server free the space. Afterwards that time
 * cannot be written to. An owner or a writer may. */
TC_API TC_MUST_CHECK tc_status tc_stream_decay(tc_stream *stream);

/* The times before which points, and windows, have decayed; TC_TIME_MIN for none. */
TC_API void tc_stream_decayed(tc_stream *stream, int64_t *points_ns, int64_t *windows_ns);

/* The earliest time that decay has left open to writes; TC_TIME_MIN if nothing has decayed. */
TC_API int64_t tc_stream_writable_from(tc_stream *stream);

/* ---- Attestation ----------------------------------------------------------------------------- */

/* A reader's keys, with the server's help, can forge answers for other readers. In an attested
 * stream the writers also sign each window's points, and an audit checks everything else against
 * those. */
typedef enum tc_attestation {
    TC_ATTESTATION_NONE = 0,
    TC_ATTESTATION_ED25519 = 1,
    TC_ATTESTATION_LMS = 2, /* hash-based, compatible with RFC 8554 */
} tc_attestation;

TC_API TC_MUST_CHECK tc_status tc_stream_options_set_attestation(tc_stream_options *options,
                                                                 tc_attestation scheme);

/* As the handle last saw it. */
TC_API tc_attestation tc_stream_attestation(tc_stream *stream);

/* Has every writer sign from now on, and signs the stored windows that have no valid signature,
 * after checking that a writer made them. `signed_windows`, which may be NULL, gets their number.
 * Only an owner may change the scheme, and never back to none; a writer may call this with the
 * stream's scheme. If it fails, calling again finishes the work. */
TC_API TC_MUST_CHECK tc_status tc_stream_set_attestation(tc_stream *stream, tc_attestation scheme,
                                                         uint64_t *signed_windows);

typedef struct tc_audit tc_audit;

/* Reads the windows that a range touches, in one version of the stream. Checks their points against
 * the signatures, and against the points their digests and summaries, the index's sums, and the
 * published buckets that lie inside. Open ends stop where the points that may be read do.
 *
 * TC_ERR_VERIFY, naming the time, for anything altered or unsigned. TC_ERR_INVALID if the stream is
 * not attested, and TC_ERR_INCOMPLETE for a given start whose points have decayed. */
TC_API TC_MUST_CHECK tc_status tc_stream_audit(tc_stream *stream, int64_t from_ns, int64_t to_ns,
                                               tc_audit **audit);

/* What passed: signed windows, buckets of views, and points in the range. Of the points, some may
 * be in the window that is still open, for which the signed manifest vouches. */
TC_API uint64_t tc_audit_windows(const tc_audit *audit);
TC_API uint64_t tc_audit_buckets(const tc_audit *audit);
TC_API uint64_t tc_audit_points(const tc_audit *audit);
TC_API uint64_t tc_audit_open_points(const tc_audit *audit);

/* If decay cut an open start short, the time before which nothing was checked; else TC_TIME_MIN. */
TC_API int64_t tc_audit_decayed_before(const tc_audit *audit);

/* Calls `visit` for each signer and scheme. `signer` is a contact's name where there is one, and
 * `access` is TC_ACCESS_NONE for one whose write grant has since been revoked. */
TC_API void tc_audit_each_signer(const tc_audit *audit,
                                 void (*visit)(void *context, const char *signer, tc_access access,
                                               tc_attestation scheme, uint64_t windows),
                                 void *context);

/* Calls `visit` with each column's count and sum in the range, from the signed points. The sum is
 * exact, in decimal, and empty for no points. */
TC_API void tc_audit_each_column(const tc_audit *audit,
                                 void (*visit)(void *context, const char *name, uint64_t count,
                                               const char *sum),
                                 void *context);
TC_API void tc_audit_free(tc_audit *audit);

/* ---- Writing --------------------------------------------------------------------------------- */

/* A writer queues points for any number of streams, in any order of time. A point replaces what
 * is stored at the same time in the same column. */
typedef struct tc_writer tc_writer;
typedef struct tc_column tc_column;

TC_API TC_MUST_CHECK tc_status tc_writer_new(tc_client *client, tc_writer **writer);

/* How many points may be queued before an append writes them out; 1,048,576 by default, and for 0.
 * A queued point takes 17 bytes, and the queues' spare room at most three times that. */
TC_API void tc_writer_set_queue_limit(tc_writer *writer, size_t points);

/* Keeps all the points that share a time and a column, instead of the last. Append them one after
 * another, with no flush between: together they replace what was stored at that time. */
TC_API void tc_writer_set_keep_duplicates(tc_writer *writer, bool keep);

/* For loading files: compares every point with what is stored, so that the counts are exact.
 * Without it, a flush into the newest window is a cheap append and its points count as added. */
TC_API void tc_writer_set_bulk(tc_writer *writer, bool bulk);

/* Names a column to append to; the stream gains it with its first point. A name has 1 to 1024
 * bytes, and a stream at most 4096 columns. The writer owns the handle. */
TC_API TC_MUST_CHECK tc_status tc_writer_column(tc_writer *writer, tc_stream *stream,
                                                const char *name, tc_column **column);

/* Queue points. With a full queue they first write it out, and fail as tc_writer_flush does;
 * none of the call's points is then queued. */
TC_API TC_MUST_CHECK tc_status tc_column_append(tc_column *column, int64_t time_ns, double value);
TC_API TC_MUST_CHECK tc_status tc_column_append_int(tc_column *column, int64_t time_ns,
                                                    int64_t value);
TC_API TC_MUST_CHECK tc_status tc_column_append_many(tc_column *column, const int64_t *times_ns,
                                                     const double *values, size_t count);

/* Waits until every point appended so far is durable. A `timeout_ms` of 0 means the client's.
 *
 * On failure the points that are not known to be stored stay queued, and some may already be
 * stored: flushing again is safe. A flush is atomic for each window, not as a whole. */
TC_API TC_MUST_CHECK tc_status tc_writer_flush(tc_writer *writer, uint32_t timeout_ms);

/* Flushes, then declares the data complete: every day or month that has ended by the clock is
 * published to the streams' views. The writer stays usable. */
TC_API TC_MUST_CHECK tc_status tc_writer_finish(tc_writer *writer, uint32_t timeout_ms);

/* After a failed flush: why this stream's points are still queued, with a message for
 * tc_last_error(); TC_OK if none are. One stream's failure does not hold up the others. */
TC_API TC_MUST_CHECK tc_status tc_writer_check(tc_writer *writer, tc_stream *stream);

/* Drops the points queued for one stream, such as one that keeps failing. */
TC_API void tc_writer_discard(tc_writer *writer, tc_stream *stream);

/* What became of the points written so far. */
TC_API uint64_t tc_writer_added(const tc_writer *writer);
TC_API uint64_t tc_writer_changed(const tc_writer *writer);
TC_API uint64_t tc_writer_unchanged(const tc_writer *writer);

/* Discards whatever has not been flushed. */
TC_API void tc_writer_free(tc_writer *writer);

/* ---- Devices --------------------------------------------------------------------------------- */

/* A device (timecrypt_device.h) writes one stream, whose windows have a fixed length and which has
 * no epochs. Its columns are the stream's first. */
typedef struct tc_provision tc_provision;

TC_API TC_MUST_CHECK tc_status tc_provision_new(tc_provision **provision);

/* At most 16, each with 0 to 9 decimals. One with none holds integers. */
TC_API TC_MUST_CHECK tc_status tc_provision_add_column(tc_provision *provision, const char *name,
                                                       uint32_t decimals);

/* For an attested stream: how many windows one signature covers, 1 to 64; 1 by default. */
TC_API TC_MUST_CHECK tc_status tc_provision_set_batch(tc_provision *provision, uint32_t windows);

/* For one attested with LMS: a key for 2^height signatures (5, 10 or 15), its Winternitz width (1,
 * 2, 4 or 8), and room for some coupons that keep every stride-th value of a chain. The defaults
 * are 10, 4, 1 and 4. */
TC_API TC_MUST_CHECK tc_status tc_provision_set_coupons(tc_provision *provision, uint32_t height,
                                                        uint32_t width, uint32_t stride,
                                                        uint32_t coupons);

/* Gives a new identity a write grant, and durably writes its flash image, which is secret, to a new
 * file. Only an owner may. After any revocation on the stream its frames are held. */
TC_API TC_MUST_CHECK tc_status tc_stream_provision(tc_stream *stream, tc_provision *provision,
                                                   const char *path);

/* Afterwards: the device's id, and the size of its image. */
TC_API const char *tc_provision_id(const tc_provision *provision);
TC_API size_t tc_provision_image_bytes(const tc_provision *provision);
TC_API void tc_provision_free(tc_provision *provision);

typedef enum tc_frame_fate {
    TC_FRAME_STORED = 0,   /* durably */
    TC_FRAME_REPEATED = 1, /* it adds nothing */
    TC_FRAME_HELD = 2,     /* keep it, as for an unknown fate: it may be stored later */
    TC_FRAME_INVALID = 3,  /* it is damaged or forged */
} tc_frame_fate;

typedef void tc_frame_visitor(void *context, size_t index, tc_frame_fate fate, const char *why);

/* A relay commits frames to any streams for which the identity is a relay, a writer or the owner.
 */
typedef struct tc_relay tc_relay;

TC_API TC_MUST_CHECK tc_status tc_relay_new(tc_client *client, tc_relay **relay);

/* Has a writer store frames with keys from before a revocation, which whoever was revoked as a
 * writer could have made. */
TC_API void tc_relay_set_old_keys(tc_relay *relay, bool accept);

/* Commits up to 65,536 frames in any order, and calls `visit` for each in turn. If the server or a
 * stream fails, those frames are held, the others go on, and it returns the failure. Sending a
 * frame again is safe. */
TC_API TC_MUST_CHECK tc_status tc_relay_send(tc_relay *relay, const void *const *frames,
                                             const size_t *lens, size_t count,
                                             tc_frame_visitor *visit, void *context);
TC_API void tc_relay_free(tc_relay *relay);

/* Publishes the views' buckets that the data has passed, which a relay has no keys to do. An owner
 * or a writer may. A flush does it by itself. */
TC_API TC_MUST_CHECK tc_status tc_stream_publish(tc_stream *stream);

/* Each version of a shared bucket shows its readers a difference. So a bucket is published again
 * for late frames once, and is then held. These count the held ones, as the handle last saw them,
 * and publish them. Only an owner may. */
TC_API uint64_t tc_stream_held_buckets(tc_stream *stream);
TC_API TC_MUST_CHECK tc_status tc_stream_publish_held(tc_stream *stream);

/* ---- Queries --------------------------------------------------------------------------------- */

typedef struct tc_query tc_query;
typedef struct tc_result tc_result;

/* By default a query has one bucket from the first point to the last, for every column, with
 * count, mean, min and max; or for as much of that as the caller's grants allow. Whatever it names
 * beyond them is TC_ERR_DENIED. It can be changed and run again. */
TC_API TC_MUST_CHECK tc_status tc_query_new(tc_client *client, tc_query **query);
TC_API TC_MUST_CHECK tc_status tc_query_add_stream(tc_query *query, tc_stream *stream);

/* Adds a stream that is left out if the query would fail with it, as a stranger's should be. It has
 * no say in the default statistics, unless all are optional. If none can answer, the query fails.
 */
TC_API TC_MUST_CHECK tc_status tc_query_add_optional_stream(tc_query *query, tc_stream *stream);

/* A stream that lacks the column has no rows for it. If all lack it, the query is invalid. */
TC_API TC_MUST_CHECK tc_status tc_query_add_column(tc_query *query, const char *name);
TC_API TC_MUST_CHECK tc_status tc_query_add_stat(tc_query *query, tc_stat stat);

/* TC_TIME_MIN and TC_TIME_MAX stand for the first and the last data. Any other end clips the
 * bucket that it cuts. */
TC_API TC_MUST_CHECK tc_status tc_query_set_range(tc_query *query, int64_t from_ns, int64_t to_ns);

/* The same with ends as tc_time_parse reads them, in the query's zone or else each stream's.
 * NULL stands for the first or the last data. */
TC_API TC_MUST_CHECK tc_status tc_query_set_range_text(tc_query *query, const char *from,
                                                       const char *to);

/* The bucket length: a number and one of ns, us, ms, s, m, h, d, w, mo, y. From d up they follow
 * the calendar, with weeks from Monday. Shorter ones are elapsed time from the midnight before
 * the range, or follow a resolution reader's buckets. NULL means one bucket. */
TC_API TC_MUST_CHECK tc_status tc_query_set_every(tc_query *query, const char *every);

/* Sets the range and the buckets at once: one between each of these times and the next. They must
 * rise, and lie strictly between TC_TIME_MIN and TC_TIME_MAX. A later range or length drops them.
 * Even a single such bucket is marked, and does not fail, if it is unpublished. */
TC_API TC_MUST_CHECK tc_status tc_query_set_borders(tc_query *query, const int64_t *borders_ns,
                                                    size_t count);

/* The zone of the buckets. NULL means each stream's own. */
TC_API TC_MUST_CHECK tc_status tc_query_set_zone(tc_query *query, const char *zone);

/* Adds a quantile, from 0 to 1, interpolated at (n - 1) * fraction. At most 64. They are exact,
 * from at most 67,108,864 points in all, unless they are set to be approximate, from histograms. */
TC_API TC_MUST_CHECK tc_status tc_query_add_quantile(tc_query *query, double fraction);
TC_API void tc_query_set_approximate(tc_query *query, bool approximate);

/* Gives each row its histogram. */
TC_API void tc_query_set_histogram(tc_query *query, bool histogram);

/* What a bucket without points shows, apart from its count. */
typedef enum tc_fill {
    TC_FILL_NONE = 0,
    TC_FILL_PREVIOUS = 1, /* the values of the last bucket with points */
    TC_FILL_LINEAR = 2,   /* between that and the next */
} tc_fill;

TC_API TC_MUST_CHECK tc_status tc_query_set_fill(tc_query *query, tc_fill fill);

/* Pools all streams' points, giving one row for each column name and bucket, under the stream name
 * "combined". Increases add up. Streams in different zones need tc_query_set_zone. */
TC_API void tc_query_set_combine(tc_query *query, bool combine);

/* Runs the query on one snapshot of each stream. A result has at most 4,194,304 rows. */
TC_API TC_MUST_CHECK tc_status tc_query_run(tc_query *query, tc_result **result);
TC_API void tc_query_free(tc_query *query);

/* One row for each stream, column and bucket, sorted in that order. `row` must be below the
 * count. What these return lives as long as the result. */
TC_API size_t tc_result_row_count(const tc_result *result);
TC_API const char *tc_result_stream(const tc_result *result, size_t row);
TC_API const char *tc_result_column(const tc_result *result, size_t row);
TC_API const tc_zone *tc_result_zone(const tc_result *result, size_t row);
/* Both are TC_TIME_MIN in the one row of a stream without points, if no range was given. */
TC_API int64_t tc_result_start(const tc_result *result, size_t row);
TC_API int64_t tc_result_end(const tc_result *result, size_t row);

/* A statistic; TC_TYPE_NONE if it is undefined or was not asked for. Min, max, first and last are
 * stored values. Sums, means and variances are the doubles nearest to the exact answer. */
TC_API tc_value tc_result_value(const tc_result *result, size_t row, tc_stat stat);

/* The same as a double; NaN for TC_TYPE_NONE. */
TC_API double tc_result_double(const tc_result *result, size_t row, tc_stat stat);

/* The same as text, in which a sum keeps all its digits. Returns the length. */
TC_API size_t tc_result_text(const tc_result *result, size_t row, tc_stat stat,
                             char text[TC_TEXT_BYTES]);

/* The time of the point that is the bucket's own first or last; TC_TIME_MAX if there is none, or
 * for any other statistic. Of combined points at one time, the greatest is both first and last. */
TC_API int64_t tc_result_time(const tc_result *result, size_t row, tc_stat stat);

/* Whether the statistic was asked for, or is one of the default ones. */
TC_API bool tc_result_has_stat(const tc_result *result, tc_stat stat);

/* The quantile that was added as number `index`, from 0; NaN if it is undefined. The true one lies
 * in [*low, *high]. Either pointer may be NULL. */
TC_API double tc_result_quantile(const tc_result *result, size_t row, size_t index, double *low,
                                 double *high);

/* A row's histogram: the count of values in [*low, *high). The outer bins reach to infinity. Either
 * pointer may be NULL. */
TC_API size_t tc_result_bin_count(const tc_result *result, size_t row);
TC_API uint64_t tc_result_bin(const tc_result *result, size_t row, size_t bin, double *low,
                              double *high);

/* Whether the bucket has data that is not yet published to a resolution reader. It then has no
 * values at all. A query of one bucket fails with TC_ERR_INCOMPLETE instead. */
TC_API bool tc_result_is_unpublished(const tc_result *result, size_t row);

/* How many points the statistics leave out: NaN, infinities and magnitudes above 2^63. */
TC_API uint64_t tc_result_left_out(const tc_result *result, size_t row);

/* The optional streams that were left out, each as a line of text. An index past the last gives "".
 */
TC_API size_t tc_result_omission_count(const tc_result *result);
TC_API const char *tc_result_omission(const tc_result *result, size_t index);

TC_API void tc_result_free(tc_result *result);

/* ---- Points ---------------------------------------------------------------------------------- */

typedef struct tc_scan tc_scan;

/* Iterates over a range in rising time, in bounded memory. With a `column_count` of 0 it reads
 * every column. Each window comes from one snapshot; later windows may show later writes. */
TC_API TC_MUST_CHECK tc_status tc_scan_open(tc_stream *stream, const char *const *columns,
                                            size_t column_count, int64_t from_ns, int64_t to_ns,
                                            tc_scan **scan);
TC_API size_t tc_scan_column_count(const tc_scan *scan);
TC_API const char *tc_scan_column_name(const tc_scan *scan, size_t index);

/* Gives the next row: one value for each column, TC_TYPE_NONE where it has no point, valid until
 * the next call. `*values` is NULL at the end. Kept duplicates come as rows with equal times. */
TC_API TC_MUST_CHECK tc_status tc_scan_next(tc_scan *scan, int64_t *time_ns,
                                            const tc_value **values);
TC_API void tc_scan_close(tc_scan *scan);

/* ---- Cohorts --------------------------------------------------------------------------------- */

/* A cohort's analyst learns statistics over all of its members together, for each bucket, and
 * nothing of any fewer. The analyst proposes it, every member joins and then publishes, and the
 * analyst queries. All of that passes through the server. */
typedef struct tc_proposal tc_proposal;
typedef struct tc_cohort tc_cohort;

/* `name`, of 1 to 64 bytes, is for people. `every` is the bucket length, and `zone` that of days
 * and months; NULL means UTC. It has count, sum and mean unless statistics are added. */
TC_API TC_MUST_CHECK tc_status tc_proposal_new(tc_client *client, const char *name,
                                               const char *every, const char *zone,
                                               tc_proposal **proposal);

/* It needs 3 to 1000 members, each an id or a contact, and 1 to 32 columns. The statistics can be
 * count, sum, mean, and either kind of variance and standard deviation. */
TC_API TC_MUST_CHECK tc_status tc_proposal_add_member(tc_proposal *proposal, const char *member);
TC_API TC_MUST_CHECK tc_status tc_proposal_add_column(tc_proposal *proposal, const char *name);
TC_API TC_MUST_CHECK tc_status tc_proposal_add_stat(tc_proposal *proposal, tc_stat stat);

/* Signs and stores the roster of a new cohort, over the 1 to 32,768 buckets that lie wholly in the
 * range. A roster never changes. Its members need only its id. */
TC_API TC_MUST_CHECK tc_status tc_proposal_send(tc_proposal *proposal, int64_t from_ns,
                                                int64_t to_ns, tc_cohort **cohort);
TC_API void tc_proposal_free(tc_proposal *proposal);

/* TC_ERR_NOT_FOUND unless the caller is its analyst or a member. The id commits to the roster. */
TC_API TC_MUST_CHECK tc_status tc_cohort_open(tc_client *client, const char *id,
                                              tc_cohort **cohort);

/* Calls `visit` for each cohort that the caller has proposed or is a member of, joined or not, by
 * name. The handle lasts only for that call. */
TC_API TC_MUST_CHECK tc_status tc_client_each_cohort(
    tc_client *client, void (*visit)(void *context, tc_cohort *cohort), void *context);

/* What these return lives as long as the handle. People are named by a contact's name where there
 * is one, and otherwise by their id. An index past the last gives the empty string, or false. */
TC_API const char *tc_cohort_id(const tc_cohort *cohort);
TC_API const char *tc_cohort_name(const tc_cohort *cohort);
TC_API const char *tc_cohort_analyst(const tc_cohort *cohort);
TC_API const char *tc_cohort_every(const tc_cohort *cohort);
TC_API const tc_zone *tc_cohort_zone(const tc_cohort *cohort);
TC_API void tc_cohort_range(const tc_cohort *cohort, int64_t *from_ns, int64_t *to_ns);
TC_API size_t tc_cohort_column_count(const tc_cohort *cohort);
TC_API const char *tc_cohort_column_name(const tc_cohort *cohort, size_t index);
TC_API size_t tc_cohort_member_count(const tc_cohort *cohort);
TC_API const char *tc_cohort_member_name(const tc_cohort *cohort, size_t index);

/* Whether a member is neither the caller nor a contact, and so could be the analyst. */
TC_API bool tc_cohort_member_is_stranger(const tc_cohort *cohort, size_t index);

typedef enum tc_cohort_role {
    TC_COHORT_ANALYST = 0,
    TC_COHORT_INVITED = 1, /* a member who has not joined from this home */
    TC_COHORT_JOINED = 2,
} tc_cohort_role;

TC_API tc_cohort_role tc_cohort_own_role(const tc_cohort *cohort);

/* Asks the server who has joined, and compares the roster with others that this home has joined. */
TC_API TC_MUST_CHECK tc_status tc_cohort_inspect(tc_cohort *cohort);

/* After tc_cohort_inspect, and until the next. The texts are lines: all that a member discloses;
 * and reasons not to join, such as strangers, or an earlier roster that differs by few members. */
TC_API bool tc_cohort_member_has_joined(const tc_cohort *cohort, size_t index);
TC_API const char *tc_cohort_disclosure(const tc_cohort *cohort);
TC_API const char *tc_cohort_warnings(const tc_cohort *cohort);

/* The fewest members that the caller will hide among; 10 by default, and at least 3. */
TC_API TC_MUST_CHECK tc_status tc_cohort_set_minimum(tc_cohort *cohort, size_t members);

/* Before joining: takes one of the cohort's columns from a column with another name. */
TC_API TC_MUST_CHECK tc_status tc_cohort_map_column(tc_cohort *cohort, const char *column,
                                                    const char *own_column);

/* Durably accepts the roster, with one of the caller's own streams. It sends no data, and calling
 * again is safe. TC_ERR_DENIED for a roster below the minimum.
 *
 * The keys are stored in this home, and are in no backup of the identity: if they are lost, the
 * cohort ends. TC_ERR_EXISTS if the caller has joined from another home, or with other data. */
TC_API TC_MUST_CHECK tc_status tc_cohort_join(tc_cohort *cohort, tc_stream *stream);

/* Sends each bucket that has ended by the clock and is complete: the stream has a later point, or
 * it ends by `complete_ns`, which may be TC_TIME_MIN. A bucket is sent once and never corrected.
 * `published_ns` gets the time up to which the server has them. Calling again is safe.
 *
 * TC_ERR_INCOMPLETE until every member has joined. TC_ERR_DENIED in a copy of the home. */
TC_API TC_MUST_CHECK tc_status tc_cohort_publish(tc_cohort *cohort, int64_t complete_ns,
                                                 int64_t *published_ns);

/* Lets a home that was moved publish again. The caller vouches that no other copy has published
 * since, or will: two values for one bucket show the analyst their difference. */
TC_API TC_MUST_CHECK tc_status tc_cohort_confirm_move(tc_cohort *cohort);

/* Runs a query that has no streams; only the analyst may. It can have columns, statistics, a range
 * and a bucket length that is made of the cohort's. By default it has all of the cohort's columns
 * and statistics, for each bucket that has ended. Only whole buckets in the range count.
 *
 * A row that lacks a member is unpublished, and has no values. A member can lie unnoticed, but a
 * total that no data could give is TC_ERR_VERIFY. */
TC_API TC_MUST_CHECK tc_status tc_cohort_query(tc_cohort *cohort, const tc_query *query,
                                               tc_result **result);

/* Whether a row of a cohort's result lacks the member with this index. */
TC_API bool tc_result_lacks_member(const tc_result *result, size_t row, size_t index);

TC_API void tc_cohort_close(tc_cohort *cohort);

#ifdef __cplusplus
}
#endif

#endif
