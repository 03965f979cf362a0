/* The specification's vectors are what the code makes, or open to what the page says. */
#include "base/file.h"
#include "base/name.h"
#include "base/zone.h"
#include "client/core/cohort/contribution.h"
#include "client/core/stream/catalog.h"
#include "client/core/stream/checkpoint.h"
#include "client/core/stream/cipher.h"
#include "client/core/stream/frame.h"
#include "client/core/stream/proof.h"
#include "client/core/stream/resident.h"
#include "client/core/stream/verify.h"
#include "client/core/values/codec.h"
#include "client/core/values/fields.h"
#include "client/sdk/home/identity_file.h"
#include "crypto/public/public_id.h"
#include "crypto/public/token.h"
#include "crypto/secret/generation.h"
#include "tests/spec/page.h"
#include "tests/support/check.h"

#include <inttypes.h>
#include <stdio.h>

TestSuite(specification, .init = page_open, .fini = page_close);

#define HOUR_NS (3600 * TC_NS_PER_S)

static tc_keys owner, reader;
static tc_stream_id stream;

/* The page's three points, and what they add up to. */
static tc_points points;
static tc_aggregate totals[TC_GROUP_COLUMNS];

static void put_elements(const tc_field *elements, size_t count, tc_buf *out)
{
    for (size_t i = 0; i < count; i++) {
        tc_field_store(tc_buf_extend(out, TC_FIELD_BYTES), elements[i]);
    }
}

static void put_points(const tc_points *from, tc_buf *out)
{
    for (size_t i = 0; i < from->count; i++) {
        tc_buf_u64(out, (uint64_t)from->times[i]);
        tc_buf_u8(out, from->types[i]);
        tc_buf_u64(out, (uint64_t)from->values[i]);
    }
}

static void check_encodings(void)
{
    tc_buf out = {0};
    tc_buf_varint(&out, 300);
    expect_written("varint_300", &out);
    tc_buf_svarint(&out, -65);
    expect_written("svarint_minus_65", &out);
    tc_buf_blob(&out, tc_bytes_text("abc"));
    expect_written("blob_abc", &out);
    tc_field element = tc_field_from_random(tc_block_of(UINT64_MAX, UINT64_MAX).bytes);
    put_elements(&element, 1, &out);
    expect_written("element_of_ones", &out);
}

static void check_identity(void)
{
    tc_secret seed;
    GIVEN("reader_seed", seed);
    tc_keys_from_seed(&seed, &reader);
    GIVEN("seed", seed);
    tc_keys_from_seed(&seed, &owner);
    expect_vector("signing_seed", tc_bytes_at(owner.signing_key, sizeof seed));
    EXPECT_VECTOR("public_key", owner.public_key);
    tc_block local_key;
    tc_keys_local_key(&owner.seed, &local_key);
    EXPECT_VECTOR("local_key", local_key);

    tc_identity_file file = {.has_passphrase = true, .locked = {.passes = 1, .memory_kib = 8192}};
    tc_public_id_format(&owner.public_key, file.id);
    expect_vector("public_id", tc_bytes_text(file.id));
    GIVEN("locked_seed", file.locked.sealed);
    char home[SCRATCH_PATH_BYTES], path[SCRATCH_PATH_BYTES + 16], opened[sizeof "points"] = "";
    scratch_directory(home);
    snprintf(path, sizeof path, "%s/identity", home);
    OK(tc_identity_file_write(&file, path, false));
    tc_identity *identity;
    tc_client *client;
    OK(tc_identity_open(home, &identity));
    OK(tc_identity_unlock(identity, given_text("passphrase")));
    OK(tc_client_open(identity, "127.0.0.1:1", &client));
    tc_bytes sealed = given("sealed_locally");
    cr_assert_eq(sealed.len, strlen("points") + TC_SEALED_OVERHEAD);
    OK(tc_client_unseal(client, "queue", sealed.data, sealed.len, opened));
    cr_expect_str_eq(opened, "points");
    tc_client_close(client);
    tc_identity_free(identity);
}

