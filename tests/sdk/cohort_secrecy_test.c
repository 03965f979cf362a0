/* A cohort's totals against plain arithmetic, and what its analyst can open short of them. */
#include "base/number.h"
#include "client/core/values/fields.h"
#include "tests/sdk/study.h"

enum {
    COLUMNS = 2,
    CELLS = DAYS * COLUMNS,
    WIDTH = 6
};

typedef struct {
    int64_t count, sum, squares;
} plain;

/* By member, and then by day and the roster's order of columns. */
static plain truth[MOST_MEMBERS][CELLS];
static tc_field opened[MOST_MEMBERS][CELLS * WIDTH];

/* Everyone has points on the first day, and some have none on the others. */
static void write_points(size_t member, uint64_t *seed)
{
    tc_writer *writer;
    OK(tc_writer_new(members[member].who.client, &writer));
    for (int64_t cell = 0; cell < CELLS; cell++) {
        tc_column *column;
        plain *known = &truth[member][cell];
        OK(tc_writer_column(writer, members[member].stream, cell % COLUMNS ? "a" : "b", &column));
        known->count = random_below(seed, 4) + (cell < COLUMNS);
        for (int64_t i = 0; i < known->count; i++) {
            int64_t value = random_below(seed, 2001) - 1000;
            OK(tc_column_append_int(column, START + cell / COLUMNS * DAY + i * HOUR, value));
            known->sum += value;
            known->squares += value * value;
        }
    }
    OK(tc_writer_flush(writer, 0));
    tc_writer_free(writer);
}

static void add_plain(plain *to, const plain *from)
{
    *to = (plain){to->count + from->count, to->sum + from->sum, to->squares + from->squares};
}

static void check_totals(const char *every, size_t buckets, size_t days)
{
    tc_result *result;
    OK(query_study(every, &result));
    cr_assert_eq(tc_result_row_count(result), COLUMNS * buckets);
    for (size_t row = 0; row < COLUMNS * buckets; row++) {
        plain all = {0};
        size_t column = row < buckets, first_day = (column ? row : row - buckets) * days;
        for (size_t i = 0; i < member_count * days; i++) {
            add_plain(&all, &truth[i / days][(first_day + i % days) * COLUMNS + column]);
        }
        cr_assert_str_eq(tc_result_column(result, row), column ? "a" : "b");
        cr_assert_eq(tc_result_start(result, row), START + (int64_t)first_day * DAY);
        cr_assert_eq(tc_result_double(result, row, TC_STAT_COUNT), (double)all.count);
        cr_assert_eq(tc_result_double(result, row, TC_STAT_SUM), (double)all.sum);
        cr_assert_eq(tc_result_double(result, row, TC_STAT_VARIANCE),
                     (double)(all.count * all.squares - all.sum * all.sum) /
                         (double)(all.count * (all.count - 1)));
    }
    tc_result_free(result);
}

static tc_status open_box(void *context, int64_t slot, tc_bytes box)
{
    participant *member = context;
    tc_contribution part = {0};
    OK(tc_contribution_open(&study->roster, &owner.client->keys, number_of(member), box, &part));
    memcpy(&opened[member - members][slot * COLUMNS * WIDTH], part.elements.items,
           part.elements.count * sizeof(tc_field));
    TC_VEC_FREE(&part.elements);
    return TC_OK;
}

/* Strips every layer that the analyst has a key to, from all that members stored for the cohort. */
static void open_everything(void)
{
    tc_stream_list *list;
    OK(tc_directory_list_cohort_streams(owner.client, false, &list));
    cr_assert_eq(tc_stream_list_count(list), member_count);
    for (size_t i = 0; i < member_count; i++) {
        tc_stream *stream = tc_stream_list_get(list, i);
        tc_public_key key = tc_stream_owner(stream, NULL);
        participant *member = members;
        while (!TC_SAME(member->who.client->keys.public_key, key)) {
            member++;
        }
        OK(tc_cohort_stream_read(stream, (tc_range){0, DAYS}, SIZE_MAX, open_box, member));
    }
    tc_stream_list_close(list);
}

static struct {
    uint64_t ones, bits;
} seen;

