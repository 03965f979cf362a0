/* text: names, numbers, times, ids and time zones. What is read must survive being written. */
#include <math.h>

#include "base/address.h"
#include "base/grid.h"
#include "base/name.h"
#include "base/number.h"
#include "base/zone.h"
#include "base/zone_rule.h"
#include "client/formats/line_protocol.h"
#include "client/gateway/core/naming.h"
#include "crypto/public/public_id.h"
#include "crypto/public/signature.h"
#include "crypto/public/token.h"
#include "tests/fuzz/machine.h"
#include "tests/fuzz/world.h"

static void sow_names(void)
{
    SEED_TEXTS("db.m,z=1,a=b\\ c", "alice/room\\,1,path=/x\\=y", "caf\xc3\xa9*,host=a*b", "\\*");
}

static void take_apart(const char *name)
{
    tc_arena arena = {0};
    tc_buf line = {0};
    tc_series_name series;
    const char *database;
    MUST(tc_naming_database(name, &arena, &database));
    MUST(tc_naming_split("db", name, &arena, &series));
    tc_line_protocol_put_series(name, &line);
    REQUIRE(line.len > 0 && line.len <= strlen(name));
    tc_buf_free(&line);
    tc_arena_free(&arena);
}

static bool run_name(tc_bytes input)
{
    char *text = text_of(input);
    tc_buf name = {0}, again = {0}, pattern = {0};
    bool accepted = tc_name_canonical(text, false, &name) == TC_OK;
    if (accepted) {
        MUST(tc_name_canonical(tc_buf_text(&name), false, &again));
        require_same(&again, tc_buf_view(&name));
        REQUIRE(tc_name_matches(tc_buf_text(&name), tc_buf_text(&name)));
        take_apart(tc_buf_text(&name));
    }
    if (tc_name_canonical(text, true, &pattern) == TC_OK) {
        tc_name_matches(tc_buf_text(&pattern), "db.m,a=b\\ c,z=1");
    }
    tc_buf_free(&name);
    tc_buf_free(&pattern);
    free(text);
    return accepted;
}

static void sow_numbers(void)
{
    SEED_TEXTS("-12.50", "9223372036854775807", "1e-320", "0.30000000000000004", "+.5E+300");
}

static bool run_number(tc_bytes input)
{
    tc_value value, again;
    if (!tc_number_parse(input, '.', &value)) {
        return false;
    }
    char text[TC_TEXT_BYTES], *given = text_of(input);
    REQUIRE(tc_value_to_double(value) == strtod(given, NULL));
    REQUIRE(tc_number_parse(tc_bytes_at(text, tc_value_format(value, text)), '.', &again));
    REQUIRE(again.type == value.type && again.as.i == value.as.i);
    tc_i128 fixed;
    REQUIRE(tc_number_to_fixed(value, &fixed) || fabs(value.as.d) > 0x1p63);
    free(given);
    return true;
}

static void sow_times(void)
{
    SEED_TEXTS("2021-03-28T01:30:00.123456789+05:30", "2021-10-31 1:30 AM", "2021-03", "now",
               "-3mo", "1677-09-21T00:12:43.145224192Z", "2262-04-11", "15m", "200y", "2w");
}

static bool run_time(tc_bytes input)
{
    static tc_zone *zone;
    MUST(zone == NULL ? tc_zone_load("Europe/London", &zone) : TC_OK);
    char *given = text_of(input), text[TC_TEXT_BYTES];
    int64_t time_ns, again_ns;
    tc_period period, again;
    bool accepted = tc_time_parse(zone, given, &time_ns) == TC_OK;
    if (accepted) {
        tc_time_format(zone, time_ns, text);
        MUST(tc_time_parse(zone, text, &again_ns));
        REQUIRE(again_ns == time_ns);
    }
    if (tc_period_parse(given, &period) == TC_OK) {
        tc_period_format(period, text);
        MUST(tc_period_parse(text, &again));
        REQUIRE(tc_period_is_valid(period) && tc_period_equal(period, again));
    }
    free(given);
    return accepted;
}

static void sow_addresses(void)
{
    SEED_TEXTS("127.0.0.1:7410", "[::1]:0", "localhost:65535");
}

static bool run_address(tc_bytes input)
{
    tc_address address, again;
    if (tc_address_parse(input, &address) != TC_OK) {
        return false;
    }
    tc_buf text = {0};
    tc_address_format(&address, &text);
    MUST(tc_address_parse(tc_bytes_text(tc_buf_text(&text)), &again));
    REQUIRE(strcmp(address.host, again.host) == 0 && address.port == again.port);
    REQUIRE(tc_address_is_loopback(&address) == tc_address_is_loopback(&again));
    tc_buf_free(&text);
    return true;
}

static void sow_credentials(void)
{
    char text[TC_TOKEN_TEXT_BYTES];
    tc_buf token = {0};
    tc_token_write(&(tc_token){keys_of(OWNER)->public_key, .expiry_s = NOW / TC_NS_PER_S + 9},
                   &token);
    seed(tc_buf_view(&token));
    MUST(tc_keys_sign(keys_of(OWNER), TC_LABEL_TOKEN, &token));
    tc_token_format(tc_buf_view(&token), text);
    SEED_TEXTS(text, tc_identity_id(world.identities[OWNER]));
    tc_buf_free(&token);
}

