#include "storage/snapshot.h"

#include "base/cursor.h"

tc_status tc_snapshot_open(tc_store *store, tc_snapshot *snapshot)
{
    *snapshot = (tc_snapshot){0};
    TC_TRY(tc_store_enter(store, &snapshot->db, &snapshot->index.cache));
    snapshot->store = store;
    TC_TRY(tc_db_view_open(snapshot->db, &snapshot->view));
    snapshot->index.view = snapshot->view;
    return TC_OK;
}

void tc_snapshot_close(tc_snapshot *snapshot)
{
    tc_index_reader_release(&snapshot->index);
    tc_db_view_close(snapshot->view);
    if (snapshot->store != NULL) {
        tc_store_leave(snapshot->store);
    }
    tc_buf_free(&snapshot->head_bytes);
    tc_buf_free(&snapshot->definition);
    tc_buf_free(&snapshot->earlier);
    tc_buf_free(&snapshot->record);
    tc_buf_free(&snapshot->digest);
    tc_buf_free(&snapshot->scratch);
    *snapshot = (tc_snapshot){0};
}

tc_status tc_snapshot_list(tc_snapshot *snapshot, tc_shard_set shards, const tc_public_key *user,
                           const tc_list_request *asked, tc_stream_ids *streams)
{
    tc_status status = TC_OK;
    size_t limit = asked->limit;
    for (unsigned slot = asked->first.bytes[0]; slot <= UINT8_MAX && limit > 0 && status == TC_OK;
         slot++) {
        if (!tc_shards_have(shards, slot / TC_SHARD_SLOTS)) {
            continue;
        }
        tc_key prefix = tc_key_user((uint8_t)slot, user);
        tc_db_scan scan;
        tc_db_scan_open(snapshot->view, tc_key_with_bytes(prefix, TC_BYTES_OF(asked->first)),
                        tc_key_after(prefix), &scan);
        while (status == TC_OK && limit > 0 && tc_db_scan_next(&scan)) {
            if (scan.value.len > 0 && scan.value.data[0] > asked->format) {
                continue;
            }
            limit--;
            tc_cursor key = tc_cursor_over(scan.key);
            tc_stream_id stream;
            tc_cursor_take(&key, prefix.len);
            TC_CURSOR_INTO(&key, stream);
            status = tc_cursor_done(&key) ? TC_PUSH(streams, stream) : TC_DAMAGED("user key");
        }
        status = tc_db_scan_close(&scan, status);
    }
    return status;
}

tc_status tc_snapshot_select(tc_snapshot *snapshot, const tc_stream_id *stream)
{
    tc_stored_head *head = &snapshot->head;
    *head = (tc_stored_head){0};
    snapshot->stream = *stream;
    snapshot->definition.len = 0;

    tc_key key = tc_key_stream(TC_KIND_HEAD, stream);
    tc_status status = tc_db_get(snapshot->view, &key, &snapshot->head_bytes);
    TC_THEN(status, tc_stored_head_decode(tc_buf_view(&snapshot->head_bytes), head));
    tc_index_reader_release(&snapshot->index);
    snapshot->index.stream = *stream;
    snapshot->index.version = head->version;
    return status == TC_ERR_NOT_FOUND ? TC_OK : status;
}

static tc_status get_present(tc_snapshot *snapshot, tc_key key, const char *what, tc_buf *value)
{
    tc_status status = tc_db_get(snapshot->view, &key, value);
    return status == TC_ERR_NOT_FOUND ? TC_DAMAGED(what) : status;
}

tc_status tc_snapshot_definition(tc_snapshot *snapshot, tc_bytes *definition)
{
    if (snapshot->definition.len == 0) {
        TC_TRY(get_present(snapshot, tc_key_stream(TC_KIND_DEFINITION, &snapshot->stream),
                           "definition", &snapshot->definition));
    }
    *definition = tc_buf_view(&snapshot->definition);
    return TC_OK;
}

tc_status tc_snapshot_earlier(tc_snapshot *snapshot, tc_bytes manifests[TC_EARLIER_MANIFESTS],
                              tc_bytes *pages)
{
    tc_key key = tc_key_stream(TC_KIND_EARLIER, &snapshot->stream);
    snapshot->earlier.len = 0;
    tc_status status = tc_db_get(snapshot->view, &key, &snapshot->earlier);
    tc_cursor in = tc_cursor_over(tc_buf_view(&snapshot->earlier));
    for (size_t i = 0; i < TC_EARLIER_MANIFESTS; i++) {
        manifests[i] = tc_cursor_blob(&in);
    }
    *pages = in.rest;
    while (in.rest.len > 0) {
        tc_cursor_blob(&in);
    }
    if (status != TC_OK) {
        return status == TC_ERR_NOT_FOUND ? TC_OK : status;
    }
    return tc_cursor_done(&in) ? TC_OK : TC_DAMAGED("earlier manifest");
}

