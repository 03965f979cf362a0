#include "client/import/load.h"

#include "tests/support/check.h"

enum {
    STREAMS = 2,
    COLUMNS = 3,
    ROWS = 200
};

static tc_buf verdict;

static void note_warning(const char *message)
{
    tc_buf_printf(&verdict, "%s\n", message);
}

/* Stretches of rows have the same columns, of which some may be there twice. */
static void add_rows(tc_load *load, uint64_t seed)
{
    tc_row_cell cells[COLUMNS] = {0};
    tc_batched_row row = {0};
    int64_t gap_ns = INT64_C(1) << random_below(&seed, 36);
    bool distinct = random_below(&seed, 2) == 0;
    tc_status status = TC_OK;
    for (row.line = 1; row.line <= ROWS; row.line++, load->rows++) {
        if (row.line == 1 || random_below(&seed, 20) == 0) {
            row.place.stream = (uint32_t)random_below(&seed, STREAMS);
            row.cell_count = 1 + (uint32_t)random_below(&seed, COLUMNS);
            uint32_t first = (uint32_t)random_below(&seed, COLUMNS);
            for (uint32_t c = 0; c < COLUMNS; c++) {
                uint32_t step = distinct ? c : (uint32_t)random_below(&seed, COLUMNS);
                cells[c] = (tc_row_cell){(first + step) % COLUMNS, .value = tc_value_int(0)};
            }
        }
        row.place.time_ns += random_below(&seed, 15) == 0 ? 0 : gap_ns;
        TC_THEN(status, tc_staging_add(load->staging, &row, cells));
    }
    OK(status);
}

/* All that the check finds, as text for free(). The streams are new, so it needs no server. */
static char *check(size_t batch_bytes, tc_duplicates duplicates, uint64_t seed)
{
    tc_import_options options = {.duplicates = duplicates, .warn = note_warning};
    tc_target targets[STREAMS] = {{.looked_up = true}, {.looked_up = true}};
    tc_load load = {.options = &options,
                    .reading.parts = {&(tc_file_part){.label.name = "in"}, 1, 1},
                    .targets = {targets, STREAMS, STREAMS}};
    for (size_t i = 0, number; i < COLUMNS; i++) {
        OK(tc_map_add(&load.sink.columns, tc_bytes_at(&"abc"[i], 1), &number));
    }
    OK(tc_staging_new(batch_bytes, &load.staging));
    add_rows(&load, seed);
    note_warning(tc_load_check(&load) == TC_OK ? "good" : tc_last_error());
    TC_EACH (target, &load.targets) {
        tc_buf_printf(&verdict, "%d %u %s\n", target->has_points, target->first_line,
                      target->window != NULL ? target->window : "");
    }
    char *text;
    OK(tc_text_copy(tc_buf_view(&verdict), &text));
    tc_buf_free(&verdict);
    tc_staging_free(load.staging);
    tc_map_free(&load.sink.columns);
    free(load.is_left_out);
    TC_VEC_FREE(&load.used_columns);
    return text;
}

Test(check, finds_the_same_in_runs_as_row_by_row)
{
    for (uint64_t seed = 0; seed < 150; seed++) {
        tc_duplicates duplicates = TC_DUPLICATES_LAST + seed % 3;
        char *in_runs = check(1 << 20, duplicates, seed), *by_row = check(1, duplicates, seed);
        cr_assert_str_eq(in_runs, by_row);
        cr_assert_eq(strstr(in_runs, "good") == NULL, duplicates == TC_DUPLICATES_ERROR, "%s",
                     in_runs);
        free(in_runs);
        free(by_row);
    }
}
