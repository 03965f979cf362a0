/* transcript: writes a table out as a transcript (csv.h), and opens that as an input. */
#ifndef TC_CLIENT_FORMATS_EXPORTS_TRANSCRIPT_H
#define TC_CLIENT_FORMATS_EXPORTS_TRANSCRIPT_H

#include "base/map.h"
#include "client/formats/csv.h"

/* The most that the names may take, if they are given last. */
#define TC_TRANSCRIPT_NAMES_BYTES ((size_t)16 << 20)

/* Set the first two. It stays in memory while it is short. */
typedef struct {
    tc_input *origin;
    char decimal_mark; /* in which to write numbers; 0 for a point */
    tc_buf text;
    bool has_file, has_typed_fraction, row_has_cell;
    int fd;
} tc_transcript;

/* Each adds a cell. A number has a point as its mark. */
void tc_transcript_text(tc_transcript *transcript, tc_bytes text);
void tc_transcript_number(tc_transcript *transcript, tc_bytes number);
TC_MUST_CHECK tc_status tc_transcript_end_row(tc_transcript *transcript);

/* The input lasts as long as the transcript. `names`, which may be NULL, become its first row. */
TC_MUST_CHECK tc_status tc_transcript_open(tc_transcript *transcript, const tc_map *names,
                                           const char *name, tc_input *input);
void tc_transcript_free(tc_transcript *transcript);

#endif
