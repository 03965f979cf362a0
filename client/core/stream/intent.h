/* intent: cuts a charter that a backup brought back down to what its owner last decided.
 *
 * A grant stays only if the newest charter that the owner remembers has it in force. Nothing is
 * granted: a lost grant may name a view or a column that is lost too. It does no I/O. */
#ifndef TC_CLIENT_CORE_STREAM_INTENT_H
#define TC_CLIENT_CORE_STREAM_INTENT_H

#include "client/core/stream/charter.h"

/* The grant in `charter` with the same terms as one of `other`, revoked or not; or NULL. */
const tc_grant_terms *tc_intent_find(const tc_charter *charter, const tc_charter *other,
                                     const tc_grant_terms *grant);

/* Revokes what `intended` does not have in force. Lost grants that need no view are added as
 * revoked ones, since their readers still hold the keys. An attested stream stays so. */
TC_MUST_CHECK tc_status tc_intent_apply(const tc_charter *intended, tc_charter *charter);

#endif
