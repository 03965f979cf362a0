#include "client/formats/exports/reading.h"

#include "base/clock.h"
#include "base/zone.h"
#include "client/formats/csv_reader.h"
#include "client/formats/exports/annotated_csv.h"
#include "client/formats/exports/apple_health.h"
#include "client/formats/exports/green_button.h"
#include "client/formats/exports/influx_dump.h"
#include "client/formats/exports/json_table.h"
#include "client/formats/exports/nem12.h"
#include "client/formats/exports/prometheus_json.h"
#include "client/formats/line_protocol.h"

#include <stdio.h>

static void close_table(tc_reading *reading)
{
    tc_csv_layout_free(&reading->layout);
    tc_input_close(&reading->kept);
    tc_transcript_free(&reading->transcript);
    reading->table = NULL;
}

void tc_reading_free(tc_reading *reading)
{
    close_table(reading);
    tc_input_close(&reading->file);
    TC_VEC_FREE(&reading->parts);
    tc_map_free(&reading->part_names);
}

const tc_file_part *tc_reading_find_part(const tc_reading *reading, uint64_t line)
{
    size_t at = reading->parts.count - 1;
    while (at > 0 && reading->parts.items[at].lines_before >= line) {
        at--;
    }
    return &reading->parts.items[at];
}

static void look_for_zone(tc_reading *reading, tc_bytes head)
{
    enum {
        SEARCHED_BYTES = 2048
    };
    static const char areas[] = "Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific";
    tc_cursor in = tc_cursor_over(tc_bytes_at(head.data, TC_MIN(head.len, (size_t)SEARCHED_BYTES)));
    for (; in.rest.len > 0 && reading->named_zone[0] == '\0'; tc_cursor_u8(&in)) {
        const uint8_t *start = in.rest.data;
        if (!tc_text_is_among(tc_text_letters(&in), areas)) {
            continue;
        }
        while (tc_text_accept(&in, '/') || tc_text_accept(&in, '_')) {
            tc_text_letters(&in);
        }
        tc_zone *zone = NULL;
        snprintf(reading->named_zone, sizeof reading->named_zone, "%.*s",
                 (int)(in.rest.data - start), (const char *)start);
        if (strchr(reading->named_zone, '/') == NULL ||
            tc_zone_load(reading->named_zone, &zone) != TC_OK) {
            reading->named_zone[0] = '\0';
        }
        tc_zone_free(zone);
    }
}

/* From here on the input's name lasts as long as the reading. */
static tc_status begin_part(tc_reading *reading, tc_input *input, tc_file_format format,
                            tc_input_counts counts)
{
    size_t number;
    if (reading->parts.count > 0 && format != reading->format) {
        return TC_FAIL(TC_ERR_INVALID,
                       "%s is %s, unlike the members before it; import them apart with --member",
                       input->name, tc_file_format_name(format));
    }
    close_table(reading);
    TC_TRY(tc_map_add(&reading->part_names, tc_bytes_text(input->name), &number));
    input->name = tc_map_text(&reading->part_names, number);
    reading->format = format;
    reading->current = input;
    look_for_zone(reading, tc_bytes_at(input->buffer.data, input->buffer.len));
    return TC_PUSH(&reading->parts, (tc_file_part){{input->name, .encoding = input->encoding,
                                                    .was_gzip = input->was_gzip, .counts = counts},
                                                   reading->lines});
}

static tc_status read_table(tc_reading *reading, tc_input *table)
{
    tc_read_options options = *reading->options;
    options.header_line = table->counts == TC_COUNTS_RECORDS ? 1 : options.header_line;
    if (table != &reading->file && table != &reading->kept) {
        reading->kept = *table;
        *table = (tc_input){0};
        table = &reading->kept;
    }
    reading->current = reading->table = table;
    TC_TRY(tc_csv_layout_find(table, &options, &reading->layout));
    return tc_csv_read(table, &reading->layout, &options, reading->sink);
}

tc_status tc_reading_take_sheet(tc_reading *reading, tc_transcript *transcript, tc_input *table)
{
    TC_TRY(begin_part(reading, table, TC_FORMAT_XLSX, TC_COUNTS_ROWS));
    reading->transcript = *transcript;
    *transcript = (tc_transcript){0};
    return read_table(reading, table);
}

