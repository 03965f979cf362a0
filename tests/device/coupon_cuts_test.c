/* The rig checks each signature, and each leaf of which any byte leaves. */
#include "tests/device/coupon_rig.h"

TestSuite(coupon_cuts, .fini = rig_free);

static tc_coupons *const coupons = &rig.coupons;

/* Prepare, sign, cache the path, destroy or open. Every signature is of a new message. */
static tc_status step(char action)
{
    static uint64_t messages;
    switch (action) {
    case 'p':
        return tc_coupons_prepare(coupons);
    case 's':
        return rig_sign(messages++);
    case 'c':
        return tc_coupons_cache_path(coupons);
    case 'd':
        return tc_coupons_destroy_used(coupons);
    default:
        return tc_coupons_open(coupons, RIG_OFFSET);
    }
}

/* Whether it ran to its end, with neither a cut nor a failure of the flash. */
static bool run(const char *script)
{
    if (setjmp(flash_power_cut) != 0) {
        REQUIRE(step('o') == TC_OK);
        return false;
    }
    for (const char *action = script; *action != '\0'; action++) {
        tc_status status = step(*action);
        if (status == TC_ERR_IO) {
            REQUIRE(*action != 'o' || step('o') == TC_OK);
            return false;
        }
        REQUIRE(status == TC_OK || status == TC_ERR_LIMIT);
    }
    return true;
}

/* Uses what was left, then a new coupon, and leaves no secret in a slot. */
static void expect_it_goes_on(void)
{
    REQUIRE(tc_coupons_remaining(coupons) >= 32 - (rig.last_leaf + 1) - 1);
    while (tc_coupons_ready(coupons) > 0) {
        REQUIRE(step('s') == TC_OK);
    }
    REQUIRE(step('p') == TC_OK && step('s') == TC_OK && step('d') == TC_OK);
    REQUIRE(rig_slots_are_blank());
}

static uint64_t writes(void)
{
    return flash_count().programs + flash_count().erases;
}

static void tear_every_write(const char *script, void (*plan)(uint64_t nth, uint64_t seed))
{
    rig_reset();
    cr_assert(run(script));
    for (uint64_t nth = writes(); nth > 0; nth--) {
        rig_reset();
        plan(nth, nth);
        REQUIRE(!run(script));
        expect_it_goes_on();
    }
}

Test(coupon_cuts, survives_a_cut_at_every_write)
{
    rig_provision((tc_coupon_shape){5, 4, 1, 1});
    tear_every_write("psdcs", flash_cut_at);
    rig_provision((tc_coupon_shape){5, 2, 4, 2});
    tear_every_write("ppspsscsd", flash_cut_at);
}

Test(coupon_cuts, survives_a_failure_of_every_write_and_read)
{
    static const char script[] = "pposdscs";
    rig_provision((tc_coupon_shape){5, 2, 4, 2});
    tear_every_write(script, flash_fail_at);
    rig_reset();
    uint64_t to_open = flash_count().reads, partial = 0;
    cr_assert(run(script));
    for (uint64_t nth = flash_count().reads - to_open; nth > 0; nth--) {
        rig_reset();
        rig.signature.len = 0;
        flash_fail_read_at(nth);
        REQUIRE(!run(script));
        partial += rig.signature.len % tc_coupons_signature_bytes(coupons) != 0;
        REQUIRE(nth % 2 == 0 || step('o') == TC_OK);
        expect_it_goes_on();
    }
    cr_assert_gt(partial, 2 * 133);
}

/* Most writes are of chain values, so the seal, the mark and the erases get more kinds of damage
 * here, each followed by a second cut in the recovery. */
Test(coupon_cuts, survives_a_second_cut_after_a_torn_seal_mark_or_erase)
{
    rig_provision((tc_coupon_shape){5, 2, 4, 1});
    cr_assert(run("p"));
    uint64_t seal = writes(), seed = 1;
    cr_assert(run("sd"));
    for (uint64_t nth = writes(); nth >= seal; nth--) {
        for (int round = 0; round < 200; round++) {
            rig_reset();
            flash_cut_at(nth, tc_splitmix(&seed));
            REQUIRE(!run("psd"));
            flash_cut_at(1 + (uint64_t)random_below(&seed, 2), tc_splitmix(&seed));
            run("dp");
            flash_cut_at(0, 0);
            expect_it_goes_on();
        }
    }
}

Test(coupon_cuts, a_torn_erase_cannot_revive_a_coupon_that_it_damaged)
{
    rig_provision((tc_coupon_shape){5, 2, 4, 1});
    cr_assert(run("p"));
    tc_buf sealed = {0};
    tc_buf_put(&sealed, flash_contents());
    uint32_t end = coupons->layout.slots + coupons->layout.seal + TC_PORT_UNIT_BYTES;
    uint32_t last_sector = end - end % TC_PORT_SECTOR_BYTES;
    for (uint32_t at = last_sector; at < end; at++) {
        sealed.data[at] ^= 1U << at % 8;
        flash_load(tc_buf_view(&sealed));
        sealed.data[at] ^= 1U << at % 8;
        REQUIRE(step('o') == TC_OK && tc_coupons_ready(coupons) == 0);
    }
    flash_cut_at(1, 0);
    cr_assert_not(run("d"));
    cr_assert_eq(flash_erases_at(last_sector), 1, "the seal's sector goes first");
    tc_buf_free(&sealed);
}

Test(coupon_cuts, survives_cut_after_cut_until_the_key_is_used_up)
{
    uint64_t seed = 5, cuts = 0;
    for (unsigned slots = 0; slots < 4; slots++) {
        rig_provision((tc_coupon_shape){5, 2, 2 + slots % 3, slots});
        for (int life = 0; life < 8; life++, rig_reset()) {
            while (tc_coupons_remaining(coupons) > 0) {
                int64_t within = random_below(&seed, 2) == 0 ? 4 : 600;
                uint64_t nth = 1 + (uint64_t)random_below(&seed, within);
                (life % 4 == 3 ? flash_fail_at : flash_cut_at)(nth, tc_splitmix(&seed));
                cuts += !run((char[]){"pppsscdo"[random_below(&seed, 8)], '\0'});
            }
            flash_cut_at(0, 0);
            cr_assert(run("od") && rig_slots_are_blank());
            EXPECT_STATUS(TC_ERR_LIMIT, step('s'));
        }
    }
    cr_assert_gt(cuts, 500);
}
