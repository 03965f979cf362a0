/* parts: the messages that several methods share, to and from protobuf-c's structs. */
#ifndef TC_PROTO_API_PARTS_H
#define TC_PROTO_API_PARTS_H

#include "proto/api/api.h"
#include "proto/rpc/message.h"
#include "proto/timecrypt/v1/timecrypt.pb-c.h"

#define PB(name) Timecrypt__V1__##name
#define TYPE(name) (&timecrypt__v1__##name##__descriptor)

/* By Outcome.Code. */
static const tc_status outcome_codes[] = {
    TC_OK,         TC_ERR_INVALID,  TC_ERR_LIMIT,       TC_ERR_NOT_FOUND,
    TC_ERR_DENIED, TC_ERR_CONFLICT, TC_ERR_UNAVAILABLE, TC_ERR_NO_SPACE,
    TC_ERR_IO,     TC_ERR_FORMAT,   TC_ERR_INCOMPLETE,
};

static inline tc_status copy_exactly(ProtobufCBinaryData data, const char *what, void *to,
                                     size_t len)
{
    if (data.len != len) {
        return TC_FAIL(TC_ERR_INVALID, "%s must have %zu bytes", what, len);
    }
    memcpy(to, data.data, len);
    return TC_OK;
}

static inline tc_status stream_from_pb(ProtobufCBinaryData data, tc_stream_id *stream)
{
    return copy_exactly(data, "a stream id", stream, sizeof *stream);
}

static inline tc_status check_stream_count(size_t count)
{
    return count <= TC_MAX_STREAMS_PER_REQUEST
               ? TC_OK
               : TC_FAIL(TC_ERR_LIMIT, "a request names at most %d streams",
                         TC_MAX_STREAMS_PER_REQUEST);
}

/* Room for a repeated field: `count` pointers, each to its own message. */
static inline void *repeated(tc_arena *arena, size_t count, size_t message_bytes)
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

static inline PB(Outcome) outcome_to_pb(tc_outcome outcome)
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

static inline tc_outcome outcome_from_pb(const PB(Outcome) * pb)
{
    bool known = (size_t)pb->code < TC_COUNT(outcome_codes);
    return (tc_outcome){known ? outcome_codes[pb->code] : TC_ERR_IO, pb->message};
}

static inline PB(Span) span_to_pb(const tc_span *span)
{
    PB(Span) pb = TIMECRYPT__V1__SPAN__INIT;
    pb.series = span->track.series;
    pb.group = span->track.group;
    pb.first = span->windows.from;
    pb.end = span->windows.to;
    return pb;
}

static inline tc_span span_from_pb(const PB(Span) * pb)
{
    return pb != NULL ? (tc_span){{pb->series, pb->group}, {pb->first, pb->end}} : (tc_span){0};
}

static inline PB(Record) record_to_pb(const tc_record *record)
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

static inline tc_record record_from_pb(const PB(Record) * pb)
{
    return (tc_record){{pb->series, pb->group},
                       pb->window,
                       tc_message_view(pb->digest),
                       tc_message_view(pb->mac),
                       tc_message_view(pb->summary),
                       tc_message_view(pb->chunk),
                       pb->keep_chunk};
}

#endif
