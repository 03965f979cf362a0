/* config_recovery: cuts a stream config that a backup brought back down to what its owner last
 * decided.
 *
 * A grant stays only if the newest stream config that the owner remembers has it in force. Nothing
 * is granted: a lost grant may name a view or a column that is lost too. It does no I/O. */
#ifndef TC_CLIENT_CORE_STREAM_CONFIG_RECOVERY_H
#define TC_CLIENT_CORE_STREAM_CONFIG_RECOVERY_H

#include "client/core/stream/stream_config.h"

/* The grant in `config` with the same terms as one of `other`, revoked or not; or NULL. */
const tc_grant_terms *tc_config_recovery_find(const tc_stream_config *config,
                                              const tc_stream_config *other,
                                              const tc_grant_terms *grant);

/* Whoever had an earlier key of the owner may have signed a grant, with a key of their own for its
 * reader. This keeps only the key that `known` has, which may be NULL. */
void tc_config_recovery_distrust(const tc_grant_terms *known, const tc_stream_config *config,
                                 tc_grant_terms *grant);

/* Revokes what `intended` does not have in force. Lost grants that need no view are added as
 * revoked ones, since their readers still hold the keys. An attested stream stays so. */
TC_MUST_CHECK tc_status tc_config_recovery_apply(const tc_stream_config *intended,
                                                 tc_stream_config *config);

#endif
