#include "client/gateway/influxql/reply.h"

#include "base/json.h"
#include "base/number.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    MAX_MESSAGES = 20
};

void tc_ql_reply_init(tc_buf *out, tc_ql_reply *reply)
{
    *reply = (tc_ql_reply){.out = out};
}

/* Each starts with its measurement. NULL if there is none. */
static const char *warning_about(const tc_ql_reply *reply, const char *measurement)
{
    for (size_t i = 0, len = strlen(measurement); i < reply->messages.keys.count; i++) {
        const char *text = tc_map_text(&reply->messages, i);
        if ((strncmp(text, measurement, len) == 0 && text[len] == ':') || i == MAX_MESSAGES) {
            return i < MAX_MESSAGES ? text : "";
        }
    }
    return NULL;
}

void tc_ql_reply_series(tc_ql_reply *reply, const tc_series_name *series,
                        const char *const *columns, size_t column_count)
{
    tc_json json;
    reply->name.len = reply->tags.len = reply->columns.len = 0;
    reply->has_name = series->measurement != NULL;
    const char *warning =
        reply->shows_warnings && reply->has_name ? warning_about(reply, series->measurement) : NULL;
    tc_buf_put(&reply->name, tc_bytes_text(reply->has_name ? series->measurement : ""));
    if (warning != NULL) {
        tc_buf_printf(&reply->name, " (incomplete%s)",
                      warning[0] != '\0' ? warning + strlen(series->measurement) : "");
    }
    if (series->tag_count > 0) {
        tc_json_open(&reply->tags, &json);
        tc_json_begin_object(&json, NULL);
        for (size_t i = 0; i < series->tag_count; i++) {
            tc_buf value = {0};
            tc_buf_put(&value, tc_bytes_text(series->tags[i].value));
            tc_buf_put(&value, tc_bytes_text(warning != NULL ? " (incomplete)" : ""));
            tc_json_text(&json, series->tags[i].key, tc_buf_text(&value));
            reply->tags.failed |= value.failed;
            tc_buf_free(&value);
        }
        tc_json_end(&json);
        tc_json_close(&json);
    }
    tc_json_open(&reply->columns, &json);
    tc_json_begin_array(&json, NULL);
    for (size_t i = 0; i < column_count; i++) {
        tc_json_text(&json, NULL, columns[i]);
    }
    tc_json_end(&json);
    tc_json_close(&json);
    reply->part.failed |= reply->name.failed || reply->tags.failed || reply->columns.failed;
    reply->width = column_count;
    reply->heading_is_new = true;
}

static void begin_document(tc_buf *out, tc_json *json)
{
    tc_json_open(out, json);
    tc_json_begin_object(json, NULL);
    tc_json_begin_array(json, "results");
}

static void end_document(tc_json *json)
{
    tc_json_end(json);
    tc_json_end(json);
    tc_buf_u8(json->out, '\n');
    tc_json_close(json);
}

/* In a chunked reply, each result is a document of its own. */
static void begin_result(tc_ql_reply *reply)
{
    if (reply->chunk_rows > 0) {
        begin_document(&reply->part, &reply->json);
    } else {
        tc_json_open(&reply->part, &reply->json);
    }
    tc_json_begin_object(&reply->json, NULL);
    tc_json_count(&reply->json, "statement_id", reply->statement);
}

static void end_result(tc_ql_reply *reply)
{
    tc_json_end(&reply->json);
    if (reply->chunk_rows > 0) {
        end_document(&reply->json);
    }
    tc_json_close(&reply->json);
}

static void end_series(tc_json *json, bool goes_on)
{
    tc_json_end(json);
    if (goes_on) {
        tc_json_flag(json, "partial", true);
    }
    tc_json_end(json);
}

static void begin_series(tc_ql_reply *reply)
{
    tc_json *json = &reply->json;
    if (reply->has_series) {
        end_series(json, !reply->heading_is_new);
    }
    if (reply->has_series && reply->chunk_rows > 0) {
        tc_json_end(json);
        tc_json_flag(json, "partial", true);
        end_result(reply);
    }
    if (!reply->has_series || reply->chunk_rows > 0) {
        begin_result(reply);
        tc_json_begin_array(json, "series");
    }
    tc_json_begin_object(json, NULL);
    if (reply->has_name) {
        tc_json_text(json, "name", tc_buf_text(&reply->name));
    }
    if (reply->tags.len > 0) {
        tc_json_raw(json, "tags", tc_buf_view(&reply->tags));
    }
    tc_json_raw(json, "columns", tc_buf_view(&reply->columns));
    tc_json_begin_array(json, "values");
    reply->has_series = true;
    reply->heading_is_new = false;
    reply->rows = 0;
}

