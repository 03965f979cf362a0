/* json_records: finds where a JSON file has its records, and in what shape. A path is the keys that
 * lead there, with dots between them. Arrays add nothing to it, and that of the top is a dot. */
#ifndef TC_CLIENT_FORMATS_EXPORTS_JSON_RECORDS_H
#define TC_CLIENT_FORMATS_EXPORTS_JSON_RECORDS_H

#include "client/formats/rows.h"

typedef enum {
    TC_JSON_OBJECTS, /* [{"time": T, "v": 1}], or such objects one after another */
    TC_JSON_TUPLES,  /* [[T, 1]] */
    TC_JSON_BY_TIME, /* {T: 1}, or {T: {"v": 1}} */
    TC_JSON_COLUMNS  /* {"time": [T], "v": [1]} */
} tc_json_shape;

typedef struct {
    tc_json_shape shape;
    tc_buf path; /* as a walk has it */
    bool is_one_document;
} tc_json_records;

/* Takes the options' path, or else the only place whose records have times. Free the path whatever
 * this returns. */
TC_MUST_CHECK tc_status tc_json_records_find(tc_input *input, const tc_read_options *options,
                                             tc_json_records *records);

#endif
