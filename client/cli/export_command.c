/* export_command: timecrypt export. */
#include "base/text.h"
#include "client/cli/command.h"
#include "client/cli/influx_export.h"
#include "client/cli/selection.h"
#include "client/formats/csv.h"
#include "client/formats/line_protocol.h"

#include <stdio.h>

typedef struct {
    tc_cli_selection selection;
    bool writes_lines, has_text;
    TC_VEC(bool) booleans; /* for each of the scan's columns: it is spelt true or false */
    tc_map columns;        /* of the CSV */
    TC_VEC(size_t) places; /* for each of those: its place in the scan, or SIZE_MAX */
    tc_stream *stream;
    tc_scan *scan;
    tc_zone *zone;
    int64_t warned_ns; /* the last time of decay that was mentioned */
    tc_buf out;
    tc_influx_export influx; /* without a database, unused */
    bool surveys;            /* for that */
} exporting;

static void put_value(tc_value value, tc_buf *out)
{
    char text[TC_TEXT_BYTES];
    tc_buf_put(out, tc_bytes_at(text, tc_value_format(value, text)));
}

static void put_csv_header(exporting *e)
{
    tc_buf_put(&e->out, tc_bytes_text(e->selection.is_pattern ? "stream,time" : "time"));
    for (size_t i = 0; i < e->columns.keys.count; i++) {
        tc_buf_u8(&e->out, ',');
        tc_csv_put_text(tc_map_text(&e->columns, i), &e->out);
    }
    tc_buf_u8(&e->out, '\n');
}

static void put_csv_row(exporting *e, int64_t time_ns, const tc_value *values)
{
    char text[TC_TEXT_BYTES];
    if (e->selection.is_pattern) {
        tc_csv_put_text(tc_stream_name(e->stream), &e->out);
        tc_buf_u8(&e->out, ',');
    }
    tc_buf_put(&e->out, tc_bytes_at(text, tc_time_format(e->zone, time_ns, text)));
    TC_EACH (place, &e->places) {
        tc_buf_u8(&e->out, ',');
        if (*place != SIZE_MAX && values[*place].type == TC_TYPE_TEXT) {
            tc_csv_put_text(values[*place].as.text, &e->out);
        } else if (*place != SIZE_MAX) {
            put_value(values[*place], &e->out);
        }
    }
}

static void put_field(tc_value value, bool is_boolean, tc_buf *out)
{
    if (value.type == TC_TYPE_TEXT) {
        tc_line_protocol_put_string(value.as.text, out);
    } else if (is_boolean && value.type == TC_TYPE_INT && (value.as.i == 0 || value.as.i == 1)) {
        tc_buf_put(out, tc_bytes_text(value.as.i == 1 ? "true" : "false"));
    } else {
        put_value(value, out);
        tc_buf_put(out, tc_bytes_text(value.type == TC_TYPE_INT ? "i" : ""));
    }
}

static void put_line(exporting *e, int64_t time_ns, const tc_value *values)
{
    tc_line_protocol_put_series(tc_stream_name(e->stream), &e->out);
    uint8_t separator = ' ';
    for (size_t i = 0; i < tc_scan_column_count(e->scan); i++) {
        if (values[i].type != TC_TYPE_NONE) {
            tc_buf_u8(&e->out, separator);
            tc_line_protocol_put_key(tc_scan_column_name(e->scan, i), &e->out);
            put_field(values[i], e->booleans.items[i], &e->out);
            separator = ',';
        }
    }
    tc_buf_u8(&e->out, ' ');
    put_value((tc_value){.type = TC_TYPE_INT, .as.i = time_ns}, &e->out);
}

/* The streams of a pattern share one header, which has all their columns. */
static tc_status gather_columns(exporting *e)
{
    const tc_names *asked = tc_cli_values(e->selection.call, "column");
    TC_EACH (name, asked) {
        TC_TRY(tc_map_add(&e->columns, tc_bytes_text(*name), &(size_t){0}));
    }
    TC_EACH (stream, &e->selection.streams) {
        for (size_t i = 0; asked->count == 0 && i < tc_stream_column_count(*stream); i++) {
            TC_TRY(tc_map_add(&e->columns, tc_bytes_text(tc_stream_column_name(*stream, i)),
                              &(size_t){0}));
        }
        for (size_t i = 0;
             asked->count == 0 && e->has_text && i < tc_stream_text_column_count(*stream); i++) {
            TC_TRY(tc_map_add(&e->columns, tc_bytes_text(tc_stream_text_column_name(*stream, i)),
                              &(size_t){0}));
        }
    }
    return TC_OK;
}

