#include "client/sdk/session/declined.h"

#include "base/file.h"
#include "base/format.h"
#include "base/text_cursor.h"
#include "client/sdk/session/contacts.h"

#include <unistd.h>

enum {
    MAX_FILE_BYTES = 16 << 20
};

static const char header[] = "timecrypt declined 1\n";

static const char *path_of(const tc_client *client, tc_buf *path)
{
    tc_buf_printf(path, "%s/declined", tc_anchor_store_home(client->anchors));
    return tc_buf_text(path);
}

static tc_status parse(tc_bytes text, const char *path, tc_map *owners)
{
    tc_cursor in = tc_cursor_over(text);
    TC_TRY(tc_format_read_line(&in, path, header));
    while (in.rest.len > 0) {
        tc_public_key key = {0};
        tc_cursor_require(
            &in, tc_public_id_parse(tc_cursor_take(&in, TC_PUBLIC_ID_BYTES - 1), &key) == TC_OK);
        tc_text_expect(&in, '\n');
        TC_TRY(tc_map_add(owners, TC_BYTES_OF(key), &(size_t){0}));
    }
    return in.failed ? tc_file_damaged(path) : TC_OK;
}

tc_status tc_declined_load(const tc_client *client, tc_map *owners)
{
    TC_TRY(tc_client_need_identity(client));
    tc_buf path = {0}, text = {0};
    tc_status status = tc_file_read(path_of(client, &path), MAX_FILE_BYTES, &text);
    TC_THEN(status, parse(tc_buf_view(&text), tc_buf_text(&path), owners));
    tc_buf_free(&path);
    tc_buf_free(&text);
    return status == TC_ERR_NOT_FOUND ? TC_OK : status;
}

tc_status tc_client_each_declined(tc_client *client, void (*visit)(void *context, const char *id),
                                  void *context)
{
    tc_map owners = {0};
    tc_status status = tc_declined_load(client, &owners);
    for (size_t i = 0; i < owners.keys.count && status == TC_OK; i++) {
        tc_public_key key;
        char id[TC_PUBLIC_ID_BYTES];
        memcpy(&key, owners.keys.items[i].data, sizeof key);
        tc_public_id_format(&key, id);
        visit(context, id);
    }
    tc_map_free(&owners);
    return status;
}

typedef struct {
    char id[TC_PUBLIC_ID_BYTES];
    tc_buf text;
} rewriting;

static void copy_others(void *context, const char *id)
{
    rewriting *r = context;
    if (strcmp(id, r->id) != 0) {
        tc_buf_printf(&r->text, "%s\n", id);
    }
}

tc_status tc_client_set_declined(tc_client *client, const char *owner, bool declined)
{
    tc_public_key key;
    TC_TRY(tc_client_need_identity(client));
    TC_TRY(tc_contacts_resolve(client, tc_bytes_text(owner), &key));
    if (TC_SAME(key, client->keys.public_key)) {
        return TC_FAIL(TC_ERR_INVALID, "that is your own id");
    }
    /* The file is replaced, so the lock is on its directory. */
    int lock;
    TC_TRY(tc_file_lock_directory(tc_anchor_store_home(client->anchors), &lock));
    rewriting r = {0};
    tc_buf path = {0};
    tc_public_id_format(&key, r.id);
    tc_buf_put(&r.text, tc_bytes_text(header));
    tc_status status = tc_client_each_declined(client, copy_others, &r);
    if (declined) {
        tc_buf_printf(&r.text, "%s\n", r.id);
    }
    TC_THEN(status, tc_buf_status(&r.text));
    TC_THEN(status, tc_file_write(path_of(client, &path), tc_buf_view(&r.text), true));
    close(lock);
    tc_buf_free(&r.text);
    tc_buf_free(&path);
    return status;
}
