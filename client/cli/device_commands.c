/* device_commands: provision and publish. */
#include "base/grid.h"
#include "client/cli/command.h"

#include <stdio.h>

static tc_status add_column(const char *text, tc_provision *provision)
{
    const char *colon = strrchr(text, ':');
    bool has_decimals = colon != NULL && tc_is_digit(colon[1]) &&
                        colon[1 + strspn(colon + 1, "0123456789")] == '\0';
    char *name;
    TC_TRY(tc_text_copy(tc_bytes_at(text, has_decimals ? (size_t)(colon - text) : strlen(text)),
                        &name));
    unsigned long decimals = has_decimals ? strtoul(colon + 1, NULL, 10) : 0;
    tc_status status =
        tc_provision_add_column(provision, name, (uint32_t)TC_MIN(decimals, UINT32_MAX));
    free(name);
    return status;
}

static tc_status describe(const tc_invocation *call, tc_provision *provision)
{
    static const char *const flags[] = {"batch", "height", "width", "stride", "coupons"};
    uint64_t counts[] = {1, 10, 4, 1, 4};
    for (size_t i = 0; i < TC_COUNT(flags); i++) {
        TC_TRY(tc_cli_count(call, flags[i], &counts[i]));
    }
    if (tc_cli_values(call, "column")->count == 0) {
        return TC_FAIL(TC_ERR_INVALID, "provision needs a --column, such as temperature:2");
    }
    TC_EACH (column, tc_cli_values(call, "column")) {
        TC_TRY(add_column(*column, provision));
    }
    TC_TRY(tc_provision_set_coupons(provision, (uint32_t)counts[1], (uint32_t)counts[2],
                                    (uint32_t)counts[3], (uint32_t)counts[4]));
    TC_TRY(tc_provision_set_start(provision, tc_cli_value(call, "from")));
    return tc_provision_set_batch(provision, (uint32_t)counts[0]);
}

static tc_status open_stream(tc_invocation *call, tc_stream **stream)
{
    const char *window = tc_cli_value(call, "window"), *zone = tc_cli_value(call, "tz");
    unsigned scheme;
    tc_stream_options *options;
    TC_TRY(tc_cli_choice(call, "attest", &scheme));
    TC_TRY(tc_stream_options_new(&options));
    tc_period asked = {TC_UNIT_NS, 0}, kept;
    tc_status status = window != NULL ? tc_period_parse(window, &asked) : TC_OK;
    if (status == TC_OK && asked.unit != TC_UNIT_NS) {
        status =
            TC_FAIL(TC_ERR_INVALID, "a device knows no calendar; use a --window such as 1h or 24h");
    }
    if (status == TC_OK && window != NULL) {
        status = tc_stream_options_set_window(options, window);
    }
    if (status == TC_OK && zone != NULL) {
        status = tc_stream_options_set_zone(options, zone);
    }
    TC_THEN(status, tc_stream_options_set_attestation(options, (tc_attestation)scheme));
    TC_THEN(status, tc_cli_connect(call));
    TC_THEN(status,
            tc_stream_create(call->client, call->arguments.operands.items[0], options, stream));
    tc_stream_options_free(options);
    TC_TRY(TC_THEN(status, tc_period_parse(tc_stream_window(*stream), &kept)));
    if (window != NULL && !tc_period_equal(asked, kept)) {
        return TC_FAIL(TC_ERR_INVALID, "the stream has windows of %s", tc_stream_window(*stream));
    }
    return scheme == 0 || scheme == tc_stream_attestation(*stream)
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID,
                         "the stream is not attested that way; timecrypt attest changes it");
}

static tc_status run_provision(tc_invocation *call)
{
    tc_provision *provision;
    tc_stream *stream = NULL;
    TC_TRY(tc_provision_new(&provision));
    tc_status status = describe(call, provision);
    TC_THEN(status, open_stream(call, &stream));
    if (TC_THEN(status, tc_stream_provision(stream, provision,
                                            call->arguments.operands.items[1])) == TC_OK) {
        printf("%s\n", tc_provision_id(provision));
        fprintf(
            stderr,
            "That device may now write to %s, in windows of %s. Its keys open only its own "
            "frames.\n"
            "%s has its keys, in %zu bytes. Flash it once, to one device, and then delete it.\n",
            tc_stream_name(stream), tc_stream_window(stream), call->arguments.operands.items[1],
            tc_provision_image_bytes(provision));
    }
    tc_stream_close(stream);
    tc_provision_free(provision);
    return status;
}

const tc_command tc_provision_command = {
    .run = run_provision,
    .min_operands = 2,
    .max_operands = 2,
    .syntax =
        {
            .name = "provision",
            .operands = "STREAM IMAGE",
            .summary = "give a microcontroller a write grant",
            .details = "Creates STREAM if need be, gives a new device a write grant, prints its "
                       "id, and writes its "
                       "secret\n"
                       "flash image to the new file IMAGE.\n\n"
                       "  timecrypt provision greenhouse sensor.img --column temperature:2 "
                       "--column humidity",
            .flags =
                {
                    {"column", "NAME[:DECIMALS]", "one for each of the device's numbers, in order"},
                    {"window", "LENGTH",
                     "a new stream's window; the device sends one frame for each (default: 1h)"},
                    {"tz", "ZONE", "a new stream's zone (default: UTC)"},
                    {"from", "T",
                     "take its frames from then on (default: the newest window with data)"},
                    {"attest", "ed25519|lms", "make the new stream an attested one"},
                    {"batch", "N", "windows under one signature, up to 64 (default: 1)"},
                    {"height", "5|10|15", "for LMS: the key signs 2^height times (default: 10)"},
                    {"width", "1|2|4|8", "its Winternitz width (default: 4)"},
                    {"stride", "N",
                     "a coupon keeps every Nth value: smaller, and slower (default: 1)"},
                    {"coupons", "N", "how many the flash has room for (default: 4)"},
                },
        },
};

static tc_status publish_on(tc_invocation *call, tc_stream *stream, void *context)
{
    (void)context;
    TC_TRY(tc_cli_value(call, "held") != NULL ? tc_stream_publish_held(stream)
                                              : tc_stream_publish(stream));
    tc_cli_warn_of_relays(stream);
    return TC_OK;
}

static tc_status run_publish(tc_invocation *call)
{
    return tc_cli_with_stream(call, publish_on, NULL);
}

const tc_command tc_publish_command = {
    .run = run_publish,
    .min_operands = 1,
    .max_operands = 1,
    .syntax =
        {
            .name = "publish",
            .operands = "STREAM",
            .summary = "fill the views of a stream that a relay writes",
            .details = "Publishes the days, months and shared resolutions that the "
                       "data has passed. Other writes do this\n"
                       "by themselves, but a relay has no keys for it.",
            .flags =
                {
                    {"held", NULL,
                     "also shared buckets that late frames changed twice; readers learn the "
                     "difference"},
                },
        },
};
