/* core: the client's decoders on their own, where they run a hundred times as often as in
 * streams.c. */
#include <math.h>

#include "base/name.h"
#include "client/core/stream/fence.h"
#include "client/core/stream/proof.h"
#include "client/core/values/codec.h"
#include "client/core/values/fields.h"
#include "client/core/values/intpack.h"
#include "client/core/values/quantile.h"
#include "client/core/values/statistic.h"
#include "client/core/write/proof_signer.h"
#include "client/sdk/session/stream.h"
#include "crypto/public/lms.h"
#include "crypto/secret/key_secrets.h"
#include "tests/fuzz/machine.h"
#include "tests/fuzz/world.h"

static void sow_codec(void)
{
    static const double odd[] = {0.1 + 0.2, NAN, -0.0, 1e300, 21.5, 1.0 / 3};
    for (size_t count = 1; count < 300; count = 4 * count + 1) {
        tc_columnar table = {0};
        tc_buf out = {0};
        MUST(tc_columnar_widen(&table, 4));
        for (size_t column = 0; column < table.count; column++) {
            MUST(tc_points_reserve(&table.columns[column], count));
        }
        for (int64_t i = 0; i < (int64_t)count; i++) {
            tc_points_push(&table.columns[0], i * 1000, tc_value_double((double)(i % 9) / 4));
            tc_points_push(&table.columns[1], i * 1000, tc_value_int(i * i));
            tc_points_push(&table.columns[2], i * i, tc_value_double(odd[i % 6]));
            tc_points_push(&table.columns[3], i, i % 2 ? tc_value_int(i) : tc_value_double(M_PI));
        }
        MUST(tc_codec_encode_with_rows(&table, &out));
        seed_buf(&out);
        tc_columnar_free(&table);
    }
}

static void require_same_points(const tc_points *a, const tc_points *b)
{
    REQUIRE(a->count == b->count);
    REQUIRE(a->count == 0 || (memcmp(a->times, b->times, a->count * sizeof *a->times) == 0 &&
                              memcmp(a->values, b->values, a->count * sizeof *a->values) == 0 &&
                              memcmp(a->types, b->types, a->count) == 0));
}

static bool run_codec(tc_bytes input)
{
    const tc_codec_bounds bounds = {0, TC_GROUP_COLUMNS, .times = {-100 * DAY, 100 * DAY}};
    tc_columnar table = {0}, again = {0};
    tc_buf encoded = {0};
    bool accepted = tc_codec_decode(input, &bounds, &table) == TC_OK;
    REQUIRE(tc_columnar_points(&table) <= TC_MAX_WINDOW_POINTS);
    if (accepted && tc_columnar_points(&table) < 10000) {
        MUST(input.len % 2 == 0 ? tc_codec_encode(&table, 0, table.count, &encoded)
                                : tc_codec_encode_with_rows(&table, &encoded));
        MUST(tc_codec_decode(tc_buf_view(&encoded), &bounds, &again));
        MUST(tc_columnar_widen(&again, table.count));
        for (size_t column = 0; column < table.count; column++) {
            const tc_points *points = &table.columns[column];
            require_same_points(points, &again.columns[column]);
            for (size_t i = 0; i < points->count; i++) {
                REQUIRE(tc_range_has(bounds.times, points->times[i]));
                REQUIRE(i == 0 || points->times[i - 1] <= points->times[i]);
            }
            tc_aggregate total = {0};
            tc_aggregate_add(&total, points, TC_USUAL_PARTS | TC_PART_REGRESSION);
            REQUIRE(total.count + total.left_out == points->count);
        }
    }
    tc_columnar_free(&table);
    tc_columnar_free(&again);
    tc_buf_free(&encoded);
    return accepted;
}

static void sow_intpack(void)
{
    static const int64_t sequences[][4] = {{1, 3, 5, 7}, {9, -4, 70000, 2}, {0, 1000, 3000, 7000}};
    for (size_t i = 0; i < TC_COUNT(sequences); i++) {
        tc_buf out = {0};
        tc_buf_u8(&out, 3);
        tc_intpack_encode(sequences[i], 4, &out);
        seed_buf(&out);
    }
}

static bool run_intpack(tc_bytes input)
{
    int64_t values[256], again[256];
    tc_cursor in = tc_cursor_over(input);
    size_t count = (size_t)tc_cursor_u8(&in) + 1;
    tc_intpack_decode(&in, count, values);
    if (!in.failed) {
        tc_buf encoded = {0};
        tc_intpack_encode(values, count, &encoded);
        tc_cursor back = tc_cursor_over(tc_buf_view(&encoded));
        tc_intpack_decode(&back, count, again);
        REQUIRE(tc_cursor_done(&back) && memcmp(values, again, count * sizeof *values) == 0);
        tc_buf_free(&encoded);
    }
    return !in.failed;
}

