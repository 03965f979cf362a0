/* sheet: writes a workbook's sheet as a transcript, row for row. Dates become text to the
 * millisecond, a formula its stored result, and an error an empty cell. */
#ifndef TC_CLIENT_FORMATS_EXPORTS_SHEET_H
#define TC_CLIENT_FORMATS_EXPORTS_SHEET_H

#include "client/formats/exports/transcript.h"
#include "client/formats/exports/workbook.h"

TC_MUST_CHECK tc_status tc_sheet_transcribe(const tc_workbook *book, size_t sheet,
                                            uint64_t most_rows, tc_transcript *transcript);

#endif
