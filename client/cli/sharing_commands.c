/* sharing_commands: grant, grants, revoke and contact. */
#include "client/cli/listing.h"
#include "client/cli/measures.h"

#include <stdio.h>

static tc_status describe(const tc_invocation *call, tc_grant *grant)
{
    const char *resolution = tc_cli_value(call, "resolution");
    TC_TRY(tc_grant_set_range_text(grant, tc_cli_value(call, "from"), tc_cli_value(call, "to"),
                                   tc_cli_value(call, "tz")));
    if (resolution != NULL) {
        TC_TRY(tc_grant_set_resolution(grant, resolution));
    }
    TC_EACH (name, tc_cli_values(call, "column")) {
        TC_TRY(tc_grant_add_column(grant, *name));
    }
    tc_measures measures = {0};
    tc_status status = tc_measures_parse(call, false, &measures);
    TC_EACH (measure, &measures) {
        TC_THEN(status, measure->kind == TC_MEASURE_STAT
                            ? tc_grant_add_stat(grant, (int)measure->stat)
                            : TC_FAIL(TC_ERR_INVALID,
                                      "%s needs the points, so it comes only with a range grant",
                                      measure->name));
    }
    TC_VEC_FREE(&measures);
    return status;
}

static tc_status grant_on(tc_invocation *call, tc_stream *stream, void *grant)
{
    uint32_t format = tc_stream_format(stream);
    TC_TRY(tc_stream_grant(stream, call->arguments.operands.items[1], grant));
    if (tc_stream_format(stream) != format) {
        printf("Upgraded %s to format 2, in which a relay can only add frames. Release 0.1.0 "
               "cannot read it.\n",
               tc_stream_name(stream));
    }
    printf("Granted to %s on %s: %s", call->arguments.operands.items[1], tc_stream_name(stream),
           tc_grant_disclosure(grant));
    tc_cli_warn_lines(tc_grant_warnings(grant));
    tc_cli_warn_of_relays(stream);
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
    tc_grant *grant;
    TC_TRY(tc_grant_new(kind, &grant));
    tc_status status = describe(call, grant);
    TC_THEN(status, tc_cli_with_stream(call, grant_on, grant));
    tc_grant_free(grant);
    return status;
}

const tc_command tc_grant_command = {
    .run = run_grant,
    .min_operands = 2,
    .max_operands = 2,
    .syntax =
        {
            .name = "grant",
            .operands = "STREAM READER",
            .summary = "share a range, a resolution, or the right to write",
            .details = "Gives READER, an id or a contact, the keys to part of a stream, and prints "
                       "what that "
                       "discloses.\n"
                       "Grants add up. Dates must lie on borders of windows or buckets; now and "
                       "-7d are rounded "
                       "inward.\n\n"
                       "  timecrypt grant heart doctor --from 2025-03-03 --to 2025-03-10\n"
                       "  timecrypt grant heart insurer --resolution 1mo --column steps",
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
                    {"write", NULL, "reading, writing and deleting all points"},
                    {"relay", NULL,
                     "committing devices' frames, with no key to any data; upgrades the stream"},
                },
        },
};

static tc_status revoke_on(tc_invocation *call, tc_stream *stream, void *context)
{
    (void)context;
    bool has_relay = tc_cli_has_relay(stream), was_broken = tc_stream_check(stream) != TC_OK;
    TC_TRY(tc_stream_revoke(stream, call->arguments.operands.items[1]));
    printf("Revoked. %s has no key to anything written from now on, but keeps what they could "
           "already read.\n",
           call->arguments.operands.items[1]);
    if (has_relay) {
        tc_cli_warn("a device of this stream still has the old keys, so its frames are held until "
                    "it is provisioned again");
    }
    if (was_broken) {
        tc_cli_warn("the stream was broken, and has gone back to the last sound version that the "
                    "server showed, if any, so later changes are lost; run timecrypt repair on it");
    }
    return TC_OK;
}

static tc_status run_revoke(tc_invocation *call)
{
    return tc_cli_with_any_stream(call, revoke_on, NULL);
}

const tc_command tc_revoke_command = {
    .run = run_revoke,
    .min_operands = 2,
    .max_operands = 2,
    .syntax =
        {
            .name = "revoke",
            .operands = "STREAM READER",
            .summary = "end a reader's grants",
            .details = "Ends all of READER's grants on a stream, and changes the keys of what is "
                       "written from now on.",
        },
};

