#include "client/import/capacity.h"

#include "tests/support/service.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    STREAMS = 3, /* alone, in a table, and new */
    COLUMNS = 3,
    TIMES = 24,
    TIMES_A_WINDOW = 6,
    ROWS = 60
};

static const char *const names[STREAMS] = {"alone", "resident", "new"};
static const char *const columns[COLUMNS] = {"a", "b", "c"};

static void ignore_warning(const char *message)
{
    (void)message;
}

static void ignore_progress(const char *doing, double fraction)
{
    (void)doing, (void)fraction;
}

static int64_t time_at(int64_t number)
{
    return START + number * HOUR / TIMES_A_WINDOW;
}

/* How many points lie at each place. */
typedef struct {
    unsigned at[STREAMS][TIMES][COLUMNS];
} tally;

static void store_points(const person *owner, tc_stream **streams, uint64_t *seed, tally *stored)
{
    tc_writer *writer;
    OK(tc_writer_new(owner->client, &writer));
    for (size_t s = 0; s < STREAMS - 1; s++) {
        OK(create_streams(owner, names + s, 1, s == 1, streams + s));
        for (size_t i = 0; i < (size_t)TIMES * COLUMNS; i++) {
            tc_column *column;
            if (random_below(seed, 2) == 0) {
                stored->at[s][i / COLUMNS][i % COLUMNS] = 1;
                OK(tc_writer_column(writer, streams[s], columns[i % COLUMNS], &column));
                OK(tc_column_append(column, time_at((int64_t)(i / COLUMNS)), i % 5 ? 1 : NAN));
            }
        }
    }
    OK(tc_writer_flush(writer, 0));
    tc_writer_free(writer);
}

static void add_rows(tc_load *load, uint64_t *seed, tally *added)
{
    for (uint32_t line = 1; line <= ROWS; line++, load->rows++) {
        tc_row_cell cells[COLUMNS];
        int64_t time = random_below(seed, TIMES);
        tc_batched_row row = {{time_at(time), (uint32_t)random_below(seed, STREAMS)},
                              1 + (uint32_t)random_below(seed, COLUMNS),
                              .line = line};
        for (uint32_t i = 0; i < row.cell_count; i++) {
            cells[i] =
                (tc_row_cell){(uint32_t)random_below(seed, COLUMNS), .value = tc_value_int(1)};
            added->at[row.place.stream][time][cells[i].column]++;
        }
        OK(tc_staging_add(load->staging, &row, cells));
    }
}

/* Of the windows that the file touches. */
static uint64_t fullest_window(const tally *stored, const tally *added, bool keeps_all)
{
    uint64_t most = 0;
    for (size_t i = 0; i < STREAMS * TIMES / TIMES_A_WINDOW; i++) {
        size_t s = i % STREAMS, first = i / STREAMS * TIMES_A_WINDOW;
        uint64_t points = 0;
        bool touched = false;
        for (size_t k = 0; k < (size_t)TIMES_A_WINDOW * COLUMNS; k++) {
            size_t t = first + k / COLUMNS, c = k % COLUMNS;
            unsigned here = added->at[s][t][c];
            points += here == 0 ? stored->at[s][t][c] : keeps_all ? here : 1;
            touched |= here > 0;
        }
        most = touched ? TC_MAX(most, points) : most;
    }
    return most;
}

static tc_status check_limit(tc_load *load, tc_stream *const *streams, uint64_t limit)
{
    tc_capacity capacity = {.load = load, .limit = limit};
    tc_status status = tc_capacity_bound(&capacity, 0, STREAMS, streams);
    TC_THEN(status, tc_capacity_count(&capacity));
    tc_capacity_free(&capacity);
    return status;
}

Test(capacity, refuses_just_what_a_plain_count_finds_too_full)
{
    service server;
    person owner;
    tc_stream *streams[STREAMS] = {0};
    tally stored = {0};
    uint64_t seed = 1;
    service_start(&server);
    person_new(&server, &owner);
    store_points(&owner, streams, &seed, &stored);
    for (int round = 0; round < 12; round++) {
        tc_import_options options = {.duplicates =
                                         round % 2 ? TC_DUPLICATES_KEEP : TC_DUPLICATES_LAST,
                                     .window = "1h",
                                     .warn = ignore_warning,
                                     .progress = ignore_progress};
        tc_load load = {.client = owner.client, .options = &options};
        OK(TC_PUSH(&load.reading.parts, (tc_file_part){.label.name = "in"}));
        tally added = {0};
        OK(TC_PUSH(&load.zones, NULL));
        OK(tc_zone_load("UTC", &load.zones.items[0]));
        for (size_t i = 0; i < STREAMS; i++) {
            OK(tc_map_add(&load.streams, tc_bytes_text(names[i]), &(size_t){0}));
            OK(TC_PUSH(&load.targets, (tc_target){0}));
        }
        for (size_t i = 0; i < COLUMNS; i++) {
            OK(tc_map_add(&load.sink.columns, tc_bytes_text(columns[i]), &(size_t){0}));
        }
        OK(tc_staging_new(round % 3 ? 1 << 20 : 1, &load.staging));
        add_rows(&load, &seed, &added);
        OK(tc_load_check(&load));

        char words[64];
        uint64_t fullest = fullest_window(&stored, &added, round % 2);
        OK(check_limit(&load, streams, fullest));
        EXPECT_STATUS(TC_ERR_LIMIT, check_limit(&load, streams, fullest - 1));
        snprintf(words, sizeof words, "would hold %" PRIu64 " points", fullest);
        cr_assert_not_null(strstr(tc_last_error(), words), "%s", tc_last_error());
        tc_load_free(&load);
    }
    tc_streams_close(streams, STREAMS);
    person_free(&owner);
    service_stop(&server);
}
