/* key_logs: brings key logs from the home and the server into the client's key directory, and sends
 * new ones. Where a server offers one that does not follow the home's, the client warns and goes by
 * the home's. */
#ifndef TC_CLIENT_SDK_SESSION_KEY_LOGS_H
#define TC_CLIENT_SDK_SESSION_KEY_LOGS_H

#include "base/clock.h"
#include "client/sdk/session/client.h"

/* Notes an id's log as wanted, unless a server has been asked for it since then. */
TC_MUST_CHECK tc_status tc_key_logs_want(tc_client *client, const tc_public_key *id,
                                         int64_t since_ms, tc_stream_ids *places);

/* The time since which a log counts as fresh. */
static inline int64_t tc_key_logs_fresh_since(void)
{
    return tc_clock_monotonic_ms() - TC_KEY_LOG_FRESH_MS;
}

/* Fetches each once, and empties the list. */
TC_MUST_CHECK tc_status tc_key_logs_fetch(tc_client *client, tc_stream_ids *places);

/* Those of the groups through which the client reads. */
TC_MUST_CHECK tc_status tc_key_logs_fetch_groups(tc_client *client);

/* Fetches one now, and gives the newest that is known. */
TC_MUST_CHECK tc_status tc_key_logs_read(tc_client *client, const tc_public_key *id,
                                         tc_held_log *held);

/* Durably stores a log on the server, and then in the home. TC_ERR_CONFLICT if the server has one
 * that it does not follow. */
TC_MUST_CHECK tc_status tc_key_logs_send(tc_client *client, tc_bytes log);

/* Has the home keep a log from elsewhere, unless it knows a later one, and sends it on if it is the
 * client's to send. */
TC_MUST_CHECK tc_status tc_key_logs_adopt(tc_client *client, tc_bytes log);

/* After a server's restore: sends the identity's own log, and those of the groups that it
 * administers, as the home remembers them. */
TC_MUST_CHECK tc_status tc_key_logs_resend(tc_client *client);

/* Sorts them too. Gives how many are left. */
size_t tc_key_logs_drop_repeats(tc_stream_ids *places);

#endif