static void put_time(tc_ql_reply *reply, int64_t time_ns)
{
    if (reply->time_unit_ns > 0) {
        tc_json_value(&reply->json, NULL, tc_value_int(time_ns / reply->time_unit_ns));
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
    tc_json_text(&reply->json, NULL, text);
}

tc_status tc_ql_reply_row(tc_ql_reply *reply, const tc_ql_value *cells)
{
    tc_json *json = &reply->json;
    if (reply->heading_is_new || reply->rows == reply->chunk_rows) {
        begin_series(reply);
    }
    reply->rows++;
    tc_json_begin_array(json, NULL);
    for (size_t i = 0; i < reply->width; i++) {
        if (cells[i].kind == TC_QL_IS_TEXT) {
            tc_json_text(json, NULL, cells[i].text);
        } else if (cells[i].kind == TC_QL_IS_TIME) {
            put_time(reply, cells[i].number.as.i);
        } else if (cells[i].kind == TC_QL_IS_TRUE) {
            tc_json_flag(json, NULL, true);
        } else {
            tc_json_value(json, NULL, cells[i].number);
        }
    }
    tc_json_end(json);
    if (reply->out->len + reply->part.len > TC_QL_MAX_REPLY_BYTES) {
        return TC_FAIL(TC_ERR_LIMIT, "a reply has at most %zu MiB; use LIMIT or GROUP BY time()",
                       TC_QL_MAX_REPLY_BYTES >> 20);
    }
    return tc_buf_status(&reply->part);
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

static void put_messages(tc_ql_reply *reply)
{
    tc_json *json = &reply->json;
    tc_json_begin_array(json, "messages");
    for (size_t i = 0; i < reply->messages.keys.count; i++) {
        tc_json_begin_object(json, NULL);
        tc_json_text(json, "level", "warning");
        tc_json_text(json, "text", tc_map_text(&reply->messages, i));
        tc_json_end(json);
    }
    tc_json_end(json);
}

static void add_part(tc_ql_reply *reply)
{
    if (reply->chunk_rows > 0) {
        tc_buf_put(reply->out, tc_buf_view(&reply->part));
    } else {
        if (reply->statement == 0) {
            begin_document(reply->out, &reply->document);
        }
        tc_json_raw(&reply->document, NULL, tc_buf_view(&reply->part));
    }
    reply->out->failed |= reply->part.failed;
    tc_buf_free(&reply->part);
}

void tc_ql_reply_end(tc_ql_reply *reply, const char *error)
{
    if (error == NULL && reply->shows_warnings && !reply->has_series &&
        reply->messages.keys.count > 0) {
        error = tc_map_text(&reply->messages, 0);
    }
    if (error != NULL) {
        tc_json_close(&reply->json);
        tc_buf_free(&reply->part);
        begin_result(reply);
        tc_json_text(&reply->json, "error", error);
    } else if (reply->has_series) {
        end_series(&reply->json, false);
        tc_json_end(&reply->json);
    } else {
        begin_result(reply);
    }
    if (error == NULL && reply->messages.keys.count > 0) {
        put_messages(reply);
    }
    end_result(reply);
    add_part(reply);
    tc_map_free(&reply->messages);
    reply->has_series = false;
    reply->statement++;
}

tc_status tc_ql_reply_finish(tc_ql_reply *reply)
{
    if (reply->statement == 0) {
        tc_buf_printf(reply->out, "{}\n");
    } else if (reply->chunk_rows == 0) {
        end_document(&reply->document);
    }
    tc_json_close(&reply->json);
    tc_buf *held[] = {&reply->part, &reply->name, &reply->tags, &reply->columns};
    for (size_t i = 0; i < TC_COUNT(held); i++) {
        tc_buf_free(held[i]);
    }
    tc_map_free(&reply->messages);
    return tc_buf_status(reply->out);
}
