/* disclosure: says in words what grants disclose, singly and together. */
#ifndef TC_CLIENT_CORE_STREAM_DISCLOSURE_H
#define TC_CLIENT_CORE_STREAM_DISCLOSURE_H

#include "client/core/stream/state.h"

/* Appends one phrase, such as "count, sum, mean of every column for each 1d, from ... on". */
void tc_disclosure_brief(const tc_state *state, const tc_grant_terms *grant, tc_buf *out);

/* Appends a line for each further thing that the grant discloses. */
void tc_disclosure_notes(const tc_state *state, const tc_grant_terms *grant, tc_buf *out);

/* Appends a line for each way in which a reader's grants, revoked ones included, reveal more than
 * each of them says. */
TC_MUST_CHECK tc_status tc_disclosure_warnings(const tc_state *state, const tc_public_key *reader,
                                               tc_buf *out);

/* Fails with TC_ERR_DENIED, saying what the holder's grants allow. */
tc_status tc_disclosure_deny(const tc_state *state, const char *what);

/* What is left of granted times in a view that was made after decay. */
tc_range tc_disclosure_times(const tc_series *series, tc_range times);

#endif
