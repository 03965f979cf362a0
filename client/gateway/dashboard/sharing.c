/* sharing: grants and revokes, and lists who can see what. */
#include "client/gateway/dashboard/members.h"
#include "client/gateway/dashboard/streams.h"
#include "client/gateway/select/streams.h"

/* ---- Granting ---- */

static tc_status add_stat(tc_grant *grant, const char *name)
{
    for (tc_stat stat = 0; tc_stat_name(stat) != NULL; stat++) {
        if (strcmp(tc_stat_name(stat), name) == 0) {
            return tc_grant_add_stat(grant, stat);
        }
    }
    return TC_FAIL(TC_ERR_INVALID, "there is no statistic '%.40s'", name);
}

/* Ends are rounded inward, so that nothing is shared that was not in view. */
static tc_status read_grant(const tc_http_request *request, tc_grant **grant)
{
    const char *resolution = tc_http_parameter(request, "resolution"),
               *expires = tc_http_parameter(request, "expires"), *name;
    tc_range times = {TC_TIME_MIN, TC_TIME_MAX};
    TC_TRY(tc_grant_new(resolution != NULL ? TC_GRANT_RESOLUTION : TC_GRANT_RANGE, grant));
    TC_TRY(tc_parameter_integer(request, "from", &times.from));
    TC_TRY(tc_parameter_integer(request, "to", &times.to));
    TC_TRY(tc_grant_set_range(*grant, times.from, times.to));
    tc_grant_set_rounds_inward(*grant, true);
    TC_TRY(resolution != NULL ? tc_grant_set_resolution(*grant, resolution) : TC_OK);
    TC_TRY(expires != NULL ? tc_grant_set_expiry_text(*grant, expires) : TC_OK);
    for (size_t i = 0; (name = tc_http_parameter_at(request, "column", i)) != NULL; i++) {
        TC_TRY(tc_grant_add_column(*grant, name));
    }
    for (size_t i = 0; (name = tc_http_parameter_at(request, "stat", i)) != NULL; i++) {
        TC_TRY(add_stat(*grant, name));
    }
    return tc_grant_set_private(*grant, tc_http_parameter(request, "private") != NULL);
}

tc_status tc_dashboard_grant(const tc_services *services, const tc_http_request *request,
                             tc_http_reply *reply)
{
    const char *reader;
    tc_stream *stream = NULL;
    tc_grant *grant = NULL;
    tc_status status = tc_parameter_text(request, "reader", &reader);
    TC_THEN(status, read_grant(request, &grant));
    TC_THEN(status, tc_dashboard_open(services, request, &stream, &(tc_range){0}));
    TC_THEN(status, tc_http_parameter(request, "preview") != NULL
                        ? tc_stream_preview_grant(stream, reader, grant)
                        : tc_stream_grant(stream, reader, grant));
    TC_THEN(status, tc_reply_done(tc_grant_disclosure(grant), tc_grant_warnings(grant), reply));
    tc_grant_free(grant);
    tc_stream_close(stream);
    return status;
}

/* ---- All of one's streams ---- */

typedef struct {
    tc_stream_set streams;
    tc_status status;
} own_streams;

static void keep_if_own(own_streams *own, tc_stream *stream)
{
    if (tc_stream_access(stream) == TC_ACCESS_OWNER &&
        TC_THEN(own->status, TC_PUSH(&own->streams, stream)) == TC_OK) {
        tc_stream_retain(stream);
    }
}

static void keep_model(void *own, const char *name, uint64_t stored_bytes, tc_stream *stream)
{
    (void)name, (void)stored_bytes;
    keep_if_own(own, stream);
}

/* With the models, and as the server has them now, which the stream cache does not promise. */
static own_streams list_own(const tc_services *services)
{
    tc_stream_set cached = {0};
    tc_stream_list *list = NULL;
    own_streams own = {.status = tc_select_streams(services, "", &cached)};
    TC_THEN(own.status, tc_stream_list_reopen(services->client, cached.items, cached.count, &list));
    for (size_t i = 0; own.status == TC_OK && i < tc_stream_list_count(list); i++) {
        keep_if_own(&own, tc_stream_list_get(list, i));
    }
    if (own.status == TC_OK) {
        tc_status status = tc_client_each_model(services->client, keep_model, &own);
        TC_THEN(own.status, status);
    }
    tc_stream_list_close(list);
    tc_stream_set_free(&cached);
    return own;
}

/* ---- Who can see what ---- */

/* The streams on which one reader has grants with one description. */
typedef struct {
    size_t count;
    tc_stream *first[TC_DASHBOARD_MAX_NAMED];
} alike;

typedef struct {
    tc_stream *stream;
    tc_map keys; /* the reader's id, their name and the description, each with its NUL */
    TC_VEC(alike) groups;
    tc_buf key;
    tc_status status;
} tally;

static void count_grant(void *context, const tc_permit *grant)
{
    tally *t = context;
    size_t number = 0;
    t->key.len = 0;
    tc_buf_printf(&t->key, "%s%c%s%c%s", tc_permit_holder_id(grant), 0, tc_permit_holder(grant), 0,
                  tc_permit_description(grant));
    TC_THEN(t->status, tc_buf_status(&t->key));
    TC_THEN(t->status, tc_map_add(&t->keys, tc_buf_view(&t->key), &number));
    if (TC_THEN(t->status, number == t->groups.count ? TC_PUSH(&t->groups, (alike){0}) : TC_OK) ==
        TC_OK) {
        alike *group = &t->groups.items[number];
        if (group->count++ < TC_COUNT(group->first)) {
            group->first[group->count - 1] = t->stream;
        }
    }
}

