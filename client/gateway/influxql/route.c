#include "client/gateway/influxql/route.h"

#include "base/clock.h"
#include "base/number.h"
#include "client/gateway/core/precision.h"
#include "client/gateway/influxql/databases.h"
#include "client/gateway/influxql/select.h"
#include "client/gateway/influxql/show.h"

#include <jansson.h>

enum {
    BAD_REQUEST = 400,
    DEFAULT_CHUNK_ROWS = 10000,
    MAX_PARAMETERS = 1024
};

static const char *parameter(const tc_http_request *http, const char *name)
{
    const char *text = tc_http_parameter(http, name);
    return text != NULL ? text : "";
}

static tc_status read_options(const tc_http_request *http, tc_ql_reply *reply)
{

    const char *agent = tc_http_header(http, "User-Agent");
    reply->shows_warnings = agent != NULL && strncmp(agent, "Grafana", strlen("Grafana")) == 0;
    tc_value size;
    if (strcmp(parameter(http, "chunked"), "true") == 0) {
        bool has_size = tc_number_parse(tc_bytes_text(parameter(http, "chunk_size")), '.', &size) &&
                        size.type == TC_TYPE_INT && size.as.i > 0;
        reply->chunk_rows = has_size ? (uint64_t)size.as.i : DEFAULT_CHUNK_ROWS;
    }
    const char *epoch = parameter(http, "epoch");
    reply->time_unit_ns = tc_precision_ns(epoch);
    return reply->time_unit_ns > 0 || epoch[0] == '\0' || strcmp(epoch, "rfc3339") == 0
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "epoch is one of ns, u, ms, s, m and h");
}

static tc_status add_binding(const char *name, const json_t *value, tc_arena *arena,
                             tc_ql_expr **bindings)
{
    if (!json_is_string(value) && !json_is_number(value) && !json_is_boolean(value)) {
        return TC_FAIL(TC_ERR_INVALID, "%.80s is not a string, a number or a boolean", name);
    }
    tc_bytes key = tc_bytes_text(name);
    tc_bytes text = tc_bytes_text(json_is_string(value) ? json_string_value(value) : "");
    tc_ql_expr *binding;
    TC_TRY(tc_arena_keep(arena, &key));
    TC_TRY(tc_arena_keep(arena, &text));
    TC_TRY(TC_ARENA_NEW(arena, binding, 1));
    *binding =
        (tc_ql_expr){json_is_string(value) ? TC_QL_STRING : TC_QL_NUMBER, (const char *)text.data,
                     .alias = (const char *)key.data, .next = *bindings};
    binding->number = json_is_real(value)      ? tc_value_double(json_real_value(value))
                      : json_is_integer(value) ? tc_value_int(json_integer_value(value))
                                               : tc_value_int(json_is_true(value));
    *bindings = binding;
    return TC_OK;
}

static tc_status read_bindings(const char *text, tc_arena *arena, tc_ql_expr **bindings)
{
    if (text[0] == '\0') {
        return TC_OK;
    }
    if (strlen(text) > TC_QL_MAX_QUERY_BYTES) {
        return TC_FAIL(TC_ERR_LIMIT, "params has at most %d bytes", TC_QL_MAX_QUERY_BYTES);
    }
    json_error_t error;
    json_t *object = json_loads(text, JSON_DECODE_ANY, &error), *value;
    const char *name;
    tc_status status = TC_OK;
    if (object == NULL) {
        status = TC_FAIL(TC_ERR_INVALID, "%s", error.text);
    } else if ((!json_is_object(object) && !json_is_null(object)) ||
               json_object_size(object) > MAX_PARAMETERS) {
        status = TC_FAIL(TC_ERR_INVALID, "expected an object of at most %d", MAX_PARAMETERS);
    }
    json_object_foreach(object, name, value)
    {
        TC_THEN(status, add_binding(name, value, arena, bindings));
    }
    json_decref(object);
    return status == TC_OK ? TC_OK
                           : TC_FAIL(status, "error parsing query parameters: %s", tc_last_error());
}

static tc_status check_statements(tc_ql_request *request, const tc_ql_statement *statement);

static tc_status compile_regexes(tc_ql_request *request, const tc_ql_expr *expr)
{
    for (; expr != NULL; expr = expr->next) {
        if (expr->kind == TC_QL_REGEX) {
            TC_TRY(tc_pattern_new(tc_bytes_text(expr->text), false,
                                  &request->regexes[expr->slot].pattern));
        }
        TC_TRY(check_statements(request, expr->statement));
        TC_TRY(compile_regexes(request, expr->left));
        TC_TRY(compile_regexes(request, expr->right));
    }
    return TC_OK;
}

