#include "client/gateway/influxql/show.h"

#include "base/number.h"
#include "client/gateway/influxql/databases.h"
#include "client/gateway/influxql/evaluate.h"
#include "client/gateway/influxql/times.h"
#include "client/gateway/select/streams.h"

/* A row, and the name of its series. None is NULL. */
typedef struct {
    const char *name, *first, *second;
} entry;

typedef TC_VEC(entry) entry_list;

static const struct {
    const char *columns[2];
} headings[] = {
    [TC_QL_SHOW_DATABASES] = {{"name"}},
    [TC_QL_SHOW_MEASUREMENTS] = {{"name"}},
    [TC_QL_SHOW_FIELD_KEYS] = {{"fieldKey", "fieldType"}},
    [TC_QL_SHOW_TAG_KEYS] = {{"tagKey"}},
    [TC_QL_SHOW_TAG_VALUES] = {{"key", "value"}},
    [TC_QL_SHOW_SERIES] = {{"key"}},
};

static int compare_entries(const void *one, const void *other)
{
    const entry *a = one, *b = other;
    int order = strcmp(a->name, b->name);
    order = order != 0 ? order : strcmp(a->first, b->first);
    return order != 0 ? order : strcmp(a->second, b->second);
}

/* LIMIT and OFFSET apply to each series. */
static tc_status write_entries(tc_ql_reply *reply, const tc_ql_statement *statement,
                               entry_list *entries)
{
    const char *const *columns = headings[statement->verb].columns;
    uint64_t index = 0;
    TC_SORT(entries, compare_entries);
    TC_EACH (at, entries) {
        if (at == entries->items || strcmp(at->name, at[-1].name) != 0) {
            tc_series_name name = {.measurement = at->name[0] != '\0' ? at->name : NULL};
            tc_ql_reply_series(reply, &name, columns, columns[1] != NULL ? 2 : 1);
            index = 0;
        } else if (compare_entries(at, at - 1) == 0) {
            continue;
        }
        const tc_ql_value cells[] = {tc_ql_text(at->first), tc_ql_text(at->second)};
        if (tc_ql_is_on_page(index++, statement->limit, statement->offset)) {
            TC_TRY(tc_ql_reply_row(reply, cells));
        }
    }
    return TC_OK;
}

static tc_status list_databases(tc_ql_request *request, entry_list *entries)
{
    tc_stream_set streams = {0};
    tc_status status = tc_select_streams(request->services, "", &streams);
    TC_EACH (stream, &streams) {
        const char *database = NULL;
        TC_THEN(status, tc_naming_database(tc_stream_name(*stream), &request->arena, &database));
        TC_THEN(status, TC_PUSH(entries, (entry){"databases", database, ""}));
    }
    tc_stream_set_free(&streams);
    const char **created = NULL;
    TC_THEN(status, request->services->pattern == NULL
                        ? tc_ql_databases_list(&request->arena, &created)
                        : TC_OK);
    for (; status == TC_OK && created != NULL && *created != NULL; created++) {
        status = TC_PUSH(entries, (entry){"databases", *created, ""});
    }
    return status;
}

static tc_status write_policy(tc_ql_reply *reply)
{
    static const char *const columns[] = {"name", "duration", "shardGroupDuration", "replicaN",
                                          "default"};
    const tc_ql_value cells[] = {tc_ql_text("autogen"),
                                 tc_ql_text("0s"),
                                 tc_ql_text("168h0m0s"),
                                 {.number = tc_value_int(1)},
                                 {.kind = TC_QL_IS_TRUE}};
    tc_ql_reply_series(reply, &(tc_series_name){0}, columns, TC_COUNT(columns));
    return tc_ql_reply_row(reply, cells);
}

static void put_escaped(tc_buf *out, const char *before, const char *text, const char *special)
{
    tc_buf_put(out, tc_bytes_text(before));
    for (; *text != '\0'; text++) {
        if (strchr(special, *text) != NULL) {
            tc_buf_u8(out, '\\');
        }
        tc_buf_u8(out, (uint8_t)*text);
    }
}

/* A key is written as in the line protocol. */
static tc_status list_key(tc_arena *arena, const tc_series_name *name, entry_list *entries)
{
    tc_buf text = {0};
    put_escaped(&text, "", name->measurement, ", ");
    for (size_t i = 0; i < name->tag_count; i++) {
        put_escaped(&text, ",", name->tags[i].key, ", =");
        put_escaped(&text, "=", name->tags[i].value, ", =");
    }
    tc_bytes key = tc_buf_view(&text);
    tc_status status = tc_buf_status(&text);
    TC_THEN(status, tc_arena_keep(arena, &key));
    TC_THEN(status, TC_PUSH(entries, (entry){"", (const char *)key.data, ""}));
    tc_buf_free(&text);
    return status;
}

