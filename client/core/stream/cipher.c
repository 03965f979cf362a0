#include "client/core/stream/cipher.h"

#include "client/core/stream/cipher_internal.h"
#include "client/core/stream/epoch.h"
#include "client/core/stream/timed_writer.h"
#include "client/core/values/codec.h"
#include "client/core/values/fields.h"
#include "crypto/secret/seal.h"

#include <inttypes.h>

/* The secret values of one digest. */
typedef struct {
    tc_heac_shape shape;
    bool tagged, has_writers_keys;
    tc_heac_vector z, mask, plain;
    tc_heac_writers_keys writers;
    uint8_t untagged[TC_HEAC_MAX_ELEMENTS * TC_FIELD_BYTES];
} workspace;

/* The next query or commit is likely to be near this one, so it gets the paths. */
static void leave_paths(tc_cipher *cipher)
{
    for (size_t i = 0; cipher->definition != NULL && i < TC_MAX_SERIES; i++) {
        if (cipher->paths[i] != NULL) {
            tc_key_path_free(
                atomic_exchange(&cipher->definition->spare_paths[i], cipher->paths[i]));
            cipher->paths[i] = NULL;
        }
    }
    tc_definition_release(cipher->definition);
    cipher->definition = NULL;
}

void tc_cipher_free(tc_cipher *cipher)
{
    leave_paths(cipher);
    cipher->plain.secret = true;
    tc_buf_free(&cipher->plain);
    tc_buf_free(&cipher->sealed);
    free(cipher->bins);
    cipher->bins = NULL;
}

tc_buf *tc_cipher_emptied_plain(tc_cipher *cipher)
{
    cipher->plain.secret = true; /* summaries hold chunk keys */
    cipher->plain.len = 0;
    return &cipher->plain;
}

static tc_status keys_of(tc_cipher *cipher, uint32_t series, uint32_t generation,
                         tc_key_path **keys)
{
    if (cipher->definition != cipher->state->definition) {
        leave_paths(cipher);
        cipher->definition = cipher->state->definition;
        cipher->definition->references++;
    }
    tc_key_path **path = &cipher->paths[series];
    *path = *path != NULL ? *path : atomic_exchange(&cipher->definition->spare_paths[series], NULL);
    if (*path == NULL) {
        TC_TRY(TC_NEW(*path, 1));
    }
    tc_key_path *held = *path;
    if (!held->ready || held->generation != generation) {
        held->ready = false;
        TC_TRY(tc_keyring_series(&cipher->state->definition->keyring, generation, series,
                                 &held->keys));
        held->has_writers_keys = tc_keyring_writers_series(&cipher->definition->keyring, generation,
                                                           series, &held->writers_keys);
        held->ready = true;
        held->generation = generation;
    }
    *keys = held;
    return TC_OK;
}

static tc_status need_writers_keys(const tc_key_path *path)
{
    return path->has_writers_keys ? TC_OK : TC_FAIL(TC_ERR_DENIED, "the write grant lacks a key");
}

tc_status tc_cipher_window_key(tc_cipher *cipher, uint32_t series, uint32_t generation,
                               int64_t window, tc_key_purpose purpose, tc_block *key)
{
    tc_key_path *path;
    TC_TRY(keys_of(cipher, series, generation, &path));
    return tc_series_key(&path->keys, window, purpose, key);
}

tc_status tc_cipher_altered(const char *what, tc_track track, int64_t window)
{
    return TC_FAIL(TC_ERR_VERIFY,
                   "the %s at window %" PRId64 " of series %" PRIu32 " is not what was written",
                   what, window, track.series);
}

/* ---- Digests ---- */

