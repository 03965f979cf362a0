/* state: one verified version of a stream: its manifest, with the definition and the pages.
 *
 * manifest.h has its bytes, and verify.h the rules by which a client accepts one. */
#ifndef TC_CLIENT_CORE_STREAM_STATE_H
#define TC_CLIENT_CORE_STREAM_STATE_H

#include "client/core/stream/anchor.h"
#include "client/core/stream/annex.h"
#include "client/core/stream/columns.h"
#include "client/core/stream/open_window.h"
#include "client/core/stream/run_tree.h"

/* The window that is still open. It has no record. */
typedef struct {
    uint32_t segments; /* zero for no tail */
    int64_t window;
    uint64_t points; /* appended, replaced ones included */
    tc_hash chain;
    uint32_t first_generation;
} tc_tail;

/* As a manifest has it. */
void tc_tail_encode(const tc_tail *tail, tc_buf *out);

typedef struct {
    int64_t chunks_before, windows_before; /* windows of the base series */
    int64_t writable_ns;                   /* nothing before it may change */
} tc_decay;

/* What a state has whose manifest is unsound, although its definition and history verify. It has no
 * columns and no runs, and serves only to name the stream, and for its owner to mend it. */
typedef struct {
    char why[TC_ERROR_BYTES];
    /* The owner signed it as broken, so a home may remember it. */
    bool acknowledged;
    /* Only where a repair asked for them: */
    struct tc_state *last_sound; /* NULL if the server has none */
    TC_VEC(tc_hash) stored_pages;
} tc_breakage;

/* Immutable once made, and counted. */
typedef struct tc_state {
    atomic_size_t references;
    uint64_t version;
    tc_hash hash;    /* marked if it is a relay's */
    tc_hash history; /* the root before its session */
    uint64_t leaves; /* of that history */
    tc_buf peaks;    /* likewise */
    tc_session_id session;
    /* The process that signed it, until that has signed a next version in the same session. So a
     * session never branches, whatever becomes of a commit, and does not survive a fork(). */
    _Atomic uint64_t session_holder;
    tc_public_key signer;
    tc_definition *definition;
    tc_columns *columns; /* NULL while there are none */
    int64_t frontier;    /* the last window to have had data that was not future-dated */
    int64_t closed_ns;   /* when a writer declared the data complete, unless more has come since */
    int64_t relay_from; /* before this window data was deleted, which a relay must not bring back */
    tc_decay decay;
    tc_tail tail;
    tc_run_tree *trees[TC_MAX_SERIES];
    tc_annex *annex;      /* of a table or a catalog */
    tc_open_windows open; /* of a table, which has no tail */
    tc_buf fences;        /* fence.h */
    uint64_t fence_versions[TC_MAX_FENCES];

    /* Under a relay's manifest in format 2, all of the above follows from these (relayed.h). */
    struct tc_state *written; /* NULL under a writer's */
    tc_relay_log relay_log;
    tc_relay_position relayed;
    tc_pages relay_pages;
    tc_buf manifest; /* a writer's, which only a relay keeps, to repeat it */

    tc_breakage *breakage; /* NULL unless it is broken */
} tc_state;

/* Whether there is a stream: the state is neither NULL nor a tombstone. */
static inline bool tc_state_exists(const tc_state *state)
{
    return state != NULL && !state->definition->envelope.deleted;
}

static inline bool tc_state_is_broken(const tc_state *state)
{
    return state != NULL && state->breakage != NULL;
}

static inline unsigned tc_state_format(const tc_state *state)
{
    return state->definition->config.format;
}

/* The last state that a writer signed, whose pages the server has. */
static inline const tc_state *tc_state_written(const tc_state *state)
{
    return state != NULL && state->written != NULL ? state->written : state;
}

/* Whether the holder trusts only what the writers' MAC or tag covers. It does wherever it can check
 * them, except in a stream of format 1 that was never shared, where that would cost it the index.
 */
static inline bool tc_state_distrusts_readers(const tc_state *state)
{
    const tc_definition *definition = state->definition;
    return (definition->keyring.has_secrets || definition->keyring.is_timed) &&
           (definition->config.format > 1 || definition->config.grants.count > 0);
}

static inline size_t tc_state_column_count(const tc_state *state)
{
    return state->columns != NULL ? state->columns->names.keys.count : 0;
}

static inline uint32_t tc_state_group_count(const tc_state *state)
{
    return (uint32_t)tc_group_count(tc_state_column_count(state));
}

static inline bool tc_state_is_table(const tc_state *state)
{
    return state->definition->config.kind == TC_KIND_TABLE;
}

/* Which of a group's columns a run's records hold. */
static inline uint32_t tc_run_mask(const tc_series *series, const tc_run *run, size_t group)
{
    return tc_series_mask(series, run->columns, group) & ~tc_masks_at(run->absent, group);
}

static inline const tc_series *tc_state_series(const tc_state *state, uint32_t series)
{
    return &state->definition->config.series.items[series];
}

static inline uint32_t tc_state_series_count(const tc_state *state)
{
    return (uint32_t)state->definition->config.series.count;
}

static inline bool tc_state_is_writer(const tc_state *state)
{
    return state->definition->access <= TC_ACCESS_WRITER;
}

/* An owner is one, and a timed writer is not. */
static inline bool tc_state_is_full_writer(const tc_state *state)
{
    return state->definition->keyring.has_secrets;
}

static inline bool tc_state_is_attested(const tc_state *state)
{
    return state->definition->config.attestation != TC_ATTESTATION_NONE;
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

/* A table's open window with this number, or NULL. */
const tc_open_window *tc_state_open_window(const tc_state *state, int64_t window);

/* The first window from this one on that is the tail or open; else TC_MAX_WINDOW. */
int64_t tc_state_next_open(const tc_state *state, int64_t window);

/* From the first of those to the last. */
tc_range tc_state_open_windows(const tc_state *state);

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

/* One with no definition and no data. */
TC_MUST_CHECK tc_status tc_state_new(tc_state **state);

/* Gives a state the marks of another, and shares its columns, annex and runs in place of its own.
 */
void tc_state_share_contents(tc_state *state, const tc_state *from);

/* Drops its columns, runs and marks. */
void tc_state_clear_contents(tc_state *state);

/* Makes it a broken state, for the thread's last error. */
TC_MUST_CHECK tc_status tc_state_break(tc_state *state);

tc_history_place tc_state_place(const tc_state *state);

/* Gives it the version, signer and history of its manifest. */
TC_MUST_CHECK tc_status tc_state_enter_history(tc_state *state,
                                               const tc_manifest_envelope *manifest,
                                               const tc_history *before);

/* A next version that shares all with `base`, which may be NULL, for a draft to change. It keeps
 * the base's place in the history until it is encoded. */
TC_MUST_CHECK tc_status tc_state_fork(const tc_state *base, tc_state **next);

/* Both accept NULL. */
tc_state *tc_state_retain(const tc_state *state);
void tc_state_release(tc_state *state);

#endif
