/* admission: who may use the server, and how much each of them may store.
 *
 * The list is a text file with a line for each identity, where # starts a comment:
 *
 *   <public id> [streams=N] [bytes=SIZE]
 *
 * Any thread may call these, but only one at a time may refresh. */
#ifndef TC_SERVER_ADMISSION_H
#define TC_SERVER_ADMISSION_H

#include "proto/api/structs.h"

typedef struct tc_admission tc_admission;

typedef struct {
    int64_t streams, bytes;
} tc_limits;

/* Without a path, everyone is admitted. The path must outlive the result. */
TC_MUST_CHECK tc_status tc_admission_open(const char *path, tc_limits defaults,
                                          tc_admission **admission);
void tc_admission_close(tc_admission *admission);

/* Takes up any change to the file. A broken one leaves the list as it was, and fails once. */
TC_MUST_CHECK tc_status tc_admission_refresh(tc_admission *admission, bool *changed);

/* TC_ERR_DENIED for an identity that is not on the list. NULL admits everyone. */
TC_MUST_CHECK tc_status tc_admission_check(tc_admission *admission, const tc_public_key *caller);

/* The defaults, except where the list says otherwise. NULL sets no limits. */
tc_limits tc_admission_limits(tc_admission *admission, const tc_public_key *owner);

#endif
