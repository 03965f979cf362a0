#include "client/core/stream/stream_config.h"

#include "base/name.h"
#include "base/zone.h"
#include "crypto/public/envelope.h"
#include "crypto/secret/aes.h"

tc_status tc_stream_config_init(tc_period window, tc_period epoch, const tc_zone *zone,
                                int64_t now_ns, tc_stream_config *config)
{
    const tc_period periods[] = {
        window, {TC_UNIT_MONTHS, 1}, {TC_UNIT_DAYS, 1}, {TC_UNIT_NS, 3600 * TC_NS_PER_S}};
    bool wants_hours = tc_period_nominal_ns(window) <= 60 * TC_NS_PER_S;
    *config = (tc_stream_config){
        .zone = zone, .epochs = tc_grid_near(epoch, zone, now_ns), .format = TC_STREAM_FORMAT};
    for (size_t i = 0; i < TC_COUNT(periods) - !wants_hours; i++) {
        TC_TRY(TC_PUSH(&config->series, (tc_series){.grid = tc_grid_near(periods[i], zone, now_ns),
                                                    .parts = TC_USUAL_PARTS,
                                                    .first = -TC_MAX_WINDOW}));
    }
    return TC_OK;
}

tc_status tc_stream_config_copy(const tc_stream_config *from, tc_stream_config *config)
{
    *config = (tc_stream_config){from->nonces,
                                 from->name,
                                 from->zone,
                                 from->epochs,
                                 from->keep_points,
                                 from->keep_windows,
                                 .attestation = from->attestation,
                                 .format = from->format,
                                 .keep_views = from->keep_views,
                                 .kind = from->kind,
                                 .nominal_window = from->nominal_window,
                                 .move = from->move,
                                 .rules = from->rules};
    TC_EACH (series, &from->series) {
        TC_TRY(TC_PUSH(&config->series, *series));
    }
    TC_EACH (grant, &from->grants) {
        TC_TRY(TC_PUSH(&config->grants, *grant));
    }
    return TC_OK;
}

void tc_stream_config_free(tc_stream_config *config)
{
    TC_VEC_FREE(&config->series);
    TC_VEC_FREE(&config->grants);
}

static bool has_additions(const tc_stream_config *config)
{
    return config->keep_views.count > 0 || config->kind != TC_KIND_STREAM ||
           config->move.stage != TC_SETTLED || config->rules.len > 0;
}

static void put_grant(const tc_grant_terms *grant, tc_buf *out)
{
    tc_buf_put(out, TC_BYTES_OF(grant->reader));
    tc_buf_u8(out, (uint8_t)grant->kind);
    tc_buf_u8(out, grant->revoked);
    tc_buf_varint(out, grant->series);
    tc_buf_svarint(out, grant->times.from);
    tc_buf_svarint(out, grant->times.to);
    tc_buf_varint(out, grant->generations);
}

static void put_further_terms(const tc_grant_terms *grant, tc_buf *out)
{
    tc_buf_varint(out, (uint64_t)grant->expiry_s);
    tc_buf_varint(out, grant->key_number);
    if (grant->key_number > 0) {
        tc_buf_put(out, TC_BYTES_OF(grant->key));
        tc_buf_put(out, TC_BYTES_OF(grant->administrator));
    }
    if (grant->kind == TC_GRANT_WRITE) {
        tc_buf_varint(out, grant->own_generation);
        tc_buf_u8(out, grant->is_device);
    }
}

void tc_stream_config_put_private(const tc_grant_terms *grant, tc_buf *out)
{
    put_grant(grant, out);
    put_further_terms(grant, out);
}