/* For digests of this run, and of others like it. Call end_digest whatever this returns. */
static tc_status begin_digest(tc_cipher *cipher, tc_span span, const tc_run *run,
                              uint32_t column_mask, workspace *work)
{
    tc_track track = span.track;
    size_t elements =
        tc_fields_digest_elements(tc_state_series(cipher->state, track.series)->parts);
    work->shape = (tc_heac_shape){track.group * TC_GROUP_COLUMNS, column_mask, elements};
    work->tagged = run->tagged;
    work->has_writers_keys = tc_timed_checks(cipher->state->definition, track.series, run,
                                             span.windows.from) == TC_CHECKS_WRITERS_TAG;
    memset(work->mask.at, 0, tc_heac_elements(&work->shape) * sizeof(tc_field));
    tc_key_path *path;
    TC_TRY(keys_of(cipher, track.series, run->generation, &path));
    tc_heac_multipliers(&path->keys.mac_key, &work->shape, &work->z);
    if (work->has_writers_keys) {
        TC_TRY(need_writers_keys(path));
        memset(work->writers.mask.at, 0, TC_GROUP_COLUMNS * sizeof(tc_field));
        tc_heac_multipliers(&path->writers_keys.mac_key, &work->shape, &work->writers.z);
    }
    return TC_OK;
}

static tc_status end_digest(tc_status status, workspace *work)
{
    size_t len = tc_heac_elements(&work->shape) * sizeof(tc_field);
    tc_wipe(work->z.at, len);
    tc_wipe(work->mask.at, len);
    if (work->has_writers_keys) {
        tc_wipe(work->writers.z.at, len);
        tc_wipe(work->writers.mask.at, TC_GROUP_COLUMNS * sizeof(tc_field));
    }
    return status;
}

/* Adds the mask of windows that no epoch border divides. One may end them. */
static tc_status add_pads(tc_series_keys *keys, tc_range windows, bool ends_epoch,
                          const tc_block *salt, const tc_heac_shape *shape, tc_heac_vector *mask)
{
    tc_block opening, closing;
    tc_status status = tc_series_key(keys, windows.from, TC_KEY_BOUNDARY, &opening);
    TC_THEN(status, tc_series_key(keys, windows.to - ends_epoch,
                                  ends_epoch ? TC_KEY_CLOSING : TC_KEY_BOUNDARY, &closing));
    if (status == TC_OK) {
        tc_heac_add_mask(&opening, &closing, salt, shape, mask);
    }
    TC_WIPE(opening);
    TC_WIPE(closing);
    return status;
}

/* A run from before some columns existed has no pads for them. They come last in the digest. */
static tc_status add_mask(tc_cipher *cipher, tc_span span, const tc_run *run, workspace *work)
{
    tc_heac_shape shape = work->shape;
    shape.column_mask &=
        tc_run_mask(tc_state_series(cipher->state, span.track.series), run, span.track.group);
    tc_heac_shape one_each = {shape.first_column, shape.column_mask, 1};
    const tc_grid *epochs = &cipher->state->definition->config.epochs,
                  *grid = tc_state_grid(cipher->state, span.track.series);
    tc_key_path *path;
    TC_TRY(keys_of(cipher, span.track.series, run->generation, &path));
    for (tc_range part = {.to = span.windows.from}; part.to < span.windows.to;) {
        int64_t border = tc_epoch_next_border(epochs, grid, part.to);
        part = (tc_range){part.to, TC_MIN(border, span.windows.to)};
        TC_TRY(add_pads(&path->keys, part, part.to == border, &run->salt, &shape, &work->mask));
        if (work->has_writers_keys) {
            TC_TRY(add_pads(&path->writers_keys, part, part.to == border, &run->salt, &one_each,
                            &work->writers.mask));
        }
    }
    return TC_OK;
}

static bool check_and_decrypt(tc_bytes digest, workspace *work)
{
    if (work->tagged) {
        if (!tc_heac_remove_writers_tags(&work->shape,
                                         work->has_writers_keys ? &work->writers : NULL, digest,
                                         work->untagged)) {
            return false;
        }
        digest = tc_bytes_at(work->untagged, tc_heac_elements(&work->shape) * TC_FIELD_BYTES);
    }
    return tc_heac_decrypt(&work->shape, &work->z, &work->mask, digest, &work->plain);
}

/* Copies a digest to the arena, with the writers' tags if its run has them. */
static tc_status keep_digest(const workspace *work, const uint8_t *untagged, tc_arena *arena,
                             tc_bytes *digest)
{
    *digest = tc_bytes_at(untagged, tc_heac_elements(&work->shape) * TC_FIELD_BYTES);
    if (!work->has_writers_keys) {
        return tc_arena_keep(arena, digest);
    }
    uint8_t *tagged;
    size_t len = tc_heac_tagged_elements(&work->shape) * TC_FIELD_BYTES;
    TC_TRY(TC_ARENA_NEW(arena, tagged, len));
    tc_heac_add_writers_tags(&work->shape, &work->writers, untagged, tagged);
    *digest = tc_bytes_at(tagged, len);
    return TC_OK;
}

