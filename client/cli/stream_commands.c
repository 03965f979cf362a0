/* stream_commands: streams and delete. */
#include "client/cli/command.h"
#include "client/cli/listing.h"

#include <stdio.h>

static void add_stream_row(tc_stream *stream, const char *separator, tc_text_rows *rows)
{
    static const char *const accesses[] = {"owner", "writer", "reader", "relay"};
    tc_buf columns = {0};
    for (size_t i = 0; i < tc_stream_column_count(stream); i++) {
        tc_buf_printf(&columns, "%s%s", i > 0 ? separator : "", tc_stream_column_name(stream, i));
    }
    tc_text_rows_add(rows, tc_stream_name(stream));
    tc_text_rows_add(rows, accesses[tc_stream_access(stream)]);
    tc_text_rows_add(rows, tc_stream_window(stream));
    tc_text_rows_add(rows, tc_zone_name(tc_stream_zone(stream)));
    tc_text_rows_add(rows, tc_buf_text(&columns));
    TC_THEN(rows->status, tc_buf_status(&columns));
    tc_buf_free(&columns);
}

static tc_status run_streams(tc_invocation *call)
{
    static const tc_listing_column columns[] = {{"stream", TC_LISTING_NAME},
                                                {"access", TC_LISTING_WORD},
                                                {"window", TC_LISTING_WORD},
                                                {"zone", TC_LISTING_NAME},
                                                {"columns", TC_LISTING_NAMES}};
    tc_stream_list *list;
    tc_text_rows rows = {0};
    unsigned style;
    TC_TRY(tc_cli_choice(call, "format", &style));
    TC_TRY(tc_cli_connect(call));
    TC_TRY(tc_stream_list_open_available(
        call->client, call->arguments.operands.count > 0 ? call->arguments.operands.items[0] : NULL,
        &list));
    for (size_t i = 0; i < tc_stream_list_count(list); i++) {
        tc_stream *stream = tc_stream_list_get(list, i);
        if (tc_stream_check(stream) != TC_OK) {
            tc_cli_warn(tc_last_error());
        } else {
            add_stream_row(stream, style == TC_STYLE_JSON ? "\n" : ", ", &rows);
            tc_cli_warn_of_relays(stream);
        }
    }
    tc_cli_warn_of_refusals(list);
    tc_stream_list_close(list);
    return tc_text_rows_print(call, columns, TC_COUNT(columns), &rows);
}

const tc_command tc_streams_command = {
    .run = run_streams,
    .min_operands = 0,
    .max_operands = 1,
    .syntax =
        {
            .name = "streams",
            .operands = "[PATTERN]",
            .summary = "list streams",
            .details = "Lists your own streams, and as OWNER/NAME those shared with you. In "
                       "PATTERN, * matches any "
                       "text.",
            .flags =
                {
                    {"format", TC_LISTING_STYLES, "the output (default: table)"},
                },
        },
};

static tc_status delete_from(tc_invocation *call, tc_stream *stream, void *context)
{
    (void)context;
    bool all = tc_cli_value(call, "all") != NULL;
    int64_t from_ns, to_ns;
    TC_TRY(tc_cli_range(call, stream, &from_ns, &to_ns));
    TC_TRY(all ? tc_stream_delete(stream) : tc_stream_delete_range(stream, from_ns, to_ns));
    printf("deleted %s%s\n", all ? "" : "the range from ", tc_stream_name(stream));
    return TC_OK;
}

static tc_status run_delete(tc_invocation *call)
{
    bool all = tc_cli_value(call, "all") != NULL;
    size_t ends = (size_t)(tc_cli_value(call, "from") != NULL) + (tc_cli_value(call, "to") != NULL);
    if (ends != (all ? 0 : 2)) {
        return TC_FAIL(TC_ERR_INVALID, "delete takes either both --from and --to, or --all");
    }
    return tc_cli_with_any_stream(call, delete_from, NULL);
}

const tc_command tc_delete_command = {
    .run = run_delete,
    .min_operands = 1,
    .max_operands = 1,
    .syntax =
        {
            .name = "delete",
            .operands = "STREAM",
            .summary = "delete a range of time, or a stream",
            .details = "Deletes every column's points from --from up to, but not including, --to; "
                       "or the whole "
                       "stream.\n"
                       "A time T is RFC 3339, a date, now or -7d.",
            .flags =
                {
                    {"from", "T", "the start"},
                    {"to", "T", "the end"},
                    {"tz", "ZONE", "the zone of times (default: the stream's)"},
                    {"all", NULL, "delete the stream itself"},
                },
        },
};
