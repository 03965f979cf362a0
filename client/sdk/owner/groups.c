#include "client/sdk/owner/groups.h"

#include "client/sdk/session/key_logs.h"
#include "client/sdk/session/listed_ids.h"

_Static_assert(TC_ID_BYTES == TC_PUBLIC_ID_BYTES, "an id's text");

static bool is_administrator(const tc_client *client, const tc_key_log *log)
{
    return log->is_group && TC_SAME(log->administrator, client->keys.public_key);
}

static tc_status open_secrets(const tc_client *client, const tc_key_log *log,
                              tc_key_secrets *secrets)
{
    const tc_group_member *member =
        is_administrator(client, log) ? NULL : tc_key_log_member(log, &client->keys.public_key);
    uint32_t number = member != NULL ? member->key_number : log->administrator_key_number;
    if (number > client->keys.key_number) {
        return TC_FAIL(TC_ERR_VERIFY, "the group's secrets are for a newer key");
    }
    tc_keys scratch;
    tc_status status =
        tc_key_secrets_unbox(log, member != NULL ? &member->box : &log->administrator_box,
                             tc_keys_numbered(&client->keys, number, &scratch), secrets);
    tc_keys_wipe_first(&scratch);
    return status;
}

void tc_group_put_name(const tc_client *client, const tc_key_log *log, tc_buf *name)
{
    tc_key_secrets secrets = {0};
    if (open_secrets(client, log, &secrets) == TC_OK &&
        tc_contacts_check_name(tc_buf_view(&secrets.name)) == TC_OK) {
        tc_buf_put(name, tc_buf_view(&secrets.name));
    }
    tc_key_secrets_free(&secrets);
}

/* ---- Writing an entry ---- */

typedef TC_VEC(tc_current_key) current_keys;

/* What an earlier key of the administrator says of a member's key may be a thief's word. */
static tc_status add_member(tc_client *client, const tc_key_log *last, const tc_public_key *id,
                            current_keys *members, bool *needs_key)
{
    tc_key_facts facts = tc_key_directory_facts(client->keys.directory, id);
    const tc_group_member *before = tc_key_log_member(last, id);
    if (before == NULL && facts.is_group) {
        return TC_FAIL(TC_ERR_INVALID, "a group's members are people, and not groups");
    }
    if (before != NULL && before->key_number > facts.current.key_number &&
        last->administrator_key_number == client->keys.key_number) {
        return TC_FAIL(TC_ERR_VERIFY,
                       "verification failed: the server lacks a member's newest key; "
                       "remove them, or have them run a recovery");
    }
    *needs_key |= before != NULL && before->key_number != facts.current.key_number;
    return facts.is_group ? TC_OK : TC_PUSH(members, facts.current);
}

static tc_status find_members(tc_client *client, const tc_key_log *last, const tc_public_keys *ids,
                              current_keys *members, bool *needs_key)
{
    tc_stream_ids wanted = {0};
    tc_status status = TC_OK;
    TC_EACH (id, ids) {
        TC_THEN(status, TC_PUSH(&wanted, tc_key_log_place(id)));
    }
    TC_THEN(status, tc_key_logs_fetch(client, &wanted));
    TC_VEC_FREE(&wanted);
    TC_EACH (id, ids) {
        TC_THEN(status, add_member(client, last, id, members, needs_key));
    }
    return status;
}

static tc_status send_entry(tc_client *client, tc_key_entry entry)
{
    tc_held_log own = {0};
    tc_buf log = {0};
    tc_keys scratch;
    tc_status status =
        tc_key_directory_log_of(client->keys.directory, &client->keys.public_key, &own);
    entry.administrator = &own.log;
    if (status == TC_OK && own.log.key_number != client->keys.key_number) {
        status = TC_FAIL(TC_ERR_DENIED, "a rotation has replaced this key");
    }
    TC_THEN(status,
            tc_key_secrets_sign(
                &entry, tc_keys_numbered(&client->keys, client->keys.key_number, &scratch), &log));
    tc_keys_wipe_first(&scratch);
    TC_THEN(status, tc_key_logs_send(client, tc_buf_view(&log)));
    tc_buf_free(&own.bytes);
    tc_buf_free(&log);
    return status;
}

/* For seeds that nobody has. */
static tc_status add_blank_seeds(size_t count, tc_key_secrets *secrets)
{
    for (size_t i = 0; i < count; i++) {
        TC_TRY(tc_key_secrets_add(secrets, &(tc_secret){0}));
    }
    return TC_OK;
}

