/* api_read: the messages of Read. */
#include "proto/api/parts.h"

static tc_status pack_read(const tc_read *read, tc_arena *arena, tc_buf *request)
{
    PB(StreamRead) pb = TIMECRYPT__V1__STREAM_READ__INIT;
    pb.stream = tc_message_bytes(TC_BYTES_OF(read->stream));
    pb.cached_version = read->cached_version;
    pb.trusted_version = read->trusted_version;
    pb.with_earlier = read->with_earlier;
    pb.trusted_continuations = read->trusted_continuations;
    pb.groups = tc_message_bytes(read->groups);
    PB(Span) * spans;
    TC_TRY(REPEATED(arena, pb, asks, read->asks.count));
    TC_TRY(TC_ARENA_NEW(arena, spans, read->asks.count));
    for (size_t i = 0; i < pb.n_asks; i++) {
        const tc_ask *ask = &read->asks.items[i];
        PB(Ask) *to = pb.asks[i];
        timecrypt__v1__ask__init(to);
        spans[i] = span_to_pb(&ask->span);
        to->kind = (PB(Ask__Kind))ask->kind;
        to->span = &spans[i];
        to->column_mask = ask->column_mask;
        to->column_elements = ask->column_elements;
        to->with_digest = ask->with_digest;
        to->with_chunk = ask->with_chunk;
        to->block = ask->block;
        to->pieces = ask->pieces;
    }
    PB(ReadRequest) whole = TIMECRYPT__V1__READ_REQUEST__INIT;
    whole.n_reads = 1;
    whole.reads = &(PB(StreamRead) *){&pb};
    return tc_message_pack(&whole.base, request);
}

tc_status tc_api_pack_read(const tc_read *read, tc_buf *request)
{
    tc_arena arena = {0};
    tc_status status = pack_read(read, &arena, request);
    tc_arena_free(&arena);
    return status;
}

static tc_status read_from_pb(const PB(StreamRead) * pb, tc_arena *arena, tc_read *read)
{
    TC_TRY(stream_from_pb(pb->stream, &read->stream));
    read->cached_version = pb->cached_version;
    read->trusted_version = pb->trusted_version;
    read->with_earlier = pb->with_earlier;
    read->trusted_continuations = pb->trusted_continuations;
    read->groups = tc_bytes_at(pb->groups.data, pb->groups.len);
    if (read->groups.len % sizeof(tc_public_key) != 0 ||
        read->groups.len > TC_MAX_GROUPS_PER_READ * sizeof(tc_public_key)) {
        return TC_FAIL(TC_ERR_INVALID, "a read names up to %d groups, of 32 bytes each",
                       TC_MAX_GROUPS_PER_READ);
    }
    TC_TRY(ARENA_VEC(arena, &read->asks, pb->n_asks));
    for (size_t i = 0; i < pb->n_asks; i++) {
        const PB(Ask) *ask = pb->asks[i];
        read->asks.items[i] = (tc_ask){
            (tc_ask_kind)ask->kind, span_from_pb(ask->span), ask->column_mask, ask->column_elements,
            ask->with_digest,       ask->with_chunk,         ask->block,       ask->pieces};
    }
    return TC_OK;
}

tc_status tc_api_pack_last(tc_buf *request)
{
    PB(ReadRequest) whole = TIMECRYPT__V1__READ_REQUEST__INIT;
    whole.last = true;
    return tc_message_pack(&whole.base, request);
}

tc_status tc_api_receive_reads(tc_call *call, tc_arena *arena, tc_reads *received)
{
    void *message;
    *received = (tc_reads){0};
    TC_TRY(tc_message_receive(call, TYPE(read_request), TC_ERR_INVALID, arena, &message));
    const PB(ReadRequest) *request = message;
    if (request == NULL) {
        return TC_OK;
    }
    *received = (tc_reads){NULL, request->n_reads, request->last};
    TC_TRY(check_stream_count(received->count));
    TC_TRY(TC_ARENA_NEW(arena, received->reads, received->count));
    for (size_t i = 0; i < received->count; i++) {
        TC_TRY(read_from_pb(request->reads[i], arena, &received->reads[i]));
    }
    return TC_OK;
}

/* tc_item_kind follows the order of Item's fields, which count from 1. */
_Static_assert(TC_ITEM_END + 1 == (int)TIMECRYPT__V1__ITEM__CONTENT_END,
               "the kinds of item differ");

tc_status tc_api_pack_item(const tc_item *item, tc_buf *response)
{
    PB(Item) pb = TIMECRYPT__V1__ITEM__INIT;
    PB(Head) head = TIMECRYPT__V1__HEAD__INIT;
    PB(Record) record;
    PB(Outcome) end;
    pb.content_case = (PB(Item__ContentCase))(item->kind + 1);
    if (item->kind == TC_ITEM_HEAD) {
        head.version = item->head.version;
        head.manifest = tc_message_bytes(item->head.manifest);
        head.definition = tc_message_bytes(item->head.definition);
        head.peaks = tc_message_bytes(item->head.peaks);
        head.proof = tc_message_bytes(item->head.proof);
        head.hash = tc_message_bytes(item->head.hash);
        head.written_proof = tc_message_bytes(item->head.written_proof);
        pb.head = &head;
    } else if (item->kind == TC_ITEM_RECORD) {
        record = record_to_pb(&item->record);
        pb.record = &record;
    } else if (item->kind == TC_ITEM_END) {
        end = outcome_to_pb(item->end);
        pb.end = &end;
    } else {
        pb.page = tc_message_bytes(item->bytes); /* pages, sums and segments share their storage */
    }
    PB(ReadResponse) whole = TIMECRYPT__V1__READ_RESPONSE__INIT;
    whole.n_items = 1;
    whole.items = &(PB(Item) *){&pb};
    return tc_message_pack(&whole.base, response);
}

static tc_status item_from_pb(const PB(Item) * pb, tc_item *item)
{
    if (pb->content_case == TIMECRYPT__V1__ITEM__CONTENT__NOT_SET) {
        return TC_FAIL(TC_ERR_VERIFY, "the server sent an empty item");
    }
    item->kind = (tc_item_kind)(pb->content_case - 1);
    if (item->kind == TC_ITEM_HEAD) {
        item->head = (tc_head){pb->head->version,
                               tc_message_view(pb->head->manifest),
                               tc_message_view(pb->head->definition),
                               tc_message_view(pb->head->peaks),
                               tc_message_view(pb->head->proof),
                               tc_message_view(pb->head->hash),
                               tc_message_view(pb->head->written_proof)};
    } else if (item->kind == TC_ITEM_RECORD) {
        item->record = record_from_pb(pb->record);
    } else if (item->kind == TC_ITEM_END) {
        item->end = outcome_from_pb(pb->end);
    } else {
        item->bytes = tc_message_view(pb->page);
    }
    return TC_OK;
}

tc_status tc_api_receive_items(tc_call *call, tc_arena *arena, tc_item **items, size_t *count)
{
    void *message;
    *count = 0;
    TC_TRY(tc_message_expect(call, TYPE(read_response), TC_ERR_VERIFY, arena, &message));
    const PB(ReadResponse) *response = message;
    if (response->n_items == 0) {
        return TC_FAIL(TC_ERR_VERIFY, "the server sent an empty reply");
    }
    TC_TRY(TC_ARENA_NEW(arena, *items, response->n_items));
    for (size_t i = 0; i < response->n_items; i++) {
        TC_TRY(item_from_pb(response->items[i], &(*items)[i]));
    }
    *count = response->n_items;
    return TC_OK;
}
