#include "client/sdk/session/contacts.h"

#include "base/file.h"
#include "base/text.h"
#include "base/text_cursor.h"
#include "client/sdk/home/line_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    MAX_NAME_BYTES = 64
};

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

static tc_status read_line(void *context, tc_bytes line)
{
    tc_contacts *contacts = context;
    tc_cursor in = tc_cursor_over(line);
    tc_bytes name = read_name(&in);
    tc_public_key key;
    tc_text_expect(&in, ' ');
    if (in.failed || tc_map_find(&contacts->names, name) != TC_MAP_MISSING) {
        return TC_FAIL(TC_ERR_INVALID, "a contact's line starts with a name of its own");
    }
    TC_TRY(tc_public_id_parse(in.rest, &key));
    TC_TRY(TC_PUSH(&contacts->keys, key));
    return tc_map_add(&contacts->names, name, &(size_t){0});
}

static tc_line_file file_of(const tc_client *client)
{
    return (tc_line_file){tc_anchor_store_home(client->anchors), "contacts",
                          "timecrypt contacts 1\n"};
}

tc_status tc_contacts_load(const tc_client *client, tc_contacts *contacts)
{
    TC_TRY(tc_client_need_identity(client));
    tc_line_file file = file_of(client);
    TC_TRY(tc_line_file_read(&file, read_line, contacts, &contacts->is_damaged));
    if (contacts->is_damaged) {
        TC_WARN(tc_anchor_store_warnings(client->anchors), TC_CAUSE_HOME_DAMAGED,
                "%s, so a contact may be misnamed, or count as a stranger", tc_last_error());
    }
    return TC_OK;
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
    } else if (status == TC_OK && contacts.is_damaged) {
        status = TC_FAIL_FOR(TC_CAUSE_HOME_DAMAGED, TC_ERR_IO,
                             "'%.*s' is not among the contacts that are left in %s/contacts",
                             (int)TC_MIN(who.len, (size_t)80), (const char *)who.data,
                             tc_anchor_store_home(client->anchors));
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

void tc_contacts_encode(const tc_contacts *contacts, const char *without, tc_buf *lines)
{
    for (size_t i = 0; i < contacts->keys.count; i++) {
        char id[TC_PUBLIC_ID_BYTES];
        tc_public_id_format(&contacts->keys.items[i], id);
        if (strcmp(tc_map_text(&contacts->names, i), without) != 0) {
            tc_buf_printf(lines, "%s %s\n", tc_map_text(&contacts->names, i), id);
        }
    }
}

tc_status tc_contacts_decode(tc_bytes lines, tc_contacts *contacts)
{
    for (const uint8_t *end;
         lines.len > 0 && (end = memchr(lines.data, '\n', lines.len)) != NULL;) {
        size_t len = (size_t)(end - lines.data);
        TC_TRY(read_line(contacts, tc_bytes_at(lines.data, len)));
        lines = tc_bytes_at(end + 1, lines.len - len - 1);
    }
    return TC_OK;
}

tc_status tc_contacts_check_name(tc_bytes name)
{
    tc_cursor in = tc_cursor_over(name);
    read_name(&in);
    return tc_cursor_done(&in) ? TC_OK
                               : TC_FAIL(TC_ERR_INVALID,
                                         "a contact's name has 1 to %d letters, digits or any of "
                                         "._@-, and is not an id",
                                         MAX_NAME_BYTES);
}

/* Stores all but the one called `name`, and then that one if it has an `id`. */
static tc_status store(const tc_client *client, const tc_contacts *contacts, const char *name,
                       const char *id)
{
    tc_line_file file = file_of(client);
    tc_buf lines = {0};
    tc_contacts_encode(contacts, name, &lines);
    if (id != NULL) {
        tc_buf_printf(&lines, "%s %s\n", name, id);
    }
    tc_status status = tc_buf_status(&lines);
    TC_THEN(status, tc_line_file_write(&file, tc_buf_view(&lines), contacts->is_damaged));
    tc_buf_free(&lines);
    return status;
}

/* A NULL `key` removes it. */
static tc_status change(const tc_client *client, const tc_contacts *contacts, const char *name,
                        const tc_public_key *key)
{
    size_t number = tc_map_find(&contacts->names, tc_bytes_text(name));
    if (key == NULL) {
        return number != TC_MAP_MISSING ? store(client, contacts, name, NULL)
                                        : TC_FAIL(TC_ERR_INVALID, "there is no contact '%s'", name);
    }
    if (number < contacts->keys.count && !TC_SAME(contacts->keys.items[number], *key)) {
        return TC_FAIL(TC_ERR_EXISTS, "the contact '%s' has another id; remove it first", name);
    }
    char id[TC_PUBLIC_ID_BYTES];
    tc_public_id_format(key, id);
    return store(client, contacts, name, id);
}

tc_status tc_client_set_contact(tc_client *client, const char *name, const char *id)
{
    TC_TRY(tc_client_need_identity(client));
    TC_TRY(tc_contacts_check_name(tc_bytes_text(name)));
    tc_public_key key;
    if (id != NULL) {
        TC_TRY(tc_public_id_parse(tc_bytes_text(id), &key));
    }
    /* The file is replaced, so the lock is on its directory. */
    int lock;
    TC_TRY(tc_file_lock_directory(tc_anchor_store_home(client->anchors), &lock));
    tc_contacts contacts = {0};
    tc_status status = tc_contacts_load(client, &contacts);
    TC_THEN(status, change(client, &contacts, name, id != NULL ? &key : NULL));
    close(lock);
    tc_contacts_free(&contacts);
    return status;
}

tc_status tc_contacts_mend(const tc_client *client, tc_buf *report)
{
    tc_line_file file = file_of(client);
    tc_contacts contacts = {0};
    tc_status status = tc_line_file_read(&file, read_line, &contacts, &contacts.is_damaged);
    if (contacts.is_damaged && TC_THEN(status, store(client, &contacts, "", NULL)) == TC_OK) {
        tc_buf_printf(report,
                      "Wrote the contacts again, with the %zu that could be read. Check their "
                      "names, and add any others again.\n",
                      contacts.keys.count);
    }
    tc_contacts_free(&contacts);
    return status;
}
