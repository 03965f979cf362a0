/* hand_over: does what a stream's timed writers cannot: it closes a tail from before their time,
 * and tags the runs that lack the writers' tag. */
#ifndef TC_CLIENT_SDK_OWNER_HAND_OVER_H
#define TC_CLIENT_SDK_OWNER_HAND_OVER_H

#include "client/sdk/session/stream.h"

/* Does nothing to a stream that has no timed writer. */
TC_MUST_CHECK tc_status tc_hand_over(tc_stream *stream);

#endif
