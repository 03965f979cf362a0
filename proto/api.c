#include "proto/api.h"

#include "proto/message.h"
#include "proto/timecrypt/v1/timecrypt.pb-c.h"

#define PB(name) Timecrypt__V1__##name
#define TYPE(name) (&timecrypt__v1__##name##__descriptor)

/* By Outcome.Code. */
static const tc_status outcome_codes[] = {
    TC_OK,           TC_ERR_INVALID,     TC_ERR_LIMIT,    TC_ERR_NOT_FOUND, TC_ERR_DENIED,
    TC_ERR_CONFLICT, TC_ERR_UNAVAILABLE, TC_ERR_NO_SPACE, TC_ERR_IO,        TC_ERR_FORMAT,
};

static tc_status copy_exactly(ProtobufCBinaryData data, const char *what, void *to, size_t len)
{
    if (data.len != len) {
        return TC_FAIL(TC_ERR_INVALID, "%s must have %zu bytes", what, len);
    }
    memcpy(to, data.data, len);
    return TC_OK;
}

static tc_status stream_from_pb(ProtobufCBinaryData data, tc_stream_id *stream)
{
    return copy_exactly(data, "a stream id", stream, sizeof *stream);
}

static tc_status check_stream_count(size_t count)
{
    return count <= TC_MAX_STREAMS_PER_REQUEST
               ? TC_OK
               : TC_FAIL(TC_ERR_LIMIT, "a request names at most %d streams",
                         TC_MAX_STREAMS_PER_REQUEST);
}

/* Room for a repeated field: `count` pointers, each to its own message. */
static void *repeated(tc_arena *arena, size_t count, size_t message_bytes)
{
    void **pointers = tc_arena_alloc(arena, count, sizeof *pointers);
    uint8_t *messages = tc_arena_alloc(arena, count, message_bytes);
    if (pointers == NULL || messages == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        pointers[i] = messages + i * message_bytes;
    }
    return (void *)pointers;
}

#define REPEATED(arena, message, field, count)                                                     \
    ((message).n_##field = (count),                                                                \
     ((message).field = repeated(arena, count, sizeof **(message).field)) != NULL                  \
         ? TC_OK                                                                                   \
         : TC_NO_MEMORY())

#define ARENA_VEC(arena, vec, length)                                                              \
    ((vec)->count = (vec)->capacity = (length), TC_ARENA_NEW(arena, (vec)->items, length))

static PB(Outcome) outcome_to_pb(tc_outcome outcome)
{
    PB(Outcome) pb = TIMECRYPT__V1__OUTCOME__INIT;
    pb.code = TIMECRYPT__V1__OUTCOME__CODE__FAILED;
    for (size_t code = 0; code < TC_COUNT(outcome_codes); code++) {
        pb.code = outcome_codes[code] == outcome.status ? (PB(Outcome__Code))code : pb.code;
    }
    if (outcome.message != NULL) {
        pb.message = (char *)outcome.message;
    }
    return pb;
}

static tc_outcome outcome_from_pb(const PB(Outcome) * pb)
{
    bool known = (size_t)pb->code < TC_COUNT(outcome_codes);
    return (tc_outcome){known ? outcome_codes[pb->code] : TC_ERR_IO, pb->message};
}

static PB(Span) span_to_pb(const tc_span *span)
{
    PB(Span) pb = TIMECRYPT__V1__SPAN__INIT;
    pb.series = span->track.series;
    pb.group = span->track.group;
    pb.first = span->windows.from;
    pb.end = span->windows.to;
    return pb;
}

static tc_span span_from_pb(const PB(Span) * pb)
{
    return pb != NULL ? (tc_span){{pb->series, pb->group}, {pb->first, pb->end}} : (tc_span){0};
}

static PB(Record) record_to_pb(const tc_record *record)
{
    PB(Record) pb = TIMECRYPT__V1__RECORD__INIT;
    pb.series = record->track.series;
    pb.group = record->track.group;
    pb.window = record->window;
    pb.digest = tc_message_bytes(record->digest);
    pb.mac = tc_message_bytes(record->mac);
    pb.summary = tc_message_bytes(record->summary);
    pb.chunk = tc_message_bytes(record->chunk);
    pb.keep_chunk = record->keep_chunk;
    return pb;
}

