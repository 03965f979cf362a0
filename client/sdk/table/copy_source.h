/* copy_source: one container that a copy (copy.h) reads from. */
#ifndef TC_CLIENT_SDK_TABLE_COPY_SOURCE_H
#define TC_CLIENT_SDK_TABLE_COPY_SOURCE_H

#include "client/core/read/fetch.h"
#include "client/sdk/table/copy.h"

/* Embed it, and set its job before each run. */
typedef struct {
    tc_job job;
    const tc_copy *copy;
    const tc_copied_stream *streams;
    size_t count;
    /* As it was when the copy began. Its leaving streams have not changed since. */
    tc_state *state;
    tc_column_set columns;
} tc_copy_source;

typedef TC_VEC(tc_copy_source) tc_copy_sources;

/* Both fail with TC_ERR_CONFLICT unless all the streams are still leaving: by the containers'
 * handles, and by the job's state. Free the list whatever this returns. */
TC_MUST_CHECK tc_status tc_copy_sources_list(const tc_copy *copy, tc_copy_sources *sources);
TC_MUST_CHECK tc_status tc_copy_source_select(const tc_copy_source *source,
                                              tc_selection *selection);

void tc_copy_sources_free(tc_copy_sources *sources);

#endif
