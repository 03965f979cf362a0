/* attestation_commands: attest and audit. */
#include "client/cli/command.h"
#include "client/cli/listing.h"

#include <inttypes.h>
#include <stdio.h>

/* By tc_attestation, as --scheme lists them. */
static const char *const scheme_names[] = {"none", "ed25519", "lms"};

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static tc_status attest(tc_invocation *call, tc_stream *stream, void *context)
{
    (void)context;
    unsigned choice;
    TC_TRY(tc_cli_choice(call, "scheme", &choice));
    tc_attestation scheme = choice != 0 ? (tc_attestation)choice : tc_stream_attestation(stream);
    scheme = scheme != TC_ATTESTATION_NONE ? scheme : TC_ATTESTATION_ED25519;
    uint64_t count;
    TC_TRY(tc_stream_set_attestation(stream, scheme, &count));
    printf("%s is attested with %s; signed %" PRIu64 " stored window%s\n", tc_stream_name(stream),
           scheme_names[scheme], count, plural(count));
    return TC_OK;
}

static tc_status run_attest(tc_invocation *call)
{
    return tc_cli_with_stream(call, attest, NULL);
}

const tc_command tc_attest_command = {
    .run = run_attest,
    .min_operands = 1,
    .max_operands = 1,
    .syntax =
        {
            .name = "attest",
            .operands = "STREAM",
            .summary = "have writers sign a stream's points, for audits",
            .details = "From now on every writer signs the windows that it stores, so that "
                       "timecrypt audit can check\n"
                       "them. Stored windows that have no valid signature are checked and signed "
                       "now. Only the owner\n"
                       "chooses the scheme; a writer can run this to sign what is unsigned. It "
                       "cannot be turned "
                       "off.\n\n"
                       "  timecrypt attest meter",
            .flags =
                {
                    {"scheme", "ed25519|lms",
                     "lms is hash-based (default: the stream's, else ed25519)"},
                },
        },
};

static void print_signer(void *to, const char *signer, tc_access access, tc_attestation scheme,
                         uint64_t windows)
{
    static const char *const roles[] = {"owner", "writer", [TC_ACCESS_NONE] = "revoked writer"};
    fprintf(to, "%" PRIu64 " window%s signed with %s by %s (%s)\n", windows, plural(windows),
            scheme_names[scheme], signer, roles[access]);
}

static void add_column_row(void *rows, const char *name, uint64_t count, const char *sum)
{
    char text[TC_TEXT_BYTES];
    snprintf(text, sizeof text, "%" PRIu64, count);
    tc_text_rows_add(rows, name);
    tc_text_rows_add(rows, text);
    tc_text_rows_add(rows, sum);
}

static void print_findings(tc_stream *stream, const tc_zone *zone, const tc_audit *audit, FILE *to)
{
    uint64_t points = tc_audit_points(audit), windows = tc_audit_windows(audit),
             buckets = tc_audit_buckets(audit), open = tc_audit_open_points(audit);
    fprintf(to,
            "%s passes: %" PRIu64 " point%s, %" PRIu64 " window%s, %" PRIu64 " bucket%s of views\n",
            tc_stream_name(stream), points, plural(points), windows, plural(windows), buckets,
            plural(buckets));
    tc_audit_each_signer(audit, print_signer, to);
    if (open > 0) {
        fprintf(to, "%" PRIu64 " point%s in the open window, signed through the manifest\n", open,
                plural(open));
    }
    if (tc_audit_decayed_before(audit) > TC_TIME_MIN) {
        char text[TC_TEXT_BYTES];
        tc_time_format(zone, tc_audit_decayed_before(audit), text);
        fprintf(to,
                "Not audited: the points before %s have decayed, so the statistics that are left "
                "of them cannot be checked\n",
                text);
    }
}

static tc_status audit_stream(tc_invocation *call, tc_stream *stream, void *context)
{
    static const tc_listing_column columns[] = {
        {"column", TC_LISTING_NAME}, {"count", TC_LISTING_NUMBER}, {"sum", TC_LISTING_NUMBER}};
    (void)context;
    int64_t from_ns, to_ns;
    tc_zone *zone;
    tc_audit *audit;
    unsigned style;
    TC_TRY(tc_cli_choice(call, "format", &style));
    TC_TRY(tc_cli_range(call, stream, &from_ns, &to_ns));
    TC_TRY(tc_cli_zone(call, stream, &zone));
    tc_status status = tc_stream_audit(stream, from_ns, to_ns, &audit);
    if (status == TC_OK) {
        tc_text_rows rows = {0};
        /* CSV and JSON have standard output to themselves. */
        print_findings(stream, zone, audit, style > TC_STYLE_ALIGNED ? stderr : stdout);
        fflush(stdout); /* the listing bypasses stdio */
        if (tc_audit_points(audit) == 0) {
            tc_cli_warn("the range has no points, so the audit shows nothing");
        }
        tc_audit_each_column(audit, add_column_row, &rows);
        status = tc_text_rows_print(call, columns, TC_COUNT(columns), &rows);
    }
    tc_audit_free(audit);
    tc_zone_free(zone);
    return status;
}

static tc_status run_audit(tc_invocation *call)
{
    return tc_cli_with_stream(call, audit_stream, NULL);
}

const tc_command tc_audit_command = {
    .run = run_audit,
    .min_operands = 1,
    .max_operands = 1,
    .syntax =
        {
            .name = "audit",
            .operands = "STREAM",
            .summary = "check an attested stream against its writers' signatures",
            .details =
                "Downloads a range, checks its points against the writers' signatures, and checks "
                "the stored\n"
                "sums, summaries and views against the points. Prints who signed, and each "
                "column's count and\n"
                "sum, which no reader can forge. Anything altered or unsigned is exit code 4.\n\n"
                "  timecrypt audit meter --from 2024-01-01 --to 2024-02-01",
            .flags =
                {
                    {"from", "T", "the start (default: the first point that you may read)"},
                    {"to", "T", "the end, exclusive (default: after the last)"},
                    {"tz", "ZONE", "the zone of these times (default: the stream's)"},
                    {"format", TC_LISTING_STYLES, "of the counts and sums (default: table)"},
                },
        },
};
