/* draft: builds a stream's next version and the commit that stores it, keeping the two in step:
 * the server ends up with exactly the records, segments and pages that the manifest lists. */
#ifndef TC_CLIENT_CORE_WRITE_DRAFT_H
#define TC_CLIENT_CORE_WRITE_DRAFT_H

#include "client/core/stream/cipher.h"
#include "client/core/stream/resident.h"
#include "client/core/write/proof_signer.h"
#include "client/core/write/window_chunks.h"
#include "crypto/secret/salt.h"

/* A planner ends its commit once it has this many bytes, or this many columns times windows. */
#define TC_COMMIT_TARGET_BYTES ((size_t)3 << 20)
#define TC_COMMIT_TARGET_CELLS 16384

/* A writer's salts for one stream. Zeroed, it has none. Corrections have their own, so that the
 * run that appends are making goes on. */
typedef struct {
    tc_salt by_series[TC_MAX_SERIES], corrections;
} tc_salts;

static inline tc_salt *tc_salts_for_points(tc_salts *salts, int64_t window)
{
    tc_salt *appends = &salts->by_series[TC_BASE_SERIES];
    return appends->process == 0 || window >= appends->next_window ? appends : &salts->corrections;
}

/* It must not move. */
typedef struct {
    const tc_keys *keys;
    const tc_state *base; /* NULL for a stream that has never existed */
    tc_state *next;
    tc_commit commit;
    bool changed;
    uint64_t own_trees; /* a bit for each series whose runs `next` has copied */
    size_t bytes;
    tc_cipher reader; /* of the base */
    tc_cipher writer;
    tc_arena arena;
    tc_buf manifest;

    /* For an attested stream: the windows that wait for a signature, and their leaves. */
    tc_proof_signer *proof_signer; /* set it after tc_draft_begin */
    TC_VEC(int64_t) unsigned_windows;
    TC_VEC(tc_hash) leaves;
} tc_draft;

/* One window of one series: an aggregate for each column, and in the base series
 * a chunk for each group. A group without a sealed chunk keeps the stored one. */
typedef struct {
    const tc_aggregate *aggregates;
    const tc_chunk_ref *chunks;
    const tc_bytes *sealed_chunks;
    uint8_t revisions; /* of a view's bucket */
} tc_contents;

/* On a broken base the draft returns to the last sound state, and if there is none it stays broken.
 * Call tc_draft_free whatever this returns. */
TC_MUST_CHECK tc_status tc_draft_begin(const tc_keys *keys, const tc_state *base, tc_draft *draft);
void tc_draft_free(tc_draft *draft);

/* Signs a new definition; a NULL stream config deletes the stream. A draft that deletes does no
 * more. */
TC_MUST_CHECK tc_status tc_draft_define(tc_draft *draft, const char *name,
                                        const tc_stream_config *config);

/* Finds or adds a column. All must be added before the first window is put. */
TC_MUST_CHECK tc_status tc_draft_resident_column(tc_draft *draft, uint32_t resident,
                                                 const char *name, bool is_boolean, size_t *column);

static inline TC_MUST_CHECK tc_status tc_draft_column(tc_draft *draft, const char *name,
                                                      size_t *column)
{
    return tc_draft_resident_column(draft, 0, name, false, column);
}

/* NULL leaves the unit as it is, and so does a stream of format 1. */
TC_MUST_CHECK tc_status tc_draft_set_unit(tc_draft *draft, size_t column, const char *unit);

/* The next version's own copy of the columns, to change. */
TC_MUST_CHECK tc_status tc_draft_own_columns(tc_draft *draft, tc_columns **columns);

/* Replaces the contents of a table's or a catalog's annex. They may borrow from the former ones. */
TC_MUST_CHECK tc_status tc_draft_set_annex(tc_draft *draft, tc_bytes contents);

/* TC_ERR_LIMIT if a window cannot hold so many points. */
TC_MUST_CHECK tc_status tc_draft_check_size(const tc_draft *draft, int64_t window, size_t points);

/* Puts a window, or empty records if `contents` is NULL. A draft puts each window at most once,
 * and does not remove it afterwards. */
TC_MUST_CHECK tc_status tc_draft_put(tc_draft *draft, uint32_t series, tc_salt *salt,
                                     int64_t window, const tc_contents *contents);

/* Makes a window of the base series hold these points, in records. */
TC_MUST_CHECK tc_status tc_draft_put_points(tc_draft *draft, tc_salts *salts, int64_t window,
                                            const tc_columnar *points);

/* The same for points, at least one, that are sealed already. */
TC_MUST_CHECK tc_status tc_draft_put_window(tc_draft *draft, tc_salts *salts, int64_t window,
                                            tc_window_chunks *sealed);

/* Puts the one record of an empty window of the base series, as someone else has sealed it. The
 * commit borrows its bytes. */
TC_MUST_CHECK tc_status tc_draft_put_sealed(tc_draft *draft, const tc_run *run,
                                            const tc_record *record);

/* Notes that some windows of one run get tagged records, which the caller adds to the commit. */
TC_MUST_CHECK tc_status tc_draft_mark_tagged(tc_draft *draft, uint32_t series, tc_run run);

/* Puts the proofs of a batch of 1 to TC_ATTESTATION_WINDOWS windows that one signature covers: that
 * of windows[i], whose leaf is leaves[i], if bit i of `chosen` is set. It checks nothing. */
TC_MUST_CHECK tc_status tc_draft_put_proofs(tc_draft *draft, unsigned format,
                                            const int64_t *windows, const tc_hash *leaves,
                                            size_t count, uint64_t chosen, tc_bytes signature);

/* Has the draft's keys sign a window, with others once there is a full batch. Putting a window of
 * an attested stream does this. */
TC_MUST_CHECK tc_status tc_draft_attest(tc_draft *draft, const tc_run *run, int64_t window,
                                        const tc_hash *leaf);

/* Signs the last batch. Finishing does this too, but only now does `bytes` count it. */
TC_MUST_CHECK tc_status tc_draft_sign_windows(tc_draft *draft);

/* Appends to the tail, which must be at this window or absent. */
TC_MUST_CHECK tc_status tc_draft_append_tail(tc_draft *draft, int64_t window,
                                             const tc_columnar *points);

/* Makes windows empty, open ones included. */
TC_MUST_CHECK tc_status tc_draft_remove(tc_draft *draft, uint32_t series, tc_range windows);

/* Marks a view's buckets as pending; and the same for every bucket that touches some times. */
TC_MUST_CHECK tc_status tc_draft_withdraw_buckets(tc_draft *draft, uint32_t series,
                                                  tc_range buckets);
TC_MUST_CHECK tc_status tc_draft_withdraw(tc_draft *draft, tc_range times);

/* The same for times that frames have filled, which counts a revision (runs.h). */
TC_MUST_CHECK tc_status tc_draft_withdraw_for_frames(tc_draft *draft, tc_range times);

/* Writes the manifests of 1 to TC_BATCH_SIGNATURE_LEAVES drafts that have the same keys, under one
 * signature. Afterwards each one's `commit` and `next` are final. */
TC_MUST_CHECK tc_status tc_drafts_finish(tc_draft *const *drafts, size_t count);

static inline TC_MUST_CHECK tc_status tc_draft_finish(tc_draft *draft)
{
    return tc_drafts_finish(&draft, 1);
}

#endif