static void check_token(void)
{
    tc_token token = {owner.public_key, strtoll(given_text("expiry"), NULL, 10),
                      .audience = tc_token_audience(given_text("host"))};
    EXPECT_VECTOR("audience", token.audience);
    tc_buf bytes = {0};
    char text[TC_TOKEN_TEXT_BYTES];
    tc_token_write(&token, &bytes);
    OK(tc_keys_sign(&owner, TC_LABEL_TOKEN, &bytes));
    tc_token_format(tc_buf_view(&bytes), text);
    expect_vector("token", tc_bytes_text(text + strlen(TC_TOKEN_SCHEME)));
    tc_buf_free(&bytes);
}

static void check_tree(const tc_block *root)
{
    static const struct {
        const char *name;
        int64_t window;
        tc_key_purpose purpose;
    } keys[] = {{"boundary_key_minus_1", -1, TC_KEY_BOUNDARY},
                {"boundary_key_4", 4, TC_KEY_BOUNDARY},
                {"summary_key_4", 4, TC_KEY_SUMMARY},
                {"closing_key_5", 5, TC_KEY_CLOSING},
                {"tail_key_7", 7, TC_KEY_TAIL}};
    tc_tree tree;
    tc_tree_node top = {0, TC_TREE_HEIGHT, *root}, cover[TC_TREE_MAX_COVER];
    tc_tree_init(&tree, &top, 1);
    for (size_t i = 0; i < TC_COUNT(keys); i++) {
        tc_block key;
        cr_assert(tc_tree_key(&tree, keys[i].window, keys[i].purpose, &key));
        EXPECT_VECTOR(keys[i].name, key);
    }
    size_t count;
    cr_assert(tc_tree_cover(&tree, (tc_range){4, 8}, cover, &count) && count == 1);
    EXPECT_VECTOR("node_4_to_7", cover[0].key);
}

static void check_keys(void)
{
    tc_buf name = {0};
    OK(tc_name_canonical(given_text("name"), false, &name));
    tc_stream_id tag = tc_keys_name_tag(&owner, tc_buf_text(&name));
    expect_written("canonical_name", &name);
    EXPECT_VECTOR("name_tag", tag);
    stream = tc_envelope_stream_id(&owner.public_key, &tag);
    EXPECT_VECTOR("stream_id", stream);

    tc_block nonce, label_key;
    tc_secret secret, link_key;
    tc_series_secret series;
    GIVEN("nonce", nonce);
    tc_keys_generation(&owner.seed, &stream, &nonce, &secret);
    tc_keys_label_key(&secret, &label_key);
    tc_keys_link_key(&secret, &link_key);
    tc_keys_series(&secret, 0, &series);
    EXPECT_VECTOR("secret", secret);
    EXPECT_VECTOR("label_key", label_key);
    EXPECT_VECTOR("link_key", link_key);
    EXPECT_VECTOR("tree_root", series.root);
    EXPECT_VECTOR("mac_key", series.mac_key);
    check_tree(&series.root);
}

static void check_time(void)
{
    tc_cursor in = tc_cursor_over(given("zone"));
    tc_zone *zone;
    OK(tc_zone_decode(&in, &zone));
    cr_expect(tc_cursor_done(&in));
    tc_grid days = {{TC_UNIT_DAYS, 1}, .zone = zone}, weeks = {{TC_UNIT_WEEKS, 1}, .zone = zone},
            months = {{TC_UNIT_MONTHS, 1}, .zone = zone};
    tc_buf out = {0};
    tc_buf_printf(&out, "%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64, tc_grid_start(&days, 20177),
                  tc_grid_start(&days, 20178), tc_grid_start(&weeks, 2883),
                  tc_grid_start(&months, 663));
    expect_written("starts", &out);
    tc_zone_free(zone);
}

static void expect_fields(const char *name, uint32_t parts)
{
    tc_aggregate *aggregate;
    tc_field elements[16];
    tc_buf out = {0};
    OK(tc_aggregates_new(1, parts, (tc_bounds){0, 2}, &aggregate));
    tc_aggregate_add(aggregate, &points, parts);
    tc_fields_write_digest(aggregate, parts, elements);
    put_elements(elements, tc_fields_digest_elements(parts) - 1, &out);
    expect_written(name, &out);
    free(aggregate);
}

