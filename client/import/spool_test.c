#include "client/import/spool.h"

#include "base/number.h"
#include "tests/support/check.h"

enum {
    ROWS = 2000,
    MOST_CELLS = 20
};

static int compare_rows(const void *left, const void *right)
{
    const tc_spool_row *a = left, *b = right;
    return a->stream != b->stream     ? TC_COMPARE(a->stream, b->stream)
           : a->time_ns != b->time_ns ? TC_COMPARE(a->time_ns, b->time_ns)
                                      : TC_COMPARE(a->line, b->line);
}

static void check_reading(tc_spool *spool, const tc_spool_row *wanted, size_t count)
{
    tc_spool_row row;
    const tc_row_cell *cells;
    OK(tc_spool_rewind(spool));
    for (size_t i = 0; i < count; i++) {
        OK(tc_spool_next(spool, &row, &cells));
        cr_assert(cells != NULL && memcmp(&row, &wanted[i], sizeof row) == 0, "row %zu", i);
        bool intact = true;
        for (uint32_t c = 0; cells != NULL && c < row.cell_count; c++) {
            intact &= cells[c].column == c && cells[c].value.type == TC_TYPE_INT &&
                      cells[c].value.as.i == row.line + c;
        }
        cr_assert(intact, "row %zu", i);
    }
    OK(tc_spool_next(spool, &row, &cells));
    cr_assert_eq(cells == NULL, count == ROWS);
}

Test(spool, sorts_stably_with_any_batch_size_and_reads_again)
{
    static const size_t batches[] = {100, 4096, 1 << 24};
    static tc_spool_row rows[ROWS];
    uint64_t seed = 1;
    for (size_t b = 0; b < TC_COUNT(batches); b++) {
        tc_spool *spool;
        OK(tc_spool_new(batches[b], &spool));
        for (uint32_t line = 0; line < ROWS; line++) {
            tc_row_cell cells[MOST_CELLS];
            for (uint32_t c = 0; c < MOST_CELLS; c++) {
                cells[c] = (tc_row_cell){c, tc_value_int(line + c)};
            }
            int64_t time_ns = (random_below(&seed, 40) - 20) * (INT64_MAX / 20);
            rows[line] = (tc_spool_row){time_ns, (uint32_t)random_below(&seed, 3),
                                        1 + line % MOST_CELLS, line, ~line};
            OK(tc_spool_add(spool, &rows[line], cells));
        }
        qsort(rows, ROWS, sizeof *rows, compare_rows);
        check_reading(spool, rows, ROWS);
        check_reading(spool, rows, ROWS / 3);
        check_reading(spool, rows, ROWS);
        tc_spool_free(spool);
    }
}
