/* study: a cohort on the fixture's server, whose analyst is the fixture's owner. */
#ifndef TC_TESTS_SDK_STUDY_H
#define TC_TESTS_SDK_STUDY_H

#include "client/core/cohort/contribution.h"
#include "client/sdk/cohort/cohort.h"
#include "tests/sdk/fixture.h"

enum {
    MOST_MEMBERS = 100,
    DAYS = 4
};

typedef struct {
    person who;
    tc_stream *stream; /* "s", whose columns "a" and "b" the cohort asks for */
    tc_cohort *cohort;
} participant;

static participant members[MOST_MEMBERS];
static size_t member_count;
static tc_cohort *study;

static inline tc_cohort *propose_to(const person *analyst, size_t count, int64_t from_ns,
                                    int64_t to_ns)
{
    tc_proposal *proposal;
    tc_cohort *cohort;
    OK(tc_proposal_new(analyst->client, "study", "1d", NULL, &proposal));
    for (size_t i = 0; i < count; i++) {
        OK(tc_proposal_add_member(proposal, tc_identity_id(members[i].who.identity)));
    }
    OK(tc_proposal_add_column(proposal, "b"));
    OK(tc_proposal_add_column(proposal, "a"));
    OK(tc_proposal_add_stat(proposal, TC_STAT_COUNT));
    OK(tc_proposal_add_stat(proposal, TC_STAT_SUM));
    OK(tc_proposal_add_stat(proposal, TC_STAT_VARIANCE));
    OK(tc_proposal_send(proposal, from_ns, to_ns, &cohort));
    tc_proposal_free(proposal);
    return cohort;
}

/* The members have empty streams, and have not joined. */
static inline void start_study(size_t count, int64_t from_ns, int64_t to_ns)
{
    start_fixture();
    for (member_count = 0; member_count < count; member_count++) {
        participant *member = &members[member_count];
        person_new(&server, &member->who);
        member->stream = create_stream(&member->who, "s", "1d", "UTC");
    }
    study = propose_to(&owner, count, from_ns, to_ns);
}

static inline void join_study(participant *member)
{
    OK(tc_cohort_open(member->who.client, tc_cohort_id(study), &member->cohort));
    OK(tc_cohort_set_minimum(member->cohort, 3));
    OK(tc_cohort_join(member->cohort, member->stream));
}

static inline void stop_study(void)
{
    for (size_t i = 0; i < member_count; i++) {
        tc_cohort_close(members[i].cohort);
        tc_stream_close(members[i].stream);
        person_free(&members[i].who);
    }
    tc_cohort_close(study);
    stop_fixture();
}

/* Declares that many days complete. */
static inline tc_status publish_days(tc_cohort *cohort, int64_t days)
{
    return tc_cohort_publish(cohort, START + days * DAY, &(int64_t){0});
}

static inline tc_status query_study(const char *every, tc_result **result)
{
    tc_query *query;
    OK(tc_query_new(owner.client, &query));
    OK(tc_query_set_every(query, every));
    tc_status status = tc_cohort_query(study, query, result);
    tc_query_free(query);
    return status;
}

static inline size_t number_of(const participant *member)
{
    return tc_roster_find(&study->roster, &member->who.client->keys.public_key);
}

#endif
