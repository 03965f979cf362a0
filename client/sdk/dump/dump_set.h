/* dump_set: a dump's description of some streams that lay in one container, and so have the same
 * settings. Their columns are numbered through all of them. It does no I/O. */
#ifndef TC_CLIENT_SDK_DUMP_DUMP_SET_H
#define TC_CLIENT_SDK_DUMP_DUMP_SET_H

#include "client/core/write/inherit.h"
#include "client/core/write/rule.h"
#include "client/sdk/owner/options.h"

typedef struct {
    const char *name, *unit; /* a text column's name has its mark */
    bool is_boolean;
    uint32_t stream;
} tc_dumped_column;

typedef struct {
    uint32_t parts;
    tc_bounds bounds;
    TC_VEC(const char *) columns; /* none for all */
} tc_dumped_digest;

/* Zeroed, it is empty. */
typedef struct {
    tc_stream_options options; /* it owns the zone */
    tc_period keep_views;
    tc_inherited_decay decay;
    bool has_hour_view, had_devices;
    TC_VEC(const char *) names;
    TC_VEC(tc_dumped_column) columns;
    TC_VEC(tc_dumped_digest) digests;
    tc_rule_list grants; /* each as a standing grant would be */
    tc_arena arena;
} tc_dump_set;

/* One of a container's streams. */
typedef struct {
    const char *name;
    uint32_t resident;
} tc_dumped_stream;

static inline bool tc_dump_set_has_decayed(const tc_dump_set *set)
{
    return set->decay.points_ns > TC_TIME_MIN;
}

bool tc_dump_has_hour_view(const tc_state *state);

/* `has_decayed` says that the set has records and marks. */
TC_MUST_CHECK tc_status tc_dump_set_encode(const tc_state *state, const tc_dumped_stream *streams,
                                           size_t count, bool has_decayed, tc_buf *out);

/* It copies what it needs, and fails the cursor if it is malformed. Free it whatever this returns.
 */
TC_MUST_CHECK tc_status tc_dump_set_decode(tc_cursor *in, tc_dump_set *set);
void tc_dump_set_free(tc_dump_set *set);

#endif