static const tc_definition *definition_of(stream_kind kind)
{
    return world.streams[kind]->state->definition;
}

static void sow_config(void)
{
    for (stream_kind kind = 0; kind < DELETED; kind++) {
        seed(tc_buf_view(&definition_of(kind)->config_bytes));
    }
}

static bool run_config(tc_bytes input)
{
    tc_stream_config config = {.nonces = definition_of(RICH)->config.nonces,
                               .format = TC_STREAM_FORMAT};
    tc_zone *zone = NULL;
    bool accepted = tc_stream_config_decode(input, &config, &zone) == TC_OK;
    if (accepted) {
        tc_buf encoded = {0};
        tc_spans spans = {0};
        /* Whatever takes a name apart relies on its form. */
        tc_buf canonical = {0};
        char *name = text_of(config.name);
        MUST(tc_name_canonical(name, false, &canonical));
        require_same(&canonical, config.name);
        free(name);
        tc_stream_config_encode(&config, &encoded);
        require_same(&encoded, input);
        TC_EACH (grant, &config.grants) {
            spans.count = 0;
            MUST(tc_stream_config_spans(&config, &grant->reader, &spans));
        }
        TC_VEC_FREE(&spans);
    }
    tc_stream_config_free(&config);
    tc_zone_free(zone);
    return accepted;
}

static void sow_keyring(void)
{
    const tc_keyring *keyring = &definition_of(RICH)->keyring;
    tc_buf out = {0};
    tc_keyring_write_start(keyring, TC_FOR_READER, &out);
    MUST(tc_keyring_write_span(keyring, &(tc_key_span){0, 0, {-3, 5}, true, true}, &out));
    MUST(tc_keyring_write_span(keyring, &(tc_key_span){0, 1, {4, 9}, false, true}, &out));
    seed_buf(&out);
    tc_keyring_write_start(keyring, TC_FOR_TIMED_WRITER, &out);
    MUST(tc_keyring_write_span(keyring, &(tc_key_span){TC_WRITERS_TREE, 1, {4, 9}, true, false},
                               &out));
    seed_buf(&out);
    tc_keyring_write_start(keyring, TC_FOR_WRITER, &out);
    seed_buf(&out);
    tc_keyring_write_relay(keyring, 1, &out);
    seed_buf(&out);
}

static bool run_keyring(tc_bytes input)
{
    tc_keyring keyring = {0};
    tc_buf config = {0};
    bool accepted = tc_keyring_read(input, 2, &keyring, &config) == TC_OK;
    for (size_t i = 0; accepted && i < keyring.granted_count; i++) {
        const tc_granted_keys *span = &keyring.granted[i];
        tc_series_keys keys;
        tc_block key;
        bool opens = tc_keyring_series(&keyring, span->generation, span->series, &keys) == TC_OK;
        for (int64_t window = span->end - 3; opens && window <= span->end; window++) {
            tc_status status = tc_series_key(&keys, window, TC_KEY_BOUNDARY, &key);
            REQUIRE(status == TC_OK || status == TC_ERR_DENIED);
        }
    }
    tc_keyring_free(&keyring);
    tc_buf_free(&config);
    return accepted;
}

/* A person's after a rotation, and that of a group which that person administers. */
static void sow_key_logs(void)
{
    tc_current_key member = {keys_of(READER)->public_key, 0, keys_of(READER)->public_key};
    for (int is_group = 0; is_group < 2; is_group++) {
        tc_buf pin = {0}, log = {0};
        tc_key_log first, none = {.id = keys_of(WRITER)->public_key};
        tc_key_secrets secrets = {0};
        MUST(tc_key_secrets_pin(keys_of(OWNER), is_group, &none.id, &pin, &first));
        MUST(tc_key_secrets_add(&secrets, is_group ? &(tc_secret){0} : &keys_of(OWNER)->seed));
        MUST(tc_key_secrets_add(&secrets, NULL));
        MUST(tc_key_secrets_sign(&(tc_key_entry){&first, &secrets, 0, &member, (size_t)is_group,
                                                 is_group ? &none : NULL},
                                 keys_of(WRITER), &log));
        seed_buf(&log);
        tc_key_secrets_free(&secrets);
        tc_buf_free(&pin);
    }
}

