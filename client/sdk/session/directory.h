/* directory: finds streams on the server: by name, by pattern, or shared by someone else.
 *
 * An id is a PRF of the name under its owner's key, so a shared stream is found by listing. */
#ifndef TC_CLIENT_SDK_SESSION_DIRECTORY_H
#define TC_CLIENT_SDK_SESSION_DIRECTORY_H

#include "base/name.h"
#include "client/sdk/session/stream.h"

/* Detached handles, which may not have been read: of the containers that may hold
 * the named stream; or with NULL of all that the
 * server lists, and of the own ones that the home remembers. Close the list whatever this returns.
 */
TC_MUST_CHECK tc_status tc_directory_list_detached(tc_client *client, const char *name,
                                                   tc_stream_list **list);

/* How the name of a cohort stream (client/sdk/cohort/cohort_stream.h) starts. Like a dot file, it
 * is left out of a list unless the pattern spells this out. */
#define TC_COHORT_STREAM_PREFIX TC_RESERVED_PREFIX "-cohort"

/* The cohort streams that others share, and perhaps the own ones, without any that fail to verify.
 */
TC_MUST_CHECK tc_status tc_directory_list_cohort_streams(tc_client *client, bool with_own,
                                                         tc_stream_list **list);

/* TC_ERR_VERIFY if a stream of this owner was left out of the list. */
TC_MUST_CHECK tc_status tc_directory_check_owner(const tc_stream_list *list,
                                                 const tc_public_key *owner);

/* As tc_stream_create, for a name with the reserved prefix. */
TC_MUST_CHECK tc_status tc_stream_create_reserved(tc_client *client, const char *name,
                                                  const tc_stream_options *options,
                                                  tc_stream **stream);

#endif
