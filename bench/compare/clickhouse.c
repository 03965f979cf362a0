/* ClickHouse, with a wide MergeTree table for each workload, ordered by host and time. Times are
 * 32-bit seconds where that is enough, and otherwise milliseconds. */
#include <inttypes.h>
#include <string.h>

#include "bench/compare/http.h"
#include "bench/compare/system.h"
#include "bench/driver.h"

#define BLOCK_ROWS (1 << 20)

static int64_t unit_ms(const tc_workload *workload)
{
    return workload->step_ms % 1000 == 0 ? 1000 : 1;
}

static const char *time_type(const tc_workload *workload)
{
    return unit_ms(workload) == 1 ? "UInt64" : "UInt32";
}

static void put_varint(size_t number, FILE *out)
{
    for (; number >= 128; number >>= 7) {
        fputc((int)(number & 127) | 128, out);
    }
    fputc((int)number, out);
}

static void put_heading(const char *name, const char *type, FILE *out)
{
    fprintf(out, "%c%s%c%s", (int)strlen(name), name, (int)strlen(type), type);
}

/* A block of the Native format: two counts, and then each column's name, type and array. */
static void put_block(const tc_workload *workload, size_t host, size_t first, FILE *out)
{
    size_t rows = TC_MIN((size_t)BLOCK_ROWS, workload->rows - first);
    put_varint(workload->columns + 1 + (workload->hosts > 1), out);
    put_varint(rows, out);
    if (workload->hosts > 1) {
        put_heading("host", "UInt8", out);
        for (size_t row = 0; row < rows; row++) {
            fputc_unlocked((int)host, out);
        }
    }
    put_heading("t", time_type(workload), out);
    for (size_t row = first; row < first + rows; row++) {
        uint64_t time = htole64((uint64_t)(tc_workload_time_ms(workload, row) / unit_ms(workload)));
        fwrite_unlocked(&time, unit_ms(workload) == 1 ? 8 : 4, 1, out);
    }
    for (size_t column = 0; column < workload->columns; column++) {
        char name[32];
        snprintf(name, sizeof name, "v%02zu", column);
        put_heading(name, "Float64", out);
        fwrite(tc_workload_column(workload, host, column) + first, sizeof(double), rows, out);
    }
}

static double load(void *connection, const tc_workload *workload)
{
    tc_peer_http *http = connection;
    fprintf(http->body, "CREATE TABLE %s (%st %s", workload->name,
            workload->hosts > 1 ? "host UInt8, " : "", time_type(workload));
    for (size_t column = 0; column < workload->columns; column++) {
        fprintf(http->body, ", v%02zu Float64", column);
    }
    fprintf(http->body, ") ENGINE = MergeTree ORDER BY %s SETTINGS old_parts_lifetime = 0",
            workload->hosts > 1 ? "(host, t)" : "t");
    tc_peer_http_post(http, "/");

    for (size_t host = 0; host < workload->hosts; host++) {
        for (size_t first = 0; first < workload->rows; first += BLOCK_ROWS) {
            put_block(workload, host, first, http->body);
        }
    }
    char path[64];
    snprintf(path, sizeof path, "/?query=INSERT+INTO+%s+FORMAT+Native", workload->name);
    return tc_peer_http_post(http, path);
}

static void read_rows(const tc_peer_http *http, bool has_times, tc_answer *answer)
{
    size_t row_bytes = sizeof(double) + (has_times ? sizeof(uint32_t) : 0);
    for (size_t at = 0; at + row_bytes <= http->reply.count; at += row_bytes) {
        uint32_t time;
        double value;
        memcpy(&time, http->reply.items + at, sizeof time);
        memcpy(&value, http->reply.items + at + row_bytes - sizeof value, sizeof value);
        tc_driver_must(has_times ? TC_PUSH(answer, time) : TC_OK);
        tc_driver_must(TC_PUSH(answer, value));
    }
}

