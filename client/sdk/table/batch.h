/* batch: does one thing to many streams, a container at a time, and follows those that move
 * meanwhile. */
#ifndef TC_CLIENT_SDK_TABLE_BATCH_H
#define TC_CLIENT_SDK_TABLE_BATCH_H

#include "client/sdk/change/change.h"
#include "client/sdk/session/outcomes.h"
#include "client/sdk/table/erasure.h"

/* The streams of a call that lie in one container, and have no outcome yet. */
typedef struct {
    tc_stream *container;
    TC_VEC(tc_contained_stream) streams;
    TC_VEC(size_t) indices; /* in the outcomes */
} tc_batch_group;

typedef struct {
    tc_client *client;
    tc_outcomes *outcomes;
    TC_VEC(tc_batch_group) groups;
} tc_batch_round;

/* Sets outcomes. It is called again for the streams that it gives none, or TC_ERR_CONFLICT or
 * TC_ERR_NOT_FOUND, once those have been found again. A failure that it returns ends the call. */
typedef tc_status tc_batch_step(void *context, tc_batch_round *round);

/* With a visitor as for the public functions. */
TC_MUST_CHECK tc_status tc_batch_run(tc_stream *const *streams, size_t count, tc_batch_step *step,
                                     void *step_context, tc_outcome_visitor *visit, void *context);

/* The same for outcomes of which some may be known. */
TC_MUST_CHECK tc_status tc_batch_continue(tc_outcomes *outcomes, tc_batch_step *step,
                                          void *context);

/* Gives all of a group's streams one outcome. A table's failure gets each one's name. */
void tc_batch_group_set(tc_batch_round *round, const tc_batch_group *group, tc_status status);

/* For work that is one call for each container. */
TC_MUST_CHECK tc_status tc_batch_run_each(tc_stream *const *streams, size_t count,
                                          tc_status (*work)(void *context,
                                                            const tc_batch_group *group),
                                          void *work_context, tc_outcome_visitor *visit,
                                          void *context);

#endif
