/* sharing_commands: grant, grants and revoke. */
#include "base/name.h"
#include "client/cli/listing.h"
#include "client/cli/measures.h"
#include "client/cli/selection.h"

#include <stdio.h>

static tc_status describe(const tc_invocation *call, tc_grant *grant)
{
    const char *resolution = tc_cli_value(call, "resolution");
    TC_TRY(tc_grant_set_range_text(grant, tc_cli_value(call, "from"), tc_cli_value(call, "to"),
                                   tc_cli_value(call, "tz")));
    if (resolution != NULL) {
        TC_TRY(tc_grant_set_resolution(grant, resolution));
    }
    if (tc_cli_value(call, "expires") != NULL) {
        TC_TRY(tc_grant_set_expiry_text(grant, tc_cli_value(call, "expires")));
    }
    TC_TRY(tc_grant_set_private(grant, tc_cli_value(call, "private") != NULL));
    TC_EACH (name, tc_cli_values(call, "column")) {
        TC_TRY(tc_grant_add_column(grant, *name));
    }
    tc_measures measures = {0};
    tc_status status = tc_measures_parse(call, false, &measures);
    TC_EACH (measure, &measures) {
        TC_THEN(status, measure->kind <= TC_MEASURE_TIME
                            ? tc_grant_add_stat(grant, (int)measure->stat)
                            : TC_FAIL(TC_ERR_INVALID,
                                      "%s needs the points, so it comes only with a range grant",
                                      measure->name));
    }
    TC_VEC_FREE(&measures);
    return status;
}

typedef struct {
    tc_cli_selection selection;
    tc_grant *grant;
    tc_buf told[2]; /* the last disclosure, and the last warnings */
} granting;

/* Whether the text is news, after the last one. */
static bool tell(tc_buf *told, const char *text)
{
    bool differs = strcmp(tc_buf_text(told), text) != 0;
    told->len = 0;
    tc_buf_put(told, tc_bytes_text(text));
    return differs;
}

static tc_status print_granted(void *context, tc_stream *stream, tc_status outcome)
{
    granting *g = context;
    if (outcome == TC_OK) {
        const char *disclosure = tc_grant_disclosure(g->grant);
        printf("Granted to %s on %s: %s", g->selection.call->arguments.operands.items[1],
               tc_stream_name(stream), tell(&g->told[0], disclosure) ? disclosure : "the same\n");
        if (tell(&g->told[1], tc_grant_warnings(g->grant))) {
            tc_cli_warn_lines(tc_grant_warnings(g->grant));
        }
        tc_cli_warn_of_relays(stream);
    }
    return tc_cli_note_outcome(&g->selection, outcome);
}

static tc_status grant_selected(tc_invocation *call, granting *g)
{
    const char *pattern = call->arguments.operands.items[0],
               *reader = call->arguments.operands.items[1];
    bool future = tc_cli_value(call, "future") != NULL, dry_run = tc_cli_is_dry_run(call);
    TC_TRY(tc_cli_connect(call));
    if (future && !dry_run) {
        TC_TRY(tc_client_add_grant_rule(call->client, pattern, reader, g->grant));
    }
    if (future) {
        printf("%s to %s on each later stream that matches %s.\n",
               dry_run ? "Would grant" : "Granted", reader, pattern);
    }
    TC_TRY(tc_cli_select(call, future, &g->selection));
    if (!dry_run) {
        return tc_stream_grant_many(g->selection.streams.items, g->selection.streams.count, reader,
                                    g->grant, print_granted, g);
    }
    TC_EACH (stream, &g->selection.streams) {
        tc_status outcome = tc_stream_preview_grant(*stream, reader, g->grant);
        if (outcome == TC_OK) {
            printf("Would grant to %s on %s\n", reader, tc_stream_name(*stream));
        }
        TC_TRY(tc_cli_note_outcome(&g->selection, outcome));
    }
    return TC_OK;
}

static tc_status run_grant(tc_invocation *call)
{
    bool relays = tc_cli_value(call, "relay") != NULL, writes = tc_cli_value(call, "write") != NULL;
    if (relays && writes) {
        return TC_FAIL(TC_ERR_INVALID, "use --write or --relay; a writer can relay too");
    }
    tc_grant_kind kind = relays                                     ? TC_GRANT_RELAY
                         : writes                                   ? TC_GRANT_WRITE
                         : tc_cli_value(call, "resolution") != NULL ? TC_GRANT_RESOLUTION
                                                                    : TC_GRANT_RANGE;
    granting g = {0};
    TC_TRY(tc_grant_new(kind, &g.grant));
    tc_status status = describe(call, g.grant);
    TC_THEN(status, grant_selected(call, &g));
    tc_grant_free(g.grant);
    tc_buf_free(&g.told[0]);
    tc_buf_free(&g.told[1]);
    return tc_cli_selection_end(&g.selection, status);
}

