#include "client/sdk/cohort/cohort_stream.h"

#include "base/hex.h"
#include "client/sdk/owner/amend.h"

#define SLOT_NS TC_NS_PER_MS

static const char *const stems[] = {[TC_COHORT_STREAM_ROSTER] = TC_COHORT_STREAM_PREFIX ",roster=",
                                    [TC_COHORT_STREAM_JOINED] = TC_COHORT_STREAM_PREFIX ",joined=",
                                    [TC_COHORT_STREAM_TOTALS] = TC_COHORT_STREAM_PREFIX ",totals="};
static const char *const column_name = "bytes";

static tc_status put_name(tc_cohort_stream_kind kind, const tc_roster *roster, tc_buf *name)
{
    char hash[TC_HASH_TEXT_BYTES];
    tc_hex_format(kind == TC_COHORT_STREAM_ROSTER ? TC_BYTES_OF(roster->digest)
                                                  : TC_BYTES_OF(roster->id),
                  hash);
    tc_buf_printf(name, "%s%s", stems[kind], hash);
    return tc_buf_status(name);
}

bool tc_cohort_stream_is(tc_stream *stream, tc_cohort_stream_kind kind, tc_public_key *owner,
                         tc_hash *hash)
{
    const char *name;
    size_t len = strlen(stems[kind]);
    *owner = tc_stream_owner(stream, &name);
    return strncmp(name, stems[kind], len) == 0 &&
           tc_hex_parse(tc_bytes_text(name + len), hash, sizeof(tc_hash));
}

typedef struct {
    const tc_public_key *readers;
    size_t count;
    tc_grant_kind kind;
} audience;

/* All in one commit: one for each reader would seal everyone's keys again each time. */
static tc_status grant_all(void *context, const tc_state *state, tc_arena *arena,
                           tc_stream_config *config, bool *changed)
{
    (void)state;
    (void)arena;
    const audience *to = context;
    for (size_t i = 0; i < to->count; i++) {
        bool held = false;
        TC_EACH (grant, &config->grants) {
            if (TC_SAME(grant->reader, to->readers[i])) {
                held = true;
                *changed |= grant->revoked;
                grant->revoked = false;
            }
        }
        *changed |= !held;
        if (!held) {
            TC_TRY(TC_PUSH(&config->grants, (tc_grant_terms){to->readers[i], to->kind,
                                                             .times = {TC_TIME_MIN, TC_TIME_MAX}}));
        }
    }
    return TC_OK;
}

tc_status tc_cohort_stream_create(tc_client *client, tc_cohort_stream_kind kind,
                                  const tc_roster *roster, tc_stream **stream)
{
    audience to = {roster->members.items, roster->members.count,
                   kind == TC_COHORT_STREAM_JOINED ? TC_GRANT_WRITE : TC_GRANT_RANGE};
    if (kind == TC_COHORT_STREAM_TOTALS) {
        to = (audience){&roster->analyst, 1, TC_GRANT_RANGE};
    }
    tc_buf name = {0};
    tc_stream_options *options = NULL;
    *stream = NULL;
    tc_status status = put_name(kind, roster, &name);
    TC_THEN(status, tc_stream_options_new(&options));
    TC_THEN(status, tc_stream_options_set_window(options, "1ms"));
    TC_THEN(status, tc_stream_options_set_format(options, 1));
    TC_THEN(status, tc_stream_create_reserved(client, tc_buf_text(&name), options, stream));
    TC_THEN(status, tc_stream_amend(*stream, grant_all, &to));
    tc_streams_close(stream, status != TC_OK);
    tc_stream_options_free(options);
    tc_buf_free(&name);
    return status;
}