/* Its administrator could sign anything, so what does not verify is opened too. */
static bool run_key_log(tc_bytes input)
{
    tc_key_log log;
    if (tc_key_log_read(input, &log) != TC_OK) {
        return false;
    }
    REQUIRE(tc_key_log_agrees(&log, &log) && !tc_key_log_follows(&log, &log));
    const tc_group_member *member = tc_key_log_member(&log, &keys_of(READER)->public_key);
    tc_key_secrets secrets = {0};
    if (tc_key_secrets_unbox(&log, member != NULL ? &member->box : &log.administrator_box,
                             keys_of(member != NULL ? READER : WRITER), &secrets) == TC_OK) {
        REQUIRE(secrets.seeds.len == (log.key_number + 1) * sizeof(tc_secret));
    }
    tc_key_secrets_free(&secrets);
    return tc_key_log_is_signed(&log);
}

static void sow_extended(void)
{
    seed(tc_buf_view(&definition_of(SPARSE)->signed_bytes));
}

/* Without a stream's id the signature is not checked, which stands for a hostile owner. */
static bool run_extended(tc_bytes input)
{
    bool accepted = false;
    for (role who = OWNER; who <= READER; who++) {
        tc_definition *opened;
        accepted |= tc_definition_open(keys_of(who), NULL, input, &opened) == TC_OK;
        tc_definition_release(opened);
    }
    return accepted;
}

static void sow_fences(void)
{
    seed(tc_buf_view(&world.streams[SPARSE]->state->fences));
}

static bool run_fences(tc_bytes input)
{
    tc_state *state;
    tc_cursor in = tc_cursor_over(input);
    MUST(tc_state_fork(world.streams[SPARSE]->state, &state));
    state->signer = keys_of(WRITER)->public_key;
    bool accepted = tc_fences_read(&in, state) == TC_OK && tc_cursor_done(&in);
    REQUIRE(!accepted || tc_bytes_equal(input, tc_buf_view(&world.streams[SPARSE]->state->fences)));
    tc_state_release(state);
    return accepted;
}

static void sow_runs(void)
{
    for (uint32_t series = 0; series <= TC_DAY_VIEW; series++) {
        seed(tc_buf_view(&world.streams[RICH]->state->trees[series]->root));
    }
}

static bool run_runs(tc_bytes input)
{
    tc_run_tree *tree, *built, *again;
    MUST(tc_run_tree_new(NULL, &tree));
    bool accepted = tc_run_tree_load(tree, 0, input, &(tc_page_lookup){0}) == TC_OK;
    if (accepted) {
        MUST(tc_run_tree_new(&tree->runs, &built));
        MUST(tc_run_tree_build(built, 0));
        MUST(tc_run_tree_new(NULL, &again));
        MUST(tc_run_tree_load(again, 0, tc_buf_view(&built->root),
                              &(tc_page_lookup){.sent = &built->pages}));
        REQUIRE(again->runs.count == tree->runs.count);
        for (size_t i = 0; i < tree->runs.count; i++) {
            tc_run one = tree->runs.items[i], other = again->runs.items[i];
            REQUIRE(one.windows.from == other.windows.from && one.windows.to == other.windows.to &&
                    one.columns == other.columns && one.generation == other.generation &&
                    TC_SAME(one.salt, other.salt) && one.tagged == other.tagged &&
                    one.revisions == other.revisions && tc_bytes_equal(one.absent, other.absent));
        }
        tc_run_tree_release(built);
        tc_run_tree_release(again);
    }
    tc_run_tree_release(tree);
    return accepted;
}

enum {
    BINS = 4,
    ALL_PARTS = TC_USUAL_PARTS | TC_PART_REGRESSION | TC_HISTOGRAM_PARTS(BINS),
    MAX_ELEMENTS = 32
};

static void sow_totals(void)
{
    tc_aggregate *total;
    tc_field elements[MAX_ELEMENTS];
    tc_points points = {0};
    MUST(tc_aggregates_new(1, ALL_PARTS, (tc_bounds){0, 8}, &total));
    MUST(tc_points_reserve(&points, 5));
    for (int i = 0; i < 5; i++) {
        tc_points_push(&points, START + i * HOUR, tc_value_double(i * 2.25));
    }
    tc_aggregate_add(total, &points, ALL_PARTS);
    for (int huge = 0; huge < 2; huge++) {
        tc_buf out = {0};
        total->count = huge ? UINT64_MAX / 2 : total->count;
        tc_fields_write_digest(total, ALL_PARTS, elements);
        tc_buf_put(&out, tc_bytes_at(elements, (tc_fields_digest_elements(ALL_PARTS) - 1) *
                                                   sizeof *elements));
        tc_fields_write_summary(total, ALL_PARTS, &out);
        seed_buf(&out);
    }
    tc_points_free(&points);
    free(total);
}

