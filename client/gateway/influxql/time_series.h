/* time_series: the streams that a statement's FROM names, seen as InfluxDB's series. */
#ifndef TC_CLIENT_GATEWAY_INFLUXQL_TIME_SERIES_H
#define TC_CLIENT_GATEWAY_INFLUXQL_TIME_SERIES_H

#include "client/gateway/influxql/request.h"
#include "client/gateway/select/coverage.h"
#include "client/gateway/select/streams.h"

/* One series of a subquery's result. */
typedef struct {
    const char *const *columns; /* after the time */
    size_t column_count;
    int64_t
        from_ns; /* of the range that it was asked for; its first row may be of an earlier bucket */
    TC_VEC(int64_t) times_ns; /* in the statement's order */
    TC_VEC(tc_value) values;  /* row by row */
} tc_ql_inner_rows;

/* It has a stream or inner rows. */
typedef struct {
    tc_stream *stream;
    tc_ql_inner_rows *rows;
    tc_series_name name;
    size_t number;    /* of inner rows, from 1 in the order in which they were made */
    bool is_filtered; /* the condition holds for only some of its points */
} tc_ql_time_series;

/* Zeroed, it is empty. */
typedef struct {
    TC_VEC(tc_ql_time_series) series;
    tc_map fields, tags; /* the keys that any of them had, before a condition was applied */
    tc_map readable;     /* those of the fields that some grant covers */
    tc_map numeric;      /* those of the fields that have numbers, and not only text */
    bool lacks_database;
} tc_ql_sources;

/* A statement without sources has the whole database. A database without streams is an error,
 * which also sets `lacks_database`. */
TC_MUST_CHECK tc_status tc_ql_sources_find(tc_ql_request *request, const tc_ql_statement *statement,
                                           tc_ql_sources *sources);
void tc_ql_sources_free(tc_ql_sources *sources);
void tc_ql_series_free(const tc_ql_time_series *series);

bool tc_ql_series_has(const tc_ql_time_series *series, const char *field);

static inline bool tc_ql_has_key(const tc_map *map, const char *key)
{
    return tc_map_find(map, tc_bytes_text(key)) != TC_MAP_MISSING;
}

static inline TC_MUST_CHECK tc_status tc_ql_add_key(tc_map *map, const char *key)
{
    return tc_map_add(map, tc_bytes_text(key), &(size_t){0});
}

/* The keys in order, in an array that lives in the arena. */
TC_MUST_CHECK tc_status tc_ql_sorted_keys(const tc_map *map, tc_arena *arena, const char ***keys);

#endif
