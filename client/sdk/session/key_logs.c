#include "client/sdk/session/key_logs.h"

#include "client/sdk/home/key_log_store.h"

enum {
    REQUEST_LOGS = 2048
};

static const char *home_of(const tc_client *client)
{
    return tc_anchor_store_home(client->anchors);
}

tc_status tc_key_logs_want(tc_client *client, const tc_public_key *id, int64_t since_ms,
                           tc_stream_ids *places)
{
    return tc_key_directory_facts(client->keys.directory, id).asked_ms >= since_ms
               ? TC_OK
               : TC_PUSH(places, tc_key_log_place(id));
}

/* ---- Taking logs in ---- */

/* Another process of the home may have seen a newer one, so this is done at each fetch. */
static tc_status load(tc_client *client, const tc_stream_id *place)
{
    tc_held_log stored = {0};
    tc_status status = tc_key_log_store_read(home_of(client), place, &stored);
    if (status == TC_OK && stored.bytes.len > 0) {
        status =
            tc_key_directory_offer(client->keys.directory, place, stored.log.bytes, &(bool){false});
    } else if (status != TC_OK && status != TC_ERR_MEMORY && status != TC_ERR_FORMAT) {
        TC_WARN(tc_anchor_store_warnings(client->anchors), TC_CAUSE_NONE,
                "%s, so this home takes the server's word for that key log", tc_last_error());
    }
    tc_buf_free(&stored.bytes);
    return status == TC_ERR_MEMORY || status == TC_ERR_FORMAT ? status : TC_OK;
}

/* What an earlier key of this identity has signed must not pass for something that the home saw
 * before its rotation. */
static bool is_worth_keeping(const tc_client *client, const tc_key_log *log)
{
    return !log->is_group || !TC_SAME(log->administrator, client->keys.public_key) ||
           log->administrator_key_number >= client->keys.key_number;
}

static tc_status take_in(tc_client *client, const tc_stream_id *place, tc_bytes bytes)
{
    bool is_news;
    tc_key_log log;
    tc_status status = tc_key_directory_offer(client->keys.directory, place, bytes, &is_news);
    bool is_read = tc_key_log_read(bytes, &log) == TC_OK;
    char id[TC_PUBLIC_ID_BYTES];
    if (status == TC_ERR_FORMAT) {
        tc_public_id_format(&log.id, id);
        return TC_FAIL(status, "%s: %s", id, tc_last_error());
    }
    if (status == TC_ERR_VERIFY) {
        tc_public_id_format(&log.id, id);
        TC_WARN(tc_anchor_store_warnings(client->anchors), TC_CAUSE_NONE,
                "the server's key log of %s was altered or rolled back, and is ignored",
                is_read ? id : "an id");
        return TC_OK;
    }
    return is_news && is_worth_keeping(client, &log) ? tc_key_log_store_note(home_of(client), &log)
                                                     : status;
}

/* A log that the server cannot read counts as none, as one that it hides would. */
static tc_status receive(tc_client *client, tc_call *call, const tc_stream_id *places, size_t count,
                         tc_arena *arena)
{
    bool has_head = false;
    for (size_t done = 0; done < count;) {
        tc_item *items;
        size_t item_count;
        TC_TRY(tc_api_receive_items(call, arena, &items, &item_count));
        for (const tc_item *item = items; item < items + item_count; item++) {
            if (done == count ||
                (item->kind != TC_ITEM_END && (item->kind != TC_ITEM_HEAD || has_head))) {
                return TC_FAIL(TC_ERR_VERIFY,
                               "verification failed: the server sent more than a key log");
            }
            has_head = item->kind == TC_ITEM_HEAD;
            if (has_head) {
                TC_TRY(take_in(client, &places[done], item->head.definition));
            } else if (item->end.status == TC_ERR_UNAVAILABLE) {
                return TC_FAIL(TC_ERR_UNAVAILABLE, "%s", item->end.message);
            }
            done += !has_head;
        }
    }
    return TC_OK;
}

static bool is_own(const tc_client *client, const tc_stream_id *place)
{
    return TC_SAME(tc_key_log_place(&client->keys.public_key), *place);
}

static tc_status ask(tc_attempt *attempt, const tc_stream_id *places, size_t count)
{
    tc_buf request = {0};
    tc_arena arena = {0};
    tc_call *call;
    tc_status status = tc_attempt_call(attempt, TC_METHOD_READ, &call);
    for (size_t i = 0; i < count; i++) {
        TC_THEN(status, tc_api_pack_read(&(tc_read){.stream = places[i]}, &request));
    }
    TC_THEN(status, tc_message_send_packed(call, tc_buf_view(&request), false));
    TC_THEN(status, receive(attempt->client, call, places, count, &arena));
    if (status == TC_OK && !attempt->uses_first_key &&
        tc_call_send(call, tc_bytes_text(""), false) == TC_OK) {
        tc_attempt_keep_call(attempt, call);
    } else {
        tc_attempt_end_call(attempt, call);
    }
    tc_arena_free(&arena);
    tc_buf_free(&request);
    return status;
}

static tc_status fetch(tc_client *client, const tc_stream_id *places, size_t count)
{
    int64_t asked_ms = tc_clock_monotonic_ms();
    for (size_t i = 0; i < count; i++) {
        TC_TRY(load(client, &places[i]));
    }
    tc_attempt attempt = tc_attempt_begin(client, 0);
    attempt.uses_first_key = count == 1 && is_own(client, places);
    tc_status status;
    do {
        status = ask(&attempt, places, count);
    } while (tc_attempt_again(&attempt, &status));
    for (size_t i = 0; i < count; i++) {
        TC_THEN(status, tc_key_directory_note_asked(client->keys.directory, &places[i], asked_ms));
    }
    return status;
}