const tc_command tc_grant_command = {
    .run = run_grant,
    .min_operands = 2,
    .max_operands = 2,
    .syntax =
        {
            .name = "grant",
            .operands = "PATTERN READER",
            .summary = "share a range, a resolution, or the right to write",
            .details = "Gives READER, an id or a contact, the keys to part of a stream, and prints "
                       "what that "
                       "discloses.\n"
                       "Grants add up. Dates must lie on borders of windows or buckets; now and "
                       "-7d are rounded "
                       "inward.\n" TC_PATTERN_HELP "\n\n"
                       "  timecrypt grant heart doctor --from 2025-03-03 --to 2025-03-10\n"
                       "  timecrypt grant heart insurer --resolution 1mo --column steps\n"
                       "  timecrypt grant 'telegraf.*,host=web*' oncall --future",
            .list_items = TC_STAT_NAMES,
            .flags =
                {
                    {"from", "T", "the start (default: the beginning)"},
                    {"to", "T", "the end (default: none, so future data is included)"},
                    {"tz", "ZONE", "the zone of those times (default: the stream's)"},
                    {"resolution", "LENGTH", "only statistics of buckets such as 1h, 1d or 1mo"},
                    {"column", "NAME", "with a resolution: only this column; may be repeated"},
                    {"stats", "LIST",
                     "with a resolution: the statistics (default: count,sum,mean)"},
                    {"write", NULL,
                     "reading, writing and deleting points: all, or with --from those from then "
                     "on"},
                    {"relay", NULL,
                     "committing devices' frames, with no key to any data; upgrades the stream"},
                    {"expires", "LENGTH|T", "access ends then, as after 90d"},
                    {"private", NULL, "other readers do not see this grant"},
                    {"future", NULL,
                     "also on matching streams that are made later; see timecrypt rules"},
                    {"dry-run", NULL, "name the streams that would change, and change none"},
                },
        },
};

typedef struct {
    tc_cli_selection selection;
    const char *reader;
    size_t revoked, removed_rules;
    bool strands_device, was_broken;
} revocation;

static void print_rule(void *context, const char *pattern, bool is_removed)
{
    revocation *r = context;
    if (is_removed) {
        printf("%s the rule for %s.\n", r->selection.dry_run ? "Would remove" : "Removed", pattern);
        r->removed_rules++;
    } else {
        tc_error_set(
            "a rule still grants to %s on later streams that match %s; see timecrypt rules",
            r->reader, pattern);
        tc_cli_warn(tc_last_error());
    }
}

static tc_status print_revoked(void *context, tc_stream *stream, tc_status outcome)
{
    revocation *r = context;
    if (outcome != TC_OK && r->selection.is_pattern && tc_last_cause() == TC_CAUSE_NO_GRANT) {
        return TC_OK;
    }
    r->revoked += outcome == TC_OK;
    r->strands_device |= outcome == TC_OK && tc_cli_has_stranded_device(stream);
    if (outcome == TC_OK && (r->selection.is_pattern || r->selection.dry_run)) {
        printf("%s on %s\n", r->selection.dry_run ? "would revoke" : "revoked",
               tc_stream_name(stream));
    }
    return tc_cli_note_outcome(&r->selection, outcome);
}

static tc_status revoke_selected(revocation *r)
{
    tc_cli_selection *selection = &r->selection;
    TC_EACH (stream, &selection->streams) {

        r->was_broken |= tc_stream_check(*stream) != TC_OK;
        if (selection->dry_run) {
            TC_TRY(print_revoked(r, *stream, tc_stream_check_revoke(*stream, r->reader)));
        }
    }
    if (!selection->dry_run) {
        TC_TRY(tc_stream_revoke_many(selection->streams.items, selection->streams.count, r->reader,
                                     print_revoked, r));
    }
    if (r->revoked == 0 && selection->failed == 0) {
        printf("%s has no grant on a matching stream.\n", r->reader);
    }
    if (r->revoked == 0 || selection->dry_run) {
        return TC_OK;
    }
    printf("Revoked. %s has no key to anything written from now on, but keeps what they could "
           "already read.\n",
           r->reader);
    if (r->strands_device) {
        tc_cli_warn("a device of this stream still has the old keys, so its frames are held until "
                    "it is provisioned again");
    }
    if (r->was_broken) {
        tc_cli_warn("the stream was broken, and has gone back to the last sound version that the "
                    "server showed, if any, so later changes are lost; run timecrypt repair on it");
    }
    return TC_OK;
}