tc_status tc_cohort_stream_open(tc_client *client, tc_cohort_stream_kind kind,
                                const tc_roster *roster, tc_stream **stream)
{
    char owner[TC_PUBLIC_ID_BYTES];
    tc_buf name = {0};
    *stream = NULL;
    tc_public_id_format(&roster->analyst, owner);
    tc_buf_printf(&name, "%s/", owner);
    tc_status status = put_name(kind, roster, &name);
    TC_THEN(status, tc_stream_open(client, tc_buf_text(&name), stream));
    tc_buf_free(&name);
    return status;
}

tc_status tc_cohort_stream_put(tc_stream *stream, int64_t slot, tc_bytes message)
{
    tc_writer *writer;
    tc_column *column = NULL;
    int64_t time_ns = slot * SLOT_NS;
    TC_TRY(tc_writer_new(stream->client, &writer));
    tc_writer_set_bulk(writer, true);
    tc_status status = tc_writer_column(writer, stream, column_name, &column);
    TC_THEN(status, tc_column_append_int(column, time_ns, (int64_t)message.len));
    for (size_t at = 0; at < message.len; at += sizeof(uint64_t)) {
        uint8_t word[sizeof(uint64_t)] = {0};
        memcpy(word, message.data + at, TC_MIN(sizeof word, message.len - at));
        TC_THEN(status, tc_column_append_int(column, ++time_ns, (int64_t)tc_load_u64(word)));
    }
    TC_THEN(status, tc_writer_flush(writer, 0));
    tc_writer_free(writer);
    return status;
}

static tc_status read_messages(tc_scan *scan, size_t max_bytes, tc_buf *message,
                               tc_cohort_stream_visit *visit, void *context)
{
    int64_t time_ns, next_ns = -1; /* of the message's next point, or -1 outside any */
    uint64_t len = 0;
    for (const tc_value *value;;) {
        TC_TRY(tc_scan_next(scan, &time_ns, &value));
        if (value == NULL) {
            return TC_OK;
        }
        bool starts = time_ns % SLOT_NS == 0, fits = value->type == TC_TYPE_INT;
        if (fits && starts) {
            len = (uint64_t)value->as.i;
            message->len = 0;
        } else if (fits && time_ns == next_ns) {
            tc_buf_u64(message, (uint64_t)value->as.i);
            TC_TRY(tc_buf_status(message));
        } else {
            len = 0;
        }
        bool readable = len > 0 && len <= max_bytes;
        next_ns = readable && message->len < len ? time_ns + 1 : -1;
        if (readable && message->len >= len) {
            TC_TRY(visit(context, time_ns / SLOT_NS, tc_bytes_at(message->data, len)));
        }
    }
}

tc_status tc_cohort_stream_read(tc_stream *stream, tc_range slots, size_t max_bytes,
                                tc_cohort_stream_visit *visit, void *context)
{
    tc_scan *scan;
    tc_buf message = {0};
    tc_status status =
        tc_scan_open(stream, &column_name, 1, slots.from * SLOT_NS, slots.to * SLOT_NS, &scan);
    /* There is no column before the first message. */
    if (status == TC_ERR_INVALID) {
        return TC_OK;
    }
    TC_THEN(status, read_messages(scan, max_bytes, &message, visit, context));
    tc_scan_close(scan);
    tc_buf_free(&message);
    return status;
}

static tc_status keep_message(void *kept, int64_t slot, tc_bytes message)
{
    (void)slot;
    tc_buf_put(kept, message);
    return tc_buf_status(kept);
}

tc_status tc_cohort_stream_get(tc_stream *stream, int64_t slot, size_t max_bytes, tc_buf *message)
{
    return tc_cohort_stream_read(stream, (tc_range){slot, slot + 1}, max_bytes, keep_message,
                                 message);
}

tc_status tc_cohort_stream_last(tc_stream *stream, int64_t *slot)
{
    int64_t from_ns, to_ns;
    TC_TRY(tc_stream_extent(stream, &from_ns, &to_ns));
    *slot = from_ns < to_ns && to_ns > 0 ? (to_ns - 1) / SLOT_NS : -1;
    return TC_OK;
}
