/* cohort_command: timecrypt cohort. */
#include "base/number.h"
#include "client/cli/report.h"

#include <stdio.h>

static void format_range(const tc_cohort *cohort, char ends[2][TC_TEXT_BYTES])
{
    int64_t from_ns, to_ns;
    tc_cohort_range(cohort, &from_ns, &to_ns);
    tc_time_format(tc_cohort_zone(cohort), from_ns, ends[0]);
    tc_time_format(tc_cohort_zone(cohort), to_ns, ends[1]);
}

static tc_status describe_proposal(tc_invocation *call, tc_proposal *proposal)
{
    for (size_t i = 2; i < call->arguments.operands.count; i++) {
        TC_TRY(tc_proposal_add_member(proposal, call->arguments.operands.items[i]));
    }
    TC_EACH (name, tc_cli_values(call, "column")) {
        TC_TRY(tc_proposal_add_column(proposal, *name));
    }
    tc_measures measures = {0};
    tc_status status = tc_measures_parse(call, false, &measures);
    TC_EACH (measure, &measures) {
        TC_THEN(status, measure->kind == TC_MEASURE_STAT
                            ? tc_proposal_add_stat(proposal, measure->stat)
                            : TC_FAIL(TC_ERR_INVALID, "%s needs the points, which no cohort has",
                                      measure->name));
    }
    TC_VEC_FREE(&measures);
    return status;
}

static tc_status propose(tc_invocation *call, tc_cohort *none)
{
    (void)none;
    const char *every = tc_cli_value(call, "every"), *tz = tc_cli_value(call, "tz");
    const char *from = tc_cli_value(call, "from"), *to = tc_cli_value(call, "to");
    if (every == NULL || from == NULL || to == NULL || tc_cli_value(call, "column") == NULL) {
        return TC_FAIL(TC_ERR_INVALID, "cohort propose needs --every, --from, --to and --column");
    }
    tc_zone *zone;
    tc_proposal *proposal = NULL;
    tc_cohort *cohort = NULL;
    int64_t from_ns = 0, to_ns = 0;
    TC_TRY(tc_zone_load(tz != NULL ? tz : "UTC", &zone));
    tc_status status = tc_time_parse(zone, from, &from_ns);
    TC_THEN(status, tc_time_parse(zone, to, &to_ns));
    TC_THEN(status,
            tc_proposal_new(call->client, call->arguments.operands.items[1], every, tz, &proposal));
    TC_THEN(status, describe_proposal(call, proposal));
    TC_THEN(status, tc_proposal_send(proposal, from_ns, to_ns, &cohort));
    if (status == TC_OK) {
        char ends[2][TC_TEXT_BYTES];
        format_range(cohort, ends);
        fprintf(stderr, "Proposed to %zu members, from %s until %s. They join with this id:\n",
                tc_cohort_member_count(cohort), ends[0], ends[1]);
        puts(tc_cohort_id(cohort));
    }
    tc_cohort_close(cohort);
    tc_proposal_free(proposal);
    tc_zone_free(zone);
    return status;
}

static void add_cohort_row(void *rows, tc_cohort *cohort)
{
    static const char *const roles[] = {"analyst", "invited", "joined"};
    char members[TC_TEXT_BYTES], ends[2][TC_TEXT_BYTES];
    snprintf(members, sizeof members, "%zu", tc_cohort_member_count(cohort));
    format_range(cohort, ends);
    const char *cells[] = {tc_cohort_name(cohort),
                           roles[tc_cohort_own_role(cohort)],
                           members,
                           tc_cohort_every(cohort),
                           ends[0],
                           ends[1],
                           tc_cohort_analyst(cohort),
                           tc_cohort_id(cohort)};
    for (size_t i = 0; i < TC_COUNT(cells); i++) {
        tc_text_rows_add(rows, cells[i]);
    }
}

static tc_status list(tc_invocation *call, tc_cohort *none)
{
    (void)none;
    static const tc_listing_column columns[] = {
        {"cohort", TC_LISTING_NAME},  {"role", TC_LISTING_WORD},  {"members", TC_LISTING_NUMBER},
        {"every", TC_LISTING_WORD},   {"start", TC_LISTING_WORD}, {"end", TC_LISTING_WORD},
        {"analyst", TC_LISTING_NAME}, {"id", TC_LISTING_WORD}};
    tc_text_rows rows = {0};
    tc_status status = tc_client_each_cohort(call->client, add_cohort_row, &rows);
    TC_THEN(rows.status, status);
    return tc_text_rows_print(call, columns, TC_COUNT(columns), &rows);
}

static tc_status examine(const tc_invocation *call, tc_cohort *cohort)
{
    const char *text = tc_cli_value(call, "minimum");
    tc_value minimum = {0};
    if (text != NULL && (!tc_number_parse(tc_bytes_text(text), '.', &minimum) ||
                         minimum.type != TC_TYPE_INT || minimum.as.i < 0)) {
        return TC_FAIL(TC_ERR_INVALID, "--minimum takes a number of members, not '%s'", text);
    }
    if (text != NULL) {
        TC_TRY(tc_cohort_set_minimum(cohort, (size_t)minimum.as.i));
    }
    return tc_cohort_inspect(cohort);
}

