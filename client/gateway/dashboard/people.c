/* people: lists and changes contacts and groups. */
#include "client/gateway/dashboard/dashboard.h"
#include "client/gateway/dashboard/members.h"

static void put_person(void *json, const char *name, const char *id)
{
    tc_json_begin_object(json, NULL);
    tc_json_text(json, "name", name);
    tc_json_text(json, "id", id);
    tc_json_end(json);
}

/* A visitor cannot ask for the members, so this keeps its three texts, each with its NUL. */
static void note_group(void *texts, const char *name, const char *id, const char *administrator,
                       size_t member_count)
{
    (void)member_count;
    tc_buf_printf(texts, "%s%c%s%c%s%c", name, 0, id, 0, administrator, 0);
}

static tc_status put_groups(const tc_services *services, tc_bytes texts, tc_json *json)
{
    tc_json_begin_array(json, "groups");
    for (size_t at = 0; at < texts.len;) {
        const char *name = (const char *)texts.data + at, *id = name + strlen(name) + 1,
                   *administrator = id + strlen(id) + 1;
        at += (size_t)(administrator - name) + strlen(administrator) + 1;
        tc_json_begin_object(json, NULL);
        tc_json_text(json, "name", name);
        tc_json_text(json, "id", id);
        tc_json_text(json, "administrator",
                     strcmp(administrator, services->id) != 0 ? administrator : NULL);
        tc_json_begin_array(json, "members");
        TC_TRY(tc_client_each_group_member(services->client, id, put_person, json));
        tc_json_end(json);
        tc_json_end(json);
    }
    tc_json_end(json);
    return TC_OK;
}

tc_status tc_dashboard_people(const tc_services *services, const tc_http_request *request,
                              tc_http_reply *reply)
{
    (void)request;
    tc_buf groups = {0};
    tc_json json;
    tc_json_open(&reply->body, &json);
    tc_json_begin_object(&json, NULL);
    tc_json_text(&json, "id", services->id);
    tc_json_begin_array(&json, "contacts");
    tc_status status = tc_client_each_contact(services->client, put_person, &json);
    tc_json_end(&json);
    TC_THEN(status, tc_client_each_group(services->client, note_group, &groups));
    TC_THEN(status, tc_buf_status(&groups));
    TC_THEN(status, put_groups(services, tc_buf_view(&groups), &json));
    tc_json_end(&json);
    tc_json_close(&json);
    tc_buf_free(&groups);
    return TC_THEN(status, tc_buf_status(&reply->body));
}

static tc_status reply_after_new_contacts(const tc_services *services, tc_http_reply *reply)
{
    return tc_reply_done(
        "",
        tc_client_back_up_contacts(services->client) == TC_OK
            ? ""
            : "the copy of your contacts on the server, for the loss of this home, is out of date",
        reply);
}

tc_status tc_dashboard_contact(const tc_services *services, const tc_http_request *request,
                               tc_http_reply *reply)
{
    const char *name, *id = NULL;
    TC_TRY(tc_parameter_text(request, "name", &name));
    TC_TRY(tc_http_parameter(request, "remove") == NULL ? tc_parameter_text(request, "id", &id)
                                                        : TC_OK);
    TC_TRY(tc_client_set_contact(services->client, name, id));
    return reply_after_new_contacts(services, reply);
}

tc_status tc_dashboard_group(const tc_services *services, const tc_http_request *request,
                             tc_http_reply *reply)
{
    const char *name, *added = tc_http_parameter(request, "add"),
                      *removed = tc_http_parameter(request, "remove");
    TC_TRY(tc_parameter_text(request, "name", &name));
    if (added == NULL && removed == NULL) {
        char id[TC_ID_BYTES];
        TC_TRY(tc_client_create_group(services->client, name, id));
        return reply_after_new_contacts(services, reply);
    }
    TC_TRY(added != NULL ? tc_client_add_group_member(services->client, name, added)
                         : tc_client_remove_group_member(services->client, name, removed));
    return tc_reply_done("", "", reply);
}
