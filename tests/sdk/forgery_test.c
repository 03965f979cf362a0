/* A reader with the keys that it was granted forges records, and the server stores them. Other
 * readers' queries accept each forgery. The owner's do not, and no audit does. */
#include "client/core/write/draft.h"
#include "tests/sdk/signed_stream.h"

static person victim;
static tc_stream *forger, *victims;

/* Three days of 0, 1, 2... every 20 minutes, a gap of a day, one more day, and a tail. */
#define TARGET (START + 30 * HOUR)
#define TAIL (START + 5 * DAY)
static const tc_range target = {TARGET, TARGET + HOUR}, second_day = {START + DAY, START + 2 * DAY};
static const tc_range granted = {START, START + 6 * DAY};
static const tc_track base = {TC_BASE_SERIES, 0};
#define AT_TARGET "the 1h window at 2021-01-02T06:00:00Z fails the audit: "

static void set_up(void)
{
    start_attested();
    person_new(&server, &victim);
    create_attested("1h", NULL, TC_ATTESTATION_ED25519);
    OK(write_ramp(stream, (ramp){"v", START, 20 * MINUTE, 3 * 72, 0}, false));
    OK(write_ramp(stream, (ramp){"v", START + 4 * DAY, 20 * MINUTE, 72 + 1, 0}, false));
    forger = share_points(&guest, TC_GRANT_RANGE, granted);
    victims = share_points(&victim, TC_GRANT_RANGE, granted);
    cr_assert_not(forger->state->definition->keyring.has_secrets);
    OK(try_audit(victims, ALL_TIME));
}

static void tear_down(void)
{
    close_shared();
    person_free(&victim);
    stop_attested();
}

TestSuite(forgery, .init = set_up, .fini = tear_down);

/* The owner appends to the tail, and the server stores these too. */
static void plant(const tc_record *records, size_t count)
{
    static int64_t planted;
    server.faulty.smuggled = records;
    server.faulty.smuggled_count = count;
    OK(write_ramp(stream, (ramp){"v", TAIL + ++planted, 1, 1, 0}, false));
    cr_assert_eq(server.faulty.smuggled_count, 0);
}

typedef struct {
    tc_cipher cipher;
    tc_place place;
    tc_aggregate aggregates[TC_GROUP_COLUMNS];
    tc_chunk_ref chunk;
    tc_bytes sealed, digest;
} forging;

/* Opens what is stored, with the forger's keys. */
static void take_apart(tc_track track, int64_t time_ns, forging *f)
{
    OK(tc_stream_extent(forger, &(int64_t){0}, &(int64_t){0}));
    int64_t window = window_at(track.series, time_ns);
    *f = (forging){
        {.state = forger->state},
        .place = {track, window, tc_runs_at(tc_state_runs(forger->state, track.series), window)}};
    tc_record record = stored_at(track, window), bare = record;
    bare.digest = bare.mac = (tc_bytes){0};
    OK(tc_cipher_open_record(&f->cipher, &f->place, &bare, false, f->aggregates, &f->chunk));
    OK(tc_cipher_open_sum(&f->cipher, (tc_span){track, {window, window + 1}}, 1, record.digest,
                          f->aggregates));
    f->sealed = record.chunk;
    f->digest = record.digest;
}

static tc_record put_together(forging *f)
{
    tc_record record;
    tc_run untagged = *f->place.run;
    untagged.tagged = false;
    OK(tc_cipher_seal_record(&f->cipher, &(tc_place){f->place.track, f->place.window, &untagged},
                             f->aggregates, &f->chunk, &scratch, &record));
    record.chunk = f->sealed;
    /* It cannot make the writers' tag of the one column, so it keeps the old. */
    uint8_t *digest;
    OK(TC_ARENA_NEW(&scratch, digest, f->digest.len));
    memcpy(digest, f->digest.data, f->digest.len);
    memcpy(digest, record.digest.data, record.digest.len);
    record.digest = tc_bytes_at(digest, f->digest.len);
    tc_cipher_free(&f->cipher);
    return record;
}

static void plant_forged(forging *f)
{
    tc_record record = put_together(f);
    plant(&record, 1);
}

static void add_to_sum(forging *f, int64_t amount)
{
    f->aggregates[0].sum =
        tc_wide_add(f->aggregates[0].sum, tc_wide_from((tc_i128)amount * TC_FIXED_ONE));
}

