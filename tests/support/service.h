/* service: a real server on loopback inside the test's process, and people who use it. */
#ifndef TC_TESTS_SUPPORT_SERVICE_H
#define TC_TESTS_SUPPORT_SERVICE_H

#include "client/sdk/session/stream.h"
#include "server/frontend/frontend.h"
#include "server/node/node.h"
#include "tests/support/check.h"
#include "tests/support/faulty_backend.h"

#define MINUTE (60 * TC_NS_PER_S)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

/* 2021-01-01T00:00:00Z */
#define START (INT64_C(1609459200) * TC_NS_PER_S)

typedef struct {
    char directory[SCRATCH_PATH_BYTES], address[64];
    tc_node node;
    faulty faulty;
    tc_frontend *frontend;
} service;

typedef struct {
    char home[SCRATCH_PATH_BYTES];
    tc_identity *identity;
    tc_client *client;
} person;

void service_start(service *server);
void service_restart(service *server);
void service_stop(service *server);

/* With a new identity; as another process with the same home; and with a copy of the identity in a
 * home that remembers nothing. */
void person_new(const service *server, person *who);
void person_twin(const service *server, const person *original, person *who);
void person_elsewhere(const service *server, const person *original, person *who);
void person_free(person *who);

tc_stream *create_stream(const person *who, const char *name, const char *window, const char *zone);
/* Finds or makes them, with windows of an hour in UTC. */
TC_MUST_CHECK tc_status create_streams(const person *who, const char *const *names, size_t count,
                                       bool in_table, tc_stream **streams);
tc_stream *open_stream(const person *who, const char *name);

/* `resolution` is NULL except for that kind. */
tc_grant *new_grant(tc_grant_kind kind, tc_range times, const char *resolution);

/* Points at from, from + step, ..., the i-th with the value first + i. */
typedef struct {
    const char *column;
    int64_t from_ns, step_ns, count, first;
} ramp;

TC_MUST_CHECK tc_status append_ramp(tc_writer *writer, tc_stream *stream, ramp points);

/* With a writer of its own, which it finishes or just flushes. */
TC_MUST_CHECK tc_status write_ramp(tc_stream *stream, ramp points, bool finish);

/* One statistic of one column over a range. */
TC_MUST_CHECK tc_status ask_stat(tc_stream *stream, const char *column, tc_stat stat,
                                 tc_range times, double *value);
double stat_of(tc_stream *stream, const char *column, tc_stat stat, tc_range times);

#define ALL_TIME ((tc_range){TC_TIME_MIN, TC_TIME_MAX})

#endif
