/* remember: stores a verified state in the home: first its definition, then its anchor. */
#ifndef TC_CLIENT_SDK_SESSION_REMEMBER_H
#define TC_CLIENT_SDK_SESSION_REMEMBER_H

#include "client/sdk/session/stream.h"

/* TC_ERR_VERIFY if the home knows something against the state. `known` is the anchor that it had.
 */
TC_MUST_CHECK tc_status tc_stream_remember(tc_stream *stream, const tc_state *state,
                                           tc_anchor *known);

#endif
