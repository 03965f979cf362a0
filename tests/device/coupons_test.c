#include "crypto/secret/lms_tree.h"
#include "tests/device/coupon_rig.h"

TestSuite(coupons, .fini = rig_free);

static tc_coupons *const coupons = &rig.coupons;

/* Signs with and without a coupon or a cached path, and compares with the host's signer. */
static void expect_the_hosts_signatures(tc_coupon_shape shape, uint32_t count)
{
    static tc_hash nodes[2048];
    rig_provision(shape);
    tc_lms_tree_build(&coupons->key, nodes);
    tc_buf wanted = {0};
    for (int way = 0; way < 3; way++) {
        rig_reset();
        for (uint32_t leaf = 0; leaf < count; leaf++) {
            OK(way == 0   ? tc_coupons_prepare(coupons)
               : way == 1 ? tc_coupons_cache_path(coupons)
                          : TC_OK);
            OK(rig_sign(leaf));
            wanted.len = 0;
            tc_lms_tree_sign(&coupons->key, nodes, leaf, TC_BYTES_OF(rig.message), &wanted);
            cr_assert(tc_bytes_equal(tc_buf_view(&rig.signature), tc_buf_view(&wanted)),
                      "width %u, stride %u, way %d", shape.width, shape.stride, way);
        }
    }
    tc_buf_free(&wanted);
}

Test(coupons, signatures_are_the_same_with_and_without_one)
{
    static const unsigned shapes[][2] = {{1, 1}, {1, 2}, {2, 1},  {2, 3},  {2, 4}, {4, 1},
                                         {4, 2}, {4, 5}, {4, 15}, {4, 16}, {8, 1}, {8, 256}};
    for (size_t i = 0; i < TC_COUNT(shapes); i++) {
        expect_the_hosts_signatures((tc_coupon_shape){5, shapes[i][0], shapes[i][1], 2}, 3);
    }
    expect_the_hosts_signatures((tc_coupon_shape){10, 2, 2, 3}, 40);
}

Test(coupons, signing_with_one_is_a_hash_a_mark_and_lookups)
{
    tc_coupon_shape shape = {5, 4, 1, 1};
    rig_provision(shape);
    tc_coupon_layout layout;
    OK(tc_coupon_check_shape(&shape, &layout));
    cr_assert_eq(layout.seal + TC_PORT_UNIT_BYTES, 67 * 16 * 32 + 136);
    OK(tc_coupons_prepare(coupons));
    flash_counts before = flash_count();
    OK(rig_sign(1));
    flash_counts after = flash_count();
    cr_assert_eq(rig.hashes, 1);
    cr_assert_eq(after.programs - before.programs, 1);
    cr_assert_eq(after.erases, 0);
    cr_assert_leq(after.read_bytes - before.read_bytes, rig.signature.len);
}

Test(coupons, a_cached_path_saves_exactly_its_hashes)
{
    rig_provision((tc_coupon_shape){5, 4, 1, 0});
    OK(rig_sign(1));
    uint64_t uncached = rig.hashes;
    rig_reset();
    EXPECT_STATUS(TC_ERR_LIMIT, tc_coupons_prepare(coupons));
    OK(tc_coupons_cache_path(coupons));
    OK(rig_sign(1));
    cr_assert_eq(uncached - rig.hashes, 1 + 3 + 7);
}

