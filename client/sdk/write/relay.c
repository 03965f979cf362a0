/* relay: commits devices' frames, for any number of streams at once. */
#include "client/core/write/relay.h"

#include "client/sdk/change/change.h"

enum {
    MAX_FRAMES = 65536,
    MAX_KEPT = 65536 /* streams, or signatures */
};

struct tc_relay {
    tc_client *client;
    bool takes_old_keys;
    tc_map ids;
    TC_VEC(tc_stream *) streams;
    tc_map signatures; /* hashes of those stored, which the manifest does not tell of */
};

/* One stream's share of a call. It must not move. */
typedef struct {
    tc_change change;
    tc_relaying relaying;
    tc_buf why;
} relay_job;

typedef struct {
    tc_arrival arrival;
    size_t stream;     /* its number in the relay */
    tc_hash hash;      /* of a signature */
    const char *fault; /* why it need not go to the server; otherwise NULL */
} item;

tc_status tc_relay_new(tc_client *client, tc_relay **relay)
{
    *relay = NULL;
    TC_TRY(tc_client_need_identity(client));
    TC_TRY(TC_NEW(*relay, 1));
    (*relay)->client = client;
    return TC_OK;
}

void tc_relay_set_old_keys(tc_relay *relay, bool accept)
{
    relay->takes_old_keys = accept;
}

static void drop_streams(tc_relay *relay)
{
    TC_EACH (stream, &relay->streams) {
        tc_stream_close(*stream);
    }
    TC_VEC_FREE(&relay->streams);
    tc_map_free(&relay->ids);
    tc_map_free(&relay->signatures);
}

void tc_relay_free(tc_relay *relay)
{
    if (relay != NULL) {
        drop_streams(relay);
        free(relay);
    }
}

static tc_status plan(tc_change *change, const tc_state *state, tc_asks *asks, bool *idle)
{
    tc_relaying *relaying = &((relay_job *)change)->relaying;
    if (!tc_state_exists(state) || state->definition->access == TC_ACCESS_READER ||
        state->definition->keyring.is_timed) {
        return TC_FAIL_FOR(TC_CAUSE_NOT_A_RELAY, TC_ERR_DENIED,
                           "this identity may not relay to the frame's stream");
    }
    TC_TRY(tc_relaying_plan(relaying, state, asks));
    *idle = relaying->steps.count == 0;
    return TC_OK;
}

static tc_status build(tc_change *change, tc_source *source, tc_draft *draft)
{
    return tc_relaying_build(&((relay_job *)change)->relaying, source, draft);
}

static void settle(tc_change *change, bool stored)
{
    if (stored) {
        tc_relaying_settle(&((relay_job *)change)->relaying);
    }
}

static tc_status read_item(tc_relay *relay, tc_bytes bytes, tc_arena *arena, item *each)
{
    tc_status status = tc_frame_read(bytes, &each->arrival.frame);
    if (status != TC_OK) {
        tc_bytes fault = tc_bytes_text(tc_last_error());
        TC_TRY(tc_arena_keep(arena, &fault));
        each->fault = (const char *)fault.data;
        each->arrival.fate = status == TC_ERR_FORMAT ? TC_FRAME_HELD : TC_FRAME_INVALID;
        return TC_OK;
    }
    if (each->arrival.frame.kind == TC_FRAME_SIGNATURE) {
        each->hash = TC_HASH("timecrypt v1 relayed", bytes);
        if (tc_map_find(&relay->signatures, TC_BYTES_OF(each->hash)) != TC_MAP_MISSING) {
            each->fault = "it is stored";
            each->arrival.fate = TC_FRAME_REPEATED;
            return TC_OK;
        }
    }
    const tc_stream_id *id = &each->arrival.frame.stream;
    each->stream = tc_map_find(&relay->ids, TC_BYTES_OF(*id));
    if (each->stream == TC_MAP_MISSING) {
        tc_stream *stream;
        TC_TRY(TC_RESERVE(&relay->streams, 1));
        TC_TRY(tc_stream_by_id(relay->client, id, false, &stream));
        if (tc_map_add(&relay->ids, TC_BYTES_OF(*id), &each->stream) != TC_OK) {
            tc_stream_close(stream);
            return TC_ERR_MEMORY;
        }
        relay->streams.items[relay->streams.count++] = stream;
    }
    return TC_OK;
}

