/* stream_commands: streams and delete. */
#include "client/cli/command.h"
#include "client/cli/listing.h"

#include <stdio.h>

typedef struct {
    tc_stream_list *list;
    tc_buf *columns;
} listing;

static const char *cell_of(const void *context, size_t row, size_t column,
                           char scratch[TC_TEXT_BYTES])
{
    (void)scratch;
    const listing *l = context;
    tc_stream *stream = tc_stream_list_get(l->list, row);
    if (column < 3) {
        return column == 0   ? tc_stream_name(stream)
               : column == 1 ? tc_stream_window(stream)
                             : tc_zone_name(tc_stream_zone(stream));
    }
    l->columns->len = 0;
    for (size_t i = 0; i < tc_stream_column_count(stream); i++) {
        tc_buf_printf(l->columns, "%s%s", i > 0 ? ", " : "", tc_stream_column_name(stream, i));
    }
    return tc_buf_text(l->columns);
}

static tc_status run_streams(tc_invocation *call)
{
    static const tc_listing_column columns[] = {{"stream", TC_LISTING_NAME},
                                                {"window", TC_LISTING_WORD},
                                                {"zone", TC_LISTING_NAME},
                                                {"columns", TC_LISTING_NAME}};
    listing l = {.columns = &(tc_buf){0}};
    unsigned style;
    TC_TRY(tc_cli_choice(call, "format", &style));
    TC_TRY(tc_cli_connect(call));
    TC_TRY(tc_stream_list_open(call->client,
                               call->operands.count > 0 ? call->operands.items[0] : NULL, &l.list));
    tc_listing table = {columns, TC_COUNT(columns), tc_stream_list_count(l.list), cell_of, &l};
    tc_status status = table.row_count > 0 || style > TC_STYLE_ALIGNED
                           ? tc_listing_print(&table, (tc_listing_style)style)
                           : TC_OK;
    tc_stream_list_close(l.list);
    tc_buf_free(l.columns);
    return status;
}

const tc_command tc_streams_command = {
    "streams",
    "[PATTERN]",
    0,
    1,
    "list streams",
    "Lists your streams with their windows, zones and columns. In PATTERN, * matches any text.",
    run_streams,
    {{"format", TC_LISTING_STYLES, "the output (default: table)"}}};

static tc_status run_delete(tc_invocation *call)
{
    bool all = tc_cli_value(call, "all") != NULL;
    size_t ends = (size_t)(tc_cli_value(call, "from") != NULL) + (tc_cli_value(call, "to") != NULL);
    if (ends != (all ? 0 : 2)) {
        return TC_FAIL(TC_ERR_INVALID, "delete takes either both --from and --to, or --all");
    }
    tc_stream *stream;
    int64_t from_ns, to_ns;
    TC_TRY(tc_cli_connect(call));
    TC_TRY(tc_stream_open(call->client, call->operands.items[0], &stream));
    tc_status status = tc_cli_range(call, stream, &from_ns, &to_ns);
    TC_THEN(status,
            all ? tc_stream_delete(stream) : tc_stream_delete_range(stream, from_ns, to_ns));
    if (status == TC_OK) {
        printf("deleted %s%s\n", all ? "" : "the range from ", tc_stream_name(stream));
    }
    tc_stream_close(stream);
    return status;
}

const tc_command tc_delete_command = {
    "delete",
    "STREAM",
    1,
    1,
    "delete a range of time, or a stream",
    "Deletes every column's points from --from up to, but not including, --to; or the whole "
    "stream.\n"
    "A time T is RFC 3339, a date, now or -7d.",
    run_delete,
    {
        {"from", "T", "the start"},
        {"to", "T", "the end"},
        {"tz", "ZONE", "the zone of times (default: the stream's)"},
        {"all", NULL, "delete the stream itself"},
    }};
