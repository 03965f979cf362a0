/* reading: reads a file of any format as rows. Its *parts* are the file itself, or the members of a
 * zip and the sheets of a workbook that were chosen (parts.c). */
#ifndef TC_CLIENT_FORMATS_EXPORTS_READING_H
#define TC_CLIENT_FORMATS_EXPORTS_READING_H

#include "client/formats/csv_layout.h"
#include "client/formats/exports/file_format.h"
#include "client/formats/exports/transcript.h"

enum {
    TC_MAX_ZIP_DEPTH = 2 /* as of a workbook in a zip */
};

typedef struct {
    tc_input label;        /* for messages; it cannot be read */
    uint64_t lines_before; /* of all the earlier parts */
} tc_file_part;

/* Set the first group. It must not move. */
typedef struct {
    const tc_read_options *options;
    tc_row_sink *sink;
    tc_file_format given_format;
    const char *encoding;     /* may be NULL */
    tc_names sheets, members; /* patterns, as the shell's; none to go by the file */

    tc_input file;
    const tc_input *current; /* the part that is being read */
    tc_file_format format;   /* of the parts */
    TC_VEC(tc_file_part) parts;
    tc_map part_names;
    uint64_t lines;
    char named_zone[TC_TEXT_BYTES]; /* such as Asia/Tokyo, if a part has one near its start */

    /* The last part, if the format is a table's. */
    tc_input *table, kept;
    tc_transcript transcript;
    tc_csv_layout layout;
} tc_reading;

/* Free the reading whatever this returns. */
TC_MUST_CHECK tc_status tc_reading_run(tc_reading *reading, const char *path);
void tc_reading_free(tc_reading *reading);

/* Numbers a line of the current part among those of all parts; and finds such a line's part. */
static inline uint64_t tc_reading_count_line(tc_reading *reading, uint64_t line)
{
    line += reading->parts.items[reading->parts.count - 1].lines_before;
    reading->lines = TC_MAX(reading->lines, line);
    return line;
}

const tc_file_part *tc_reading_find_part(const tc_reading *reading, uint64_t line);

/* For parts.c. They read an input that the caller closes, and that they may leave zeroed. */
TC_MUST_CHECK tc_status tc_reading_take(tc_reading *reading, tc_input *input, size_t depth);
TC_MUST_CHECK tc_status tc_reading_take_sheet(tc_reading *reading, tc_transcript *transcript,
                                              tc_input *table);
TC_MUST_CHECK tc_status tc_reading_take_zip(tc_reading *reading, tc_input *input, size_t depth);

#endif
