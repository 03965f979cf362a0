/* share: granting, revoking, and listing grants. */
#include "base/zone.h"
#include "client/core/stream/disclosure.h"
#include "client/core/values/statistic.h"
#include "client/sdk/owner/amend.h"
#include "client/sdk/session/contacts.h"

struct tc_grant {
    tc_grant_kind kind;
    tc_range times;
    char *texts[2]; /* in place of the two ends */
    tc_zone *zone;
    tc_period resolution;
    uint32_t parts;
    TC_VEC(char *) columns;

    tc_grant_terms terms; /* as committed */
    tc_buf disclosure, warnings;
};

tc_status tc_grant_new(tc_grant_kind kind, tc_grant **grant)
{
    *grant = NULL;
    if ((unsigned)kind > TC_GRANT_RELAY) {
        return TC_FAIL(TC_ERR_INVALID, "there is no kind of grant number %d", (int)kind);
    }
    TC_TRY(TC_NEW(*grant, 1));
    (*grant)->kind = kind;
    (*grant)->times = (tc_range){TC_TIME_MIN, TC_TIME_MAX};
    return TC_OK;
}

static void clear_texts(tc_grant *grant)
{
    for (size_t i = 0; i < 2; i++) {
        free(grant->texts[i]);
        grant->texts[i] = NULL;
    }
    tc_zone_free(grant->zone);
    grant->zone = NULL;
}

void tc_grant_free(tc_grant *grant)
{
    if (grant == NULL) {
        return;
    }
    clear_texts(grant);
    TC_EACH (name, &grant->columns) {
        free(*name);
    }
    TC_VEC_FREE(&grant->columns);
    tc_buf_free(&grant->disclosure);
    tc_buf_free(&grant->warnings);
    free(grant);
}

static tc_status check_may_be_bounded(const tc_grant *grant, bool bounded)
{
    return bounded && grant->kind >= TC_GRANT_WRITE
               ? TC_FAIL(TC_ERR_INVALID, "a %s grant is for the whole stream, and takes no range",
                         grant->kind == TC_GRANT_WRITE ? "write" : "relay")
               : TC_OK;
}

tc_status tc_grant_set_range(tc_grant *grant, int64_t from_ns, int64_t to_ns)
{
    TC_TRY(check_may_be_bounded(grant, from_ns != TC_TIME_MIN || to_ns != TC_TIME_MAX));
    clear_texts(grant);
    grant->times = (tc_range){from_ns, to_ns};
    return TC_OK;
}

tc_status tc_grant_set_range_text(tc_grant *grant, const char *from, const char *to,
                                  const char *zone)
{
    TC_TRY(check_may_be_bounded(grant, from != NULL || to != NULL));
    TC_TRY(tc_grant_set_range(grant, TC_TIME_MIN, TC_TIME_MAX));
    if (from != NULL) {
        TC_TRY(tc_text_copy(tc_bytes_text(from), &grant->texts[0]));
    }
    if (to != NULL) {
        TC_TRY(tc_text_copy(tc_bytes_text(to), &grant->texts[1]));
    }
    return zone != NULL ? tc_zone_load(zone, &grant->zone) : TC_OK;
}

static tc_status check_is_resolution(const tc_grant *grant)
{
    return grant->kind == TC_GRANT_RESOLUTION
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "only a resolution grant has a resolution, chosen columns "
                                         "or chosen statistics");
}

tc_status tc_grant_set_resolution(tc_grant *grant, const char *length)
{
    tc_period period;
    TC_TRY(check_is_resolution(grant));
    TC_TRY(tc_period_parse(length, &period));
    TC_TRY(tc_series_check_period(period));
    grant->resolution = period;
    return TC_OK;
}

tc_status tc_grant_add_column(tc_grant *grant, const char *name)
{
    TC_TRY(check_is_resolution(grant));
    TC_TRY(TC_RESERVE(&grant->columns, 1));
    TC_TRY(tc_text_copy(tc_bytes_text(name), &grant->columns.items[grant->columns.count]));
    grant->columns.count++;
    return TC_OK;
}

