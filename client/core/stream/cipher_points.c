/* cipher_points: the part of cipher.h that seals points: chunks, segments and pieces. */
#include "client/core/stream/cipher_internal.h"
#include "client/core/values/codec.h"
#include "crypto/secret/seal.h"

static const char segment_context[] = "timecrypt v1 segment";

#define PIECE_LABEL "timecrypt v1 piece"

static const uint16_t *wanted_masks(const tc_cipher *cipher)
{
    return cipher->wanted != NULL ? cipher->wanted->masks : NULL;
}

static tc_range window_times(const tc_cipher *cipher, int64_t window)
{
    return tc_grid_times(tc_state_grid(cipher->state, TC_BASE_SERIES),
                         (tc_range){window, window + 1});
}

tc_status tc_cipher_seal_chunk(tc_cipher *cipher, const tc_columnar *table, uint32_t group,
                               tc_aggregate *aggregates, tc_chunk_ref *chunk, tc_bytes *sealed)
{
    size_t first = (size_t)group * TC_GROUP_COLUMNS,
           end = TC_MIN(first + TC_GROUP_COLUMNS, table->count);
    *chunk = (tc_chunk_ref){0};
    *sealed = (tc_bytes){0};
    if (first < end) {
        chunk->times = tc_columnar_span(&(tc_columnar){table->columns + first, end - first});
    }
    if (tc_range_is_empty(chunk->times)) {
        return TC_OK;
    }
    tc_random(&chunk->key, sizeof chunk->key);
    cipher->sealed.len = 0;
    TC_TRY(tc_codec_encode_and_add(table, first, end, aggregates, tc_cipher_emptied_plain(cipher)));
    TC_TRY(tc_seal(&chunk->key, 0, (tc_bytes){0}, tc_buf_view(&cipher->plain), &cipher->sealed));
    *sealed = tc_buf_view(&cipher->sealed);
    chunk->hash = tc_record_chunk_hash(*sealed);
    return TC_OK;
}

tc_codec_bounds tc_cipher_chunk_bounds(const tc_cipher *cipher, const tc_place *place)
{
    size_t first = (size_t)place->track.group * TC_GROUP_COLUMNS;
    return (tc_codec_bounds){first, TC_MIN(first + TC_GROUP_COLUMNS, place->run->columns),
                             window_times(cipher, place->window), .wanted = wanted_masks(cipher)};
}

tc_status tc_cipher_unseal_chunk(tc_track track, int64_t window, const tc_chunk_ref *chunk,
                                 tc_bytes sealed, tc_buf *plain)
{
    /* Readers know the chunk's key. The hash, under the writers' MAC, is what they cannot forge. */
    tc_hash hash = tc_record_chunk_hash(sealed);
    if (!TC_SAME(hash, chunk->hash)) {
        return tc_cipher_altered("chunk", track, window);
    }
    return tc_unseal(&chunk->key, 0, (tc_bytes){0}, sealed, plain);
}

tc_status tc_cipher_open_chunk(tc_cipher *cipher, const tc_place *place, const tc_chunk_ref *chunk,
                               tc_bytes sealed, tc_columnar *table)
{
    if (tc_cipher_is_no_chunk(chunk, sealed)) {
        return TC_OK;
    }
    TC_TRY(tc_cipher_unseal_chunk(place->track, place->window, chunk, sealed,
                                  tc_cipher_emptied_plain(cipher)));
    tc_codec_bounds bounds = tc_cipher_chunk_bounds(cipher, place);
    return tc_codec_decode(tc_buf_view(&cipher->plain), &bounds, table);
}

tc_status tc_cipher_seal_segment(tc_cipher *cipher, const tc_columnar *table, int64_t window,
                                 tc_bytes *sealed)
{
    uint32_t generation = tc_definition_generation(cipher->state->definition);
    tc_block key;
    tc_buf *plain = tc_cipher_emptied_plain(cipher);
    TC_TRY(tc_state_format(cipher->state) > 1 ? tc_codec_encode_with_rows(table, plain)
                                              : tc_codec_encode(table, 0, table->count, plain));
    TC_TRY(tc_cipher_window_key(cipher, TC_BASE_SERIES, generation, window, TC_KEY_TAIL, &key));
    cipher->sealed.len = 0;
    tc_buf_varint(&cipher->sealed, generation);
    tc_status status = tc_seal_salted(&key, TC_BYTES_OF(segment_context),
                                      tc_buf_view(&cipher->plain), &cipher->sealed);
    TC_WIPE(key);
    *sealed = tc_buf_view(&cipher->sealed);
    return status;
}

