/* policy_commands: digest, retention and decay. */
#include "base/number.h"
#include "client/cli/command.h"
#include "client/cli/selection.h"

#include <stdio.h>

static tc_status add_histogram(tc_stream *stream, const tc_names *columns, const char *text)
{
    double numbers[3];
    const char *at = text;
    for (size_t i = 0; i < 3; i++) {
        size_t len = strcspn(at, ":");
        tc_value value;
        if (!tc_number_parse(tc_bytes_at(at, len), '.', &value) || (at[len] == '\0') != (i == 2) ||
            (i == 2 && (value.type != TC_TYPE_INT || value.as.i < 0 || value.as.i > UINT32_MAX))) {
            return TC_FAIL(TC_ERR_INVALID,
                           "--histogram takes LOW:HIGH:BINS, such as 0:200:40, not '%s'", text);
        }
        numbers[i] = tc_value_to_double(value);
        at += len + 1;
    }
    return tc_stream_add_histogram(stream, columns->items, columns->count, numbers[0], numbers[1],
                                   (uint32_t)numbers[2]);
}

static tc_status add_digests(tc_invocation *call, tc_stream *stream, void *context)
{
    (void)context;
    const tc_names *columns = tc_cli_values(call, "column");
    const char *histogram = tc_cli_value(call, "histogram");
    if (histogram != NULL) {
        TC_TRY(add_histogram(stream, columns, histogram));
    }
    return tc_cli_value(call, "regression") != NULL
               ? tc_stream_add_regression(stream, columns->items, columns->count)
               : TC_OK;
}

static tc_status run_digest(tc_invocation *call)
{
    if (tc_cli_value(call, "histogram") == NULL && tc_cli_value(call, "regression") == NULL) {
        return TC_FAIL(TC_ERR_INVALID, "digest takes --histogram, --regression or both");
    }
    return tc_cli_with_stream(call, add_digests, NULL);
}

const tc_command tc_digest_command = {
    .run = run_digest,
    .min_operands = 1,
    .max_operands = 1,
    .syntax =
        {
            .name = "digest",
            .operands = "STREAM",
            .summary = "have the server add up histograms or regression sums",
            .details = "Turns on further encrypted sums, for existing and future data. A histogram "
                       "gives query its\n"
                       "--histogram and --approx. Regression sums make slope and intercept as "
                       "cheap as a mean.\n\n"
                       "  timecrypt digest heart --column bpm --histogram 30:220:95",
            .flags =
                {
                    {"histogram", "LOW:HIGH:BINS",
                     "1 to 128 equal bins, and one for each side beyond"},
                    {"regression", NULL, "the sums of a least-squares line"},
                    {"column", "NAME",
                     "only this column; may be repeated (default: all, present and future)"},
                },
        },
};

static const char *or_for_ever(const char *length)
{
    return length[0] != '\0' ? length : "ever";
}

/* Only an owner sets a policy, so a pattern passes over what others have shared. */
static void print_lengths(tc_stream *stream)
{
    printf(" keeps points for %s, windows for %s, and views for %s\n",
           or_for_ever(tc_stream_points_retention(stream)),
           or_for_ever(tc_stream_windows_retention(stream)),
           or_for_ever(tc_stream_views_retention(stream)));
}

static tc_status print_policy(void *selection, tc_stream *stream, tc_status outcome)
{
    if (outcome == TC_OK) {
        fputs(tc_stream_name(stream), stdout);
        print_lengths(stream);
    }
    return tc_cli_note_outcome(selection, outcome);
}

static tc_status apply_retention(tc_invocation *call, tc_cli_selection *selection)
{
    const char *pattern = call->arguments.operands.items[0], *points = tc_cli_value(call, "points"),
               *windows = tc_cli_value(call, "windows"), *views = tc_cli_value(call, "views");
    bool changes = points != NULL || windows != NULL || views != NULL,
         future = tc_cli_value(call, "future") != NULL, dry_run = tc_cli_is_dry_run(call);
    if (future && !changes) {
        return TC_FAIL(TC_ERR_INVALID, "--future needs --points, --windows or --views");
    }
    TC_TRY(tc_cli_connect(call));
    if (future && !dry_run) {
        TC_TRY(tc_client_add_retention_rule(call->client, pattern, points, windows, views));
    }
    if (future) {
        printf("Each later stream that matches %s %s the new policy.\n", pattern,
               dry_run ? "would get" : "gets");
    }
    TC_TRY(tc_cli_select(call, future, selection));
    if (changes && !dry_run) {
        return tc_stream_change_retention_many(selection->streams.items, selection->streams.count,
                                               points, windows, views, print_policy, selection);
    }
    TC_EACH (stream, &selection->streams) {
        tc_status outcome = tc_stream_check(*stream);
        if (changes && TC_THEN(outcome, tc_stream_check_retention_change(*stream, points, windows,
                                                                         views)) == TC_OK) {
            printf("%s would get the new policy. It", tc_stream_name(*stream));
            print_lengths(*stream);
        } else {
            TC_TRY(print_policy(selection, *stream, outcome));
        }
    }
    return TC_OK;
}

