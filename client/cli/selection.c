#include "client/cli/selection.h"

#include <stdio.h>
#include <unistd.h>

#include "base/name.h"

static tc_status add(tc_cli_selection *selection, tc_stream *stream)
{
    TC_TRY(TC_PUSH(&selection->streams, stream));
    tc_stream_retain(stream);
    return tc_stream_format(stream) == 1 ? TC_PUSH(&selection->in_format_1, stream) : TC_OK;
}

static tc_status add_matching(const char *pattern, tc_cli_selection *selection)
{
    bool names_owner = tc_name_after_owner(pattern) > pattern;
    tc_stream_list *list;
    TC_TRY(tc_stream_list_open_available(selection->call->client, pattern, &list));
    tc_status status = TC_OK;
    for (size_t i = 0; i < tc_stream_list_count(list); i++) {
        tc_stream *stream = tc_stream_list_get(list, i);
        if (names_owner || tc_stream_access(stream) == TC_ACCESS_OWNER) {
            TC_THEN(status, add(selection, stream));
        }
    }
    tc_cli_warn_of_refusals(list);
    tc_stream_list_close(list);
    return status;
}

tc_status tc_cli_select(tc_invocation *call, bool may_be_empty, tc_cli_selection *selection)
{
    const char *name = call->arguments.operands.items[0];
    *selection =
        (tc_cli_selection){call, tc_cli_is_pattern(name), .dry_run = tc_cli_is_dry_run(call)};
    TC_TRY(tc_cli_connect(call));
    if (selection->is_pattern) {
        TC_TRY(add_matching(name, selection));
        return selection->streams.count > 0 || may_be_empty
                   ? TC_OK
                   : TC_FAIL(TC_ERR_NOT_FOUND, "none of your streams matches %s", name);
    }
    tc_stream *stream = NULL;
    tc_status status = tc_stream_open_even_broken(call->client, name, &stream);
    if (status == TC_ERR_NOT_FOUND && may_be_empty) {
        return TC_OK;
    }
    TC_THEN(status, add(selection, stream));
    tc_stream_close(stream);
    return status;
}

tc_status tc_cli_note_outcome(tc_cli_selection *selection, tc_status outcome)
{
    if (!selection->is_pattern || outcome == TC_ERR_UNAVAILABLE) {
        return outcome;
    }
    /* It was deleted after the pattern had matched it. */
    if (outcome != TC_OK && outcome != TC_ERR_NOT_FOUND) {
        fflush(stdout);
        tc_cli_warn(tc_last_error());
        selection->failure = outcome;
        selection->failed++;
    }
    return TC_OK;
}

tc_status tc_cli_selection_end(tc_cli_selection *selection, tc_status status)
{
    TC_EACH (stream, &selection->in_format_1) {
        if (tc_stream_format(*stream) != 1) {
            printf("Upgraded %s to format 2, which release 0.1.0 cannot read.\n",
                   tc_stream_name(*stream));
        }
    }
    size_t count = selection->streams.count;
    TC_EACH (stream, &selection->streams) {
        tc_stream_close(*stream);
    }
    TC_VEC_FREE(&selection->streams);
    TC_VEC_FREE(&selection->in_format_1);
    return status != TC_OK || selection->failed == 0
               ? status
               : TC_FAIL(selection->failure, "it failed for %zu of %zu streams", selection->failed,
                         count);
}

tc_status tc_cli_confirm(const tc_invocation *call, const char *deed, size_t stream_count)
{
    if (tc_cli_value(call, "yes") != NULL || tc_cli_is_dry_run(call)) {
        return TC_OK;
    }
    tc_error_set("this would %s %zu stream%s", deed, stream_count, stream_count == 1 ? "" : "s");
    if (!isatty(STDIN_FILENO)) {
        return TC_FAIL(TC_ERR_INVALID, "%s; add --yes, or --dry-run to list them", tc_last_error());
    }
    tc_error_set("%s. Go on?", tc_last_error());
    return tc_cli_ask(tc_last_error()) ? TC_OK : TC_FAIL(TC_ERR_INVALID, "nothing was deleted");
}
