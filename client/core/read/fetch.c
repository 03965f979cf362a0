#include "client/core/read/fetch.h"

#include "client/core/read/open_fetch.h"
#include "client/core/stream/proof.h"

void tc_selection_init(const tc_state *state, bool as_writer, tc_selection *selection)
{
    selection->state = state;
    selection->as_writer = as_writer;
    selection->times = (tc_range){0};
    tc_series_columns(tc_state_series(state, TC_BASE_SERIES), tc_state_column_count(state),
                      &selection->columns);
}

tc_status tc_source_expect(tc_source *source, tc_item_kind kind, tc_item *item)
{
    TC_TRY(source->next(source, item));
    tc_status ending = item->kind == TC_ITEM_END ? item->end.status : TC_OK;
    if (ending == TC_ERR_UNAVAILABLE || ending == TC_ERR_NO_SPACE || ending == TC_ERR_IO) {
        return TC_FAIL(ending, "%s", item->end.message);
    }
    /* A client asks only for what it may have, so any other refusal is an incomplete answer. */
    if (item->kind != kind || ending != TC_OK) {
        return TC_FAIL(TC_ERR_VERIFY, "the server's answer is incomplete or out of order");
    }
    return TC_OK;
}

static size_t group_count(const tc_selection *selection)
{
    return tc_state_group_count(selection->state);
}

/* Whether a run has a record that was asked for. */
static bool is_stored(const tc_selection *selection, tc_track track, const tc_run *run)
{
    return selection->columns.masks[track.group] != 0 &&
           tc_run_mask(tc_state_series(selection->state, track.series), run, track.group) != 0;
}

static tc_status ask_groups(const tc_selection *selection, uint32_t series, tc_range windows,
                            bool with_chunk, tc_asks *asks)
{
    for (uint32_t group = 0; group < group_count(selection); group++) {
        if (selection->columns.masks[group] != 0) {
            TC_TRY(
                TC_PUSH(asks, (tc_ask){TC_ASK_RECORDS,
                                       {{series, group}, windows},
                                       .with_digest = selection->as_writer ||
                                                      tc_state_distrusts_readers(selection->state),
                                       .with_chunk = with_chunk}));
        }
    }
    return TC_OK;
}

/* Without a place for its chunk, the record must come with none. */
static tc_status read_record(const tc_selection *selection, tc_cipher *cipher, tc_source *source,
                             tc_decrypted_record *opened, tc_bytes *chunk)
{
    tc_item item;
    TC_TRY(tc_source_expect(source, TC_ITEM_RECORD, &item));
    TC_TRY(tc_cipher_open_record(cipher, &opened->place, &item.record, selection->as_writer,
                                 opened->aggregates, &opened->chunk));
    if (chunk != NULL) {
        *chunk = item.record.chunk;
    }
    return chunk != NULL || item.record.chunk.len == 0
               ? TC_OK
               : TC_FAIL(TC_ERR_VERIFY, "the server sent a chunk unasked");
}

tc_status tc_fetch_ask_records(const tc_selection *selection, uint32_t series, tc_range windows,
                               tc_asks *asks)
{
    return ask_groups(selection, series, windows, false, asks);
}

tc_status tc_fetch_read_records(const tc_selection *selection, uint32_t series, tc_range windows,
                                tc_cipher *cipher, tc_source *source, tc_record_visitor *visit,
                                void *context)
{
    tc_runs runs = tc_runs_over(tc_state_runs(selection->state, series), windows);
    tc_decrypted_record opened;
    tc_status status = TC_OK;
    for (tc_track track = {series, 0}; track.group < group_count(selection); track.group++) {
        TC_EACH (run, &runs) {
            tc_range part = is_stored(selection, track, run) ? tc_range_clip(run->windows, windows)
                                                             : (tc_range){0};
            for (int64_t window = part.from; window < part.to && status == TC_OK; window++) {
                opened.place = (tc_place){track, window, run};
                status = read_record(selection, cipher, source, &opened, NULL);
                if (status == TC_OK) {
                    visit(context, &opened);
                }
            }
        }
    }
    TC_WIPE(opened.chunk);
    return status;
}

