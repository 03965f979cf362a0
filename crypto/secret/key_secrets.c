#include "crypto/secret/key_secrets.h"

#include "base/cursor.h"
#include "crypto/secret/box.h"
#include "crypto/secret/seal.h"

void tc_key_secrets_free(tc_key_secrets *secrets)
{
    tc_buf_free(&secrets->seeds);
    tc_buf_free(&secrets->name);
}

tc_status tc_key_secrets_add(tc_key_secrets *secrets, const tc_secret *seed)
{
    secrets->seeds.secret = true;
    uint8_t *to = tc_buf_extend(&secrets->seeds, sizeof *seed);
    TC_TRY(tc_buf_status(&secrets->seeds));
    if (seed != NULL) {
        memcpy(to, seed, sizeof *seed);
    } else {
        tc_random(to, sizeof *seed);
    }
    return TC_OK;
}

typedef tc_status cipher(const tc_block *key, tc_bytes context, tc_bytes from, tc_buf *out);

static tc_status apply(cipher *run, const tc_key_log *log, const tc_secret *newest, tc_bytes from,
                       tc_buf *out)
{
    tc_block key;
    TC_MAC(newest, key, "timecrypt v1 earlier seeds", tc_bytes_text(""));
    tc_status status = run(&key, TC_BYTES_OF(log->id), from, out);
    TC_WIPE(key);
    return status;
}

static tc_status do_not_open(void)
{
    return TC_FAIL(TC_ERR_VERIFY, "a key log's secrets do not open");
}

tc_status tc_key_secrets_unseal(const tc_key_log *log, const tc_secret *newest,
                                tc_key_secrets *secrets)
{
    tc_buf plain = {.secret = true};
    tc_status status = apply(tc_unseal_salted, log, newest, log->sealed, &plain);
    tc_cursor in = tc_cursor_over(tc_buf_view(&plain));
    tc_bytes seeds = tc_cursor_blob(&in);
    if (status != TC_ERR_MEMORY && seeds.len != (log->key_number + 1) * sizeof *newest) {
        status = do_not_open();
    }
    if (status == TC_OK) {
        secrets->seeds.secret = true;
        tc_buf_put(&secrets->seeds, seeds);
        tc_buf_put(&secrets->name, in.rest);
    }
    tc_buf_free(&plain);
    TC_THEN(status, tc_buf_status(&secrets->name));
    return TC_THEN(status, tc_buf_status(&secrets->seeds));
}

tc_status tc_key_secrets_unbox(const tc_key_log *log, const tc_seed_box *box, const tc_keys *holder,
                               tc_key_secrets *secrets)
{
    tc_buf seed = {.secret = true};
    tc_status status = tc_box_open(holder, TC_BYTES_OF(*box), &seed);
    status = status == TC_ERR_VERIFY ? do_not_open() : status;
    TC_THEN(status, tc_key_secrets_unseal(log, (const tc_secret *)seed.data, secrets));
    tc_buf_free(&seed);
    return status;
}

void tc_key_secrets_to_keys(const tc_key_secrets *secrets, tc_keys *keys)
{
    size_t later_bytes = secrets->seeds.len - sizeof(tc_secret);
    TC_ASSERT(later_bytes <= sizeof keys->later_seeds);
    tc_keys_from_seed(tc_key_secrets_seed(secrets, 0), keys);
    memcpy(keys->later_seeds, secrets->seeds.data + sizeof(tc_secret), later_bytes);
    keys->key_number = (uint32_t)(later_bytes / sizeof(tc_secret));
}

tc_status tc_key_secrets_pin(const tc_keys *id, bool is_group, const tc_public_key *administrator,
                             tc_buf *pin, tc_key_log *last)
{
    *last = (tc_key_log){id->public_key, *administrator, .is_group = is_group};
    tc_key_log_write_pin(last, pin);
    TC_TRY(tc_keys_sign(id, TC_LABEL_KEY_PIN, pin));
    last->pin = tc_buf_view(pin);
    return TC_OK;
}

/* What a log that is being made borrows. */
typedef struct {
    tc_buf keys, members, sealed;
} parts;

