#include "client/device/signing.h"

#include "crypto/secret/attestation.h"

/* A constant where the firmware does without LMS, so that the linker drops the coupons. */
static bool has_lms(const tc_device *device)
{
#ifdef TC_DEVICE_NO_LMS
    (void)device;
    return false;
#else
    return device->image.scheme == TC_ATTESTATION_LMS;
#endif
}

tc_device_status tc_signing_start(tc_device *device)
{
    if (!has_lms(device)) {
        return device->image.scheme >= TC_ATTESTATION_LMS ? TC_DEVICE_NEW_FORMAT : TC_DEVICE_OK;
    }
    tc_status status = tc_coupons_open(&device->coupons, TC_IMAGE_SIGNING_AT);
    return status == TC_OK           ? TC_DEVICE_OK
           : status == TC_ERR_IO     ? TC_DEVICE_FLASH_FAILED
           : status == TC_ERR_FORMAT ? TC_DEVICE_NEW_FORMAT
                                     : TC_DEVICE_NO_IMAGE;
}

tc_device_status tc_signing_prepare(tc_device *device, bool *made)
{
    tc_status status = has_lms(device) ? tc_coupons_prepare(&device->coupons) : TC_ERR_LIMIT;
    *made = status == TC_OK;
    return status == TC_OK || status == TC_ERR_LIMIT ? TC_DEVICE_OK : TC_DEVICE_FLASH_FAILED;
}

uint32_t tc_device_signatures_left(const tc_device *device)
{
    return has_lms(device) ? tc_coupons_remaining(&device->coupons) : UINT32_MAX;
}

/* The frame's buffer is free between windows, and holds the leaves. */
static tc_hash message_of(tc_device *device)
{
    tc_hash *leaves = (tc_hash *)device->frame.data;
    tc_run run = tc_device_run(device);
    for (size_t i = 0; i < device->batch_count; i++) {
        leaves[i] =
            tc_attestation_leaf(&device->image.stream, device->batch[i].window, run.generation,
                                run.columns, &device->salt, &device->batch[i].chunk_hash);
    }
    return tc_attestation_message(leaves, device->batch_count);
}

/* Sends all of the frame that comes before the signature's own bytes. */
static bool emit_start(tc_device *device)
{
    tc_buf *frame = &device->frame;
    uint8_t signer_bytes;
    frame->len = 0;
    tc_run run = tc_device_run(device);
    tc_frame_put_head(TC_FRAME_SIGNATURE, &device->image.stream, &run, frame);
    tc_buf_u8(frame, (uint8_t)device->batch_count);
    tc_port_emit(frame->data, frame->len, false);
    for (size_t i = 0; i < device->batch_count; i++) {
        frame->len = 0;
        tc_buf_u64(frame, (uint64_t)device->batch[i].window);
        tc_buf_put(frame, TC_BYTES_OF(device->batch[i].chunk_hash));
        tc_port_emit(frame->data, frame->len, false);
    }
    if (!tc_port_flash_read(offsetof(tc_image_settings, signer_bytes), &signer_bytes, 1) ||
        !tc_port_flash_read(offsetof(tc_image_settings, signer), frame->data, signer_bytes)) {
        return false;
    }
    tc_port_emit(frame->data, signer_bytes, false);
    return true;
}

static bool sign_ed25519(const tc_hash *message)
{
    uint8_t key[sizeof((tc_image_settings){0}.signing_key)], signature[64];
    bool done = tc_port_flash_read(offsetof(tc_image_settings, signing_key), key, sizeof key) &&
                tc_port_ed25519_sign(key, message->bytes, signature);
    TC_WIPE(key);
    tc_port_emit(signature, done ? sizeof signature : 0, false);
    return done;
}

static void emit_piece(void *context, tc_bytes piece)
{
    (void)context;
    tc_port_emit(piece.data, piece.len, false);
}

tc_device_status tc_device_sign(tc_device *device)
{
    if (device->batch_count == 0) {
        return TC_DEVICE_OK;
    }
    if (tc_device_signatures_left(device) == 0) {
        device->batch_count = 0;
        return TC_DEVICE_NOT_SIGNED;
    }
    tc_hash message = message_of(device);
    bool done = emit_start(device) &&
                (has_lms(device)
                     ? tc_coupons_sign(&device->coupons, message.bytes, emit_piece, NULL) == TC_OK
                     : sign_ed25519(&message));
    /* After a failure this ends a frame that a relay will find invalid. */
    tc_port_emit(device->frame.data, 0, true);
    device->batch_count = 0;
    return done ? TC_DEVICE_OK : TC_DEVICE_NOT_SIGNED;
}
