/* No branch and no address may depend on a key, a pad, a total or an expected tag. */
#include "base/field32.h"
#include "client/core/cohort/contribution.h"
#include "client/core/stream/cipher.h"
#include "client/core/write/relay.h"
#include "client/gateway/core/credential.h"
#include "crypto/secret/bfv.h"
#include "crypto/secret/product_check.h"
#include "tests/constant_time/taint.h"

#include <stdio.h>

#define OK(call) TC_ASSERT((call) == TC_OK)

/* The call must end with this result, after exactly so many verdicts on secrets. */
#define DECIDES(verdicts, result, call)                                                            \
    do {                                                                                           \
        unsigned before_ = taint_verdicts();                                                       \
        TC_ASSERT((call) == (result) && taint_verdicts() == before_ + (verdicts));                 \
    } while (0)

enum {
    COLUMNS = 3,
    ALL_COLUMNS = (1 << COLUMNS) - 1,
    WINDOW = 1000,
    COUNT = 7,
    SUM = -12345
};

/* ---- Controls ---- */

static void planted_branch(void)
{
    tc_block expected = {{1, 2, 3}}, offered = {{1, 2, 4}};
    HIDE(expected);
    volatile size_t same = 0;
    while (same < sizeof expected && expected.bytes[same] == offered.bytes[same]) {
        same++;
    }
}

static void planted_index(void)
{
    static volatile uint8_t table[256];
    uint8_t key = 5;
    HIDE(key);
    table[0] = table[key];
}

/* ---- Primitives ---- */

static void field(void)
{
    tc_block random[2];
    tc_random(random, sizeof random);
    HIDE(random);
    tc_field a = tc_field_from_random(random[0].bytes), b = tc_field_from_random(random[1].bytes);
    tc_field32 x = tc_field32_reduce((tc_field32){(uint64_t)a, (uint64_t)(a >> 64)}),
               y = {(uint64_t)b, (uint64_t)(b >> 64)};
    tc_field wide[] = {tc_field_add(a, b), tc_field_sub(a, b), tc_field_mul(a, b),
                       tc_field_from_signed(tc_field_to_signed(a))};
    tc_field32 narrow[] = {tc_field32_add(x, y), tc_field32_sub(x, y), tc_field32_mul(x, y), x};
    for (size_t i = 0; i < TC_COUNT(wide); i++) {
        REVEAL(wide[i]);
        REVEAL(narrow[i]);
        TC_ASSERT(wide[i] == ((tc_u128)narrow[i].high << 64 | narrow[i].low));
    }
}

static void aes(void)
{
    tc_aes_function *native = tc_aes_native();
    if (native == NULL) {
        puts("NOTICE: skipped: the processor lacks AES-NI");
        return;
    }
    tc_block key, in[19], out[2][TC_COUNT(in)]; /* whole batches of blocks, and some left over */
    tc_random(&key, sizeof key);
    tc_random(in, sizeof in);
    HIDE(key);
    HIDE(in);
    native(&key, in, TC_COUNT(in), out[0]);
    tc_aes_encrypt_portable(&key, in, TC_COUNT(in), out[1]);
    REVEAL(out[0]);
    REVEAL(out[1]);
    TC_ASSERT(memcmp(out[0], out[1], sizeof out[0]) == 0);
}

static void key_tree(void)
{
    tc_tree_node root = {.height = TC_TREE_HEIGHT}, cover[TC_TREE_MAX_COVER];
    tc_tree owner, reader;
    size_t count;
    HIDE(root.key);
    tc_tree_init(&owner, &root, 1);
    TC_ASSERT(tc_tree_cover(&owner, (tc_range){-5, WINDOW}, cover, &count));
    tc_tree_init(&reader, cover, count);
    for (int64_t window = -5; window < WINDOW; window += 67) {
        tc_block keys[2];
        TC_ASSERT(tc_tree_key(&owner, window, TC_KEY_BOUNDARY, &keys[0]) &&
                  tc_tree_key(&reader, window, TC_KEY_BOUNDARY, &keys[1]));
        REVEAL(keys[0]);
        REVEAL(keys[1]);
        TC_ASSERT(TC_SAME(keys[0], keys[1]));
    }
}

/* ---- A stream ---- */

static const tc_run run = {{WINDOW, WINDOW + 1}, .columns = COLUMNS};
static tc_state *state;
static uint32_t digest_series; /* with regression sums and a histogram */

