/* cipher: encrypts and opens what a stream stores: records, sums, chunks and tail segments.
 *
 * With places, chunk refs and MACs as in record.h:
 *
 *   digest   crypto/secret/heac.h over values/fields.h
 *   summary  sealed under AES(the window's summary key, salt) as message number `group`, bound to
 *            the place. In series 0 it starts with the chunk ref, all zero for no chunk. Then
 *            comes each stored column's summary.
 *   chunk    values/codec.h, sealed under a fresh key
 *   segment  varint generation, then the codec over all columns, salted and sealed under the
 *            window's tail key
 *   piece    the codec over one group, salted and sealed under the window's tail key and bound to
 *            "timecrypt v1 piece", a NUL, the block's id and the u64 group; then in 16 bytes
 *            mac(generation secret, "timecrypt v1 piece", id | u64 group | all before) */
#ifndef TC_CLIENT_CORE_STREAM_CIPHER_H
#define TC_CLIENT_CORE_STREAM_CIPHER_H

#include "client/core/stream/record.h"
#include "client/core/stream/state.h"
#include "client/core/values/codec.h"
#include "crypto/secret/heac.h"

/* Keeps the key paths that it has walked. Zeroed apart from `state`, it is ready; it must not move.
 */
typedef struct {
    const tc_state *state;
    tc_definition *definition; /* that the paths belong to */
    tc_key_path *paths[TC_MAX_SERIES];
    tc_buf plain, sealed;
    tc_bins *bins;               /* of the histograms last opened */
    const tc_column_set *wanted; /* if set, opening points may skip other columns */
} tc_cipher;

void tc_cipher_free(tc_cipher *cipher);

/* `aggregates` are the group's 16, of which those that the series stores are used.
 * The record's bytes go to the arena. Only crypto/secret/salt.h may have supplied the run's salt.
 */
TC_MUST_CHECK tc_status tc_cipher_seal_record(tc_cipher *cipher, const tc_place *place,
                                              const tc_aggregate *aggregates,
                                              const tc_chunk_ref *chunk, tc_arena *arena,
                                              tc_record *record);

/* Gives a record without the writers' tags the same with them, in the arena, once it has passed
 * the MAC. Its salt and ciphertext stay as they are, so no pad is used for another value. */
TC_MUST_CHECK tc_status tc_cipher_tag_record(tc_cipher *cipher, const tc_place *place,
                                             tc_arena *arena, tc_record *record);

/* Opens the summary, and `as_writer` the digest too. It checks the MAC then, and whenever the
 * holder distrusts readers and can. Only in those cases may the record have its digest and MAC. */
TC_MUST_CHECK tc_status tc_cipher_open_record(tc_cipher *cipher, const tc_place *place,
                                              const tc_record *record, bool as_writer,
                                              tc_aggregate *aggregates, tc_chunk_ref *chunk);

/* The ask for the sum of some of a group's columns. The runs in the span share a generation, all or
 * none are tagged, and the same columns are absent from them, which must not be asked for. */
tc_ask tc_cipher_ask_sum(const tc_state *state, tc_span span, uint32_t column_mask);

/* Verifies and decrypts the answer to it. */
TC_MUST_CHECK tc_status tc_cipher_open_sum(tc_cipher *cipher, tc_span span, uint32_t column_mask,
                                           tc_bytes sum, tc_aggregate *aggregates);

/* The sealed bytes of these two last until the cipher next seals. A chunk needs no state, and its
 * points are added to the group's 16 aggregates. */
TC_MUST_CHECK tc_status tc_cipher_seal_chunk(tc_cipher *cipher, const tc_columnar *table,
                                             uint32_t group, tc_aggregate *aggregates,
                                             tc_chunk_ref *chunk, tc_bytes *sealed);
TC_MUST_CHECK tc_status tc_cipher_seal_segment(tc_cipher *cipher, const tc_columnar *table,
                                               int64_t window, tc_bytes *sealed);

/* Both append to the table. */
TC_MUST_CHECK tc_status tc_cipher_open_chunk(tc_cipher *cipher, const tc_place *place,
                                             const tc_chunk_ref *chunk, tc_bytes sealed,
                                             tc_columnar *table);
TC_MUST_CHECK tc_status tc_cipher_open_segment(tc_cipher *cipher, int64_t window, tc_bytes sealed,
                                               tc_columnar *table);

/* The steps of opening a chunk, for doing so later or on another thread. Unsealing appends. */
static inline bool tc_cipher_is_no_chunk(const tc_chunk_ref *chunk, tc_bytes sealed)
{
    return tc_range_is_empty(chunk->times) && sealed.len == 0;
}

tc_codec_bounds tc_cipher_chunk_bounds(const tc_cipher *cipher, const tc_place *place);
TC_MUST_CHECK tc_status tc_cipher_unseal_chunk(tc_track track, int64_t window,
                                               const tc_chunk_ref *chunk, tc_bytes sealed,
                                               tc_buf *plain);

/* Sealing and opening for a piece of a table's open window. The block needs its id and generation.
 */
TC_MUST_CHECK tc_status tc_cipher_seal_piece(tc_cipher *cipher, const tc_columnar *table,
                                             int64_t window, const tc_window_block *block,
                                             uint32_t group, tc_bytes *sealed);
TC_MUST_CHECK tc_status tc_cipher_open_piece(tc_cipher *cipher, int64_t window,
                                             const tc_window_block *block, uint32_t group,
                                             tc_bytes sealed, tc_columnar *table);

/* Extends the tail's hash chain, which starts at zero. */
tc_hash tc_cipher_chain(const tc_hash *chain, tc_bytes segment);

#endif
