/* influx_dump: reads what influx_inspect export writes: line protocol, with statements before it
 * and comments that name the database and the retention policy.
 *
 * A line goes to NAME[.DATABASE][.POLICY].MEASUREMENT: with the database if the dump has several,
 * and with the policy if its database has several and it is not autogen. */
#ifndef TC_CLIENT_FORMATS_EXPORTS_INFLUX_DUMP_H
#define TC_CLIENT_FORMATS_EXPORTS_INFLUX_DUMP_H

#include "client/formats/rows.h"

TC_MUST_CHECK tc_status tc_influx_dump_read(tc_input *input, const tc_read_options *options,
                                            int64_t now_ns, tc_row_sink *sink);

#endif
