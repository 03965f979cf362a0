/* eavesdropper: a reader who has every ciphertext ever stored, and every key that it
 * was ever given. It tries each key on each ciphertext, whatever series or generation the key is
 * for.
 */
#ifndef TC_TESTS_SDK_EAVESDROPPER_H
#define TC_TESTS_SDK_EAVESDROPPER_H

#include "client/core/stream/cipher.h"

typedef struct {
    const tc_state *state; /* that stored it */
    tc_record record;      /* for a tail segment, its window and its bytes as the chunk */
    bool is_segment;
} captured;

typedef TC_VEC(captured) captured_list;

/* The owner's keys serve only to follow the manifests, whose runs are public. */
void eavesdropper_begin(const tc_keys *owner, const tc_keys *reader);
void eavesdropper_observe(const tc_commit *commit);
void eavesdropper_end(void);

/* For when the client that holds either of those keys is replaced. */
void eavesdropper_replace_keys(const tc_keys *former, const tc_keys *keys);

/* In place of observing one history: a definition, which the reader opens if it can, and a record
 * with the state that stored it. */
const tc_definition *eavesdropper_offer(const tc_stream_id *stream, tc_bytes definition);
const captured *eavesdropper_keep(const tc_state *state, const tc_record *record);

/* The server has gone back to this version. The reader keeps all that it has. */
void eavesdropper_rewind(uint64_t version);

const captured_list *eavesdropper_all(void);

/* Visits each state whose definition the reader has opened, and every state of a table to which it
 * has ever had a key. */
void eavesdropper_each_opened(void (*visit)(const tc_state *state));

/* The keys that the newest definition gave the reader. */
const tc_keyring *eavesdropper_newest_keys(void);

/* Whether some key opens the summary, and with it the chunk, or the segment. */
bool eavesdropper_unseals(const captured *item, tc_aggregate aggregates[TC_GROUP_COLUMNS]);

/* Whether some pair of keys decrypts the first field of one digest; or of the sum of the newest
 * digests over some windows of one run. */
bool eavesdropper_decrypts(const captured *item);
bool eavesdropper_decrypts_total(uint32_t series, tc_range windows);

#endif
