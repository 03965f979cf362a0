#include "client/formats/exports/file_format.h"

#include "base/text_cursor.h"
#include "client/formats/line_protocol.h"

const char *tc_file_format_name(tc_file_format format)
{
    static const char *const names[] = {"",
                                        "CSV",
                                        "line protocol",
                                        "JSON",
                                        "a zip",
                                        "a workbook",
                                        "Apple Health's export",
                                        "Green Button XML",
                                        "NEM12",
                                        "InfluxDB's dump",
                                        "InfluxDB's annotated CSV",
                                        "Prometheus's JSON"};
    return names[format];
}

#define SAVE_AS_XLSX "open it in a spreadsheet, and save it as .xlsx or CSV"
#define UNPACK "unpack it first; only zip and gzip are read as they are"
#define TO_CSV "export its readings as CSV"

static tc_status refuse_by_mark(const tc_input *input, tc_bytes head)
{
    static const struct {
        size_t at;
        const char *mark, *name, *remedy;
    } formats[] = {
        {0, "\xd0\xcf\x11\xe0", "an .xls file of Excel 97 to 2003, or a workbook with a password",
         SAVE_AS_XLSX},
        {0, "PAR1\x15", "Parquet",
         "convert it to CSV, as with: duckdb -csv -c \"FROM 'FILE.parquet'\""},
        {0, "SQLite format 3", "an SQLite database",
         "export a table as CSV, as with: sqlite3 -csv -header FILE 'SELECT * FROM TABLE'"},
        {0, "ARROW1", "Arrow or Feather", TO_CSV},
        {0, "\x89HDF", "HDF5 or NetCDF 4", TO_CSV},
        {0, "CDF\x01", "NetCDF", TO_CSV},
        {0, "CDF\x02", "NetCDF", TO_CSV},
        {0, "MATLAB 5", "a MATLAB file", TO_CSV},
        {8, ".FIT", "a FIT file", "convert it with FitCSVTool, or export it as CSV"},
        {0, "%PDF-", "a PDF", "download the readings as CSV or .xlsx instead"},
        {0, "\x16\xd1\x16\xd1", "a TSM file of InfluxDB",
         "turn its database into text with influx_inspect export"},
        {0, "TCDUMP\n", "a dump of TimeCrypt", "use timecrypt load"},
        {0, "7z\xbc\xaf", "a 7z archive", UNPACK},
        {0, "Rar!\x1a", "a RAR archive", UNPACK},
        {0,
         "\xfd"
         "7zXZ",
         "compressed with xz", UNPACK},
        {0, "\x28\xb5\x2f\xfd", "compressed with Zstandard", UNPACK},
        {4, "1AY&SY", "compressed with bzip2", UNPACK},
        {257, "ustar", "a tar archive", UNPACK}};
    bool has_nul = memchr(head.data, 0, TC_MIN(head.len, (size_t)1024)) != NULL;
    for (size_t i = 0; i < TC_COUNT(formats); i++) {
        size_t at = formats[i].at;
        if (head.len > at &&
            tc_bytes_start_with(tc_bytes_at(head.data + at, head.len - at), formats[i].mark) &&
            (at <= 4 || has_nul)) {
            return TC_FAIL(TC_ERR_INVALID, "%s is %s, which is not read; %s", input->name,
                           formats[i].name, formats[i].remedy);
        }
    }
    return has_nul ? TC_FAIL(TC_ERR_INVALID,
                             "%s is not a text file, or needs an --encoding such as UTF-16LE",
                             input->name)
                   : TC_OK;
}

static bool has(tc_bytes head, const char *text)
{
    return memmem(head.data, head.len, text, strlen(text)) != NULL;
}

static tc_bytes after_space(tc_bytes text, size_t from)
{
    while (from < text.len && text.data[from] <= ' ') {
        from++;
    }
    from = TC_MIN(from, text.len);
    return tc_bytes_at(text.data + from, text.len - from);
}

/* Some CSV files put their names in angle brackets. */
static bool is_markup(tc_bytes head)
{
    static const char *const starts[] = {"<?xml",  "<!",   "<HealthData", "<feed", "<html",
                                         "<table", "<gpx", "<meta",       "<head"};
    bool found = tc_bytes_start_with(head, "<") &&
                 has(tc_bytes_at(head.data, TC_MIN(head.len, (size_t)1024)), " xmlns");
    for (size_t i = 0; i < TC_COUNT(starts); i++) {
        found |= tc_text_starts_with(head, starts[i]);
    }
    return found;
}

