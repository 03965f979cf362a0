/* stream_commands: streams and rename. */
#include "base/name.h"
#include "client/cli/command.h"
#include "client/cli/listing.h"
#include "client/cli/selection.h"

#include <stdio.h>

/* A table has each unit beside its column, and the other styles a list of COLUMN=UNIT. */
static void add_stream_row(tc_stream *stream, unsigned style, tc_text_rows *rows)
{
    static const char *const accesses[] = {"owner", "writer", "reader", "relay"};
    const char *separator = style == TC_STYLE_JSON ? "\n" : ", ";
    tc_buf columns = {0}, units = {0};
    for (size_t i = 0; i < tc_stream_column_count(stream); i++) {
        const char *name = tc_stream_column_name(stream, i),
                   *unit = tc_stream_column_unit(stream, name);
        tc_buf_printf(&columns, "%s%s", i > 0 ? separator : "", name);
        if (unit[0] != '\0' && style > TC_STYLE_ALIGNED) {
            tc_buf_printf(&units, "%s%s=%s", units.len > 0 ? separator : "", name, unit);
        } else if (unit[0] != '\0' && (strlen(unit) < 2 || strstr(name, unit) == NULL)) {
            tc_buf_printf(&columns, " [%s]", unit);
        }
    }
    tc_text_rows_add(rows, tc_stream_name(stream));
    tc_text_rows_add(rows, accesses[tc_stream_access(stream)]);
    tc_text_rows_add(rows, tc_stream_window(stream));
    tc_text_rows_add(rows, tc_zone_name(tc_stream_zone(stream)));
    tc_text_rows_add(rows, tc_buf_text(&columns));
    if (style > TC_STYLE_ALIGNED) {
        tc_text_rows_add(rows, tc_buf_text(&units));
    }
    TC_THEN(rows->status, tc_buf_status(units.failed ? &units : &columns));
    tc_buf_free(&columns);
    tc_buf_free(&units);
}

static tc_status run_streams(tc_invocation *call)
{
    static const tc_listing_column columns[] = {
        {"stream", TC_LISTING_NAME}, {"access", TC_LISTING_WORD},   {"window", TC_LISTING_WORD},
        {"zone", TC_LISTING_NAME},   {"columns", TC_LISTING_NAMES}, {"units", TC_LISTING_NAMES}};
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
            add_stream_row(stream, style, &rows);
            tc_cli_warn_of_relays(stream);
        }
    }
    tc_cli_warn_of_refusals(list);
    tc_stream_list_close(list);
    return tc_text_rows_print(call, columns, TC_COUNT(columns) - (style <= TC_STYLE_ALIGNED),
                              &rows);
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

typedef struct {
    tc_cli_selection selection;
    tc_buf label[2]; /* ",KEY=OLD" and ",KEY=NEW" */
    TC_VEC(tc_stream *) streams;
    tc_names old_names, new_names;
    tc_arena arena;
    size_t visited;
} renaming;

static tc_status keep_name(renaming *r, const char *name, tc_names *names)
{
    tc_bytes text = tc_bytes_text(name);
    TC_TRY(tc_arena_keep(&r->arena, &text));
    return TC_PUSH(names, (const char *)text.data);
}

static tc_status add_renamed(renaming *r, tc_stream *stream, const char *name)
{
    TC_TRY(keep_name(r, tc_stream_name(stream), &r->old_names));
    TC_TRY(keep_name(r, name, &r->new_names));
    return TC_PUSH(&r->streams, stream);
}

static tc_status add_if_labelled(renaming *r, tc_stream *stream)
{
    const char *name = tc_stream_name(stream);
    for (const char *at = tc_name_find(name, ","), *end; *at != '\0'; at = end) {
        end = tc_name_find(at + 1, ",");
        if (tc_bytes_equal(tc_bytes_at(at, (size_t)(end - at)), tc_buf_view(&r->label[0]))) {
            tc_buf renamed = {0};
            tc_buf_printf(&renamed, "%.*s%s%s", (int)(at - name), name, tc_buf_text(&r->label[1]),
                          end);
            tc_status status = tc_buf_status(&renamed);
            TC_THEN(status, add_renamed(r, stream, tc_buf_text(&renamed)));
            tc_buf_free(&renamed);
            return status;
        }
    }
    return TC_OK;
}

