/* timed_check: holds a writer whose grant starts at a time to the windows from there on. Clients
 * check its manifest; the server sees that it destroys nothing that a repair would need. */
#ifndef TC_SERVER_NODE_TIMED_CHECK_H
#define TC_SERVER_NODE_TIMED_CHECK_H

#include "crypto/public/envelope.h"
#include "storage/snapshot.h"

/* TC_ERR_DENIED if the commit touches a record or a tail outside the member's spans, or would take
 * over frames from there. */
TC_MUST_CHECK tc_status tc_timed_check_commit(tc_snapshot *before, const tc_member *member,
                                              const tc_commit *commit);

/* Appends a blob of each page that the commit drops or replaces, and that a commit up to this
 * version stored. */
TC_MUST_CHECK tc_status tc_timed_check_keep_pages(tc_snapshot *before, const tc_commit *commit,
                                                  uint64_t version, tc_buf *kept);

#endif
