#include "client/core/values/codec.h"

#include "tests/support/check.h"

enum {
    COLUMNS = 3,
    KINDS = 6
};

static const tc_codec_bounds everything = {0, COLUMNS, .times = {TC_TIME_MIN, TC_TIME_MAX}};

static tc_value draw(uint64_t *seed, int64_t kind)
{
    /* As doubles: -0, 0, the least denormal, infinity and three NaNs. */
    static const int64_t edges[] = {INT64_MIN,          0,         1, 0x7ff0000000000000,
                                    0x7ff0000000000001, INT64_MAX, -1};
    int64_t bits = (int64_t)tc_splitmix(seed);
    tc_type type = random_below(seed, 2) ? TC_TYPE_INT : TC_TYPE_DOUBLE;
    tc_value decimal = tc_value_double((double)(bits % 10000) / 100);
    switch (kind < KINDS - 1 ? kind : random_below(seed, KINDS - 1)) {
    case 0:
        return decimal;
    case 1:
        return tc_value_from_bits(TC_TYPE_DOUBLE, decimal.as.i + random_below(seed, 9) - 4);
    case 2:
        return tc_value_int(bits % 1000);
    case 3:
        return tc_value_from_bits(type, bits);
    default:
        return tc_value_from_bits(type, edges[random_below(seed, TC_COUNT(edges))]);
    }
}

static tc_columnar random_table(uint64_t *seed, int64_t most_points)
{
    tc_columnar table = {0};
    OK(tc_columnar_widen(&table, COLUMNS));
    for (size_t c = 0; c < COLUMNS; c++) {
        int64_t count = random_below(seed, 2) ? most_points : random_below(seed, most_points);
        int64_t kind = random_below(seed, KINDS), time_ns = TC_TIME_MIN;
        bool regular = random_below(seed, 2);
        OK(tc_points_reserve(&table.columns[c], (size_t)count));
        for (int64_t i = 0; i < count; i++) {
            tc_points_push(&table.columns[c], time_ns, draw(seed, kind));
            time_ns += regular ? 1000 : random_below(seed, INT64_C(1) << (i % 56));
        }
    }
    return table;
}

static tc_status encode(const tc_columnar *table, bool with_rows, tc_buf *out)
{
    return with_rows ? tc_codec_encode_with_rows(table, out)
                     : tc_codec_encode(table, 0, COLUMNS, out);
}

static size_t round_trip_bytes(tc_columnar *table, bool with_rows)
{
    tc_buf out = {0};
    tc_columnar read = {0};
    OK(tc_columnar_widen(&read, COLUMNS));
    OK(encode(table, with_rows, &out));
    OK(tc_codec_decode(tc_buf_view(&out), &everything, &read));
    for (size_t c = 0; c < COLUMNS; c++) {
        const tc_points *a = &table->columns[c], *b = &read.columns[c];
        cr_assert_eq(a->count, b->count);
        for (size_t i = 0; i < a->count; i++) {
            cr_assert(a->times[i] == b->times[i] && a->values[i] == b->values[i] &&
                          a->types[i] == b->types[i],
                      "column %zu, point %zu", c, i);
        }
    }
    size_t len = out.len;
    tc_buf_free(&out);
    tc_columnar_free(&read);
    tc_columnar_free(table);
    return len;
}

Test(codec, points_come_back_bit_for_bit)
{
    uint64_t seed = 2;
    for (int i = 0; i < 400; i++) {
        tc_columnar table = random_table(&seed, 1 + i);
        round_trip_bytes(&table, false);
        table = random_table(&seed, 3);
        round_trip_bytes(&table, true);
    }
}

Test(codec, a_regular_two_decimal_series_takes_under_a_byte_a_point)
{
    uint64_t seed = 3;
    tc_columnar table = {0};
    OK(tc_columnar_widen(&table, COLUMNS));
    OK(tc_points_reserve(&table.columns[0], 3600));
    for (int64_t i = 0, cents = 2000; i < 3600; i++, cents += random_below(&seed, 21) - 10) {
        tc_points_push(&table.columns[0], i * TC_NS_PER_S, tc_value_double((double)cents / 100));
    }
    cr_assert_lt(round_trip_bytes(&table, false), 3600);
}

Test(codec, damaged_input_is_refused_or_stays_ordered_and_in_bounds)
{
    const tc_codec_bounds bounds = {0, COLUMNS, .times = {TC_TIME_MIN, 0}};
    uint64_t seed = 4;
    for (int i = 0; i < 4000; i++) {
        tc_columnar table = random_table(&seed, i % 3 == 0 ? 3 : 40);
        tc_buf out = {0};
        OK(encode(&table, i % 3 == 0, &out));
        out.data[random_below(&seed, (int64_t)out.len)] = (uint8_t)tc_splitmix(&seed);
        out.len -= i % 4 == 0 ? (size_t)random_below(&seed, (int64_t)out.len) : 0;
        tc_columnar_clear(&table);
        tc_status status = tc_codec_decode(tc_buf_view(&out), &bounds, &table);
        cr_assert(status == TC_OK || status == TC_ERR_VERIFY || status == TC_ERR_FORMAT);
        bool sound = table.count == COLUMNS;
        for (size_t c = 0; status == TC_OK && c < COLUMNS; c++) {
            const int64_t *times = table.columns[c].times;
            for (size_t at = 0; at < table.columns[c].count; at++) {
                sound &= times[at] < 0 && (at == 0 || times[at - 1] <= times[at]);
            }
        }
        cr_assert(sound, "case %d", i);
        tc_buf_free(&out);
        tc_columnar_free(&table);
    }
}

Test(codec, columns_of_one_point_decode_the_same_with_rows_and_without)
{
    uint64_t seed = 5;
    for (int round = 0; round < 2000; round++) {
        tc_columnar written = {0}, read = {0};
        tc_buf encoded = {0};
        OK(tc_columnar_widen(&written, COLUMNS));
        for (size_t i = 0; i < COLUMNS; i++) {
            int64_t number = (int64_t)tc_splitmix(&seed) >> random_below(&seed, 64);
            tc_value kinds[] = {tc_value_int(number), tc_value_double((double)number / 1000),
                                tc_value_double((double)number * 0.1), tc_value_double(-0.0),
                                tc_value_from_bits(TC_TYPE_DOUBLE, number)};
            OK(tc_points_reserve(&written.columns[i], 1));
            tc_points_push(&written.columns[i], random_below(&seed, 8) == 0,
                           kinds[random_below(&seed, TC_COUNT(kinds))]);
        }
        bool same = true;
        for (int way = 0; way < 2; way++) {
            encoded.len = 0;
            OK(encode(&written, way, &encoded));
            tc_columnar_clear(&read);
            OK(tc_codec_decode(tc_buf_view(&encoded), &everything, &read));
            for (size_t i = 0; i < COLUMNS; i++) {
                const tc_points *a = &written.columns[i], *b = &read.columns[i];
                same = same && b->count == 1 && a->times[0] == b->times[0] &&
                       a->values[0] == b->values[0] && a->types[0] == b->types[0];
            }
        }
        cr_assert(same, "round %d", round);
        tc_buf_free(&encoded);
        tc_columnar_free(&written);
        tc_columnar_free(&read);
    }
}
