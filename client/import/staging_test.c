#include "client/import/staging.h"

#include "tests/support/check.h"

enum {
    MOST_CELLS = 20
};

typedef enum {
    SHUFFLED,
    RISING,
    FALLING,
    INTERLEAVED,
    SAWTOOTH,
    ORDERS
} order;

static int compare_rows(const void *left, const void *right)
{
    const tc_batched_row *a = left, *b = right;
    return tc_row_comes_before(a->place, b->place)   ? -1
           : tc_row_comes_before(b->place, a->place) ? 1
                                                     : TC_COMPARE(a->line, b->line);
}

static tc_row_place place_of(order kind, int64_t line, uint64_t *seed)
{
    switch (kind) {
    case RISING:
        return (tc_row_place){line / 2, (uint32_t)(line / 30000)};
    case FALLING:
        return (tc_row_place){-line, 2};
    case INTERLEAVED:
        return (tc_row_place){line / 7, (uint32_t)(line % 5)};
    case SAWTOOTH:
        return (tc_row_place){line % 700, 0};
    default:
        return (tc_row_place){(random_below(seed, 40) - 20) * (INT64_MAX / 20),
                              (uint32_t)random_below(seed, 3)};
    }
}

/* The row's hash chooses its columns and types. */
static tc_row_cell cell_of(const tc_batched_row *row, uint32_t at)
{
    tc_type type = row->text_hash >> at & 1 ? TC_TYPE_INT : TC_TYPE_DOUBLE;
    return (tc_row_cell){at + (row->text_hash >> 31),
                         .value = tc_value_from_bits(type, (int64_t)row->line * 100 + at)};
}

static bool is_row(const tc_row_block *block, size_t at, const tc_batched_row *wanted)
{
    const tc_packed_row *row = tc_row_block_at(block, at);
    bool same = block->head->stream == wanted->place.stream &&
                row->time_ns == wanted->place.time_ns &&
                block->head->cell_count == wanted->cell_count && row->line == wanted->line &&
                row->text_hash == wanted->text_hash;
    for (uint32_t c = 0; same && c < wanted->cell_count; c++) {
        tc_row_cell cell = cell_of(wanted, c);
        tc_value value = tc_row_block_value(block, at, c);
        same = tc_row_block_column(block, c) == cell.column && value.type == cell.value.type &&
               value.as.i == cell.value.as.i;
    }
    return same;
}

static void check_reading(tc_staging *staging, const tc_batched_row *wanted, size_t count,
                          size_t stop)
{
    OK(tc_staging_rewind(staging));
    tc_row_block block = {.count = 1};
    size_t done = 0;
    bool good = true;
    while (good && block.count > 0 && done < stop) {
        good = tc_staging_next(staging, &block) == TC_OK;
        for (size_t i = 0; good && i < block.count; i++, done++) {
            good = done < count && is_row(&block, i, &wanted[done]);
        }
    }
    cr_assert(good && (done == count || done >= stop), "row %zu", done);
}

static void check_order(order kind, size_t batch_bytes, uint32_t count, int64_t shape_rows,
                        uint64_t *seed)
{
    tc_staging *staging;
    tc_batched_row *rows, row = {.cell_count = 1};
    OK(tc_staging_new(batch_bytes, &staging));
    OK(TC_NEW(rows, count));
    tc_status status = TC_OK;
    for (; row.line < count; row.line++) {
        if (random_below(seed, shape_rows) == 0) {
            row.text_hash = (uint32_t)tc_splitmix(seed);
            row.cell_count =
                random_below(seed, 2) == 0 ? row.cell_count : 1 + row.line % MOST_CELLS;
        }
        row.place = place_of(kind, row.line, seed);
        tc_row_cell cells[MOST_CELLS];
        for (uint32_t c = 0; c < row.cell_count; c++) {
            cells[c] = cell_of(&row, c);
        }
        rows[row.line] = row;
        TC_THEN(status, tc_staging_add(staging, &row, cells));
    }
    OK(status);
    qsort(rows, count, sizeof *rows, compare_rows);
    check_reading(staging, rows, count, SIZE_MAX);
    check_reading(staging, rows, count, count / 3);
    check_reading(staging, rows, count, SIZE_MAX);
    tc_staging_free(staging);
    free(rows);
}

Test(staging, sorts_stably_with_any_batch_size_and_reads_again)
{
    static const size_t batches[] = {100, 4096, 1 << 24};
    uint64_t seed = 1;
    for (order kind = 0; kind < ORDERS; kind++) {
        for (size_t b = 0; b < TC_COUNT(batches); b++) {
            check_order(kind, batches[b], 2000, 1, &seed);
            check_order(kind, batches[b], 2000, 100, &seed);
        }
    }
}

Test(staging, runs_may_be_longer_than_a_read)
{
    uint64_t seed = 2;
    for (order kind = 0; kind < ORDERS; kind++) {
        check_order(kind, 1 << 20, 80000, 20000, &seed);
    }
}

Test(staging, an_empty_one_has_no_rows)
{
    check_order(RISING, 4096, 0, 1, &(uint64_t){3});
}
