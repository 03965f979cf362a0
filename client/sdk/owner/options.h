/* options: what a program asks of a new stream. */
#ifndef TC_CLIENT_SDK_OWNER_OPTIONS_H
#define TC_CLIENT_SDK_OWNER_OPTIONS_H

#include "client/core/stream/stream_config.h"
#include "timecrypt/streams.h"

struct tc_stream_options {
    tc_period window, epoch, keep[2];
    tc_zone *zone;
    tc_attestation attestation;
    uint32_t format;
    bool in_table;
    bool has_origin; /* else periods count from the midnight before its creation */
    int64_t origin_ns;
};

/* A stream config without its name and nonces, which borrows the zone. Free it whatever this
 * returns. */
TC_MUST_CHECK tc_status tc_stream_options_settings(const tc_stream_options *options,
                                                   tc_stream_config *settings);

/* As tc_stream_create_many, for streams that bring their own grants and retention. */
TC_MUST_CHECK tc_status tc_streams_create_without_rules(tc_client *client, const char *const *names,
                                                        const tc_stream_options *const *options,
                                                        size_t count, tc_stream **streams);

#endif
