/* csv_layout: works out how a CSV file is to be read, from its first rows and the options. */
#ifndef TC_CLIENT_FORMATS_CSV_LAYOUT_H
#define TC_CLIENT_FORMATS_CSV_LAYOUT_H

#include "client/formats/csv_header.h"
#include "client/formats/csv_time.h"
#include "client/formats/rows.h"

typedef enum {
    TC_ROLE_VALUE,
    TC_ROLE_TIME,
    TC_ROLE_TAG,
    TC_ROLE_TEXT,
    TC_ROLE_SKIPPED
} tc_column_role;

typedef struct {
    tc_csv_header header;
    tc_map names; /* one for each cell of a row, all distinct */
    tc_column_role *roles;
    tc_csv_time time;
    tc_map units; /* a text for each name, from it or from the line under it; most are empty */
    uint64_t names_hash;   /* of the header's cells, by which to know it if it comes again */
    tc_buf notes;          /* as a sink's */
    tc_buf repeats_advice; /* why the first rows repeat their times, where that can be told */
    bool has_numbers;      /* beside its times, in the first rows */
    bool names_offset;     /* the header says at which offset the times are */
    int32_t offset_s;
    const char *named_zone; /* what a short name there stands for, or NULL */
} tc_csv_layout;

TC_MUST_CHECK tc_status tc_csv_layout_find(tc_input *input, const tc_read_options *options,
                                           tc_csv_layout *layout);
void tc_csv_layout_free(tc_csv_layout *layout);

/* Starts a reader, zeroed or used, so that its next record is the first row. */
TC_MUST_CHECK tc_status tc_csv_layout_start(const tc_csv_layout *layout, tc_input *input,
                                            tc_csv *csv);

uint64_t tc_csv_layout_hash(const tc_csv *csv);

#endif