static void print_terms(const tc_cohort *cohort)
{
    char ends[2][TC_TEXT_BYTES];
    format_range(cohort, ends);
    printf("Cohort:   %s\nAnalyst:  %s\nBuckets:  %s in %s, from %s until %s\nColumns:  ",
           tc_cohort_name(cohort), tc_cohort_analyst(cohort), tc_cohort_every(cohort),
           tc_zone_name(tc_cohort_zone(cohort)), ends[0], ends[1]);
    for (size_t i = 0; i < tc_cohort_column_count(cohort); i++) {
        printf("%s%s", i > 0 ? ", " : "", tc_cohort_column_name(cohort, i));
    }
    printf("\n\n%s\n", tc_cohort_disclosure(cohort));
    fflush(stdout);
}

static tc_status inspect(tc_invocation *call, tc_cohort *cohort)
{
    static const tc_listing_column columns[] = {
        {"member", TC_LISTING_NAME}, {"known", TC_LISTING_WORD}, {"joined", TC_LISTING_WORD}};
    unsigned style;
    TC_TRY(tc_cli_choice(call, "format", &style));
    TC_TRY(examine(call, cohort));
    if (style <= TC_STYLE_ALIGNED) {
        print_terms(cohort);
    }
    tc_text_rows rows = {0};
    for (size_t i = 0; i < tc_cohort_member_count(cohort); i++) {
        const char *name = tc_cohort_member_name(cohort, i);
        tc_text_rows_add(&rows, name);
        tc_text_rows_add(&rows, tc_cohort_member_is_stranger(cohort, i)             ? "stranger"
                                : strcmp(name, tc_identity_id(call->identity)) == 0 ? "you"
                                                                                    : "contact");
        tc_text_rows_add(&rows, tc_cohort_member_has_joined(cohort, i) ? "yes" : "no");
    }
    TC_TRY(tc_text_rows_print(call, columns, TC_COUNT(columns), &rows));
    tc_cli_warn_lines(tc_cohort_warnings(cohort));
    return TC_OK;
}

/* A name may have an equals sign of its own, so the longest of the cohort's that fits wins. */
static tc_status map_column(tc_cohort *cohort, const char *pair)
{
    const char *best = "";
    for (size_t i = 0; i < tc_cohort_column_count(cohort); i++) {
        const char *name = tc_cohort_column_name(cohort, i);
        size_t len = strlen(name);
        best =
            len > strlen(best) && strncmp(pair, name, len) == 0 && pair[len] == '=' ? name : best;
    }
    return best[0] != '\0' ? tc_cohort_map_column(cohort, best, pair + strlen(best) + 1)
                           : TC_FAIL(TC_ERR_INVALID,
                                     "--column takes one of the cohort's columns, = and one of "
                                     "yours, not '%s'",
                                     pair);
}

static tc_status join(tc_invocation *call, tc_cohort *cohort)
{
    tc_stream *stream;
    TC_EACH (pair, tc_cli_values(call, "column")) {
        TC_TRY(map_column(cohort, *pair));
    }
    TC_TRY(examine(call, cohort));
    TC_TRY(tc_stream_open(call->client, call->arguments.operands.items[2], &stream));
    tc_status status = tc_cohort_join(cohort, stream);
    if (status == TC_OK) {
        print_terms(cohort);
        printf("Joined with %s. No data leaves before timecrypt cohort publish.\n",
               tc_stream_name(stream));
        tc_cli_warn_lines(tc_cohort_warnings(cohort));
    }
    tc_stream_close(stream);
    return status;
}

static tc_status publish(tc_invocation *call, tc_cohort *cohort)
{
    const char *until = tc_cli_value(call, "until");
    int64_t complete_ns = TC_TIME_MIN, published_ns, from_ns, to_ns;
    char text[TC_TEXT_BYTES];
    if (until != NULL) {
        TC_TRY(tc_time_parse(tc_cohort_zone(cohort), until, &complete_ns));
    }
    if (tc_cli_value(call, "moved") != NULL) {
        TC_TRY(tc_cohort_confirm_move(cohort));
    }
    TC_TRY(tc_cohort_publish(cohort, complete_ns, &published_ns));
    tc_cohort_range(cohort, &from_ns, &to_ns);
    tc_time_format(tc_cohort_zone(cohort), published_ns, text);
    published_ns > from_ns ? printf("Published until %s.", text) : printf("Nothing is published.");
    puts(published_ns == to_ns
             ? " That is the cohort's end."
             : " The next bucket goes once it has ended and has later data, or --until covers it.");
    return TC_OK;
}

