/* The vectors of a rotated definition, a private grant and a timed writer agree with the code. */
#include "base/zone.h"
#include "client/core/stream/fence.h"
#include "client/core/stream/verify.h"
#include "crypto/secret/box.h"
#include "tests/spec/page.h"
#include "tests/spec/people.h"
#include "tests/support/check.h"

TestSuite(grants, .init = page_open, .fini = page_close);

static tc_keys owner, newest, reader;
static tc_stream_id stream;

/* As a caller who is given this private entry. */
static tc_state *rotated_state(const tc_keys *caller, const char *entry)
{
    tc_pages pages = {0};
    tc_buf definition = {0};
    tc_state *state;
    OK(tc_pages_add(&pages, given("column_page"), &(tc_hash){0}));
    tc_buf_put(&definition, given("rotated_definition"));
    tc_buf_put(&definition, given(entry));
    tc_head head = {7, given("rotated_manifest"), tc_buf_view(&definition),
                    .peaks = given("rotated_peaks")};
    OK(tc_state_verify(
        caller, &(tc_verify_input){&stream, &head, &pages, .anchor = &(tc_anchor){0}}, &state));
    cr_assert(!tc_state_is_broken(state));
    tc_buf_free(&definition);
    tc_pages_free(&pages);
    return state;
}

static void expect_reader_opens(tc_range windows)
{
    tc_state *state = rotated_state(&reader, "readers_entry");
    tc_range readable = tc_definition_readable(state->definition, TC_BASE_SERIES, 0);
    cr_expect(readable.from == windows.from && readable.to == windows.to);
    tc_state_release(state);
}

static void check_reader(void)
{
    tc_public_key group;
    expect_reader_opens((tc_range){4, 8});
    GIVEN("group_id", group);
    OK(tc_key_directory_new(&reader.directory));
    learn_log(&reader, &group, "group_log");
    OK(tc_key_directory_set_groups(reader.directory, TC_BYTES_OF(group)));
    expect_reader_opens((tc_range){0, 8});
    tc_key_directory_free(reader.directory);
    reader.directory = NULL;
}

/* What the owner makes of a stream config, after version 5's definition and with these runs. */
static tc_definition *remade(const tc_state *state, const tc_stream_config *config)
{
    tc_key_use use = {0};
    tc_definition *previous, *made;
    for (uint32_t series = 0; series < tc_state_series_count(state); series++) {
        use.runs[series] = tc_state_runs(state, series);
    }
    OK(tc_definition_open(&owner, &stream, given("upgraded_definition"), &previous));
    OK(tc_definition_make(&owner, previous->name, 7, previous, config, &use, &made));
    tc_definition_release(previous);
    return made;
}

/* Takes the next of some private entries, which must be the page's but for its random bytes. */
static void expect_entry(tc_cursor *entries, const char *name, const tc_keys *holder,
                         const char *contents)
{
    tc_cursor in = tc_cursor_over(given(name));
    tc_private_entry both[2];
    cr_assert(tc_envelope_next_private(entries, &both[0]));
    cr_assert(tc_envelope_next_private(&in, &both[1]));
    cr_assert_eq(both[0].bytes.len, both[1].bytes.len);
    cr_expect_arr_eq(both[0].bytes.data, both[1].bytes.data, both[0].box.data - both[0].bytes.data);
    for (size_t i = 0; i < TC_COUNT(both); i++) {
        tc_buf plain = {0};
        OK(tc_box_open(holder, both[i].box, &plain));
        expect_written(contents, &plain);
    }
}

static void check_owner(const tc_state *state)
{
    const tc_definition *read = state->definition;
    tc_definition *made = remade(state, &read->config);
    EXPECT_VECTOR("secret", made->keyring.generations[0].secret);
    EXPECT_VECTOR("rotated_secret", made->keyring.generations[1].secret);
    size_t mark_bytes = given("rotation_mark").len;
    expect_vector("rotation_mark",
                  tc_bytes_at(made->lineage.data + made->lineage.len - mark_bytes, mark_bytes));
    cr_expect_eq(made->envelope.signed_part.len, given("rotated_definition").len);
    cr_expect(tc_bytes_equal(made->envelope.members, read->envelope.members));
    cr_expect(tc_bytes_equal(tc_buf_view(&made->config_bytes), tc_buf_view(&read->config_bytes)));

    tc_cursor entries = tc_cursor_over(made->envelope.private_entries);
    expect_entry(&entries, "readers_entry", &reader, "private_keys");
    expect_entry(&entries, "owners_entry", &newest, "private_list");
    tc_definition_release(made);
}

static void check_timed_keys(const tc_definition *definition)
{
    tc_cursor body = tc_cursor_over(definition->envelope.body);
    tc_bytes box = {0};
    tc_buf plain = {0};
    tc_cursor_u8(&body);
    while (body.rest.len > 0) {
        box = tc_cursor_blob(&body); /* the only member's comes last */
    }
    OK(tc_box_open(&reader, box, &plain));
    expect_hashed("timed_keys_hash",
                  tc_bytes_at(plain.data + sizeof stream, plain.len - sizeof stream));
    tc_buf_free(&plain);
}

static void check_timed_writer(const tc_state *state)
{
    tc_stream_config config = {state->definition->config.nonces, .format = 2};
    tc_zone *zone;
    tc_state *next;
    OK(tc_stream_config_decode(given("timed_config"), &config, &zone));
    OK(tc_state_fork(state, &next));
    tc_definition_release(next->definition);
    next->definition = remade(state, &config);
    expect_vector("timed_config", tc_buf_view(&next->definition->config_bytes));
    expect_vector("timed_member", next->definition->envelope.members);
    check_timed_keys(next->definition);

    memset(&next->definition->hash, 7, sizeof next->definition->hash);
    OK(tc_fences_make(&owner, NULL, next));
    expect_vector("fence", tc_buf_view(&next->fences));
    tc_hash earlier = TC_HASH("timecrypt v1 earlier data", given("earlier"));
    cr_expect_not_null(memmem(next->fences.data, next->fences.len, &earlier, sizeof earlier));
    tc_state_release(next);
    tc_stream_config_free(&config);
    tc_zone_free(zone);
}

Test(grants, every_vector_agrees_with_the_code)
{
    given_rotated_owner(&owner);
    given_keys("rotated_seed", &newest);
    given_keys("reader_seed", &reader);
    GIVEN("stream_id", stream);
    tc_state *state = rotated_state(&owner, "owners_entry");
    check_reader();
    check_owner(state);
    check_timed_writer(state);
    expect_every_vector_used(TOPIC_GRANTS);
    tc_state_release(state);
    tc_key_directory_free(owner.directory);
}
