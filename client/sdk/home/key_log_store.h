/* key_log_store: the newest key log that a home has seen of each id, so that a server cannot take a
 * rotation or a removal back. Each is the file "keys/PLACE", with the log's place in hex, and holds
 * just the log. Its signatures show any damage. */
#ifndef TC_CLIENT_SDK_HOME_KEY_LOG_STORE_H
#define TC_CLIENT_SDK_HOME_KEY_LOG_STORE_H

#include "crypto/secret/key_directory.h"

/* Replaces what is held. It is empty if there is no file; TC_ERR_IO if that is damaged, and
 * TC_ERR_FORMAT if a later release wrote it. */
TC_MUST_CHECK tc_status tc_key_log_store_read(const char *home, const tc_stream_id *place,
                                              tc_held_log *held);

/* Durably keeps a log that has been verified, unless the file has one that it does not follow. */
TC_MUST_CHECK tc_status tc_key_log_store_note(const char *home, const tc_key_log *log);

TC_MUST_CHECK tc_status tc_key_log_store_drop(const char *home, const tc_public_key *id);

/* Appends the place of each. */
TC_MUST_CHECK tc_status tc_key_log_store_list(const char *home, tc_stream_ids *places);

#endif