static tc_status query(tc_invocation *call, tc_cohort *cohort)
{
    tc_query *asked;
    tc_result *result = NULL;
    tc_measures measures = {0};
    unsigned style;
    TC_TRY(tc_cli_choice(call, "format", &style));
    TC_TRY(tc_query_new(call->client, &asked));
    tc_status status = tc_measures_parse(call, false, &measures);
    TC_THEN(status, tc_measures_ask(&measures, asked));
    TC_EACH (name, tc_cli_values(call, "column")) {
        TC_THEN(status, tc_query_add_column(asked, *name));
    }
    TC_THEN(status,
            tc_query_set_range_text(asked, tc_cli_value(call, "from"), tc_cli_value(call, "to")));
    TC_THEN(status, tc_query_set_every(asked, tc_cli_value(call, "every")));
    TC_THEN(status, tc_cohort_query(cohort, asked, &result));
    if (status == TC_OK) {
        tc_report_gaps(result);
    }
    if (status == TC_OK && measures.count == 0) {
        status = tc_measures_of(result, &measures);
    }
    TC_THEN(status, tc_report_cohort(result, cohort, &measures, (tc_listing_style)style));
    TC_VEC_FREE(&measures);
    tc_result_free(result);
    tc_query_free(asked);
    return status;
}

static const tc_subcommand subcommands[] = {
    {"propose", "NAME MEMBER...", "the analyst fixes the roster, and gets its ID",
     "every from to tz column stats"},
    {"list", "", "the cohorts that you have proposed or are in", "format"},
    {"inspect", "ID", "who is in it, who has joined, and what it discloses", "minimum format"},
    {"join", "ID STREAM", "a member accepts, with one of its own streams", "minimum column"},
    {"publish", "ID", "a member sends its complete buckets, once and for good", "until moved"},
    {"query", "ID", "the analyst reads the totals, or who is missing",
     "every from to column stats format"},
    {0},
};

typedef struct {
    size_t min_operands, max_operands; /* with the subcommand */
    bool opens;                        /* the cohort that its first operand names */
    tc_status (*run)(tc_invocation *call, tc_cohort *cohort);
} action;

/* In the order of the subcommands. */
static const action actions[] = {
    {3, SIZE_MAX, false, propose}, {1, 1, false, list}, {2, 2, true, inspect}, {3, 3, true, join},
    {2, 2, true, publish},         {2, 2, true, query},
};

static tc_status run_action(tc_invocation *call, const tc_subcommand *chosen, const action *act)
{
    size_t count = call->arguments.operands.count;
    if (count < act->min_operands || count > act->max_operands) {
        return TC_FAIL(TC_ERR_INVALID, "cohort %s takes %s", chosen->name,
                       act->max_operands > 1 ? chosen->operands : "no operands");
    }
    TC_EACH_FLAG (flag, call->arguments.command) {
        if (tc_cli_value(call, flag->name) != NULL && !tc_subcommand_takes(chosen, flag)) {
            return TC_FAIL(TC_ERR_INVALID, "--%s is not a flag of cohort %s", flag->name,
                           chosen->name);
        }
    }
    tc_cohort *cohort = NULL;
    TC_TRY(tc_cli_connect(call));
    if (act->opens) {
        TC_TRY(tc_cohort_open(call->client, call->arguments.operands.items[1], &cohort));
    }
    tc_status status = act->run(call, cohort);
    tc_cohort_close(cohort);
    return status;
}

static tc_status run_cohort(tc_invocation *call)
{
    for (size_t i = 0; i < TC_COUNT(actions); i++) {
        if (strcmp(subcommands[i].name, call->arguments.operands.items[0]) == 0) {
            return run_action(call, &subcommands[i], &actions[i]);
        }
    }
    return TC_FAIL(TC_ERR_INVALID, "cohort takes %s", call->arguments.command->operands);
}

const tc_command tc_cohort_command = {
    .run = run_cohort,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .syntax =
        {
            .name = "cohort",
            .operands = "propose|list|inspect|join|publish|query ...",
            .summary = "share only the totals over a group of people",
            .details =
                "An analyst learns statistics over all members together, and nothing of any fewer.",
            .list_items = "count sum mean variance stddev",
            .subcommands = subcommands,
            .flags =
                {
                    {"every", "LENGTH", "propose, query: buckets such as 1h, 1d or 1mo"},
                    {"from", "T", "propose, query: the start; only whole buckets count"},
                    {"to", "T", "propose, query: the end"},
                    {"tz", "ZONE", "propose: the zone of times and buckets (default: UTC)"},
                    {"column", "NAME",
                     "propose, query: a column; join: NAME=YOURS; may be repeated"},
                    {"stats", "LIST",
                     "propose, query: of count,sum,mean (the default), variance, stddev"},
                    {"minimum", "N",
                     "inspect, join: the fewest members that you accept (default: 10)"},
                    {"until", "T",
                     "publish: your data is complete until then, even if it stops earlier"},
                    {"moved", NULL,
                     "publish: this home was moved, and no other copy of it is in use"},
                    {"format", TC_LISTING_STYLES,
                     "list, inspect, query: the output (default: table)"},
                },
        },
};
