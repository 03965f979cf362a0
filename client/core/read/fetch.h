/* fetch: asks for records and windows, and verifies the answers.
 *
 * Each asking function has a reading twin that takes the same arguments and consumes exactly what
 * an honest server yields. What is expected comes from the manifest, never from the reply. */
#ifndef TC_CLIENT_CORE_READ_FETCH_H
#define TC_CLIENT_CORE_READ_FETCH_H

#include "client/core/read/chunk_batch.h"
#include "client/core/stream/resident.h"

/* What to fetch. A writer builds only on records that carry the writers' MAC. */
typedef struct {
    const tc_state *state;
    tc_column_set columns;
    bool as_writer;
    tc_range times; /* unless empty: reading need yield no points outside it */
} tc_selection;

/* Every column. */
void tc_selection_init(const tc_state *state, bool as_writer, tc_selection *selection);

/* The next item, which must be of this kind. */
TC_MUST_CHECK tc_status tc_source_expect(tc_source *source, tc_item_kind kind, tc_item *item);

/* One opened record: the group's 16 aggregates, and its chunk's key. */
typedef struct {
    tc_place place;
    tc_aggregate aggregates[TC_GROUP_COLUMNS];
    tc_chunk_ref chunk;
} tc_decrypted_record;

typedef void tc_record_visitor(void *context, const tc_decrypted_record *record);

/* The records in some windows, none of them pending, group by group and without chunks. */
TC_MUST_CHECK tc_status tc_fetch_ask_records(const tc_selection *selection, uint32_t series,
                                             tc_range windows, tc_asks *asks);
TC_MUST_CHECK tc_status tc_fetch_read_records(const tc_selection *selection, uint32_t series,
                                              tc_range windows, tc_cipher *cipher,
                                              tc_source *source, tc_record_visitor *visit,
                                              void *context);

/* A window's points, from its records, the tail or its pieces. Reading appends to the table, whose
 * points must all be earlier, and may add other columns than those selected. */
TC_MUST_CHECK tc_status tc_fetch_ask_window(const tc_selection *selection, int64_t window,
                                            tc_asks *asks);
TC_MUST_CHECK tc_status tc_fetch_read_window(const tc_selection *selection, int64_t window,
                                             tc_cipher *cipher, tc_source *source,
                                             tc_columnar *table);

/* Whether a window's points are in the tail or in pieces, and not in chunks. */
static inline bool tc_fetch_is_open(const tc_state *state, int64_t window)
{
    return tc_state_next_open(state, window) == window;
}

/* The other way to read a window that is not open: it verifies the records, and leaves the chunks
 * for later. The batch borrows the selection's columns. */
TC_MUST_CHECK tc_status tc_fetch_read_chunks(const tc_selection *selection, int64_t window,
                                             tc_cipher *cipher, tc_source *source,
                                             tc_chunk_batch *batch);

/* Overlays the points of a chain of segments, which are the next items. */
TC_MUST_CHECK tc_status tc_fetch_read_segments(const tc_tail *tail, tc_cipher *cipher,
                                               tc_source *source, tc_columnar *points);

/* A source with an item put back. */
typedef struct {
    tc_source source;
    tc_source *rest;
    tc_item item;
    bool has_item;
} tc_pushback_source;

/* A window's proof (proof.h), unchecked, or nothing if the server has none. Only the next record
 * shows that, so ask for the window's records next, and read them from `resumed`. */
TC_MUST_CHECK tc_status tc_fetch_ask_proof(int64_t window, tc_asks *asks);
TC_MUST_CHECK tc_status tc_fetch_read_proof(int64_t window, tc_source *source, tc_buf *proof,
                                            tc_pushback_source *resumed);

/* TC_ERR_INCOMPLETE, saying what has decayed. */
tc_status tc_fetch_decayed(const tc_state *state);

/* The first window at or after `window` that has a record or is open; else TC_MAX_WINDOW. */
int64_t tc_fetch_next_window(const tc_state *state, int64_t window);

#endif
