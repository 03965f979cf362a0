/* api_commit: the messages of Commit. */
#include "proto/api/parts.h"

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
    pb.format = commit->format;
    pb.unless_backup_runs = commit->unless_backup_runs;
    TC_TRY(REPEATED(arena, pb, pieces, commit->pieces.count));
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
    for (size_t i = 0; i < pb.n_pieces; i++) {
        const tc_window_piece *piece = &commit->pieces.items[i];
        timecrypt__v1__piece__init(pb.pieces[i]);
        pb.pieces[i]->window = piece->window;
        pb.pieces[i]->block = piece->block;
        pb.pieces[i]->number = piece->number;
        pb.pieces[i]->content = tc_message_bytes(piece->content);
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
    commit->format = pb->format;
    commit->unless_backup_runs = pb->unless_backup_runs;
    TC_TRY(ARENA_VEC(arena, &commit->pieces, pb->n_pieces));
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
    for (size_t i = 0; i < pb->n_pieces; i++) {
        const PB(Piece) *piece = pb->pieces[i];
        commit->pieces.items[i] = (tc_window_piece){piece->window, piece->block, piece->number,
                                                    tc_message_view(piece->content)};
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
                   UNKNOWN_FIELDS(commit, pages) + UNKNOWN_FIELDS(commit, pieces);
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