static tc_record record_from_pb(const PB(Record) * pb)
{
    return (tc_record){{pb->series, pb->group},
                       pb->window,
                       tc_message_view(pb->digest),
                       tc_message_view(pb->mac),
                       tc_message_view(pb->summary),
                       tc_message_view(pb->chunk),
                       pb->keep_chunk};
}

/* ---- Commit ---- */

static tc_status pack_commit(const tc_commit *commit, tc_arena *arena, tc_buf *request)
{
    PB(StreamCommit) pb = TIMECRYPT__V1__STREAM_COMMIT__INIT;
    pb.stream = tc_message_bytes(TC_BYTES_OF(commit->stream));
    pb.expected_version = commit->expected_version;
    pb.manifest = tc_message_bytes(commit->manifest);
    pb.definition = tc_message_bytes(commit->definition);
    pb.clear_tail = commit->clear_tail;
    pb.segment = tc_message_bytes(commit->segment);
    pb.tail_window = commit->tail_window;
    pb.reclaim = commit->reclaim;
    TC_TRY(REPEATED(arena, pb, deletes, commit->deletes.count));
    TC_TRY(REPEATED(arena, pb, chunk_deletes, commit->chunk_deletes.count));
    TC_TRY(REPEATED(arena, pb, puts, commit->puts.count));
    TC_TRY(REPEATED(arena, pb, pages, commit->pages.count));
    for (size_t i = 0; i < pb.n_deletes; i++) {
        *pb.deletes[i] = span_to_pb(&commit->deletes.items[i]);
    }
    for (size_t i = 0; i < pb.n_chunk_deletes; i++) {
        *pb.chunk_deletes[i] = span_to_pb(&commit->chunk_deletes.items[i]);
    }
    for (size_t i = 0; i < pb.n_puts; i++) {
        *pb.puts[i] = record_to_pb(&commit->puts.items[i]);
    }
    for (size_t i = 0; i < pb.n_pages; i++) {
        timecrypt__v1__page__init(pb.pages[i]);
        pb.pages[i]->hash = tc_message_bytes(TC_BYTES_OF(commit->pages.items[i].hash));
        pb.pages[i]->content = tc_message_bytes(commit->pages.items[i].content);
    }
    PB(CommitRequest) whole = TIMECRYPT__V1__COMMIT_REQUEST__INIT;
    whole.n_commits = 1;
    whole.commits = &(PB(StreamCommit) *){&pb};
    return tc_message_pack(&whole.base, request);
}

tc_status tc_api_pack_commit(const tc_commit *commit, tc_buf *request)
{
    tc_arena arena = {0};
    tc_status status = pack_commit(commit, &arena, request);
    tc_arena_free(&arena);
    return status;
}

static tc_status commit_from_pb(const PB(StreamCommit) * pb, tc_arena *arena, tc_commit *commit)
{
    TC_TRY(stream_from_pb(pb->stream, &commit->stream));
    commit->expected_version = pb->expected_version;
    commit->manifest = tc_message_view(pb->manifest);
    commit->definition = tc_message_view(pb->definition);
    commit->clear_tail = pb->clear_tail;
    commit->segment = tc_message_view(pb->segment);
    commit->tail_window = pb->tail_window;
    commit->reclaim = pb->reclaim;
    TC_TRY(ARENA_VEC(arena, &commit->deletes, pb->n_deletes));
    TC_TRY(ARENA_VEC(arena, &commit->chunk_deletes, pb->n_chunk_deletes));
    TC_TRY(ARENA_VEC(arena, &commit->puts, pb->n_puts));
    TC_TRY(ARENA_VEC(arena, &commit->pages, pb->n_pages));
    for (size_t i = 0; i < pb->n_deletes; i++) {
        commit->deletes.items[i] = span_from_pb(pb->deletes[i]);
    }
    for (size_t i = 0; i < pb->n_chunk_deletes; i++) {
        commit->chunk_deletes.items[i] = span_from_pb(pb->chunk_deletes[i]);
    }
    for (size_t i = 0; i < pb->n_puts; i++) {
        commit->puts.items[i] = record_from_pb(pb->puts[i]);
    }
    for (size_t i = 0; i < pb->n_pages; i++) {
        tc_page *page = &commit->pages.items[i];
        TC_TRY(copy_exactly(pb->pages[i]->hash, "a page's hash", &page->hash, sizeof page->hash));
        page->content = tc_message_view(pb->pages[i]->content);
    }
    return TC_OK;
}

