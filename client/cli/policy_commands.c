/* policy_commands: digest, retention and decay. */
#include "base/number.h"
#include "client/cli/command.h"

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

/* A flag that is absent keeps what the stream has. */
static const char *length_of(const char *given, const char *present)
{
    given = given != NULL ? given : or_for_ever(present);
    return strcmp(given, "ever") == 0 || strcmp(given, "forever") == 0 ? NULL : given;
}

static tc_status set_retention(tc_invocation *call, tc_stream *stream, void *context)
{
    (void)context;
    const char *points = tc_cli_value(call, "points"), *windows = tc_cli_value(call, "windows");
    bool is_changed = points != NULL || windows != NULL;
    if (is_changed && tc_cli_value(call, "dry-run") != NULL) {
        printf("%s would get the new policy. It", tc_stream_name(stream));
    } else {
        if (is_changed) {
            windows = length_of(windows, tc_stream_windows_retention(stream));
            const char *kept = tc_stream_points_retention(stream);
            /* Points that were kept for ever now go with their windows. */
            points = points == NULL && kept[0] == '\0' ? windows : length_of(points, kept);
            TC_TRY(tc_stream_set_retention(stream, points, windows));
        }
        fputs(tc_stream_name(stream), stdout);
    }
    printf(" keeps points for %s, windows for %s, and views for ever\n",
           or_for_ever(tc_stream_points_retention(stream)),
           or_for_ever(tc_stream_windows_retention(stream)));
    return TC_OK;
}

/* Only an owner sets a policy, so a pattern passes over what others have shared. */
static tc_status run_retention(tc_invocation *call)
{
    const char *pattern = call->arguments.operands.items[0];
    if (!tc_cli_is_pattern(pattern)) {
        return tc_cli_with_stream(call, set_retention, NULL);
    }
    tc_stream_list *list;
    TC_TRY(tc_cli_connect(call));
    TC_TRY(tc_stream_list_open_available(call->client, pattern, &list));
    tc_status status = TC_OK;
    size_t matched = 0;
    for (size_t i = 0; i < tc_stream_list_count(list) && status == TC_OK; i++) {
        tc_stream *stream = tc_stream_list_get(list, i);
        if (tc_stream_access(stream) != TC_ACCESS_OWNER) {
            continue;
        }
        matched++;
        if (tc_stream_check(stream) == TC_OK) {
            status = set_retention(call, stream, NULL);
        } else {
            tc_cli_warn(tc_last_error());
        }
    }
    tc_cli_warn_of_refusals(list);
    tc_stream_list_close(list);
    TC_TRY(status);
    return matched > 0 ? TC_OK
                       : TC_FAIL(TC_ERR_NOT_FOUND, "none of your streams matches %s", pattern);
}

const tc_command tc_retention_command = {
    .run = run_retention,
    .min_operands = 1,
    .max_operands = 1,
    .syntax =
        {
            .name = "retention",
            .operands = "STREAM",
            .summary = "show or set how long data is kept",
            .details =
                "Shows or sets a stream's retention. Nothing is deleted until you run timecrypt "
                "decay.\n"
                "Daily and monthly statistics, and shared resolutions, are kept for ever.\n"
                "In a name, * matches any text, among your own streams.\n\n"
                "  timecrypt retention meter --points 30d --windows 1y\n"
                "  timecrypt retention 'prometheus.*' --points 15d",
            .flags =
                {
                    {"points", "LENGTH", "how long to keep single points, or forever"},
                    {"windows", "LENGTH", "how long to keep each window's statistics, or forever"},
                    {"dry-run", NULL, "name the streams that would change, and change none"},
                },
        },
};

typedef TC_VEC(tc_stream *) stream_list;

static void print_decayed(tc_stream *stream)
{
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
    TC_TRY(outcome);
    return TC_PUSH((stream_list *)context, stream);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(tc_stream_name(*(tc_stream *const *)left),
                  tc_stream_name(*(tc_stream *const *)right));
}

/* A wildcard also matches whatever anyone has shared for reading. */
static bool is_meant(tc_stream *stream, const char *pattern)
{
    tc_access access = tc_stream_access(stream);
    return pattern != NULL
               ? access <= TC_ACCESS_WRITER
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
    TC_SORT(&decayed, compare_names);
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
    return call->arguments.operands.count == 0 ? decay_matching(call, NULL) : TC_OK;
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