static tc_status box_seed(const tc_public_key *key, const tc_secret *seed, tc_seed_box *box)
{
    tc_buf made = {0};
    tc_status status = tc_box_seal(key, TC_BYTES_OF(*seed), &made);
    if (status == TC_OK) {
        memcpy(box, made.data, TC_MIN(made.len, sizeof *box));
    }
    tc_buf_free(&made);
    return status;
}

static tc_status seal_secrets(const tc_key_log *log, const tc_key_secrets *secrets, tc_buf *sealed)
{
    tc_buf plain = {.secret = true};
    tc_buf_blob(&plain, tc_buf_view(&secrets->seeds));
    tc_buf_put(&plain, tc_buf_view(&secrets->name));
    tc_status status = tc_buf_status(&plain);
    TC_THEN(status, apply(tc_seal_salted, log, tc_key_secrets_seed(secrets, log->key_number),
                          tc_buf_view(&plain), sealed));
    tc_buf_free(&plain);
    return status;
}

static tc_status make_parts(const tc_key_entry *entry, const tc_key_log *next, parts *made)
{
    const tc_secret *newest = tc_key_secrets_seed(entry->secrets, next->key_number);
    tc_buf_put(&made->keys, tc_bytes_at(entry->last->later_keys,
                                        entry->last->key_number * sizeof(tc_public_key)));
    if (next->key_number > entry->last->key_number) {
        tc_keys keys;
        tc_keys_from_seed(newest, &keys);
        tc_buf_put(&made->keys, TC_BYTES_OF(keys.public_key));
        tc_keys_wipe_first(&keys);
    }
    for (size_t i = 0; i < entry->member_count; i++) {
        const tc_current_key *current = &entry->members[i];
        tc_group_member member = {current->id, .key_number = (uint8_t)current->key_number};
        TC_TRY(box_seed(&current->key, newest, &member.box));
        tc_buf_put(&made->members, TC_BYTES_OF(member));
    }
    TC_TRY(tc_buf_status(&made->keys));
    TC_TRY(tc_buf_status(&made->members));
    return seal_secrets(next, entry->secrets, &made->sealed);
}

tc_status tc_key_secrets_sign(const tc_key_entry *entry, const tc_keys *administrator, tc_buf *log)
{
    tc_key_log next = *entry->last;
    uint32_t by = entry->administrator != NULL ? entry->administrator->key_number : 0;
    next.key_number = (uint32_t)(entry->secrets->seeds.len / sizeof(tc_secret)) - 1;
    TC_ASSERT(next.key_number - entry->last->key_number <= 1);
    uint32_t most = next.is_group ? TC_MAX_GROUP_KEYS + by : TC_MAX_ROTATIONS;
    if (next.key_number > most || entry->member_count > TC_MAX_GROUP_MEMBERS) {
        return TC_FAIL(TC_ERR_LIMIT,
                       "a person can rotate %d times; a group has at most %d members and %d keys",
                       TC_MAX_ROTATIONS, TC_MAX_GROUP_MEMBERS, TC_MAX_GROUP_KEYS);
    }
    next.sequence = by > next.administrator_key_number ? 1 : next.sequence + 1;
    next.oldest = entry->oldest;
    next.administrator_log = by > 0 ? entry->administrator->bytes : (tc_bytes){0};
    parts made = {0};
    tc_status status = make_parts(entry, &next, &made);
    TC_THEN(status, box_seed(&administrator->public_key,
                             tc_key_secrets_seed(entry->secrets, next.key_number),
                             &next.administrator_box));
    if (status == TC_OK) {
        next.later_keys = (const tc_public_key *)made.keys.data;
        next.members = (const tc_group_member *)made.members.data;
        next.member_count = entry->member_count;
        next.sealed = tc_buf_view(&made.sealed);
        tc_key_log_write(&next, log);
        status = tc_keys_sign(administrator, TC_LABEL_KEY_ENTRY, log);
    }
    tc_buf_free(&made.keys);
    tc_buf_free(&made.members);
    tc_buf_free(&made.sealed);
    return status;
}