tc_status tc_group_write(tc_client *client, const tc_key_log *last, const tc_public_keys *members,
                         bool needs_key)
{
    current_keys current = {0};
    tc_key_secrets secrets = {0};
    bool has_rotated = last->administrator_key_number < client->keys.key_number;
    tc_status status = open_secrets(client, last, &secrets);
    /* A thief may have spoilt them. Members then read again once an owner has seen the new key. */
    if (status == TC_ERR_VERIFY && has_rotated) {
        status = add_blank_seeds(last->key_number + 1, &secrets);
    }
    /* A thief could pad the name until no further entry fits. */
    if (status == TC_OK && tc_contacts_check_name(tc_buf_view(&secrets.name)) != TC_OK) {
        secrets.name.len = 0;
    }
    TC_THEN(status, find_members(client, last, members, &current, &needs_key));
    if (needs_key || has_rotated) {
        TC_THEN(status, tc_key_secrets_add(&secrets, NULL));
    }
    TC_THEN(status, send_entry(client, (tc_key_entry){last, &secrets, .members = current.items,
                                                      .member_count = current.count}));
    tc_key_secrets_free(&secrets);
    TC_VEC_FREE(&current);
    return status;
}

/* ---- Finding groups ---- */

typedef tc_status log_visitor(void *context, const tc_key_log *log);

static tc_status each_listed(tc_client *client, log_visitor *visit, void *context)
{
    tc_stream_ids streams = {0}, places = {0};
    tc_held_log held = {0};
    tc_status status = tc_client_need_identity(client);
    TC_THEN(status, tc_listed_ids_own(client, &streams, &places));
    TC_EACH (place, &places) {
        if (TC_THEN(status, tc_key_directory_get(client->keys.directory, place, &held)) == TC_OK &&
            (is_administrator(client, &held.log) ||
             tc_key_log_member(&held.log, &client->keys.public_key) != NULL)) {
            status = visit(context, &held.log);
        }
    }
    TC_VEC_FREE(&streams);
    TC_VEC_FREE(&places);
    tc_buf_free(&held.bytes);
    return status;
}

typedef struct {
    tc_client *client;
    const char *name;
    tc_public_key id;
    size_t own, others;
} name_search;

/* An own group comes before any of the same name that a stranger has put the caller into. */
static tc_status compare_name(void *context, const tc_key_log *log)
{
    name_search *s = context;
    tc_buf name = {0};
    tc_group_put_name(s->client, log, &name);
    if (name.len > 0 && strcmp(tc_buf_text(&name), s->name) == 0) {
        bool is_own = is_administrator(s->client, log);
        s->id = is_own || s->own == 0 ? log->id : s->id;
        ++*(is_own ? &s->own : &s->others);
    }
    tc_buf_free(&name);
    return TC_OK;
}

static tc_status no_group(const char *name)
{
    return TC_FAIL_FOR(TC_CAUSE_NO_GROUP, TC_ERR_INVALID, "'%.80s' is not a group on this server",
                       name);
}

static tc_status find_group(tc_client *client, const char *name, tc_held_log *held)
{
    name_search s = {client, .name = name};
    tc_status status = tc_contacts_resolve(client, tc_bytes_text(name), &s.id);
    if (status == TC_ERR_INVALID && tc_last_cause() == TC_CAUSE_NO_CONTACT) {
        TC_TRY(each_listed(client, compare_name, &s));
        size_t found = s.own > 0 ? s.own : s.others;
        status = found == 1   ? TC_OK
                 : found == 0 ? no_group(name)
                              : TC_FAIL_FOR(TC_CAUSE_NO_GROUP, TC_ERR_INVALID,
                                            "several groups are called '%s', so give an id", name);
    }
    TC_TRY(status);
    TC_TRY(tc_key_logs_read(client, &s.id, held));
    return held->log.is_group ? TC_OK : no_group(name);
}

/* ---- The public functions ---- */

static tc_status check_name_is_free(tc_client *client, const char *name)
{
    name_search s = {client, .name = name};
    TC_TRY(tc_contacts_check_name(tc_bytes_text(name)));
    TC_TRY(each_listed(client, compare_name, &s));
    return s.own > 0 || tc_contacts_resolve(client, tc_bytes_text(name), &s.id) == TC_OK
               ? TC_FAIL(TC_ERR_EXISTS, "you already have a group or a contact called '%s'", name)
               : TC_OK;
}

