#include "client/formats/line_protocol.h"

#include "base/file.h"
#include "tests/support/check.h"

#include <inttypes.h>
#include <stdio.h>

#define PICK(seed, words) (words)[random_below(seed, TC_COUNT(words))]

typedef struct {
    tc_row_sink sink;
    tc_buf *shown;
} showing;

static tc_status show_row(tc_row_sink *sink, const tc_row *row)
{
    tc_buf *shown = ((showing *)sink)->shown;
    tc_buf_printf(shown, "%.*s %" PRId64 ".%" PRId64, TC_QUOTE(row->stream), row->time.local_s,
                  row->time.fraction_ns);
    for (const tc_row_cell *cell = row->cells; cell < row->cells + row->cell_count; cell++) {
        tc_buf_printf(shown, " [%s %d %" PRId64 "]", tc_map_text(&sink->columns, cell->column),
                      cell->value.type + 8 * cell->is_boolean,
                      cell->value.type == TC_TYPE_TEXT ? (int64_t)strlen(cell->value.as.text)
                                                       : cell->value.as.i);
    }
    tc_buf_u8(shown, '\n');
    return TC_OK;
}

/* Appends the rows, and then any error without its place. */
static bool show(const char *path, const tc_buf *text, tc_buf *shown)
{
    FILE *file = fopen(path, "w");
    TC_ASSERT(file != NULL && fwrite(text->data, 1, text->len, file) == text->len &&
              fclose(file) == 0);
    const char *skipped[] = {"ab"};
    tc_read_options options = {.stream = "s", .skipped_columns = {skipped, 1, 1}};
    showing to = {{.put = show_row}, shown};
    tc_input input;
    tc_status status = tc_input_open(path, NULL, &input);
    TC_THEN(status, tc_line_protocol_read(&input, &options, 7, &to.sink));
    if (status != TC_OK) {
        tc_buf_printf(shown, "%s", strchr(tc_last_error() + strlen(path), ' '));
    }
    tc_input_close(&input);
    tc_map_free(&to.sink.columns);
    tc_map_free(&to.sink.text_columns);
    return status == TC_OK;
}

/* Mostly with the keys of the line before. */
static void make_line(const char *keys[4], uint64_t *seed, tc_buf *line)
{
    static const char *const series[] = {"m", "m,h=1", "m,h=12", "m\\ x", "m,h=1\\ 2"};
    static const char *const names[] = {"a",       "ab",       "a\\=1",     "a\\,b",    "a\\b",
                                        "seven_7", "eight__8", "eight__89", "eight__80"};
    static const char *const values[] = {"1.25",
                                         "-3.5",
                                         "7",
                                         "-7i",
                                         "7u",
                                         "-0",
                                         "-0i",
                                         "-0.0",
                                         "1e3",
                                         "2.",
                                         ".5",
                                         "t",
                                         "\"x, y\"",
                                         "0.1234567890123456789",
                                         "9007199254740993i"};
    static const char *const stamps[] = {"", " 1700000000123456789", "  12 ", " -5", " 1.5"};
    static const char damage[] = " ,=\\i.1\t";
    line->len = 0;
    tc_buf_printf(line, "%s", PICK(seed, series));
    for (int64_t i = 0, count = 1 + random_below(seed, 4); i < count; i++) {
        keys[i] = keys[i] == NULL || random_below(seed, 4) == 0 ? PICK(seed, names) : keys[i];
        tc_buf_printf(line, "%c%s=%s", i == 0 ? ' ' : ',', keys[i], PICK(seed, values));
    }
    tc_buf_printf(line, "%s", PICK(seed, stamps));
    if (random_below(seed, 8) == 0 && memchr(line->data, '"', line->len) == NULL) {
        uint8_t wrong = (uint8_t)damage[random_below(seed, sizeof damage - 1)];
        line->data[random_below(seed, (int64_t)line->len)] = wrong;
    }
    tc_buf_u8(line, '\n');
}

/* A file's first line has nothing to remember, so it takes the general path. */
Test(line_protocol, a_line_reads_the_same_alone_as_after_others)
{
    char directory[SCRATCH_PATH_BYTES], path[SCRATCH_PATH_BYTES + 16];
    scratch_directory(directory);
    snprintf(path, sizeof path, "%s/in.lp", directory);
    uint64_t seed = 1;
    tc_buf line = {0}, all = {0}, alone = {0}, together = {0};
    for (size_t round = 0; round < 200; round++) {
        const char *keys[4] = {0};
        all.len = alone.len = together.len = 0;
        bool good = true;
        for (size_t i = 0; good && i < 40; i++) {
            make_line(keys, &seed, &line);
            tc_buf_put(&all, tc_buf_view(&line));
            good = show(path, &line, &alone);
            remove(path);
        }
        cr_assert_eq(show(path, &all, &together), good, "%s", tc_buf_text(&all));
        cr_assert_str_eq(tc_buf_text(&together), tc_buf_text(&alone));
    }
    tc_buf_free(&line);
    tc_buf_free(&all);
    tc_buf_free(&alone);
    tc_buf_free(&together);
}

static tc_status check_host(tc_row_sink *sink, const tc_row *row)
{
    (void)sink;
    char wanted[32];
    snprintf(wanted, sizeof wanted, "s.m,h=%" PRId64, row->cells[0].value.as.i);
    return tc_bytes_equal(row->stream, tc_bytes_text(wanted))
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "not %s", wanted);
}

Test(line_protocol, has_more_series_than_it_remembers)
{
    char directory[SCRATCH_PATH_BYTES], path[SCRATCH_PATH_BYTES + 16];
    scratch_directory(directory);
    snprintf(path, sizeof path, "%s/in.lp", directory);
    tc_buf text = {0};
    for (int i = 0; i < 150000; i++) {
        tc_buf_printf(&text, "m,h=%d v=%di 1\n", i % 140000, i % 140000);
    }
    OK(tc_file_write(path, tc_buf_view(&text), false));
    tc_input input;
    tc_row_sink sink = {.put = check_host};
    OK(tc_input_open(path, NULL, &input));
    OK(tc_line_protocol_read(&input, &(tc_read_options){.stream = "s"}, 0, &sink));
    cr_expect_eq(input.line, 150000);
    tc_input_close(&input);
    tc_map_free(&sink.columns);
    tc_buf_free(&text);
}