static tc_status find_labelled(renaming *r)
{
    const tc_invocation *call = r->selection.call;
    for (size_t i = 0; i < TC_COUNT(r->label); i++) {
        tc_buf_u8(&r->label[i], ',');
        tc_name_escape(tc_bytes_text(tc_cli_value(call, "label")), true, &r->label[i]);
        tc_buf_u8(&r->label[i], '=');
        tc_name_escape(tc_bytes_text(tc_cli_value(call, i == 0 ? "from" : "to")), true,
                       &r->label[i]);
        TC_TRY(tc_buf_status(&r->label[i]));
    }
    TC_EACH (stream, &r->selection.streams) {
        TC_TRY(add_if_labelled(r, *stream));
    }
    if (r->streams.count == 0) {
        printf("No matching stream has the label %s.\n", tc_buf_text(&r->label[0]) + 1);
    }
    return TC_OK;
}

static tc_status print_renamed(void *context, tc_stream *stream, tc_status outcome)
{
    renaming *r = context;
    size_t i = r->visited++;
    if (outcome == TC_OK) {
        printf("%s %s to %s\n", r->selection.dry_run ? "would rename" : "renamed",
               r->old_names.items[i],
               r->selection.dry_run ? r->new_names.items[i] : tc_stream_name(stream));
    }
    return tc_cli_note_outcome(&r->selection, outcome);
}

static tc_status check_renaming(renaming *r)
{
    tc_stream **taken;
    TC_TRY(TC_ARENA_NEW(&r->arena, taken, r->streams.count));
    TC_TRY(tc_stream_open_many(r->selection.call->client, r->new_names.items, r->streams.count,
                               taken));
    tc_status status = TC_OK;
    for (size_t i = 0; i < r->streams.count; i++) {
        TC_THEN(status, print_renamed(r, r->streams.items[i],
                                      taken[i] == NULL
                                          ? TC_OK
                                          : TC_FAIL(TC_ERR_EXISTS, "a stream is already called %s",
                                                    r->new_names.items[i])));
        tc_stream_close(taken[i]);
    }
    return status;
}

static tc_status rename_selected(renaming *r)
{
    const tc_names *operands = &r->selection.call->arguments.operands;
    TC_TRY(operands->count == 2 ? add_renamed(r, r->selection.streams.items[0], operands->items[1])
                                : find_labelled(r));
    return r->selection.dry_run ? check_renaming(r)
                                : tc_stream_rename_many(r->streams.items, r->new_names.items,
                                                        r->streams.count, print_renamed, r);
}

static tc_status run_rename(tc_invocation *call)
{
    size_t flags = (size_t)(tc_cli_value(call, "label") != NULL) +
                   (tc_cli_value(call, "from") != NULL) + (tc_cli_value(call, "to") != NULL);
    bool has_new_name = call->arguments.operands.count == 2;
    if (flags != (has_new_name ? 0 : 3) ||
        (has_new_name && tc_cli_is_pattern(call->arguments.operands.items[0]))) {
        return TC_FAIL(TC_ERR_INVALID,
                       "rename takes two names, or a pattern with --label, --from and --to");
    }
    renaming r = {0};
    tc_status status = tc_cli_select(call, !has_new_name, &r.selection);
    TC_THEN(status, rename_selected(&r));
    tc_buf_free(&r.label[0]);
    tc_buf_free(&r.label[1]);
    TC_VEC_FREE(&r.streams);
    TC_VEC_FREE(&r.old_names);
    TC_VEC_FREE(&r.new_names);
    tc_arena_free(&r.arena);
    return tc_cli_selection_end(&r.selection, status);
}

const tc_command tc_rename_command = {
    .run = run_rename,
    .min_operands = 1,
    .max_operands = 2,
    .syntax =
        {
            .name = "rename",
            .operands = "OLD NEW | PATTERN",
            .summary = "rename a stream, or change a label of many",
            .details =
                "A stream keeps its data, keys and grants. Its new name must not be in use.\n\n"
                "  timecrypt rename heart pulse\n"
                "  timecrypt rename 'telegraf.*' --label host --from web1 --to web-01",
            .flags =
                {
                    {"label", "KEY", "with a pattern: the label to change"},
                    {"from", "OLD", "in the streams where it has this value"},
                    {"to", "NEW", "to this value"},
                    {"dry-run", NULL, "name the streams that would change, and change none"},
                },
        },
};
