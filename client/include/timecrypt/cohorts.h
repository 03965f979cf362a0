/* Totals over a group of people.
 * timecrypt.h has the conventions. */
#ifndef TIMECRYPT_COHORTS_H
#define TIMECRYPT_COHORTS_H

#include "timecrypt/queries.h"

#ifdef __cplusplus
extern "C" {
#endif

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