/* As an id, as a token, and as what a caller has signed to make one. */
static bool run_credential(tc_bytes input)
{
    char text[TC_TOKEN_TEXT_BYTES];
    tc_public_key key;
    if (tc_public_id_parse(input, &key) == TC_OK) {
        tc_public_id_format(&key, text);
        REQUIRE(input.len == strlen(text) &&
                strncasecmp(text, (const char *)input.data, input.len) == 0);
    }
    tc_token token = {0};
    tc_buf bytes = {0};
    tc_token_write(&token, &bytes);
    if (input.len == bytes.len) {
        memcpy(bytes.data, input.data, input.len);
        MUST(tc_keys_sign(keys_of(OWNER), TC_LABEL_TOKEN, &bytes));
        tc_token_format(tc_buf_view(&bytes), text);
        input = tc_bytes_text(text);
    }
    tc_buf_free(&bytes);
    return tc_token_read(input, &token) == TC_OK && tc_token_is_signed_by(&token, &token.caller) &&
           tc_token_check(&token, &(tc_hash){0}, NOW / TC_NS_PER_S) == TC_OK;
}

static const int64_t moments_ns[] = {TC_TIME_MIN, -99 * DAY,      0, START, NOW,
                                     3 * NOW,     TC_TIME_MAX - 1};

static void use_zone(const tc_zone *zone)
{
    tc_buf encoded = {0};
    tc_zone *again;
    tc_zone_encode(zone, &encoded);
    tc_cursor in = tc_cursor_over(tc_buf_view(&encoded));
    MUST(tc_zone_decode(&in, &again));
    REQUIRE(tc_cursor_done(&in));
    for (size_t i = 0; i < TC_COUNT(moments_ns); i++) {
        char text[TC_TEXT_BYTES];
        int64_t time_s = moments_ns[i] / TC_NS_PER_S;
        int32_t offset_s = tc_zone_offset(zone, time_s);
        REQUIRE(abs(offset_s) < TC_MAX_OFFSET_S && offset_s == tc_zone_offset(again, time_s));
        REQUIRE(tc_zone_resolve(zone, time_s + offset_s).earlier_s <= time_s);
        REQUIRE(tc_time_format(zone, moments_ns[i], text) < sizeof text);
        for (tc_unit unit = TC_UNIT_NS; unit <= TC_UNIT_MONTHS; unit++) {
            tc_grid grid =
                tc_grid_near((tc_period){unit, unit == TC_UNIT_NS ? HOUR : 1}, zone, NOW);
            int64_t cell = tc_grid_cell(&grid, moments_ns[i]);
            REQUIRE(tc_range_has(tc_grid_times(&grid, (tc_range){cell, cell + 1}), moments_ns[i]));
        }
    }
    tc_zone_free(again);
    tc_buf_free(&encoded);
}

static void sow_tzif(void)
{
    seed_file("/usr/share/zoneinfo/Australia/Lord_Howe");
    seed_file("/usr/share/zoneinfo/Pacific/Apia");
    seed_file("/usr/share/zoneinfo/Asia/Tokyo");
    seed_file("/usr/share/zoneinfo/UTC");
}

static bool run_tzif(tc_bytes input)
{
    tc_zone *zone;
    if (tc_zone_from_tzif("Synthetic", input, &zone) != TC_OK) {
        return false;
    }
    use_zone(zone);
    tc_zone_free(zone);
    return true;
}

static void sow_zones(void)
{
    static const char *const names[] = {"Australia/Lord_Howe", "Pacific/Apia", "America/Nuuk",
                                        "UTC"};
    for (size_t i = 0; i < TC_COUNT(names); i++) {
        tc_zone *zone;
        tc_buf out = {0};
        MUST(tc_zone_load(names[i], &zone));
        tc_zone_encode(zone, &out);
        seed_buf(&out);
        tc_zone_free(zone);
    }
}

static bool run_zone(tc_bytes input)
{
    tc_zone *zone;
    tc_cursor in = tc_cursor_over(input);
    if (tc_zone_decode(&in, &zone) != TC_OK) {
        return false;
    }
    use_zone(zone);
    tc_zone_free(zone);
    return true;
}

static void sow_rules(void)
{
    SEED_TEXTS("GMT0BST,M3.5.0/1,M10.5.0", "<-02>2<-01>,M3.5.0/-1,M10.5.0/0", "EST5EDT,0/0,J365/25",
               "<+0545>-5:45");
}

static bool run_rule(tc_bytes input)
{
    tc_zone_rule rule;
    bool accepted = tc_zone_rule_parse(input, &rule);
    for (size_t i = 0; accepted && i < TC_COUNT(moments_ns); i++) {
        int64_t time_s = moments_ns[i] / TC_NS_PER_S, until_s, later_s;
        int32_t offset_s = tc_zone_rule_offset(&rule, time_s, &until_s);
        REQUIRE(abs(offset_s) < TC_MAX_OFFSET_S && until_s > time_s);
        REQUIRE(!rule.has_daylight ||
                tc_zone_rule_offset(&rule, until_s - 1, &later_s) == offset_s);
    }
    return accepted;
}

const decoder text_decoders[] = {
    {"text", "stream names", sow_names, run_name, 3000},
    {"text", "numbers", sow_numbers, run_number, 3000},
    {"text", "times and periods", sow_times, run_time, 3000},
    {"text", "addresses", sow_addresses, run_address, 1000},
    {"text", "ids and tokens", sow_credentials, run_credential, 300},
    {"tzif", "files", sow_tzif, run_tzif, 500},
    {"tzif", "stored zones", sow_zones, run_zone, 500},
    {"tzif", "rules", sow_rules, run_rule, 3000},
    {0},
};
