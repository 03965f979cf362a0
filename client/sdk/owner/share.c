/* share: granting, revoking, and listing grants. */
#include "base/text_cursor.h"
#include "base/zone.h"
#include "client/core/stream/disclosure.h"
#include "client/core/values/statistic.h"
#include "client/sdk/owner/amend.h"
#include "client/sdk/owner/grant.h"
#include "client/sdk/owner/hand_over.h"
#include "client/sdk/session/contacts.h"
#include "client/sdk/session/key_logs.h"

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
    free(grant->expiry_text);
    tc_buf_free(&grant->disclosure);
    tc_buf_free(&grant->warnings);
    free(grant);
}

static tc_status check_ends(const tc_grant *grant, bool starts, bool ends)
{
    if (grant->kind == TC_GRANT_RELAY && (starts || ends)) {
        return TC_FAIL(TC_ERR_INVALID, "a relay grant is for the whole stream, and takes no range");
    }
    return grant->kind == TC_GRANT_WRITE && ends
               ? TC_FAIL(TC_ERR_INVALID, "a write grant can start at a time, but its range has no "
                                         "end; an expiry ends it")
               : TC_OK;
}

tc_status tc_grant_set_range(tc_grant *grant, int64_t from_ns, int64_t to_ns)
{
    TC_TRY(check_ends(grant, from_ns != TC_TIME_MIN, to_ns != TC_TIME_MAX));
    clear_texts(grant);
    grant->times = (tc_range){from_ns, to_ns};
    return TC_OK;
}

tc_status tc_grant_set_range_text(tc_grant *grant, const char *from, const char *to,
                                  const char *zone)
{
    TC_TRY(check_ends(grant, from != NULL, to != NULL));
    TC_TRY(tc_grant_set_range(grant, TC_TIME_MIN, TC_TIME_MAX));
    if (from != NULL) {
        TC_TRY(tc_text_copy(tc_bytes_text(from), &grant->texts[0]));
    }
    if (to != NULL) {
        TC_TRY(tc_text_copy(tc_bytes_text(to), &grant->texts[1]));
    }
    return zone != NULL ? tc_zone_load(zone, &grant->zone) : TC_OK;
}