static int compare_places(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(tc_stream_id));
}

size_t tc_key_logs_drop_repeats(tc_stream_ids *places)
{
    size_t count = 0;
    TC_SORT(places, compare_places);
    TC_EACH (place, places) {
        if (count == 0 || !TC_SAME(*place, places->items[count - 1])) {
            places->items[count++] = *place;
        }
    }
    places->count = count;
    return count;
}

tc_status tc_key_logs_fetch(tc_client *client, tc_stream_ids *places)
{
    size_t count = tc_key_logs_drop_repeats(places);
    places->count = 0;
    for (size_t first = 0; first < count; first += REQUEST_LOGS) {
        TC_TRY(fetch(client, places->items + first, TC_MIN(count - first, (size_t)REQUEST_LOGS)));
    }
    return TC_OK;
}

tc_status tc_key_logs_fetch_groups(tc_client *client)
{
    tc_buf groups = {0};
    tc_stream_ids places = {0};
    tc_key_directory_put_groups(client->keys.directory, &groups);
    tc_status status = tc_buf_status(&groups);
    for (size_t at = 0; at < groups.len; at += sizeof(tc_public_key)) {
        TC_THEN(status,
                TC_PUSH(&places, tc_key_log_place((const tc_public_key *)(groups.data + at))));
    }
    TC_THEN(status, tc_key_logs_fetch(client, &places));
    TC_VEC_FREE(&places);
    tc_buf_free(&groups);
    return status;
}

tc_status tc_key_logs_read(tc_client *client, const tc_public_key *id, tc_held_log *held)
{
    tc_stream_id place = tc_key_log_place(id);
    TC_TRY(fetch(client, &place, 1));
    return tc_key_directory_log_of(client->keys.directory, id, held);
}

/* ---- Sending them ---- */

static tc_status commit(tc_attempt *attempt, tc_bytes request)
{
    tc_call *call;
    tc_arena arena = {0};
    tc_outcome *outcome = NULL;
    tc_status status = tc_attempt_call(attempt, TC_METHOD_COMMIT, &call);
    if (status == TC_OK) {
        tc_call_expect_one_reply(call);
        status = tc_message_send_packed(call, request, true);
    }
    if (TC_THEN(status, tc_api_receive_outcomes(call, 1, &arena, &outcome)) == TC_OK &&
        outcome->status != TC_OK) {
        status = TC_FAIL(outcome->status, "%s", outcome->message);
    }
    tc_attempt_end_call(attempt, call);
    tc_arena_free(&arena);
    return status;
}

tc_status tc_key_logs_send(tc_client *client, tc_bytes log)
{
    tc_key_log read;
    TC_TRY(tc_key_log_read(log, &read));
    tc_commit one = {tc_key_log_place(&read.id), .definition = log, .format = TC_STREAM_FORMAT_2};
    tc_attempt attempt = tc_attempt_begin(client, 0);
    attempt.uses_first_key = is_own(client, &one.stream);
    tc_buf request = {0};
    tc_status status = tc_api_pack_commit(&one, &request);
    for (bool again = status == TC_OK; again; again = tc_attempt_again(&attempt, &status)) {
        status = commit(&attempt, tc_buf_view(&request));
    }
    tc_buf_free(&request);
    return TC_THEN(status, take_in(client, &one.stream, log));
}

/* A conflict means that the server's is the newer. */
static tc_status resend(tc_client *client, const tc_stream_id *place)
{
    tc_held_log held = {0};
    tc_status status = load(client, place);
    TC_THEN(status, tc_key_directory_get(client->keys.directory, place, &held));
    bool is_ours = is_own(client, place) ||
                   (held.log.is_group && TC_SAME(held.log.administrator, client->keys.public_key) &&
                    held.log.administrator_key_number == client->keys.key_number);
    if (held.bytes.len > 0 && is_ours) {
        TC_THEN(status, tc_key_logs_send(client, held.log.bytes));
    }
    tc_buf_free(&held.bytes);
    return status == TC_ERR_CONFLICT ? TC_OK : status;
}

tc_status tc_key_logs_adopt(tc_client *client, tc_bytes log)
{
    tc_key_log read;
    bool is_news = false;
    TC_TRY(tc_key_log_verify(log, &read));
    tc_stream_id place = tc_key_log_place(&read.id);
    TC_TRY(load(client, &place));
    tc_status status = tc_key_directory_offer(client->keys.directory, &place, log, &is_news);
    TC_TRY(status == TC_ERR_VERIFY ? TC_OK : status);
    TC_TRY(is_news ? tc_key_log_store_note(home_of(client), &read) : TC_OK);
    return resend(client, &place);
}

tc_status tc_key_logs_resend(tc_client *client)
{
    tc_stream_id own = tc_key_log_place(&client->keys.public_key);
    tc_stream_ids places = {0};
    tc_status status = resend(client, &own);
    TC_THEN(status, tc_key_log_store_list(home_of(client), &places));
    TC_EACH (place, &places) {
        TC_THEN(status, TC_SAME(*place, own) ? TC_OK : resend(client, place));
    }
    TC_VEC_FREE(&places);
    return status;
}
