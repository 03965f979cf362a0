/* parts: chooses the members of a zip and the sheets of a workbook to read.
 *
 * Without patterns those are the ones that hold readings, if there is just one or they all have the
 * same columns. Otherwise the user has to choose. */
#include "base/checksum.h"
#include "client/formats/exports/reading.h"
#include "client/formats/exports/sheet.h"

#include <fnmatch.h>

enum {
    PROBED_BYTES = 256 << 10,
    MOST_NAMED = 12
};

/* Parts that have the same look can go into one stream. */
enum {
    NO_READINGS = 0,
    HEALTH_EXPORT = 1, /* which stands for its whole zip */
    NOT_PROBED = 2
};

typedef struct choice {
    tc_reading *reading;
    const char *file, *noun; /* the second is also the flag's name */
    const tc_map *names;
    const tc_names *patterns;
    uint64_t *looks; /* for each part; at first NO_READINGS or NOT_PROBED */
    tc_status (*probe)(struct choice *c, size_t part, uint64_t *look);
    tc_status (*read)(struct choice *c, size_t part);
    tc_zip *zip;
    tc_workbook *book;
    size_t depth;
} choice;

static const char *list_parts(const choice *c, const uint64_t *looks, tc_buf *list)
{
    size_t count = 0;
    for (size_t i = 0; i < c->names->keys.count; i++) {
        if ((looks == NULL || looks[i] != NO_READINGS) && c->names->keys.items[i].len > 0 &&
            count++ < MOST_NAMED) {
            tc_buf_printf(list, "%s'%.60s'", count > 1 ? ", " : "", tc_map_text(c->names, i));
        }
    }
    if (count > MOST_NAMED) {
        tc_buf_printf(list, " and %zu more", count - MOST_NAMED);
    }
    return count > 0 ? tc_buf_text(list) : "nothing";
}

static bool matches(const char *pattern, const char *name)
{
    const char *slash = strrchr(name, '/');
    return strcasecmp(pattern, name) == 0 || fnmatch(pattern, name, FNM_CASEFOLD) == 0 ||
           (slash != NULL && fnmatch(pattern, slash + 1, FNM_CASEFOLD) == 0);
}

static tc_status choose_by_patterns(const choice *c, bool *chosen, tc_buf *list)
{
    TC_EACH (pattern, c->patterns) {
        bool any = false;
        for (size_t i = 0; i < c->names->keys.count; i++) {
            bool is_match =
                c->looks[i] != NO_READINGS && matches(*pattern, tc_map_text(c->names, i));
            chosen[i] |= is_match;
            any |= is_match;
        }
        if (!any) {
            return TC_FAIL(TC_ERR_INVALID, "%s has no %s '%.80s', but %s", c->file, c->noun,
                           *pattern, list_parts(c, c->looks, list));
        }
    }
    return TC_OK;
}

static tc_status choose_by_looks(choice *c, bool *chosen, tc_buf *list)
{
    size_t count = c->names->keys.count, candidates = 0, found = 0;
    uint64_t look = NO_READINGS;
    bool differ = false;
    for (size_t i = 0; i < count; i++) {
        candidates += c->looks[i] != NO_READINGS;
    }
    for (size_t i = 0; i < count && look != HEALTH_EXPORT; i++) {
        TC_TRY(c->looks[i] != NO_READINGS && candidates > 1 ? c->probe(c, i, &c->looks[i]) : TC_OK);
        differ |= c->looks[i] != NO_READINGS && look != NO_READINGS && c->looks[i] != look;
        look = c->looks[i] != NO_READINGS ? c->looks[i] : look;
    }
    if (look == NO_READINGS) {
        return TC_FAIL(TC_ERR_INVALID,
                       "%s has no %s with times and numbers, but %s; --%s NAME would say what is "
                       "wrong with one",
                       c->file, c->noun, list_parts(c, NULL, list), c->noun);
    }
    if (differ && look != HEALTH_EXPORT) {
        return TC_FAIL(TC_ERR_INVALID,
                       "%s has %ss with different readings: %s; import each to a stream of its own "
                       "with --%s %sNAME",
                       c->file, c->noun, list_parts(c, c->looks, list), c->noun,
                       c->depth > 1 ? "INNER.zip/" : "");
    }
    for (size_t i = 0; i < count; i++) {
        chosen[i] = c->looks[i] == look;
        c->looks[i] = chosen[i] ? look : NO_READINGS;
        found += chosen[i];
    }
    if (candidates > 1) {
        TC_NOTE(&c->reading->sink->notes, "read %zu of the %zu %ss of %s: %s", found, candidates,
                c->noun, c->file, list_parts(c, c->looks, list));
    }
    return TC_OK;
}