static tc_status lay_out_csv(exporting *e)
{
    bool is_alone = !e->selection.is_pattern;
    size_t count = tc_scan_column_count(e->scan), place;
    for (size_t i = 0; is_alone && i < count; i++) {
        TC_TRY(tc_map_add(&e->columns, tc_bytes_text(tc_scan_column_name(e->scan, i)), &place));
    }
    for (e->places.count = 0; e->places.count < e->columns.keys.count;) {
        TC_TRY(TC_PUSH(&e->places, SIZE_MAX));
    }
    for (size_t i = 0; i < count; i++) {
        place = tc_map_find(&e->columns, tc_bytes_text(tc_scan_column_name(e->scan, i)));
        if (place == TC_MAP_MISSING) {
            return TC_FAIL(TC_ERR_CONFLICT, "%s has just got a new column; export it again",
                           tc_stream_name(e->stream));
        }
        e->places.items[place] = i;
    }
    if (is_alone) {
        put_csv_header(e);
    }
    return TC_OK;
}

/* Leaves no scan if a pattern's stream has none of the columns. */
static tc_status open_scan(exporting *e, int64_t from_ns, int64_t to_ns)
{
    const tc_names *asked = tc_cli_values(e->selection.call, "column");
    tc_names columns = {0};
    tc_status status = TC_OK;
    TC_EACH (name, asked) {
        bool is_text = tc_stream_has_text_column(e->stream, *name),
             is_number = tc_stream_has_column(e->stream, *name);
        if (is_number || (is_text && e->has_text)) {
            TC_THEN(status, TC_PUSH(&columns, *name));
        } else if (!e->selection.is_pattern) {
            status =
                is_text
                    ? TC_FAIL(TC_ERR_INVALID, "the column '%s' has text; add --text", *name)
                    : TC_FAIL_FOR(TC_CAUSE_NO_COLUMN, TC_ERR_INVALID, "%s: there is no column '%s'",
                                  tc_stream_name(e->stream), *name);
        }
    }
    if (status == TC_OK && (asked->count == 0 || columns.count > 0)) {
        uint32_t options = (e->has_text ? TC_SCAN_TEXT : 0) |
                           (e->selection.is_pattern ? TC_SCAN_OPTIONAL_COLUMNS : 0);
        status = tc_scan_open_with(e->stream, columns.items, columns.count, from_ns, to_ns, options,
                                   &e->scan);
    }
    TC_VEC_FREE(&columns);
    return status;
}

static tc_status export_stream(exporting *e)
{
    int64_t from_ns, to_ns, points_ns, windows_ns;
    TC_TRY(tc_stream_check(e->stream));
    TC_TRY(tc_cli_zone(e->selection.call, e->stream, &e->zone));
    TC_TRY(tc_cli_range(e->selection.call, e->stream, &from_ns, &to_ns));
    TC_TRY(open_scan(e, from_ns, to_ns));
    if (e->scan == NULL) {
        return TC_OK;
    }
    tc_stream_decayed(e->stream, &points_ns, &windows_ns);
    if (points_ns > from_ns && points_ns != e->warned_ns) {
        char text[TC_TEXT_BYTES];
        tc_time_format(e->zone, points_ns, text);
        fprintf(stderr, "timecrypt: warning: the points before %s have decayed\n", text);
        e->warned_ns = points_ns;
    }
    if (!e->writes_lines) {
        TC_TRY(lay_out_csv(e));
    }
    TC_TRY(e->influx.database != NULL ? tc_influx_export_begin(&e->influx, e->stream, e->scan)
                                      : TC_OK);
    for (e->booleans.count = 0; e->booleans.count < tc_scan_column_count(e->scan);) {
        bool is_boolean =
            e->has_text && tc_stream_has_boolean_column(
                               e->stream, tc_scan_column_name(e->scan, e->booleans.count));
        TC_TRY(TC_PUSH(&e->booleans, is_boolean));
    }
    for (;;) {
        int64_t time_ns;
        const tc_value *values;
        TC_TRY(tc_scan_next(e->scan, &time_ns, &values));
        if (values == NULL) {
            return TC_OK;
        }
        if (e->surveys) {
            tc_influx_export_survey(&e->influx, values);
        } else if (e->influx.database != NULL) {
            tc_influx_export_put(&e->influx, e->scan, time_ns, values, &e->out);
        } else {
            (e->writes_lines ? put_line : put_csv_row)(e, time_ns, values);
            tc_buf_u8(&e->out, '\n');
        }
        TC_TRY(tc_cli_emit(&e->out, false));
    }
}