static void add_grant_row(void *rows, const tc_permit *grant)
{
    static const char *const kinds[] = {"range", "resolution", "write", "relay"};
    tc_text_rows_add(rows, tc_permit_holder(grant));
    tc_text_rows_add(rows, kinds[tc_permit_kind(grant)]);
    tc_text_rows_add(rows, tc_permit_description(grant));
}

static tc_status list_grants(tc_invocation *call, tc_stream *stream, void *context)
{
    (void)context;
    static const tc_listing_column columns[] = {
        {"reader", TC_LISTING_NAME}, {"kind", TC_LISTING_WORD}, {"allows", TC_LISTING_NAME}};
    tc_text_rows rows = {0};
    tc_status status = tc_stream_each_grant(stream, add_grant_row, &rows);
    TC_THEN(rows.status, status);
    tc_cli_warn_of_relays(stream);
    return tc_text_rows_print(call, columns, TC_COUNT(columns), &rows);
}

static tc_status run_grants(tc_invocation *call)
{
    return tc_cli_with_any_stream(call, list_grants, NULL);
}

const tc_command tc_grants_command = {
    .run = run_grants,
    .min_operands = 1,
    .max_operands = 1,
    .syntax =
        {
            .name = "grants",
            .operands = "STREAM",
            .summary = "list who can read what",
            .details = "Lists a stream's current grants.",
            .flags =
                {
                    {"format", TC_LISTING_STYLES, "the output (default: table)"},
                },
        },
};

static void add_contact_row(void *rows, const char *name, const char *id)
{
    tc_text_rows_add(rows, name);
    tc_text_rows_add(rows, id);
}

static tc_status run_contact(tc_invocation *call)
{
    static const tc_listing_column columns[] = {{"name", TC_LISTING_NAME}, {"id", TC_LISTING_WORD}};
    const char *const *words = call->arguments.operands.items;
    size_t count = call->arguments.operands.count;
    if (count > 0 && strcmp(words[0], count == 3 ? "add" : count == 2 ? "remove" : "list") != 0) {
        return TC_FAIL(TC_ERR_INVALID, "contact takes add NAME ID, remove NAME or list");
    }
    TC_TRY(tc_cli_connect(call));
    if (count > 1) {
        return tc_client_set_contact(call->client, words[1], count == 3 ? words[2] : NULL);
    }
    tc_text_rows rows = {0};
    TC_TRY(tc_client_each_contact(call->client, add_contact_row, &rows));
    return tc_text_rows_print(call, columns, TC_COUNT(columns), &rows);
}

static const tc_subcommand contact_subcommands[] = {
    {"add", "NAME ID", "name an id", NULL},
    {"remove", "NAME", "forget a name", NULL},
    {"list", "", "show them all", NULL},
    {0},
};

const tc_command tc_contact_command = {
    .run = run_contact,
    .min_operands = 0,
    .max_operands = 3,
    .syntax =
        {
            .name = "contact",
            .operands = "add|remove|list ...",
            .summary = "name other people's ids",
            .details = "Keeps names for ids in your home, to use as READER and in OWNER/STREAM. "
                       "Get an id from its "
                       "owner\n"
                       "by a way that you trust: whoever holds it can read what you grant.",
            .subcommands = contact_subcommands,
            .flags =
                {
                    {"format", TC_LISTING_STYLES, "the output of list (default: table)"},
                },
        },
};

static void print_id(void *context, const char *id)
{
    (void)context;
    puts(id);
}

static tc_status run_decline(tc_invocation *call)
{
    bool undoes = tc_cli_value(call, "undo") != NULL;
    if (undoes && call->arguments.operands.count == 0) {
        return TC_FAIL(TC_ERR_INVALID, "--undo needs an OWNER");
    }
    TC_TRY(tc_cli_connect(call));
    if (call->arguments.operands.count == 0) {
        return tc_client_each_declined(call->client, print_id, NULL);
    }
    TC_TRY(tc_client_set_declined(call->client, call->arguments.operands.items[0], !undoes));
    printf("This home %s what %s shares.\n", undoes ? "again shows" : "no longer shows",
           call->arguments.operands.items[0]);
    return TC_OK;
}

const tc_command tc_decline_command = {
    .run = run_decline,
    .min_operands = 0,
    .max_operands = 1,
    .syntax =
        {
            .name = "decline",
            .operands = "[OWNER]",
            .summary = "see nothing that someone shares",
            .details = "Anyone who knows your id can share a stream with you. This hides all that "
                       "OWNER, an id or a\n"
                       "contact, shares now or later. They are not told. Without OWNER, it lists "
                       "the declined ids.",
            .flags =
                {
                    {"undo", NULL, "show their streams again"},
                },
        },
};
