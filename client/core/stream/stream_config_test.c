#include "client/core/stream/stream_config.h"

#include "crypto/public/envelope.h"
#include "tests/support/check.h"

static tc_status decode_named(const char *name)
{
    tc_zone *zone, *decoded_zone = NULL;
    tc_stream_config config, decoded = {.format = TC_STREAM_FORMAT};
    tc_buf encoded = {0};
    OK(tc_zone_load("UTC", &zone));
    OK(tc_stream_config_init((tc_period){TC_UNIT_DAYS, 1}, (tc_period){0}, zone, 0, &config));
    config.name = tc_bytes_text(name);
    tc_stream_config_encode(&config, &encoded);
    tc_status status = tc_stream_config_decode(tc_buf_view(&encoded), &decoded, &decoded_zone);
    tc_stream_config_free(&config);
    tc_stream_config_free(&decoded);
    tc_zone_free(zone);
    tc_zone_free(decoded_zone);
    tc_buf_free(&encoded);
    return status;
}

Test(stream_config, has_a_canonical_name_without_an_owner)
{
    static const char *const refused[] = {"", "a\\", "a,k", "a,z=1,k=2", "bob/a", "a*", "a\n"};
    OK(decode_named("a\\/b,k=/x\\\\,z=1"));
    for (size_t i = 0; i < TC_COUNT(refused); i++) {
        EXPECT_STATUS(TC_ERR_VERIFY, decode_named(refused[i]));
    }
}