/* One point of 7, with a digest and a summary to match. */
static void replace_points(forging *f)
{
    tc_columnar table = {0};
    OK(tc_columnar_widen(&table, 1));
    OK(tc_points_reserve(table.columns, 1));
    tc_points_push(table.columns, TARGET, tc_value_int(7));
    f->aggregates[0] = (tc_aggregate){0};
    tc_aggregate_add(f->aggregates, table.columns, TC_USUAL_PARTS);
    OK(tc_cipher_seal_chunk(&f->cipher, &table, 0, (tc_aggregate[TC_GROUP_COLUMNS]){0}, &f->chunk,
                            &f->sealed));
    OK(tc_arena_keep(&scratch, &f->sealed));
    tc_columnar_free(&table);
}

static void expect_caught(const char *message)
{
    EXPECT_STATUS(TC_ERR_VERIFY, try_audit(stream, ALL_TIME));
    EXPECT_STATUS(TC_ERR_VERIFY, try_audit(victims, ALL_TIME));
    expect_message(message);
    OK(try_audit(victims, (tc_range){START, START + DAY}));
}

static void expect_believed(tc_stat stat, tc_range times, double forged)
{
    cr_assert_eq(stat_of(victims, "v", stat, times), forged);
    EXPECT_STATUS(TC_ERR_VERIFY, ask_stat(stream, "v", stat, times, &(double){0}));
}

Test(forgery, a_sum)
{
    forging f;
    take_apart(base, TARGET, &f);
    add_to_sum(&f, 1000);
    plant_forged(&f);
    expect_believed(TC_STAT_SUM, target, 90 + 91 + 92 + 1000);
    expect_caught(AT_TARGET "the digest of 'v' does not match");
}

Test(forgery, a_sum_in_a_window_that_was_never_written)
{
    /* With no pads, it needs only the MAC key. */
    static tc_heac_vector z, no_pads, plain = {{0, 1000}};
    tc_series_keys keys;
    tc_heac_shape shape = {0, 1, 7};
    uint8_t digest[8 * TC_FIELD_BYTES] = {0}, mac[TC_MAC_BYTES] = {0};
    OK(tc_keyring_series(&forger->state->definition->keyring, 0, TC_BASE_SERIES, &keys));
    tc_heac_multipliers(&keys.mac_key, &shape, &z);
    plain.at[1] *= TC_FIXED_ONE;
    tc_heac_encrypt(&shape, &z, &no_pads, &plain, digest);
    plant(&(tc_record){base, window_at(0, START + 80 * HOUR), TC_BYTES_OF(digest),
                       .mac = TC_BYTES_OF(mac)},
          1);
    expect_believed(TC_STAT_SUM, (tc_range){START + 71 * HOUR, START + 90 * HOUR},
                    213 + 214 + 215 + 1000);
    expect_caught("the index of the 1h windows from 2021-01-0");
}

Test(forgery, a_summary)
{
    forging f;
    take_apart(base, TARGET, &f);
    f.aggregates[0].max = tc_value_int(5000);
    plant_forged(&f);
    expect_believed(TC_STAT_MAX, target, 5000);
    expect_caught(AT_TARGET "the summary of 'v' does not match");
}

Test(forgery, the_times_of_a_chunk)
{
    forging f;
    take_apart(base, TARGET, &f);
    f.chunk.times.from += MINUTE;
    plant_forged(&f);
    expect_caught(AT_TARGET "the summary's times");
}

Test(forgery, a_chunk)
{
    forging f;
    take_apart(base, TARGET, &f);
    replace_points(&f);
    plant_forged(&f);
    expect_believed(TC_STAT_SUM, target, 7);
    expect_believed(TC_STAT_SUM, (tc_range){TARGET, TARGET + MINUTE}, 7);
    expect_caught(AT_TARGET "the points are not those that were signed");
}

Test(forgery, an_emptied_window_that_still_names_its_chunk)
{
    forging f;
    take_apart(base, TARGET, &f);
    f.aggregates[0] = (tc_aggregate){0};
    f.chunk.times = (tc_range){0};
    f.sealed = (tc_bytes){0};
    plant_forged(&f);
    expect_believed(TC_STAT_COUNT, (tc_range){TARGET - HOUR, TARGET + 30 * MINUTE}, 3);
    expect_caught(AT_TARGET "the points are not those that were signed");
}

