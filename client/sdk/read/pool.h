/* pool: joins the cells of a result, over streams or over buckets. */
#ifndef TC_CLIENT_SDK_READ_POOL_H
#define TC_CLIENT_SDK_READ_POOL_H

#include "client/sdk/read/result.h"

/* Leaves one block, or one for each value of the query's label. */
TC_MUST_CHECK tc_status tc_result_pool_streams(tc_result *result, const tc_query *query,
                                               uint32_t parts);

/* Leaves a block with one bucket for each part of the query's profile. */
TC_MUST_CHECK tc_status tc_result_pool_buckets(tc_result_block *block, const tc_query *query,
                                               uint32_t parts);

#endif
