/* state: one verified version of a stream: its manifest, with the definition and the pages.
 *
 * After the envelope (crypto/envelope.h) a manifest's body is empty for a deleted stream, and
 * otherwise:
 *
 *   u8 format, which is also that of the pages, digests, summaries and tail that it names
 *   u8 1 and the hash of the column names, or u8 0
 *   svarint frontier, svarint closed time
 *   svarint chunks before, svarint windows before, svarint writable time: how far it has decayed
 *   varint tail segments, and unless that is zero svarint window, varint points, chain hash and
 *   varint generation of the first segment
 *   for each series of the definition, a blob of its run tree's root */
#ifndef TC_CLIENT_CORE_STREAM_STATE_H
#define TC_CLIENT_CORE_STREAM_STATE_H

#include "client/core/stream/columns.h"
#include "client/core/stream/run_tree.h"
#include "crypto/history.h"

/* The window that is still open. It has no record. */
typedef struct {
    uint32_t segments; /* zero for no tail */
    int64_t window;
    uint64_t points; /* appended, replaced ones included */
    tc_hash chain;
    uint32_t first_generation;
} tc_tail;

typedef struct {
    int64_t chunks_before, windows_before; /* windows of the base series */
    int64_t writable_ns;                   /* nothing before it may change */
} tc_decay;

/* What a client remembers of a stream: every later answer must continue it. */
typedef struct {
    uint64_t version; /* zero for nothing */
    tc_hash manifest;
    uint64_t definition_number;
    tc_hash definition;
} tc_anchor;

/* Immutable once made, and counted. */
typedef struct {
    atomic_size_t references;
    uint64_t version;
    tc_hash hash;
    tc_buf peaks; /* of the history up to and including this version */
    tc_definition *definition;
    tc_columns *columns; /* NULL while there are none */
    int64_t frontier;    /* the last window to have had data that was not future-dated */
    int64_t closed_ns;   /* when a writer declared the data complete, unless more has come since */
    tc_decay decay;
    tc_tail tail;
    tc_run_tree *trees[TC_MAX_SERIES];
} tc_state;

/* Whether there is a stream: the state is neither NULL nor a tombstone. */
static inline bool tc_state_exists(const tc_state *state)
{
    return state != NULL && !state->definition->envelope.deleted;
}

static inline size_t tc_state_column_count(const tc_state *state)
{
    return state->columns != NULL ? state->columns->names.keys.count : 0;
}

static inline uint32_t tc_state_group_count(const tc_state *state)
{
    return (uint32_t)tc_group_count(tc_state_column_count(state));
}

/* The column's number, or TC_MAP_MISSING. */
static inline size_t tc_state_find_column(const tc_state *state, const char *name)
{
    return state->columns != NULL ? tc_map_find(&state->columns->names, tc_bytes_text(name))
                                  : TC_MAP_MISSING;
}

static inline const tc_series *tc_state_series(const tc_state *state, uint32_t series)
{
    return &state->definition->charter.series.items[series];
}

static inline uint32_t tc_state_series_count(const tc_state *state)
{
    return (uint32_t)state->definition->charter.series.count;
}

static inline bool tc_state_is_writer(const tc_state *state)
{
    return state->definition->access <= TC_ACCESS_WRITER;
}

static inline bool tc_state_is_attested(const tc_state *state)
{
    return state->definition->charter.attestation != TC_ATTESTATION_NONE;
}

static inline const tc_grid *tc_state_grid(const tc_state *state, uint32_t series)
{
    return &tc_state_series(state, series)->grid;
}

static inline const tc_runs *tc_state_runs(const tc_state *state, uint32_t series)
{
    return &state->trees[series]->runs;
}

static inline bool tc_state_tail_in(const tc_state *state, tc_range windows)
{
    return state->tail.segments > 0 && tc_range_has(windows, state->tail.window);
}

/* The times before which points, and whole windows, have decayed. */
static inline int64_t tc_state_points_from(const tc_state *state)
{
    return tc_grid_start(tc_state_grid(state, TC_BASE_SERIES), state->decay.chunks_before);
}

static inline int64_t tc_state_windows_from(const tc_state *state)
{
    return tc_grid_start(tc_state_grid(state, TC_BASE_SERIES), state->decay.windows_before);
}

/* Makes it a state that has never had data. */
void tc_state_reset_marks(tc_state *state);

/* The windows from the first record or tail to the last. */
tc_range tc_state_windows(const tc_state *state);

tc_anchor tc_state_anchor(const tc_state *state);

/* What a server sent of a stream, and what the client knew before it asked. */
typedef struct {
    const tc_stream_id *stream;
    const tc_head *head;
    const tc_pages *pages;
    const tc_state *cached; /* may be NULL */
    const tc_anchor *anchor;
} tc_evidence;

/* Accepts a head only if an owner or a writer signed it and it continues the anchor. */
TC_MUST_CHECK tc_status tc_state_verify(const tc_keys *caller, const tc_evidence *evidence,
                                        tc_state **state);

/* A next version that shares all with `base`, which may be NULL, for a draft to change. */
TC_MUST_CHECK tc_status tc_state_fork(const tc_state *base, tc_state **next);

/* Writes a forked state's manifest, all but the voucher, which makes the state final. */
TC_MUST_CHECK tc_status tc_state_close(tc_state *state, const tc_public_key *signer,
                                       tc_buf *manifest);

/* Both accept NULL. */
tc_state *tc_state_retain(const tc_state *state);
void tc_state_release(tc_state *state);

#endif
