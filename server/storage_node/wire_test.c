#include "server/storage_node/wire.h"

#include "storage/batch.h"
#include "tests/support/check.h"

enum {
    SHARD = 5
};

static tc_blob *batch_with(tc_key key)
{
    tc_batch batch = {0};
    tc_blob *blob;
    tc_batch_put(&batch, key, tc_bytes_text("value"), (tc_bytes){0});
    OK(tc_blob_new(tc_buf_view(&batch), &blob));
    tc_buf_free(&batch);
    return blob;
}

static tc_key key_in(unsigned shard)
{
    return tc_key_stream(TC_KIND_CHUNK, &(tc_stream_id){{(uint8_t)(shard * TC_SHARD_SLOTS)}});
}

static void write_order(tc_key key, tc_buf *out)
{
    tc_replica_message order = {TC_REPLICA_MESSAGE_APPEND,
                                1,
                                2,
                                3,
                                4,
                                5,
                                6,
                                7,
                                true,
                                {8, 9},
                                1,
                                {{{10, 11}, .batch = batch_with(key)}},
                                batch_with(key),
                                {2, {12, 13}},
                                .ends_copy = true};
    tc_wire_write_message(SHARD, &order, out);
    tc_replica_message_release(&order);
}

Test(wire, carries_every_field_and_waits_for_a_whole_message)
{
    tc_buf bytes = {0};
    tc_replica_message got;
    unsigned shard;
    write_order(key_in(SHARD), &bytes);
    for (size_t len = 0; len < bytes.len; len++) {
        tc_bytes part = tc_bytes_at(bytes.data, len);
        EXPECT_STATUS(TC_ERR_NOT_FOUND, tc_wire_read_message(&part, &shard, &got));
        cr_assert_eq(part.len, len);
    }
    tc_wire_write_message(63,
                          &(tc_replica_message){TC_REPLICA_MESSAGE_REPLY,
                                                .copy = {1, 2, 3, {4, 7}, {5, 6}, true, {1, {8}}},
                                                TC_LEAVING, .writing = true, .uninformed = true},
                          &bytes);
    tc_bytes rest = tc_buf_view(&bytes);
    OK(tc_wire_read_message(&rest, &shard, &got));
    cr_assert(shard == SHARD && got.kind == TC_REPLICA_MESSAGE_APPEND && got.from == 1 &&
              got.to == 2 && got.term == 3 && got.round == 4);
    cr_assert(got.config_number == 5 && got.revision == 6 && got.base_seq == 7 && got.in_touch &&
              got.start.term == 8 && got.start.seq == 9);
    cr_assert(got.entry_count == 1 && got.entries[0].at.term == 10 && got.entries[0].at.seq == 11 &&
              got.entries[0].bytes == got.chunk->len);
    cr_assert(got.transfer_cursor.len == 2 && got.transfer_cursor.bytes[1] == 13 && got.ends_copy);
    tc_replica_message_release(&got);
    OK(tc_wire_read_message(&rest, &shard, &got));
    const tc_replica_meta *copy = &got.copy;
    cr_assert(shard == 63 && rest.len == 0 && got.availability == TC_LEAVING && got.writing &&
              got.uninformed);
    cr_assert(copy->revision == 1 && copy->term == 2 && copy->config_number == 3 &&
              copy->last.term == 4 && copy->last.seq == 7);
    cr_assert(copy->base.term == 5 && copy->base.seq == 6 && copy->incomplete &&
              copy->resume.bytes[0] == 8);
    tc_buf_free(&bytes);
}

Test(wire, refuses_a_batch_that_leaves_its_shard)
{
    tc_key local = key_in(SHARD);
    local.family = TC_LOCAL;
    const tc_key keys[] = {key_in(SHARD + 1), local};
    for (size_t i = 0; i < TC_COUNT(keys); i++) {
        tc_buf bytes = {0};
        write_order(keys[i], &bytes);
        tc_bytes rest = tc_buf_view(&bytes);
        EXPECT_STATUS(TC_ERR_INVALID,
                      tc_wire_read_message(&rest, &(unsigned){0}, &(tc_replica_message){0}));
        tc_buf_free(&bytes);
    }
}

Test(wire, reads_a_damaged_message_exactly_or_not_at_all)
{
    uint64_t seed = 1;
    size_t refused = 0;
    for (int i = 0; i < 5000; i++) {
        tc_buf bytes = {0}, again = {0};
        tc_replica_message got;
        unsigned shard;
        write_order(key_in(SHARD), &bytes);
        bytes.data[random_below(&seed, (int64_t)bytes.len)] = (uint8_t)tc_splitmix(&seed);
        tc_bytes rest = tc_buf_view(&bytes);
        if (tc_wire_read_message(&rest, &shard, &got) == TC_OK) {
            tc_wire_write_message(shard, &got, &again);
            cr_assert(tc_bytes_equal(tc_buf_view(&bytes), tc_buf_view(&again)));
            tc_replica_message_release(&got);
        } else {
            refused++;
        }
        tc_buf_free(&bytes);
        tc_buf_free(&again);
    }
    cr_assert(refused > 500 && refused < 4500);
}