void tc_stream_config_encode(const tc_stream_config *config, tc_buf *out)
{
    size_t open_grants = 0;
    uint64_t private_views = config->privately_shared_views;
    bool has_further_terms = false;
    TC_EACH (grant, &config->grants) {
        open_grants += !grant->is_private;
        has_further_terms |= !grant->is_private && tc_grant_needs_format_2(grant);
        private_views |=
            (uint64_t)(grant->is_private && !grant->revoked && grant->kind == TC_GRANT_RESOLUTION)
            << grant->series;
    }
    has_further_terms |= private_views != 0;
    tc_buf_blob(out, config->name);
    tc_zone_encode(config->zone, out);
    tc_period_encode(config->epochs.period, out);
    tc_buf_svarint(out, config->epochs.origin_ns);
    tc_period_encode(config->keep_points, out);
    tc_period_encode(config->keep_windows, out);
    tc_buf_u8(out, (uint8_t)config->attestation);
    tc_buf_varint(out, config->series.count);
    TC_EACH (series, &config->series) {
        tc_series_encode(series, out);
    }
    tc_buf_varint(out, open_grants);
    TC_EACH (grant, &config->grants) {
        if (!grant->is_private) {
            put_grant(grant, out);
        }
    }
    if (config->format > 1) {
        tc_buf_varint(out, config->pinned_names.count);
        tc_buf_put(out, TC_BYTES_OF(config->pinned_names.hash));
    }
    if (has_additions(config) || has_further_terms) {
        TC_ASSERT(config->format > 1);
        tc_period_encode(config->keep_views, out);
        tc_buf_u8(out, (uint8_t)config->kind);
        tc_period_encode(config->nominal_window, out);
        tc_move_encode(&config->move, out);
        tc_buf_blob(out, config->rules);
    }
    if (has_further_terms) {
        tc_buf_varint(out, private_views);
    }
    TC_EACH (grant, &config->grants) {
        if (has_further_terms && !grant->is_private) {
            put_further_terms(grant, out);
        }
    }
}

static tc_grant_terms take_grant(tc_cursor *in, const tc_stream_config *config)
{
    tc_grant_terms grant = {0};
    TC_CURSOR_INTO(in, grant.reader);
    grant.kind = (tc_grant_kind)tc_cursor_varint(in, TC_GRANT_RELAY);
    grant.revoked = tc_cursor_varint(in, 1);
    grant.series = (uint32_t)tc_cursor_varint(in, config->series.count - 1);
    grant.times.from = tc_cursor_svarint(in, TC_TIME_MIN, TC_TIME_MAX - 1);
    grant.times.to = tc_cursor_svarint(in, grant.times.from + 1, TC_TIME_MAX);
    grant.generations = (uint32_t)tc_cursor_varint(in, UINT32_MAX);
    return grant;
}

static void take_further_terms(tc_cursor *in, tc_grant_terms *grant)
{
    grant->expiry_s = (int64_t)tc_cursor_varint(in, INT64_MAX / TC_NS_PER_S);
    grant->key_number = (uint32_t)tc_cursor_varint(in, UINT16_MAX);
    if (grant->key_number > 0) {
        TC_CURSOR_INTO(in, grant->key);
        TC_CURSOR_INTO(in, grant->administrator);
    }
    if (grant->kind == TC_GRANT_WRITE) {
        grant->own_generation = (uint32_t)tc_cursor_varint(in, UINT32_MAX);
        grant->is_device = tc_cursor_varint(in, 1);
    }
}

tc_status tc_stream_config_add_private(tc_bytes list, tc_stream_config *config)
{
    for (tc_cursor in = tc_cursor_over(list); in.rest.len > 0;) {
        tc_grant_terms grant = take_grant(&in, config);
        take_further_terms(&in, &grant);
        grant.is_private = true;
        if (in.failed || config->grants.count == TC_MAX_GRANTS ||
            grant.kind > (config->kind == TC_KIND_STREAM ? TC_GRANT_RESOLUTION : TC_GRANT_RANGE)) {
            return TC_FAIL(TC_ERR_VERIFY, "a private grant is malformed");
        }
        TC_TRY(TC_PUSH(&config->grants, grant));
    }
    return TC_OK;
}

/* Only its owner writes to a table, and its readers get points. */
static void decode_additions(tc_cursor *in, tc_stream_config *config)
{
    config->keep_views = tc_period_decode(in);
    config->kind = (tc_stream_kind)tc_cursor_varint(in, TC_KIND_CATALOG);
    config->nominal_window = tc_period_decode(in);
    config->move = tc_move_decode(in);
    config->rules = tc_cursor_blob(in);
    bool has_further_terms = in->rest.len > 0;
    tc_cursor_require(in, has_additions(config) || has_further_terms);
    config->privately_shared_views = has_further_terms ? tc_cursor_varint(in, UINT64_MAX) : 0;
    bool needs_further_terms = config->privately_shared_views != 0;
    tc_cursor_require(
        in, (config->kind == TC_KIND_TABLE) == (config->nominal_window.count > 0) &&
                (config->kind == TC_KIND_STREAM || config->attestation == TC_ATTESTATION_NONE));
    TC_EACH (grant, &config->grants) {
        tc_cursor_require(in, config->kind == TC_KIND_STREAM || grant->kind == TC_GRANT_RANGE);
        if (has_further_terms) {
            take_further_terms(in, grant);
        }
        needs_further_terms |= tc_grant_needs_format_2(grant);
    }
    tc_cursor_require(in, has_further_terms == needs_further_terms);
}