static void check_numbers(void)
{
    const double doubles[] = {0.1, 0.1 + 0.2, -1.5e-18, 0x1p63};
    tc_buf out = {0};
    for (size_t i = 0; i < TC_COUNT(doubles); i++) {
        tc_i128 fixed;
        char text[TC_TEXT_BYTES];
        cr_assert(tc_number_to_fixed(tc_value_double(doubles[i]), &fixed));
        tc_wide_format(tc_wide_from(fixed), 0, text, sizeof text);
        tc_buf_printf(&out, "%s%s", i > 0 ? " " : "", text);
    }
    expect_written("fixed", &out);

    OK(tc_points_reserve(&points, 3));
    tc_points_push(&points, 4 * HOUR_NS, tc_value_double(1.5));
    tc_points_push(&points, 4 * HOUR_NS + TC_NS_PER_S, tc_value_int(-2));
    tc_points_push(&points, 4 * HOUR_NS + 2 * TC_NS_PER_S, tc_value_double(0.1));
    expect_fields("fields", TC_USUAL_PARTS);
    expect_fields("view_fields",
                  TC_PART_COUNT | TC_PART_SUM | TC_PART_REGRESSION | TC_HISTOGRAM_PARTS(2));
    tc_aggregate_add(totals, &points, TC_USUAL_PARTS);
    tc_fields_write_summary(totals, TC_USUAL_PARTS, &out);
    expect_written("column_summary", &out);
}

static void check_codec(const char *encoded, const char *decoded)
{
    tc_columnar table = {0};
    tc_buf out = {0};
    OK(tc_codec_decode(given(encoded), &(tc_codec_bounds){0, 3, .times = {0, HOUR_NS}}, &table));
    for (size_t column = 0; column < table.count; column++) {
        put_points(&table.columns[column], &out);
    }
    expect_written(decoded, &out);
    tc_columnar_free(&table);
}

/* As someone who has seen version 1. */
static tc_state *verified_state(const tc_keys *holder)
{
    tc_pages pages = {0};
    tc_hash hash;
    OK(tc_pages_add(&pages, given("column_page"), &hash));
    OK(tc_pages_add(&pages, given("run_page"), &hash));
    tc_anchor anchor = {.version = 1};
    memset(&anchor.manifest, 1, sizeof anchor.manifest);
    tc_head head = {4, given("manifest"), given("definition"), given("peaks"),
                    .proof = given("history_proof")};
    tc_state *state;
    OK(tc_state_verify(holder, &(tc_verify_input){&stream, &head, &pages, .anchor = &anchor},
                       &state));
    EXPECT_VECTOR("manifest_hash", state->hash);
    EXPECT_VECTOR("definition_hash", state->definition->hash);
    cr_expect_eq(tc_state_find_column(state, "v"), 0);

    /* As under a relay's manifest, where the page's own signature counts. */
    tc_columns *columns;
    OK(tc_columns_new(NULL, &columns));
    OK(tc_columns_load(columns, state->definition, &state->columns->hash, false,
                       &(tc_page_lookup){.sent = &pages}));
    tc_columns_release(columns);
    tc_pages_free(&pages);
    return state;
}

static void check_definition(const tc_definition *definition)
{
    tc_buf out = {0};
    tc_stream_config_encode(&definition->config, &out);
    expect_written("stream_config", &out);
    tc_keyring_write_start(&definition->keyring, TC_FOR_READER, &out);
    OK(tc_keyring_write_span(&definition->keyring, &(tc_key_span){0, 0, {4, 8}, true, true}, &out));
    expect_written("reader_keys", &out);
}

static tc_place place_in(const tc_state *state)
{
    const tc_run *run = tc_runs_at(tc_state_runs(state, TC_BASE_SERIES), 4);
    TC_ASSERT(run != NULL);
    return (tc_place){.window = 4, .run = run};
}