static double ask(void *connection, const tc_workload *workload, const tc_question *question,
                  tc_answer *answer)
{
    static const char *const selected[] = {[TC_ASKING_MEANS] = "avg(v00)",
                                           [TC_ASKING_MEDIAN] = "medianExact(v00)",
                                           [TC_ASKING_POINTS] = "t, v00"};
    tc_peer_http *http = connection;
    fprintf(http->body, "SELECT %s", selected[question->asking]);
    for (size_t column = 1; column < workload->columns; column++) {
        fprintf(http->body, ", avg(v%02zu)", column);
    }
    fprintf(http->body, " FROM %s WHERE t >= %" PRId64 " AND t < %" PRId64 " %s FORMAT RowBinary",
            workload->name, question->from_ms / unit_ms(workload),
            question->to_ms / unit_ms(workload),
            question->days > 0 ? "GROUP BY toUInt16(intDiv(t, 86400)) AS day ORDER BY day" : "");
    double seconds = tc_peer_http_post(http, "/");
    read_rows(http, question->asking == TC_ASKING_POINTS, answer);
    return seconds;
}

const tc_system tc_system_clickhouse = {"clickhouse", tc_peer_http_connect, load, ask};

/* ---- The same with an hourly rollup, for means ---- */

static void put_each_column(const tc_workload *workload, const char *before, const char *after,
                            FILE *out)
{
    for (size_t column = 0; column < workload->columns; column++) {
        fprintf(out, ", %s%02zu%s", before, column, after);
    }
}

/* From the table, which must be loaded. It holds what a materialized view would, once merged. */
static double load_rollup(void *connection, const tc_workload *workload)
{
    tc_peer_http *http = connection;
    const char *key = workload->hosts > 1 ? "host, hour" : "hour";
    TC_ASSERT(unit_ms(workload) == 1000);
    fprintf(http->body,
            "CREATE TABLE %s_hourly ENGINE = MergeTree ORDER BY (%s) "
            "AS SELECT %stoUInt32(intDiv(t, 3600) * 3600) AS hour, count() AS n",
            workload->name, key, workload->hosts > 1 ? "host, " : "");
    for (size_t column = 0; column < workload->columns; column++) {
        fprintf(http->body, ", sum(v%02zu) AS s%02zu", column, column);
    }
    fprintf(http->body, " FROM %s GROUP BY %s", workload->name, key);
    return tc_peer_http_post(http, "/");
}

/* Whole hours come from the rollup, and any rest from the points. */
static double ask_rollup(void *connection, const tc_workload *workload, const tc_question *question,
                         tc_answer *answer)
{
    tc_peer_http *http = connection;
    int64_t from_s = question->from_ms / 1000, to_s = question->to_ms / 1000;
    int64_t first_s = (from_s + 3599) / 3600 * 3600, end_s = to_s / 3600 * 3600;
    if (question->asking != TC_ASKING_MEANS || first_s >= end_s) {
        return ask(connection, workload, question, answer);
    }
    for (size_t column = 0; column < workload->columns; column++) {
        fprintf(http->body, "%s sum(s%02zu) / sum(n)", column == 0 ? "SELECT" : ",", column);
    }
    fprintf(http->body, " FROM (SELECT hour, n");
    put_each_column(workload, "s", "", http->body);
    fprintf(http->body, " FROM %s_hourly WHERE hour >= %" PRId64 " AND hour < %" PRId64,
            workload->name, first_s, end_s);
    if (from_s < first_s || end_s < to_s) {
        fprintf(http->body, " UNION ALL SELECT toUInt32(0), count()");
        put_each_column(workload, "sum(v", ")", http->body);
        fprintf(http->body,
                " FROM %s WHERE (t >= %" PRId64 " AND t < %" PRId64 ") OR (t >= %" PRId64
                " AND t < %" PRId64 ")",
                workload->name, from_s, first_s, end_s, to_s);
    }
    fprintf(http->body, ") %s FORMAT RowBinary",
            question->days > 0 ? "GROUP BY toUInt16(intDiv(hour, 86400)) AS day ORDER BY day" : "");
    double seconds = tc_peer_http_post(http, "/");
    read_rows(http, false, answer);
    return seconds;
}

const tc_system tc_system_rollup = {"rollup", tc_peer_http_connect, load_rollup, ask_rollup};
