/* reply: writes InfluxDB's JSON, a row at a time.
 *
 *   {"results":[{"statement_id":0,"series":[{"name","tags","columns","values"}],"messages"}]}
 *
 * A chunked reply is a line of that form for each series, or each so many rows of one. All but a
 * statement's last are marked "partial". */
#ifndef TC_CLIENT_GATEWAY_INFLUXQL_REPLY_H
#define TC_CLIENT_GATEWAY_INFLUXQL_REPLY_H

#include "base/json.h"
#include "base/map.h"
#include "client/gateway/core/naming.h"

#define TC_QL_MAX_REPLY_BYTES ((size_t)64 << 20)

/* Zeroed, it is null. */
typedef struct {
    enum {
        TC_QL_IS_NUMBER, /* which may be none */
        TC_QL_IS_TEXT,
        TC_QL_IS_TIME,
        TC_QL_IS_TRUE,
        TC_QL_IS_UNKNOWN /* it depends on points that have not been read */
    } kind;
    tc_value number;
    const char *text;
} tc_ql_value;

static inline tc_ql_value tc_ql_text(const char *text)
{
    return (tc_ql_value){TC_QL_IS_TEXT, .text = text};
}

static inline tc_ql_value tc_ql_value_of(tc_value value)
{
    return value.type == TC_TYPE_TEXT ? tc_ql_text(value.as.text) : (tc_ql_value){.number = value};
}

/* It must not move. */
typedef struct {
    /* For the caller to set. */
    int64_t time_unit_ns; /* the unit of times; 0 for RFC 3339 */
    uint64_t chunk_rows;  /* 0 for one document */
    const tc_zone *zone;  /* of the statement's times */
    /* For Grafana, which never shows messages: a series with a warning has that in its name, and
     * its tags' values are marked. A statement with a warning and no series has it as its error. */
    bool shows_warnings;

    tc_buf *out;
    tc_json document; /* of a reply that is not chunked */
    size_t statement;

    /* A statement's part is held back, since an error replaces it. */
    tc_buf part;
    tc_json json;
    bool has_series;
    tc_map messages;

    /* The announced series' heading, which each chunk repeats. The tags and columns are JSON. */
    tc_buf name, tags, columns;
    bool has_name, heading_is_new;
    size_t width;
    uint64_t rows; /* since the heading was written */
} tc_ql_reply;

void tc_ql_reply_init(tc_buf *out, tc_ql_reply *reply);

/* Announces a series, which appears with its first row. `series->measurement` may be NULL. */
void tc_ql_reply_series(tc_ql_reply *reply, const tc_series_name *series,
                        const char *const *columns, size_t column_count);
TC_MUST_CHECK tc_status tc_ql_reply_row(tc_ql_reply *reply, const tc_ql_value *cells);

/* Adds a warning to the statement, unless it has the same one. */
TC_MUST_CHECK tc_status tc_ql_reply_warn(tc_ql_reply *reply, const char *format, ...) TC_PRINTF(2);

/* Ends a statement. An `error` replaces all that it has written. */
void tc_ql_reply_end(tc_ql_reply *reply, const char *error);

/* Ends the reply, and frees all but its output. */
TC_MUST_CHECK tc_status tc_ql_reply_finish(tc_ql_reply *reply);

#endif
