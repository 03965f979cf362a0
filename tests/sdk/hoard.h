/* hoard: a reader who has every ciphertext ever stored for one stream, and every key that it was
 * ever given. It tries each key on each ciphertext, whatever series or generation the key is for.
 */
#ifndef TC_TESTS_SDK_HOARD_H
#define TC_TESTS_SDK_HOARD_H

#include "client/core/stream/cipher.h"

typedef struct {
    const tc_state *state; /* that stored it */
    tc_record record;      /* for a tail segment, its window and its bytes as the chunk */
    bool is_segment;
} hoarded;

typedef TC_VEC(hoarded) hoarded_list;

/* The owner's keys serve only to follow the manifests, whose runs are public. */
void hoard_begin(const tc_keys *owner, const tc_keys *reader);
void hoard_observe(const tc_commit *commit);
void hoard_end(void);

/* In place of observing one history: a definition, which the reader opens if it can, and a record
 * with the state that stored it. */
const tc_definition *hoard_offer(const tc_stream_id *stream, tc_bytes definition);
const hoarded *hoard_keep(const tc_state *state, const tc_record *record);

/* The server has gone back to this version. The reader keeps all that it has. */
void hoard_rewind(uint64_t version);

const hoarded_list *hoard_all(void);

/* The keys that the newest definition gave the reader. */
const tc_keyring *hoard_newest_keys(void);

/* Whether some key opens the summary, and with it the chunk, or the segment. */
bool hoard_unseals(const hoarded *item, tc_aggregate aggregates[TC_GROUP_COLUMNS]);

/* Whether some pair of keys decrypts the first field of one digest; or of the sum of the newest
 * digests over some windows of one run. */
bool hoard_decrypts(const hoarded *item);
bool hoard_decrypts_total(uint32_t series, tc_range windows);

#endif
