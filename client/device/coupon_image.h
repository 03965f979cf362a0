/* coupon_image: draws a device's hash-based key, and lays out its flash. For hosts only. */
#ifndef TC_CLIENT_DEVICE_COUPON_IMAGE_H
#define TC_CLIENT_DEVICE_COUPON_IMAGE_H

#include "client/device/coupon_layout.h"
#include "crypto/public/lms.h"

/* TC_ERR_INVALID for a shape that is not valid. */
TC_MUST_CHECK tc_status tc_coupon_check_shape(const tc_coupon_shape *shape,
                                              tc_coupon_layout *layout);

/* Appends the whole area, in whole sectors, and marks the buffer as secret. The area works at the
 * start of any sector. TC_ERR_INVALID for a shape that is not valid.
 *
 * The image holds the count of used leaves, so write it to one device, once, and destroy it. Its
 * blank units must stay unprogrammed. */
TC_MUST_CHECK tc_status tc_coupon_image(const tc_coupon_shape *shape, tc_buf *image,
                                        uint8_t public_key[TC_HSS_PUBLIC_KEY_BYTES]);

#endif
