#include "server/cluster/placement.h"

#include "tests/support/check.h"

#include <stdio.h>

static tc_node_list node_list;
static tc_shard_config configs[TC_SHARDS];

static tc_status admit(tc_node_id id, unsigned place, tc_shard_set seeds)
{
    tc_node_entry node = {id, 1, .seeds = seeds};
    snprintf(node.address, sizeof node.address, "node%u:7410", place);
    return tc_node_list_admit(&node_list, &node);
}

static void found(size_t copies, unsigned nodes)
{
    node_list = (tc_node_list){.cluster = 1, .copies = copies};
    for (unsigned i = 1; i <= nodes; i++) {
        OK(admit(i, i, 0));
    }
    tc_placement_bootstrap(&node_list, configs);
}

/* Returns how many copies it moved. */
static size_t balance(void)
{
    static tc_node_list before;
    before = node_list;
    tc_placement_balance(&node_list);
    size_t moved = 0;
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        cr_assert_eq(node_list.targets[shard].count, node_list.copies);
        for (size_t i = 0; i < node_list.copies; i++) {
            cr_assert_eq(
                tc_members_find(&node_list.targets[shard], node_list.targets[shard].ids[i]), i);
            moved += !tc_members_has(&before.targets[shard], node_list.targets[shard].ids[i]);
        }
    }
    cr_assert(moved == 0 || node_list.plan > before.plan);
    return moved;
}

static size_t count_within(tc_node_id id, size_t ranks)
{
    size_t count = 0;
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        count += tc_members_find(&node_list.targets[shard], id) < ranks;
    }
    return count;
}

static void expect_even(void)
{
    size_t active = tc_node_list_count(&node_list, TC_NODE_ACTIVE),
           share = TC_SHARDS * node_list.copies / active;
    TC_EACH_NODE (node, &node_list) {
        size_t copies = count_within(node->id, node_list.copies);
        cr_assert(node->state == TC_NODE_ACTIVE ? copies == share || copies == share + 1
                                                : copies == 0);
        cr_assert_leq(count_within(node->id, 1), TC_SHARDS / active + 2);
    }
}

Test(placement, a_fourth_node_takes_a_quarter_and_nothing_else_moves)
{
    found(3, 3);
    OK(admit(4, 4, 0));
    cr_assert_eq(balance(), TC_SHARDS * 3 / 4);
    cr_assert_eq(count_within(4, 3), TC_SHARDS * 3 / 4);
    cr_assert_eq(count_within(4, 1), TC_SHARDS / 4);
}

Test(placement, each_new_node_gets_all_that_moves)
{
    for (unsigned copies = 1; copies <= TC_MAX_COPIES; copies++) {
        found(copies, copies);
        for (unsigned id = copies + 1; id <= TC_MAX_NODES; id++) {
            OK(admit(id, id, 0));
            size_t moved = balance();
            cr_assert_eq(moved, count_within(id, copies), "%u copies, %u nodes", copies, id);
            expect_even();
        }
        EXPECT_STATUS(TC_ERR_LIMIT, admit(100, 100, 0));
    }
}

Test(placement, stays_even_and_at_rest_through_random_changes)
{
    uint64_t seed = 1;
    found(3, 9);
    for (int step = 0; step < 300; step++) {
        tc_node_entry *node = &node_list.nodes[random_below(&seed, 9)];
        size_t held = count_within(node->id, 3);
        bool leaves =
            node->state == TC_NODE_ACTIVE && tc_node_list_count(&node_list, TC_NODE_ACTIVE) > 3;
        node->state = leaves ? TC_NODE_DRAINING : TC_NODE_ACTIVE;
        size_t moved = balance();
        cr_assert_leq(moved, leaves ? held + held / 4 : count_within(node->id, 3));
        expect_even();
        uint64_t plan = node_list.plan;
        cr_assert(balance() == 0 && node_list.plan == plan);
    }
}

Test(placement, keeps_a_lost_node_that_nobody_can_replace)
{
    found(3, 3);
    node_list.nodes[0].state = TC_NODE_LOST;
    cr_assert_eq(balance(), 0);
    cr_assert_eq(count_within(1, 3), TC_SHARDS);
    cr_assert_eq(count_within(1, 1), 0);
}