static tc_status decode_lists(tc_cursor *in, tc_stream_config *config)
{
    for (uint64_t left = tc_cursor_varint(in, TC_MAX_SERIES); left > 0; left--) {
        tc_series series;
        tc_series_decode(in, config->zone, &series);
        tc_cursor_require(in, config->series.count > TC_DAY_VIEW ||
                                  (series.parts == TC_USUAL_PARTS && series.column_masks.len == 0));
        TC_TRY(TC_PUSH(&config->series, series));
    }
    tc_cursor_require(in, config->series.count > TC_DAY_VIEW);
    for (uint64_t left = tc_cursor_varint(in, TC_MAX_GRANTS); left > 0; left--) {
        TC_TRY(TC_PUSH(&config->grants, take_grant(in, config)));
    }
    if (config->format > 1) {
        config->pinned_names.count = tc_cursor_varint(in, TC_MAX_COLUMNS);
        TC_CURSOR_INTO(in, config->pinned_names.hash);
    }
    if (config->format > 1 && in->rest.len > 0) {
        decode_additions(in, config);
    }
    TC_EACH (grant, &config->grants) {
        tc_cursor_require(in, grant->revoked || grant->own_generation == 0 ||
                                  grant->own_generation < config->nonces.len / sizeof(tc_block));
        tc_cursor_require(in, !tc_grant_is_timed(grant) || grant->own_generation > 0);
    }
    return TC_OK;
}

/* Another's stream can be called anything, and whatever takes a name apart relies on its form. */
tc_status tc_stream_config_require_name(tc_cursor *in, tc_bytes name)
{
    char *text;
    tc_buf canonical = {0};
    TC_TRY(tc_text_copy(name, &text));
    tc_status status = tc_name_canonical(text, false, &canonical);
    tc_cursor_require(in, status == TC_OK && tc_name_after_owner(text) == text &&
                              tc_bytes_equal(tc_buf_view(&canonical), name));
    tc_buf_free(&canonical);
    free(text);
    return status == TC_ERR_MEMORY ? status : TC_OK;
}

tc_status tc_stream_config_decode(tc_bytes encoded, tc_stream_config *config, tc_zone **zone)
{
    tc_cursor in = tc_cursor_over(encoded);
    config->name = tc_cursor_blob(&in);
    TC_TRY(tc_stream_config_require_name(&in, config->name));
    tc_status status = tc_zone_decode(&in, zone);
    if (status == TC_OK) {
        config->zone = config->epochs.zone = *zone;
        config->epochs.period = tc_period_decode(&in);
        config->epochs.origin_ns = tc_cursor_svarint(&in, INT64_MIN, INT64_MAX);
        config->keep_points = tc_period_decode(&in);
        config->keep_windows = tc_period_decode(&in);
        config->attestation = (tc_attestation)tc_cursor_varint(&in, TC_ATTESTATION_LMS);
        status = decode_lists(&in, config);
    }
    return status == TC_ERR_MEMORY || tc_cursor_done(&in)
               ? status
               : TC_FAIL(TC_ERR_VERIFY, "the definition is malformed");
}

tc_status tc_stream_config_check_attestation(tc_attestation scheme)
{
    return (unsigned)scheme <= TC_ATTESTATION_LMS
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "there is no attestation scheme number %d", (int)scheme);
}

bool tc_stream_config_has_grant(const tc_stream_config *config, const tc_public_key *key,
                                tc_grant_kind kind)
{
    TC_EACH (grant, &config->grants) {
        if (grant->kind == kind && !grant->revoked && TC_SAME(grant->reader, *key)) {
            return true;
        }
    }
    return false;
}

