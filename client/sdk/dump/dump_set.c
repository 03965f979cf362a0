#include "client/sdk/dump/dump_set.h"

#include "base/format.h"

#include "base/clock.h"
#include "base/name.h"
#include "base/zone.h"

bool tc_dump_has_hour_view(const tc_state *state)
{
    const tc_series *view = tc_state_series_count(state) > TC_DAY_VIEW + 1
                                ? tc_state_series(state, TC_DAY_VIEW + 1)
                                : NULL;
    return view != NULL && view->parts == TC_USUAL_PARTS && view->column_masks.len == 0 &&
           view->first == -TC_MAX_WINDOW &&
           tc_period_equal(view->grid.period, (tc_period){TC_UNIT_NS, 3600 * TC_NS_PER_S});
}

static void put_settings(const tc_state *state, bool has_decayed, tc_buf *out)
{
    const tc_stream_config *config = &state->definition->config;
    tc_grid grid = tc_stream_config_nominal_grid(config);
    tc_inherited_decay decay =
        has_decayed ? tc_inherited_decay_of(state)
                    : (tc_inherited_decay){grid.period, TC_TIME_MIN, TC_TIME_MIN, TC_TIME_MIN};
    const tc_period periods[] = {grid.period,          config->epochs.period, config->keep_points,
                                 config->keep_windows, config->keep_views,    decay.window};
    const int64_t times[] = {grid.period.unit == TC_UNIT_NS ? grid.origin_ns
                                                            : config->epochs.origin_ns,
                             decay.points_ns, decay.windows_ns, decay.writable_ns};
    bool had_devices = false;
    TC_EACH (grant, &config->grants) {
        had_devices |= grant->is_device && !grant->revoked;
    }
    tc_buf_varint(out, config->format);
    tc_buf_varint(out, config->attestation);
    tc_buf_u8(out, (uint8_t)(tc_state_is_table(state) | tc_dump_has_hour_view(state) << 1 |
                             had_devices << 2));
    tc_zone_encode(state->definition->zone, out);
    for (size_t i = 0; i < TC_COUNT(periods); i++) {
        tc_period_encode(periods[i], out);
    }
    for (size_t i = 0; i < TC_COUNT(times); i++) {
        tc_buf_svarint(out, times[i]);
    }
}

/* A view's columns that have not been deleted. False if it names some, and none is left. */
static bool name_columns(const tc_state *state, const tc_series *view, const char **names,
                         size_t *count)
{
    tc_column_list columns = tc_resident_number_columns(state, 0);
    *count = 0;
    TC_EACH (column, &columns) {
        if (tc_masks_at(view->column_masks, *column / TC_GROUP_COLUMNS) >>
                *column % TC_GROUP_COLUMNS &
            1) {
            names[(*count)++] = tc_state_column_name(state, *column);
        }
    }
    return *count > 0 || view->column_masks.len == 0;
}

static void put_digests(const tc_state *state, const char **names, tc_buf *out)
{
    size_t count;
    TC_EACH (view, &state->definition->config.series) {
        bool is_digest =
            (view->parts == (TC_PART_COUNT | TC_PART_REGRESSION) ||
             (view->parts & TC_PART_HISTOGRAM) != 0) &&
            tc_period_equal(view->grid.period, tc_state_grid(state, TC_BASE_SERIES)->period);
        if (is_digest && name_columns(state, view, names, &count)) {
            tc_buf_varint(out, view->parts);
            tc_buf_u64(out, (uint64_t)tc_value_double(view->bounds.low).as.i);
            tc_buf_u64(out, (uint64_t)tc_value_double(view->bounds.high).as.i);
            tc_buf_varint(out, count);
            for (size_t i = 0; i < count; i++) {
                tc_buf_blob(out, tc_bytes_text(names[i]));
            }
        }
    }
    tc_buf_varint(out, 0);
}

static tc_status put_grants(const tc_state *state, const char **names, tc_buf *out)
{
    tc_buf encoded = {0};
    TC_EACH (terms, &state->definition->config.grants) {
        tc_rule_terms rule = {TC_RULE_GRANT, "*",
                              .grant = {terms->reader, terms->kind, terms->times, .columns = names,
                                        .expiry_s = terms->expiry_s,
                                        .is_private = terms->is_private}};
        bool is_in_force = !terms->revoked && !terms->is_device;
        if (terms->kind == TC_GRANT_RESOLUTION) {
            const tc_series *view = tc_state_series(state, terms->series);
            rule.grant.resolution = view->grid.period;
            rule.grant.parts = view->parts;
            is_in_force &= name_columns(state, view, names, &rule.grant.column_count);
        }
        if (is_in_force) {
            encoded.len = 0;
            tc_rule_encode(&rule, &encoded);
            tc_buf_blob(out, tc_buf_view(&encoded));
        }
    }
    tc_status status = tc_buf_status(&encoded);
    tc_buf_free(&encoded);
    return status;
}

tc_status tc_dump_set_encode(const tc_state *state, const tc_dumped_stream *streams, size_t count,
                             bool has_decayed, tc_buf *out)
{
    const char *names[TC_MAX_COLUMNS];
    put_settings(state, has_decayed, out);
    tc_buf_varint(out, count);
    for (size_t i = 0; i < count; i++) {
        tc_column_list columns = tc_resident_columns(state, streams[i].resident);
        tc_buf_blob(out, tc_bytes_text(streams[i].name));
        tc_buf_varint(out, columns.count);
        TC_EACH (column, &columns) {
            tc_buf_blob(out, tc_bytes_text(tc_state_column_name(state, *column)));
            tc_buf_blob(out, tc_bytes_text(tc_columns_unit(state->columns, *column)));
            tc_buf_u8(out, tc_column_set_has(&state->columns->booleans, *column));
        }
    }
    put_digests(state, names, out);
    return put_grants(state, names, out);
}

