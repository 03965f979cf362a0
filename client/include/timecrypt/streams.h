/* Opening, listing, deleting and repairing streams.
 * timecrypt.h has the conventions. */
#ifndef TIMECRYPT_STREAMS_H
#define TIMECRYPT_STREAMS_H

#include "timecrypt/client.h"
#include "timecrypt/values.h"

#ifdef __cplusplus
extern "C" {
#endif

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

/* Chooses that for rows of so many columns at times like these, which are in order. */
TC_API void tc_stream_options_fit_window(tc_stream_options *options, const int64_t *times_ns,
                                         size_t count, size_t column_count);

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
/* Lets the stream lie in a *table*: a hidden stream that holds up to 1024 with the same settings,
 * and that is written with one commit. It suits many streams that each get a few points at a time.
 * Every call works on such a stream. One that needs it to stand alone first moves it out, with its
 * data. */
TC_API void tc_stream_options_set_in_table(tc_stream_options *options, bool in_table);

TC_API void tc_stream_options_free(tc_stream_options *options);

/* These describe the stream as this handle last saw it. What they return lives as long as it. */
TC_API const char *tc_stream_name(tc_stream *stream);
TC_API const char *tc_stream_window(tc_stream *stream);
TC_API const char *tc_stream_epoch(tc_stream *stream); /* empty for none */
TC_API const tc_zone *tc_stream_zone(tc_stream *stream);
TC_API size_t tc_stream_column_count(tc_stream *stream);
TC_API const char *tc_stream_column_name(tc_stream *stream, size_t index);
TC_API uint32_t tc_stream_format(tc_stream *stream);

/* Where the window that holds a time starts. */
TC_API int64_t tc_stream_window_start(tc_stream *stream, int64_t time_ns);

/* Whether these distinct columns could be written, as the handle last saw it. TC_ERR_DENIED unless
 * the caller may write, and TC_ERR_LIMIT unless there is room for those that it lacks. A deleted
 * column keeps its place. No server is involved. */
TC_API TC_MUST_CHECK tc_status tc_stream_check_write(tc_stream *stream, const char *const *columns,
                                                     size_t count);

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

/* For a writer whose grant starts at a time, that time. Otherwise TC_TIME_MIN. */
TC_API int64_t tc_stream_write_grant_start(tc_stream *stream);

TC_API bool tc_stream_has_column(tc_stream *stream, const char *name);

/* Whether the column's first values were booleans. A stream of format 1 does not remember. */
TC_API bool tc_stream_has_boolean_column(tc_stream *stream, const char *name);

/* Empty if it has none. */
TC_API const char *tc_stream_column_unit(tc_stream *stream, const char *name);

/* The columns with text. All other functions see only those with numbers. A name may have both. An
 * index past the last gives "". */
TC_API size_t tc_stream_text_column_count(tc_stream *stream);
TC_API const char *tc_stream_text_column_name(tc_stream *stream, size_t index);
TC_API bool tc_stream_has_text_column(tc_stream *stream, const char *name);

/* What the server and the gRPC API call the stream; or if it is in a table, that table. */
#define TC_STREAM_ID_BYTES 16
TC_API void tc_stream_copy_id(tc_stream *stream, uint8_t id[TC_STREAM_ID_BYTES]);

/* Both as the handle last saw it. A stream that was renamed counts as deleted for its old name. */
TC_API bool tc_stream_is_in_table(tc_stream *stream);
TC_API bool tc_stream_is_deleted(tc_stream *stream);

/* Durably moves a stream out of its table, if it is in one. Only an owner may. */
TC_API TC_MUST_CHECK tc_status tc_stream_stand_alone(tc_stream *stream);

/* Finishes the moves and the deletions in tables that were interrupted, or that had to wait for a
 * backup, and so frees their space. */
TC_API TC_MUST_CHECK tc_status tc_client_tidy(tc_client *client);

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

/* Durably deletes a column with all its points. Writing to it brings it back, empty. Only an owner
 * may. It does what tc_stream_upgrade does. If it fails, calling again finishes the work. */
TC_API TC_MUST_CHECK tc_status tc_stream_delete_column(tc_stream *stream, const char *name);

/* Durably renames a stream, whose id, keys and grants stay. TC_ERR_EXISTS if the name is in use.
 * Only an owner may, and it does what tc_stream_upgrade does. The owner's other handles stand for
 * the old name. */
TC_API TC_MUST_CHECK tc_status tc_stream_rename(tc_stream *stream, const char *name);

/* The functions that end in _many below do for many streams of one client what their namesakes do
 * for one, in few round trips. A stream that fails does not hold up the others, and calling again
 * is safe.
 *
 * They visit each stream, in the order given, with what the single call would have returned and
 * tc_last_error() describing it. With a NULL visitor they return the first failure. Otherwise the
 * visitor decides: the call is TC_OK if it returns that each time, even if every stream has failed.
 * Any other status ends the visits and is returned, but later streams may have been changed. */
typedef tc_status tc_outcome_visitor(void *context, tc_stream *stream, tc_status outcome);

TC_API TC_MUST_CHECK tc_status tc_stream_delete_many(tc_stream *const *streams, size_t count,
                                                     tc_outcome_visitor *visit, void *context);
TC_API TC_MUST_CHECK tc_status tc_stream_delete_range_many(tc_stream *const *streams, size_t count,
                                                           int64_t from_ns, int64_t to_ns,
                                                           tc_outcome_visitor *visit,
                                                           void *context);
/* One that lacks the column fails its table's others too, so give only those that have it. */
TC_API TC_MUST_CHECK tc_status tc_stream_delete_column_many(tc_stream *const *streams, size_t count,
                                                            const char *name,
                                                            tc_outcome_visitor *visit,
                                                            void *context);
TC_API TC_MUST_CHECK tc_status tc_stream_rename_many(tc_stream *const *streams,
                                                     const char *const *names, size_t count,
                                                     tc_outcome_visitor *visit, void *context);

typedef enum tc_upgrade_option {
    /* Also moves streams into tables, where at least 16 have the same settings, few points in a
     * window, and no grant, digest or attestation. That changes their ids. */
    TC_UPGRADE_INTO_TABLES = 1,
} tc_upgrade_option;

/* With a sum of those. TC_ERR_INVALID for an option that this release does not know. */
TC_API TC_MUST_CHECK tc_status tc_stream_upgrade_many(tc_stream *const *streams, size_t count,
                                                      uint32_t options, tc_outcome_visitor *visit,
                                                      void *context);

/* Sets would_move[i] to whether TC_UPGRADE_INTO_TABLES, for the same streams, would now move
 * streams[i] into a table. It changes nothing. */
TC_API TC_MUST_CHECK tc_status tc_stream_preview_upgrade(tc_stream *const *streams, size_t count,
                                                         bool *would_move);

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

/* Signs one line of text that says what this home has seen of a stream, now. It is no secret.
 * TC_ERR_LIMIT if it needs more than `capacity` bytes; 512 are enough at present. */
TC_API TC_MUST_CHECK tc_status tc_stream_checkpoint(tc_stream *stream, size_t capacity, char *text);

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

/* The same, but a contact's stream that is refused is left out too. That suits a list that is only
 * shown, or of which only the caller's own streams are used. */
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

#ifdef __cplusplus
}
#endif

#endif