static void put_alike(const char *id, const alike *group, tc_json *json)
{
    const char *reader = id + strlen(id) + 1;
    tc_json_begin_object(json, NULL);
    tc_json_text(json, "id", id);
    tc_json_text(json, "reader", reader);
    tc_json_text(json, "description", reader + strlen(reader) + 1);
    tc_json_count(json, "count", group->count);
    tc_json_begin_array(json, "streams");
    for (size_t i = 0; i < TC_MIN(group->count, TC_COUNT(group->first)); i++) {
        tc_json_text(json, NULL, tc_stream_name(group->first[i]));
    }
    tc_json_end(json);
    tc_json_end(json);
}

static tc_status put_grants(const tc_stream_set *streams, tc_json *json)
{
    tally t = {0};
    TC_EACH (stream, streams) {
        t.stream = *stream;
        tc_status status = tc_stream_each_grant(*stream, count_grant, &t);
        TC_THEN(t.status, status);
    }
    tc_json_begin_array(json, "grants");
    for (size_t i = 0; i < t.groups.count; i++) {
        put_alike(tc_map_text(&t.keys, i), &t.groups.items[i], json);
    }
    tc_json_end(json);
    tc_map_free(&t.keys);
    TC_VEC_FREE(&t.groups);
    tc_buf_free(&t.key);
    return t.status;
}

static void put_rules(const tc_rules *rules, tc_json *json)
{
    tc_json_begin_array(json, "rules");
    for (size_t i = 0; i < tc_rules_count(rules); i++) {
        if (tc_rules_kind(rules, i) == TC_RULE_GRANT) {
            tc_json_begin_object(json, NULL);
            tc_json_text(json, "reader", tc_rules_reader(rules, i));
            tc_json_text(json, "pattern", tc_rules_pattern(rules, i));
            tc_json_text(json, "description", tc_rules_description(rules, i));
            tc_json_end(json);
        }
    }
    tc_json_end(json);
}

tc_status tc_dashboard_grants(const tc_services *services, const tc_http_request *request,
                              tc_http_reply *reply)
{
    (void)request;
    own_streams own = list_own(services);
    tc_rules *rules = NULL;
    tc_json json;
    tc_json_open(&reply->body, &json);
    tc_json_begin_object(&json, NULL);
    TC_THEN(own.status, put_grants(&own.streams, &json));
    if (TC_THEN(own.status, tc_rules_open(services->client, &rules)) == TC_OK) {
        put_rules(rules, &json);
    }
    tc_json_end(&json);
    tc_json_close(&json);
    tc_rules_close(rules);
    tc_stream_set_free(&own.streams);
    return TC_THEN(own.status, tc_buf_status(&reply->body));
}

/* ---- Revoking ---- */

typedef struct {
    const char *reader;
    bool holds, strands_device;
} revocation;

static void note_grant(void *context, const tc_permit *grant)
{
    revocation *r = context;
    r->holds |= strcmp(tc_permit_holder(grant), r->reader) == 0 ||
                strcmp(tc_permit_holder_id(grant), r->reader) == 0;
    r->strands_device |= tc_permit_device_keys(grant) == TC_DEVICE_KEYS_STRANDED;
}

/* Keeps the streams on which the reader has a grant. Revoking would take a broken one back to an
 * earlier version, which is for the command line to explain. */
static tc_status keep_held(tc_stream_set *streams, const char *reader)
{
    size_t kept = 0;
    tc_status status = TC_OK;
    TC_EACH (stream, streams) {
        revocation r = {.reader = reader};
        TC_THEN(status, tc_stream_each_grant(*stream, note_grant, &r));
        if (r.holds) {
            TC_THEN(status, tc_stream_check(*stream));
            streams->items[kept++] = *stream;
        } else {
            tc_stream_close(*stream);
        }
    }
    streams->count = kept;
    return status;
}

static own_streams find_for_revoking(const tc_services *services, const tc_http_request *request,
                                     const char *reader)
{
    own_streams own = {0};
    if (tc_http_parameter(request, "everything") != NULL) {
        own.status = tc_client_revoke_rules(services->client, "*", reader, NULL, NULL);
        return own.status == TC_OK ? list_own(services) : own;
    }
    tc_stream *stream;
    own.status = tc_dashboard_open(services, request, &stream, &(tc_range){0});
    if (TC_THEN(own.status, tc_stream_check_revoke(stream, reader)) == TC_OK) {
        keep_if_own(&own, stream);
    }
    tc_stream_close(stream);
    return own;
}

tc_status tc_dashboard_revoke(const tc_services *services, const tc_http_request *request,
                              tc_http_reply *reply)
{
    revocation r = {0};
    TC_TRY(tc_parameter_text(request, "reader", &r.reader));
    own_streams own = find_for_revoking(services, request, r.reader);
    TC_THEN(own.status, keep_held(&own.streams, r.reader));
    TC_THEN(own.status,
            tc_stream_revoke_many(own.streams.items, own.streams.count, r.reader, NULL, NULL));
    TC_EACH (stream, &own.streams) {
        TC_THEN(own.status, tc_stream_each_grant(*stream, note_grant, &r));
    }
    tc_stream_set_free(&own.streams);
    TC_TRY(own.status);
    return tc_reply_done("",
                         r.strands_device ? "a device still has the old keys, so its frames are "
                                            "held until it is provisioned again"
                                          : "",
                         reply);
}
