/* The vectors of columns, moves and rules are what the code writes. */
#include "client/core/stream/catalog.h"
#include "client/core/write/rule.h"
#include "crypto/secret/seal.h"
#include "tests/spec/page.h"
#include "tests/spec/people.h"
#include "tests/support/check.h"

TestSuite(encodings, .init = page_open, .fini = page_close);

static void expect_names_sealed(const tc_columns *columns, const tc_keys *writer)
{
    tc_bytes page = columns->page.contents.items[0];
    size_t start = 2 + sizeof(tc_public_key);
    tc_block label_key;
    tc_buf plain = {0};
    GIVEN("label_key", label_key);
    OK(tc_unseal_salted(&label_key, TC_BYTES_OF("timecrypt v1 columns"),
                        tc_bytes_at(page.data + start, page.len - start - TC_SIGNATURE_BYTES),
                        &plain));
    expect_written("column_names", &plain);
    cr_expect(tc_signature_is_valid(&writer->public_key, TC_LABEL_COLUMNS, page),
              "key 0 signs the names, even after a rotation");
}

static void check_columns(void)
{
    const char *const names[] = {"v", "on", "\2note", "old"};
    tc_keys owner;
    tc_stream_id stream;
    tc_definition *definition;
    tc_columns *columns;
    given_rotated_owner(&owner);
    GIVEN("stream_id", stream);
    OK(tc_definition_open(&owner, &stream, given("upgraded_definition"), &definition));
    OK(tc_columns_new(NULL, &columns));
    for (size_t i = 0; i < TC_COUNT(names); i++) {
        OK(tc_map_add(&columns->names, tc_bytes_text(names[i]), &(size_t){0}));
    }
    OK(tc_columns_set_unit(columns, 0, tc_bytes_text("kWh")));
    tc_column_set_add(&columns->booleans, 1);
    tc_column_set_add(&columns->deleted, 3);
    OK(tc_columns_seal(columns, definition, &owner));
    cr_expect(tc_column_set_has(&columns->texts, 2));
    expect_names_sealed(columns, &owner);
    tc_columns_release(columns);
    tc_definition_release(definition);
    tc_key_directory_free(owner.directory);
}

static void check_text(void)
{
    tc_points words = {0};
    tc_buf out = {0};
    OK(tc_points_reserve(&words, tc_text_word_count(given("text").len)));
    tc_text_words_push(&words, 0, given("text"));
    for (size_t i = 0; i < words.count; i++) {
        tc_buf_u64(&out, (uint64_t)words.values[i]);
    }
    expect_written("words", &out);
    tc_points_free(&words);
}

static void check_move(void)
{
    tc_move move = {TC_MOVED, .window = {TC_UNIT_NS, 21600 * TC_NS_PER_S}, .version = 5};
    tc_buf out = {0};
    memset(&move.id, 0xed, sizeof move.id);
    memset(&move.tag, 0xe0, sizeof move.tag);
    tc_move_encode(&move, &out);
    expect_written("move", &out);

    tc_catalog catalog = {.moves = 1};
    tc_catalog_floor floor = {.version = 5};
    GIVEN("table_id", floor.container);
    OK(TC_PUSH(&catalog.tables, (tc_catalog_table){move.tag, .revision = 7}));
    OK(tc_catalog_raise_floor(&catalog, floor, true));
    tc_catalog_encode(&catalog, &out);
    expect_written("later_catalog", &out);
    tc_catalog_free(&catalog);
}

static void check_rules(void)
{
    tc_keys reader;
    given_keys("reader_seed", &reader);
    const tc_grant_request grant = {.reader = reader.public_key,
                                    .kind = TC_GRANT_RESOLUTION,
                                    .times = {TC_TIME_MIN, TC_TIME_MAX},
                                    .texts = {"2025-01-01"},
                                    .resolution = {TC_UNIT_DAYS, 1},
                                    .parts = TC_PART_COUNT | TC_PART_SUM,
                                    .columns = (const char *[]){"v"},
                                    .column_count = 1,
                                    .expiry_s = 4102444800,
                                    .is_private = true};
    const tc_rule_terms rules[] = {{TC_RULE_GRANT, "a*", .grant = grant},
                                   {TC_RULE_RETENTION, "b*", .policy = {{"30d", NULL, "forever"}}},
                                   {TC_RULE_DROP, .pattern = "c*"}};
    tc_buf out = {0};
    for (size_t i = 0; i < TC_COUNT(rules); i++) {
        tc_buf rule = {0};
        tc_rule_encode(&rules[i], &rule);
        tc_buf_blob(&out, tc_buf_view(&rule));
        tc_buf_free(&rule);
    }
    expect_written("rules", &out);
}

Test(encodings, every_vector_agrees_with_the_code)
{
    check_columns();
    check_text();
    check_move();
    check_rules();
    expect_every_vector_used(TOPIC_ENCODINGS);
}