tc_status tc_grant_add_stat(tc_grant *grant, tc_stat stat)
{
    TC_TRY(check_is_resolution(grant));
    if (tc_stat_name((tc_stat)stat) == NULL) {
        return TC_FAIL(TC_ERR_INVALID, "there is no statistic number %d", stat);
    }
    grant->parts |= tc_statistic_parts((tc_stat)stat);
    return TC_OK;
}

const char *tc_grant_disclosure(const tc_grant *grant)
{
    return grant->disclosure.len > 0 ? (const char *)grant->disclosure.data : "";
}

const char *tc_grant_warnings(const tc_grant *grant)
{
    return grant->warnings.len > 0 ? (const char *)grant->warnings.data : "";
}

/* Resolves one end, 0 for the start, onto a border of the grid. */
static tc_status place_end(const tc_grant *grant, size_t end, const tc_grid *grid, int64_t *time_ns)
{
    const tc_zone *zone = grant->zone != NULL ? grant->zone : grid->zone;
    const char *text = grant->texts[end];
    if (text != NULL) {
        TC_TRY(tc_time_parse(zone, text, time_ns));
    }
    if (tc_grid_is_border(grid, *time_ns)) {
        return TC_OK;
    }
    tc_range around =
        tc_grid_times(grid, tc_grid_touched(grid, (tc_range){*time_ns, *time_ns + 1}));
    if (text != NULL && (text[0] < '0' || text[0] > '9')) {
        *time_ns = end == 0 ? around.to : around.from;
        return TC_OK;
    }
    char texts[4][TC_TEXT_BYTES];
    tc_time_format(zone, *time_ns, texts[0]);
    tc_period_format(grid->period, texts[1]);
    tc_time_format(zone, around.from, texts[2]);
    tc_time_format(zone, around.to, texts[3]);
    return TC_FAIL(TC_ERR_INVALID, "%s is not a border of the %s %s; the nearest are %s and %s",
                   texts[0], texts[1], grant->kind == TC_GRANT_RESOLUTION ? "buckets" : "windows",
                   texts[2], texts[3]);
}

static tc_status add_grant(void *context, const tc_state *state, tc_arena *arena,
                           tc_stream_config *config, bool *changed)
{
    tc_grant *grant = context;
    tc_grant_terms *terms = &grant->terms;
    *terms = (tc_grant_terms){terms->reader, grant->kind, .times = grant->times};
    if (grant->kind == TC_GRANT_RESOLUTION) {
        tc_series view = {.grid.period = grant->resolution,
                          .parts =
                              grant->parts != 0 ? grant->parts : tc_statistic_parts(TC_STAT_MEAN)};
        TC_TRY(tc_amend_list_columns(state, (const char *const *)grant->columns.items,
                                     grant->columns.count, arena, &view.column_masks));
        TC_TRY(tc_view_choose(state, view, config, &terms->series));
    }
    const tc_grid *grid = &config->series.items[terms->series].grid;
    TC_TRY(place_end(grant, 0, grid, &terms->times.from));
    TC_TRY(place_end(grant, 1, grid, &terms->times.to));
    if (tc_range_is_empty(terms->times)) {
        return TC_FAIL(TC_ERR_INVALID, "the range holds no whole %s",
                       grant->kind == TC_GRANT_RESOLUTION ? "bucket" : "window");
    }
    if (tc_range_is_empty(
            tc_disclosure_times(&config->series.items[terms->series], terms->times))) {
        return TC_FAIL(TC_ERR_INCOMPLETE,
                       "buckets this fine are no longer possible: the range has decayed");
    }
    TC_EACH (held, &config->grants) {
        if (TC_SAME(held->reader, terms->reader) && !held->revoked &&
            (held->kind == TC_GRANT_RELAY) != (terms->kind == TC_GRANT_RELAY)) {
            return TC_FAIL(TC_ERR_INVALID, "a relay holds no keys, so it can have no other grant; "
                                           "revoke the first, or use another identity");
        }
    }
    /* Only format 2 can hold a relay to adding frames. */
    config->format = terms->kind == TC_GRANT_RELAY ? TC_STREAM_FORMAT : config->format;
    *changed = true;
    TC_EACH (held, &config->grants) {
        if (TC_SAME(held->reader, terms->reader) && held->kind == terms->kind &&
            held->series == terms->series && held->times.from == terms->times.from &&
            held->times.to == terms->times.to) {
            *changed = held->revoked || config->format != tc_state_format(state);
            held->revoked = false;
            return TC_OK;
        }
    }
    if (config->grants.count == TC_MAX_GRANTS) {
        return TC_FAIL(TC_ERR_LIMIT, "a stream has at most %d grants, revoked ones included",
                       TC_MAX_GRANTS);
    }
    return TC_PUSH(&config->grants, *terms);
}

