#include "tests/device/coupon_rig.h"

coupon_rig rig;
uint64_t hashes_so_far;

tc_hash real_sha256(const tc_bytes *parts, size_t count) __asm__("__real_tc_sha256");
tc_hash counted_sha256(const tc_bytes *parts, size_t count) __asm__("__wrap_tc_sha256");

tc_hash counted_sha256(const tc_bytes *parts, size_t count)
{
    hashes_so_far++;
    return real_sha256(parts, count);
}

void rig_provision(tc_coupon_shape shape)
{
    rig.image.len = 0;
    memset(tc_buf_extend(&rig.image, RIG_OFFSET), 0x5a, RIG_OFFSET);
    OK(tc_coupon_image(&shape, &rig.image, rig.public_key));
    rig_reset();
}

void rig_reset(void)
{
    flash_load(tc_buf_view(&rig.image));
    rig.last_leaf = -1;
    REQUIRE(tc_coupons_open(&rig.coupons, RIG_OFFSET) == TC_OK);
}

void rig_free(void)
{
    tc_buf_free(&rig.image);
    tc_buf_free(&rig.signature);
    flash_free();
}

static void take_piece(void *context, tc_bytes piece)
{
    tc_buf *signature = context;
    if (signature->len == 0) {
        REQUIRE(piece.len >= 8);
        int64_t leaf = piece.data[6] << 8 | piece.data[7];
        const uint8_t *marks = flash_contents().data + rig.coupons.layout.marks;
        REQUIRE(leaf > rig.last_leaf);
        REQUIRE(tc_load_u64(marks + leaf * TC_PORT_UNIT_BYTES) == 0);
        rig.last_leaf = leaf;
    }
    REQUIRE(piece.len <= 32);
    tc_buf_put(signature, piece);
}

tc_status rig_sign(uint64_t number)
{
    tc_store_u64(rig.message, number);
    rig.signature.len = 0;
    uint64_t before = hashes_so_far;
    tc_status status = tc_coupons_sign(&rig.coupons, rig.message, take_piece, &rig.signature);
    rig.hashes = hashes_so_far - before;
    if (status == TC_OK) {
        REQUIRE(rig.signature.len == tc_coupons_signature_bytes(&rig.coupons));
        REQUIRE(tc_hss_verify(TC_BYTES_OF(rig.public_key), TC_BYTES_OF(rig.message),
                              tc_buf_view(&rig.signature)));
    }
    return status;
}

bool rig_slots_are_blank(void)
{
    tc_bytes flash = flash_contents();
    size_t start = rig.coupons.layout.slots;
    return memcmp(flash.data + start, rig.image.data + start, flash.len - start) == 0;
}
