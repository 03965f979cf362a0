/* Contacts and grants.
 * timecrypt.h has the conventions. */
#ifndef TIMECRYPT_SHARING_H
#define TIMECRYPT_SHARING_H

#include "timecrypt/statistics.h"
#include "timecrypt/streams.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Names an id in this home, for use as a reader or an owner. A name has 1 to 64 letters, digits or
 * any of "._@-". TC_ERR_EXISTS if it stands for another id; a NULL id removes it. */
TC_API TC_MUST_CHECK tc_status tc_client_set_contact(tc_client *client, const char *name,
                                                     const char *id);

/* Calls `visit` for each contact, in the order in which they were added. */
TC_API TC_MUST_CHECK tc_status tc_client_each_contact(tc_client *client,
                                                      void (*visit)(void *context, const char *name,
                                                                    const char *id),
                                                      void *context);

/* If this home knows the identity to have a recovery key, stores a sealed copy of the contacts on
 * the server, in place of any other. A rotation in an empty home offers them. */
TC_API TC_MUST_CHECK tc_status tc_client_back_up_contacts(tc_client *client);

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
    TC_GRANT_WRITE = 2,      /* reading, writing and deleting points: all, or from a time on */
    TC_GRANT_RELAY = 3,      /* committing devices' frames, with no key to any data */
} tc_grant_kind;

typedef struct tc_grant tc_grant;

/* It covers all time, the future included, until it is given a range. */
TC_API TC_MUST_CHECK tc_status tc_grant_new(tc_grant_kind kind, tc_grant **grant);

/* Ends must lie on the borders of windows, or of a resolution's buckets. TC_TIME_MIN, TC_TIME_MAX
 * and NULL leave an end open. Texts are read in `zone`, or for NULL in the stream's; "now" and
 * times such as "-7d" are rounded inward.
 *
 * A write grant can have a start, which gives the stream format 2. If that is rounded, and its
 * window has no data yet, it takes in that window. Its holder cannot relay or decay. */
TC_API TC_MUST_CHECK tc_status tc_grant_set_range(tc_grant *grant, int64_t from_ns, int64_t to_ns);
TC_API TC_MUST_CHECK tc_status tc_grant_set_range_text(tc_grant *grant, const char *from,
                                                       const char *to, const char *zone);

/* Has ends that are no borders rounded inward, instead of refused. */
TC_API void tc_grant_set_rounds_inward(tc_grant *grant, bool rounds_inward);

/* A resolution grant needs a bucket length such as "1d". It has count, sum and mean of every
 * column, present and future, unless statistics or columns are added. */
TC_API TC_MUST_CHECK tc_status tc_grant_set_resolution(tc_grant *grant, const char *length);
TC_API TC_MUST_CHECK tc_status tc_grant_add_column(tc_grant *grant, const char *name);
TC_API TC_MUST_CHECK tc_status tc_grant_add_stat(tc_grant *grant, tc_stat stat);

/* From this second on the server refuses the reader. The keys end with the window that it falls in,
 * and the owner's next commit starts a generation that they do not open. TC_TIME_MAX is no expiry.
 * The text is a length from now, such as "90d", or a time in the zone of the range's texts; for a
 * rule without one, in UTC. Granting the same again sets a new expiry. */
TC_API TC_MUST_CHECK tc_status tc_grant_set_expiry(tc_grant *grant, int64_t expiry_ns);
TC_API TC_MUST_CHECK tc_status tc_grant_set_expiry_text(tc_grant *grant, const char *text);

/* Only the owner, the reader and the server know of a private grant. It cannot be one to write. */
TC_API TC_MUST_CHECK tc_status tc_grant_set_private(tc_grant *grant, bool is_private);

/* Durably adds the grant to those that the reader, an id or a contact, has. Only an owner may.
 * A new resolution is filled from the data before this returns. A stream has at most 1024 grants.
 * A grant upgrades the stream to format 2 if it is for a relay, a group or a rotated identity,
 * expires or is private. */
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
 * one; repair it afterwards. So where this call is the first to find that, call it again.
 * Standing grants stay: see tc_client_revoke_rules. */
TC_API TC_MUST_CHECK tc_status tc_stream_revoke(tc_stream *stream, const char *reader);

/* These two leave streams in tables where they can: range grants are given on tables that hold, and
 * have ever held, only streams that get them. During a visit the grant describes that stream. */
TC_API TC_MUST_CHECK tc_status tc_stream_grant_many(tc_stream *const *streams, size_t count,
                                                    const char *reader, tc_grant *grant,
                                                    tc_outcome_visitor *visit, void *context);
TC_API TC_MUST_CHECK tc_status tc_stream_revoke_many(tc_stream *const *streams, size_t count,
                                                     const char *reader, tc_outcome_visitor *visit,
                                                     void *context);

/* What tc_stream_revoke or tc_stream_grant would return, as the handle last saw the stream. They
 * change nothing. The grant then has the disclosure and the warnings that it would get. */
TC_API TC_MUST_CHECK tc_status tc_stream_check_revoke(tc_stream *stream, const char *reader);
TC_API TC_MUST_CHECK tc_status tc_stream_preview_grant(tc_stream *stream, const char *reader,
                                                       tc_grant *grant);

/* A grant that is in force. */
typedef struct tc_permit tc_permit;
typedef void tc_permit_visitor(void *context, const tc_permit *permit);

/* Calls `visit` for each of everyone's grants, as the handle last saw them, apart from those that
 * are private to others. */
TC_API TC_MUST_CHECK tc_status tc_stream_each_grant(tc_stream *stream, tc_permit_visitor *visit,
                                                    void *context);

/* The same for what the caller may read. An owner or a writer has one write permit, for everything;
 * a reader has one for each grant. */
TC_API void tc_stream_each_permit(tc_stream *stream, tc_permit_visitor *visit, void *context);

TC_API tc_grant_kind tc_permit_kind(const tc_permit *permit);
TC_API const char *tc_permit_holder_id(const tc_permit *permit);
TC_API const char *tc_permit_holder(const tc_permit *permit); /* a contact's name, or the id */
TC_API const char *tc_permit_description(const tc_permit *permit);
TC_API int64_t tc_permit_expiry(const tc_permit *permit); /* TC_TIME_MAX for none */
TC_API bool tc_permit_is_private(const tc_permit *permit);

typedef enum tc_device_keys {
    TC_DEVICE_KEYS_NONE = 0, /* the holder is no device, or release 0.1.0 provisioned it */
    TC_DEVICE_KEYS_CURRENT = 1,
    TC_DEVICE_KEYS_STRANDED =
        2, /* its frames are held, since someone who was cut off could open them */
} tc_device_keys;

TC_API tc_device_keys tc_permit_device_keys(const tc_permit *permit);

/* The length of its buckets, such as "1d"; empty if it covers single points. */
TC_API const char *tc_permit_resolution(const tc_permit *permit);
TC_API bool tc_permit_has_column(const tc_permit *permit, const char *name);
TC_API bool tc_permit_has_stat(const tc_permit *permit, tc_stat stat);

/* Narrows a range to the part that it covers, in whole buckets; from == to if there is none. */
TC_API void tc_permit_clip(const tc_permit *permit, int64_t *from_ns, int64_t *to_ns);

#ifdef __cplusplus
}
#endif

#endif
