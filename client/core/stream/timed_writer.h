/* timed_writer: what a writer whose grant starts at a time can check and change, and what others
 * can still believe.
 *
 * It holds no generation secret. It has nodes of both trees from its time on, so there it can make
 * and check the MAC of a tagged run. Its grant starts a generation, and from that one on it also
 * has the multipliers of the writers' tag. Those serve for any window, so other writers do not
 * believe sums of such generations before its time, and add up records instead. fence.h guards the
 * rest. */
#ifndef TC_CLIENT_CORE_STREAM_TIMED_WRITER_H
#define TC_CLIENT_CORE_STREAM_TIMED_WRITER_H

#include "client/core/stream/state.h"

/* The first window of a series that lies wholly at or after a time. */
int64_t tc_timed_first_window(const tc_stream_config *config, uint32_t series, int64_t from_ns);

/* TC_TIME_MIN unless the holder is a timed writer. */
static inline int64_t tc_timed_start(const tc_definition *definition)
{
    return definition->timed_grant != NULL ? definition->timed_grant->times.from : TC_TIME_MIN;
}

/* TC_ERR_DENIED for a change before that. */
TC_MUST_CHECK tc_status tc_timed_check_change(const tc_state *state, int64_t time_ns);

/* The time from which the holder can build on every record. */
int64_t tc_timed_maintained_from(const tc_state *state);

/* What the holder can check of a record. These are in rising order. */
typedef enum {
    TC_CHECKS_AS_READER,
    TC_CHECKS_MAC,
    TC_CHECKS_WRITERS_TAG
} tc_checks;

tc_checks tc_timed_checks(const tc_definition *definition, uint32_t series, const tc_run *run,
                          int64_t window);

/* Whether a timed writer other than the holder could forge the writers' tag there. */
bool tc_timed_could_forge(const tc_definition *definition, uint32_t series, const tc_run *run,
                          int64_t window);

/* The first window after this one at which those two can change; else TC_MAX_WINDOW. */
int64_t tc_timed_next_border(const tc_definition *definition, uint32_t series, int64_t window);

#endif