static tc_status list_tags(tc_ql_request *request, const tc_ql_statement *statement,
                           const tc_series_name *name, entry_list *entries)
{
    for (size_t i = 0; i < name->tag_count; i++) {
        entry row = {name->measurement, name->tags[i].key,
                     statement->keys != NULL ? name->tags[i].value : ""};
        bool named = statement->keys == NULL;
        for (const tc_ql_expr *key = statement->keys; key != NULL && !named; key = key->next) {
            TC_TRY(tc_ql_matches(request, key, row.first, &named));
        }
        if (named != statement->excludes_keys) {
            TC_TRY(TC_PUSH(entries, row));
        }
    }
    return TC_OK;
}

static tc_status list_fields(const tc_ql_time_series *series, entry_list *entries)
{
    tc_stream *stream = series->stream;
    for (size_t i = tc_stream_column_count(stream); i-- > 0;) {
        const char *field = tc_stream_column_name(stream, i);
        if (tc_select_may_read(stream, field)) {
            TC_TRY(TC_PUSH(
                entries,
                (entry){series->name.measurement, field,
                        tc_stream_has_boolean_column(stream, field) ? "boolean" : "float"}));
        }
    }
    for (size_t i = tc_stream_text_column_count(stream);
         i-- > 0 && tc_select_may_read_text(stream);) {
        TC_TRY(TC_PUSH(entries, (entry){series->name.measurement,
                                        tc_stream_text_column_name(stream, i), "string"}));
    }
    return TC_OK;
}

static tc_status list_series(tc_ql_request *request, const tc_ql_statement *statement,
                             const tc_ql_time_series *series, entry_list *entries)
{
    TC_TRY(tc_budget_tick(&request->budget));
    TC_TRY(tc_ql_check_held(entries->count));
    switch (statement->verb) {
    case TC_QL_SHOW_MEASUREMENTS:
        return TC_PUSH(entries, (entry){"measurements", series->name.measurement, ""});
    case TC_QL_SHOW_FIELD_KEYS:
        return list_fields(series, entries);
    case TC_QL_SHOW_SERIES:
        return list_key(&request->arena, &series->name, entries);
    default:
        return list_tags(request, statement, &series->name, entries);
    }
}

/* Bounds on time are checked and then ignored. InfluxDB applies them only to whole shards. */
static tc_status apply_condition(tc_ql_request *request, tc_ql_statement *statement,
                                 tc_ql_sources *sources)
{
    tc_map only_fields = {0}, used = {0};
    tc_ql_clock clock = {request->now_ns, request->reply.zone};
    tc_status status = tc_ql_take_range(clock, &statement->condition, &(tc_range){0});
    for (size_t i = 0; i < sources->fields.keys.count; i++) {
        const char *key = tc_map_text(&sources->fields, i);
        if (status == TC_OK && !tc_ql_has_key(&sources->tags, key)) {
            status = tc_ql_add_key(&only_fields, key);
        }
    }
    TC_THEN(status, tc_ql_filter(request, &only_fields, &used, statement->condition, sources));
    if (status == TC_OK && used.keys.count > 0) {
        status = TC_FAIL(TC_ERR_INVALID, "SHOW takes conditions on tags, and %s is a field",
                         tc_map_text(&used, 0));
    }
    tc_map_free(&only_fields);
    tc_map_free(&used);
    return status;
}

tc_status tc_ql_show(tc_ql_request *request, tc_ql_statement *statement)
{
    tc_ql_sources sources = {0};
    entry_list entries = {0};
    tc_status status = statement->verb == TC_QL_SHOW_DATABASES
                           ? list_databases(request, &entries)
                           : tc_ql_sources_find(request, statement, &sources);
    /* As in InfluxDB. It lets Grafana's health check pass before the first write. */
    if (sources.lacks_database && statement->verb == TC_QL_SHOW_MEASUREMENTS) {
        status = TC_OK;
    }
    if (statement->verb == TC_QL_SHOW_POLICIES) {
        TC_THEN(status, write_policy(&request->reply));
    } else {
        TC_THEN(status, apply_condition(request, statement, &sources));
        TC_EACH (series, &sources.series) {
            TC_THEN(status, list_series(request, statement, series, &entries));
        }
        TC_THEN(status, write_entries(&request->reply, statement, &entries));
    }
    TC_VEC_FREE(&entries);
    tc_ql_sources_free(&sources);
    return status;
}