/* ---- Reading ---- */

static tc_status take_text(tc_cursor *in, tc_dump_set *set, const char **text)
{
    tc_bytes blob = tc_cursor_blob(in);
    TC_TRY(tc_arena_keep(&set->arena, &blob));
    *text = (const char *)blob.data;
    return TC_OK;
}

static tc_status take_settings(tc_cursor *in, tc_dump_set *set)
{
    tc_stream_options *options = &set->options;
    tc_period *const periods[] = {&options->window,  &options->epoch,  &options->keep[0],
                                  &options->keep[1], &set->keep_views, &set->decay.window};
    int64_t *const times[] = {&options->origin_ns, &set->decay.points_ns, &set->decay.windows_ns,
                              &set->decay.writable_ns};
    options->format = (uint32_t)tc_cursor_varint(in, UINT32_MAX);
    TC_TRY(tc_format_check("a stream in the dump", options->format, TC_STREAM_FORMAT));
    options->attestation = (tc_attestation)tc_cursor_varint(in, UINT8_MAX);
    uint64_t flags = tc_cursor_varint(in, 7);
    options->in_table = flags & 1;
    options->has_origin = true;
    set->has_hour_view = flags & 2;
    set->had_devices = flags & 4;
    tc_status status = tc_zone_decode(in, &options->zone);
    TC_TRY(status == TC_ERR_MEMORY ? status : TC_OK);
    for (size_t i = 0; i < TC_COUNT(periods); i++) {
        *periods[i] = tc_period_decode(in);
    }
    for (size_t i = 0; i < TC_COUNT(times); i++) {
        *times[i] = tc_cursor_svarint(in, TC_TIME_MIN, TC_TIME_MAX);
    }
    tc_cursor_require(in, status == TC_OK && options->format > 0 &&
                              tc_series_check_period(options->window) == TC_OK &&
                              tc_series_check_period(set->decay.window) == TC_OK &&
                              tc_stream_config_check_attestation(options->attestation) == TC_OK);
    return TC_OK;
}

static tc_status take_streams(tc_cursor *in, tc_dump_set *set)
{
    for (uint64_t left = tc_cursor_varint(in, TC_MAX_RESIDENTS); left > 0 && !in->failed; left--) {
        const char *name;
        TC_TRY(take_text(in, set, &name));
        TC_TRY(tc_stream_config_require_name(in, tc_bytes_text(name)));
        for (uint64_t columns = tc_cursor_varint(in, TC_MAX_COLUMNS - set->columns.count);
             columns > 0 && !in->failed; columns--) {
            tc_dumped_column column = {.stream = (uint32_t)set->names.count};
            TC_TRY(take_text(in, set, &column.name));
            TC_TRY(take_text(in, set, &column.unit));
            column.is_boolean = tc_cursor_varint(in, 1);
            tc_cursor_require(in, tc_text_words_check_name(tc_bytes_text(column.name)) == TC_OK &&
                                      tc_name_check_unit(tc_bytes_text(column.unit)) == TC_OK);
            TC_TRY(TC_PUSH(&set->columns, column));
        }
        TC_TRY(TC_PUSH(&set->names, name));
    }
    tc_cursor_require(in, set->names.count > 0);
    return TC_OK;
}

static tc_status take_digests(tc_cursor *in, tc_dump_set *set)
{
    for (uint32_t parts; (parts = (uint32_t)tc_cursor_varint(in, UINT32_MAX)) != 0 &&
                         tc_cursor_require(in, set->digests.count < TC_MAX_SERIES);) {
        TC_TRY(TC_PUSH(&set->digests, (tc_dumped_digest){.parts = parts}));
        tc_dumped_digest *digest = &set->digests.items[set->digests.count - 1];
        digest->bounds.low = tc_value_from_bits(TC_TYPE_DOUBLE, (int64_t)tc_cursor_u64(in)).as.d;
        digest->bounds.high = tc_value_from_bits(TC_TYPE_DOUBLE, (int64_t)tc_cursor_u64(in)).as.d;
        for (uint64_t left = tc_cursor_varint(in, TC_MAX_COLUMNS); left > 0; left--) {
            const char *name;
            TC_TRY(take_text(in, set, &name));
            TC_TRY(TC_PUSH(&digest->columns, name));
        }
    }
    return TC_OK;
}

tc_status tc_dump_set_decode(tc_cursor *in, tc_dump_set *set)
{
    *set = (tc_dump_set){0};
    TC_TRY(take_settings(in, set));
    TC_TRY(take_streams(in, set));
    TC_TRY(take_digests(in, set));
    tc_bytes grants = tc_cursor_take(in, in->rest.len);
    TC_TRY(tc_arena_keep(&set->arena, &grants));
    tc_status status = tc_rule_list_read(grants, &set->grants);
    tc_cursor_require(in, status == TC_OK && set->grants.list.count <= TC_MAX_GRANTS);
    TC_EACH (rule, &set->grants.list) {
        tc_cursor_require(in, rule->kind == TC_RULE_GRANT);
    }
    return status == TC_ERR_MEMORY ? status : TC_OK;
}

void tc_dump_set_free(tc_dump_set *set)
{
    TC_EACH (digest, &set->digests) {
        TC_VEC_FREE(&digest->columns);
    }
    TC_VEC_FREE(&set->digests);
    TC_VEC_FREE(&set->names);
    TC_VEC_FREE(&set->columns);
    tc_rule_list_free(&set->grants);
    tc_zone_free(set->options.zone);
    tc_arena_free(&set->arena);
    *set = (tc_dump_set){0};
}
