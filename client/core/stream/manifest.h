/* manifest: the body of a writer's manifest, which follows the envelope (crypto/public/envelope.h).
 * It is empty for a deleted stream, and otherwise:
 *
 *   u8 the stream's format
 *   u8 1 and the hash of the column names, or u8 0
 *   svarint frontier, svarint closed time
 *   svarint chunks before, svarint windows before, svarint writable time: how far it has decayed
 *   in format 2, svarint the first window that a relay may add
 *   varint tail segments, and unless that is zero svarint window, varint points, chain hash and
 *   varint generation of the first segment
 *   for each series of the definition, a blob of its run tree's root
 *   in a table or a catalog, the hash of its annex; and in a table varint open windows, and each
 *   its fences (fence.h)
 *
 * An owner who finds a stream broken, and nothing to return to, signs a body that ends after the
 * format. In format 1 a relay signs these bodies too. */
#ifndef TC_CLIENT_CORE_STREAM_MANIFEST_H
#define TC_CLIENT_CORE_STREAM_MANIFEST_H

#include "client/core/stream/state.h"

/* Where a body's pages are: in what the server sent, or in an earlier state, which may be NULL. */
typedef struct {
    const tc_pages *sent;
    const tc_state *cached;
} tc_manifest_pages;

/* Fills a state that has only its definition. TC_ERR_VERIFY if the body is unsound. */
TC_MUST_CHECK tc_status tc_manifest_read_body(tc_bytes body, bool by_writer,
                                              const tc_manifest_pages *pages, tc_state *state);

/* Writes a forked state's manifest, all but the batch signature, which makes the state final. Gives
 * the hash to sign. It is a relay's if the state has a `written` one. */
TC_MUST_CHECK tc_status tc_manifest_encode(tc_state *state, const tc_public_key *signer,
                                           bool continues_session, tc_buf *manifest, tc_hash *hash);

/* The windows of a series that any time falls in. */
static inline tc_range tc_manifest_possible_windows(const tc_state *state, uint32_t series)
{
    return tc_grid_touched(tc_state_grid(state, series), (tc_range){TC_TIME_MIN, TC_TIME_MAX});
}

#endif
