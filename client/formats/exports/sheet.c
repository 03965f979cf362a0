#include "client/formats/exports/sheet.h"

#include "base/civil.h"
#include "base/number.h"
#include "base/text_cursor.h"
#include "client/formats/exports/xml.h"

#include <stdio.h>

enum {
    MAX_ROWS = 1 << 24, /* sixteen times Excel's */
    MAX_COLUMNS = 16384,
    MS_PER_DAY = 86400000
};

typedef struct {
    tc_xml xml;
    const tc_workbook *book;
    tc_transcript *transcript;
    uint64_t most_rows;
    size_t rows, cells; /* that have been written */
    size_t column;      /* of the current cell, from 1 */
    char type[12];
    uint8_t shown;
    bool has_formula, has_value;
    tc_buf value;
} sheet_walk;

static tc_status start_row(sheet_walk *w, const char *reference)
{
    size_t row = reference[0] != '\0' ? tc_workbook_index(reference) : w->rows + 1;
    if (row <= w->rows || row > MAX_ROWS) {
        return TC_FAIL(TC_ERR_INVALID, "row '%.20s' is out of order, or past %d", reference,
                       MAX_ROWS);
    }
    for (; w->rows + 1 < row; w->rows++) {
        TC_TRY(tc_transcript_end_row(w->transcript));
    }
    w->cells = w->column = 0;
    return TC_OK;
}

static tc_status start_cell(sheet_walk *w, const char **attributes)
{
    const char *reference = tc_xml_attribute(attributes, "r");
    size_t column = 0, style = tc_workbook_index(tc_xml_attribute(attributes, "s"));
    for (const char *at = reference; tc_is_letter(*at) && column <= MAX_COLUMNS; at++) {
        column = column * 26 + (size_t)((*at | 0x20) - 'a' + 1);
    }
    column = column > 0 ? column : w->column + 1;
    if (column <= w->column || column > MAX_COLUMNS) {
        return TC_FAIL(TC_ERR_INVALID, "cell '%.20s' is out of order, or past column %d", reference,
                       MAX_COLUMNS);
    }
    w->column = column;
    style = style == SIZE_MAX ? 0 : style;
    w->shown = style < w->book->styles.count ? w->book->styles.items[style] : 0;
    snprintf(w->type, sizeof w->type, "%s", tc_xml_attribute(attributes, "t"));
    w->value.len = 0;
    w->has_formula = w->has_value = false;
    return TC_OK;
}

static tc_status start(tc_xml *xml, const char *name, const char **attributes)
{
    sheet_walk *w = (sheet_walk *)xml;
    return xml->depth == 3 && strcmp(name, "row") == 0
               ? start_row(w, tc_xml_attribute(attributes, "r"))
           : xml->depth == 4 && strcmp(name, "c") == 0 ? start_cell(w, attributes)
                                                       : TC_OK;
}

/* Days count from 1899-12-30, but before March 1900 from a day later: Excel has a 29 February
 * there. */
static void put_time(const sheet_walk *w, double days)
{
    int64_t all_ms = llround(days * MS_PER_DAY), day = all_ms / MS_PER_DAY,
            ms = all_ms % MS_PER_DAY;
    bool is_clock = w->shown == TC_SHOWS_CLOCK && day < 366;
    char text[TC_TEXT_BYTES];
    int len = 0;
    if (is_clock) {
        ms = all_ms;
    } else {
        tc_date date =
            tc_civil_date(day + (w->book->counts_from_1904
                                     ? tc_civil_days((tc_date){1904, 1, 1})
                                     : tc_civil_days((tc_date){1899, 12, 30}) + (day < 61)));
        len = snprintf(text, sizeof text, "%04d-%02d-%02d", (int)date.year, date.month, date.day);
    }
    if (ms != 0 || is_clock) {
        len += snprintf(text + len, sizeof text - (size_t)len, "%s%02d:%02d:%02d.%03d",
                        is_clock ? "" : " ", (int)(ms / 3600000), (int)(ms / 60000 % 60),
                        (int)(ms / 1000 % 60), (int)(ms % 1000));
        len -= ms % 1000 == 0 ? (int)strlen(".000") : 0;
    }
    tc_transcript_text(w->transcript, tc_bytes_at(text, (size_t)len));
}

