/* status: the routes whose answers never change. */
#include "client/gateway/promql/promql.h"

static tc_status reply_with(const char *data, tc_http_reply *reply)
{
    tc_buf_printf(&reply->body, "{\"status\":\"success\",\"data\":%s}", data);
    return tc_buf_status(&reply->body);
}

/* Clients choose their features by the version, so it is that of the API. */
tc_status tc_promql_build_information(const tc_services *services, const tc_http_request *request,
                                      tc_http_reply *reply)
{
    (void)services, (void)request;
    return reply_with("{\"version\":\"3.5.0\",\"revision\":\"TimeCrypt\",\"branch\":\"\","
                      "\"buildUser\":\"\",\"buildDate\":\"\",\"goVersion\":\"\"}",
                      reply);
}

tc_status tc_promql_metadata(const tc_services *services, const tc_http_request *request,
                             tc_http_reply *reply)
{
    (void)services, (void)request;
    return reply_with("{}", reply);
}

tc_status tc_promql_exemplars(const tc_services *services, const tc_http_request *request,
                              tc_http_reply *reply)
{
    (void)services, (void)request;
    return reply_with("[]", reply);
}

tc_status tc_promql_rules(const tc_services *services, const tc_http_request *request,
                          tc_http_reply *reply)
{
    (void)services, (void)request;
    return reply_with("{\"groups\":[]}", reply);
}
