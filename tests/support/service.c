#include "tests/support/service.h"

#include "base/file.h"

#include <stdio.h>

/* Small, so that index nodes are evicted all the time. */
enum {
    CACHE_BYTES = 1 << 20
};

static void listen_on(service *server, const char *address)
{
    OK(tc_node_open(server->directory, CACHE_BYTES, &server->node));
    server->faulty.honest = &server->node.backend;
    OK(tc_frontend_start(address, &server->faulty.interface, &server->frontend));
}

void service_start(service *server)
{
    scratch_directory(server->directory);
    faulty_init(&server->faulty, NULL);
    listen_on(server, "127.0.0.1:0");
    snprintf(server->address, sizeof server->address, "%s", tc_frontend_address(server->frontend));
}

void service_stop(service *server)
{
    tc_frontend_stop(server->frontend);
    if (server->faulty.past != NULL) {
        server->faulty.past->close(server->faulty.past);
        server->faulty.past = NULL;
    }
    tc_node_close(&server->node);
}

void service_restart(service *server)
{
    service_stop(server);
    listen_on(server, server->address);
}

void person_new(const service *server, person *who)
{
    scratch_directory(who->home);
    OK(tc_identity_create(who->home, &who->identity));
    OK(tc_client_open(who->identity, server->address, &who->client));
}

static void load(const service *server, person *who)
{
    OK(tc_identity_load(who->home, &who->identity));
    OK(tc_client_open(who->identity, server->address, &who->client));
}

void person_twin(const service *server, const person *original, person *who)
{
    memcpy(who->home, original->home, sizeof who->home);
    load(server, who);
}

void person_elsewhere(const service *server, const person *original, person *who)
{
    tc_buf contents = {0}, path = {0};
    scratch_directory(who->home);
    tc_buf_printf(&path, "%s/identity", who->home);
    OK(tc_file_read(tc_identity_path(original->identity), 4096, &contents));
    OK(tc_file_write(tc_buf_text(&path), tc_buf_view(&contents), false));
    tc_buf_free(&contents);
    tc_buf_free(&path);
    load(server, who);
}

void person_free(person *who)
{
    tc_client_close(who->client);
    tc_identity_free(who->identity);
}

tc_stream *create_stream(const person *who, const char *name, const char *window, const char *zone)
{
    tc_stream_options *options;
    tc_stream *stream;
    OK(tc_stream_options_new(&options));
    OK(tc_stream_options_set_window(options, window));
    OK(tc_stream_options_set_zone(options, zone));
    OK(tc_stream_create(who->client, name, options, &stream));
    tc_stream_options_free(options);
    return stream;
}

tc_status create_streams(const person *who, const char *const *names, size_t count, bool in_table,
                         tc_stream **streams)
{
    tc_stream_options *options;
    TC_VEC(const tc_stream_options *) each = {0};
    TC_TRY(tc_stream_options_new(&options));
    tc_stream_options_set_in_table(options, in_table);
    tc_status status = TC_OK;
    for (size_t i = 0; i < count; i++) {
        TC_THEN(status, TC_PUSH(&each, options));
    }
    TC_THEN(status, tc_stream_create_many(who->client, names, each.items, count, streams));
    TC_VEC_FREE(&each);
    tc_stream_options_free(options);
    return status;
}

tc_stream *open_stream(const person *who, const char *name)
{
    tc_stream *stream;
    OK(tc_stream_open(who->client, name, &stream));
    return stream;
}

tc_status append_ramp(tc_writer *writer, tc_stream *stream, ramp points)
{
    tc_column *column;
    TC_TRY(tc_writer_column(writer, stream, points.column, &column));
    for (int64_t i = 0; i < points.count; i++) {
        TC_TRY(tc_column_append_int(column, points.from_ns + i * points.step_ns, points.first + i));
    }
    return TC_OK;
}

tc_status write_ramp(tc_stream *stream, ramp points, bool finish)
{
    tc_writer *writer;
    TC_TRY(tc_writer_new(stream->client, &writer));
    tc_status status = append_ramp(writer, stream, points);
    TC_THEN(status, finish ? tc_writer_finish(writer, 0) : tc_writer_flush(writer, 0));
    tc_writer_free(writer);
    return status;
}

tc_status ask_stat(tc_stream *stream, const char *column, tc_stat stat, tc_range times,
                   double *value)
{
    tc_query *query;
    tc_result *result = NULL;
    TC_TRY(tc_query_new(stream->client, &query));
    tc_status status = tc_query_add_stream(query, stream);
    TC_THEN(status, tc_query_add_column(query, column));
    TC_THEN(status, tc_query_add_stat(query, stat));
    TC_THEN(status, tc_query_set_range(query, times.from, times.to));
    TC_THEN(status, tc_query_run(query, &result));
    *value = status == TC_OK ? tc_result_double(result, 0, stat) : NAN;
    tc_result_free(result);
    tc_query_free(query);
    return status;
}

double stat_of(tc_stream *stream, const char *column, tc_stat stat, tc_range times)
{
    double value;
    OK(ask_stat(stream, column, stat, times, &value));
    return value;
}

tc_grant *new_grant(tc_grant_kind kind, tc_range times, const char *resolution)
{
    tc_grant *grant;
    OK(tc_grant_new(kind, &grant));
    OK(tc_grant_set_range(grant, times.from, times.to));
    OK(resolution != NULL ? tc_grant_set_resolution(grant, resolution) : TC_OK);
    return grant;
}
