/* Provisioning devices, and relaying their frames.
 * timecrypt.h has the conventions. */
#ifndef TIMECRYPT_DEVICES_H
#define TIMECRYPT_DEVICES_H

#include "timecrypt/streams.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A device (timecrypt_device.h) writes one stream, whose windows have a fixed length and which has
 * no epochs. Its columns are the stream's first. */
typedef struct tc_provision tc_provision;

TC_API TC_MUST_CHECK tc_status tc_provision_new(tc_provision **provision);

/* At most 16, each with 0 to 9 decimals. One with none holds integers. */
TC_API TC_MUST_CHECK tc_status tc_provision_add_column(tc_provision *provision, const char *name,
                                                       uint32_t decimals);

/* For an attested stream: how many windows one signature covers, 1 to 64; 1 by default. */
TC_API TC_MUST_CHECK tc_status tc_provision_set_batch(tc_provision *provision, uint32_t windows);

/* For one attested with LMS: a key for 2^height signatures (5, 10 or 15), its Winternitz width (1,
 * 2, 4 or 8), and room for some coupons that keep every stride-th value of a chain. The defaults
 * are 10, 4, 1 and 4. */
TC_API TC_MUST_CHECK tc_status tc_provision_set_coupons(tc_provision *provision, uint32_t height,
                                                        uint32_t width, uint32_t stride,
                                                        uint32_t coupons);

/* The time from which its frames are taken, as tc_grant_set_range_text reads it. By default, and
 * for NULL, that is the start of the newest window that has data, or any time if none has. */
TC_API TC_MUST_CHECK tc_status tc_provision_set_start(tc_provision *provision, const char *time);

/* Gives a new identity a write grant, and durably writes its flash image, which is secret, to a new
 * file. Its keys open only its own frames. Only an owner may, and the stream gets format 2. Once
 * someone who could open future frames is revoked, they are held (tc_permit_device_keys). */
TC_API TC_MUST_CHECK tc_status tc_stream_provision(tc_stream *stream, tc_provision *provision,
                                                   const char *path);

/* Afterwards: the device's id, and the size of its image. */
TC_API const char *tc_provision_id(const tc_provision *provision);
TC_API size_t tc_provision_image_bytes(const tc_provision *provision);
TC_API void tc_provision_free(tc_provision *provision);

typedef enum tc_frame_fate {
    TC_FRAME_STORED = 0,   /* durably */
    TC_FRAME_REPEATED = 1, /* it adds nothing */
    TC_FRAME_HELD = 2,     /* keep it, as for an unknown fate: it may be stored later */
    TC_FRAME_INVALID = 3,  /* it is damaged or forged */
} tc_frame_fate;

typedef void tc_frame_visitor(void *context, size_t index, tc_frame_fate fate, const char *why);

/* A relay commits frames to any streams for which the identity is a relay, a writer or the owner.
 */
typedef struct tc_relay tc_relay;

TC_API TC_MUST_CHECK tc_status tc_relay_new(tc_client *client, tc_relay **relay);

/* Has a writer store frames with keys from before a revocation, which whoever was revoked as a
 * writer could have made. */
TC_API void tc_relay_set_old_keys(tc_relay *relay, bool accept);

/* Commits up to 65,536 frames in any order, and calls `visit` for each in turn. If the server or a
 * stream fails, those frames are held, the others go on, and it returns the failure. Sending a
 * frame again is safe. */
TC_API TC_MUST_CHECK tc_status tc_relay_send(tc_relay *relay, const void *const *frames,
                                             const size_t *lens, size_t count,
                                             tc_frame_visitor *visit, void *context);
TC_API void tc_relay_free(tc_relay *relay);

/* Publishes the views' buckets that the data has passed, which a relay has no keys to do. An owner
 * or a writer may. A flush does it by itself. */
TC_API TC_MUST_CHECK tc_status tc_stream_publish(tc_stream *stream);

/* Each version of a shared bucket shows its readers a difference. So a bucket is published again
 * for late frames once, and is then held. These count the held ones, as the handle last saw them,
 * and publish them. Only an owner may. */
TC_API uint64_t tc_stream_held_buckets(tc_stream *stream);
TC_API TC_MUST_CHECK tc_status tc_stream_publish_held(tc_stream *stream);

#ifdef __cplusplus
}
#endif

#endif