static size_t unknown_fields(ProtobufCMessage *const *messages, size_t count)
{
    size_t unknown = 0;
    for (size_t i = 0; i < count; i++) {
        unknown += messages[i]->n_unknown_fields;
    }
    return unknown;
}

#define UNKNOWN_FIELDS(message, field)                                                             \
    unknown_fields((ProtobufCMessage *const *)(message)->field, (message)->n_##field)

/* A later release's field would be acknowledged and not applied, while the manifest says it was. */
static tc_status check_known(const PB(CommitRequest) * request)
{
    size_t unknown = request->base.n_unknown_fields;
    for (size_t i = 0; i < request->n_commits; i++) {
        const PB(StreamCommit) *commit = request->commits[i];
        unknown += commit->base.n_unknown_fields + UNKNOWN_FIELDS(commit, deletes) +
                   UNKNOWN_FIELDS(commit, chunk_deletes) + UNKNOWN_FIELDS(commit, puts) +
                   UNKNOWN_FIELDS(commit, pages);
    }
    return unknown == 0
               ? TC_OK
               : TC_FAIL(
                     TC_ERR_FORMAT,
                     "the commit has a field that needs a newer server than this one, " TC_VERSION);
}

tc_status tc_api_receive_commits(tc_call *call, tc_arena *arena, tc_commit **commits, size_t *count)
{
    void *message;
    TC_TRY(tc_message_expect(call, TYPE(commit_request), TC_ERR_INVALID, arena, &message));
    const PB(CommitRequest) *request = message;
    TC_TRY(check_known(request));
    *count = request->n_commits;
    TC_TRY(check_stream_count(*count));
    TC_TRY(TC_ARENA_NEW(arena, *commits, *count));
    for (size_t i = 0; i < *count; i++) {
        TC_TRY(commit_from_pb(request->commits[i], arena, &(*commits)[i]));
    }
    return TC_OK;
}

tc_status tc_api_send_outcomes(tc_call *call, const tc_outcome *outcomes, size_t count)
{
    tc_arena arena = {0};
    PB(CommitResponse) response = TIMECRYPT__V1__COMMIT_RESPONSE__INIT;
    tc_status status = REPEATED(&arena, response, outcomes, count);
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        *response.outcomes[i] = outcome_to_pb(outcomes[i]);
    }
    TC_THEN(status, tc_message_send(call, &response.base, true));
    tc_arena_free(&arena);
    return status;
}

tc_status tc_api_receive_outcomes(tc_call *call, size_t count, tc_arena *arena,
                                  tc_outcome **outcomes)
{
    void *message;
    TC_TRY(tc_message_expect(call, TYPE(commit_response), TC_ERR_VERIFY, arena, &message));
    const PB(CommitResponse) *response = message;
    if (response->n_outcomes != count) {
        return TC_FAIL(TC_ERR_VERIFY, "the server answered %zu commits with %zu outcomes", count,
                       response->n_outcomes);
    }
    TC_TRY(TC_ARENA_NEW(arena, *outcomes, count));
    for (size_t i = 0; i < count; i++) {
        (*outcomes)[i] = outcome_from_pb(response->outcomes[i]);
    }
    return TC_OK;
}

/* ---- Read ---- */

