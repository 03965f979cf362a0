/* device: the frames that a relay is sent, and the image that a device starts from. */
#include <sodium.h>

#include "client/core/stream/frame.h"
#include "client/core/stream/record.h"
#include "client/device/image.h"
#include "client/device/timecrypt_device.h"
#include "client/sdk/session/stream.h"
#include "tests/fuzz/machine.h"
#include "tests/fuzz/world.h"

static tc_buf flash, frame, frames;

static bool is_in_flash(uint32_t offset, size_t len)
{
    return offset <= flash.len && len <= flash.len - offset;
}

bool tc_port_flash_read(uint32_t offset, void *out, size_t len)
{
    return is_in_flash(offset, len) && memcpy(out, flash.data + offset, len);
}

bool tc_port_flash_program(uint32_t offset, const void *data, size_t len)
{
    return is_in_flash(offset, len) && memcpy(flash.data + offset, data, len);
}

bool tc_port_flash_erase(uint32_t offset)
{
    return is_in_flash(offset, TC_PORT_SECTOR_BYTES) &&
           memset(flash.data + offset, 0xff, TC_PORT_SECTOR_BYTES);
}

bool tc_port_random(uint8_t *out, size_t len)
{
    tc_random(out, len);
    return true;
}

bool tc_port_ed25519_sign(const uint8_t key[64], const uint8_t message[32], uint8_t signature[64])
{
    return crypto_sign_detached(signature, NULL, message, 32, key) == 0;
}

void tc_port_emit(const uint8_t *piece, size_t len, bool ends_frame)
{
    tc_buf_put(&frame, tc_bytes_at(piece, len));
    if (ends_frame) {
        tc_buf_blob(&frames, tc_buf_view(&frame));
        frame.len = 0;
    }
}

static void load_image(void)
{
    flash.len = frames.len = 0;
    tc_buf_put(&flash, tc_buf_view(&world.image));
}

/* Sends two windows, of which the stream already has the first. */
static bool run_device(void)
{
    enum {
        COLUMNS = 2,
        ROWS = 4
    };
    uint8_t memory[TC_DEVICE_MEMORY_BYTES(COLUMNS, ROWS, 1, TC_FRAME_MAX_BATCH)];
    tc_device *device;
    if (tc_device_open(memory, sizeof memory, COLUMNS, ROWS, &device) != TC_DEVICE_OK) {
        return false;
    }
    for (int32_t row = 0; row < 4; row++) {
        tc_device_add(device, START + 1 + row * HOUR / 2, (int32_t[]){row * 125, -row});
    }
    bool more, sent = tc_device_send(device) == TC_DEVICE_OK;
    tc_device_prepare(device, NOW, &more);
    tc_device_close(device);
    return sent;
}

static void sow_images(void)
{
    tc_buf input = {0};
    tc_buf_put(&input, tc_bytes_at(world.image.data, sizeof(tc_image_settings)));
    tc_buf_put(&input, tc_bytes_at("\x00\x10\xff\x00\x20\xff", 6));
    seed_buf(&input);
}

/* The settings, which get their checksum, and then edits: a u16 place and its new byte. */
static bool run_image(tc_bytes input)
{
    tc_cursor in = tc_cursor_over(input);
    tc_image_settings settings;
    TC_CURSOR_INTO(&in, settings);
    settings.check = tc_image_check(&settings);
    load_image();
    memcpy(flash.data, &settings, sizeof settings);
    while (in.rest.len > 0) {
        size_t place = tc_cursor_u8(&in);
        place |= (size_t)tc_cursor_u8(&in) << 8;
        flash.data[place % flash.len] = tc_cursor_u8(&in);
    }
    return run_device();
}

enum {
    TO_OWNER = 1,
    AS_IS = 2
};

static void sow_frames(void)
{
    load_image();
    REQUIRE(run_device());
    for (int flags = 0; flags <= TO_OWNER; flags++) {
        tc_buf input = {0};
        tc_buf_u8(&input, (uint8_t)flags);
        tc_buf_put(&input, tc_buf_view(&frames));
        seed_buf(&input);
        for (tc_cursor in = tc_cursor_over(tc_buf_view(&frames)); in.rest.len > 0;) {
            tc_buf_u8(&input, (uint8_t)flags);
            tc_buf_blob(&input, tc_cursor_blob(&in));
            seed_buf(&input);
        }
    }
}

/* As a device that has been taken over could. */
static void renew_macs(tc_buf *bytes)
{
    const tc_keyring *keyring = &world.streams[SENSOR]->state->definition->keyring;
    tc_frame read;
    if (tc_frame_read(tc_buf_view(bytes), &read) == TC_OK && read.kind == TC_FRAME_WINDOW) {
        tc_place_bytes place =
            tc_record_place(&read.stream, &(tc_place){{0}, read.record.window, &read.run});
        tc_block mac = tc_record_mac(&keyring->generations[0].secret, &place, read.record.digest,
                                     read.record.summary);
        memcpy(bytes->data + (read.record.mac.data - bytes->data), &mac, sizeof mac);
        tc_secret link_key;
        tc_keyring_link_key(keyring, 0, &link_key);
        mac = tc_frame_link_mac(&link_key, read.content);
        memcpy(bytes->data + read.content.len, &mac, sizeof mac);
    }
}

static void count_fate(void *context, size_t index, tc_frame_fate fate, const char *why)
{
    size_t *count = context;
    REQUIRE(index == (*count)++ && fate != TC_FRAME_STORED && why[0] != '\0');
}

static bool run_frames(tc_bytes input)
{
    enum {
        MOST = 8
    };
    tc_cursor in = tc_cursor_over(input);
    uint8_t flags = tc_cursor_u8(&in);
    buf_list given = {0};
    const void *starts[MOST];
    size_t lens[MOST], told = 0;
    for (size_t i = 0; i < MOST && in.rest.len > 0; i++) {
        buf_list_add(&given, tc_cursor_blob(&in));
        if ((flags & AS_IS) == 0) {
            renew_macs(&given.items[i]);
        }
        starts[i] = given.items[i].data;
        lens[i] = given.items[i].len;
    }
    tc_relay *relay;
    MUST(tc_relay_new(world.clients[flags & TO_OWNER ? OWNER : RELAY], &relay));
    tc_status status = tc_relay_send(relay, starts, lens, given.count, count_fate, &told);
    REQUIRE(told == given.count);
    tc_relay_free(relay);
    buf_list_free(&given);
    return status == TC_ERR_NO_SPACE; /* so it came to a commit */
}

const decoder device_decoders[] = {
    {"frames", "frames", sow_frames, run_frames, 100},
    {"image", "images", sow_images, run_image, 60},
    {0},
};
