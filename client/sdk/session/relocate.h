/* relocate: finds again the streams whose handles point to where they no longer are. */
#ifndef TC_CLIENT_SDK_SESSION_RELOCATE_H
#define TC_CLIENT_SDK_SESSION_RELOCATE_H

#include "client/sdk/session/stream.h"

enum {
    /* How often a call follows a stream before it gives up. Each time takes a whole move. */
    TC_MAX_RELOCATIONS = 8
};

/* Whether a stream that is not found may be somewhere else. */
static inline bool tc_stream_may_move(const tc_stream *stream)
{
    return stream->follows_name || stream->is_resident;
}

/* Gives each stream its present location, or sets `is_gone`. */
TC_MUST_CHECK tc_status tc_streams_relocate(tc_stream *const *streams, size_t count);

/* After a read of one stream: whether to try it again. Otherwise `status` is final. */
bool tc_stream_follow(tc_stream *stream, unsigned *tries, tc_status *status);

#endif