static void check_opening(const tc_state *state, tc_chunk_ref *chunk)
{
    tc_cipher cipher = {.state = state};
    tc_place place = place_in(state);
    tc_aggregate found[TC_GROUP_COLUMNS];
    tc_record record = {.window = 4, .summary = given("summary")};
    if (tc_state_distrusts_readers(state)) {
        record.digest = given("digest");
        record.mac = given("record_mac");
    }
    OK(tc_cipher_open_record(&cipher, &place, &record, false, found, chunk));
    OK(tc_cipher_open_sum(&cipher, (tc_span){.windows = {4, 7}}, 1, given("sum"), found));
    cr_expect(tc_aggregate_equal(found, totals, TC_USUAL_PARTS));
    EXPECT_VECTOR("chunk_key", chunk->key);

    tc_columnar table = {0};
    tc_buf got = {0}, wanted = {0};
    OK(tc_cipher_open_chunk(&cipher, &place, chunk, given("chunk"), &table));
    OK(tc_cipher_open_segment(&cipher, state->tail.window, given("segment"), &table));
    put_points(table.columns, &got);
    put_points(&points, &wanted);
    put_points(
        &(tc_points){&(int64_t){7 * HOUR_NS}, &(int64_t){7}, &(uint8_t){TC_TYPE_INT}, .count = 1},
        &wanted);
    cr_expect(tc_bytes_equal(tc_buf_view(&got), tc_buf_view(&wanted)));
    tc_hash chain = tc_cipher_chain(&(tc_hash){0}, given("segment"));
    EXPECT_VECTOR("chain", chain);
    EXPECT_VECTOR("chain", state->tail.chain);
    tc_buf_free(&got);
    tc_buf_free(&wanted);
    tc_columnar_free(&table);
    tc_cipher_free(&cipher);
}

static void check_frame(const tc_run *run, const tc_record *record)
{
    tc_buf out = {0};
    tc_frame_put_head(TC_FRAME_WINDOW, &stream, run, &out);
    tc_buf_svarint(&out, record->window);
    const tc_bytes parts[] = {record->digest, record->summary, given("chunk"), record->mac,
                              given("frame_mac")};
    for (size_t i = 0; i < TC_COUNT(parts); i++) {
        tc_buf_put(&out, parts[i]);
    }
    tc_frame frame;
    tc_secret link_key;
    OK(tc_frame_read(tc_buf_view(&out), &frame));
    expect_vector("chunk", frame.record.chunk);
    GIVEN("link_key", link_key);
    tc_block mac = tc_frame_link_mac(&link_key, frame.content);
    EXPECT_VECTOR("frame_mac", mac);
    tc_buf_free(&out);
}

static void check_sealing(const tc_state *state, const tc_chunk_ref *chunk)
{
    tc_cipher cipher = {.state = state};
    tc_arena arena = {0};
    tc_place place = place_in(state);
    tc_place_bytes place_bytes = tc_record_place(&stream, &place);
    tc_record record;
    EXPECT_VECTOR("salt", place.run->salt);
    EXPECT_VECTOR("place", place_bytes);
    OK(tc_cipher_seal_record(&cipher, &place, totals, chunk, &arena, &record));
    expect_vector("digest", record.digest);
    expect_vector("summary", record.summary);
    expect_vector("record_mac", record.mac);
    check_frame(place.run, &record);
    tc_arena_free(&arena);
    tc_cipher_free(&cipher);
}

static void check_attestation(const tc_state *state, const tc_chunk_ref *chunk)
{
    tc_hash leaf = tc_proof_leaf(state->definition, place_in(state).run, 4, &chunk->hash);
    tc_proof_checker checker = {0};
    EXPECT_VECTOR("leaf", leaf);
    OK(tc_proof_check(&checker, state, place_in(state).run, &leaf, given("proof")));
    EXPECT_VECTOR("message", checker.message);
    tc_proof_checker_free(&checker);
}

/* As someone who has seen version 4, in format 1. */
static tc_state *upgraded_state(const tc_keys *holder, const tc_state *before)
{
    tc_pages pages = {0};
    OK(tc_pages_add(&pages, given("column_page"), &(tc_hash){0}));
    tc_anchor anchor = tc_state_anchor(before);
    tc_head head = {6, given("relays_manifest"), given("upgraded_definition"), given("later_peaks"),
                    .proof = given("later_proof")};
    tc_state *state;
    OK(tc_state_verify(holder, &(tc_verify_input){&stream, &head, &pages, .anchor = &anchor},
                       &state));
    cr_assert(!tc_state_is_broken(state) && tc_runs_at(tc_state_runs(state, 0), 9) != NULL);
    EXPECT_VECTOR("relays_leaf", state->hash);
    EXPECT_VECTOR("log_chain", state->relayed.hash);
    EXPECT_VECTOR("names_digest", state->definition->config.pinned_names.hash);
    tc_pages_free(&pages);
    return state;
}