/* An owner's, with one run in each series. All of its keys come from one secret. */
static void make_stream(void)
{
    tc_keys owner;
    tc_zone *zone;
    tc_stream_config config;
    tc_block nonce = {0};
    tc_keys_from_seed(&(tc_secret){{1}}, &owner);
    OK(tc_zone_load("UTC", &zone));
    OK(tc_stream_config_init((tc_period){TC_UNIT_NS, 3600 * TC_NS_PER_S}, (tc_period){0}, zone, 0,
                             &config));
    config.name = tc_bytes_text("s");
    config.nonces = TC_BYTES_OF(nonce);
    tc_series digests[] = {config.series.items[0], config.series.items[0]};
    digests[0].parts = TC_TOTAL_PARTS | TC_PART_REGRESSION;
    digests[1].parts = TC_PART_COUNT | TC_HISTOGRAM_PARTS(10);
    digests[1].bounds = (tc_bounds){0, 10};
    digest_series = (uint32_t)config.series.count;
    OK(TC_PUSH(&config.series, digests[0]));
    OK(TC_PUSH(&config.series, digests[1]));
    OK(tc_state_fork(NULL, &state));
    OK(tc_definition_make(&owner, "s", 1, NULL, &config, &(tc_key_use){0}, &state->definition));
    OK(tc_columns_new(NULL, &state->columns));
    for (size_t i = 0, number; i < COLUMNS; i++) {
        OK(tc_map_add(&state->columns->names, TC_BYTES_OF(i), &number));
    }
    for (size_t i = 0; i < config.series.count; i++) {
        OK(tc_run_tree_new(NULL, &state->trees[i]));
        OK(tc_runs_set(&state->trees[i]->runs, &run));
    }
    HIDE(state->definition->keyring.generations[0]);
    tc_stream_config_free(&config);
}

static void hide_totals(tc_aggregate *aggregates, size_t count)
{
    static tc_bins bins;
    HIDE(bins.counts);
    for (tc_aggregate *at = aggregates; at < aggregates + count; at++) {
        *at = (tc_aggregate){COUNT, .sum = tc_wide_from(SUM), .bins = &bins, .present = true};
        taint_hide(at, offsetof(tc_aggregate, bins));
        HIDE(at->min.as), HIDE(at->max.as), HIDE(at->first.as), HIDE(at->last.as);
        HIDE(at->first_ns), HIDE(at->last_ns), HIDE(at->integral), HIDE(at->increase);
    }
}

static void flip(tc_bytes bytes)
{
    *(uint8_t *)bytes.data ^= 1;
}

static void records_of(uint32_t series)
{
    tc_cipher cipher = {.state = state};
    tc_place place = {{series, 0}, WINDOW, &run};
    tc_span span = {place.track, run.windows};
    tc_aggregate totals[TC_GROUP_COLUMNS];
    tc_chunk_ref chunk = {0};
    tc_arena arena = {0};
    tc_record record;
    hide_totals(totals, COLUMNS);
    HIDE(chunk.key);
    OK(tc_cipher_seal_record(&cipher, &place, totals, &chunk, &arena, &record));
    const tc_bytes sent[] = {record.digest, record.summary, record.mac};
    for (size_t i = 0; i < TC_COUNT(sent); i++) {
        taint_reveal(sent[i].data, sent[i].len);
    }

    DECIDES(2, TC_OK, tc_cipher_open_record(&cipher, &place, &record, true, totals, &chunk));
    DECIDES(1, TC_OK, tc_cipher_open_sum(&cipher, span, ALL_COLUMNS, record.digest, totals));
    REVEAL(totals[0].count);
    TC_ASSERT(totals[0].count == COUNT);
    flip(record.digest);
    DECIDES(1, TC_ERR_VERIFY,
            tc_cipher_open_record(&cipher, &place, &record, true, totals, &chunk));
    DECIDES(1, TC_ERR_VERIFY,
            tc_cipher_open_sum(&cipher, span, ALL_COLUMNS, record.digest, totals));
    tc_cipher_free(&cipher);
    tc_arena_free(&arena);
}

static void records(void)
{
    records_of(TC_BASE_SERIES);
    records_of(digest_series);
    records_of(digest_series + 1);
}

static tc_frame_fate fate_of(tc_arrival *arrival)
{
    tc_relaying relaying = {0};
    tc_asks asks = {0};
    OK(TC_PUSH(&relaying.arrivals, arrival));
    OK(tc_relaying_plan(&relaying, state, &asks));
    tc_relaying_free(&relaying);
    return arrival->fate;
}

static void frames(void)
{
    tc_secret key;
    tc_bytes content = tc_bytes_text("all of the frame before its MAC");
    tc_keyring_link_key(&state->definition->keyring, 0, &key);
    tc_block mac = tc_frame_link_mac(&key, content);
    REVEAL(mac);
    tc_arrival arrival = {.frame = {TC_FRAME_WINDOW, .run = {{0, 1}, .columns = COLUMNS},
                                    .content = content, .link_mac = TC_BYTES_OF(mac)}};
    DECIDES(1, TC_FRAME_STORED, fate_of(&arrival));
    flip(TC_BYTES_OF(mac));
    DECIDES(1, TC_FRAME_INVALID, fate_of(&arrival));
}

/* ---- Cohorts, and the gateway ---- */

