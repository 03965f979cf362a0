/* signed_stream: an owner's attested stream, a guest, and what the server stores of it. */
#ifndef TC_TESTS_SDK_SIGNED_STREAM_H
#define TC_TESTS_SDK_SIGNED_STREAM_H

#include "client/core/stream/proof.h"
#include "client/sdk/session/directory.h"
#include "tests/sdk/fixture.h"

#include <stdio.h>

static person guest;
static tc_stream *stream;
static tc_arena scratch;
static TC_VEC(tc_stream *) shared;

static inline void start_attested(void)
{
    start_fixture();
    person_new(&server, &guest);
    OK(tc_client_set_contact(owner.client, "guest", tc_identity_id(guest.identity)));
    OK(tc_client_set_contact(owner.client, "me", tc_identity_id(owner.identity)));
}

static inline void close_shared(void)
{
    tc_streams_close(shared.items, shared.count);
    TC_VEC_FREE(&shared);
}

static inline void stop_attested(void)
{
    close_shared();
    tc_stream_close(stream);
    tc_arena_free(&scratch);
    person_free(&guest);
    stop_fixture();
}

static inline void create_attested(const char *window, const char *epoch, tc_attestation scheme)
{
    tc_stream_options *options;
    OK(tc_stream_options_new(&options));
    OK(tc_stream_options_set_window(options, window));
    OK(epoch != NULL ? tc_stream_options_set_epoch(options, epoch) : TC_OK);
    OK(tc_stream_options_set_attestation(options, scheme));
    OK(tc_stream_create(owner.client, "s", options, &stream));
    tc_stream_options_free(options);
}

/* Gives the other's handle, which the fixture closes. A resolution is of one statistic. */
static inline tc_stream *share(const person *with, tc_grant_kind kind, tc_range times,
                               const char *resolution, tc_stat stat)
{
    char name[128];
    tc_grant *grant = new_grant(kind, times, resolution);
    OK(resolution != NULL ? tc_grant_add_stat(grant, stat) : TC_OK);
    OK(tc_stream_grant(stream, tc_identity_id(with->identity), grant));
    tc_grant_free(grant);
    snprintf(name, sizeof name, "%s/s", tc_identity_id(owner.identity));
    tc_stream *theirs = open_stream(with, name);
    OK(TC_PUSH(&shared, theirs));
    return theirs;
}

static inline tc_stream *share_points(const person *with, tc_grant_kind kind, tc_range times)
{
    return share(with, kind, times, NULL, TC_STAT_COUNT);
}

static inline tc_status try_audit(tc_stream *handle, tc_range times)
{
    tc_audit *audit;
    tc_status status = tc_stream_audit(handle, times.from, times.to, &audit);
    cr_assert_eq(audit != NULL, status == TC_OK);
    tc_audit_free(audit);
    return status;
}

static inline void expect_message(const char *part)
{
    cr_assert_not_null(strstr(tc_last_error(), part), "'%s' is not in: %s", part, tc_last_error());
}

static inline int64_t window_at(uint32_t series, int64_t time_ns)
{
    return tc_grid_cell(tc_state_grid(stream->state, series), time_ns);
}

typedef struct {
    tc_sink sink;
    size_t count;
    tc_record last; /* its bytes are in `scratch` */
} stored_records;

static inline tc_status keep_record(tc_sink *sink, const tc_item *item)
{
    stored_records *stored = (stored_records *)sink;
    if (item->kind == TC_ITEM_RECORD) {
        stored->count++;
        stored->last = item->record;
        tc_record *last = &stored->last;
        tc_bytes *parts[] = {&last->digest, &last->mac, &last->summary, &last->chunk};
        for (size_t i = 0; i < TC_COUNT(parts); i++) {
            TC_TRY(tc_arena_keep(&scratch, parts[i]));
        }
    }
    return TC_OK;
}

static inline stored_records look_up(tc_track track, tc_range windows)
{
    tc_backend *node = server.faulty.honest;
    tc_session *session;
    stored_records stored = {.sink.put = keep_record};
    tc_ask ask = {TC_ASK_RECORDS, {track, windows}, .with_digest = true, .with_chunk = true};
    OK(node->open_session(node, &owner.client->keys.public_key, &session));
    OK(session->read(session, &(tc_read){stream->id, .asks = {&ask, 1, 1}}, 1, &stored.sink));
    session->close(session);
    return stored;
}

static inline tc_record stored_at(tc_track track, int64_t window)
{
    stored_records stored = look_up(track, (tc_range){window, window + 1});
    cr_assert_eq(stored.count, 1);
    return stored.last;
}

#endif
