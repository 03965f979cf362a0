/* cohort: the handle of a cohort, which holds its verified roster. */
#ifndef TC_CLIENT_SDK_COHORT_COHORT_H
#define TC_CLIENT_SDK_COHORT_COHORT_H

#include "client/sdk/cohort/cohort_stream.h"
#include "client/sdk/cohort/membership.h"

enum {
    TC_DEFAULT_MINIMUM = 10
};

typedef struct {
    const char *name;
    bool stranger, joined;
    tc_mask_key key; /* once joined */
} tc_cohort_member;

struct tc_cohort {
    tc_client *client;
    tc_roster roster;
    tc_cohort_role role;
    size_t self; /* TC_MAP_MISSING for the analyst */
    char id[TC_HASH_TEXT_BYTES], every[TC_TEXT_BYTES];
    const char *analyst;
    tc_cohort_member *members;
    tc_arena texts;

    size_t minimum;
    const char *own_columns[TC_MAX_COHORT_COLUMNS];
    tc_stream *joined; /* the cohort stream of acceptances; NULL until needed */
    tc_buf disclosure, warnings;
};

/* Makes a handle from a signed roster. Its keys need no check if the home has joined it. */
TC_MUST_CHECK tc_status tc_cohort_new(tc_client *client, tc_bytes roster, bool joined,
                                      tc_cohort **cohort);

/* Reads the acceptances in some members' slots. Those who have none there have not joined. */
TC_MUST_CHECK tc_status tc_cohort_read_acceptances(tc_cohort *cohort, tc_range members);

/* Once all have joined, durably replaces a locked membership's secret with its masks. */
TC_MUST_CHECK tc_status tc_cohort_agree(tc_cohort *cohort, tc_membership *membership);

/* Accepts the damage to what the home keeps of its cohorts, and appends lines on what was done. */
TC_MUST_CHECK tc_status tc_cohorts_repair(tc_client *client, tc_buf *report);

/* Whether a failure to read another's cohort stream comes from what its owner put there. */
static inline bool tc_cohort_is_bad_data(tc_status status)
{
    return status == TC_ERR_VERIFY || status == TC_ERR_INVALID || status == TC_ERR_LIMIT ||
           status == TC_ERR_NOT_FOUND || status == TC_ERR_DENIED || status == TC_ERR_INCOMPLETE;
}

#endif
