#include "server/replication/shard_config.h"

#include <criterion/criterion.h>

static const tc_shard_config MOVING = {
    300, 7, 2, {4, {1, 2, 3, UINT64_MAX}}, {3, {UINT64_MAX, 2, 3}}, 9};

static tc_status round_trip(const tc_shard_config *config, tc_shard_config *read)
{
    tc_buf bytes = {0};
    tc_shard_config_write(config, &bytes);
    tc_status status = tc_shard_config_read(tc_buf_view(&bytes), read);
    tc_buf_free(&bytes);
    return status;
}

Test(shard_config, comes_back_as_it_was_written)
{
    tc_shard_config read;
    cr_assert_eq(round_trip(&MOVING, &read), TC_OK);
    cr_expect(read.number == 300 && read.term == 7 && read.primary == 2 && read.plan == 9);
    cr_expect(tc_members_equal(&read.in_sync, &MOVING.in_sync));
    cr_expect(tc_members_equal(&read.target, &MOVING.target));
}

Test(shard_config, is_refused_if_its_members_make_no_sense)
{
    static const struct {
        const char *name;
        tc_members in_sync, target;
    } cases[] = {
        {"primary not in sync", {1, {1}}, {1, {2}}},
        {"no target", {1, {2}}, {0, {0}}},
        {"id 0", {2, {2, 0}}, {1, {2}}},
        {"repeated id", {2, {2, 2}}, {1, {2}}},
        {"too many copies", {1, {2}}, {6, {1, 2, 3, 4, 5, 6}}},
    };
    for (size_t i = 0; i < TC_COUNT(cases); i++) {
        tc_shard_config config = {1, 1, 2, cases[i].in_sync, cases[i].target, 1}, read;
        cr_expect_eq(round_trip(&config, &read), TC_ERR_IO, "%s", cases[i].name);
    }
}

Test(shard_config, is_refused_if_cut_short_padded_or_of_a_later_format)
{
    tc_buf bytes = {0};
    tc_shard_config read;
    tc_shard_config_write(&MOVING, &bytes);
    size_t whole = bytes.len;
    tc_buf_u8(&bytes, 0);
    for (size_t len = 0; len <= bytes.len; len++) {
        cr_expect_eq(tc_shard_config_read(tc_bytes_at(bytes.data, len), &read),
                     len == whole ? TC_OK : TC_ERR_IO, "%zu bytes", len);
    }
    bytes.data[0]++;
    cr_expect_eq(tc_shard_config_read(tc_bytes_at(bytes.data, whole), &read), TC_ERR_FORMAT);
    tc_buf_free(&bytes);
}