static tc_status resolve_reader(tc_stream *stream, const char *reader, tc_public_key *key)
{
    TC_TRY(tc_contacts_resolve(stream->client, tc_bytes_text(reader), key));
    return TC_SAME(*key, stream->client->keys.public_key)
               ? TC_FAIL(TC_ERR_INVALID, "that is your own id")
               : TC_OK;
}

tc_status tc_stream_grant(tc_stream *stream, const char *reader, tc_grant *grant)
{
    grant->disclosure.len = grant->warnings.len = 0;
    if (grant->kind == TC_GRANT_RESOLUTION && grant->resolution.count == 0) {
        return TC_FAIL(TC_ERR_INVALID, "a resolution grant needs a resolution");
    }
    if (tc_stream_access(stream) != TC_ACCESS_OWNER) {
        return TC_FAIL(TC_ERR_DENIED, "only the stream's owner may grant");
    }
    TC_TRY(resolve_reader(stream, reader, &grant->terms.reader));
    bool upgrades = grant->kind == TC_GRANT_RELAY && tc_stream_format(stream) < TC_STREAM_FORMAT;
    TC_TRY(tc_stream_amend(stream, add_grant, grant));
    if (upgrades) {
        TC_TRY(tc_stream_publish(stream));
    }

    tc_state *state = tc_stream_state(stream);
    tc_status status = tc_state_exists(state) && grant->terms.series < tc_state_series_count(state)
                           ? tc_disclosure_warnings(state, &grant->terms.reader, &grant->warnings)
                           : TC_FAIL(TC_ERR_NOT_FOUND, "the stream has been deleted");
    if (status == TC_OK) {
        tc_disclosure_brief(state, &grant->terms, &grant->disclosure);
        tc_buf_printf(&grant->disclosure, ".\n");
        tc_disclosure_notes(state, &grant->terms, &grant->disclosure);
    }
    tc_buf_text(&grant->disclosure);
    tc_buf_text(&grant->warnings);
    tc_state_release(state);
    return status == TC_OK ? tc_buf_status(&grant->disclosure) : status;
}

static tc_status revoke_grants(void *reader, const tc_state *state, tc_arena *arena,
                               tc_stream_config *config, bool *changed)
{
    (void)state;
    bool known = false;
    TC_EACH (grant, &config->grants) {
        if (TC_SAME(grant->reader, *(const tc_public_key *)reader)) {
            known = true;
            *changed |= !grant->revoked;
            tc_stream_config_revoke(config, grant);
        }
    }
    TC_TRY(tc_amend_add_generation(arena, config));
    return known ? TC_OK
                 : TC_FAIL_FOR(TC_CAUSE_NO_GRANT, TC_ERR_INVALID, "that reader has no grant");
}

tc_status tc_stream_revoke(tc_stream *stream, const char *reader)
{
    tc_public_key key;
    if (tc_stream_access(stream) != TC_ACCESS_OWNER) {
        return TC_FAIL(TC_ERR_DENIED, "only the stream's owner may revoke");
    }
    TC_TRY(resolve_reader(stream, reader, &key));
    return tc_stream_force_amend(stream, revoke_grants, &key);
}
