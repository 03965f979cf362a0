/* file_format: tells a file's format from its first bytes. */
#ifndef TC_CLIENT_FORMATS_EXPORTS_FILE_FORMAT_H
#define TC_CLIENT_FORMATS_EXPORTS_FILE_FORMAT_H

#include "client/formats/input.h"

/* The first are in the order of the choices of --format. */
typedef enum {
    TC_FORMAT_DETECT,
    TC_FORMAT_CSV,
    TC_FORMAT_LINE,
    TC_FORMAT_JSON,
    TC_FORMAT_ZIP,
    TC_FORMAT_XLSX,
    TC_FORMAT_APPLE_HEALTH,
    TC_FORMAT_GREEN_BUTTON,
    TC_FORMAT_NEM12,
    TC_FORMAT_INFLUX_DUMP,
    TC_FORMAT_ANNOTATED_CSV,
    TC_FORMAT_PROMETHEUS
} tc_file_format;

const char *tc_file_format_name(tc_file_format format);

static inline bool tc_file_format_is_table(tc_file_format format)
{
    return format == TC_FORMAT_CSV || format == TC_FORMAT_JSON || format == TC_FORMAT_XLSX;
}

/* For an input that has been rewound. A workbook is a zip, and any other text is CSV.
 * TC_ERR_INVALID, with what to do, for a format that is not read. */
TC_MUST_CHECK tc_status tc_file_format_detect(tc_input *input, tc_file_format *format);

#endif
