/* The vectors of key logs open as the page says, and have the fields that the code writes. */
#include "base/file.h"
#include "base/hex.h"
#include "client/sdk/home/identity_file.h"
#include "crypto/public/token.h"
#include "tests/spec/page.h"
#include "tests/spec/people.h"
#include "tests/support/check.h"

#include <stdio.h>

TestSuite(key_logs, .init = page_open, .fini = page_close);

static tc_keys owner, newest, recovery, reader;

/* Boxes and salts are random, so the log that the code makes is given the page's. */
static void expect_made_alike(const tc_key_entry *entry, const tc_keys *by, const tc_key_log *log)
{
    tc_buf first = {0}, again = {0};
    tc_key_log made;
    OK(tc_key_secrets_sign(entry, by, &first));
    cr_assert_eq(first.len, log->bytes.len);
    OK(tc_key_log_read(tc_buf_view(&first), &made));
    made.members = log->members;
    made.administrator_box = log->administrator_box;
    made.sealed = log->sealed;
    tc_key_log_write(&made, &again);
    OK(tc_keys_sign(by, TC_LABEL_KEY_ENTRY, &again));
    cr_expect(tc_bytes_equal(tc_buf_view(&again), log->bytes));
    tc_buf_free(&first);
    tc_buf_free(&again);
}

static void check_person(const char *name, const tc_key_log *last, tc_key_log *log)
{
    tc_key_secrets secrets = {0};
    OK(tc_key_log_verify(given(name), log));
    OK(tc_key_secrets_unbox(log, &log->administrator_box, &recovery, &secrets));
    EXPECT_VECTOR("seed", *tc_key_secrets_seed(&secrets, 0));
    EXPECT_VECTOR(log->key_number > 0 ? "rotated_seed" : "seed",
                  *tc_key_secrets_seed(&secrets, log->key_number));
    expect_made_alike(&(tc_key_entry){last, .secrets = &secrets}, &recovery, log);
    tc_key_secrets_free(&secrets);
}

static void write_file(const char *first_line, const char *seed, const char *log, const char *path)
{
    tc_buf text = {0};
    tc_buf_printf(&text, "%s\nid %s\nseed ", first_line, given_text("public_id"));
    tc_hex_put(given(seed), &text);
    tc_buf_printf(&text, "\nlog ");
    tc_hex_put(given(log), &text);
    tc_buf_printf(&text, "\n");
    OK(tc_file_write(path, tc_buf_view(&text), true));
    tc_buf_free(&text);
}

static void check_files(void)
{
    char home[SCRATCH_PATH_BYTES], path[SCRATCH_PATH_BYTES + 16];
    tc_identity_file file;
    tc_keys keys;
    scratch_directory(home);
    snprintf(path, sizeof path, "%s/file", home);
    write_file("timecrypt recovery key 1", "recovery_seed", "first_log", path);
    OK(tc_identity_file_read_recovery_key(path, &file, &keys));
    cr_expect(TC_SAME(keys.public_key, recovery.public_key));

    write_file("timecrypt identity 3", "rotated_seed", "rotated_log", path);
    OK(tc_identity_file_read(path, &file));
    OK(tc_identity_file_keys(&file, path, NULL, &keys));
    EXPECT_VECTOR("public_key", keys.public_key);
    cr_expect_eq(keys.key_number, 1);
}

static void check_token(void)
{
    tc_token token = {owner.public_key, strtoll(given_text("expiry"), NULL, 10),
                      .audience = tc_token_audience(given_text("host"))};
    tc_buf bytes = {0};
    char text[TC_TOKEN_TEXT_BYTES];
    tc_token_write(&token, &bytes);
    OK(tc_keys_sign(&newest, TC_LABEL_TOKEN, &bytes));
    tc_token_format(tc_buf_view(&bytes), text);
    expect_vector("rotated_token", tc_bytes_text(text + strlen(TC_TOKEN_SCHEME)));
    tc_buf_free(&bytes);
}

static void check_group(const tc_key_log *administrator)
{
    const tc_current_key members[] = {{owner.public_key, 1, newest.public_key},
                                      {reader.public_key, 0, reader.public_key}};
    const tc_keys *const holders[] = {&newest, &reader};
    tc_key_log log;
    OK(tc_key_log_verify(given("group_log"), &log));
    EXPECT_VECTOR("group_id", log.id);
    const tc_key_log pinned = {log.id, owner.public_key, .is_group = true, .pin = log.pin};
    for (size_t i = 0; i < TC_COUNT(members); i++) {
        const tc_group_member *member = tc_key_log_member(&log, &members[i].id);
        tc_key_secrets secrets = {0};
        TC_ASSERT(member != NULL);
        cr_expect_eq(member->key_number, members[i].key_number);
        OK(tc_key_secrets_unbox(&log, &member->box, holders[i], &secrets));
        cr_expect(TC_SAME(*tc_key_secrets_seed(&secrets, 0), (tc_secret){0}));
        EXPECT_VECTOR("group_seed", *tc_key_secrets_seed(&secrets, 1));
        cr_expect_str_eq(tc_buf_text(&secrets.name), "staff");
        expect_made_alike(
            &(tc_key_entry){&pinned, &secrets, 0, members, TC_COUNT(members), administrator},
            &newest, &log);
        tc_key_secrets_free(&secrets);
    }
}

Test(key_logs, every_vector_agrees_with_the_code)
{
    given_keys("seed", &owner);
    given_keys("rotated_seed", &newest);
    given_keys("recovery_seed", &recovery);
    given_keys("reader_seed", &reader);
    tc_stream_id place = tc_key_log_place(&owner.public_key);
    EXPECT_VECTOR("log_place", place);

    tc_key_log pinned, first, rotated;
    tc_buf pin = {0};
    OK(tc_key_secrets_pin(&owner, false, &recovery.public_key, &pin, &pinned));
    check_person("first_log", &pinned, &first);
    check_person("rotated_log", &first, &rotated);
    cr_expect(tc_key_log_follows(&rotated, &first) && !tc_key_log_follows(&first, &rotated));
    check_files();
    check_token();
    check_group(&rotated);
    expect_every_vector_used(TOPIC_KEY_LOGS);
    tc_buf_free(&pin);
}
