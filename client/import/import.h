/* import: loads a file into streams, through the public SDK.
 *
 * It reads and sorts the whole file, then checks it, and only then writes. So a bad file changes
 * nothing, rows may come in any order, and each window is written once. */
#ifndef TC_CLIENT_IMPORT_IMPORT_H
#define TC_CLIENT_IMPORT_IMPORT_H

#include "client/formats/exports/file_format.h"
#include "client/formats/rows.h"
#include "timecrypt.h"

typedef enum {
    TC_DUPLICATES_UNSET, /* as LAST, unless a text column tells the rows apart */
    TC_DUPLICATES_LAST,
    TC_DUPLICATES_KEEP,
    TC_DUPLICATES_ERROR,
} tc_duplicates;

typedef struct {
    const char *path;
    tc_read_options read;
    tc_file_format format;
    tc_duplicates duplicates;
    const char *zone, *window, *epoch, *encoding; /* may be NULL */
    bool no_tables;
    tc_names sheets, members;
    tc_names units;  /* each as COLUMN=UNIT */
    tc_buf *preview; /* if set, nothing is written, and this is told how the file was read */

    void (*warn)(const char *message);
    void (*progress)(const char *doing, double fraction);
} tc_import_options;

typedef struct {
    size_t streams;
    uint64_t added, changed, unchanged;
    uint64_t texts;
} tc_import_report;

TC_MUST_CHECK tc_status tc_import_run(tc_client *client, const tc_import_options *options,
                                      tc_import_report *report);

/* The unit that the options give a column, or NULL. */
const char *tc_import_given_unit(const tc_import_options *options, const char *column);

/* Those that the options give a new stream. */
TC_MUST_CHECK tc_status tc_import_stream_options(const tc_import_options *given, const char *window,
                                                 bool in_table, tc_stream_options **options);

#endif
