/* reply: writes InfluxDB's JSON, a row at a time.
 *
 *   {"results":[{"statement_id":0,"series":[{"name","tags","columns","values"}],"messages"}]}
 *
 * A chunked reply is a line of that form for each series, or each so many rows of one. All but a
 * statement's last are marked "partial". */
#ifndef TC_CLIENT_GATEWAY_INFLUXQL_REPLY_H
#define TC_CLIENT_GATEWAY_INFLUXQL_REPLY_H

#include "base/map.h"
#include "client/gateway/naming.h"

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

/* Zero all but the first three members. */
typedef struct {
    tc_buf *out;
    int64_t epoch_ns;    /* the unit of times; 0 for RFC 3339 */
    uint64_t chunk_rows; /* 0 for one document */

    const tc_zone *zone; /* of the statement's times */
    size_t statement, start, width;
    tc_buf heading;
    bool has_series, heading_is_new;
    uint64_t rows; /* since the heading was written */
    tc_map messages;
} tc_ql_reply;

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
