#include "client/device/coupon_layout.h"

static uint32_t whole_sectors(uint32_t bytes)
{
    return (bytes + TC_PORT_SECTOR_BYTES - 1) / TC_PORT_SECTOR_BYTES * TC_PORT_SECTOR_BYTES;
}

bool tc_coupon_layout_of(const tc_coupon_shape *shape, uint32_t offset, tc_coupon_layout *layout)
{
    if ((shape->height != 5 && shape->height != 10 && shape->height != 15) ||
        !tc_lms_width_is_valid(shape->width) || shape->stride < 1 ||
        shape->stride > 1U << shape->width || shape->slots > TC_COUPONS_MAX_SLOTS) {
        return false;
    }
    const uint32_t value_bytes = sizeof(tc_hash), leaves = 1U << shape->height;
    layout->chain_bytes = (tc_lms_chain_end(shape->width) / shape->stride + 1) * value_bytes;
    layout->seal = TC_COUPON_HEAD_BYTES + tc_lms_chains(shape->width) * layout->chain_bytes;
    layout->slot_bytes = whole_sectors(layout->seal + TC_PORT_UNIT_BYTES);
    layout->upper_nodes = offset + (uint32_t)sizeof(tc_coupon_header);
    layout->leaf_nodes = layout->upper_nodes + (leaves >> TC_COUPONS_LOWER_LEVELS) * value_bytes;
    layout->marks = layout->leaf_nodes + leaves * value_bytes;
    layout->slots = whole_sectors(layout->marks + leaves * TC_PORT_UNIT_BYTES);
    layout->end = layout->slots + shape->slots * layout->slot_bytes;
    return layout->end > offset;
}

uint64_t tc_coupon_checksum(uint64_t sum, const void *data, size_t len)
{
    /* Each step is a bijection, so another start, or damage within one unit, always shows. */
    for (size_t at = 0; at < len; at += TC_PORT_UNIT_BYTES) {
        sum = (sum + 1 + tc_load_u64((const uint8_t *)data + at)) * 0x9e3779b97f4a7c15U;
        sum ^= sum >> 32;
    }
    return sum;
}
