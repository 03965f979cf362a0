/* dump_data: writes one set of a dump: its description, its points, and the records of its decayed
 * time. */
#ifndef TC_CLIENT_SDK_DUMP_DUMP_DATA_H
#define TC_CLIENT_SDK_DUMP_DUMP_DATA_H

#include "client/sdk/dump/dump_file.h"
#include "client/sdk/dump/dump_set.h"
#include "client/sdk/dump/transfer.h"

/* The streams lie in one container. `share` is the part of the whole dump that they are. */
TC_MUST_CHECK tc_status tc_dump_data_write(tc_transfer *transfer, tc_dump_file *file,
                                           tc_stream *container, const tc_dumped_stream *streams,
                                           size_t count, const double share[2]);

#endif