static tc_status pack_read(const tc_read *read, tc_arena *arena, tc_buf *request)
{
    PB(StreamRead) pb = TIMECRYPT__V1__STREAM_READ__INIT;
    pb.stream = tc_message_bytes(TC_BYTES_OF(read->stream));
    pb.cached_version = read->cached_version;
    pb.trusted_version = read->trusted_version;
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
    TC_TRY(ARENA_VEC(arena, &read->asks, pb->n_asks));
    for (size_t i = 0; i < pb->n_asks; i++) {
        const PB(Ask) *ask = pb->asks[i];
        read->asks.items[i] =
            (tc_ask){(tc_ask_kind)ask->kind, span_from_pb(ask->span), ask->column_mask,
                     ask->column_elements,   ask->with_digest,        ask->with_chunk};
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
                               tc_message_view(pb->head->hash)};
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

/* ---- List and Status ---- */

static tc_status list_from_pb(const PB(ListResponse) * response, tc_stream_id *first,
                              tc_stream_ids *streams, bool *more)
{
    size_t count = response->streams.len / sizeof *first;
    *more = response->next.len > 0;
    if (response->streams.len % sizeof *first != 0 ||
        (*more && (count == 0 || stream_from_pb(response->next, first) != TC_OK))) {
        return TC_FAIL(TC_ERR_VERIFY, "the server's list of streams is malformed");
    }
    TC_TRY(TC_RESERVE(streams, count));
    for (size_t i = 0; i < count; i++) {
        memcpy(&streams->items[streams->count++], response->streams.data + i * sizeof *first,
               sizeof *first);
    }
    return TC_OK;
}

tc_status tc_api_call_list(tc_call *call, tc_stream_id *first, tc_stream_ids *streams, bool *more)
{
    PB(ListRequest) request = TIMECRYPT__V1__LIST_REQUEST__INIT;
    request.first = tc_message_bytes(TC_BYTES_OF(*first));
    tc_arena arena = {0};
    void *response;
    tc_status status = tc_message_send(call, &request.base, true);
    TC_THEN(status, tc_message_expect(call, TYPE(list_response), TC_ERR_VERIFY, &arena, &response));
    TC_THEN(status, list_from_pb(response, first, streams, more));
    tc_arena_free(&arena);
    return status;
}

tc_status tc_api_receive_list(tc_call *call, tc_stream_id *first)
{
    tc_arena arena = {0};
    void *message = NULL;
    tc_status status =
        tc_message_expect(call, TYPE(list_request), TC_ERR_INVALID, &arena, &message);
    const PB(ListRequest) *request = message;
    *first = (tc_stream_id){0};
    if (status == TC_OK && request->first.len > 0) {
        status = stream_from_pb(request->first, first);
    }
    tc_arena_free(&arena);
    return status;
}

tc_status tc_api_send_list(tc_call *call, const tc_stream_ids *streams, const tc_stream_id *next)
{
    PB(ListResponse) response = TIMECRYPT__V1__LIST_RESPONSE__INIT;
    response.streams = tc_message_bytes(tc_bytes_at(streams->items, streams->count * sizeof *next));
    response.next = tc_message_bytes(tc_bytes_at(next, next != NULL ? sizeof *next : 0));
    return tc_message_send(call, &response.base, true);
}

static tc_status status_from_pb(const PB(StatusResponse) * response)
{
    if (response->outcome == NULL) {
        return TC_FAIL(TC_ERR_VERIFY, "the server's status is malformed");
    }
    tc_outcome outcome = outcome_from_pb(response->outcome);
    return outcome.status == TC_OK ? TC_OK : TC_FAIL(outcome.status, "%s", outcome.message);
}

tc_status tc_api_call_status(tc_call *call, bool strict)
{
    PB(StatusRequest) request = TIMECRYPT__V1__STATUS_REQUEST__INIT;
    request.strict = strict;
    tc_arena arena = {0};
    void *response;
    tc_status status = tc_message_send(call, &request.base, true);
    TC_THEN(status,
            tc_message_expect(call, TYPE(status_response), TC_ERR_VERIFY, &arena, &response));
    TC_THEN(status, status_from_pb(response));
    tc_arena_free(&arena);
    return status;
}

tc_status tc_api_receive_status(tc_call *call, bool *strict)
{
    tc_arena arena = {0};
    void *request;
    tc_status status =
        tc_message_expect(call, TYPE(status_request), TC_ERR_INVALID, &arena, &request);
    *strict = status == TC_OK && ((const PB(StatusRequest) *)request)->strict;
    tc_arena_free(&arena);
    return status;
}

tc_status tc_api_send_status(tc_call *call, tc_outcome outcome)
{
    PB(Outcome) pb = outcome_to_pb(outcome);
    PB(StatusResponse) response = TIMECRYPT__V1__STATUS_RESPONSE__INIT;
    response.outcome = &pb;
    response.release = TC_VERSION;
    return tc_message_send(call, &response.base, true);
}
