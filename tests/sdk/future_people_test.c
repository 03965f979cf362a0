/* What this release does with a later one's key logs, rules and contacts. */
#include "base/file.h"
#include "base/hex.h"
#include "client/sdk/owner/amend.h"
#include "client/sdk/owner/contacts_copy.h"
#include "client/sdk/session/key_logs.h"
#include "client/sdk/table/catalog_edit.h"
#include "storage/transaction.h"
#include "tests/sdk/people.h"

TestSuite(future_people, .init = people_start, .fini = people_stop);

static tc_stream_id place_of(const person *who)
{
    return tc_key_log_place(&who->client->keys.public_key);
}

/* Pins an administrator whose key the test has, and makes a log of format 2 under that pin. */
static void make_later_log(const person *who, const person *administrator, const person *signer,
                           tc_buf *log)
{
    tc_key_log last;
    OK(tc_key_secrets_pin(&who->client->keys, false, &administrator->client->keys.public_key, log,
                          &last));
    tc_buf_put(log, tc_bytes_at("\0\2\0anything", 11));
    OK(tc_keys_sign(&signer->client->keys, TC_LABEL_KEY_ENTRY, log));
}

/* As a later server would. */
static void store_log(const person *who, const tc_buf *log)
{
    tc_commit commit = {place_of(who), .definition = tc_buf_view(log)};
    tc_transaction transaction;
    OK(tc_transaction_begin(server.node.store, &commit, 1, &transaction));
    OK(tc_snapshot_select(&transaction.snapshot, &commit.stream));
    commit.expected_version = transaction.snapshot.head.version;
    OK(tc_transaction_add(&transaction, &commit,
                          &(tc_commit_extras){.owner = who->client->keys.public_key}));
    OK(tc_transaction_write(&transaction));
    tc_transaction_end(&transaction);
}

static tc_status grant_to_doctor(void)
{
    restart(&owner);
    return give(&owner, "heart", id_of(&doctor), new_grant(TC_GRANT_RANGE, ALL_TIME, NULL));
}

Test(future_people, nothing_is_granted_to_a_key_that_a_later_log_may_have_replaced)
{
    tc_buf forged = {0}, signed_log = {0};
    OK(write_day(&owner, "heart", 0));
    make_later_log(&doctor, &other, &other, &signed_log);
    store_log(&doctor, &signed_log);
    EXPECT_STATUS(TC_ERR_FORMAT, grant_to_doctor());
    cr_expect(strstr(tc_last_error(), id_of(&doctor)) != NULL);
    cr_expect_neq(write_day(&doctor, "notes", 0), TC_OK);
    cr_expect(strstr(tc_last_error(), "needs a newer release") != NULL, "%s", tc_last_error());

    make_later_log(&doctor, &other, &doctor, &forged);
    store_log(&doctor, &forged);
    OK(grant_to_doctor());
    tc_buf_free(&forged);
    tc_buf_free(&signed_log);
}

Test(future_people, a_later_log_in_the_home_is_left_alone)
{
    tc_buf log = {0}, path = {0}, after = {0};
    tc_stream_id place = place_of(&doctor);
    OK(write_day(&owner, "heart", 0));
    make_later_log(&doctor, &other, &other, &log);
    pin(&doctor);
    OK(grant_to_doctor());
    tc_buf_printf(&path, "%s/keys/", owner.home);
    tc_hex_put(TC_BYTES_OF(place), &path);
    OK(tc_file_write(tc_buf_text(&path), tc_buf_view(&log), true));
    EXPECT_STATUS(TC_ERR_FORMAT, grant_to_doctor());
    OK(tc_file_read(tc_buf_text(&path), log.len, &after));
    cr_expect(tc_bytes_equal(tc_buf_view(&after), tc_buf_view(&log)));
    tc_buf_free(&log);
    tc_buf_free(&path);
    tc_buf_free(&after);
}

static tc_status add_later_rule(void *context, tc_catalog *catalog, tc_buf *rules, bool *changed)
{
    (void)context, (void)catalog;
    tc_buf_blob(rules, tc_bytes_text("\3anything"));
    *changed = true;
    return TC_OK;
}

Test(future_people, a_later_kind_of_rule_is_not_passed_over_and_cannot_stop_a_rotation)
{
    tc_rules *rules;
    pin(&owner);
    OK(tc_client_add_drop_rule(owner.client, "junk*"));
    OK(tc_catalog_edit(owner.client, add_later_rule, NULL));
    EXPECT_STATUS(TC_ERR_FORMAT, tc_rules_open(owner.client, &rules));
    EXPECT_STATUS(TC_ERR_FORMAT, write_day(&owner, "heart", 0));
    rotate(&owner);
    OK(tc_rules_open(owner.client, &rules));
    cr_expect(tc_rules_count(rules) == 1 && tc_rules_is_dropped(rules, "junk"));
    tc_rules_close(rules);
}

static tc_status set_later_contacts(void *context, const tc_state *state, tc_arena *arena,
                                    tc_stream_config *config, bool *changed)
{
    (void)context, (void)state, (void)arena;
    config->rules = tc_bytes_text("timecrypt contacts 2\n");
    *changed = true;
    return TC_OK;
}

Test(future_people, a_later_copy_of_the_contacts_is_replaced_only_after_a_rotation)
{
    pin(&owner);
    OK(tc_client_back_up_contacts(owner.client));
    tc_stream *copy = open_stream(&owner, TC_CONTACTS_COPY_NAME);
    OK(tc_stream_amend(copy, set_later_contacts, NULL));
    tc_stream_close(copy);
    EXPECT_STATUS(TC_ERR_FORMAT, tc_client_back_up_contacts(owner.client));
    rotate(&owner);
    OK(tc_client_back_up_contacts(owner.client));
}
