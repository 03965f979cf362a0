/* policy: how long a stream keeps its points, its windows and its views. */
#ifndef TC_CLIENT_CORE_WRITE_POLICY_H
#define TC_CLIENT_CORE_WRITE_POLICY_H

#include "client/core/stream/stream_config.h"

enum {
    TC_KEPT_KINDS = 3
};

/* For each kind, a length; "" or "forever"; or NULL to leave it as it is. */
typedef struct {
    const char *lengths[TC_KEPT_KINDS];
} tc_policy_change;

/* Applies it. What is left at "for ever" goes with the next coarser kind. TC_ERR_INVALID if a finer
 * kind would outlast a coarser one, unless the kinds that are left may `yield`. */
TC_MUST_CHECK tc_status tc_policy_apply(const tc_policy_change *change, bool yield,
                                        tc_stream_config *config, bool *changed);

/* Whether it could be applied to any stream. */
TC_MUST_CHECK tc_status tc_policy_check(const tc_policy_change *change);

#endif
