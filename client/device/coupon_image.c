#include "client/device/coupon_image.h"

#include "crypto/secret/lms_tree.h"

#include <stdlib.h>

tc_status tc_coupon_check_shape(const tc_coupon_shape *shape, tc_coupon_layout *layout)
{
    return tc_coupon_layout_of(shape, 0, layout)
               ? TC_OK
               : TC_FAIL(
                     TC_ERR_INVALID,
                     "no coupons have height %u, width %u, stride %u and %u slots: the height is "
                     "5, 10 or 15, the width 1, 2, 4 or 8, the stride from 1 to 2^width, and "
                     "there are at most %d slots",
                     shape->height, shape->width, shape->stride, shape->slots,
                     TC_COUPONS_MAX_SLOTS);
}

tc_status tc_coupon_image(const tc_coupon_shape *shape, tc_buf *image,
                          uint8_t public_key[TC_HSS_PUBLIC_KEY_BYTES])
{
    tc_coupon_layout layout;
    TC_TRY(tc_coupon_check_shape(shape, &layout));
    size_t leaves = (size_t)1 << shape->height;
    tc_hash *nodes = calloc(2 * leaves, sizeof *nodes);
    image->secret = true;
    uint8_t *area = nodes == NULL ? NULL : tc_buf_extend(image, layout.end);
    if (area == NULL) {
        free(nodes);
        return TC_NO_MEMORY();
    }

    tc_coupon_header header = {.version = TC_COUPONS_VERSION,
                               .slots = (uint8_t)shape->slots,
                               .stride_less_one = (uint8_t)(shape->stride - 1)};
    memcpy(header.magic, TC_COUPONS_MAGIC, sizeof header.magic);
    tc_lms_key_draw(shape->height, shape->width, &header.key);
    tc_store_u64(header.checksum, tc_coupon_header_checksum(&header));
    tc_lms_tree_build(&header.key, nodes);
    tc_lms_tree_public_key(&header.key.params, nodes, public_key);

    memcpy(area, &header, sizeof header);
    memcpy(area + layout.upper_nodes, nodes, layout.leaf_nodes - layout.upper_nodes);
    memcpy(area + layout.leaf_nodes, nodes + leaves, layout.marks - layout.leaf_nodes);
    memset(area + layout.marks, 0xff, layout.end - layout.marks);
    TC_WIPE(header);
    free(nodes);
    return TC_OK;
}
