/* coupon_layout: where things are in the flash area of a hash-based key.
 *
 *   area   = header | upper nodes | leaves' nodes | marks | blank to a sector's end | slots
 *   header = "TCHS" | version | slots | stride - 1 | zeros (7) | id (16) | height | width
 *            | seed (32) | checksum (8)
 *   slot   = blank, or a coupon, in whole sectors
 *   coupon = randomizer | lower path | for each chain, every stride-th value | seal (8)
 *
 * Upper nodes are by node number, down to four levels above the leaves. A device computes the
 * three levels between from the leaves' nodes, and a leaf's siblings there are its lower path. The
 * leaves' nodes are stored because computing one takes up to 8 KB of memory.
 *
 * Each leaf has one unit as its mark, and is used once any bit of that is programmed. Only slots
 * are ever erased. Leaf n's coupon goes in slot n modulo their number.
 *
 * The seal is a checksum of the leaf's number and of the coupon's part in the seal's sector. */
#ifndef TC_CLIENT_DEVICE_COUPON_LAYOUT_H
#define TC_CLIENT_DEVICE_COUPON_LAYOUT_H

#include "client/device/timecrypt_port.h"
#include "crypto/secret/lms_key.h"

#define TC_COUPONS_MAGIC "TCHS"

enum {
    TC_COUPONS_VERSION = 1,
    TC_COUPONS_MAX_SLOTS = 255,
    TC_COUPONS_LOWER_LEVELS = 3,
    TC_COUPON_HEAD_BYTES = (1 + TC_COUPONS_LOWER_LEVELS) * sizeof(tc_hash)
};

typedef struct {
    uint8_t magic[4], version, slots, stride_less_one, zeros[7];
    tc_lms_key key;
    uint8_t checksum[8];
} tc_coupon_header;

_Static_assert(sizeof(tc_coupon_header) == 72, "stored as it is");

typedef struct {
    unsigned height; /* 5, 10 or 15: the key makes 1 << height signatures */
    unsigned width;  /* 1, 2, 4 or 8 */
    unsigned stride; /* 1 to 1 << width */
    unsigned slots;  /* 0 to TC_COUPONS_MAX_SLOTS */
} tc_coupon_shape;

typedef struct {
    uint32_t upper_nodes, leaf_nodes, marks, slots, end; /* offsets in flash */
    uint32_t slot_bytes, chain_bytes;
    uint32_t seal; /* from a slot's start */
} tc_coupon_layout;

/* For an area that starts at `offset`. False if the shape is none of the above. */
bool tc_coupon_layout_of(const tc_coupon_shape *shape, uint32_t offset, tc_coupon_layout *layout);

/* Continues a checksum over whole units. It finds damage, and is no defence against an attacker,
 * who could read the seed anyway. */
uint64_t tc_coupon_checksum(uint64_t sum, const void *data, size_t len);

static inline uint64_t tc_coupon_header_checksum(const tc_coupon_header *header)
{
    return tc_coupon_checksum(0, header, offsetof(tc_coupon_header, checksum));
}

#endif