static tc_status detect_markup(const tc_input *input, tc_bytes head, tc_file_format *format)
{
    static const char *const others[][3] = {
        {"<ClinicalDocument", "a clinical document",
         "if it is from Apple Health, import export.xml or the whole zip"},
        {"office:spreadsheet", "a spreadsheet in XML", SAVE_AS_XLSX},
        {"<gpx", "a GPX track",
         "convert it to CSV, as with: gpsbabel -t -i gpx -f FILE -o unicsv -F -"},
        {"<TrainingCenterDatabase", "a TCX file", TO_CSV},
        {"<table", "a web page", SAVE_AS_XLSX},
        {"<html", "a web page", "the download may have failed, or needed a login"},
        {"", "XML, but neither Apple Health's nor Green Button's", TO_CSV}};
    *format = has(head, "<HealthData")                             ? TC_FORMAT_APPLE_HEALTH
              : has(head, "naesb.org/espi") && !has(head, "<html") ? TC_FORMAT_GREEN_BUTTON
                                                                   : TC_FORMAT_DETECT;
    size_t i = 0;
    while (i + 1 < TC_COUNT(others) && !has(head, others[i][0])) {
        i++;
    }
    return *format != TC_FORMAT_DETECT ? TC_OK
                                       : TC_FAIL(TC_ERR_INVALID, "%s is %s, which is not read; %s",
                                                 input->name, others[i][1], others[i][2]);
}

/* A CSV file can start with a name in brackets. */
static bool is_json(tc_bytes head)
{
    tc_bytes rest = after_space(head, 1);
    return head.len > 0 && rest.len > 0 && rest.data[0] != 0 &&
           ((head.data[0] == '{' && strchr("\"}", rest.data[0]) != NULL) ||
            (head.data[0] == '[' &&
             (strchr("{[]\"", rest.data[0]) != NULL || tc_is_digit(rest.data[0]))));
}

static bool is_prometheus(tc_bytes head)
{
    const uint8_t *key = memmem(head.data, head.len, "\"metric\"", strlen("\"metric\""));
    tc_bytes value =
        key != NULL
            ? after_space(after_space(head, (size_t)(key - head.data) + strlen("\"metric\"")), 1)
            : (tc_bytes){0};
    return tc_bytes_start_with(value, "{") &&
           (has(head, "\"resultType\"") || has(head, "\"__name__\""));
}

/* Some retailers leave out the 100 record. */
static bool is_nem12(tc_bytes head)
{
    tc_cursor in = tc_cursor_over(head);
    tc_text_accept(&in, '"');
    return (tc_bytes_start_with(in.rest, "100") &&
            has(tc_bytes_at(head.data, TC_MIN(head.len, (size_t)14)), "NEM12")) ||
           (tc_bytes_start_with(head, "200,") &&
            has(tc_bytes_at(head.data, TC_MIN(head.len, (size_t)200)), "\n300,20"));
}

static tc_file_format detect_by_start(tc_bytes head)
{
    static const struct {
        const char *start;
        tc_file_format format;
    } starts[] = {{"# INFLUXDB EXPORT", TC_FORMAT_INFLUX_DUMP},
                  {"# DDL", TC_FORMAT_INFLUX_DUMP},
                  {"# DML", TC_FORMAT_INFLUX_DUMP},
                  {"# CONTEXT-DATABASE", TC_FORMAT_INFLUX_DUMP},
                  {"#group,", TC_FORMAT_ANNOTATED_CSV},
                  {"#group ", TC_FORMAT_ANNOTATED_CSV},
                  {"#datatype", TC_FORMAT_ANNOTATED_CSV},
                  {"#default,", TC_FORMAT_ANNOTATED_CSV},
                  {"#constant ", TC_FORMAT_ANNOTATED_CSV},
                  {",result,table,", TC_FORMAT_ANNOTATED_CSV}};
    for (size_t i = 0; i < TC_COUNT(starts); i++) {
        if (tc_bytes_start_with(head, starts[i].start)) {
            return starts[i].format;
        }
    }
    return is_json(head)    ? (is_prometheus(head) ? TC_FORMAT_PROMETHEUS : TC_FORMAT_JSON)
           : is_nem12(head) ? TC_FORMAT_NEM12
                            : TC_FORMAT_DETECT;
}

tc_status tc_file_format_detect(tc_input *input, tc_file_format *format)
{
    tc_bytes head = tc_input_ahead(input);
    *format = TC_FORMAT_ZIP;
    if (tc_bytes_start_with(head, "PK\3\4") || tc_bytes_start_with(head, "PK\5\6")) {
        return TC_OK;
    }
    TC_TRY(refuse_by_mark(input, head));
    head = after_space(head, 0);
    if (is_markup(head)) {
        return detect_markup(input, head, format);
    }
    if (tc_bytes_start_with(head, "100,NEM13")) {
        return TC_FAIL(TC_ERR_INVALID,
                       "%s is NEM13, which is not read; ask for the interval data, in NEM12",
                       input->name);
    }
    if ((*format = detect_by_start(head)) != TC_FORMAT_DETECT) {
        return TC_OK;
    }
    bool is_lines;
    size_t len = strlen(input->name);
    TC_TRY(tc_line_protocol_detect(input, &is_lines));
    *format = is_lines || (len >= 3 && strcasecmp(input->name + len - 3, ".lp") == 0)
                  ? TC_FORMAT_LINE
                  : TC_FORMAT_CSV;
    return TC_OK;
}
