#include "base/number.h"
#include "client/gateway/ingest/write_batch.h"
#include "tests/support/check.h"

Test(write_batch, comes_back_whole_and_refuses_to_be_cut)
{
    static const int64_t times_ns[] = {TC_TIME_MIN, TC_TIME_MAX - 1, 0, -1};
    tc_write_batch batch = {0}, back = {0};
    uint32_t stream, same, column;
    OK(tc_write_batch_stream(&batch, tc_bytes_text("db.m,b=1,a=2"), &stream));
    OK(tc_write_batch_stream(&batch, tc_bytes_text("db.m,a=2,b=1"), &same));
    OK(tc_write_batch_column(&batch, tc_bytes_text("v"), TC_BATCH_NUMBERS, &column));
    cr_expect_eq(stream, same);
    for (size_t i = 0; i < TC_COUNT(times_ns); i++) {
        tc_value value = tc_value_from_bits(i % 2 ? TC_TYPE_INT : TC_TYPE_DOUBLE, ~times_ns[i]);
        OK(tc_write_batch_add(&batch, stream, column, times_ns[i], value));
    }
    tc_buf encoded = {0};
    OK(tc_write_batch_encode(&batch, &encoded));
    for (size_t len = 0; len < encoded.len; len++) {
        cr_expect_eq(tc_write_batch_decode(tc_bytes_at(encoded.data, len), &back), TC_ERR_INVALID);
        tc_write_batch_free(&back);
    }
    OK(tc_write_batch_decode(tc_buf_view(&encoded), &back));
    cr_expect_str_eq(tc_map_text(&back.streams, 0), "db.m,a=2,b=1");
    cr_assert_eq(back.points.count, batch.points.count);
    cr_expect_arr_eq(back.points.items, batch.points.items,
                     back.points.count * sizeof(tc_write_batch_point));
    tc_write_batch_free(&batch);
    tc_write_batch_free(&back);
    tc_buf_free(&encoded);
}
