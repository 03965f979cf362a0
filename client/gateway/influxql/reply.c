#include "client/gateway/influxql/reply.h"

#include "base/json.h"
#include "base/number.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    MAX_MESSAGES = 20
};

static void put(tc_buf *out, const char *text)
{
    tc_buf_put(out, tc_bytes_text(text));
}

void tc_ql_reply_series(tc_ql_reply *reply, const tc_series_name *series,
                        const char *const *columns, size_t column_count)
{
    tc_buf *out = &reply->heading;
    out->len = 0;
    put(out, "{");
    if (series->measurement != NULL) {
        put(out, "\"name\":");
        tc_json_put_text(series->measurement, out);
        put(out, ",");
    }
    for (size_t i = 0; i < series->tag_count; i++) {
        put(out, i == 0 ? "\"tags\":{" : "");
        tc_json_put_text(series->tags[i].key, out);
        put(out, ":");
        tc_json_put_text(series->tags[i].value, out);
        put(out, i + 1 == series->tag_count ? "}," : ",");
    }
    put(out, "\"columns\":[");
    for (size_t i = 0; i < column_count; i++) {
        put(out, i > 0 ? "," : "");
        tc_json_put_text(columns[i], out);
    }
    put(out, "],\"values\":[");
    reply->width = column_count;
    reply->heading_is_new = true;
}

static void open_result(const tc_ql_reply *reply)
{
    put(reply->out, reply->chunk_rows > 0 || reply->statement == 0 ? "{\"results\":[" : ",");
    tc_buf_printf(reply->out, "{\"statement_id\":%zu", reply->statement);
}

static void open_series(tc_ql_reply *reply)
{
    if (reply->has_series) {
        put(reply->out, reply->heading_is_new ? "]}" : "],\"partial\":true}");
        put(reply->out, reply->chunk_rows > 0 ? "],\"partial\":true}]}\n" : ",");
    }
    if (!reply->has_series || reply->chunk_rows > 0) {
        open_result(reply);
        put(reply->out, ",\"series\":[");
    }
    tc_buf_put(reply->out, tc_buf_view(&reply->heading));
    reply->has_series = true;
    reply->heading_is_new = false;
    reply->rows = 0;
}

static void put_time(const tc_ql_reply *reply, int64_t time_ns)
{
    if (reply->epoch_ns > 0) {
        tc_json_put_value(tc_value_int(time_ns / reply->epoch_ns), reply->out);
        return;
    }
    char text[TC_TEXT_BYTES];
    tc_time_format(reply->zone, time_ns, text);
    /* InfluxDB drops all of a fraction's last zeros. */
    char *point = strchr(text, '.');
    if (point != NULL) {
        char *offset = point + strspn(point, ".0123456789"), *end = offset;
        while (end[-1] == '0') {
            end--;
        }
        memmove(end, offset, strlen(offset) + 1);
    }
    tc_json_put_text(text, reply->out);
}

tc_status tc_ql_reply_row(tc_ql_reply *reply, const tc_ql_value *cells)
{
    if (reply->heading_is_new || reply->rows == reply->chunk_rows) {
        TC_TRY(tc_buf_status(&reply->heading));
        open_series(reply);
    }
    put(reply->out, reply->rows++ > 0 ? ",[" : "[");
    for (size_t i = 0; i < reply->width; i++) {
        put(reply->out, i > 0 ? "," : "");
        if (cells[i].kind == TC_QL_IS_TEXT) {
            tc_json_put_text(cells[i].text, reply->out);
        } else if (cells[i].kind == TC_QL_IS_TIME) {
            put_time(reply, cells[i].number.as.i);
        } else if (cells[i].kind == TC_QL_IS_TRUE) {
            put(reply->out, "true");
        } else {
            tc_json_put_value(cells[i].number, reply->out);
        }
    }
    put(reply->out, "]");
    if (reply->out->len > TC_QL_MAX_REPLY_BYTES) {
        return TC_FAIL(TC_ERR_LIMIT, "a reply has at most %zu MiB; use LIMIT or GROUP BY time()",
                       TC_QL_MAX_REPLY_BYTES >> 20);
    }
    return tc_buf_status(reply->out);
}

tc_status tc_ql_reply_warn(tc_ql_reply *reply, const char *format, ...)
{
    char text[TC_ERROR_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    bool fits = reply->messages.keys.count < MAX_MESSAGES ||
                tc_map_find(&reply->messages, tc_bytes_text(text)) != TC_MAP_MISSING;
    return tc_map_add(&reply->messages,
                      tc_bytes_text(fits ? text : "further warnings are not shown"), &(size_t){0});
}

void tc_ql_reply_end(tc_ql_reply *reply, const char *error)
{
    tc_buf *out = reply->out;
    if (error != NULL) {
        out->len = reply->start;
        open_result(reply);
        put(out, ",\"error\":");
        tc_json_put_text(error, out);
    } else if (reply->has_series) {
        put(out, "]}]");
    } else {
        open_result(reply);
    }
    for (size_t i = 0; error == NULL && i < reply->messages.keys.count; i++) {
        put(out, i == 0 ? ",\"messages\":[" : ",");
        put(out, "{\"level\":\"warning\",\"text\":");
        tc_json_put_text(tc_map_text(&reply->messages, i), out);
        put(out, i + 1 == reply->messages.keys.count ? "}]" : "}");
    }
    put(out, reply->chunk_rows > 0 ? "}]}\n" : "}");
    tc_map_free(&reply->messages);
    reply->messages = (tc_map){0};
    reply->has_series = false;
    reply->statement++;
    reply->start = out->len;
}

tc_status tc_ql_reply_finish(tc_ql_reply *reply)
{
    put(reply->out, reply->statement == 0 ? "{}\n" : reply->chunk_rows == 0 ? "]}\n" : "");
    tc_buf_free(&reply->heading);
    tc_map_free(&reply->messages);
    return tc_buf_status(reply->out);
}
