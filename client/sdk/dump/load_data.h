/* load_data: stores the points of one set of a dump, and then what is left of its decayed time. */
#ifndef TC_CLIENT_SDK_DUMP_LOAD_DATA_H
#define TC_CLIENT_SDK_DUMP_LOAD_DATA_H

#include "client/sdk/dump/dump_file.h"
#include "client/sdk/dump/dump_set.h"
#include "client/sdk/dump/transfer.h"

/* Set the first three. The streams of a set that has decayed stand alone. */
typedef struct {
    const tc_dump_file *file;
    const tc_dump_set *set;
    tc_stream *const *streams;
    uint64_t late_points; /* that were left out, since their time has decayed in the stream */

    tc_writer *writer; /* NULL once the points are complete */
    tc_column **columns;
    tc_columnar points;
    tc_buf text;
} tc_load_data;

/* Free it whatever this returns. */
TC_MUST_CHECK tc_status tc_load_data_start(tc_load_data *data);
void tc_load_data_free(tc_load_data *data);

/* Each durably stores a part. */
TC_MUST_CHECK tc_status tc_load_data_points(tc_load_data *data, tc_cursor *in);
TC_MUST_CHECK tc_status tc_load_data_records(tc_load_data *data, tc_cursor *in);

/* After the last. */
TC_MUST_CHECK tc_status tc_load_data_finish(tc_load_data *data);

#endif