void tc_grant_set_rounds_inward(tc_grant *grant, bool rounds_inward)
{
    grant->rounds_inward = rounds_inward;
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

tc_status tc_grant_set_expiry(tc_grant *grant, int64_t expiry_ns)
{
    if (expiry_ns < TC_NS_PER_S) {
        return TC_FAIL(TC_ERR_INVALID, "the grant would already have expired");
    }
    free(grant->expiry_text);
    grant->expiry_text = NULL;
    grant->expiry_s = expiry_ns == TC_TIME_MAX ? 0 : expiry_ns / TC_NS_PER_S;
    return TC_OK;
}

tc_status tc_grant_set_expiry_text(tc_grant *grant, const char *text)
{
    tc_period length;
    int64_t expiry_ns;
    if (tc_period_parse(text, &length) == TC_OK) {
        /* Whole seconds are stored, and it must last at least as long as was asked. */
        return !tc_period_move(length, 1, tc_clock_now_ns() + TC_NS_PER_S - 1, &expiry_ns)
                   ? TC_FAIL(TC_ERR_INVALID, "an expiry in %.40s is past the year 2261", text)
                   : tc_grant_set_expiry(grant, expiry_ns);
    }
    tc_zone *utc;
    TC_TRY(tc_zone_load("UTC", &utc));
    tc_status status = tc_time_parse(utc, text, &expiry_ns);
    tc_zone_free(utc);
    if (status != TC_OK) {
        return TC_FAIL(status, "an expiry is a length such as 90d, or a time: %s", tc_last_error());
    }
    TC_TRY(tc_grant_set_expiry(grant, expiry_ns));
    return tc_is_digit((uint8_t)text[0]) ? tc_text_copy(tc_bytes_text(text), &grant->expiry_text)
                                         : TC_OK;
}

tc_status tc_grant_set_private(tc_grant *grant, bool is_private)
{
    if (is_private && grant->kind >= TC_GRANT_WRITE) {
        return TC_FAIL(TC_ERR_INVALID,
                       "a writer or a relay cannot be private, since readers check who has signed");
    }
    grant->is_private = is_private;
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

static tc_status resolve_reader(tc_client *client, const char *reader, tc_public_key *key)
{
    TC_TRY(tc_contacts_resolve(client, tc_bytes_text(reader), key));
    return TC_SAME(*key, client->keys.public_key) ? TC_FAIL(TC_ERR_INVALID, "that is your own id")
                                                  : TC_OK;
}

static tc_status check_is_person(tc_client *client, const tc_public_key *reader)
{
    tc_stream_ids wanted = {0};
    tc_status status = tc_key_logs_want(client, reader, tc_key_logs_fresh_since(), &wanted);
    TC_THEN(status, tc_key_logs_fetch(client, &wanted));
    TC_VEC_FREE(&wanted);
    return status == TC_OK && tc_key_directory_facts(client->keys.directory, reader).is_group
               ? TC_FAIL(TC_ERR_INVALID,
                         "a group can only read, since readers check which person has "
                         "signed; grant writing to its members")
               : status;
}

/* "now" is read once, so that all streams, and what is said of them, have the same ends. */
static tc_status fix_elapsed_ends(tc_grant_request *request)
{
    int64_t *ends[] = {&request->times.from, &request->times.to};
    tc_zone *utc;
    TC_TRY(tc_zone_load("UTC", &utc));
    tc_status status = TC_OK;
    for (size_t i = 0; i < TC_COUNT(ends); i++) {
        const char *text = request->texts[i];
        if (text != NULL && !tc_is_digit((uint8_t)text[0])) {
            TC_THEN(status, tc_time_parse(utc, text, ends[i]));
            request->texts[i] = NULL;
            request->rounds_inward[i] = true;
        }
    }
    tc_zone_free(utc);
    return status;
}

tc_status tc_grant_to_request(const tc_grant *grant, tc_client *client, const char *reader,
                              tc_grant_request *request)
{
    *request = (tc_grant_request){.kind = grant->kind,
                                  .times = grant->times,
                                  .texts = {grant->texts[0], grant->texts[1]},
                                  .zone = grant->zone,
                                  .rounds_inward = {grant->rounds_inward, grant->rounds_inward},
                                  .resolution = grant->resolution,
                                  .parts = grant->parts,
                                  .columns = (const char *const *)grant->columns.items,
                                  .column_count = grant->columns.count,
                                  .expiry_s = grant->expiry_s,
                                  .expiry_text = grant->expiry_text,
                                  .is_private = grant->is_private,
                                  .is_device = grant->is_device};
    if (grant->kind == TC_GRANT_RESOLUTION && grant->resolution.count == 0) {
        return TC_FAIL(TC_ERR_INVALID, "a resolution grant needs a resolution");
    }
    TC_TRY(resolve_reader(client, reader, &request->reader));
    TC_TRY(grant->kind >= TC_GRANT_WRITE ? check_is_person(client, &request->reader) : TC_OK);
    return fix_elapsed_ends(request);
}

static tc_status add_grant(void *request, const tc_state *state, tc_arena *arena,
                           tc_stream_config *config, bool *changed)
{
    return tc_granting_add(request, state, arena, config, &(tc_grant_terms){0}, changed);
}

/* Gives the terms that a request has on a stream, as its handle last saw it. For a resolution in a
 * table it only checks the columns and the ends. */
static tc_status find_terms(tc_grant_request request, const tc_state *state, uint32_t resident,
                            tc_grant_terms *terms)
{
    if (state->definition->access != TC_ACCESS_OWNER) {
        return TC_FAIL(TC_ERR_DENIED, "only the stream's owner may grant");
    }
    for (; tc_state_is_table(state) && request.column_count > 0; request.column_count--) {
        const char *name = request.columns[request.column_count - 1];
        if (tc_resident_find_column(state, resident, name) == TC_MAP_MISSING) {
            return TC_FAIL_FOR(TC_CAUSE_NO_COLUMN, TC_ERR_INVALID, "there is no column '%s'", name);
        }
    }
    tc_stream_config config;
    tc_arena arena = {0};
    tc_status status = tc_stream_config_copy(&state->definition->config, &config);
    TC_THEN(status, tc_granting_add(&request, state, &arena, &config, terms, &(bool){false}));
    tc_stream_config_free(&config);
    tc_arena_free(&arena);
    bool needs_own_windows =
        tc_state_is_table(state) && (status == TC_ERR_LIMIT || status == TC_ERR_INCOMPLETE);
    return needs_own_windows ? TC_OK : status;
}

static tc_status check_request(tc_stream *stream, const tc_grant_request *request)
{
    uint32_t resident;
    tc_state *state = tc_stream_look(stream, &resident);
    tc_status status = find_terms(*request, state, resident, &(tc_grant_terms){0});
    tc_state_release(state);
    return status == TC_ERR_DENIED ? status : tc_stream_annotate_error(stream, status);
}

static tc_status put_disclosure(const tc_state *state, const tc_grant_terms *terms, tc_grant *grant)
{
    TC_TRY(tc_disclosure_warnings(state, &terms->reader, &grant->warnings));
    tc_disclosure_brief(state, terms, &grant->disclosure);
    tc_buf_printf(&grant->disclosure, ".\n");
    tc_disclosure_notes(state, terms, &grant->disclosure);
    tc_buf_text(&grant->disclosure);
    tc_buf_text(&grant->warnings);
    return tc_buf_status(&grant->disclosure);
}

/* Describes a grant on a stand-in for the state after it, which has the changed config. A table's
 * columns have other names, so it gets just those that the grant names. */
static tc_status preview(const tc_grant_request *request, const tc_state *state, tc_grant *grant)
{
    tc_definition definition = *state->definition;
    tc_state after = {.definition = &definition,
                      .frontier = state->frontier,
                      .decay = state->decay,
                      .tail = state->tail};
    memcpy((void *)after.trees, (const void *)state->trees, sizeof after.trees);
    tc_grant_terms terms;
    tc_arena arena = {0};
    tc_status status = tc_stream_config_copy(&state->definition->config, &definition.config);
    TC_THEN(status,
            tc_columns_new(tc_state_is_table(state) ? NULL : state->columns, &after.columns));
    if (request->kind == TC_GRANT_RESOLUTION) {
        definition.config.kind = TC_KIND_STREAM; /* as it would be, since it leaves its table */
    }
    for (size_t i = 0; i < request->column_count; i++) {
        TC_THEN(status, tc_map_add(&after.columns->names, tc_bytes_text(request->columns[i]),
                                   &(size_t){0}));
    }
    TC_THEN(status,
            tc_granting_add(request, &after, &arena, &definition.config, &terms, &(bool){false}));
    TC_THEN(status, put_disclosure(&after, &terms, grant));
    tc_columns_release(after.columns);
    tc_stream_config_free(&definition.config);
    tc_arena_free(&arena);
    return status;
}

tc_status tc_stream_preview_grant(tc_stream *stream, const char *reader, tc_grant *grant)
{
    tc_grant_request request;
    grant->disclosure.len = grant->warnings.len = 0;
    TC_TRY(tc_grant_to_request(grant, stream->client, reader, &request));
    TC_TRY(check_request(stream, &request));
    tc_state *state = tc_stream_look(stream, &(uint32_t){0});
    tc_status status = preview(&request, state, grant);
    tc_state_release(state);
    return status;
}

/* One call that grants. */
typedef struct {
    tc_grant *grant;
    tc_grant_request request;
    tc_outcome_visitor *visit;
    void *context;
    tc_hash described; /* the definition that the grant's texts are of */
} granting;

static tc_status describe(granting *g, const tc_state *state)
{
    tc_grant *grant = g->grant;
    tc_grant_terms terms;
    grant->disclosure.len = grant->warnings.len = 0;
    TC_TRY(find_terms(g->request, state, 0, &terms));
    if (terms.series >= tc_state_series_count(state)) {
        return TC_FAIL(TC_ERR_NOT_FOUND, "the stream has been deleted");
    }
    TC_TRY(put_disclosure(state, &terms, grant));
    g->described = state->definition->hash;
    return TC_OK;
}

static tc_status visit_granted(void *context, tc_stream *stream, tc_status outcome)
{
    granting *g = context;
    if (outcome == TC_OK && g->request.kind == TC_GRANT_WRITE && !g->request.is_device) {
        outcome = tc_hand_over(stream);
    }
    tc_state *state = tc_stream_look(stream, &(uint32_t){0});
    if (outcome == TC_OK && !TC_SAME(state->definition->hash, g->described)) {
        outcome = describe(g, state);
    }
    tc_state_release(state);
    return g->visit != NULL ? g->visit(g->context, stream, outcome) : outcome;
}

/* A resolution is published as the data passes it, which in a table any neighbour's would do. A
 * writer or a relay would commit for the neighbours too. So those stand alone. */
static tc_status grant_on(tc_stream *const *streams, size_t count, const char *reader,
                          bool keeps_tables, granting *g)
{
    tc_outcomes outcomes;
    g->grant->disclosure.len = g->grant->warnings.len = 0;
    tc_amending amending = {add_grant, &g->request,
                            .scope = keeps_tables && g->grant->kind == TC_GRANT_RANGE
                                         ? TC_AMEND_UNMIXED_TABLES
                                         : TC_AMEND_ALONE};
    tc_status status = tc_outcomes_begin(streams, count, &outcomes);
    if (count > 0) {
        TC_THEN(status, tc_grant_to_request(g->grant, streams[0]->client, reader, &g->request));
    }
    /* A stream is not moved for a grant that it cannot have. Its handle may know too few columns.
     */
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        bool is_owner = tc_stream_access(streams[i]) == TC_ACCESS_OWNER;
        tc_status refusal = !is_owner || tc_stream_is_in_table(streams[i])
                                ? check_request(streams[i], &g->request)
                                : TC_OK;
        if (refusal != TC_OK && tc_last_cause() != TC_CAUSE_NO_COLUMN) {
            tc_outcomes_set(&outcomes, i, refusal);
        }
    }
    TC_THEN(status, tc_streams_amend(&outcomes, &amending));
    return tc_outcomes_end(&outcomes, status, visit_granted, g);
}

tc_status tc_stream_grant_many(tc_stream *const *streams, size_t count, const char *reader,
                               tc_grant *grant, tc_outcome_visitor *visit, void *context)
{
    return grant_on(streams, count, reader, true,
                    &(granting){grant, .visit = visit, .context = context});
}

tc_status tc_stream_grant(tc_stream *stream, const char *reader, tc_grant *grant)
{
    return grant_on(&stream, 1, reader, false, &(granting){.grant = grant});
}

static tc_status has_no_grant(void)
{
    return TC_FAIL_FOR(TC_CAUSE_NO_GRANT, TC_ERR_INVALID, "that reader has no grant");
}

static tc_status not_the_owner(void)
{
    return TC_FAIL(TC_ERR_DENIED, "only the stream's owner may revoke");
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
    TC_TRY(tc_stream_config_add_generation(arena, config));
    return known ? TC_OK : has_no_grant();
}

tc_status tc_stream_check_revoke(tc_stream *stream, const char *reader)
{
    tc_public_key key;
    if (tc_stream_access(stream) != TC_ACCESS_OWNER) {
        return not_the_owner();
    }
    TC_TRY(resolve_reader(stream->client, reader, &key));
    tc_state *state = tc_stream_look(stream, &(uint32_t){0});
    bool known = false;
    TC_EACH (grant, &state->definition->config.grants) {
        known |= TC_SAME(grant->reader, key);
    }
    tc_state_release(state);
    return known ? TC_OK : tc_stream_annotate_error(stream, has_no_grant());
}

tc_status tc_stream_revoke_many(tc_stream *const *streams, size_t count, const char *reader,
                                tc_outcome_visitor *visit, void *context)
{
    tc_public_key key;
    tc_outcomes outcomes;
    tc_status status = tc_outcomes_begin(streams, count, &outcomes);
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        if (tc_stream_access(streams[i]) != TC_ACCESS_OWNER) {
            tc_outcomes_set(&outcomes, i, not_the_owner());
        }
    }
    if (count > 0) {
        TC_THEN(status, resolve_reader(streams[0]->client, reader, &key));
    }
    TC_THEN(status, tc_streams_amend(&outcomes, &(tc_amending){revoke_grants, &key, TC_AMEND_TABLES,
                                                               .is_forced = true}));
    return tc_outcomes_end(&outcomes, status, visit, context);
}

tc_status tc_stream_revoke(tc_stream *stream, const char *reader)
{
    return tc_stream_revoke_many(&stream, 1, reader, NULL, NULL);
}