tc_status tc_snapshot_page(tc_snapshot *snapshot, const tc_hash *hash, uint64_t *version,
                           tc_bytes *content)
{
    tc_key key = tc_key_with_bytes(tc_key_stream(TC_KIND_PAGE_VERSION, &snapshot->stream),
                                   TC_BYTES_OF(*hash));
    *version = 0;
    tc_status status = tc_db_get(snapshot->view, &key, &snapshot->scratch);
    if (status != TC_OK) {
        return status == TC_ERR_NOT_FOUND ? TC_OK : status;
    }
    tc_cursor in = tc_cursor_over(tc_buf_view(&snapshot->scratch));
    *version = tc_cursor_u64(&in);
    key = tc_key_with_bytes(tc_key_at(tc_key_stream(TC_KIND_PAGE, &snapshot->stream), *version),
                            TC_BYTES_OF(*hash));
    status = tc_db_get(snapshot->view, &key, &snapshot->scratch);
    *content = tc_buf_view(&snapshot->scratch);
    return status == TC_ERR_NOT_FOUND ? TC_DAMAGED("page") : status;
}

tc_status tc_snapshot_has_record(tc_snapshot *snapshot, tc_track track, int64_t window, bool *has)
{
    tc_key key =
        tc_key_at(tc_key_track(TC_KIND_RECORD, &snapshot->stream, track), tc_position_of(window));
    tc_status status = tc_db_get(snapshot->view, &key, &snapshot->record);
    *has = status == TC_OK;
    return status == TC_ERR_NOT_FOUND ? TC_OK : status;
}

static tc_status yield_values(tc_snapshot *snapshot, tc_key from, tc_key to, tc_item_kind kind,
                              tc_sink *sink)
{
    tc_status status = TC_OK;
    tc_db_scan scan;
    tc_db_scan_open(snapshot->view, from, to, &scan);
    while (status == TC_OK && tc_db_scan_next(&scan)) {
        status = sink->put(sink, &(tc_item){.kind = kind, .bytes = scan.value});
    }
    return tc_db_scan_close(&scan, status);
}

tc_status tc_snapshot_pages(tc_snapshot *snapshot, uint64_t version, tc_sink *sink)
{
    if (version >= snapshot->head.version) {
        return TC_OK;
    }
    tc_key pages = tc_key_stream(TC_KIND_PAGE, &snapshot->stream);
    return yield_values(snapshot, tc_key_at(pages, version + 1), tc_key_after(pages), TC_ITEM_PAGE,
                        sink);
}

static tc_status answer_sum(tc_snapshot *snapshot, const tc_ask *ask, tc_sink *sink)
{
    if (ask->column_mask == 0 || ask->column_mask >> TC_GROUP_COLUMNS != 0 ||
        ask->column_elements == 0 ||
        (32 - (uint64_t)__builtin_clz(ask->column_mask)) * ask->column_elements >
            TC_MAX_DIGEST_ELEMENTS) {
        return TC_FAIL(TC_ERR_INVALID, "a sum names 1 to %d columns within %d elements",
                       TC_GROUP_COLUMNS, TC_MAX_DIGEST_ELEMENTS);
    }
    tc_total total;
    TC_TRY(tc_index_sum(&snapshot->index, ask->span.track, tc_position_of(ask->span.windows.from),
                        tc_position_of(ask->span.windows.to), &total));
    uint8_t sum[TC_MAX_DIGEST_ELEMENTS * TC_FIELD_BYTES];
    size_t len = 0;
    for (uint32_t left = ask->column_mask; left != 0; left &= left - 1) {
        size_t first = 1 + (size_t)__builtin_ctz(left) * ask->column_elements;
        for (size_t i = first; i < first + ask->column_elements; i++, len += TC_FIELD_BYTES) {
            tc_field_store(sum + len, i < total.width ? total.at[i] : 0);
        }
    }
    return sink->put(sink, &(tc_item){.kind = TC_ITEM_SUM, .bytes = tc_bytes_at(sum, len)});
}

static tc_status yield_record(tc_snapshot *snapshot, const tc_ask *ask, uint64_t position,
                              tc_bytes value, tc_sink *sink)
{
    tc_track track = ask->span.track;
    tc_cursor in = tc_cursor_over(value);
    tc_bytes mac = tc_cursor_take(&in, TC_MAC_BYTES);
    if (in.failed) {
        return TC_DAMAGED("record");
    }
    tc_record record = {track, (int64_t)position - TC_MAX_WINDOW, .summary = in.rest};
    if (ask->with_digest) {
        TC_TRY(get_present(snapshot, tc_index_key(&snapshot->stream, track, 0, position), "digest",
                           &snapshot->digest));
        record.digest = tc_buf_view(&snapshot->digest);
        record.mac = mac;
    }
    if (ask->with_chunk) {
        tc_key key = tc_key_at(tc_key_track(TC_KIND_CHUNK, &snapshot->stream, track), position);
        tc_status status = tc_db_get(snapshot->view, &key, &snapshot->scratch);
        if (status != TC_ERR_NOT_FOUND) {
            TC_TRY(status);
        }
        record.chunk = tc_buf_view(&snapshot->scratch);
    }
    return sink->put(sink, &(tc_item){.kind = TC_ITEM_RECORD, .record = record});
}