static void cohort_masks(void)
{
    enum {
        MEMBERS = 3
    };
    tc_secret secrets[MEMBERS];
    tc_mask_key keys[MEMBERS];
    tc_block pairs[MEMBERS];
    for (size_t i = 0; i < MEMBERS; i++) {
        tc_mask_key_new(&secrets[i], &keys[i]);
    }
    HIDE(secrets);
    tc_masks masks = {pairs, MEMBERS, .self = 1}; /* who adds one pad and subtracts another */
    tc_roster roster = {.parts = TC_TOTAL_PARTS};
    tc_contribution contribution = {0};
    tc_aggregate totals;
    size_t number;
    OK(tc_map_add(&roster.columns, tc_bytes_text("v"), &number));
    OK(tc_masks_agree(&masks, &roster.id, &secrets[masks.self], keys, &contribution.session,
                      &number));
    REVEAL(pairs[0]);
    HIDE(pairs[0]);
    hide_totals(&totals, 1);
    OK(tc_contribution_add(&contribution, &roster, &totals, &masks));
    TC_EACH (element, &contribution.elements) {
        REVEAL(*element);
    }
    TC_VEC_FREE(&contribution.elements);
    tc_map_free(&roster.columns);
}

static void gateway_token(void)
{
    char text[] = "open-sesame";
    HIDE(text);
    tc_credential token = tc_credential_of(tc_bytes_at(text, sizeof text - 1));
    DECIDES(1, true, tc_credential_is(&token, tc_bytes_text("open-sesame")));
    DECIDES(1, false, tc_credential_is(&token, tc_bytes_text("open")));
    DECIDES(1, true, tc_credential_is_in_header(&token, "Bearer open-sesame"));
    DECIDES(2, false, tc_credential_is_in_header(&token, "Token any:open-sesamf"));
    DECIDES(1, true, tc_credential_is_in_header(&token, "Basic YTpvcGVuLXNlc2FtZQ=="));
}

/* ---- Inference ---- */

/* One polynomial times the weight 1, so that the reply is the request. */
static void product_in(const tc_ring *ring)
{
    static tc_product_balance balance;
    static tc_poly a, b;
    static int16_t x[TC_RING_DEGREE] = {-7};
    static const uint16_t first_place = 0;
    tc_filter_bank bank = {1, 1, 1, (const uint32_t[]){0}, (const int8_t[]){1}};
    tc_product_checker checker;
    tc_bfv_key *key;
    int64_t back;
    taint_randomness(true);
    OK(tc_bfv_key_new(&key));
    OK(tc_product_checker_init(&bank, &(tc_packing){1, 1, 1}, &checker));
    taint_randomness(false);
    key->ring = checker.ring = ring;
    HIDE(x);
    tc_residues_expand(&(tc_ring_seed){0}, 0, &a);
    tc_bfv_encrypt(key, &a, x, 20, &b);
    REVEAL(b);
    for (uint64_t error = 0; error < 2; error++) {
        tc_poly reply = b;
        ring->inverse(&reply);
        reply = (tc_poly){{reply.at[0] ^ error}};
        balance = (tc_product_balance){0};
        tc_product_check_input(&checker, 0, &a, &b, &balance);
        tc_product_check_narrow(&checker, &first_place, 1, &balance);
        tc_product_check_output(&checker, 0, &a, &reply, 1, &balance);
        DECIDES(1, error == 0, tc_product_check_passes(&balance, 1));
        tc_bfv_decrypt(key, &a, reply.at, &first_place, 1, 20, &back);
        REVEAL(back);
        TC_ASSERT(back == -7);
    }
    tc_product_checker_free(&checker);
    tc_bfv_key_free(key);
}

/* Valgrind has no AVX-512, so that build is not among these. */
static void products(void)
{
    for (size_t build = 0; tc_ring_build(build) != NULL; build++) {
        product_in(tc_ring_build(build));
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
        bool leaks;
    } checks[] = {
        {"field arithmetic", field, false},
        {"AES", aes, false},
        {"the key tree", key_tree, false},
        {"records and sums", records, false},
        {"a relay's frames", frames, false},
        {"a cohort's masks", cohort_masks, false},
        {"the gateway's token", gateway_token, false},
        {"encrypted inference", products, false},
        {"a planted branch, which must be reported", planted_branch, true},
        {"a planted index, which must be reported", planted_index, true},
    };
    TC_ASSERT(argc > 0);
    taint_start(argv[0]);
    make_stream();
    bool passed = true;
    for (size_t i = 0; i < TC_COUNT(checks); i++) {
        unsigned before = taint_leaks();
        checks[i].run();
        bool is_right = (taint_leaks() > before) == checks[i].leaks;
        fprintf(stderr, "%s: %s\n", is_right ? "passed" : "FAILED", checks[i].name);
        passed = passed && is_right;
    }
    return passed ? 0 : 1;
}
