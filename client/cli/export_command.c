/* export_command: timecrypt export. */
#include "client/cli/command.h"
#include "client/formats/csv.h"
#include "client/formats/line_protocol.h"

#include <stdio.h>

typedef struct {
    tc_stream *stream;
    tc_scan *scan;
    tc_zone *zone;
    tc_buf out;
} exporting;

static void put_value(tc_value value, tc_buf *out)
{
    char text[TC_TEXT_BYTES];
    tc_buf_put(out, tc_bytes_at(text, tc_value_format(value, text)));
}

static void put_csv_header(exporting *e)
{
    tc_buf_put(&e->out, tc_bytes_text("time"));
    for (size_t i = 0; i < tc_scan_column_count(e->scan); i++) {
        tc_buf_u8(&e->out, ',');
        tc_csv_put_text(tc_scan_column_name(e->scan, i), &e->out);
    }
    tc_buf_u8(&e->out, '\n');
}

static void put_csv_row(exporting *e, int64_t time_ns, const tc_value *values)
{
    char text[TC_TEXT_BYTES];
    tc_buf_put(&e->out, tc_bytes_at(text, tc_time_format(e->zone, time_ns, text)));
    for (size_t i = 0; i < tc_scan_column_count(e->scan); i++) {
        tc_buf_u8(&e->out, ',');
        put_value(values[i], &e->out);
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
            put_value(values[i], &e->out);
            tc_buf_put(&e->out, tc_bytes_text(values[i].type == TC_TYPE_INT ? "i" : ""));
            separator = ',';
        }
    }
    tc_buf_u8(&e->out, ' ');
    put_value((tc_value){.type = TC_TYPE_INT, .as.i = time_ns}, &e->out);
}

static tc_status export_points(tc_invocation *call, exporting *e)
{
    enum {
        LINE_FORMAT = 2
    };
    const tc_names *columns = tc_cli_values(call, "column");
    unsigned format;
    int64_t from_ns, to_ns;
    TC_TRY(tc_cli_choice(call, "format", &format));
    TC_TRY(tc_cli_connect(call));
    TC_TRY(tc_stream_open(call->client, call->arguments.operands.items[0], &e->stream));
    TC_TRY(tc_cli_zone(call, e->stream, &e->zone));
    TC_TRY(tc_cli_range(call, e->stream, &from_ns, &to_ns));
    TC_TRY(tc_scan_open(e->stream, columns->items, columns->count, from_ns, to_ns, &e->scan));
    int64_t points_ns, windows_ns;
    tc_stream_decayed(e->stream, &points_ns, &windows_ns);
    if (points_ns > from_ns) {
        char text[TC_TEXT_BYTES];
        tc_time_format(e->zone, points_ns, text);
        fprintf(stderr, "timecrypt: warning: the points before %s have decayed\n", text);
    }
    if (format != LINE_FORMAT) {
        put_csv_header(e);
    }
    for (;;) {
        int64_t time_ns;
        const tc_value *values;
        TC_TRY(tc_scan_next(e->scan, &time_ns, &values));
        if (values == NULL) {
            return tc_cli_emit(&e->out, true);
        }
        (format == LINE_FORMAT ? put_line : put_csv_row)(e, time_ns, values);
        tc_buf_u8(&e->out, '\n');
        TC_TRY(tc_cli_emit(&e->out, false));
    }
}

static tc_status run_export(tc_invocation *call)
{
    exporting e = {0};
    tc_status status = export_points(call, &e);
    tc_buf_free(&e.out);
    tc_scan_close(e.scan);
    tc_zone_free(e.zone);
    tc_stream_close(e.stream);
    return status;
}

const tc_command tc_export_command = {
    .run = run_export,
    .min_operands = 1,
    .max_operands = 1,
    .syntax =
        {
            .name = "export",
            .operands = "STREAM",
            .summary = "print a stream's points",
            .details = "Prints the verified points in rising time. Numbers read back exactly.\n"
                       "A time T is RFC 3339, a date, now or -7d; the range includes --from and "
                       "excludes --to.",
            .flags =
                {
                    {"column", "NAME", "only this column; may be repeated"},
                    {"from", "T", "the start (default: the first point)"},
                    {"to", "T", "the end (default: just after the last point)"},
                    {"tz", "ZONE", "the zone of times (default: the stream's)"},
                    {"format", "csv|line", "CSV or Influx line protocol (default: csv)"},
                },
        },
};