static tc_status decrypt_digest(tc_cipher *cipher, tc_span span, tc_bytes digest, workspace *work,
                                tc_aggregate *aggregates)
{
    const tc_series *series = tc_state_series(cipher->state, span.track.series);
    if (!check_and_decrypt(digest, work)) {
        return tc_cipher_altered("sum", span.track, span.windows.from);
    }
    if ((series->parts & TC_PART_HISTOGRAM) != 0 && cipher->bins == NULL) {
        TC_TRY(TC_NEW(cipher->bins, TC_GROUP_COLUMNS));
    }
    const tc_field *elements = work->plain.at;
    for (uint32_t left = work->shape.column_mask; left != 0; left &= left - 1) {
        aggregates[__builtin_ctz(left)].bins =
            cipher->bins != NULL ? &cipher->bins[__builtin_ctz(left)] : NULL;
        tc_fields_read_digest(elements, series->parts, &aggregates[__builtin_ctz(left)]);
        elements += work->shape.column_elements;
    }
    return TC_OK;
}

tc_ask tc_cipher_ask_sum(const tc_state *state, tc_span span, uint32_t column_mask)
{
    const tc_series *series = tc_state_series(state, span.track.series);
    tc_runs runs = tc_runs_over(tc_state_runs(state, span.track.series), span.windows);
    size_t elements =
        tc_fields_digest_elements(series->parts) + (runs.count > 0 && runs.items[0].tagged);
    tc_ask ask = {TC_ASK_SUM, span, .column_elements = (uint32_t)elements};
    /* The server counts only the columns that the series stores. */
    uint32_t stored = tc_series_mask(series, TC_MAX_COLUMNS, span.track.group);
    stored &= runs.count > 0 ? ~tc_masks_at(runs.items[0].absent, span.track.group) : UINT32_MAX;
    for (uint32_t bit = 1; stored != 0; stored &= stored - 1, bit <<= 1) {
        ask.column_mask |= column_mask >> __builtin_ctz(stored) & 1 ? bit : 0;
    }
    return ask;
}

tc_status tc_cipher_open_sum(tc_cipher *cipher, tc_span span, uint32_t column_mask, tc_bytes sum,
                             tc_aggregate *aggregates)
{
    tc_runs runs = tc_runs_over(tc_state_runs(cipher->state, span.track.series), span.windows);
    TC_ASSERT(runs.count > 0);
    workspace work;
    tc_status status = begin_digest(cipher, span, &runs.items[0], column_mask, &work);
    TC_EACH (run, &runs) {
        TC_THEN(status,
                add_mask(cipher, (tc_span){span.track, tc_range_clip(run->windows, span.windows)},
                         run, &work));
    }
    TC_THEN(status, decrypt_digest(cipher, span, sum, &work, aggregates));
    return end_digest(status, &work);
}

/* ---- Records ---- */

static uint32_t stored_mask(const tc_cipher *cipher, const tc_place *place)
{
    return tc_run_mask(tc_state_series(cipher->state, place->track.series), place->run,
                       place->track.group);
}

static tc_span span_of(const tc_place *place)
{
    return (tc_span){place->track, {place->window, place->window + 1}};
}

static tc_status find_mac_key(tc_cipher *cipher, const tc_place *place, tc_secret *key)
{
    const tc_definition *definition = cipher->state->definition;
    if (definition->keyring.is_timed && tc_timed_checks(definition, place->track.series, place->run,
                                                        place->window) == TC_CHECKS_AS_READER) {
        return TC_FAIL(TC_ERR_DENIED,
                       "a writer from a time cannot build on a device's frames, or on data from "
                       "before an upgrade, until the owner has published the stream");
    }
    if (!place->run->tagged) {
        const tc_generation_keys *keys;
        TC_TRY(tc_keyring_generation(&definition->keyring, place->run->generation, &keys));
        *key = keys->secret;
        return TC_OK;
    }
    tc_key_path *path;
    *key = (tc_secret){0};
    TC_TRY(keys_of(cipher, place->track.series, place->run->generation, &path));
    TC_TRY(need_writers_keys(path));
    return tc_series_key(&path->writers_keys, place->window, TC_KEY_SUMMARY, (tc_block *)key);
}

