/* message: reads one line of a live source as rows, without waiting for the next.
 *
 * It is line protocol, a JSON object, a number, or a row of CSV whose first line was its header. A
 * number or an object may follow a topic and a space, as mosquitto_sub -v prints them, and then has
 * the label `topic`. A number goes to the column `value`. */
#ifndef TC_CLIENT_FORMATS_EXPORTS_MESSAGE_H
#define TC_CLIENT_FORMATS_EXPORTS_MESSAGE_H

#include "client/formats/exports/file_format.h"
#include "client/formats/rows.h"

/* Set the first three. */
typedef struct {
    const tc_read_options *options;
    tc_file_format given_format;
    tc_row_sink *sink;
    bool has_read; /* a row or a message */
    tc_buf header, text, stream;
    tc_date_order date_order; /* as the rows so far have settled it */
    tc_known_series known;
} tc_message_reader;

/* A line without a time gets `arrival_ns`. A message of TC_ERR_INVALID names no line. */
TC_MUST_CHECK tc_status tc_message_read(tc_message_reader *reader, tc_bytes line,
                                        int64_t arrival_ns);
void tc_message_reader_free(tc_message_reader *reader);

#endif