Test(forgery, an_old_version_with_its_own_genuine_proof)
{
    forging old, f;
    take_apart(base, TARGET, &old);
    tc_cipher_free(&old.cipher);
    tc_record records[2] = {stored_at(TC_PROOF_TRACK, old.place.window)};
    OK(write_ramp(stream, (ramp){"v", TARGET, 1, 1, 500}, false));
    cr_assert_eq(stat_of(victims, "v", TC_STAT_SUM, target), 500 + 91 + 92);
    take_apart(base, TARGET, &f);
    f.aggregates[0] = old.aggregates[0];
    f.chunk = old.chunk;
    f.sealed = old.sealed;
    records[1] = put_together(&f);
    plant(records, 2);
    expect_believed(TC_STAT_SUM, target, 90 + 91 + 92);
    expect_caught(AT_TARGET "the points are not those that were signed");
}

Test(forgery, a_bucket_of_a_view)
{
    forging f;
    take_apart((tc_track){TC_DAY_VIEW, 0}, TARGET, &f);
    f.aggregates[0].max = tc_value_int(5000);
    plant_forged(&f);
    expect_believed(TC_STAT_MAX, second_day, 5000);
    expect_caught("the 1d bucket at 2021-01-02T00:00:00Z fails the audit: the summary of 'v'");

    take_apart((tc_track){TC_DAY_VIEW, 0}, TARGET, &f);
    f.aggregates[0].max = tc_value_int(143);
    add_to_sum(&f, 1000);
    plant_forged(&f);
    cr_assert_eq(stat_of(victims, "v", TC_STAT_SUM, second_day), 36 * (72 + 143) + 1000);
    expect_caught("the 1d bucket at 2021-01-02T00:00:00Z fails the audit: the digest of 'v'");
}

/* Replaces the target's points, and signs that with the forger's own identity. */
static void plant_signed_points(tc_attestation scheme)
{
    forging f;
    take_apart(base, TARGET, &f);
    replace_points(&f);
    tc_definition claimed = {.stream = stream->id, .config.attestation = scheme};
    tc_hash leaf = tc_proof_leaf(&claimed, f.place.run, f.place.window, &f.chunk.hash), root = leaf;
    tc_hash message = tc_attestation_message(&root, 1);
    tc_buf signature = {0};
    tc_draft draft = {0};
    OK(tc_proof_signer_sign(&guest.client->proof_signer, &guest.client->keys, &claimed, &message,
                            &signature));
    OK(tc_draft_put_proofs(&draft, 1, &f.place.window, &leaf, 1, 1, tc_buf_view(&signature)));
    plant((tc_record[]){put_together(&f), draft.commit.puts.items[0]}, 2);
    tc_draft_free(&draft);
    tc_buf_free(&signature);
}

Test(forgery, a_chunk_that_the_reader_signs)
{
    for (tc_attestation scheme = TC_ATTESTATION_ED25519; scheme <= TC_ATTESTATION_LMS; scheme++) {
        plant_signed_points(scheme);
        expect_caught(AT_TARGET "the signer had no write grant");
    }
}

Test(forgery, a_chunk_that_a_former_writer_signs_in_a_later_generation)
{
    const char *id = tc_identity_id(guest.identity);
    share_points(&guest, TC_GRANT_WRITE, ALL_TIME);
    OK(tc_stream_revoke(stream, id));
    /* Ending a later grant to read must not extend the one to write. */
    share_points(&guest, TC_GRANT_RANGE, granted);
    OK(write_ramp(stream, (ramp){"v", TARGET, 1, 1, 500}, false));
    OK(tc_stream_revoke(stream, id));
    share_points(&guest, TC_GRANT_RANGE, granted);
    plant_signed_points(TC_ATTESTATION_ED25519);
    expect_believed(TC_STAT_SUM, target, 7);
    expect_caught(AT_TARGET "the signer had no write grant");
}

Test(forgery, a_chunk_without_a_proof_is_not_signed_by_attest)
{
    forging f;
    take_apart(base, TARGET, &f);
    replace_points(&f);
    tc_record records[2] = {stored_at(TC_PROOF_TRACK, f.place.window), put_together(&f)};
    records[0].chunk = (tc_bytes){0};
    plant(records, 2);
    EXPECT_STATUS(TC_ERR_VERIFY, try_audit(victims, target));
    expect_message("no signature for 1 of 1 windows, the first at 2021-01-02T06:00:00Z");
    EXPECT_STATUS(TC_ERR_VERIFY, tc_stream_set_attestation(stream, TC_ATTESTATION_ED25519, NULL));
    EXPECT_STATUS(TC_ERR_VERIFY, try_audit(victims, target));
}