tc_status tc_fetch_ask_window(const tc_selection *selection, int64_t window, tc_asks *asks)
{
    tc_range windows = {window, window + 1};
    if (tc_state_tail_in(selection->state, windows)) {
        return TC_PUSH(asks, (tc_ask){.kind = TC_ASK_TAIL, .span.windows = windows});
    }
    const tc_open_window *open = tc_state_open_window(selection->state, window);
    if (open != NULL) {
        TC_TRY(tc_open_fetch_ask_segments(open, selection->times, asks));
        return tc_open_fetch_ask_blocks(open, tc_open_fetch_all(open, selection), asks);
    }
    bool stored = tc_runs_at(tc_state_runs(selection->state, TC_BASE_SERIES), window) != NULL;
    if (stored && window < selection->state->decay.chunks_before) {
        return tc_fetch_decayed(selection->state);
    }
    return stored ? ask_groups(selection, TC_BASE_SERIES, windows, true, asks) : TC_OK;
}

tc_status tc_fetch_read_segments(const tc_tail *tail, tc_cipher *cipher, tc_source *source,
                                 tc_columnar *points)
{
    tc_columnar segment = {0};
    tc_hash chain = {0};
    uint64_t count = 0;
    tc_status status = TC_OK;
    for (uint32_t i = 0; i < tail->segments && count <= tail->points && status == TC_OK; i++) {
        tc_item item;
        tc_columnar_clear(&segment);
        if (TC_THEN(status, tc_source_expect(source, TC_ITEM_SEGMENT, &item)) == TC_OK) {
            status = tc_cipher_open_segment(cipher, tail->window, item.bytes, &segment);
            chain = tc_cipher_chain(&chain, item.bytes);
        }
        TC_THEN(status, tc_columnar_overlay(points, &segment, 0, TC_MAX_COLUMNS));
        count += tc_columnar_points(&segment);
    }
    tc_columnar_free(&segment);
    TC_TRY(status);
    return TC_SAME(chain, tail->chain) ? TC_OK
                                       : TC_FAIL(TC_ERR_VERIFY, "the tail is not what was written");
}

/* Reads the tail, or one of a table's open windows. */
static tc_status read_open(const tc_selection *selection, const tc_open_window *open,
                           tc_cipher *cipher, tc_source *source, tc_columnar *table)
{
    tc_columnar newest = {0};
    tc_status status =
        open == NULL ? tc_fetch_read_segments(&selection->state->tail, cipher, source, &newest)
                     : tc_open_fetch_read_segments(open, selection->times, cipher, source, &newest);
    if (open != NULL) {
        TC_THEN(status, tc_open_fetch_read_blocks(open, tc_open_fetch_all(open, selection), cipher,
                                                  source, table));
    }
    TC_THEN(status, tc_columnar_overlay(table, &newest, 0, TC_MAX_COLUMNS));
    tc_columnar_free(&newest);
    return status;
}

static tc_status add_to_batch(const tc_selection *selection, const tc_cipher *cipher,
                              const tc_decrypted_record *opened, tc_bytes sealed,
                              tc_chunk_batch *batch)
{
    tc_codec_bounds bounds = tc_cipher_chunk_bounds(cipher, &opened->place);
    bounds.wanted = selection->columns.masks;
    bounds.needed = selection->times;
    return tc_cipher_is_no_chunk(&opened->chunk, sealed)
               ? TC_OK
               : tc_chunk_batch_add(batch, &opened->place, &opened->chunk, &bounds, sealed);
}

/* The chunks go to the table, or without one to the batch. */
static tc_status read_chunks(const tc_selection *selection, int64_t window, tc_cipher *cipher,
                             tc_source *source, tc_columnar *table, tc_chunk_batch *batch)
{
    const tc_run *run = tc_runs_at(tc_state_runs(selection->state, TC_BASE_SERIES), window);
    tc_decrypted_record opened;
    tc_status status = TC_OK;
    for (tc_track track = {TC_BASE_SERIES, 0}; run != NULL && track.group < group_count(selection);
         track.group++) {
        if (is_stored(selection, track, run)) {
            tc_bytes sealed = {0};
            opened.place = (tc_place){track, window, run};
            TC_THEN(status, read_record(selection, cipher, source, &opened, &sealed));
            TC_THEN(status,
                    table != NULL
                        ? tc_cipher_open_chunk(cipher, &opened.place, &opened.chunk, sealed, table)
                        : add_to_batch(selection, cipher, &opened, sealed, batch));
        }
    }
    TC_WIPE(opened.chunk);
    return status;
}

