#include "client/sdk/owner/options.h"

#include "base/cadence.h"
#include "base/clock.h"
#include "base/environment.h"
#include "client/core/write/policy.h"
#include "crypto/public/envelope.h"
#include "timecrypt/attestation.h"

tc_status tc_stream_options_set_format(tc_stream_options *options, uint32_t format)
{
    if (format < 1 || format > TC_STREAM_FORMAT) {
        return TC_FAIL(TC_ERR_INVALID, "a stream's format is 1 or 2");
    }
    options->format = format;
    return TC_OK;
}

static tc_status read_default_format(tc_stream_options *options)
{
    const char *text = tc_environment("TIMECRYPT_STREAM_FORMAT");
    options->format = TC_STREAM_FORMAT;
    if (text != NULL && (text[1] != '\0' || tc_stream_options_set_format(
                                                options, (uint32_t)(text[0] - '0')) != TC_OK)) {
        return TC_FAIL(TC_ERR_INVALID, "TIMECRYPT_STREAM_FORMAT is 1 or 2, not '%.40s'", text);
    }
    return TC_OK;
}

tc_status tc_stream_options_new(tc_stream_options **options)
{
    TC_TRY(TC_NEW(*options, 1));
    (*options)->window = (tc_period){TC_UNIT_NS, 3600 * TC_NS_PER_S};
    tc_status status = tc_zone_load("UTC", &(*options)->zone);
    TC_THEN(status, read_default_format(*options));
    if (status != TC_OK) {
        tc_stream_options_free(*options);
        *options = NULL;
    }
    return status;
}

static tc_status set_period(const char *text, tc_period *kept)
{
    tc_period period;
    TC_TRY(tc_period_parse(text, &period));
    TC_TRY(tc_series_check_period(period));
    *kept = period;
    return TC_OK;
}

tc_status tc_stream_options_set_window(tc_stream_options *options, const char *window)
{
    return set_period(window, &options->window);
}

void tc_stream_options_fit_window(tc_stream_options *options, const int64_t *times_ns, size_t count,
                                  size_t column_count)
{
    tc_cadence cadence = {0};
    for (size_t i = 1; i < count; i++) {
        if (times_ns[i] >= times_ns[i - 1]) {
            tc_cadence_add(&cadence, (uint64_t)times_ns[i] - (uint64_t)times_ns[i - 1]);
        }
    }
    TC_ASSERT(set_period(tc_cadence_window(&cadence, column_count), &options->window) == TC_OK);
}

tc_status tc_stream_options_set_epoch(tc_stream_options *options, const char *epoch)
{
    return set_period(epoch, &options->epoch);
}

tc_status tc_stream_options_set_zone(tc_stream_options *options, const char *zone)
{
    tc_zone *loaded;
    TC_TRY(tc_zone_load(zone, &loaded));
    tc_zone_free(options->zone);
    options->zone = loaded;
    return TC_OK;
}

tc_status tc_stream_options_set_retention(tc_stream_options *options, const char *points,
                                          const char *windows)
{
    tc_stream_config config = {0};
    tc_policy_change change = {{points != NULL ? points : "", windows != NULL ? windows : "", ""}};
    TC_TRY(tc_policy_apply(&change, false, &config, &(bool){false}));
    options->keep[0] = config.keep_points;
    options->keep[1] = config.keep_windows;
    return TC_OK;
}

tc_status tc_stream_options_set_attestation(tc_stream_options *options, tc_attestation scheme)
{
    TC_TRY(tc_stream_config_check_attestation(scheme));
    options->attestation = scheme;
    return TC_OK;
}

void tc_stream_options_free(tc_stream_options *options)
{
    if (options != NULL) {
        tc_zone_free(options->zone);
        free(options);
    }
}

void tc_stream_options_set_in_table(tc_stream_options *options, bool in_table)
{
    options->in_table = in_table;
}

tc_status tc_stream_options_settings(const tc_stream_options *options, tc_stream_config *settings)
{
    *settings = (tc_stream_config){0};
    if (options->epoch.count > 0 &&
        tc_period_nominal_ns(options->epoch) < tc_period_nominal_ns(options->window)) {
        return TC_FAIL(TC_ERR_INVALID, "an epoch is at least as long as a window");
    }
    TC_TRY(tc_stream_config_init(options->window, options->epoch, options->zone,
                                 options->has_origin ? options->origin_ns : tc_clock_now_ns(),
                                 settings));
    settings->keep_points = options->keep[0];
    settings->keep_windows = options->keep[1];
    settings->attestation = options->attestation;
    settings->format = options->format;
    return TC_OK;
}