/* A stream that fails in the survey does so again afterwards. */
static tc_status export_each(exporting *e)
{
    TC_EACH (stream, &e->selection.streams) {
        e->stream = *stream;
        tc_status status = export_stream(e);
        tc_scan_close(e->scan);
        tc_zone_free(e->zone);
        e->scan = NULL;
        e->zone = NULL;
        TC_TRY(e->surveys ? (status == TC_ERR_UNAVAILABLE ? status : TC_OK)
                          : tc_cli_note_outcome(&e->selection, status));
    }
    return TC_OK;
}

static tc_status export_selected(tc_invocation *call, exporting *e)
{
    enum {
        LINE_FORMAT = 2
    };
    unsigned format;
    TC_TRY(tc_cli_choice(call, "format", &format));
    TC_TRY(tc_cli_select(call, false, &e->selection));
    const char *database = e->influx.database = tc_cli_value(call, "database");
    e->writes_lines = format == LINE_FORMAT || (database != NULL && format == 0);
    e->has_text = tc_cli_value(call, "text") != NULL || database != NULL;
    if (database != NULL && (!e->writes_lines || database[0] == '\0' ||
                             !tc_text_is_printable(tc_bytes_text(database)))) {
        return TC_FAIL(TC_ERR_INVALID, "--database takes a name, and is for --format line");
    }
    if (e->selection.is_pattern && !e->writes_lines) {
        TC_TRY(gather_columns(e));
        put_csv_header(e);
    }
    if (database != NULL) {
        e->surveys = true;
        TC_TRY(export_each(e));
        e->surveys = false;
        tc_buf_printf(&e->out, "# DML\n# CONTEXT-DATABASE: %s\n", database);
    }
    TC_TRY(export_each(e));
    return tc_cli_emit(&e->out, true);
}

static tc_status run_export(tc_invocation *call)
{
    exporting e = {.warned_ns = TC_TIME_MIN};
    tc_status status = export_selected(call, &e);
    tc_buf_free(&e.out);
    tc_influx_export_end(&e.influx);
    tc_map_free(&e.columns);
    TC_VEC_FREE(&e.places);
    TC_VEC_FREE(&e.booleans);
    return tc_cli_selection_end(&e.selection, status);
}

const tc_command tc_export_command = {
    .run = run_export,
    .min_operands = 1,
    .max_operands = 1,
    .syntax =
        {
            .name = "export",
            .operands = "PATTERN",
            .summary = "print a stream's points",
            .details = "Prints the verified points in rising time. Numbers read back exactly.\n"
                       "A time T is RFC 3339, a date, now or -7d; the range includes --from and "
                       "excludes --to.\n" TC_PATTERN_HELP
                       "\nWith a wildcard, CSV starts with a column for the stream.",
            .flags =
                {
                    {"column", "NAME", "only this column; may be repeated"},
                    {"text", NULL, "text too, and in line protocol booleans as true and false"},
                    {"from", "T", "the start (default: the first point)"},
                    {"to", "T", "the end (default: just after the last point)"},
                    {"tz", "ZONE", "the zone of times (default: the stream's)"},
                    {"format", "csv|line", "CSV or Influx line protocol (default: csv)"},
                    {"database", "NAME",
                     "lines for InfluxDB: without NAME. in front, and with its types"},
                },
        },
};