tc_status tc_fetch_read_chunks(const tc_selection *selection, int64_t window, tc_cipher *cipher,
                               tc_source *source, tc_chunk_batch *batch)
{
    return read_chunks(selection, window, cipher, source, NULL, batch);
}

static tc_status read_window(const tc_selection *selection, int64_t window, tc_cipher *cipher,
                             tc_source *source, tc_columnar *table)
{
    const tc_state *state = selection->state;
    TC_TRY(tc_columnar_widen(table, tc_state_column_count(state)));
    return tc_fetch_is_open(state, window)
               ? read_open(selection, tc_state_open_window(state, window), cipher, source, table)
               : read_chunks(selection, window, cipher, source, table, NULL);
}

tc_status tc_fetch_read_window(const tc_selection *selection, int64_t window, tc_cipher *cipher,
                               tc_source *source, tc_columnar *table)
{
    cipher->wanted = tc_state_is_table(selection->state) ? &selection->columns : NULL;
    tc_status status = read_window(selection, window, cipher, source, table);
    cipher->wanted = NULL;
    return status;
}

tc_status tc_fetch_ask_proof(int64_t window, tc_asks *asks)
{
    return TC_PUSH(
        asks, (tc_ask){TC_ASK_RECORDS, {TC_PROOF_TRACK, {window, window + 1}}, .with_chunk = true});
}

static tc_status resume(tc_source *source, tc_item *item)
{
    tc_pushback_source *resumed = (tc_pushback_source *)source;
    if (!resumed->has_item) {
        return resumed->rest->next(resumed->rest, item);
    }
    resumed->has_item = false;
    *item = resumed->item;
    return TC_OK;
}

tc_status tc_fetch_read_proof(int64_t window, tc_source *source, tc_buf *proof,
                              tc_pushback_source *resumed)
{
    *resumed = (tc_pushback_source){{resume}, .rest = source};
    proof->len = 0;
    TC_TRY(tc_source_expect(source, TC_ITEM_RECORD, &resumed->item));
    const tc_record *record = &resumed->item.record;
    resumed->has_item =
        tc_track_order(record->track) != tc_track_order(TC_PROOF_TRACK) || record->window != window;
    tc_buf_put(proof, resumed->has_item ? (tc_bytes){0} : record->chunk);
    return tc_buf_status(proof);
}

tc_status tc_fetch_decayed(const tc_state *state)
{
    char points[TC_TEXT_BYTES], windows[TC_TEXT_BYTES], window[TC_TEXT_BYTES];
    tc_time_format(state->definition->zone, tc_state_points_from(state), points);
    tc_time_format(state->definition->zone, tc_state_windows_from(state), windows);
    tc_period_format(tc_state_grid(state, TC_BASE_SERIES)->period, window);
    bool has_windows = state->decay.windows_before == -TC_MAX_WINDOW;
    return TC_FAIL(TC_ERR_INCOMPLETE,
                   "an answer this fine is no longer possible: the points before %s have decayed, "
                   "leaving statistics of whole %s windows%s%s",
                   points, window,
                   has_windows ? "" : ", and only of whole days, months and other views before ",
                   has_windows ? "" : windows);
}

int64_t tc_fetch_next_window(const tc_state *state, int64_t window)
{
    tc_runs runs =
        tc_runs_over(tc_state_runs(state, TC_BASE_SERIES), (tc_range){window, TC_MAX_WINDOW});
    int64_t next = runs.count > 0 ? TC_MAX(runs.items[0].windows.from, window) : TC_MAX_WINDOW;
    return TC_MIN(next, tc_state_next_open(state, window));
}
