/* page: serves the files that are compiled in. */
#include "client/gateway/dashboard/assets.h"
#include "client/gateway/dashboard/dashboard.h"

/* Without a Trusted Types policy the browser refuses to parse any string as HTML. */
static const char policy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

static const char *type_of(const char *name)
{
    static const char *const types[][2] = {{".html", "text/html; charset=utf-8"},
                                           {".js", "text/javascript; charset=utf-8"},
                                           {".css", "text/css; charset=utf-8"},
                                           {".svg", "image/svg+xml"}};
    const char *ending = strrchr(name, '.');
    for (size_t i = 0; ending != NULL && i < TC_COUNT(types); i++) {
        if (strcmp(ending, types[i][0]) == 0) {
            return types[i][1];
        }
    }
    return "text/plain; charset=utf-8";
}

tc_status tc_dashboard_page(const tc_services *services, const tc_http_request *request,
                            tc_http_reply *reply)
{
    (void)services;
    static const char folder[] = "/assets/";
    const char *path = tc_http_path(request);
    const char *name =
        strncmp(path, folder, strlen(folder)) == 0 ? path + strlen(folder) : "index.html";
    for (const tc_asset *asset = tc_assets; asset->name != NULL; asset++) {
        if (strcmp(asset->name, name) == 0) {
            reply->type = type_of(name);
            reply->policy = policy;
            tc_buf_put(&reply->body, asset->content);
            return tc_buf_status(&reply->body);
        }
    }
    return TC_FAIL(TC_ERR_NOT_FOUND, "the dashboard has no such file");
}