/* A statement and its subqueries have one zone, which any of them may name. */
static tc_status find_zone(const tc_ql_statement *statement, const char **name)
{
    if (statement->zone != NULL && *name != NULL && strcmp(statement->zone, *name) != 0) {
        return TC_FAIL(TC_ERR_INVALID, "a subquery in another zone is not supported");
    }
    *name = *name != NULL ? *name : statement->zone;
    for (const tc_ql_expr *source = statement->sources; source != NULL; source = source->next) {
        TC_TRY(source->statement != NULL ? find_zone(source->statement, name) : TC_OK);
    }
    return TC_OK;
}

static tc_status load_zone(const tc_ql_statement *statement, tc_zone **zone)
{
    const char *name = NULL;
    TC_TRY(find_zone(statement, &name));
    return tc_zone_load(name != NULL ? name : "UTC", zone);
}

/* As in InfluxDB, a bad regex or zone fails the whole request. */
static tc_status check_statements(tc_ql_request *request, const tc_ql_statement *statement)
{
    for (; statement != NULL; statement = statement->next) {
        const tc_ql_expr *lists[] = {statement->fields, statement->sources, statement->dimensions,
                                     statement->keys, statement->condition};
        for (size_t i = 0; i < TC_COUNT(lists); i++) {
            TC_TRY(compile_regexes(request, lists[i]));
        }
        tc_zone *zone;
        TC_TRY(load_zone(statement, &zone));
        tc_zone_free(zone);
    }
    return TC_OK;
}

static tc_status read_request(const tc_http_request *http, tc_arena *arena, tc_ql_request *request,
                              tc_ql_statement **statements)
{
    const char *query = parameter(http, "q");
    tc_ql_expr *bindings = NULL;
    if (query[strspn(query, " \t\r\n")] == '\0') {
        return TC_FAIL(TC_ERR_INVALID, "missing required parameter \"q\"");
    }
    TC_TRY(read_options(http, &request->reply));
    TC_TRY(read_bindings(parameter(http, "params"), arena, &bindings));
    tc_status status = tc_ql_parse(tc_bytes_text(query), bindings, arena, statements);
    TC_THEN(status, check_statements(request, *statements));
    return status == TC_OK ? TC_OK : TC_FAIL(status, "error parsing query: %s", tc_last_error());
}

static tc_status run_statement(tc_ql_request *request, tc_ql_statement *statement)
{
    /* A database is just the start of its streams' names. */
    if (statement->verb == TC_QL_CREATE_DATABASE) {
        return request->services->pattern == NULL ? tc_ql_databases_add(statement->database)
                                                  : TC_OK;
    }
    tc_zone *zone;
    TC_TRY(load_zone(statement, &zone));
    request->reply.zone = zone;
    tc_status status = statement->verb == TC_QL_SELECT ? tc_ql_select(request, statement)
                                                       : tc_ql_show(request, statement);
    tc_zone_free(zone);
    tc_arena_free(&request->arena);
    tc_map_free(&request->texts);
    request->inner_values = 0;
    for (size_t i = 0; i < TC_QL_MAX_REGEXES; i++) {
        request->regexes[i].last_text = NULL;
    }
    return status;
}

/* A statement's own fault goes into its result. Any other fails the request. */
static tc_status run_statements(tc_ql_request *request, tc_ql_statement *statement)
{
    for (bool failed = false; statement != NULL; statement = statement->next) {
        tc_status status =
            failed ? TC_FAIL(TC_ERR_INVALID, "not executed") : run_statement(request, statement);
        failed = status != TC_OK;
        if (failed && status != TC_ERR_INVALID && status != TC_ERR_LIMIT &&
            status != TC_ERR_DENIED && status != TC_ERR_INCOMPLETE && status != TC_ERR_NOT_FOUND) {
            return status;
        }
        tc_ql_reply_end(&request->reply, failed ? tc_last_error() : NULL);
    }
    return TC_OK;
}

tc_status tc_influxql_query(const tc_services *services, const tc_http_request *request,
                            tc_http_reply *reply)
{
    tc_ql_request run = {services, tc_http_parameter(request, "db"), tc_clock_now_ns(),
                         .budget = tc_budget_begin()};
    tc_ql_reply_init(&reply->body, &run.reply);
    tc_arena syntax = {0};
    tc_ql_statement *statements = NULL;
    tc_status status = read_request(request, &syntax, &run, &statements);
    if (status == TC_ERR_INVALID || status == TC_ERR_LIMIT) {
        reply->code = BAD_REQUEST;
    }
    for (const tc_ql_statement *each = statements; status == TC_OK && each != NULL;
         each = each->next) {
        status = each->verb != TC_QL_CREATE_DATABASE ? tc_services_check_reading(services) : TC_OK;
    }
    TC_THEN(status, run_statements(&run, statements));
    tc_status finished = tc_ql_reply_finish(&run.reply);
    for (size_t i = 0; i < TC_QL_MAX_REGEXES; i++) {
        tc_pattern_free(run.regexes[i].pattern);
    }
    tc_arena_free(&syntax);
    if (TC_THEN(status, finished) != TC_OK) {
        reply->body.len = 0;
    }
    return status;
}