typedef struct {
    tc_arena arena;
    item *items;
    relay_job **by_stream;
    TC_VEC(tc_change *) changes;
} batch;

static tc_status assign(tc_relay *relay, batch *b, size_t count)
{
    static const tc_change_type type = {plan, build, settle, true, TC_BROKEN_FAIL};
    TC_TRY(TC_ARENA_NEW(&b->arena, b->by_stream, relay->streams.count));
    for (item *each = b->items; each < b->items + count; each++) {
        if (each->fault != NULL) {
            continue;
        }
        relay_job **e = &b->by_stream[each->stream];
        if (*e == NULL) {
            TC_TRY(TC_ARENA_NEW(&b->arena, *e, 1));
            tc_change_init(&(*e)->change, &type, relay->streams.items[each->stream], true);
            (*e)->change.why = &(*e)->why;
            (*e)->relaying.takes_old_keys = relay->takes_old_keys;
            (*e)->relaying.now_ns = tc_clock_now_ns();
            TC_TRY(TC_PUSH(&b->changes, &(*e)->change));
        }
        TC_TRY(TC_PUSH(&(*e)->relaying.arrivals, &each->arrival));
    }
    return TC_OK;
}

/* Returns the worst failure that is not just a refusal of one stream. */
static tc_status report(tc_relay *relay, const batch *b, size_t count, tc_frame_visitor *visit,
                        void *context)
{
    relay_job *failed = NULL;
    for (size_t i = 0, number; i < count; i++) {
        const item *each = &b->items[i];
        if (each->arrival.decided && each->arrival.fate == TC_FRAME_STORED &&
            each->arrival.frame.kind == TC_FRAME_SIGNATURE &&
            tc_map_add(&relay->signatures, TC_BYTES_OF(each->hash), &number) != TC_OK) {
            tc_map_free(&relay->signatures); /* which only saves work */
        }
        if (each->fault != NULL || each->arrival.decided) {
            const char *why = each->fault != NULL ? each->fault : each->arrival.why;
            visit(context, i, each->arrival.fate, why != NULL ? why : "");
            continue;
        }
        relay_job *e = b->by_stream[each->stream];
        visit(context, i, TC_FRAME_HELD, tc_buf_text(&e->why));
        tc_status failure = e->change.failure;
        failed = failure == TC_ERR_UNAVAILABLE || (failed == NULL && failure != TC_ERR_DENIED)
                     ? e
                     : failed;
    }
    return failed != NULL ? TC_FAIL(failed->change.failure, "%s", tc_buf_text(&failed->why))
                          : TC_OK;
}

tc_status tc_relay_send(tc_relay *relay, const void *const *frames, const size_t *lens,
                        size_t count, tc_frame_visitor *visit, void *context)
{
    if (count > MAX_FRAMES) {
        return TC_FAIL(TC_ERR_LIMIT, "one call relays at most %d frames", MAX_FRAMES);
    }
    /* Noise names streams that do not exist. */
    if (relay->streams.count > MAX_KEPT || relay->signatures.keys.count > MAX_KEPT) {
        drop_streams(relay);
    }
    batch b = {0};
    tc_status status = TC_ARENA_NEW(&b.arena, b.items, count);
    for (size_t i = 0; i < count; i++) {
        TC_THEN(status, read_item(relay, tc_bytes_at(frames[i], lens[i]), &b.arena, &b.items[i]));
    }
    tc_attempt attempt = tc_attempt_begin(relay->client, 0);
    if (TC_THEN(status, assign(relay, &b, count)) == TC_OK) {
        status = tc_changes_run(&attempt, b.changes.items, b.changes.count);
        status = status == TC_ERR_MEMORY ? status : report(relay, &b, count, visit, context);
    }
    TC_EACH (change, &b.changes) {
        tc_relaying_free(&((relay_job *)*change)->relaying);
        tc_buf_free(&((relay_job *)*change)->why);
    }
    TC_VEC_FREE(&b.changes);
    tc_arena_free(&b.arena);
    return status;
}