static tc_status read_chosen(choice *c)
{
    bool *chosen;
    tc_buf list = {0};
    TC_TRY(TC_NEW(chosen, c->names->keys.count));
    tc_status status = c->patterns->count > 0 ? choose_by_patterns(c, chosen, &list)
                                              : choose_by_looks(c, chosen, &list);
    for (size_t i = 0; i < c->names->keys.count; i++) {
        TC_THEN(status, chosen[i] ? c->read(c, i) : TC_OK);
    }
    tc_buf_free(&list);
    free(chosen);
    return status;
}

/* Any failure after the time was found is one that the user has to hear of. */
static uint64_t look_of_table(const choice *c, tc_input *table)
{
    tc_csv_layout layout;
    bool is_sound = tc_csv_layout_find(table, c->reading->options, &layout) == TC_OK;
    uint64_t look = layout.time.count > 0 && (layout.has_numbers || !is_sound)
                        ? layout.names_hash | (uint64_t)1 << 63
                        : NO_READINGS;
    tc_csv_layout_free(&layout);
    return look;
}

/* ---- Sheets ---- */

/* Probes the sheet, or without `look` reads it. */
static tc_status take_sheet(choice *c, size_t sheet, uint64_t *look)
{
    tc_transcript transcript = {c->zip->input, .decimal_mark = c->reading->options->decimal_mark};
    tc_input table = {0};
    tc_buf name = {0};
    tc_buf_printf(&name, "%s, sheet '%.80s'", c->file, tc_map_text(c->names, sheet));
    tc_status status = tc_sheet_transcribe(
        c->book, sheet, look != NULL ? 2 * TC_CSV_SAMPLE_ROWS : UINT64_MAX, &transcript);
    TC_THEN(status, tc_transcript_open(&transcript, NULL, tc_buf_text(&name), &table));
    if (look != NULL && (status == TC_OK || status == TC_ERR_INVALID)) {
        *look = status == TC_OK ? look_of_table(c, &table) : *look + sheet;
        status = TC_OK;
    } else {
        TC_THEN(status, tc_reading_take_sheet(c->reading, &transcript, &table));
    }
    tc_input_close(&table);
    tc_transcript_free(&transcript);
    tc_buf_free(&name);
    return status;
}

static tc_status read_sheet(choice *c, size_t sheet)
{
    return take_sheet(c, sheet, NULL);
}

static tc_status read_workbook(tc_reading *reading, tc_zip *zip)
{
    tc_workbook book;
    choice c = {reading, zip->input->name, "sheet",    &book.names, &reading->sheets,
                NULL,    take_sheet,       read_sheet, zip,         .book = &book};
    tc_status status = tc_workbook_open(zip, &book);
    TC_THEN(status, TC_NEW(c.looks, book.sheets.count));
    for (size_t i = 0; status == TC_OK && i < book.sheets.count; i++) {
        const tc_sheet *sheet = &book.sheets.items[i];
        c.looks[i] =
            sheet->member != TC_MAP_MISSING && (!sheet->is_hidden || reading->sheets.count > 0)
                ? NOT_PROBED
                : NO_READINGS;
    }
    TC_THEN(status, read_chosen(&c));
    free(c.looks);
    tc_workbook_free(&book);
    return status;
}

/* ---- Members ---- */