static void check_tags(const tc_state *owned, const tc_state *granted, const tc_chunk_ref *chunk)
{
    tc_secret secret;
    tc_series_secret writers;
    GIVEN("secret", secret);
    tc_keys_writers_series(&secret, 0, &writers);
    EXPECT_VECTOR("writers_root", writers.root);
    EXPECT_VECTOR("writers_mac_key", writers.mac_key);

    tc_cipher sealer = {.state = owned}, opener = {.state = granted};
    tc_aggregate found[TC_GROUP_COLUMNS] = {{0}};
    tc_arena arena = {0};
    tc_place place = place_in(owned);
    tc_record record;
    OK(tc_cipher_seal_record(&sealer, &place, totals, chunk, &arena, &record));
    expect_vector("tagged_digest", record.digest);
    OK(tc_cipher_open_sum(&opener, (tc_span){.windows = {4, 5}}, 1, record.digest, found));
    cr_expect(tc_aggregate_equal(found, totals, TC_TOTAL_PARTS));
    tc_arena_free(&arena);
    tc_cipher_free(&sealer);
    tc_cipher_free(&opener);
}

static void check_format_2(const tc_state *old, const tc_chunk_ref *chunk)
{
    tc_state *owned = upgraded_state(&owner, old), *granted = upgraded_state(&reader, old);
    check_tags(owned, granted, chunk);
    tc_hash leaf;
    GIVEN("leaf", leaf);
    leaf = tc_proof_bind_names(granted, place_in(granted).run, &leaf);
    EXPECT_VECTOR("named_leaf", leaf);
    char text[TC_CHECKPOINT_BYTES];
    tc_anchor anchor = tc_state_anchor(granted);
    OK(tc_checkpoint_sign(&reader, &stream, &anchor, text));
    expect_vector("checkpoint", tc_bytes_text(text));
    tc_state_release(owned);
    tc_state_release(granted);
}

static void check_stream(void)
{
    tc_state *owned = verified_state(&owner), *granted = verified_state(&reader);
    tc_chunk_ref chunk;
    check_definition(owned->definition);
    check_opening(owned, &chunk);
    check_opening(granted, &chunk);
    check_sealing(owned, &chunk);
    check_attestation(granted, &chunk);
    check_format_2(owned, &chunk);
    tc_state_release(owned);
    tc_state_release(granted);
}

/* As its owner, who has seen version 2, in the middle of the first session. */
static tc_state *table_state(void)
{
    tc_manifest_envelope last = {.version = 3, .signer = owner.public_key};
    tc_hash hash;
    memset(&last.session, 0xe9, sizeof last.session);
    memset(&hash, 3, sizeof hash);
    tc_history_place place = tc_envelope_place(&last, &hash);
    tc_hash leaf = tc_history_leaf(&place);
    EXPECT_VECTOR("first_session", place.session);
    EXPECT_VECTOR("session_leaf", leaf);

    tc_stream_id id;
    tc_pages pages = {0};
    GIVEN("table_id", id);
    OK(tc_pages_add(&pages, given("table_columns"), &hash));
    OK(tc_pages_add(&pages, given("annex"), &hash));
    tc_anchor anchor = {.version = 2,
                        .definition = tc_envelope_definition_hash(given("table_definition")),
                        .session = place.session};
    memset(&anchor.manifest, 2, sizeof anchor.manifest);
    tc_head head = {5, given("table_manifest"), given("table_definition"), TC_BYTES_OF(leaf),
                    .proof = given("session_proof")};
    tc_state *state;
    OK(tc_state_verify(&owner, &(tc_verify_input){&id, &head, &pages, .anchor = &anchor}, &state));
    cr_assert(!tc_state_is_broken(state) && tc_state_is_table(state));
    tc_pages_free(&pages);
    return state;
}

static void check_catalog(const tc_state *table)
{
    tc_catalog catalog;
    tc_buf out = {0};
    OK(tc_catalog_decode(given("catalog"), &catalog));
    const tc_catalog_table *listed =
        tc_catalog_find_table(&catalog, &table->definition->envelope.name_tag);
    cr_expect(listed != NULL && listed->pending && listed->revision == table->annex->revision);
    cr_expect_eq(catalog.aliases.count, 1);
    tc_catalog_encode(&catalog, &out);
    expect_written("catalog", &out);
    tc_catalog_free(&catalog);
}

