#include "client/sdk/session/contacts.h"

#include "base/file.h"
#include "base/format.h"
#include "base/text.h"
#include "base/text_cursor.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    MAX_NAME_BYTES = 64,
    MAX_FILE_BYTES = 16 << 20
};

static const char header[] = "timecrypt contacts 1\n";

void tc_contacts_free(tc_contacts *contacts)
{
    tc_map_free(&contacts->names);
    TC_VEC_FREE(&contacts->keys);
}

static bool looks_like_id(tc_bytes text)
{
    return text.len > MAX_NAME_BYTES / 2 && memcmp(text.data, "tc", 2) == 0 &&
           tc_is_digit(text.data[2]);
}

static tc_bytes read_name(tc_cursor *in)
{
    size_t len = 0;
    for (; len < in->rest.len; len++) {
        uint8_t c = in->rest.data[len];
        if (!tc_is_letter(c) && !tc_is_digit(c) && c < 0x80 &&
            (c == '\0' || strchr("._@-", c) == NULL)) {
            break;
        }
    }
    tc_bytes name = tc_cursor_take(in, len);
    tc_cursor_require(in, len > 0 && len <= MAX_NAME_BYTES && tc_text_is_printable(name) &&
                              !looks_like_id(name));
    return name;
}

static tc_status parse(tc_bytes text, const char *path, tc_contacts *contacts)
{
    tc_cursor in = tc_cursor_over(text);
    TC_TRY(tc_format_read_line(&in, path, header));
    while (in.rest.len > 0) {
        tc_bytes name = read_name(&in);
        tc_public_key key = {0};
        size_t number;
        tc_text_expect(&in, ' ');
        tc_cursor_require(
            &in, tc_public_id_parse(tc_cursor_take(&in, TC_PUBLIC_ID_BYTES - 1), &key) == TC_OK);
        tc_text_expect(&in, '\n');
        TC_TRY(tc_map_add(&contacts->names, name, &number));
        tc_cursor_require(&in, number == contacts->keys.count);
        TC_TRY(TC_PUSH(&contacts->keys, key));
    }
    return in.failed ? tc_file_damaged(path) : TC_OK;
}

static const char *path_of(const tc_client *client, tc_buf *path)
{
    tc_buf_printf(path, "%s/contacts", tc_anchor_store_home(client->anchors));
    return tc_buf_text(path);
}

tc_status tc_contacts_load(const tc_client *client, tc_contacts *contacts)
{
    TC_TRY(tc_client_need_identity(client));
    tc_buf path = {0}, text = {0};
    tc_status status = tc_file_read(path_of(client, &path), MAX_FILE_BYTES, &text);
    TC_THEN(status, parse(tc_buf_view(&text), tc_buf_text(&path), contacts));
    tc_buf_free(&path);
    tc_buf_free(&text);
    return status == TC_ERR_NOT_FOUND ? TC_OK : status;
}

tc_status tc_contacts_resolve(const tc_client *client, tc_bytes who, tc_public_key *key)
{
    if (looks_like_id(who)) {
        return tc_public_id_parse(who, key);
    }
    tc_contacts contacts = {0};
    tc_status status = tc_contacts_load(client, &contacts);
    size_t number = tc_map_find(&contacts.names, who);
    if (status == TC_OK && number < contacts.keys.count) {
        *key = contacts.keys.items[number];
    } else if (status == TC_OK) {
        status = TC_FAIL_FOR(TC_CAUSE_NO_CONTACT, TC_ERR_INVALID,
                             "'%.*s' is neither an id nor a contact",
                             (int)TC_MIN(who.len, (size_t)80), (const char *)who.data);
    }
    tc_contacts_free(&contacts);
    return status;
}

const char *tc_contacts_label(const tc_contacts *contacts, const tc_public_key *key,
                              char id[TC_PUBLIC_ID_BYTES])
{
    tc_public_id_format(key, id);
    TC_EACH (known, &contacts->keys) {
        if (TC_SAME(*known, *key)) {
            return tc_map_text(&contacts->names, (size_t)(known - contacts->keys.items));
        }
    }
    return id;
}

tc_status tc_client_each_contact(tc_client *client,
                                 void (*visit)(void *context, const char *name, const char *id),
                                 void *context)
{
    tc_contacts contacts = {0};
    tc_status status = tc_contacts_load(client, &contacts);
    for (size_t i = 0; i < contacts.keys.count && status == TC_OK; i++) {
        char id[TC_PUBLIC_ID_BYTES];
        tc_public_id_format(&contacts.keys.items[i], id);
        visit(context, tc_map_text(&contacts.names, i), id);
    }
    tc_contacts_free(&contacts);
    return status;
}

typedef struct {
    const char *name, *id;
    bool found, differs;
    tc_buf text;
} rewriting;

static void copy_others(void *context, const char *name, const char *id)
{
    rewriting *r = context;
    if (strcmp(name, r->name) == 0) {
        r->found = true;
        r->differs = r->id != NULL && strcmp(id, r->id) != 0;
    } else {
        tc_buf_printf(&r->text, "%s %s\n", name, id);
    }
}

static tc_status rewrite(tc_client *client, rewriting *r, tc_buf *path)
{
    tc_buf_put(&r->text, tc_bytes_text(header));
    TC_TRY(tc_client_each_contact(client, copy_others, r));
    if (r->differs) {
        return TC_FAIL(TC_ERR_EXISTS, "the contact '%s' has another id; remove it first", r->name);
    }
    if (r->id != NULL) {
        tc_buf_printf(&r->text, "%s %s\n", r->name, r->id);
    } else if (!r->found) {
        return TC_FAIL(TC_ERR_INVALID, "there is no contact '%s'", r->name);
    }
    TC_TRY(tc_buf_status(&r->text));
    return tc_file_write(path_of(client, path), tc_buf_view(&r->text), true);
}

tc_status tc_client_set_contact(tc_client *client, const char *name, const char *id)
{
    TC_TRY(tc_client_need_identity(client));
    tc_cursor in = tc_cursor_over(tc_bytes_text(name));
    read_name(&in);
    if (!tc_cursor_done(&in)) {
        return TC_FAIL(
            TC_ERR_INVALID,
            "a contact's name has 1 to %d letters, digits or any of ._@-, and is not an id",
            MAX_NAME_BYTES);
    }
    tc_public_key key;
    char canonical[TC_PUBLIC_ID_BYTES];
    if (id != NULL) {
        TC_TRY(tc_public_id_parse(tc_bytes_text(id), &key));
        tc_public_id_format(&key, canonical);
    }
    /* The file is replaced, so the lock is on its directory. */
    int lock;
    TC_TRY(tc_file_lock_directory(tc_anchor_store_home(client->anchors), &lock));
    rewriting r = {.name = name, .id = id != NULL ? canonical : NULL};
    tc_buf path = {0};
    tc_status status = rewrite(client, &r, &path);
    close(lock);
    tc_buf_free(&r.text);
    tc_buf_free(&path);
    return status;
}
