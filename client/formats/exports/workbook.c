#include "client/formats/exports/workbook.h"

#include "base/text_cursor.h"
#include "client/formats/exports/xml.h"

typedef struct {
    tc_xml xml;
    tc_workbook *book;
    tc_map ids; /* of the sheets' relationships, in their order */
    size_t texts_member, styles_member;
    tc_map formats;        /* the numbers of the file's own */
    TC_VEC(uint8_t) shown; /* for each of those */
    bool is_in_styles, is_in_formats, is_in_phonetics;
    tc_buf path;
} opening;

size_t tc_workbook_index(const char *text)
{
    tc_cursor in = tc_cursor_over(tc_bytes_text(text));
    int64_t index = tc_text_digits(&in, 1, 9);
    return tc_cursor_done(&in) ? (size_t)index : SIZE_MAX;
}

static tc_status start_in_book(tc_xml *xml, const char *name, const char **attributes)
{
    opening *o = (opening *)xml;
    if (strcmp(name, "workbookPr") == 0) {
        o->book->counts_from_1904 |=
            tc_text_is_among(tc_bytes_text(tc_xml_attribute(attributes, "date1904")), "1|true");
    }
    if (strcmp(name, "sheet") != 0) {
        return TC_OK;
    }
    tc_bytes title = tc_bytes_text(tc_xml_attribute(attributes, "name")),
             id = tc_bytes_text(tc_xml_attribute(attributes, "id"));
    size_t number;
    if (o->book->sheets.count == TC_WORKBOOK_MAX_SHEETS ||
        title.len + id.len > TC_ZIP_MAX_NAME_BYTES) {
        return TC_FAIL(TC_ERR_INVALID, "a workbook has at most %d sheets, with short names",
                       TC_WORKBOOK_MAX_SHEETS);
    }
    TC_TRY(tc_map_add(&o->ids, id, &number));
    if (number < o->book->sheets.count) {
        return TC_FAIL(TC_ERR_INVALID, "two sheets have the same id");
    }
    TC_TRY(tc_map_append(&o->book->names, title, &number));
    return TC_PUSH(
        &o->book->sheets,
        (tc_sheet){TC_MAP_MISSING, strstr(tc_xml_attribute(attributes, "state"), "idden") != NULL});
}

static tc_status start_in_relationships(tc_xml *xml, const char *name, const char **attributes)
{
    opening *o = (opening *)xml;
    const char *target = tc_xml_attribute(attributes, "Target"),
               *type = strrchr(tc_xml_attribute(attributes, "Type"), '/');
    size_t sheet = tc_map_find(&o->ids, tc_bytes_text(tc_xml_attribute(attributes, "Id")));
    size_t *member = strcmp(name, "Relationship") != 0 || type == NULL ? NULL
                     : strcmp(type, "/sharedStrings") == 0             ? &o->texts_member
                     : strcmp(type, "/styles") == 0                    ? &o->styles_member
                     : strcmp(type, "/worksheet") == 0 && sheet < o->book->sheets.count
                         ? &o->book->sheets.items[sheet].member
                         : NULL;
    if (member == NULL || *member != TC_MAP_MISSING) {
        return TC_OK;
    }
    o->path.len = 0;
    tc_buf_printf(&o->path, "%s%s", target[0] == '/' ? "" : "xl/", target + (target[0] == '/'));
    *member = tc_zip_find(o->book->zip, tc_buf_text(&o->path));
    return *member != TC_MAP_MISSING
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "the workbook lacks its part %.200s", target);
}

/* An m is the minute beside an hour or a second, and otherwise the month. */
static uint8_t shown_by_code(const char *code)
{
    bool has_date = false, has_clock = false, has_m = false;
    for (const char *at = code; *at != '\0' && *at != ';'; at++) {
        char letter = (char)(*at | 0x20);
        if (*at == '"' || (*at == '[' && strspn(at + 1, "hHmMsS") != strcspn(at + 1, "]"))) {
            at += strcspn(at + 1, *at == '"' ? "\"" : "]");
            at += at[1] != '\0';
        } else if (strchr("\\_*", *at) != NULL) {
            at += at[1] != '\0';
        } else if (tc_is_letter(*at)) {
            has_date |= letter == 'y' || letter == 'd';
            has_clock |= letter == 'h' || letter == 's';
            has_m |= letter == 'm';
        }
    }
    return (uint8_t)((has_date || (has_m && !has_clock) ? TC_SHOWS_DATE : 0) |
                     (has_clock ? TC_SHOWS_CLOCK : 0));
}