static tc_status answer_records(tc_snapshot *snapshot, const tc_ask *ask, tc_sink *sink)
{
    tc_key records = tc_key_track(TC_KIND_RECORD, &snapshot->stream, ask->span.track);
    tc_status status = TC_OK;
    if (ask->span.windows.from + 1 == ask->span.windows.to) {
        /* A look-up costs a fraction of what an iterator does. */
        uint64_t position = tc_position_of(ask->span.windows.from);
        tc_key key = tc_key_at(records, position);
        status = tc_db_get(snapshot->view, &key, &snapshot->record);
        return status == TC_OK
                   ? yield_record(snapshot, ask, position, tc_buf_view(&snapshot->record), sink)
               : status == TC_ERR_NOT_FOUND ? TC_OK
                                            : status;
    }
    tc_db_scan scan;
    tc_db_scan_open(snapshot->view, tc_key_at(records, tc_position_of(ask->span.windows.from)),
                    tc_key_at(records, tc_position_of(ask->span.windows.to)), &scan);
    while (status == TC_OK && tc_db_scan_next(&scan)) {
        status = yield_record(snapshot, ask, tc_key_last_number(scan.key), scan.value, sink);
    }
    return tc_db_scan_close(&scan, status);
}

static tc_status answer_tail(tc_snapshot *snapshot, const tc_ask *ask, tc_sink *sink)
{
    if (ask->span.track.series != 0 ||
        !tc_range_has(ask->span.windows, snapshot->head.tail_window)) {
        return TC_OK;
    }
    tc_key tail = tc_key_stream(TC_KIND_TAIL, &snapshot->stream);
    return yield_values(snapshot, tc_key_at(tail, 0), tc_key_at(tail, snapshot->head.tail_segments),
                        TC_ITEM_SEGMENT, sink);
}

static tc_status answer_pieces(tc_snapshot *snapshot, const tc_ask *ask, tc_sink *sink)
{
    uint32_t first = ask->span.track.group;
    if (ask->span.track.series != 0 || ask->pieces > TC_MAX_TAIL_SEGMENTS ||
        first + ask->pieces > TC_MAX_GROUP + 1) {
        return TC_FAIL(TC_ERR_INVALID, "an ask names at most %d pieces, of series 0",
                       TC_MAX_TAIL_SEGMENTS);
    }
    tc_key block = tc_key_block(&snapshot->stream, ask->span.windows.from, ask->block);
    for (uint32_t number = first; number < first + ask->pieces; number++) {
        tc_key key = tc_key_with_number(block, number, 2);
        tc_status status = tc_db_get(snapshot->view, &key, &snapshot->scratch);
        if (status != TC_ERR_NOT_FOUND) {
            TC_TRY(status);
            TC_TRY(sink->put(sink, &(tc_item){.kind = TC_ITEM_SEGMENT,
                                              .bytes = tc_buf_view(&snapshot->scratch)}));
        }
    }
    return TC_OK;
}

tc_status tc_span_check(const tc_span *span)
{
    if (span->track.series > TC_MAX_SERIES_ID || span->track.group > TC_MAX_GROUP ||
        span->windows.from < -TC_MAX_WINDOW || span->windows.to > TC_MAX_WINDOW ||
        tc_range_is_empty(span->windows)) {
        return TC_FAIL(TC_ERR_INVALID, "a span needs a series and a group below 65536, and a "
                                       "non-empty range of windows from -2^45 to 2^45");
    }
    return TC_OK;
}

tc_status tc_snapshot_answer(tc_snapshot *snapshot, const tc_ask *ask, tc_sink *sink)
{
    TC_TRY(tc_span_check(&ask->span));
    switch (ask->kind) {
    case TC_ASK_SUM:
        return answer_sum(snapshot, ask, sink);
    case TC_ASK_RECORDS:
        return answer_records(snapshot, ask, sink);
    case TC_ASK_TAIL:
        return answer_tail(snapshot, ask, sink);
    case TC_ASK_PIECES:
        return answer_pieces(snapshot, ask, sink);
    }
    return TC_FAIL(TC_ERR_INVALID, "an ask is of an unknown kind");
}