tc_status tc_client_create_group(tc_client *client, const char *name, char id[TC_ID_BYTES])
{
    TC_TRY(check_name_is_free(client, name));
    tc_secret seed;
    tc_keys first;
    tc_key_log pinned;
    tc_key_secrets secrets = {0};
    tc_buf pin = {0};
    tc_random(&seed, sizeof seed);
    tc_keys_from_seed(&seed, &first);
    tc_status status = tc_key_secrets_pin(&first, true, &client->keys.public_key, &pin, &pinned);
    TC_WIPE(seed);
    tc_keys_wipe_first(&first);
    tc_public_id_format(&pinned.id, id);
    tc_buf_put(&secrets.name, tc_bytes_text(name));
    TC_THEN(status, tc_buf_status(&secrets.name));
    TC_THEN(status, add_blank_seeds(1, &secrets));
    TC_THEN(status, tc_key_secrets_add(&secrets, NULL));
    TC_THEN(status, send_entry(client, (tc_key_entry){&pinned, .secrets = &secrets}));
    tc_key_secrets_free(&secrets);
    tc_buf_free(&pin);
    return TC_THEN(status, tc_client_set_contact(client, name, id));
}

static tc_status change_member(tc_client *client, const tc_key_log *last,
                               const tc_public_key *member, bool adds)
{
    if (!is_administrator(client, last)) {
        return TC_FAIL(TC_ERR_DENIED, "only a group's administrator may change its members");
    }
    if (last->administrator_key_number < client->keys.key_number) {
        return TC_FAIL_FOR(TC_CAUSE_ROTATION_UNFINISHED, TC_ERR_DENIED,
                           "the group is still under a key of yours that has been replaced");
    }
    bool is_member = tc_key_log_member(last, member) != NULL;
    if (!adds && !is_member) {
        return TC_FAIL(TC_ERR_INVALID, "that is not a member of the group");
    }
    tc_public_keys members = {0};
    tc_status status = TC_OK;
    for (size_t i = 0; i < last->member_count; i++) {
        if (adds || !TC_SAME(last->members[i].id, *member)) {
            TC_THEN(status, TC_PUSH(&members, last->members[i].id));
        }
    }
    if (!is_member) {
        TC_THEN(status, TC_PUSH(&members, *member));
    }
    TC_THEN(status, tc_group_write(client, last, &members, !adds));
    TC_VEC_FREE(&members);
    return status;
}

static tc_status set_member(tc_client *client, const char *group, const char *member, bool adds)
{
    tc_public_key id;
    TC_TRY(tc_client_need_identity(client));
    TC_TRY(tc_contacts_resolve(client, tc_bytes_text(member), &id));
    tc_held_log held = {0};
    tc_attempt attempt = tc_attempt_begin(client, 0);
    tc_status status;
    do {
        status = find_group(client, group, &held);
        TC_THEN(status, change_member(client, &held.log, &id, adds));
    } while (tc_attempt_after_race(&attempt, &status));
    tc_buf_free(&held.bytes);
    return status;
}

tc_status tc_client_add_group_member(tc_client *client, const char *group, const char *member)
{
    return set_member(client, group, member, true);
}

tc_status tc_client_remove_group_member(tc_client *client, const char *group, const char *member)
{
    return set_member(client, group, member, false);
}

typedef struct {
    tc_client *client;
    tc_group_visitor *visit;
    void *context;
    tc_contacts contacts;
} showing;

static tc_status show_group(void *context, const tc_key_log *log)
{
    const showing *s = context;
    char id[TC_PUBLIC_ID_BYTES], administrator[TC_PUBLIC_ID_BYTES];
    const char *label = tc_contacts_label(&s->contacts, &log->id, id);
    tc_buf name = {0};
    tc_group_put_name(s->client, log, &name);
    s->visit(s->context, label != id ? label : tc_buf_text(&name), id,
             tc_contacts_label(&s->contacts, &log->administrator, administrator),
             log->member_count);
    tc_buf_free(&name);
    return TC_OK;
}

tc_status tc_client_each_group(tc_client *client, tc_group_visitor *visit, void *context)
{
    showing s = {client, visit, .context = context};
    tc_status status = tc_contacts_load(client, &s.contacts);
    TC_THEN(status, each_listed(client, show_group, &s));
    tc_contacts_free(&s.contacts);
    return status;
}

tc_status tc_client_each_group_member(tc_client *client, const char *group,
                                      tc_group_member_visitor *visit, void *context)
{
    tc_contacts contacts = {0};
    tc_held_log held = {0};
    tc_status status = tc_contacts_load(client, &contacts);
    TC_THEN(status, find_group(client, group, &held));
    for (size_t i = 0; status == TC_OK && i < held.log.member_count; i++) {
        char id[TC_PUBLIC_ID_BYTES];
        const char *name = tc_contacts_label(&contacts, &held.log.members[i].id, id);
        visit(context, name, id);
    }
    tc_contacts_free(&contacts);
    tc_buf_free(&held.bytes);
    return status;
}