static tc_status record_mac(tc_cipher *cipher, const tc_place *place, const tc_record *record,
                            tc_block *mac)
{
    tc_secret key;
    TC_TRY(find_mac_key(cipher, place, &key));
    tc_place_bytes context = tc_record_place(&cipher->state->definition->stream, place);
    *mac = tc_record_mac(&key, &context, record->digest, record->summary);
    TC_WIPE(key);
    return TC_OK;
}

static tc_status put_mac(tc_cipher *cipher, const tc_place *place, tc_arena *arena,
                         tc_record *record)
{
    tc_block *mac;
    TC_TRY(TC_ARENA_NEW(arena, mac, 1));
    record->mac = TC_BYTES_OF(*mac);
    return record_mac(cipher, place, record, mac);
}

static bool is_at(const tc_place *place, const tc_record *record)
{
    return record->window == place->window &&
           tc_track_order(record->track) == tc_track_order(place->track);
}

static tc_status check_mac(tc_cipher *cipher, const tc_place *place, const tc_record *record)
{
    tc_block mac;
    TC_TRY(record_mac(cipher, place, record, &mac));
    return is_at(place, record) && tc_secrets_equal(TC_BYTES_OF(mac), record->mac)
               ? TC_OK
               : tc_cipher_altered("record", place->track, place->window);
}

typedef tc_status sealer(const tc_block *, uint64_t, tc_bytes, tc_bytes, tc_buf *);

static tc_status with_summary_key(tc_cipher *cipher, const tc_place *place, sealer *apply,
                                  tc_bytes in, tc_buf *out)
{
    tc_block key;
    TC_TRY(tc_cipher_window_key(cipher, place->track.series, place->run->generation, place->window,
                                TC_KEY_SUMMARY, &key));
    tc_aes_encrypt(&key, &place->run->salt, 1, &key);
    tc_place_bytes context = tc_record_place(&cipher->state->definition->stream, place);
    tc_status status = apply(&key, place->track.group, TC_BYTES_OF(context), in, out);
    TC_WIPE(key);
    return status;
}

static tc_status seal_digest(tc_cipher *cipher, const tc_place *place,
                             const tc_aggregate *aggregates, tc_arena *arena, tc_bytes *digest)
{
    uint32_t parts = tc_state_series(cipher->state, place->track.series)->parts;
    workspace work;

    tc_status status =
        begin_digest(cipher, span_of(place), place->run, stored_mask(cipher, place), &work);
    TC_THEN(status, add_mask(cipher, span_of(place), place->run, &work));
    if (status == TC_OK) {
        tc_field *elements = work.plain.at;
        for (uint32_t left = work.shape.column_mask; left != 0; left &= left - 1) {
            tc_fields_write_digest(&aggregates[__builtin_ctz(left)], parts, elements);
            elements += work.shape.column_elements;
        }
        tc_heac_encrypt(&work.shape, &work.z, &work.mask, &work.plain, work.untagged);
        status = keep_digest(&work, work.untagged, arena, digest);
    }
    return end_digest(status, &work);
}

tc_status tc_cipher_seal_record(tc_cipher *cipher, const tc_place *place,
                                const tc_aggregate *aggregates, const tc_chunk_ref *chunk,
                                tc_arena *arena, tc_record *record)
{
    *record = (tc_record){.track = place->track, .window = place->window};
    /* Even the count of words that are left out would tell a view's readers how long the texts are.
     */
    tc_aggregate without_text[TC_GROUP_COLUMNS];
    const tc_columns *columns = cipher->state->columns;
    uint32_t hidden = place->track.series != TC_BASE_SERIES && columns != NULL
                          ? columns->texts.masks[place->track.group]
                          : 0;
    for (uint32_t left = hidden != 0 ? stored_mask(cipher, place) : 0; left != 0;
         left &= left - 1) {
        int at = __builtin_ctz(left);
        without_text[at] = aggregates[at];
        without_text[at].left_out = hidden >> at & 1 ? 0 : aggregates[at].left_out;
    }
    aggregates = hidden != 0 ? without_text : aggregates;
    TC_TRY(seal_digest(cipher, place, aggregates, arena, &record->digest));

    tc_buf *plain = tc_cipher_emptied_plain(cipher);
    if (place->track.series == TC_BASE_SERIES) {
        tc_record_put_chunk_ref(chunk, plain);
    }
    for (uint32_t left = stored_mask(cipher, place); left != 0; left &= left - 1) {
        tc_fields_write_summary(&aggregates[__builtin_ctz(left)],
                                tc_state_series(cipher->state, place->track.series)->parts, plain);
    }
    TC_TRY(tc_buf_status(plain));
    cipher->sealed.len = 0;
    TC_TRY(with_summary_key(cipher, place, tc_seal, tc_buf_view(plain), &cipher->sealed));
    record->summary = tc_buf_view(&cipher->sealed);
    TC_TRY(tc_arena_keep(arena, &record->summary));

    return put_mac(cipher, place, arena, record);
}