Test(node_list, a_new_disk_at_an_old_address_takes_its_place)
{
    found(3, 5);
    size_t held = count_within(2, 3);
    uint64_t plan = node_list.plan;
    OK(admit(77, 2, 0));
    cr_assert(tc_node_list_find(&node_list, 2) == NULL && node_list.plan > plan);
    cr_assert_eq(balance(), 0);
    cr_assert_eq(count_within(77, 3), held);
}

Test(node_list, only_the_seed_starts_in_sync)
{
    node_list = (tc_node_list){.cluster = 1, .copies = 3};
    OK(admit(1, 1, 0));
    OK(admit(2, 2, UINT32_MAX));
    OK(admit(3, 3, ~(tc_shard_set)UINT32_MAX));
    tc_placement_bootstrap(&node_list, configs);
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        cr_assert_eq(configs[shard].in_sync.count, 1);
        cr_assert_eq(configs[shard].primary, shard < 32 ? 2 : 3);
    }
}

Test(node_list, refuses_data_that_would_be_lost_and_removed_disks)
{
    node_list = (tc_node_list){.cluster = 1, .copies = 3};
    OK(admit(1, 1, TC_ALL_SHARDS));
    EXPECT_STATUS(TC_ERR_INVALID, admit(2, 2, TC_ALL_SHARDS));
    found(3, 4);
    EXPECT_STATUS(TC_ERR_INVALID, admit(5, 5, TC_ALL_SHARDS));
    EXPECT_STATUS(TC_ERR_INVALID, admit(2, 2, TC_ALL_SHARDS));
    node_list.nodes[0].state = TC_NODE_REMOVED;
    EXPECT_STATUS(TC_ERR_INVALID, admit(1, 1, 0));
}

Test(node_list, reads_what_it_wrote_and_nothing_shorter_or_later)
{
    static tc_node_list read;
    tc_buf first = {0}, second = {0};
    found(3, 5);
    tc_node_list_encode(&node_list, &first);
    OK(tc_node_list_decode(tc_buf_view(&first), &read));
    tc_node_list_encode(&read, &second);
    cr_assert(tc_bytes_equal(tc_buf_view(&first), tc_buf_view(&second)));
    cr_assert_str_eq(read.nodes[4].address, "node5:7410");
    for (size_t len = 0; len < first.len; len++) {
        EXPECT_STATUS(TC_ERR_IO, tc_node_list_decode(tc_bytes_at(first.data, len), &read));
    }
    first.data[0] = 3; /* 2 has zones */
    EXPECT_STATUS(TC_ERR_FORMAT, tc_node_list_decode(tc_buf_view(&first), &read));
    tc_buf_free(&first);
    tc_buf_free(&second);
}

static size_t most_in_one_zone(void)
{
    size_t most = 0;
    TC_EACH_SHARD (shard, TC_ALL_SHARDS) {
        size_t counts[UINT8_MAX] = {0};
        for (size_t i = 0; i < node_list.copies; i++) {
            size_t *count =
                &counts[(uint8_t)tc_node_list_find(&node_list, node_list.targets[shard].ids[i])
                            ->zone[0]];
            ++*count;
            most = TC_MAX(most, *count);
        }
    }
    return most;
}

Test(placement, copies_share_a_zone_only_while_there_are_too_few_zones)
{
    static const char zones[] = "aaaabbbc";
    found(3, 8);
    for (size_t i = 0; i < node_list.node_count; i++) {
        node_list.nodes[i].zone[0] = zones[i];
    }
    cr_assert_gt(most_in_one_zone(), 1);
    balance();
    cr_assert_eq(most_in_one_zone(), 1);
    cr_assert(count_within(1, 3) == TC_SHARDS / 4 && count_within(8, 3) == TC_SHARDS);
    cr_assert_eq(balance(), 0);

    node_list.nodes[7].state = TC_NODE_LOST;
    cr_assert_eq(balance(), TC_SHARDS);
    cr_assert_eq(most_in_one_zone(), 2);
    node_list.nodes[7].state = TC_NODE_ACTIVE;
    balance();
    cr_assert_eq(most_in_one_zone(), 1);

    static tc_node_list read;
    tc_buf encoded = {0};
    tc_node_list_encode(&node_list, &encoded);
    OK(tc_node_list_decode(tc_buf_view(&encoded), &read));
    cr_assert_str_eq(read.nodes[7].zone, "c");
    tc_buf_free(&encoded);
}
