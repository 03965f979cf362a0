/* json_table: writes the records of a JSON file as a transcript.
 *
 * A nested key is a column such as power.grid, and an item of an array one such as phases.0. Where
 * records lie in several arrays, each also gets the strings that come before it in the objects
 * around it, or else the array's number as `group`, so that they can be told apart. */
#ifndef TC_CLIENT_FORMATS_EXPORTS_JSON_TABLE_H
#define TC_CLIENT_FORMATS_EXPORTS_JSON_TABLE_H

#include "client/formats/exports/transcript.h"
#include "client/formats/rows.h"

enum {
    TC_JSON_MAX_COLUMNS = 8192,
    TC_JSON_MAX_COLUMNAR_BYTES = 64 << 20 /* of an object that has an array for each column */
};

/* Opens the transcript, which must be zeroed, as `table`. */
TC_MUST_CHECK tc_status tc_json_table_open(tc_input *input, const tc_read_options *options,
                                           tc_transcript *transcript, tc_input *table);

#endif
