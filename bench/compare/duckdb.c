/* DuckDB, in the process of bench/duckdb_server.py, with a wide table for each workload in order of
 * host and time. It is a library, so the time is taken there, and none of it is the network's. */
#include <inttypes.h>
#include <string.h>

#include "bench/compare/http.h"
#include "bench/compare/system.h"
#include "bench/driver.h"

/* A reply is the seconds, and then the answer. */
static double post(tc_peer_http *http, const char *path, tc_answer *answer)
{
    double seconds, number;
    tc_peer_http_post(http, path);
    TC_ASSERT(http->reply.count >= sizeof seconds);
    memcpy(&seconds, http->reply.items, sizeof seconds);
    for (size_t at = sizeof seconds; answer != NULL && at + sizeof number <= http->reply.count;
         at += sizeof number) {
        memcpy(&number, http->reply.items + at, sizeof number);
        tc_driver_must(TC_PUSH(answer, number));
    }
    return seconds;
}

static double load(void *connection, const tc_workload *workload)
{
    tc_peer_http *http = connection;
    char path[128];
    snprintf(path, sizeof path, "/%s/%zu/%zu/%" PRId64 "/%" PRId64, workload->name, workload->hosts,
             workload->columns, tc_workload_time_ms(workload, 0), workload->step_ms);
    fwrite(workload->values, sizeof(double), workload->hosts * workload->columns * workload->rows,
           http->body);
    return post(http, path, NULL);
}

static double ask(void *connection, const tc_workload *workload, const tc_question *question,
                  tc_answer *answer)
{
    static const char *const selected[] = {[TC_ASKING_MEANS] = "avg(v00)",
                                           [TC_ASKING_MEDIAN] = "median(v00)",
                                           [TC_ASKING_POINTS] = "t, v00"};
    tc_peer_http *http = connection;
    fprintf(http->body, "SELECT %s", selected[question->asking]);
    for (size_t column = 1; column < workload->columns; column++) {
        fprintf(http->body, ", avg(v%02zu)", column);
    }
    fprintf(http->body, " FROM %s WHERE t >= %" PRId64 " AND t < %" PRId64 " %s", workload->name,
            question->from_ms, question->to_ms,
            question->days > 0 ? "GROUP BY t // 86400000 ORDER BY t // 86400000" : "");
    double seconds = post(http, "/", answer);
    for (size_t i = 0; question->asking == TC_ASKING_POINTS && i < answer->count; i += 2) {
        answer->items[i] /= 1000;
    }
    return seconds;
}

const tc_system tc_system_duckdb = {"duckdb", tc_peer_http_connect, load, ask};
