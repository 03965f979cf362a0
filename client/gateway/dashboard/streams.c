#include "client/gateway/dashboard/streams.h"

#include "client/gateway/dashboard/members.h"

static const char *const accesses[] = {"owner", "writer", "reader", "relay"};

tc_status tc_dashboard_open(const tc_services *services, const tc_http_request *request,
                            tc_stream **stream, tc_range *extent)
{
    *stream = NULL;
    const char *name = tc_http_parameter(request, "stream");
    if (name == NULL || name[0] == '\0') {
        return TC_FAIL(TC_ERR_INVALID, "the parameter 'stream' is missing");
    }
    tc_stream_set streams = {0};
    tc_status status = tc_services_streams(services, name, &streams);
    if (status == TC_OK && streams.count > 0 &&
        strcmp(tc_stream_name(streams.items[0]), name) == 0) {
        *stream = tc_stream_retain(streams.items[0]);
    }
    tc_stream_set_free(&streams);
    /* The catalog may not have noticed it yet, or may spell it otherwise. */
    TC_THEN(status, *stream == NULL ? tc_stream_open(services->client, name, stream) : TC_OK);
    return TC_THEN(status, tc_stream_extent(*stream, &extent->from, &extent->to));
}

/* ---- The list ---- */

/* Whether the name has each of the words, which lie one after another with their NULs. */
static bool has_words(const char *name, const char *words, size_t len)
{
    for (const char *word = words; word < words + len; word += strlen(word) + 1) {
        if (strcasestr(name, word) == NULL) {
            return false;
        }
    }
    return true;
}

/* Shared streams come first, lest thousands of own ones hide them. */
static void put_list(const tc_stream_set *streams, const char *words, size_t len, tc_buf *out)
{
    size_t matched = 0;
    tc_buf_printf(out, "{\"streams\":[");
    for (int own = 0; own <= 1; own++) {
        size_t listed = 0;
        TC_EACH (stream, streams) {
            tc_access access = tc_stream_access(*stream);
            if ((access == TC_ACCESS_OWNER) == own &&
                has_words(tc_stream_name(*stream), words, len) &&
                listed++ < TC_DASHBOARD_MAX_LISTED) {
                tc_member_raw(NULL, "{", out);
                tc_member_text("name", tc_stream_name(*stream), out);
                tc_member_text("access", accesses[access], out);
                tc_member_flag("broken", tc_stream_check(*stream) != TC_OK, out);
                tc_buf_u8(out, '}');
            }
        }
        matched += listed;
    }
    tc_buf_printf(out, "],\"matched\":%zu,\"total\":%zu}", matched, streams->count);
}

tc_status tc_dashboard_streams(const tc_services *services, const tc_http_request *request,
                               tc_http_reply *reply)
{
    const char *search = tc_http_parameter(request, "search");
    char words[TC_DASHBOARD_MAX_SEARCH_BYTES + 1];
    size_t len = search != NULL ? strlen(search) : 0;
    if (len > TC_DASHBOARD_MAX_SEARCH_BYTES) {
        return TC_FAIL(TC_ERR_INVALID, "a search has at most %d bytes",
                       TC_DASHBOARD_MAX_SEARCH_BYTES);
    }
    for (size_t i = 0; i < len; i++) {
        words[i] = (char)(search[i] == ' ' ? '\0' : search[i]);
    }
    words[len] = '\0';
    tc_stream_set streams = {0};
    tc_status status = tc_services_streams(services, "", &streams);
    if (status == TC_OK) {
        put_list(&streams, words, len, &reply->body);
    }
    tc_stream_set_free(&streams);
    return TC_THEN(status, tc_buf_status(&reply->body));
}

/* ---- One stream ---- */

typedef struct {
    const char *name;
    bool readable;
} column;

static void check_column(void *context, const tc_permit *permit)
{
    column *checked = context;
    checked->readable = checked->readable || tc_permit_has_column(permit, checked->name);
}

static void put_columns(tc_stream *stream, tc_buf *out)
{
    tc_buf_printf(out, ",\"columns\":[");
    for (size_t i = 0; i < tc_stream_column_count(stream); i++) {
        column checked = {.name = tc_stream_column_name(stream, i)};
        tc_stream_each_permit(stream, check_column, &checked);
        tc_member_raw(NULL, "{", out);
        tc_member_text("name", checked.name, out);
        tc_member_flag("readable", checked.readable, out);
        tc_buf_u8(out, '}');
    }
    tc_buf_u8(out, ']');
}

typedef struct {
    const char *id;
    tc_buf *out;
} grant_list;

static void put_grant(void *context, const tc_permit *grant)
{
    static const char *const kinds[] = {"range", "resolution", "write", "relay"};
    const grant_list *list = context;
    tc_member_raw(NULL, "{", list->out);
    tc_member_text("reader",
                   strcmp(tc_permit_holder_id(grant), list->id) != 0 ? tc_permit_holder(grant)
                                                                     : NULL,
                   list->out);
    tc_member_text("kind", kinds[tc_permit_kind(grant)], list->out);
    tc_member_text("description", tc_permit_description(grant), list->out);
    tc_buf_u8(list->out, '}');
}

static tc_status describe(const tc_services *services, tc_stream *stream, tc_buf *out)
{
    tc_buf_u8(out, '{');
    tc_member_text("name", tc_stream_name(stream), out);
    tc_member_text("access", accesses[tc_stream_access(stream)], out);
    tc_member_text("zone", tc_zone_name(tc_stream_zone(stream)), out);
    put_columns(stream, out);
    tc_buf_printf(out, ",\"grants\":[");
    TC_TRY(tc_stream_each_grant(stream, put_grant, &(grant_list){services->id, out}));
    tc_buf_printf(out, "]}");
    return tc_buf_status(out);
}

tc_status tc_dashboard_stream(const tc_services *services, const tc_http_request *request,
                              tc_http_reply *reply)
{
    tc_stream *stream;
    tc_range extent;
    tc_status status = tc_dashboard_open(services, request, &stream, &extent);
    TC_THEN(status, describe(services, stream, &reply->body));
    tc_stream_close(stream);
    return status;
}