/* Flags that name columns or a header say that a file is a plain table. */
static tc_status choose_format(const tc_reading *reading, tc_input *input, tc_file_format *format)
{
    const tc_read_options *options = reading->options;
    tc_file_format given = reading->given_format;
    tc_status status = tc_file_format_detect(input, format);
    bool is_binary = memchr(input->buffer.data, 0, TC_MIN(input->buffer.len, (size_t)1024)) != NULL;
    bool names_columns = options->time_columns.count + options->tag_columns.count > 0;
    if (*format == TC_FORMAT_ZIP && (status == TC_OK || is_binary)) {
        return status;
    }
    if (given == TC_FORMAT_DETECT) {
        TC_TRY(status);
        bool is_csv_too = *format == TC_FORMAT_ANNOTATED_CSV || *format == TC_FORMAT_NEM12;
        *format = (is_csv_too && (names_columns || options->header_line > 0)) ||
                          (*format == TC_FORMAT_LINE && options->header_line > 0)
                      ? TC_FORMAT_CSV
                  : *format == TC_FORMAT_PROMETHEUS && options->records != NULL ? TC_FORMAT_JSON
                                                                                : *format;
    } else if (status != TC_OK || !(given == TC_FORMAT_LINE && *format == TC_FORMAT_INFLUX_DUMP)) {
        *format = status == TC_OK && given == TC_FORMAT_JSON && *format == TC_FORMAT_PROMETHEUS &&
                          options->records == NULL
                      ? *format
                      : given;
    }
    return names_columns && !tc_file_format_is_table(*format)
               ? TC_FAIL(TC_ERR_INVALID,
                         "%s is %s, and --time and --tag are for CSV, JSON and workbooks",
                         input->name, tc_file_format_name(*format))
               : TC_OK;
}

tc_status tc_reading_take(tc_reading *reading, tc_input *input, size_t depth)
{
    const tc_read_options *options = reading->options;
    tc_row_sink *sink = reading->sink;
    tc_file_format format;
    TC_TRY(choose_format(reading, input, &format));
    if (format == TC_FORMAT_ZIP) {
        return depth < TC_MAX_ZIP_DEPTH
                   ? tc_reading_take_zip(reading, input, depth + 1)
                   : TC_FAIL(TC_ERR_INVALID,
                             "%s lies within %d zips, which is the limit; unpack it", input->name,
                             TC_MAX_ZIP_DEPTH);
    }
    if (options->database != NULL && format != TC_FORMAT_INFLUX_DUMP) {
        return TC_FAIL(TC_ERR_INVALID, "%s is %s, and --database is for InfluxDB's dumps",
                       input->name, tc_file_format_name(format));
    }
    TC_TRY(begin_part(reading, input, format,
                      format == TC_FORMAT_JSON || format == TC_FORMAT_PROMETHEUS
                          ? TC_COUNTS_RECORDS
                          : TC_COUNTS_LINES));
    switch (format) {
    case TC_FORMAT_JSON:
        TC_TRY(tc_json_table_open(input, options, &reading->transcript, &reading->kept));
        return read_table(reading, &reading->kept);
    case TC_FORMAT_LINE:
        return tc_line_protocol_read(input, options, tc_clock_now_ns(), sink);
    case TC_FORMAT_INFLUX_DUMP:
        return tc_influx_dump_read(input, options, tc_clock_now_ns(), sink);
    case TC_FORMAT_APPLE_HEALTH:
        return tc_apple_health_read(input, options, sink);
    case TC_FORMAT_GREEN_BUTTON:
        return tc_green_button_read(input, options, sink);
    case TC_FORMAT_NEM12:
        return tc_nem12_read(input, options, sink);
    case TC_FORMAT_ANNOTATED_CSV:
        return tc_annotated_csv_read(input, options, sink);
    case TC_FORMAT_PROMETHEUS:
        return tc_prometheus_json_read(input, options, sink);
    default:
        return read_table(reading, input);
    }
}

tc_status tc_reading_run(tc_reading *reading, const char *path)
{
    TC_TRY(tc_input_open(path, reading->encoding, &reading->file));
    TC_TRY(tc_reading_take(reading, &reading->file, 0));
    reading->current = &reading->file;
    const char *unused = reading->sheets.count > 0 && reading->format != TC_FORMAT_XLSX
                             ? "--sheet is for workbooks"
                         : reading->options->records != NULL && reading->format != TC_FORMAT_JSON
                             ? "--records is for JSON"
                             : NULL;
    return unused == NULL ? TC_OK
                          : TC_FAIL(TC_ERR_INVALID, "%s is %s, and %s", reading->file.name,
                                    tc_file_format_name(reading->format), unused);
}