/* The rules go first, so that no stream that is made meanwhile keeps a grant. */
static tc_status run_revoke(tc_invocation *call)
{
    revocation r = {.selection.dry_run = tc_cli_is_dry_run(call),
                    .reader = call->arguments.operands.items[1]};
    TC_TRY(tc_cli_connect(call));
    tc_status status =
        (r.selection.dry_run ? tc_client_preview_revoke_rules : tc_client_revoke_rules)(
            call->client, call->arguments.operands.items[0], r.reader, print_rule, &r);
    TC_THEN(status, tc_cli_select(call, r.removed_rules > 0, &r.selection));
    TC_THEN(status, revoke_selected(&r));
    return tc_cli_selection_end(&r.selection, status);
}

const tc_command tc_revoke_command = {
    .run = run_revoke,
    .min_operands = 2,
    .max_operands = 2,
    .syntax =
        {
            .name = "revoke",
            .operands = "PATTERN READER",
            .summary = "end a reader's grants",
            .details = "Ends all of READER's grants on a stream, and changes the keys of what is "
                       "written from now on.\nIt also removes READER's standing grants that the "
                       "pattern covers.\n" TC_PATTERN_HELP,
            .flags =
                {
                    {"dry-run", NULL, "name the streams that would change, and change none"},
                },
        },
};

typedef struct {
    tc_text_rows rows;
    const char *stream; /* NULL where the listing has no such column */
} grant_listing;

static void add_row(grant_listing *listing, const char *reader, const char *kind,
                    const char *allows)
{
    if (listing->stream != NULL) {
        tc_text_rows_add(&listing->rows, listing->stream);
    }
    tc_text_rows_add(&listing->rows, reader);
    tc_text_rows_add(&listing->rows, kind);
    tc_text_rows_add(&listing->rows, allows);
}

static void add_grant_row(void *listing, const tc_permit *grant)
{
    static const char *const kinds[] = {"range", "resolution", "write", "relay"};
    add_row(listing, tc_permit_holder(grant), kinds[tc_permit_kind(grant)],
            tc_permit_description(grant));
}

/* All of them, since two patterns may overlap in names that nobody has thought of. */
static tc_status add_rule_rows(tc_client *client, grant_listing *listing)
{
    tc_rules *rules;
    TC_TRY(tc_rules_open(client, &rules));
    for (size_t i = 0; i < tc_rules_count(rules); i++) {
        if (tc_rules_kind(rules, i) == TC_RULE_GRANT) {
            listing->stream = tc_rules_pattern(rules, i);
            add_row(listing, tc_rules_reader(rules, i), "future", tc_rules_description(rules, i));
        }
    }
    tc_rules_close(rules);
    return TC_OK;
}

static tc_status run_grants(tc_invocation *call)
{
    static const tc_listing_column columns[] = {{"stream", TC_LISTING_NAME},
                                                {"reader", TC_LISTING_NAME},
                                                {"kind", TC_LISTING_WORD},
                                                {"allows", TC_LISTING_NAME}};
    tc_cli_selection selection;
    grant_listing listing = {0};
    tc_status status =
        tc_cli_select(call, tc_cli_is_pattern(call->arguments.operands.items[0]), &selection);
    TC_EACH (stream, &selection.streams) {
        listing.stream = selection.is_pattern ? tc_stream_name(*stream) : NULL;
        TC_THEN(status, tc_cli_note_outcome(
                            &selection, tc_stream_each_grant(*stream, add_grant_row, &listing)));
        tc_cli_warn_of_relays(*stream);
    }
    if (status == TC_OK && selection.is_pattern) {
        status = add_rule_rows(call->client, &listing);
    }
    size_t first = !selection.is_pattern;
    TC_THEN(listing.rows.status, status);
    return tc_cli_selection_end(
        &selection,
        tc_text_rows_print(call, columns + first, TC_COUNT(columns) - first, &listing.rows));
}

const tc_command tc_grants_command = {
    .run = run_grants,
    .min_operands = 1,
    .max_operands = 1,
    .syntax =
        {
            .name = "grants",
            .operands = "PATTERN",
            .summary = "list who can read what",
            .details = "Lists the current grants. With a wildcard it also lists the standing ones, "
                       "as future.\n" TC_PATTERN_HELP "\n\n  timecrypt grants '*'",
            .flags =
                {
                    {"format", TC_LISTING_STYLES, "the output (default: table)"},
                },
        },
};
