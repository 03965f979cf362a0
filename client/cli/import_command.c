/* import_command: timecrypt import. */
#include "base/clock.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/name.h"
#include "client/cli/command.h"
#include "client/cli/progress.h"
#include "client/import/follow.h"
#include "client/import/import.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <unistd.h>

static tc_status read_header_line(const char *text, uint64_t *line)
{
    if (text == NULL) {
        return TC_OK;
    }
    tc_cursor in = tc_cursor_over(tc_bytes_text(text));
    *line = (uint64_t)tc_text_digits(&in, 1, 9);
    return tc_cursor_done(&in) && *line > 0
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "--header takes a line's number from 1, not '%.80s'",
                         text);
}

static tc_status read_options(const tc_invocation *call, tc_import_options *options)
{
    static const int64_t precisions_ns[] = {0, TC_NS_PER_S, TC_NS_PER_MS, 1000, 1};
    static const char marks[] = {0, '.', ','};
    unsigned format, duplicates, order, precision, decimal;
    TC_TRY(tc_cli_choice(call, "format", &format));
    TC_TRY(tc_cli_choice(call, "duplicates", &duplicates));
    TC_TRY(tc_cli_choice(call, "date-order", &order));
    TC_TRY(tc_cli_choice(call, "precision", &precision));
    TC_TRY(tc_cli_choice(call, "decimal", &decimal));
    *options = (tc_import_options){
        .path = call->arguments.operands.items[1],
        .read = {call->arguments.operands.items[0], *tc_cli_values(call, "time"),
                 *tc_cli_values(call, "tag"), *tc_cli_values(call, "skip"), (tc_date_order)order,
                 precisions_ns[precision], marks[decimal],
                 .text_columns = *tc_cli_values(call, "text"),
                 .missing_values = *tc_cli_values(call, "missing"),
                 .records = tc_cli_value(call, "records"),
                 .database = tc_cli_value(call, "database")},
        .sheets = *tc_cli_values(call, "sheet"),
        .members = *tc_cli_values(call, "member"),
        .units = *tc_cli_values(call, "unit"),
        .format = (tc_file_format)format,
        .duplicates = (tc_duplicates)duplicates,
        .zone = tc_cli_value(call, "tz"),
        .window = tc_cli_value(call, "window"),
        .epoch = tc_cli_value(call, "epoch"),
        .no_tables = tc_cli_value(call, "no-tables") != NULL,
        .encoding = tc_cli_value(call, "encoding"),
        .warn = tc_progress_warn,
        .progress = tc_progress_show,
    };
    TC_EACH (unit, &options->units) {
        const char *equals = strrchr(*unit, '=');
        if (equals == NULL || tc_name_check_unit(tc_bytes_text(equals + 1)) != TC_OK) {
            return TC_FAIL(TC_ERR_INVALID,
                           "--unit takes COLUMN=UNIT, with a unit of at most %d bytes",
                           TC_MAX_UNIT_BYTES);
        }
    }
    return read_header_line(tc_cli_value(call, "header"), &options->read.header_line);
}

static tc_status preview(tc_client *client, tc_import_options options)
{
    tc_buf text = {0};
    options.preview = &text;
    tc_status status = tc_import_run(client, &options, &(tc_import_report){0});
    tc_progress_clear();
    tc_buf_printf(&text, "This was a dry run: nothing was written.\n");
    TC_THEN(status, tc_cli_emit(&text, true));
    tc_buf_free(&text);
    return status;
}

/* The signals are blocked before the client starts its threads. */
static tc_status follow(tc_invocation *call, const tc_import_options *options,
                        tc_import_report *report)
{
    static const char *const for_files[] = {"dry-run", "encoding", "header",    "sheet",
                                            "member",  "database", "duplicates"};
    for (size_t i = 0; i < TC_COUNT(for_files); i++) {
        if (tc_cli_value(call, for_files[i]) != NULL) {
            return TC_FAIL(TC_ERR_INVALID,
                           "--follow reads a line at a time, so it does not go with --%s",
                           for_files[i]);
        }
    }
    sigset_t ends;
    sigemptyset(&ends);
    sigaddset(&ends, SIGINT);
    sigaddset(&ends, SIGTERM);
    TC_TRY(tc_cli_load_identity(call));
    pthread_sigmask(SIG_BLOCK, &ends, NULL);
    int stop_fd = signalfd(-1, &ends, SFD_CLOEXEC);
    TC_TRY(stop_fd >= 0 ? TC_OK : tc_file_error("watch for signals while reading", options->path));
    tc_status status = tc_cli_open_client(call);
    TC_THEN(status, tc_follow_run(call->client, options, stop_fd, report));
    close(stop_fd);
    return status;
}

