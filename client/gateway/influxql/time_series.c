#include "client/gateway/influxql/time_series.h"
#include "client/gateway/influxql/databases.h"

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

tc_status tc_ql_sorted_keys(const tc_map *map, tc_arena *arena, const char ***keys)
{
    TC_TRY(TC_ARENA_NEW(arena, *keys, map->keys.count + 1));
    for (size_t i = 0; i < map->keys.count; i++) {
        tc_bytes key = map->keys.items[i];
        TC_TRY(tc_arena_keep(arena, &key));
        (*keys)[i] = (const char *)key.data;
    }
    qsort((void *)*keys, map->keys.count, sizeof **keys, compare_texts);
    return TC_OK;
}

static bool is_given(const char *text)
{
    return text != NULL && text[0] != '\0';
}

static const char *database_of(const tc_ql_request *request, const tc_ql_statement *statement,
                               const tc_ql_expr *source)
{
    return source != NULL && is_given(source->database) ? source->database
           : is_given(statement->database)              ? statement->database
           : is_given(request->database)                ? request->database
                                                        : "";
}

static tc_status is_named(tc_ql_request *request, const tc_ql_statement *statement,
                          const char *database, const char *measurement, bool *named)
{
    *named = statement->sources == NULL;
    for (const tc_ql_expr *source = statement->sources; source != NULL && !*named;
         source = source->next) {
        if (source->kind != TC_QL_SUBQUERY &&
            strcmp(database_of(request, statement, source), database) == 0) {
            TC_TRY(tc_ql_matches(request, source, measurement, named));
        }
    }
    return tc_budget_tick(&request->budget);
}

static tc_status add_series(tc_ql_sources *sources, tc_ql_time_series series)
{
    if (sources->series.count == TC_QL_MAX_SERIES) {
        return TC_FAIL(TC_ERR_LIMIT, "a statement's measurements have at most %d series",
                       TC_QL_MAX_SERIES);
    }
    TC_TRY(TC_PUSH(&sources->series, series));
    tc_stream_retain(series.stream);
    for (size_t i = 0; i < series.name.tag_count; i++) {
        TC_TRY(tc_ql_add_key(&sources->tags, series.name.tags[i].key));
    }
    for (size_t i = tc_stream_column_count(series.stream); i-- > 0;) {
        const char *field = tc_stream_column_name(series.stream, i);
        if (!tc_ql_has_key(&sources->readable, field) || !tc_ql_has_key(&sources->numeric, field)) {
            TC_TRY(tc_ql_add_key(&sources->fields, field));
            TC_TRY(tc_ql_add_key(&sources->numeric, field));
            if (tc_select_may_read(series.stream, field)) {
                TC_TRY(tc_ql_add_key(&sources->readable, field));
            }
        }
    }
    for (size_t i = tc_stream_text_column_count(series.stream); i-- > 0;) {
        const char *field = tc_stream_text_column_name(series.stream, i);
        TC_TRY(tc_ql_add_key(&sources->fields, field));
        TC_TRY(tc_select_may_read_text(series.stream) ? tc_ql_add_key(&sources->readable, field)
                                                      : TC_OK);
    }
    return TC_OK;
}

static tc_status add_database(tc_ql_request *request, const tc_ql_statement *statement,
                              const char *database, tc_ql_sources *sources)
{
    tc_buf stem = {0};
    tc_stream_set streams = {0};
    bool exists = false;
    tc_status status = is_given(database) ? tc_naming_stem(database, &stem)
                                          : TC_FAIL(TC_ERR_INVALID, "database name required");
    TC_THEN(status, tc_select_streams(request->services, tc_buf_text(&stem), &streams));
    TC_EACH (stream, &streams) {
        tc_ql_time_series series = {.stream = *stream};
        bool named = false;
        TC_THEN(status, tc_naming_split(tc_buf_text(&stem), tc_stream_name(*stream),
                                        &request->arena, &series.name));
        if (status == TC_OK && series.name.measurement != NULL) {
            exists = true;
            status = is_named(request, statement, database, series.name.measurement, &named);
            if (status == TC_OK && named) {
                status = add_series(sources, series);
            }
        }
    }
    tc_stream_set_free(&streams);
    tc_buf_free(&stem);
    sources->lacks_database = status == TC_OK && !exists && !tc_ql_databases_have(database);
    return sources->lacks_database ? TC_FAIL(TC_ERR_INVALID, "database not found: %s", database)
                                   : status;
}

tc_status tc_ql_sources_find(tc_ql_request *request, const tc_ql_statement *statement,
                             tc_ql_sources *sources)
{
    tc_map databases = {0};
    tc_status status = statement->sources == NULL
                           ? tc_ql_add_key(&databases, database_of(request, statement, NULL))
                           : TC_OK;
    for (const tc_ql_expr *source = statement->sources; source != NULL; source = source->next) {
        TC_THEN(status, source->kind != TC_QL_SUBQUERY
                            ? tc_ql_add_key(&databases, database_of(request, statement, source))
                            : TC_OK);
        if (is_given(source->policy) && strcmp(source->policy, "autogen") != 0) {
            status = TC_FAIL(TC_ERR_INVALID, "retention policy not found: %s", source->policy);
        }
    }
    for (size_t i = 0; i < databases.keys.count; i++) {
        TC_THEN(status, add_database(request, statement, tc_map_text(&databases, i), sources));
    }
    tc_map_free(&databases);
    return status;
}

bool tc_ql_series_has(const tc_ql_time_series *series, const char *field)
{
    for (size_t i = 0; series->rows != NULL && i < series->rows->column_count; i++) {
        if (strcmp(series->rows->columns[i], field) == 0) {
            return true;
        }
    }
    return series->stream != NULL && (tc_stream_has_column(series->stream, field) ||
                                      tc_stream_has_text_column(series->stream, field));
}

void tc_ql_series_free(const tc_ql_time_series *series)
{
    tc_stream_close(series->stream);
    if (series->rows != NULL) {
        TC_VEC_FREE(&series->rows->times_ns);
        TC_VEC_FREE(&series->rows->values);
    }
}

void tc_ql_sources_free(tc_ql_sources *sources)
{
    TC_EACH (series, &sources->series) {
        tc_ql_series_free(series);
    }
    TC_VEC_FREE(&sources->series);
    tc_map_free(&sources->fields);
    tc_map_free(&sources->tags);
    tc_map_free(&sources->readable);
    tc_map_free(&sources->numeric);
}
