/* Stores a day of synthetic readings, and prints verified means for each six hours. */
#include <timecrypt.h>

#include <stdio.h>
#include <stdlib.h>

static void check(tc_status status)
{
    if (status != TC_OK) {
        fprintf(stderr, "%s\n", tc_last_error());
        exit(EXIT_FAILURE);
    }
}

int main(void)
{
    const int64_t midnight_ns = INT64_C(1735689600000000000), minute_ns = INT64_C(60000000000);
    tc_identity *identity;
    tc_client *client;
    tc_stream *stream;
    check(tc_identity_load(NULL, &identity));
    check(tc_client_open(identity, NULL, &client));
    check(tc_stream_create(client, "example", NULL, &stream));

    tc_writer *writer;
    tc_column *bpm;
    check(tc_writer_new(client, &writer));
    check(tc_writer_column(writer, stream, "bpm", &bpm));
    for (int minute = 0; minute < 24 * 60; minute++) {
        check(tc_column_append(bpm, midnight_ns + minute * minute_ns, 60 + minute / 72.0));
    }
    check(tc_writer_flush(writer, 0)); /* now durable */

    tc_query *query;
    tc_result *result;
    check(tc_query_new(client, &query));
    check(tc_query_add_stream(query, stream));
    check(tc_query_set_every(query, "6h"));
    check(tc_query_run(query, &result));
    for (size_t row = 0; row < tc_result_row_count(result); row++) {
        char start[TC_TEXT_BYTES];
        tc_time_format(tc_result_zone(result, row), tc_result_start(result, row), start);
        printf("%s %.2f\n", start, tc_result_double(result, row, TC_STAT_MEAN));
    }

    tc_result_free(result);
    tc_query_free(query);
    tc_writer_free(writer);
    tc_stream_close(stream);
    tc_client_close(client);
    tc_identity_free(identity);
    return EXIT_SUCCESS;
}
