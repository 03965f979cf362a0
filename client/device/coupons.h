/* coupons: one-level HSS signatures (RFC 8554) on a device, mostly computed ahead of time.
 *
 * A coupon holds values from the hash chains of one leaf, so that signing looks them up instead of
 * walking the chains (Aysu and Schaumont, "Precomputation Methods for Hash-Based Signatures on
 * Energy-Harvesting Platforms"). The signature is the same with or without one.
 *
 * Whenever the power fails:
 *   - no leaf signs twice: its mark is programmed before the first byte leaves, and never erased;
 *   - no damaged coupon is used: its seal is programmed last and erased first;
 *   - the area opens again, having lost at most the leaf or the coupon that was under way.
 *
 * Any function that returns a status gives TC_ERR_IO if the flash fails, and may be called again.
 * Freestanding, so no status comes with a message. */
#ifndef TC_CLIENT_DEVICE_COUPONS_H
#define TC_CLIENT_DEVICE_COUPONS_H

#include "client/device/coupon_layout.h"

/* Holds the seed until it is closed. Keep one for each area. */
typedef struct {
    tc_lms_key key;
    uint16_t stride, slots;
    tc_coupon_layout layout;
    /* Leaves from `next` to before `ready_end` have coupons, and the slots of those from there to
     * before `blank_end` are known to be blank. */
    uint32_t next, ready_end, blank_end;
    bool has_path; /* of `next` */
    tc_hash lower_path[TC_COUPONS_LOWER_LEVELS];
} tc_coupons;

/* Takes the next piece of a signature, of at most 32 bytes. */
typedef void tc_coupons_sink(void *context, tc_bytes piece);

/* Opens the area that starts at a sector's start, else TC_ERR_INVALID. It only reads.
 * TC_ERR_FORMAT for a newer version, and TC_ERR_VERIFY for no area or a damaged header. */
TC_MUST_CHECK tc_status tc_coupons_open(tc_coupons *coupons, uint32_t offset);
void tc_coupons_close(tc_coupons *coupons);

/* Erases used and unfinished coupons. A used one and its signature would let anyone who reads the
 * flash forge another, and signing has no time to erase, so call this or prepare soon after. */
TC_MUST_CHECK tc_status tc_coupons_destroy_used(tc_coupons *coupons);

/* Destroys used coupons and makes one more. TC_ERR_LIMIT if every slot, or every remaining leaf,
 * has one already. */
TC_MUST_CHECK tc_status tc_coupons_prepare(tc_coupons *coupons);

/* Computes only the next signature's Merkle path, into memory. TC_ERR_LIMIT if no leaf is left. */
TC_MUST_CHECK tc_status tc_coupons_cache_path(tc_coupons *coupons);

uint32_t tc_coupons_ready(const tc_coupons *coupons);
uint32_t tc_coupons_remaining(const tc_coupons *coupons);
size_t tc_coupons_signature_bytes(const tc_coupons *coupons);

/* Signs with a coupon if one is ready, and otherwise computes. TC_ERR_LIMIT if no leaf is left.
 * After TC_ERR_IO, discard whatever the sink was given. No hash is under way while it runs. */
TC_MUST_CHECK tc_status tc_coupons_sign(tc_coupons *coupons, const uint8_t message[32],
                                        tc_coupons_sink *sink, void *context);

#endif