uint32_t tc_stream_config_frame_generation(const tc_stream_config *config, int64_t *from_ns)
{
    uint32_t generation = 0;
    *from_ns = TC_TIME_MAX;
    TC_EACH (grant, &config->grants) {
        if (grant->is_device && !grant->revoked && grant->own_generation > 0) {
            generation = grant->own_generation;
            *from_ns = TC_MIN(*from_ns, grant->times.from);
        }
    }
    *from_ns = generation > 0 ? *from_ns : TC_TIME_MIN;
    return generation > 0 ? generation : (uint32_t)(config->nonces.len / sizeof(tc_block)) - 1;
}

bool tc_stream_config_shares_view(const tc_stream_config *config, uint32_t series)
{
    TC_EACH (grant, &config->grants) {
        if (grant->kind == TC_GRANT_RESOLUTION && !grant->revoked && grant->series == series) {
            return true;
        }
    }
    return config->privately_shared_views >> series & 1;
}

tc_status tc_stream_config_add_generation(tc_arena *arena, tc_stream_config *config)
{
    uint8_t *nonces;
    TC_TRY(TC_ARENA_NEW(arena, nonces, config->nonces.len + sizeof(tc_block)));
    memcpy(nonces, config->nonces.data, config->nonces.len);
    tc_random(nonces + config->nonces.len, sizeof(tc_block));
    config->nonces = tc_bytes_at(nonces, config->nonces.len + sizeof(tc_block));
    return TC_OK;
}

void tc_stream_config_revoke(const tc_stream_config *config, tc_grant_terms *grant)
{
    if (!grant->revoked) {
        grant->revoked = true;
        grant->generations = (uint32_t)(config->nonces.len / sizeof(tc_block));
    }
}

bool tc_stream_config_could_write(const tc_stream_config *config, const tc_public_key *key,
                                  uint32_t generation)
{
    TC_EACH (grant, &config->grants) {
        if (grant->kind == TC_GRANT_WRITE && TC_SAME(grant->reader, *key) &&
            (!grant->revoked || generation < grant->generations)) {
            return true;
        }
    }
    return false;
}

tc_range tc_stream_config_grant_times(const tc_stream_config *config, const tc_grant_terms *grant)
{
    int64_t expiry_ns = grant->expiry_s * TC_NS_PER_S;
    if (grant->expiry_s == 0 || grant->kind >= TC_GRANT_WRITE || grant->times.to <= expiry_ns) {
        return grant->times;
    }
    const tc_grid *grid = &config->series.items[grant->series].grid;
    int64_t end = grant->kind == TC_GRANT_RANGE ? tc_grid_cell(grid, expiry_ns - 1) + 1
                                                : tc_grid_cell(grid, expiry_ns);
    return (tc_range){grant->times.from, TC_MIN(grant->times.to, tc_grid_start(grid, end))};
}

/* The windows of a series that one grant opens: a range grant takes in every view's buckets that
 * lie wholly inside it. */
static tc_range windows_granted(const tc_stream_config *config, const tc_grant_terms *grant,
                                uint32_t series)
{
    if (grant->kind == TC_GRANT_RELAY || grant->is_device ||
        (grant->kind == TC_GRANT_RESOLUTION && series != grant->series)) {
        return (tc_range){0};
    }
    tc_range times = tc_stream_config_grant_times(config, grant);
    if (tc_range_is_empty(times)) {
        return (tc_range){0};
    }
    tc_range windows = tc_grid_inside(&config->series.items[series].grid, times);
    return (tc_range){times.from == TC_TIME_MIN ? -TC_MAX_WINDOW : windows.from,
                      times.to == TC_TIME_MAX ? TC_MAX_WINDOW : windows.to};
}

tc_status tc_stream_config_add_spans(const tc_stream_config *config, const tc_grant_terms *grant,
                                     tc_spans *spans)
{
    for (uint32_t series = 0; series < config->series.count; series++) {
        tc_range windows = windows_granted(config, grant, series);
        if (!tc_range_is_empty(windows)) {
            TC_TRY(TC_PUSH(spans, (tc_span){{series, 0}, windows}));
        }
    }
    spans->count = tc_spans_join(spans->items, spans->count);
    return TC_OK;
}

tc_status tc_stream_config_spans(const tc_stream_config *config, const tc_public_key *reader,
                                 tc_spans *spans)
{
    spans->count = 0;
    TC_EACH (grant, &config->grants) {
        if (TC_SAME(grant->reader, *reader)) {
            TC_TRY(tc_stream_config_add_spans(config, grant, spans));
        }
    }
    return TC_OK;
}