/* A digest's elements and a summary, taken for two windows, and every statistic of them. */
static bool run_totals(tc_bytes input)
{
    tc_cursor in = tc_cursor_over(input);
    tc_field elements[MAX_ELEMENTS] = {0};
    for (size_t i = 0; i + 1 < tc_fields_digest_elements(ALL_PARTS); i++) {
        TC_CURSOR_INTO(&in, elements[i]);
        elements[i] %= TC_FIELD_P;
    }
    tc_aggregate *read;
    MUST(tc_aggregates_new(2, ALL_PARTS, (tc_bounds){0, 8}, &read));
    tc_aggregate *total = read + 1;
    tc_fields_read_digest(elements, ALL_PARTS, read);
    tc_fields_read_summary(&in, ALL_PARTS, read);
    for (int windows = 0; windows < 2 && !in.failed; windows++) {
        tc_aggregate_merge(total, read, ALL_PARTS);
        tc_aggregate_link(total, (tc_range){START, NOW}, read->present ? read : NULL, true);
        for (tc_stat stat = 0; tc_stat_name(stat) != NULL; stat++) {
            char text[TC_TEXT_BYTES];
            size_t len = tc_statistic_text(total, stat, text);
            REQUIRE(len == strlen(text));
        }
        tc_quantile_approximate(total, BINS, 0.5);
        tc_quantile_approximate(total, BINS, 1);
    }
    free(read);
    return !in.failed;
}

static const tc_hash leaves[3] = {{{1}}, {{2}}, {{3}}};
static buf_list proofs;

static void sow_proofs(void)
{
    tc_hash scratch[TC_COUNT(leaves)];
    memcpy(scratch, leaves, sizeof leaves);
    tc_hash message = tc_attestation_message(scratch, TC_COUNT(leaves));
    tc_batch_signature_tree tree;
    tc_batch_signature_grow(leaves, TC_COUNT(leaves), &tree);
    for (int lms = 0; lms < 2; lms++) {
        tc_buf signature = {0}, proof = {0};
        MUST(tc_proof_signer_sign(&world.clients[OWNER]->proof_signer, keys_of(OWNER),
                                  definition_of(lms ? SENSOR : RICH), &message, &signature));
        tc_buf_u8(&proof, (uint8_t)lms);
        tc_proof_write(1, &tree, 1, tc_buf_view(&signature), &proof);
        buf_list_add(&proofs, tc_buf_view(&proof));
        seed_buf(&proof);
        tc_buf_free(&signature);
    }
}

/* Nothing but what was signed may pass. */
static bool run_proof(tc_bytes input)
{
    tc_cursor in = tc_cursor_over(input);
    size_t lms = tc_cursor_varint(&in, 1);
    tc_proof_checker checker = {0};
    tc_state state = {.definition = (tc_definition *)definition_of(lms ? SENSOR : RICH)};
    bool accepted = tc_proof_check(&checker, &state, &(tc_run){0}, &leaves[1], in.rest) == TC_OK;
    /* These leaves, unlike real ones, name no stream, so a proof may pass for the other too. */
    bool known = false;
    TC_EACH (proof, &proofs) {
        known |= tc_bytes_equal(in.rest, tc_bytes_at(proof->data + 1, proof->len - 1));
    }
    REQUIRE(!accepted || known);
    tc_proof_checker_free(&checker);
    return accepted;
}

/* A writer certifies any key, so here the key is part of the input. */
static void sow_hss(void)
{
    tc_hss_signer *signer;
    tc_buf out = {0};
    MUST(tc_hss_signer_new(&signer));
    tc_buf_blob(&out, tc_hss_signer_public_key(signer));
    MUST(tc_hss_signer_sign(signer, TC_BYTES_OF(leaves[0]), &out));
    seed_buf(&out);
    tc_hss_signer_free(signer);
}

static bool run_hss(tc_bytes input)
{
    tc_cursor in = tc_cursor_over(input);
    tc_bytes key = tc_cursor_blob(&in);
    return tc_hss_verify(key, TC_BYTES_OF(leaves[0]), in.rest);
}

const decoder core_decoders[] = {
    {"chunks", "codec", sow_codec, run_codec, 1000},
    {"chunks", "intpack", sow_intpack, run_intpack, 2000},
    {"grants", "stream configs", sow_config, run_config, 1000},
    {"grants", "keyrings", sow_keyring, run_keyring, 1000},
    {"grants", "key logs", sow_key_logs, run_key_log, 200},
    {"grants", "private entries", sow_extended, run_extended, 200},
    {"manifests", "fences", sow_fences, run_fences, 200},
    {"manifests", "runs", sow_runs, run_runs, 1000},
    {"records", "totals", sow_totals, run_totals, 500},
    {"proofs", "proofs", sow_proofs, run_proof, 60},
    {"proofs", "HSS signatures", sow_hss, run_hss, 60},
    {0},
};