Test(coupons, a_key_lasts_for_all_its_leaves_and_wears_the_slots_evenly)
{
    rig_provision((tc_coupon_shape){10, 2, 4, 4});
    for (uint32_t left = 1024; left > 0; left--) {
        tc_status status = TC_OK;
        while (status == TC_OK) {
            status = tc_coupons_prepare(coupons);
        }
        REQUIRE(status == TC_ERR_LIMIT && tc_coupons_open(coupons, RIG_OFFSET) == TC_OK);
        REQUIRE(tc_coupons_ready(coupons) == TC_MIN(left, 4));
        REQUIRE(tc_coupons_remaining(coupons) == left);
        REQUIRE(rig_sign(left) == TC_OK);
    }
    for (int opened = 0; opened < 2; opened++) {
        EXPECT_STATUS(TC_ERR_LIMIT, rig_sign(0));
        cr_assert_eq(rig.signature.len, 0);
        EXPECT_STATUS(TC_ERR_LIMIT, tc_coupons_cache_path(coupons));
        EXPECT_STATUS(TC_ERR_LIMIT, tc_coupons_prepare(coupons));
        OK(tc_coupons_open(coupons, RIG_OFFSET));
    }
    cr_assert(rig_slots_are_blank());
    for (uint32_t at = 0; at < rig.image.len; at += TC_PORT_SECTOR_BYTES) {
        cr_assert_eq(flash_erases_at(at), at < coupons->layout.slots ? 0 : 1024 / 4);
    }
    cr_assert_arr_eq(flash_contents().data, rig.image.data, coupons->layout.marks);
}

Test(coupons, only_used_ones_are_destroyed)
{
    rig_provision((tc_coupon_shape){5, 2, 1, 3});
    OK(tc_coupons_prepare(coupons));
    OK(tc_coupons_prepare(coupons));
    for (uint32_t ready = 2; ready > 0; ready--) {
        OK(rig_sign(ready));
        cr_assert_eq(rig.hashes, 1);
        cr_assert_not(rig_slots_are_blank());
        OK(tc_coupons_destroy_used(coupons));
        OK(tc_coupons_open(coupons, RIG_OFFSET));
        cr_assert_eq(tc_coupons_ready(coupons), ready - 1);
    }
    cr_assert(rig_slots_are_blank());
}

Test(coupons, a_stale_handle_skips_used_leaves)
{
    rig_provision((tc_coupon_shape){5, 2, 1, 2});
    OK(tc_coupons_prepare(coupons));
    OK(tc_coupons_cache_path(coupons));
    tc_coupons stale = *coupons;
    OK(rig_sign(1));
    OK(rig_sign(2));
    *coupons = stale;
    OK(rig_sign(3));
    cr_assert_eq(rig.last_leaf, 2);
}

Test(coupons, a_damaged_or_unknown_header_is_refused)
{
    rig_provision((tc_coupon_shape){5, 2, 1, 1});
    EXPECT_STATUS(TC_ERR_INVALID, tc_coupons_open(coupons, RIG_OFFSET + 8));
    EXPECT_STATUS(TC_ERR_VERIFY, tc_coupons_open(coupons, 0));
    for (size_t at = 0; at < sizeof(tc_coupon_header); at++) {
        rig.image.data[RIG_OFFSET + at] ^= 2;
        flash_load(tc_buf_view(&rig.image));
        rig.image.data[RIG_OFFSET + at] ^= 2;
        EXPECT_STATUS(at == 4 ? TC_ERR_FORMAT : TC_ERR_VERIFY,
                      tc_coupons_open(coupons, RIG_OFFSET));
        EXPECT_STATUS(TC_ERR_LIMIT, rig_sign(0));
        EXPECT_STATUS(TC_ERR_LIMIT, tc_coupons_prepare(coupons));
    }
}

Test(coupons, shapes_out_of_range_are_refused)
{
    static const tc_coupon_shape shapes[] = {{0, 4, 1, 1},  {20, 4, 1, 1}, {5, 0, 1, 1},
                                             {5, 3, 1, 1},  {5, 64, 1, 1}, {5, 4, 0, 1},
                                             {5, 4, 17, 1}, {5, 4, 1, 256}};
    for (size_t i = 0; i < TC_COUNT(shapes); i++) {
        EXPECT_STATUS(TC_ERR_INVALID, tc_coupon_image(&shapes[i], &rig.image, rig.public_key));
        EXPECT_STATUS(TC_ERR_INVALID, tc_coupon_check_shape(&shapes[i], &(tc_coupon_layout){0}));
        cr_assert_eq(rig.image.len, 0);
    }
}