static void print_report(const tc_import_report *report)
{
    printf("%" PRIu64 " points added, %" PRIu64 " changed, %" PRIu64
           " unchanged, in %zu stream%s\n",
           report->added, report->changed, report->unchanged, report->streams,
           TC_PLURAL(report->streams));
    if (report->texts > 0) {
        printf("%" PRIu64 " text%s stored\n", report->texts, TC_PLURAL(report->texts));
    }
}

static tc_status run_import(tc_invocation *call)
{
    tc_import_options options;
    tc_import_report report = {0};
    TC_TRY(read_options(call, &options));
    if (tc_cli_value(call, "follow") != NULL) {
        tc_status status = follow(call, &options, &report);
        if (status == TC_OK || report.streams > 0) {
            print_report(&report);
        }
        return status;
    }
    TC_TRY(tc_cli_connect(call));
    tc_progress_start();
    if (tc_cli_value(call, "dry-run") != NULL) {
        return preview(call->client, options);
    }
    tc_status status = tc_import_run(call->client, &options, &report);
    tc_progress_clear();
    if (status != TC_OK && report.added + report.changed > 0) {
        return TC_FAIL(status, "%s (part of the file was written; importing it again is safe)",
                       tc_last_error());
    }
    TC_TRY(status);
    print_report(&report);
    return TC_OK;
}

const tc_command tc_import_command = {
    .run = run_import,
    .min_operands = 2,
    .max_operands = 2,
    .syntax =
        {
            .name = "import",
            .operands = "STREAM FILE|-",
            .summary = "encrypt and store a file of readings",
            .details = "Stores a file, creating streams as needed: CSV, .xlsx, JSON, Influx line "
                       "protocol or dumps,\n"
                       "Prometheus's JSON, Apple Health, Green Button or NEM12, also in a zip or "
                       "gzip. The whole file is\n"
                       "checked before anything is written. A point replaces one at the same time "
                       "in the same column,\n"
                       "so importing a file again is safe. Line protocol goes to "
                       "STREAM.MEASUREMENT,key=value.\n\n"
                       "  timecrypt import meter readings.csv --tz Europe/Amsterdam\n"
                       "  mosquitto_sub -v -t 'home/#' | timecrypt import home - --follow",
            .flags =
                {
                    {"time", "COLUMN",
                     "the time column; repeated for its parts, from year to second"},
                    {"tag", "COLUMN", "split the file into STREAM,COLUMN=value; may be repeated"},
                    {"skip", "COLUMN", "leave a column out; may be repeated"},
                    {"text", "COLUMN", "store a table's column as text; may be repeated"},
                    {"missing", "VALUE",
                     "what stands for no reading, such as -999 or COLUMN=0; may be repeated"},
                    {"unit", "COLUMN=UNIT",
                     "a column's unit (default: from the file); may be repeated"},
                    {"sheet", "NAME", "a workbook's sheet, with * for any text; may be repeated"},
                    {"member", "NAME", "a zip's member, likewise"},
                    {"records", "PATH",
                     "the keys that lead to JSON's records, such as data.hourly"},
                    {"database", "NAME", "the only database to take from InfluxDB's dump"},
                    {"follow", NULL, "store a pipe's lines as they come, also through an outage"},
                    {"tz", "ZONE", "the zone of times without an offset, and of a new stream"},
                    {"window", "LENGTH",
                     "a new stream's window, such as 1h (default: from the data)"},
                    {"epoch", "LENGTH", "a new stream's epochs, across which grants never add up"},
                    {"no-tables", NULL,
                     "give each new stream one of its own on the server, however small"},
                    {"duplicates", "last|keep|error",
                     "what to do with repeated times (default: last)"},
                    {"date-order", "dmy|mdy|ymd", "for dates such as 01/02/2024"},
                    {"precision", "s|ms|us|ns",
                     "the unit of Unix times (default: by size; line protocol: ns)"},
                    {"decimal", "point|comma", "the decimal mark (default: from the file)"},
                    {"format", "csv|line|json", "the file's format (default: from the file)"},
                    {"header", "LINE", "the line that names the columns (default: from the file)"},
                    {"encoding", "NAME",
                     "such as windows-1252 (default: UTF-8, or UTF-16 with a BOM)"},
                    {"dry-run", NULL, "check the file and show how it is read, but write nothing"},
                },
        },
};
