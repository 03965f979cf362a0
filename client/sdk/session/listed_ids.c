#include "client/sdk/session/listed_ids.h"

#include "client/sdk/session/key_logs.h"

enum {
    MAX_LISTED_STREAMS = 1 << 22
};

static tc_status list_ids(tc_client *client, tc_list_request asked, tc_stream_ids *ids)
{
    tc_attempt attempt = tc_attempt_begin(client, 0);
    tc_status status = TC_OK;
    asked.format = TC_STREAM_FORMAT;
    for (bool more = true; more && status == TC_OK;) {
        do {
            tc_call *call;
            status = tc_attempt_call(&attempt, TC_METHOD_LIST, &call);
            TC_THEN(status, tc_api_call_list(call, &asked, ids, &more));
            tc_attempt_end_call(&attempt, call);
        } while (tc_attempt_again(&attempt, &status));
        if (status == TC_OK && more &&
            (ids->count > MAX_LISTED_STREAMS || tc_attempt_expired(&attempt))) {
            status = TC_FAIL(TC_ERR_LIMIT, "the server's list of streams does not end");
        }
    }
    return status;
}

/* `logs` may be NULL. */
static tc_status list_apart(tc_client *client, tc_list_request asked, tc_stream_ids *streams,
                            tc_stream_ids *logs)
{
    size_t kept = streams->count;
    TC_TRY(list_ids(client, asked, streams));
    for (size_t i = kept; i < streams->count; i++) {
        if (!tc_key_log_is_place(&streams->items[i])) {
            streams->items[kept++] = streams->items[i];
        } else if (logs != NULL) {
            TC_TRY(TC_PUSH(logs, streams->items[i]));
        }
    }
    streams->count = kept;
    return TC_OK;
}

tc_status tc_listed_ids_own(tc_client *client, tc_stream_ids *streams, tc_stream_ids *logs)
{
    tc_stream_ids wanted = {0};
    tc_status status = list_apart(client, (tc_list_request){0}, streams, logs);
    TC_EACH (place, logs) {
        TC_THEN(status, TC_PUSH(&wanted, *place));
    }
    TC_THEN(status, tc_key_logs_fetch(client, &wanted));
    TC_VEC_FREE(&wanted);
    return status;
}

static bool is_known(const tc_client *client, const tc_contacts *contacts, const tc_public_key *key)
{
    char id[TC_PUBLIC_ID_BYTES];
    return TC_SAME(*key, client->keys.public_key) || tc_contacts_label(contacts, key, id) != id;
}

static tc_status choose_groups(tc_client *client, const tc_contacts *contacts,
                               const tc_map *declined, const tc_stream_ids *logs, tc_buf *groups)
{
    tc_held_log held = {0};
    const tc_key_log *log = &held.log;
    tc_buf strangers = {0};
    tc_status status = TC_OK;
    TC_EACH (place, logs) {
        if (TC_THEN(status, tc_key_directory_get(client->keys.directory, place, &held)) == TC_OK &&
            tc_key_log_member(log, &client->keys.public_key) != NULL &&
            tc_map_find(declined, TC_BYTES_OF(log->id)) == TC_MAP_MISSING &&
            tc_map_find(declined, TC_BYTES_OF(log->administrator)) == TC_MAP_MISSING) {
            bool is_first = is_known(client, contacts, &log->id) ||
                            is_known(client, contacts, &log->administrator);
            tc_buf_put(is_first ? groups : &strangers, TC_BYTES_OF(log->id));
        }
    }
    tc_buf_put(groups, tc_buf_view(&strangers));
    if (groups->len > TC_MAX_GROUPS_PER_READ * sizeof log->id) {
        groups->len = TC_MAX_GROUPS_PER_READ * sizeof log->id;
        TC_WARN(tc_anchor_store_warnings(client->anchors), TC_CAUSE_NONE,
                "you are in more than %d groups, and see nothing of the rest; those that are "
                "contacts come first",
                TC_MAX_GROUPS_PER_READ);
    }
    TC_THEN(status, tc_buf_status(&strangers));
    tc_buf_free(&strangers);
    tc_buf_free(&held.bytes);
    return TC_THEN(status, tc_buf_status(groups));
}

tc_status tc_listed_ids_all(tc_client *client, const tc_contacts *contacts, const tc_map *declined,
                            tc_stream_ids *streams)
{
    tc_stream_ids logs = {0};
    tc_buf groups = {0};
    tc_status status = tc_listed_ids_own(client, streams, &logs);
    TC_THEN(status, choose_groups(client, contacts, declined, &logs, &groups));
    TC_THEN(status, tc_key_directory_set_groups(client->keys.directory, tc_buf_view(&groups)));
    for (tc_cursor in = tc_cursor_over(tc_buf_view(&groups)); in.rest.len > 0 && status == TC_OK;) {
        tc_list_request asked = {0};
        TC_CURSOR_INTO(&in, asked.group);
        status = list_apart(client, asked, streams, NULL);
        status = status == TC_ERR_NOT_FOUND ? TC_OK : status; /* it has just been removed */
    }
    TC_VEC_FREE(&logs);
    tc_buf_free(&groups);
    return status;
}
