/* workbook: what the sheets of an .xlsx file (ECMA-376) share: their names, their texts, and which
 * styles show a number as a date. */
#ifndef TC_CLIENT_FORMATS_EXPORTS_WORKBOOK_H
#define TC_CLIENT_FORMATS_EXPORTS_WORKBOOK_H

#include "client/formats/exports/zip.h"

#define TC_WORKBOOK_PART "xl/workbook.xml"

enum {
    TC_WORKBOOK_MAX_SHEETS = 4096,
    TC_WORKBOOK_MAX_STYLES = 1 << 17,
    TC_WORKBOOK_MAX_TEXT_BYTES = 96 << 20 /* with 4 more for each text */
};

/* What a style shows of a number. These are bits. */
enum {
    TC_SHOWS_DATE = 1,
    TC_SHOWS_CLOCK = 2
};

typedef struct {
    size_t member; /* of the zip; TC_MAP_MISSING for a chart */
    bool is_hidden;
} tc_sheet;

typedef struct {
    tc_zip *zip;
    tc_map names;
    TC_VEC(tc_sheet) sheets;
    bool counts_from_1904;
    TC_VEC(uint8_t) styles;
    tc_buf texts;
    TC_VEC(uint32_t) text_ends;
} tc_workbook;

/* Free it whatever this returns. */
TC_MUST_CHECK tc_status tc_workbook_open(tc_zip *zip, tc_workbook *book);
void tc_workbook_free(tc_workbook *book);

/* The number that a text of up to nine digits spells, or else SIZE_MAX. */
size_t tc_workbook_index(const char *text);

#endif
