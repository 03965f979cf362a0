/* granting: adds a grant to a stream config. It does no I/O. */
#ifndef TC_CLIENT_CORE_WRITE_GRANTING_H
#define TC_CLIENT_CORE_WRITE_GRANTING_H

#include "client/core/stream/resident.h"

/* A grant as its owner asks for it. It borrows all that it points to. */
typedef struct {
    tc_public_key reader;
    tc_grant_kind kind;
    tc_range times;
    const char *texts[2];  /* in place of the two ends */
    const tc_zone *zone;   /* of those; NULL for the stream's */
    bool rounds_inward[2]; /* an end that is no border; otherwise that is refused */
    tc_period resolution;
    uint32_t parts; /* zero for those of a mean */
    const char *const *columns;
    size_t column_count;
    int64_t expiry_s;        /* 0 for none */
    const char *expiry_text; /* in its place, in the zone of the other texts */
    bool is_private, is_device;
} tc_grant_request;

/* Gives the terms, and sets `changed` unless they were in force. The stream config may come to
 * borrow from the arena. A range grant needs no state. */
TC_MUST_CHECK tc_status tc_granting_add(const tc_grant_request *grant, const tc_state *state,
                                        tc_arena *arena, tc_stream_config *config,
                                        tc_grant_terms *terms, bool *changed);

/* Gives the expiry, reading a text in `zone` unless the grant has one. TC_ERR_INVALID if it is
 * past. */
TC_MUST_CHECK tc_status tc_granting_expiry(const tc_grant_request *grant, const tc_zone *zone,
                                           int64_t *expiry_s);

#endif
