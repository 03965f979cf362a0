#include "client/formats/csv.h"

#include "base/file.h"
#include "tests/support/check.h"

#include <stdio.h>

/* Shows each record as LINE[cell][cell]... */
static tc_status split(const char *contents, char separator, tc_buf *shown)
{
    char directory[SCRATCH_PATH_BYTES], path[SCRATCH_PATH_BYTES + 16];
    scratch_directory(directory);
    snprintf(path, sizeof path, "%s/in.csv", directory);
    OK(tc_file_write(path, tc_bytes_text(contents), false));
    tc_input input;
    OK(tc_input_open(path, NULL, &input));
    tc_csv csv = {.input = &input, .separator = separator};
    tc_status status;
    shown->len = 0;
    while ((status = tc_csv_next(&csv)) == TC_OK && csv.cells.count > 0) {
        tc_buf_printf(shown, "%d", (int)csv.line);
        TC_EACH (cell, &csv.cells) {
            tc_buf_printf(shown, "[%.*s]", TC_QUOTE(*cell));
        }
    }
    tc_csv_free(&csv);
    tc_input_close(&input);
    return status;
}

Test(csv, splits_records_and_numbers_their_lines)
{
    static const struct {
        const char *contents;
        char separator;
        const char *shown;
    } cases[] = {
        {"", ',', ""},
        {"\xef\xbb\xbfx, y ,\r\n\r\n,,\n1,2,3", ',', "1[x][y][]4[1][2][3]"},
        {"\"a,b\",\"say \"\"hi\"\"\",\"\"\n", ',', "1[a,b][say \"hi\"][]"},
        {"\"two\nlines\";1,5\nx;5\" disk\n", ';', "1[two\nlines][1,5]3[x][5\" disk]"},
        {"a\t\tb\n", '\t', "1[a][][b]"},
        {"a,\"x\ny\"\r\rb,\"z\rw\"\rc\r", ',', "1[a][x\ny]4[b][z\rw]6[c]"},
        {"a\r\r\nb\r\nc\rd,e\nf\n", ',', "1[a]2[b]3[c\rd][e]4[f]"},
        {"h\n1\r2\r3\r4\r5\r6\r7\n", ',', "1[h]2[1]3[2]4[3]5[4]6[5]7[6]8[7]"},
    };
    tc_buf shown = {0};
    for (size_t i = 0; i < TC_COUNT(cases); i++) {
        OK(split(cases[i].contents, cases[i].separator, &shown));
        cr_expect_str_eq(tc_buf_text(&shown), cases[i].shown);
    }
    tc_buf_free(&shown);
}

Test(csv, a_broken_quote_is_refused_with_its_line)
{
    static const char *const cases[] = {"a\n\"open\nb\n", "a\n\"closed\"x\n"};
    tc_buf shown = {0};
    for (size_t i = 0; i < TC_COUNT(cases); i++) {
        EXPECT_STATUS(TC_ERR_INVALID, split(cases[i], ',', &shown));
        cr_expect_not_null(strstr(tc_last_error(), "in.csv:2: "), "%s", tc_last_error());
    }
    tc_buf_free(&shown);
}

Test(csv, output_is_quoted_and_never_a_formula)
{
    static const char *const cases[][2] = {{"plain", "plain"},
                                           {"a,\"b\"", "\"a,\"\"b\"\"\""},
                                           {"=1+1", "'=1+1"},
                                           {"'@x", "''@x"},
                                           {"'tis", "'tis"}};
    for (size_t i = 0; i < TC_COUNT(cases); i++) {
        tc_buf out = {0};
        tc_csv_put_text(cases[i][0], &out);
        cr_expect_str_eq(tc_buf_text(&out), cases[i][1]);
        cr_expect(cases[i][1][0] == '"' ||
                  tc_bytes_equal(tc_csv_plain_name(tc_buf_view(&out)), tc_bytes_text(cases[i][0])));
        tc_buf_free(&out);
    }
}

Test(csv, finds_the_separator_after_cells_of_any_length)
{
    static const char letters[] = "+-x\xac\xff"; /* close to a comma in their bits */
    uint64_t seed = 1;
    tc_buf contents = {0}, wanted = {0}, shown = {0};
    for (int line = 1; line <= 1000; line++) {
        tc_buf_printf(&contents, "a");
        tc_buf_printf(&wanted, "%d[a", line);
        for (int64_t left = random_below(&seed, 60); left > 0; left--) {
            bool ends = random_below(&seed, 10) == 0;
            tc_bytes letter = tc_bytes_at(letters + random_below(&seed, sizeof letters - 1), 1);
            tc_buf_put(&contents, ends ? tc_bytes_text(",") : letter);
            tc_buf_put(&wanted, ends ? tc_bytes_text("][") : letter);
        }
        tc_buf_u8(&contents, '\n');
        tc_buf_u8(&wanted, ']');
    }
    OK(split(tc_buf_text(&contents), ',', &shown));
    cr_expect(tc_bytes_equal(tc_buf_view(&shown), tc_buf_view(&wanted)));
    tc_buf_free(&contents);
    tc_buf_free(&wanted);
    tc_buf_free(&shown);
}