static tc_status run_retention(tc_invocation *call)
{
    tc_cli_selection selection = {0};
    return tc_cli_selection_end(&selection, apply_retention(call, &selection));
}

const tc_command tc_retention_command = {
    .run = run_retention,
    .min_operands = 1,
    .max_operands = 1,
    .syntax =
        {
            .name = "retention",
            .operands = "PATTERN",
            .summary = "show or set how long data is kept",
            .details = "Shows or sets a stream's retention. Data is deleted by timecrypt decay, or "
                       "by a running gateway.\n"
                       "Views are the daily and monthly statistics, and shared "
                       "resolutions.\n" TC_PATTERN_HELP "\n\n"
                       "  timecrypt retention meter --points 30d --windows 1y\n"
                       "  timecrypt retention 'prometheus.*' --points 15d --views 2y --future",
            .flags =
                {
                    {"points", "LENGTH", "how long to keep single points, or forever"},
                    {"windows", "LENGTH", "how long to keep each window's statistics, or forever"},
                    {"views", "LENGTH",
                     "how long to keep anything at all, even a dead stream's name"},
                    {"future", NULL,
                     "also for matching streams that are made later; see timecrypt rules"},
                    {"dry-run", NULL, "name the streams that would change, and change none"},
                },
        },
};

typedef TC_VEC(tc_stream *) stream_list;

static void print_decayed(tc_stream *stream)
{
    if (tc_stream_is_deleted(stream)) {
        printf("%s: nothing was left, so it is deleted\n", tc_stream_name(stream));
        return;
    }
    int64_t before_ns[2];
    tc_stream_decayed(stream, &before_ns[0], &before_ns[1]);
    printf("%s: %s", tc_stream_name(stream),
           before_ns[0] == TC_TIME_MIN ? "nothing is due" : "gone are the");
    for (size_t i = 0; i < 2 && before_ns[i] > TC_TIME_MIN; i++) {
        char text[TC_TEXT_BYTES];
        tc_time_format(tc_stream_zone(stream), before_ns[i], text);
        printf("%s before %s", i == 0 ? " points" : " and the windows", text);
    }
    putchar('\n');
    tc_cli_warn_of_relays(stream);
}

/* A stream that someone has spoilt does not hold up the others. */
static tc_status note_decay(void *context, tc_stream *stream, tc_status outcome)
{
    if (outcome == TC_ERR_VERIFY) {
        tc_cli_warn(tc_last_error());
        return TC_OK;
    }
    if (outcome == TC_ERR_NOT_FOUND) {
        return TC_OK;
    }
    TC_TRY(outcome);
    return TC_PUSH((stream_list *)context, stream);
}

/* A wildcard also matches whatever anyone has shared for reading. */
static bool is_meant(tc_stream *stream, const char *pattern)
{
    tc_access access = tc_stream_access(stream);
    return pattern != NULL
               ? access <= TC_ACCESS_WRITER && tc_stream_write_grant_start(stream) == TC_TIME_MIN
               : access == TC_ACCESS_OWNER && tc_stream_points_retention(stream)[0] != '\0';
}

static tc_status decay_matching(tc_invocation *call, const char *pattern)
{
    tc_stream_list *list;
    TC_TRY(tc_stream_list_open_available(call->client, pattern, &list));
    size_t count = tc_stream_list_count(list);
    tc_status status = count > 0 || pattern == NULL
                           ? TC_OK
                           : TC_FAIL(TC_ERR_NOT_FOUND, "no stream matches %s", pattern);
    bool is_named = pattern != NULL && !tc_cli_is_pattern(pattern);
    stream_list meant = {0}, decayed = {0};
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        tc_stream *stream = tc_stream_list_get(list, i);
        if (is_named) {
            status = tc_stream_decay(stream);
            TC_THEN(status, TC_PUSH(&decayed, stream));
        } else if (is_meant(stream, pattern)) {
            status = TC_PUSH(&meant, stream);
        }
    }
    TC_THEN(status, tc_stream_decay_many(meant.items, meant.count, note_decay, &decayed));

    TC_EACH (stream, &decayed) {
        print_decayed(*stream);
    }
    TC_VEC_FREE(&meant);
    TC_VEC_FREE(&decayed);
    tc_cli_warn_of_refusals(list);
    tc_stream_list_close(list);
    return status;
}

static tc_status run_decay(tc_invocation *call)
{
    TC_TRY(tc_cli_connect(call));
    TC_EACH (pattern, &call->arguments.operands) {
        TC_TRY(decay_matching(call, *pattern));
    }
    if (call->arguments.operands.count == 0) {
        TC_TRY(decay_matching(call, NULL));
    }
    return tc_client_tidy(call->client);
}

const tc_command tc_decay_command = {
    .run = run_decay,
    .min_operands = 0,
    .max_operands = SIZE_MAX,
    .syntax =
        {
            .name = "decay",
            .operands = "[STREAM]...",
            .summary = "delete what is past its retention",
            .details =
                "Applies the retention of these streams, or of all your own, and frees the "
                "server's disk "
                "space.\n"
                "The decayed time can no longer be written to. In a name, * matches any text.",
        },
};
