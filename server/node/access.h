/* access: what a stream's definition lets a caller do. */
#ifndef TC_SERVER_NODE_ACCESS_H
#define TC_SERVER_NODE_ACCESS_H

#include "crypto/public/envelope.h"
#include "storage/snapshot.h"

/* All of these are about the snapshot's selected stream. */
TC_MUST_CHECK tc_status tc_access_definition(tc_snapshot *snapshot,
                                             tc_definition_envelope *definition);

/* What all of a caller's members that have not expired add up to. */
typedef struct {
    tc_member writer;      /* zeroed unless it may commit */
    TC_VEC(tc_span) spans; /* that any other may fetch, joined where they meet */
} tc_rights;

/* Groups give no right to commit. TC_ERR_NOT_FOUND both for a stream that does not exist and for a
 * stranger, who is not told the difference. Free them whatever this returns. */
TC_MUST_CHECK tc_status tc_rights_find(tc_snapshot *snapshot, const tc_public_key *caller,
                                       tc_bytes groups, tc_rights *rights);
void tc_rights_free(tc_rights *rights);

bool tc_rights_allow(const tc_rights *rights, const tc_span *asked);

/* Appends the definition without the private entries that are meant for others. */
TC_MUST_CHECK tc_status tc_access_put_definition(tc_snapshot *snapshot, const tc_public_key *caller,
                                                 tc_bytes groups, tc_buf *out);

#endif