/* How many counts, sums and sums of squares a subset's elements yield. */
static size_t count_opened(const bool *in)
{
    size_t right = 0;
    for (size_t cell = 0; cell < CELLS; cell++) {
        tc_field sums[WIDTH] = {0};
        plain all = {0};
        for (size_t member = 0; member < member_count; member++) {
            for (size_t i = 0; in[member] && i < WIDTH; i++) {
                sums[i] = tc_field_add(sums[i], opened[member][cell * WIDTH + i]);
            }
            add_plain(&all, in[member] ? &truth[member][cell] : &(plain){0});
        }
        for (size_t i = 0; i < WIDTH; i++) {
            /* The top two bits are equal in any unmasked element. */
            seen.ones += (uint64_t)__builtin_parityll((uint64_t)(sums[i] >> 125));
            seen.bits++;
        }
        tc_aggregate got;
        bool possible = tc_contribution_total(sums, TC_TOTAL_PARTS, &got);
        tc_wide sum = tc_wide_product(all.sum, TC_FIXED_ONE);
        tc_wide squares = tc_wide_product((tc_i128)all.squares * TC_FIXED_ONE, TC_FIXED_ONE);
        right += (size_t)possible + (got.count == (uint64_t)all.count) +
                 (tc_wide_sign(tc_wide_sub(got.sum, sum)) == 0) +
                 (tc_wide_sign(tc_wide_sub(got.squares, squares)) == 0);
    }
    return right;
}

static void run_study(size_t count)
{
    uint64_t seed = count;
    start_study(count, START, START + DAYS * DAY);
    for (size_t i = 0; i < count; i++) {
        write_points(i, &seed);
        join_study(&members[i]);
    }
    for (size_t i = 0; i < count; i++) {
        OK(publish_days(members[i].cohort, i == 1 ? DAYS - 1 : DAYS));
    }
    tc_result *result;
    OK(query_study(NULL, &result));
    for (size_t row = 0; row < CELLS; row++) {
        bool last = row % DAYS == DAYS - 1;
        cr_assert_eq(tc_result_is_unpublished(result, row), last);
        cr_assert_eq(tc_result_value(result, row, TC_STAT_COUNT).type == TC_TYPE_NONE, last);
        for (size_t i = 0; i < count; i++) {
            cr_assert_eq(tc_result_lacks_member(result, row, number_of(&members[i])),
                         last && i == 1);
        }
    }
    tc_result_free(result);
    OK(publish_days(members[1].cohort, DAYS));
    check_totals(NULL, DAYS, 1);
    check_totals("1mo", 1, DAYS);
    open_everything();
}

TestSuite(cohort_secrecy, .fini = stop_study);

Test(cohort_secrecy, a_hundred_members_open_together_and_no_fewer_do)
{
    enum {
        RANDOM_SUBSETS = 300
    };
    bool in[MOST_MEMBERS];
    uint64_t seed = 7;
    run_study(MOST_MEMBERS);
    for (size_t one = 0; one < MOST_MEMBERS; one++) {
        for (int others = 0; others < 2; others++) {
            memset(in, others, sizeof in);
            in[one] = !others;
            cr_assert_eq(count_opened(in), 0);
        }
    }
    for (int round = 0; round < RANDOM_SUBSETS; round++) {
        int64_t share = random_below(&seed, 100), first = random_below(&seed, MOST_MEMBERS);
        for (size_t i = 0; i < MOST_MEMBERS; i++) {
            in[i] = random_below(&seed, 100) < share;
        }
        in[first] = true;
        in[(first + 1) % MOST_MEMBERS] = false;
        cr_assert_eq(count_opened(in), 0);
    }
    /* The bounds are ten standard deviations away. */
    cr_assert(seen.ones > seen.bits * 45 / 100 && seen.ones < seen.bits * 55 / 100);
    memset(in, true, sizeof in);
    cr_assert_eq(count_opened(in), (size_t)4 * CELLS);
}

Test(cohort_secrecy, of_all_subsets_of_eight_members_only_the_whole_opens)
{
    enum {
        COUNT = 8,
        ALL = (1 << COUNT) - 1
    };
    run_study(COUNT);
    for (unsigned subset = 1; subset <= ALL; subset++) {
        bool in[MOST_MEMBERS] = {0};
        for (size_t i = 0; i < COUNT; i++) {
            in[i] = subset >> i & 1;
        }
        cr_assert_eq(count_opened(in), subset == ALL ? 4 * CELLS : 0, "subset %u", subset);
    }
}
