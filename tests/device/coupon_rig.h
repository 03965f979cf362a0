/* coupon_rig: a provisioned signing area on simulated flash, and a watch on all that it signs. */
#ifndef TC_TESTS_DEVICE_COUPON_RIG_H
#define TC_TESTS_DEVICE_COUPON_RIG_H

#include "client/device/coupon_image.h"
#include "client/device/coupons.h"
#include "tests/device/flash.h"
#include "tests/support/check.h"

/* The area follows a sector that is not its own. */
enum {
    RIG_OFFSET = TC_PORT_SECTOR_BYTES
};

/* Criterion's assertions each send a message, which is too slow for the inner loops. */
#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            cr_assert_fail("%s", #condition);                                                      \
        }                                                                                          \
    } while (0)

typedef struct {
    tc_coupons coupons;
    tc_buf image, signature;
    uint8_t public_key[TC_HSS_PUBLIC_KEY_BYTES], message[32];
    int64_t last_leaf; /* of which any byte has left */
    uint64_t hashes;   /* by the latest signing */
} coupon_rig;

extern coupon_rig rig;
extern uint64_t hashes_so_far;

void rig_provision(tc_coupon_shape shape);

/* Back to the flash as it was provisioned, opened. */
void rig_reset(void);
void rig_free(void);

/* Signs a message that depends on the number. Fails the test if a piece leaves before its leaf is
 * marked, if a leaf comes again, or if a whole signature does not verify. */
tc_status rig_sign(uint64_t number);

bool rig_slots_are_blank(void);

#endif
