#include "client/sdk/session/declined.h"

#include "base/file.h"
#include "client/sdk/home/line_file.h"
#include "client/sdk/session/contacts.h"

#include <unistd.h>

static tc_line_file file_of(const tc_client *client)
{
    return (tc_line_file){tc_anchor_store_home(client->anchors), "declined",
                          "timecrypt declined 1\n"};
}

static tc_status read_line(void *owners, tc_bytes line)
{
    tc_public_key key;
    TC_TRY(tc_public_id_parse(line, &key));
    return tc_map_add(owners, TC_BYTES_OF(key), &(size_t){0});
}

static tc_status load(const tc_client *client, tc_map *owners, bool *damaged)
{
    TC_TRY(tc_client_need_identity(client));
    tc_line_file file = file_of(client);
    TC_TRY(tc_line_file_read(&file, read_line, owners, damaged));
    if (*damaged) {
        TC_WARN(tc_anchor_store_warnings(client->anchors), TC_CAUSE_HOME_DAMAGED,
                "%s, so streams that you declined may be listed", tc_last_error());
    }
    return TC_OK;
}

tc_status tc_declined_load(const tc_client *client, tc_map *owners)
{
    return load(client, owners, &(bool){false});
}

static void format_id(tc_bytes owner, char id[TC_PUBLIC_ID_BYTES])
{
    tc_public_key key;
    memcpy(&key, owner.data, sizeof key);
    tc_public_id_format(&key, id);
}

tc_status tc_client_each_declined(tc_client *client, void (*visit)(void *context, const char *id),
                                  void *context)
{
    tc_map owners = {0};
    tc_status status = tc_declined_load(client, &owners);
    for (size_t i = 0; i < owners.keys.count && status == TC_OK; i++) {
        char id[TC_PUBLIC_ID_BYTES];
        format_id(owners.keys.items[i], id);
        visit(context, id);
    }
    tc_map_free(&owners);
    return status;
}

/* `removed` may be empty. */
static tc_status store(const tc_client *client, const tc_map *owners, tc_bytes removed,
                       bool damaged)
{
    tc_line_file file = file_of(client);
    tc_buf lines = {0};
    TC_EACH (owner, &owners->keys) {
        char id[TC_PUBLIC_ID_BYTES];
        format_id(*owner, id);
        if (!tc_bytes_equal(*owner, removed)) {
            tc_buf_printf(&lines, "%s\n", id);
        }
    }
    tc_status status = tc_buf_status(&lines);
    TC_THEN(status, tc_line_file_write(&file, tc_buf_view(&lines), damaged));
    tc_buf_free(&lines);
    return status;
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
    tc_map owners = {0};
    bool damaged = false;
    tc_status status = load(client, &owners, &damaged);
    TC_THEN(status, tc_map_add(&owners, TC_BYTES_OF(key), &(size_t){0}));
    TC_THEN(status, store(client, &owners, declined ? (tc_bytes){0} : TC_BYTES_OF(key), damaged));
    close(lock);
    tc_map_free(&owners);
    return status;
}

tc_status tc_declined_mend(const tc_client *client, tc_buf *report)
{
    tc_line_file file = file_of(client);
    tc_map owners = {0};
    bool damaged = false;
    tc_status status = tc_line_file_read(&file, read_line, &owners, &damaged);
    if (damaged && TC_THEN(status, store(client, &owners, (tc_bytes){0}, true)) == TC_OK) {
        tc_buf_printf(report,
                      "Wrote the list of declined owners again, with the %zu that could be read. "
                      "Decline any others again.\n",
                      owners.keys.count);
    }
    tc_map_free(&owners);
    return status;
}
