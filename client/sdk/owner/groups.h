/* groups: making groups and changing their members. A group is a key log
 * (crypto/public/key_log.h) whose administrator is a person. */
#ifndef TC_CLIENT_SDK_OWNER_GROUPS_H
#define TC_CLIENT_SDK_OWNER_GROUPS_H

#include "client/sdk/session/contacts.h"

/* The name that its administrator chose; empty if the caller cannot read one. */
void tc_group_put_name(const tc_client *client, const tc_key_log *log, tc_buf *name);

/* Signs and sends the entry that follows `last`, with a new key if that is asked for, or if a
 * member or the administrator has rotated. TC_ERR_CONFLICT if another entry came first. */
TC_MUST_CHECK tc_status tc_group_write(tc_client *client, const tc_key_log *last,
                                       const tc_public_keys *members, bool needs_key);

#endif