static tc_status put_shared_text(sheet_walk *w)
{
    const tc_workbook *book = w->book;
    size_t index = tc_workbook_index(tc_buf_text(&w->value));
    if (index >= book->text_ends.count) {
        return TC_FAIL(TC_ERR_INVALID, "a cell names a text that the workbook lacks");
    }
    size_t from = index > 0 ? book->text_ends.items[index - 1] : 0,
           to = book->text_ends.items[index];
    tc_transcript_text(w->transcript, from < to ? tc_bytes_at(book->texts.data + from, to - from)
                                                : tc_bytes_text(""));
    return TC_OK;
}

static tc_status end_cell(sheet_walk *w)
{
    const double last_day = 2958466; /* 9999-12-31 */
    tc_bytes type = tc_bytes_text(w->type), text = tc_buf_view(&w->value);
    tc_value number;
    TC_TRY(tc_buf_status(&w->value));
    if (w->transcript->text.len > TC_MAX_LINE_BYTES) {
        return TC_FAIL(TC_ERR_INVALID, "a row is longer than %zu bytes", TC_MAX_LINE_BYTES);
    }
    if (w->has_formula && text.len == 0 && !(w->has_value && tc_text_is(type, "str"))) {
        return TC_FAIL(TC_ERR_INVALID,
                       "a formula in row %zu has no stored result; open the file in a spreadsheet, "
                       "and save it",
                       w->rows + 1);
    }
    if (text.len == 0 || tc_text_is(type, "e")) {
        return TC_OK;
    }
    for (; ++w->cells < w->column;) {
        tc_transcript_text(w->transcript, tc_bytes_text(""));
    }
    if (tc_text_is(type, "s")) {
        return put_shared_text(w);
    }
    if (!tc_text_is_among(type, "|n|b") || !tc_number_parse(text, '.', &number)) {
        tc_transcript_text(w->transcript, text);
    } else if (w->shown != 0 && tc_value_to_double(number) >= 0 &&
               tc_value_to_double(number) < last_day) {
        put_time(w, tc_value_to_double(number));
    } else {
        tc_transcript_number(w->transcript, text);
    }
    return TC_OK;
}

static tc_status end(tc_xml *xml, const char *name, tc_bytes text)
{
    sheet_walk *w = (sheet_walk *)xml;
    if (xml->depth == 3 && strcmp(name, "row") == 0) {
        xml->is_done = ++w->rows >= w->most_rows;
        return tc_transcript_end_row(w->transcript);
    }
    if (xml->depth > 4 && (strcmp(name, "v") == 0 || strcmp(name, "t") == 0) &&
        w->value.len <= TC_MAX_LINE_BYTES) {
        tc_buf_put(&w->value, text);
        w->has_value = true;
    }
    w->has_formula |= xml->depth == 5 && strcmp(name, "f") == 0;
    return xml->depth == 4 && strcmp(name, "c") == 0 ? end_cell(w) : TC_OK;
}

tc_status tc_sheet_transcribe(const tc_workbook *book, size_t sheet, uint64_t most_rows,
                              tc_transcript *transcript)
{
    sheet_walk w = {{start, .end = end}, book, transcript, .most_rows = most_rows};
    tc_input part;
    tc_status status =
        tc_zip_take(book->zip, book->sheets.items[sheet].member, UINT64_MAX, NULL, &part);
    TC_THEN(status, tc_xml_walk(&part, &w.xml));
    tc_input_close(&part);
    tc_buf_free(&w.value);
    return status;
}
