/* annotated_csv: reads InfluxDB 2's CSV, to the streams that line protocol would have made.
 *
 * That is the answer to a Flux query, with or without its annotations, in which a row has one
 * field or after a pivot several; or a file for influx write, whose #datatype line says which
 * columns are the measurement, the tags and the fields. Each table may have its own header. */
#ifndef TC_CLIENT_FORMATS_EXPORTS_ANNOTATED_CSV_H
#define TC_CLIENT_FORMATS_EXPORTS_ANNOTATED_CSV_H

#include "client/formats/rows.h"

TC_MUST_CHECK tc_status tc_annotated_csv_read(tc_input *input, const tc_read_options *options,
                                              tc_row_sink *sink);

#endif