tc_status tc_cipher_open_segment(tc_cipher *cipher, int64_t window, tc_bytes sealed,
                                 tc_columnar *table)
{
    tc_cursor in = tc_cursor_over(sealed);
    tc_block key;
    TC_TRY(tc_cipher_window_key(cipher, TC_BASE_SERIES, (uint32_t)tc_cursor_varint(&in, UINT32_MAX),
                                window, TC_KEY_TAIL, &key));
    tc_status status = tc_unseal_salted(&key, TC_BYTES_OF(segment_context), in.rest,
                                        tc_cipher_emptied_plain(cipher));
    TC_WIPE(key);
    tc_codec_bounds bounds = {0, tc_state_column_count(cipher->state), window_times(cipher, window),
                              .wanted = wanted_masks(cipher)};
    return status == TC_OK ? tc_codec_decode(tc_buf_view(&cipher->plain), &bounds, table) : status;
}

tc_hash tc_cipher_chain(const tc_hash *chain, tc_bytes segment)
{
    return TC_HASH("timecrypt v1 tail", TC_BYTES_OF(*chain), segment);
}

/* ---- Pieces ---- */

typedef struct {
    char label[sizeof PIECE_LABEL];
    tc_block id;
    uint8_t group[8];
} __attribute__((packed)) piece_context;

static piece_context context_of(const tc_window_block *block, uint32_t group)
{
    piece_context context = {PIECE_LABEL, .id = block->id};
    tc_store_u64(context.group, group);
    return context;
}

/* Readers have the tail key, so this is what they cannot forge. */
static tc_block piece_mac(const tc_cipher *cipher, const tc_window_block *block, uint32_t group,
                          tc_bytes sealed)
{
    tc_block mac;
    TC_MAC(&cipher->state->definition->keyring.generations[block->generation].secret, mac,
           PIECE_LABEL, TC_BYTES_OF(block->id), TC_U64_PART(group), sealed);
    return mac;
}

tc_status tc_cipher_seal_piece(tc_cipher *cipher, const tc_columnar *table, int64_t window,
                               const tc_window_block *block, uint32_t group, tc_bytes *sealed)
{
    size_t first = (size_t)group * TC_GROUP_COLUMNS;
    piece_context context = context_of(block, group);
    tc_block key;
    TC_TRY(
        tc_codec_encode(table, first, first + TC_GROUP_COLUMNS, tc_cipher_emptied_plain(cipher)));
    TC_TRY(
        tc_cipher_window_key(cipher, TC_BASE_SERIES, block->generation, window, TC_KEY_TAIL, &key));
    cipher->sealed.len = 0;
    tc_status status =
        tc_seal_salted(&key, TC_BYTES_OF(context), tc_buf_view(&cipher->plain), &cipher->sealed);
    TC_WIPE(key);
    tc_block mac = piece_mac(cipher, block, group, tc_buf_view(&cipher->sealed));
    tc_buf_put(&cipher->sealed, TC_BYTES_OF(mac));
    *sealed = tc_buf_view(&cipher->sealed);
    return TC_THEN(status, tc_buf_status(&cipher->sealed));
}

tc_status tc_cipher_open_piece(tc_cipher *cipher, int64_t window, const tc_window_block *block,
                               uint32_t group, tc_bytes sealed, tc_columnar *table)
{
    tc_cursor in = tc_cursor_over(sealed);
    sealed = tc_cursor_take(&in, sealed.len - sizeof(tc_block));
    if (cipher->state->definition->keyring.has_secrets) {
        tc_block mac = piece_mac(cipher, block, group, sealed);
        tc_cursor_require(&in, tc_secrets_equal(TC_BYTES_OF(mac), in.rest));
    }
    piece_context context = context_of(block, group);
    tc_block key;
    TC_TRY(
        tc_cipher_window_key(cipher, TC_BASE_SERIES, block->generation, window, TC_KEY_TAIL, &key));
    tc_status status = in.failed ? TC_ERR_VERIFY
                                 : tc_unseal_salted(&key, TC_BYTES_OF(context), sealed,
                                                    tc_cipher_emptied_plain(cipher));
    TC_WIPE(key);
    if (status != TC_OK) {
        return status == TC_ERR_VERIFY ? tc_cipher_altered("piece", (tc_track){0, group}, window)
                                       : status;
    }
    size_t first = (size_t)group * TC_GROUP_COLUMNS;
    tc_codec_bounds bounds = {
        first, TC_MIN(first + TC_GROUP_COLUMNS, tc_state_column_count(cipher->state)),
        block->extent.times, .wanted = wanted_masks(cipher)};
    return tc_codec_decode(tc_buf_view(&cipher->plain), &bounds, table);
}
