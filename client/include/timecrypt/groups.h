/* Groups of people, which are granted to as one.
 * timecrypt.h has the conventions. */
#ifndef TIMECRYPT_GROUPS_H
#define TIMECRYPT_GROUPS_H

#include "timecrypt/client.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Room for a public id, with its NUL. */
#define TC_ID_BYTES 60

/* Makes a group without members, which the caller administers, and a contact of that name for it.
 * TC_ERR_EXISTS if the name is taken. Its id can be granted ranges and resolutions like any other.
 */
TC_API TC_MUST_CHECK tc_status tc_client_create_group(tc_client *client, const char *name,
                                                      char id[TC_ID_BYTES]);

/* `group` is its name, an id or a contact, and `member` an id or a contact. Only the administrator
 * may. A group has at most 4,096 members.
 *
 * Adding one again is no error. Removing one gives the group a new key: servers refuse the former
 * member within 5 seconds, and each owner's client starts a new key generation before it next
 * writes. Both also give it a new key if any member has rotated. */
TC_API TC_MUST_CHECK tc_status tc_client_add_group_member(tc_client *client, const char *group,
                                                          const char *member);
TC_API TC_MUST_CHECK tc_status tc_client_remove_group_member(tc_client *client, const char *group,
                                                             const char *member);

/* Calls `visit` for each group that the caller administers or is in. The name is the contact's, or
 * else the one that its administrator chose. That person is given as a contact's name or an id. */
typedef void tc_group_visitor(void *context, const char *name, const char *id,
                              const char *administrator, size_t member_count);
TC_API TC_MUST_CHECK tc_status tc_client_each_group(tc_client *client, tc_group_visitor *visit,
                                                    void *context);

/* Whoever knows a group's id can list its members. `name` is a contact's, or else the id. */
typedef void tc_group_member_visitor(void *context, const char *name, const char *id);
TC_API TC_MUST_CHECK tc_status tc_client_each_group_member(tc_client *client, const char *group,
                                                           tc_group_member_visitor *visit,
                                                           void *context);

#ifdef __cplusplus
}
#endif

#endif
