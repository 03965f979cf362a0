/* import_command: timecrypt import. */
#include "base/clock.h"
#include "client/cli/command.h"
#include "client/import/import.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum {
    QUIET_MS = 1000,
    TERMINAL_INTERVAL_MS = 100,
    LOG_INTERVAL_MS = 5000
};

static int64_t next_progress_ms;
static bool progress_shown;

static void clear_progress(void)
{
    if (progress_shown) {
        fputs("\r\033[K", stderr);
    }
    progress_shown = false;
}

static void show_progress(const char *doing, double fraction)
{
    int64_t now_ms = tc_clock_monotonic_ms();
    if (now_ms >= next_progress_ms) {
        clear_progress();
        progress_shown = isatty(STDERR_FILENO);
        fprintf(stderr, "%s: %.0f%%%s", doing, 100 * fraction, progress_shown ? "" : "\n");
        next_progress_ms = now_ms + (progress_shown ? TERMINAL_INTERVAL_MS : LOG_INTERVAL_MS);
    }
}

static void warn(const char *message)
{
    clear_progress();
    tc_cli_warn(message);
}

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
                 .text_columns = *tc_cli_values(call, "text")},
        .format = (tc_import_format)format,
        .duplicates = (tc_duplicates)duplicates,
        .zone = tc_cli_value(call, "tz"),
        .window = tc_cli_value(call, "window"),
        .epoch = tc_cli_value(call, "epoch"),
        .no_tables = tc_cli_value(call, "no-tables") != NULL,
        .encoding = tc_cli_value(call, "encoding"),
        .warn = warn,
        .progress = show_progress,
    };
    return read_header_line(tc_cli_value(call, "header"), &options->read.header_line);
}

static tc_status preview(tc_client *client, tc_import_options options)
{
    tc_buf text = {0};
    options.preview = &text;
    tc_status status = tc_import_run(client, &options, &(tc_import_report){0});
    clear_progress();
    tc_buf_printf(&text, "This was a dry run: nothing was written.\n");
    TC_THEN(status, tc_cli_emit(&text, true));
    tc_buf_free(&text);
    return status;
}

static tc_status run_import(tc_invocation *call)
{
    tc_import_options options;
    tc_import_report report;
    TC_TRY(read_options(call, &options));
    TC_TRY(tc_cli_connect(call));
    next_progress_ms = tc_clock_monotonic_ms() + QUIET_MS;
    if (tc_cli_value(call, "dry-run") != NULL) {
        return preview(call->client, options);
    }
    tc_status status = tc_import_run(call->client, &options, &report);
    clear_progress();
    if (status != TC_OK && report.added + report.changed > 0) {
        return TC_FAIL(status, "%s (part of the file was written; importing it again is safe)",
                       tc_last_error());
    }
    TC_TRY(status);
    printf("%" PRIu64 " points added, %" PRIu64 " changed, %" PRIu64
           " unchanged, in %zu stream%s\n",
           report.added, report.changed, report.unchanged, report.streams,
           report.streams == 1 ? "" : "s");
    if (report.texts > 0) {
        printf("%" PRIu64 " text%s stored\n", report.texts, report.texts == 1 ? "" : "s");
    }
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
            .summary = "encrypt and store a CSV or line protocol file",
            .details = "Stores a file of CSV or Influx line protocol, creating streams as needed. "
                       "The whole file is\n"
                       "checked before anything is written. A point replaces one at the same time "
                       "in the same "
                       "column,\n"
                       "so importing a file again is safe. Line protocol goes to "
                       "STREAM.MEASUREMENT,key=value.\n\n"
                       "  timecrypt import meter readings.csv --tz Europe/Amsterdam",
            .flags =
                {
                    {"time", "COLUMN", "the time column; twice for a date and a time of day"},
                    {"tag", "COLUMN", "split the file into STREAM,COLUMN=value; may be repeated"},
                    {"skip", "COLUMN", "leave a column out; may be repeated"},
                    {"text", "COLUMN", "store a column of CSV as text; may be repeated"},
                    {"tz", "ZONE", "the zone of times without an offset, and of a new stream"},
                    {"window", "LENGTH",
                     "a new stream's window, such as 1h (default: from the data)"},
                    {"epoch", "LENGTH", "a new stream's epochs, across which grants never add up"},
                    {"no-tables", NULL,
                     "give each new stream one of its own on the server, however small"},
                    {"duplicates", "last|keep|error",
                     "what to do with repeated times (default: last)"},
                    {"date-order", "dmy|mdy", "for dates such as 01/02/2024"},
                    {"precision", "s|ms|us|ns",
                     "the unit of Unix times (default: by size; line protocol: ns)"},
                    {"decimal", "point|comma", "the decimal mark (default: from the file)"},
                    {"format", "csv|line", "the file's format (default: from the file)"},
                    {"header", "LINE", "the line that names the columns (default: from the file)"},
                    {"encoding", "NAME",
                     "such as windows-1252 (default: UTF-8, or UTF-16 with a BOM)"},
                    {"dry-run", NULL, "check the file and show how it is read, but write nothing"},
                },
        },
};