static tc_status open_digest(tc_cipher *cipher, const tc_place *place, const tc_record *record,
                             tc_aggregate *aggregates)
{

    workspace work;
    tc_status status =
        begin_digest(cipher, span_of(place), place->run, stored_mask(cipher, place), &work);
    TC_THEN(status, add_mask(cipher, span_of(place), place->run, &work));
    TC_THEN(status, decrypt_digest(cipher, span_of(place), record->digest, &work, aggregates));
    return end_digest(status, &work);
}

tc_status tc_cipher_tag_record(tc_cipher *cipher, const tc_place *place, tc_arena *arena,
                               tc_record *record)
{
    tc_aggregate aggregates[TC_GROUP_COLUMNS];
    TC_TRY(check_mac(cipher, place, record));
    TC_TRY(open_digest(cipher, place, record, aggregates));
    tc_run tagged = *place->run;
    tagged.tagged = true;
    workspace work;
    tc_status status =
        begin_digest(cipher, span_of(place), &tagged, stored_mask(cipher, place), &work);
    TC_THEN(status, add_mask(cipher, span_of(place), &tagged, &work));
    TC_THEN(status, keep_digest(&work, record->digest.data, arena, &record->digest));
    TC_TRY(end_digest(status, &work));
    TC_TRY(tc_arena_keep(arena, &record->summary));
    return put_mac(cipher, &(tc_place){place->track, place->window, &tagged}, arena, record);
}

tc_status tc_cipher_open_record(tc_cipher *cipher, const tc_place *place, const tc_record *record,
                                bool as_writer, tc_aggregate *aggregates, tc_chunk_ref *chunk)
{
    memset(aggregates, 0, TC_GROUP_COLUMNS * sizeof *aggregates);
    *chunk = (tc_chunk_ref){0};
    bool distrusts = tc_state_distrusts_readers(cipher->state);
    if (as_writer || (distrusts && tc_timed_checks(cipher->state->definition, place->track.series,
                                                   place->run, place->window) >= TC_CHECKS_MAC)) {
        TC_TRY(check_mac(cipher, place, record));
    } else if (!is_at(place, record) || (!distrusts && record->digest.len + record->mac.len > 0)) {
        return tc_cipher_altered("record", place->track, place->window);
    }
    if (as_writer) {
        TC_TRY(open_digest(cipher, place, record, aggregates));
    }
    tc_status status = with_summary_key(cipher, place, tc_unseal, record->summary,
                                        tc_cipher_emptied_plain(cipher));
    TC_TRY(status == TC_ERR_VERIFY ? tc_cipher_altered("summary", place->track, place->window)
                                   : status);

    tc_cursor in = tc_cursor_over(tc_buf_view(&cipher->plain));
    if (place->track.series == TC_BASE_SERIES) {
        TC_CURSOR_INTO(&in, chunk->key);
        TC_CURSOR_INTO(&in, chunk->hash);
        chunk->times.from = (int64_t)tc_cursor_u64(&in);
        chunk->times.to = (int64_t)tc_cursor_u64(&in);
    }
    for (uint32_t left = stored_mask(cipher, place); left != 0; left &= left - 1) {
        tc_fields_read_summary(&in, tc_state_series(cipher->state, place->track.series)->parts,
                               &aggregates[__builtin_ctz(left)]);
    }
    return tc_cursor_done(&in) ? TC_OK : tc_cipher_altered("summary", place->track, place->window);
}
