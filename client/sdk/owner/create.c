/* create: a new stream's options, and creating streams. */
#include "base/environment.h"
#include "client/core/write/decay.h"
#include "client/sdk/session/directory.h"
#include "client/sdk/write/change.h"

struct tc_stream_options {
    tc_period window, epoch, keep[2];
    tc_zone *zone;
    tc_attestation attestation;
    uint32_t format;
};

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
    tc_period keep[2];
    TC_TRY(tc_decay_parse_policy(points, windows, keep));
    memcpy(options->keep, keep, sizeof keep);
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

typedef struct {
    tc_change change;
    const tc_stream_options *options;
} creation;

static tc_status plan_creation(tc_change *change, const tc_state *state, tc_asks *asks, bool *idle)
{
    (void)asks;
    *idle = tc_state_exists(state);
    if (*idle && tc_state_is_broken(state)) {
        return tc_stream_refuse_broken(state->breakage->why);
    }
    return *idle || change->job.stream->own ? TC_OK : TC_FAIL(TC_ERR_NOT_FOUND, "no such stream");
}

static tc_status build_creation(tc_change *change, tc_source *source, tc_draft *draft)
{
    (void)source;
    const tc_stream_options *options = ((creation *)change)->options;
    const char *name = tc_stream_name(change->job.stream);
    if (options->epoch.count > 0 &&
        tc_period_nominal_ns(options->epoch) < tc_period_nominal_ns(options->window)) {
        return TC_FAIL(TC_ERR_INVALID, "an epoch is at least as long as a window");
    }
    tc_block nonce;
    tc_random(&nonce, sizeof nonce);
    tc_stream_config config;
    tc_status status = tc_stream_config_init(options->window, options->epoch, options->zone,
                                             tc_clock_now_ns(), &config);
    config.name = tc_bytes_text(name);
    config.nonces = TC_BYTES_OF(nonce);
    config.keep_points = options->keep[0];
    config.keep_windows = options->keep[1];
    config.attestation = options->attestation;
    config.format = options->format;
    TC_THEN(status, tc_draft_define(draft, name, &config));
    tc_stream_config_free(&config);
    return status;
}

static tc_status create_all(tc_client *client, const tc_stream_options *const *options,
                            const tc_stream_options *defaults, tc_stream **streams, size_t count)
{
    static const tc_change_type type = {plan_creation, build_creation, tc_change_settle_once, true,
                                        TC_BROKEN_ACCEPT};
    creation *creations = NULL;
    tc_change **changes = NULL;
    tc_map firsts = {0};
    tc_status status = TC_NEW(creations, count);
    TC_THEN(status, TC_NEW(changes, count));
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        /* A stream that is named twice gets one handle, and one commit. */
        size_t known = firsts.keys.count, number = known;
        status = tc_map_add(&firsts, TC_BYTES_OF(streams[i]->id), &number);
        if (number < known) {
            tc_stream_close(streams[i]);
            streams[i] = tc_stream_retain(creations[number].change.job.stream);
        } else {
            changes[number] = &creations[number].change;
            tc_change_init(changes[number], &type, streams[i], true);
            creations[number].options =
                options != NULL && options[i] != NULL ? options[i] : defaults;
        }
    }
    tc_attempt attempt = tc_attempt_begin(client, 0);
    TC_THEN(status, tc_changes_run(&attempt, changes, firsts.keys.count));
    tc_map_free(&firsts);
    free((void *)changes);
    free(creations);
    return status;
}

static tc_status check_unreserved(tc_stream *stream)
{
    return strncmp(tc_stream_name(stream), TC_RESERVED_PREFIX, strlen(TC_RESERVED_PREFIX)) != 0
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID,
                         "names that start with " TC_RESERVED_PREFIX " are reserved");
}

static tc_status create_named(tc_client *client, const char *const *names,
                              const tc_stream_options *const *options, size_t count, bool reserved,
                              tc_stream **streams)
{
    tc_stream_options *defaults = NULL;
    tc_status status = tc_directory_resolve(client, names, count, streams);
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        status =
            streams[i] != NULL ? TC_OK : TC_FAIL(TC_ERR_NOT_FOUND, "no such stream: %s", names[i]);
        if (status == TC_OK && !reserved && streams[i]->own) {
            status = check_unreserved(streams[i]);
        }
    }
    TC_THEN(status, tc_stream_options_new(&defaults));
    TC_THEN(status, create_all(client, options, defaults, streams, count));
    tc_stream_options_free(defaults);
    tc_streams_close(streams, status == TC_OK ? 0 : count);
    return status;
}

tc_status tc_stream_create_many(tc_client *client, const char *const *names,
                                const tc_stream_options *const *options, size_t count,
                                tc_stream **streams)
{
    return create_named(client, names, options, count, false, streams);
}

tc_status tc_stream_create_reserved(tc_client *client, const char *name,
                                    const tc_stream_options *options, tc_stream **stream)
{
    return create_named(client, &name, &options, 1, true, stream);
}

tc_status tc_stream_create(tc_client *client, const char *name, const tc_stream_options *options,
                           tc_stream **stream)
{
    return tc_stream_create_many(client, &name, &options, 1, stream);
}
