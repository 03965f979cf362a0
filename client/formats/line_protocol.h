/* line_protocol: InfluxDB's text format, read as rows and written from points.
 *
 *   measurement[,tag=value...] field=value[,field=value...] [timestamp] */
#ifndef TC_CLIENT_FORMATS_LINE_PROTOCOL_H
#define TC_CLIENT_FORMATS_LINE_PROTOCOL_H

#include "client/formats/rows.h"

/* Whether the first line that is not empty or a comment looks like it. */
TC_MUST_CHECK tc_status tc_line_protocol_detect(tc_input *input, bool *found);

/* A line goes to the stream NAME.MEASUREMENT,key=value. One without a timestamp is at `now_ns`. */
TC_MUST_CHECK tc_status tc_line_protocol_read(tc_input *input, const tc_read_options *options,
                                              int64_t now_ns, tc_row_sink *sink);

/* The same, with what earlier inputs have taught. */
TC_MUST_CHECK tc_status tc_line_protocol_read_more(tc_input *input, const tc_read_options *options,
                                                   int64_t now_ns, tc_known_series *known,
                                                   tc_row_sink *sink);

/* Reads on from the input's place, up to a comment, which it gives. At the end its data is NULL. */
TC_MUST_CHECK tc_status tc_line_protocol_read_section(tc_input *input,
                                                      const tc_read_options *options,
                                                      int64_t now_ns, tc_row_sink *sink,
                                                      tc_bytes *comment);

/* Appends a canonical stream name as a measurement with tags; and a column as "key=". */
void tc_line_protocol_put_series(const char *stream, tc_buf *out);
void tc_line_protocol_put_key(const char *column, tc_buf *out);
void tc_line_protocol_put_string(const char *text, tc_buf *out);

#endif