/* The start of a member in gzip cannot be opened, and so counts as having readings. */
static tc_status probe_member(choice *c, size_t member, uint64_t *look)
{
    tc_input start;
    tc_file_format format = TC_FORMAT_DETECT;
    tc_status status = tc_zip_take(c->zip, member, PROBED_BYTES, c->reading->encoding, &start);
    if (status == TC_OK) {
        *look = tc_file_format_detect(&start, &format) != TC_OK ? NO_READINGS
                : format == TC_FORMAT_APPLE_HEALTH              ? HEALTH_EXPORT
                : format == TC_FORMAT_CSV                       ? look_of_table(c, &start)
                : format == TC_FORMAT_JSON || format == TC_FORMAT_ZIP
                    ? tc_checksum(c->names->keys.items[member]) | 2
                    : *look + format;
    }
    tc_input_close(&start);
    return status == TC_ERR_INVALID ? tc_input_expand(c->zip->input, 0) : status;
}

static tc_status read_member(choice *c, size_t member)
{
    tc_input input;
    tc_status status = tc_zip_take(c->zip, member, UINT64_MAX, c->reading->encoding, &input);
    TC_THEN(status, tc_reading_take(c->reading, &input, c->depth));
    tc_input_close(&input);
    return status;
}

/* macOS adds a hidden file for each member. */
static bool is_hidden(const char *name)
{
    const char *slash = strrchr(name, '/');
    return name[0] == '\0' || (slash != NULL ? slash[1] : name[0]) == '.' ||
           strncmp(name, "__MACOSX/", strlen("__MACOSX/")) == 0;
}

/* A pattern such as a.zip/b.csv has a part for each zip. */
static tc_status patterns_at(const tc_names *given, size_t depth, tc_arena *texts,
                             tc_names *patterns)
{
    TC_EACH (each, given) {
        const char *joint = strcasestr(*each, ".zip/");
        size_t outer_len = joint != NULL ? (size_t)(joint - *each) + strlen(".zip") : strlen(*each);
        tc_bytes part = depth == 1 ? tc_bytes_at(*each, outer_len)
                                   : tc_bytes_text(joint != NULL ? *each + outer_len + 1 : "");
        TC_TRY(tc_arena_keep(texts, &part));
        TC_TRY(part.len > 0 || depth == 1 ? TC_PUSH(patterns, (const char *)part.data) : TC_OK);
    }
    return TC_OK;
}

static tc_status read_members(tc_reading *reading, tc_zip *zip, size_t depth)
{
    static const char *const others[][2] = {{"content.xml", "an OpenDocument file"},
                                            {"xl/workbook.bin", "a binary workbook, .xlsb"},
                                            {"Index/Document.iwa", "a file of Apple's Numbers"}};

    for (size_t i = 0; i < TC_COUNT(others); i++) {
        if (tc_zip_find(zip, others[i][0]) != TC_MAP_MISSING) {
            return TC_FAIL(TC_ERR_INVALID, "%s is %s, which is not read; save it as .xlsx or CSV",
                           zip->input->name, others[i][1]);
        }
    }
    tc_names patterns = {0};
    tc_arena texts = {0};
    choice c = {reading, zip->input->name, "member",    &zip->names, &patterns,
                NULL,    probe_member,     read_member, zip,         .depth = depth};
    tc_status status = patterns_at(&reading->members, depth, &texts, &patterns);
    TC_THEN(status, TC_NEW(c.looks, zip->names.keys.count));
    for (size_t i = 0; status == TC_OK && i < zip->names.keys.count; i++) {
        c.looks[i] = is_hidden(tc_map_text(&zip->names, i)) ? NO_READINGS : NOT_PROBED;
    }
    TC_THEN(status, read_chosen(&c));
    free(c.looks);
    TC_VEC_FREE(&patterns);
    tc_arena_free(&texts);
    return status;
}

tc_status tc_reading_take_zip(tc_reading *reading, tc_input *input, size_t depth)
{
    tc_zip zip;
    tc_status status = tc_zip_open(input, &zip);
    TC_THEN(status, tc_zip_find(&zip, TC_WORKBOOK_PART) != TC_MAP_MISSING
                        ? read_workbook(reading, &zip)
                        : read_members(reading, &zip, depth));
    tc_zip_close(&zip);
    return status;
}
