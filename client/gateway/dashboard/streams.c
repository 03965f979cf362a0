#include "client/gateway/dashboard/streams.h"

#include "client/gateway/dashboard/members.h"
#include "client/gateway/dashboard/search.h"
#include "client/gateway/select/coverage.h"
#include "client/gateway/select/streams.h"

static const char *const accesses[] = {"owner", "writer", "reader", "relay"};

tc_status tc_dashboard_open(const tc_services *services, const tc_http_request *request,
                            tc_stream **stream, tc_range *extent)
{
    *stream = NULL;
    const char *name;
    TC_TRY(tc_parameter_text(request, "stream", &name));
    tc_stream_set streams = {0};
    tc_status status = tc_select_streams(services, name, &streams);
    if (status == TC_OK && streams.count > 0 &&
        strcmp(tc_stream_name(streams.items[0]), name) == 0) {
        *stream = tc_stream_retain(streams.items[0]);
    }
    tc_stream_set_free(&streams);
    /* The stream cache may not have noticed it yet, or may spell it otherwise. It refuses an
     * owner's id once that has a contact's name. */
    if ((status == TC_OK || status == TC_ERR_INVALID) && *stream == NULL) {
        status = services->pattern == NULL ? tc_stream_open(services->client, name, stream)
                                           : TC_FAIL(TC_ERR_NOT_FOUND, "no such stream: %s", name);
    }
    return TC_THEN(status, tc_stream_extent(*stream, &extent->from, &extent->to));
}

/* ---- The list ---- */

/* Shared streams come first, lest thousands of own ones hide them. */
static void put_list(const tc_services *services, const tc_stream_set *streams, tc_search *search,
                     tc_json *json)
{
    size_t matched = 0;
    tc_json_begin_object(json, NULL);
    tc_json_begin_array(json, "streams");
    for (int own = 0; own <= 1; own++) {
        size_t listed = 0;
        TC_EACH (stream, streams) {
            tc_access access = tc_stream_access(*stream);
            if ((access == TC_ACCESS_OWNER) == own &&
                tc_search_finds(search, tc_stream_name(*stream)) &&
                listed++ < TC_DASHBOARD_MAX_LISTED) {
                tc_json_begin_object(json, NULL);
                tc_json_text(json, "name", tc_stream_name(*stream));
                tc_json_text(json, "access", accesses[access]);
                tc_json_flag(json, "broken", tc_stream_check(*stream) != TC_OK);
                tc_json_end(json);
            }
        }
        matched += listed;
    }
    tc_json_end(json);
    tc_json_count(json, "matched", matched);
    tc_json_count(json, "total", streams->count);
    tc_json_text(json, "id", services->pattern == NULL ? services->id : NULL);
    tc_json_end(json);
}

tc_status tc_dashboard_streams(const tc_services *services, const tc_http_request *request,
                               tc_http_reply *reply)
{
    const char *words = tc_http_parameter(request, "search");
    tc_search search;
    tc_stream_set streams = {0};
    tc_status status = tc_search_begin(words != NULL ? words : "", &search);
    TC_THEN(status, tc_select_streams(services, "", &streams));
    if (status == TC_OK) {
        tc_json json;
        tc_json_open(&reply->body, &json);
        put_list(services, &streams, &search, &json);
        tc_json_close(&json);
    }
    tc_search_free(&search);
    tc_stream_set_free(&streams);
    return TC_THEN(status, tc_buf_status(&reply->body));
}

/* ---- One stream ---- */

static void put_columns(tc_stream *stream, tc_json *json)
{
    tc_json_begin_array(json, "columns");
    for (size_t i = 0; i < tc_stream_column_count(stream); i++) {
        const char *name = tc_stream_column_name(stream, i);
        tc_json_begin_object(json, NULL);
        tc_json_text(json, "name", name);
        tc_json_text(json, "unit", tc_stream_column_unit(stream, name));
        tc_json_flag(json, "readable", tc_select_may_read(stream, name));
        tc_json_end(json);
    }
    tc_json_end(json);
}

typedef struct {
    const char *id;
    tc_json *json;
} grant_list;

static void put_grant(void *context, const tc_permit *grant)
{
    static const char *const kinds[] = {"range", "resolution", "write", "relay"};
    const grant_list *list = context;
    tc_json_begin_object(list->json, NULL);
    tc_json_text(list->json, "reader",
                 strcmp(tc_permit_holder_id(grant), list->id) != 0 ? tc_permit_holder(grant)
                                                                   : NULL);
    tc_json_text(list->json, "kind", kinds[tc_permit_kind(grant)]);
    tc_json_text(list->json, "description", tc_permit_description(grant));
    tc_json_end(list->json);
}

static tc_status describe(const tc_services *services, tc_stream *stream, tc_json *json)
{
    tc_json_begin_object(json, NULL);
    tc_json_text(json, "name", tc_stream_name(stream));
    tc_json_text(json, "access", accesses[tc_stream_access(stream)]);
    tc_json_text(json, "zone", tc_zone_name(tc_stream_zone(stream)));
    put_columns(stream, json);
    if (services->pattern == NULL) { /* some may be private */
        tc_json_begin_array(json, "grants");
        TC_TRY(tc_stream_each_grant(stream, put_grant, &(grant_list){services->id, json}));
        tc_json_end(json);
    }
    tc_json_end(json);
    return tc_buf_status(json->out);
}

tc_status tc_dashboard_stream(const tc_services *services, const tc_http_request *request,
                              tc_http_reply *reply)
{
    tc_stream *stream;
    tc_range extent;
    tc_status status = tc_dashboard_open(services, request, &stream, &extent);
    tc_json json;
    tc_json_open(&reply->body, &json);
    TC_THEN(status, describe(services, stream, &json));
    tc_json_close(&json);
    tc_stream_close(stream);
    return status;
}