static void check_table(void)
{
    tc_state *state = table_state();
    cr_expect_eq(state->definition->config.nominal_window.count, HOUR_NS);
    cr_expect_str_eq(tc_state_resident(state, 1).name, "b");
    cr_expect_eq(tc_resident_find_column(state, 0, "w"), TC_MAP_MISSING);
    cr_expect_eq(tc_resident_find_column(state, 1, "v"), 2);
    const tc_run *run = tc_runs_at(tc_state_runs(state, TC_BASE_SERIES), 0);
    const tc_open_window *open = tc_state_open_window(state, 1);
    TC_ASSERT(run != NULL && open != NULL);
    cr_expect_eq(tc_run_mask(tc_state_series(state, TC_BASE_SERIES), run, 0), 1);

    tc_cipher cipher = {.state = state};
    tc_columnar table = {0};
    tc_bytes sealed = given("piece");
    OK(tc_cipher_open_piece(&cipher, 1, &open->blocks[0], 0, sealed, &table));
    const tc_points *found = &table.columns[2];
    cr_expect(found->count == 1 && found->times[0] == 7 * HOUR_NS && found->values[0] == 7);
    check_catalog(state);
    tc_columnar_free(&table);
    tc_cipher_free(&cipher);
    tc_state_release(state);
}

static void check_cohort(void)
{
    tc_roster roster;
    OK(tc_roster_read(given("roster"), &roster));
    OK(tc_roster_check_keys(&roster));
    EXPECT_VECTOR("cohort_id", roster.id);

    tc_secret secret;
    tc_mask_key keys[3];
    tc_block pairs[TC_COUNT(keys)];
    tc_masks masks = {pairs, TC_COUNT(keys), tc_roster_find(&roster, &reader.public_key)};
    cr_assert_lt(masks.self, masks.count);
    GIVEN("mask_secret", secret);
    GIVEN("mask_keys", keys);
    tc_buf out = {0};
    OK(tc_acceptance_sign(&roster, &reader, &keys[masks.self], &out));
    expect_written("acceptance", &out);

    tc_contribution both[2] = {0}, *made = &both[0];
    size_t culprit;
    OK(tc_masks_agree(&masks, &roster.id, &secret, keys, &made->session, &culprit));
    OK(tc_contribution_add(made, &roster, totals, &masks));
    OK(tc_contribution_add(made, &roster, &(tc_aggregate){0}, &masks));
    OK(tc_contribution_open(&roster, &owner, masks.self, given("contribution"), &both[1]));
    for (size_t i = 0; i < TC_COUNT(both); i++) {
        EXPECT_VECTOR("session", both[i].session);
        put_elements(both[i].elements.items, both[i].elements.count, &out);
        expect_written("masked_fields", &out);
        TC_VEC_FREE(&both[i].elements);
    }
    tc_roster_free(&roster);
}

Test(specification, every_vector_agrees_with_the_code)
{
    check_encodings();
    check_identity();
    check_token();
    check_keys();
    check_time();
    check_numbers();
    check_codec("codec", "codec_points");
    check_codec("rows", "rows_points");
    check_stream();
    check_table();
    check_cohort();
    expect_every_vector_used(TOPIC_GENERAL);
    tc_points_free(&points);
}

/* Built files have the labels of every source file that ships, wherever it lies. */
Test(specification, names_every_label)
{
    static const char prefix[] = "timecrypt v1 ";
    static const char label_characters[] = "abcdefghijklmnopqrstuvwxyz ";
    static const char *const paths[] = {"client/cli/timecrypt", "server/timecryptd",
                                        "client/device/libdevice.a"};
    for (size_t i = 0; i < TC_COUNT(paths); i++) {
        tc_buf file = {0};
        OK(tc_file_read(paths[i], 1 << 30, &file));
        const char *at = tc_buf_text(&file), *end = at + file.len;
        size_t count = 0;
        for (; (at = memmem(at, (size_t)(end - at), prefix, strlen(prefix))) != NULL; count++) {
            char quoted[80];
            at += strlen(prefix);
            /* To fill a struct, the compiler keeps this label's first 16 bytes as a constant. */
            bool is_cut = strncmp(at, "pie", 3) == 0 && strspn(at, label_characters) == 3;
            snprintf(quoted, sizeof quoted, "\"%.70s\"", is_cut ? "piece" : at);
            cr_expect(strstr(page_text(), quoted) != NULL, "the page lacks the label %s", quoted);
        }
        cr_expect_gt(count, 0, "%s has no labels", paths[i]);
        tc_buf_free(&file);
    }
}
