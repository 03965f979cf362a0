#include "client/device/signing.h"

#include "crypto/attestation.h"

tc_device_status tc_signing_start(tc_device *device)
{
    (void)device;
    return TC_DEVICE_OK;
}
tc_device_status tc_signing_prepare(tc_device *device, bool *made)
{
    (void)device;
    *made = false;
    return TC_DEVICE_OK;
}

/* The frame's buffer is free between windows, and holds the leaves. */
static tc_hash message_of(tc_device *device)
{
    tc_hash *leaves = (tc_hash *)device->frame.data;
    const tc_run *run = &device->run;
    for (size_t i = 0; i < device->batch_count; i++) {
        leaves[i] =
            tc_attestation_leaf(&device->image.stream, device->batch[i].window, run->generation,
                                run->columns, &run->salt, &device->batch[i].chunk_hash);
    }
    return tc_attestation_message(leaves, device->batch_count);
}

/* Sends all of the frame that comes before the signature's own bytes. */
static bool emit_start(tc_device *device)
{
    tc_buf *frame = &device->frame;
    uint8_t signer_bytes;
    frame->len = 0;
    tc_frame_put_head(TC_FRAME_SIGNATURE, &device->image.stream, &device->run, frame);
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

tc_device_status tc_device_sign(tc_device *device)
{
    if (device->batch_count == 0) {
        return TC_DEVICE_OK;
    }
    tc_hash message = message_of(device);
    bool done = emit_start(device) && sign_ed25519(&message);
    /* After a failure this ends a frame that a relay will find invalid. */
    tc_port_emit(device->frame.data, 0, true);
    device->batch_count = 0;
    return done ? TC_DEVICE_OK : TC_DEVICE_NOT_SIGNED;
}
