#include "client/sdk/owner/contacts_copy.h"

#include "base/format.h"
#include "client/sdk/home/key_log_store.h"
#include "client/sdk/owner/amend.h"
#include "client/sdk/session/contacts.h"

static const char first_line[] = "timecrypt contacts 1\n";

tc_status tc_contacts_copy_read(tc_bytes copy, tc_bytes *lines)
{
    tc_cursor in = tc_cursor_over(copy);
    tc_status status = tc_format_read_line(&in, "the server's copy of your contacts", first_line);
    *lines = in.failed ? (tc_bytes){0} : in.rest;
    return status;
}

static tc_status set_lines(void *lines, const tc_state *state, tc_arena *arena,
                           tc_stream_config *config, bool *changed)
{
    (void)state, (void)arena;
    TC_TRY(tc_contacts_copy_read(config->rules, &(tc_bytes){0}));
    *changed = !tc_bytes_equal(config->rules, tc_buf_view(lines));
    config->rules = tc_buf_view(lines);
    config->format = TC_STREAM_FORMAT_2;
    return TC_OK;
}

static tc_status store(tc_client *client, tc_buf *lines)
{
    tc_stream_options *options;
    tc_stream *stream = NULL;
    TC_TRY(tc_stream_options_new(&options));
    tc_status status = tc_stream_options_set_zone(options, "UTC");
    TC_THEN(status, tc_stream_create_reserved(client, TC_CONTACTS_COPY_NAME, options, &stream));
    TC_THEN(status, tc_stream_amend(stream, set_lines, lines));
    tc_stream_close(stream);
    tc_stream_options_free(options);
    return status;
}

tc_status tc_client_back_up_contacts(tc_client *client)
{
    tc_contacts contacts = {0};
    tc_held_log own = {0};
    tc_buf lines = {0};
    tc_stream_id place = tc_key_log_place(&client->keys.public_key);
    tc_status status = tc_contacts_load(client, &contacts);
    TC_THEN(status, tc_key_log_store_read(tc_anchor_store_home(client->anchors), &place, &own));
    tc_buf_put(&lines, tc_bytes_text(first_line));
    tc_contacts_encode(&contacts, "", &lines);
    TC_THEN(status, tc_buf_status(&lines));
    if (!contacts.is_damaged && (own.bytes.len > 0 || client->keys.key_number > 0)) {
        TC_THEN(status, store(client, &lines));
    }
    tc_contacts_free(&contacts);
    tc_buf_free(&own.bytes);
    tc_buf_free(&lines);
    return status;
}
