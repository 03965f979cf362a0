/* image: what provisioning puts in a device's flash. It is secret.
 *
 *   sector 0      the settings below
 *   sectors 1, 2  the count of starts (client/device/starts.h)
 *   the rest      for a stream attested with LMS, the signing area (client/device/coupons.h) */
#ifndef TC_CLIENT_DEVICE_IMAGE_H
#define TC_CLIENT_DEVICE_IMAGE_H

#include "client/device/timecrypt_port.h"
#include "client/include/timecrypt/schemes.h"
#include "crypto/public/hash.h"

#define TC_IMAGE_MAGIC "TCdevice"

/* A day of 25 hours, 31 times. */
#define TC_IMAGE_MAX_WINDOW_NS (INT64_C(31) * 25 * 3600 * 1000000000)

enum {
    TC_IMAGE_FORMAT = 1,
    TC_IMAGE_STARTS_AT = TC_PORT_SECTOR_BYTES,
    TC_IMAGE_SIGNING_AT = 3 * TC_PORT_SECTOR_BYTES,
    TC_IMAGE_MAX_DECIMALS = 9
};

/* All that writing needs. Numbers of eight bytes are little-endian. */
typedef struct {
    uint8_t columns, decimals[TC_GROUP_COLUMNS], scheme, batch;
    tc_stream_id stream;
    uint8_t generation[8], origin_ns[8], window_ns[8];
    tc_secret secret; /* of that generation */
} tc_image_stream;

typedef struct {
    char magic[sizeof TC_IMAGE_MAGIC - 1];
    uint8_t format;
    tc_image_stream stream;
    uint8_t signing_key[64];           /* of the device's identity, for Ed25519 */
    uint8_t signer_bytes, signer[255]; /* how each of its signatures starts */
    tc_hash check;
} tc_image_settings;

_Static_assert(sizeof(tc_image_settings) == 452, "it is stored as it is, so it has no padding");

static inline tc_hash tc_image_check(const tc_image_settings *settings)
{
    return TC_HASH("timecrypt v1 device image",
                   tc_bytes_at(settings, offsetof(tc_image_settings, check)));
}

#endif