Test(forgery, a_lost_or_damaged_proof_of_genuine_points_is_replaced_by_attest)
{
    int64_t window = window_at(0, TARGET);
    tc_record proofs[] = {stored_at(TC_PROOF_TRACK, window), stored_at(TC_PROOF_TRACK, window + 1),
                          stored_at(TC_PROOF_TRACK, window + 2)};
    proofs[0].chunk = proofs[1].chunk = (tc_bytes){0};
    plant(proofs, 2);
    expect_caught("no signature for 2 of 96 windows, the first at 2021-01-02T06:00:00Z");
    proofs[2].chunk.len--;
    plant(&proofs[2], 1);
    uint64_t count;
    OK(tc_stream_set_attestation(stream, TC_ATTESTATION_ED25519, &count));
    cr_assert_eq(count, 3);
    OK(try_audit(victims, ALL_TIME));

    /* One in a later format is not to be overwritten. */
    proofs[0].chunk = tc_bytes_text("\x03 of a later release");
    plant(proofs, 1);
    expect_caught("needs a newer release");
    EXPECT_STATUS(TC_ERR_FORMAT, tc_stream_set_attestation(stream, TC_ATTESTATION_ED25519, NULL));
}

Test(forgery, every_byte_of_a_proof_counts)
{
    const tc_definition *definition = victims->state->definition;
    for (tc_attestation scheme = TC_ATTESTATION_ED25519; scheme <= TC_ATTESTATION_LMS; scheme++) {
        OK(tc_stream_set_attestation(stream, scheme, NULL));
        OK(write_ramp(stream, (ramp){"v", TARGET, HOUR, 3, 500 * (int64_t)scheme}, false));
        forging f;
        take_apart(base, TARGET, &f);
        tc_cipher_free(&f.cipher);
        tc_hash leaf = tc_proof_leaf(definition, f.place.run, f.place.window, &f.chunk.hash);
        tc_bytes proof = stored_at(TC_PROOF_TRACK, f.place.window).chunk;
        tc_proof_checker checker = {0};
        for (size_t at = 0; at < proof.len; at += at < 300 ? 1 : 31) {
            OK(at % 50 == 0 ? tc_proof_check(&checker, victims->state, f.place.run, &leaf, proof)
                            : TC_OK);
            cr_assert_neq(tc_proof_check(&checker, victims->state, f.place.run, &leaf,
                                         tc_bytes_at(proof.data, at)),
                          TC_OK);
            ((uint8_t *)proof.data)[at] ^= 1 << at % 8;
            EXPECT_STATUS(at == 0 ? TC_ERR_FORMAT : TC_ERR_VERIFY,
                          tc_proof_check(&checker, victims->state, f.place.run, &leaf, proof));
            ((uint8_t *)proof.data)[at] ^= 1 << at % 8;
        }
        OK(tc_proof_check(&checker, victims->state, f.place.run, &leaf, proof));
        cr_assert_eq(checker.signatory.scheme, scheme);
        tc_proof_checker_free(&checker);
    }
}

Test(forgery, no_item_of_an_audit_can_be_altered_or_dropped)
{
    static const lie_kind lies[] = {LIE_FLIP, LIE_BLANK, LIE_DROP, LIE_REPEAT, LIE_REORDER};
    const tc_range last_hours = {TAIL - 2 * HOUR, TAIL + HOUR};
    faulty *liar = &server.faulty;
    liar->items_seen = 0;
    OK(try_audit(stream, last_hours));
    int64_t items = liar->items_seen, told = 0;
    for (size_t i = 0; i < TC_COUNT(lies) * LIE_FIELDS; i++) {
        for (liar->item = 0; liar->item < items; liar->item++) {
            liar->lie = lies[i / LIE_FIELDS];
            liar->field = i % LIE_FIELDS;
            liar->items_seen = liar->lies_told = 0;
            tc_status status = try_audit(stream, last_hours);
            cr_assert_eq(status, liar->lies_told > 0 ? TC_ERR_VERIFY : TC_OK, "%s of item %d.%zu",
                         lie_name(liar->lie), (int)liar->item, liar->field);
            told += liar->lies_told;
        }
    }
    cr_assert_gt(told, 40);
}
