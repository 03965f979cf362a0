/* access: what a caller may do with the selected stream of a snapshot. */
#ifndef TC_SERVER_NODE_ACCESS_H
#define TC_SERVER_NODE_ACCESS_H

#include "crypto/public/envelope.h"
#include "storage/snapshot.h"

/* TC_ERR_NOT_FOUND both for a stream that does not exist and for a stranger, who is not told the
 * difference. */
TC_MUST_CHECK tc_status tc_access_find(tc_snapshot *snapshot, const tc_public_key *caller,
                                       tc_member *member);

TC_MUST_CHECK tc_status tc_access_definition(tc_snapshot *snapshot,
                                             tc_definition_envelope *definition);

#endif
