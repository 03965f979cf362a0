/* key_logs: how a node keeps key logs (crypto/public/key_log.h). Any caller may read one. Commit
 * takes one as its definition, with no manifest and no expected version. */
#ifndef TC_SERVER_NODE_KEY_LOGS_H
#define TC_SERVER_NODE_KEY_LOGS_H

#include "crypto/public/key_log.h"
#include "storage/snapshot.h"

/* Whether the caller may store this log at the selected place. Sets `is_stored` if it is there, and
 * `is_rotation` for a person's, or for a group's that its administrator's new key has signed. */
TC_MUST_CHECK tc_status tc_key_logs_check(tc_snapshot *before, const tc_public_key *caller,
                                          tc_bytes offered, tc_key_log *log, bool *is_stored,
                                          bool *is_rotation);

/* Yields a head whose definition is the log. */
TC_MUST_CHECK tc_status tc_key_logs_answer(tc_snapshot *snapshot, tc_sink *sink);

#endif