/* Those from 27 to 36 and from 50 to 58 are East Asian. */
static uint8_t shown_by_built_in(size_t id)
{
    bool is_clock = (id >= 18 && id <= 21) || (id >= 32 && id <= 35) || (id >= 45 && id <= 47);
    bool is_date = (id >= 14 && id <= 17) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58);
    return id == 22   ? TC_SHOWS_DATE | TC_SHOWS_CLOCK
           : is_clock ? TC_SHOWS_CLOCK
           : is_date  ? TC_SHOWS_DATE
                      : 0;
}

static tc_status start_in_styles(tc_xml *xml, const char *name, const char **attributes)
{
    opening *o = (opening *)xml;
    size_t id = tc_workbook_index(tc_xml_attribute(attributes, "numFmtId")), number;
    if (xml->depth == 2) {
        o->is_in_styles = strcmp(name, "cellXfs") == 0;
        o->is_in_formats = strcmp(name, "numFmts") == 0;
    }
    if (xml->depth != 3) {
        return TC_OK;
    }
    if (o->shown.count + o->book->styles.count == TC_WORKBOOK_MAX_STYLES) {
        return TC_FAIL(TC_ERR_INVALID, "a workbook has at most %d styles", TC_WORKBOOK_MAX_STYLES);
    }
    if (o->is_in_formats) {
        TC_TRY(tc_map_add(&o->formats, TC_BYTES_OF(id), &number));
        return number == o->shown.count
                   ? TC_PUSH(&o->shown, shown_by_code(tc_xml_attribute(attributes, "formatCode")))
                   : TC_OK;
    }
    number = tc_map_find(&o->formats, TC_BYTES_OF(id));
    return o->is_in_styles
               ? TC_PUSH(&o->book->styles,
                         number < o->shown.count ? o->shown.items[number] : shown_by_built_in(id))
               : TC_OK;
}

static tc_status start_in_texts(tc_xml *xml, const char *name, const char **attributes)
{
    (void)attributes;
    if (xml->depth == 3) {
        ((opening *)xml)->is_in_phonetics = strcmp(name, "rPh") == 0;
    }
    return TC_OK;
}

static tc_status end_in_texts(tc_xml *xml, const char *name, tc_bytes text)
{
    opening *o = (opening *)xml;
    tc_workbook *book = o->book;
    if (book->texts.len + text.len + sizeof(uint32_t) * book->text_ends.count >
        TC_WORKBOOK_MAX_TEXT_BYTES) {
        return TC_FAIL(TC_ERR_INVALID,
                       "a workbook has at most %d MiB of distinct texts; save the sheet as CSV",
                       TC_WORKBOOK_MAX_TEXT_BYTES >> 20);
    }
    if (strcmp(name, "t") == 0 && !o->is_in_phonetics) {
        tc_buf_put(&book->texts, text);
    }
    TC_TRY(tc_buf_status(&book->texts));
    return strcmp(name, "si") == 0 ? TC_PUSH(&book->text_ends, (uint32_t)book->texts.len) : TC_OK;
}

static tc_status walk_part(opening *o, size_t member, tc_xml callbacks)
{
    if (member == TC_MAP_MISSING) {
        return TC_OK;
    }
    tc_input part;
    o->xml = callbacks;
    tc_status status = tc_zip_take(o->book->zip, member, UINT64_MAX, NULL, &part);
    TC_THEN(status, tc_xml_walk(&part, &o->xml));
    tc_input_close(&part);
    return status;
}

tc_status tc_workbook_open(tc_zip *zip, tc_workbook *book)
{
    *book = (tc_workbook){.zip = zip};
    opening o = {.book = book, .texts_member = TC_MAP_MISSING, .styles_member = TC_MAP_MISSING};
    tc_status status =
        walk_part(&o, tc_zip_find(zip, TC_WORKBOOK_PART), (tc_xml){.start = start_in_book});
    TC_THEN(status, walk_part(&o, tc_zip_find(zip, "xl/_rels/workbook.xml.rels"),
                              (tc_xml){.start = start_in_relationships}));
    TC_THEN(status, walk_part(&o, o.styles_member, (tc_xml){.start = start_in_styles}));
    TC_THEN(status, walk_part(&o, o.texts_member, (tc_xml){start_in_texts, .end = end_in_texts}));
    tc_map_free(&o.ids);
    tc_map_free(&o.formats);
    TC_VEC_FREE(&o.shown);
    tc_buf_free(&o.path);
    return status;
}

void tc_workbook_free(tc_workbook *book)
{
    tc_map_free(&book->names);
    TC_VEC_FREE(&book->sheets);
    TC_VEC_FREE(&book->styles);
    tc_buf_free(&book->texts);
    TC_VEC_FREE(&book->text_ends);
}
