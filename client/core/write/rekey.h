/* rekey: keeps a definition in step with the clock and with the key logs. Servers stop serving an
 * expired grant or a replaced key at once. The keys follow at the owner's next commit, which first
 * starts a generation that those cannot open. It does no I/O. */
#ifndef TC_CLIENT_CORE_WRITE_REKEY_H
#define TC_CLIENT_CORE_WRITE_REKEY_H

#include "client/core/stream/definition.h"

/* Whether a grant in force has expired, or its reader has a newer key than it is boxed to. */
bool tc_rekey_is_due(const tc_keys *owner, const tc_stream_config *config);

/* For the definition after `previous`, which may be NULL: revokes the grants that have expired,
 * moves the others to their readers' newest keys, and adds a generation if that, or the owner's own
 * rotation, needs one. It strands the devices whose frames someone could open who is cut off. The
 * stream config may come to borrow from the arena. */
TC_MUST_CHECK tc_status tc_rekey_apply(const tc_keys *owner, const tc_definition *previous,
                                       tc_arena *arena, tc_stream_config *config);

#endif
