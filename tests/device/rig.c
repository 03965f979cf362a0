#include "tests/device/rig.h"

#include "base/file.h"

#include <sodium.h>
#include <stdio.h>

enum {
    LARGEST_BATCH = 4
};

const char *const rig_columns[RIG_COLUMNS] = {"a", "b", "c"};
const uint32_t rig_decimals[RIG_COLUMNS] = {0, 2, 9};
entropy_kind rig_entropy;
frame_list rig_frames;

static tc_buf partial, fates;
static uint8_t *memory;
static uint64_t repeating_seed;

bool tc_port_random(uint8_t *out, size_t len)
{
    tc_random(out, len);
    for (size_t i = 0; i < len && rig_entropy != ENTROPY_GOOD; i++) {
        out[i] = rig_entropy == ENTROPY_STUCK ? 7 : (uint8_t)tc_splitmix(&repeating_seed);
    }
    return rig_entropy != ENTROPY_NONE;
}

bool tc_port_ed25519_sign(const uint8_t key[64], const uint8_t message[32], uint8_t signature[64])
{
    return crypto_sign_detached(signature, NULL, message, 32, key) == 0;
}

void tc_port_emit(const uint8_t *piece, size_t len, bool ends_frame)
{
    tc_buf_put(&partial, tc_bytes_at(piece, len));
    if (ends_frame) {
        OK(TC_PUSH(&rig_frames, partial));
        partial = (tc_buf){0};
    }
}

tc_stream *rig_stream(const person *owner, const char *name, tc_attestation scheme)
{
    tc_stream_options *options;
    tc_stream *stream;
    OK(tc_stream_options_new(&options));
    OK(tc_stream_options_set_attestation(options, scheme));
    OK(tc_stream_create(owner->client, name, options, &stream));
    tc_stream_options_free(options);
    return stream;
}

void rig_provision(tc_stream *stream, uint32_t batch)
{
    char directory[SCRATCH_PATH_BYTES], path[2 * SCRATCH_PATH_BYTES];
    tc_provision *provision;
    tc_buf image = {0};
    scratch_directory(directory);
    snprintf(path, sizeof path, "%s/image", directory);
    OK(tc_provision_new(&provision));
    for (size_t i = 0; i < RIG_COLUMNS; i++) {
        OK(tc_provision_add_column(provision, rig_columns[i], rig_decimals[i]));
    }
    OK(tc_provision_set_batch(provision, batch));
    OK(tc_provision_set_coupons(provision, 5, 4, 4, 2));
    OK(tc_stream_provision(stream, provision, path));
    OK(tc_file_read(path, tc_provision_image_bytes(provision), &image));
    flash_load(tc_buf_view(&image));
    tc_buf_free(&image);
    tc_provision_free(provision);
}

tc_device_status rig_start(size_t ahead, tc_device **device)
{
    size_t len = TC_DEVICE_MEMORY_BYTES(RIG_COLUMNS, RIG_ROWS, ahead, LARGEST_BATCH);
    free(memory);
    tc_buf_free(&partial);
    repeating_seed = 0;
    /* Off by one, since firmware may give it any address. */
    OK(TC_NEW(memory, len + 1));
    return tc_device_open(memory + 1, len, RIG_COLUMNS, RIG_ROWS, device);
}

void rig_send_hour(tc_device *device, int64_t hour, int32_t number)
{
    cr_assert_eq(tc_device_add(device, START + hour * HOUR + 30 * MINUTE,
                               (int32_t[]){number, number, number}),
                 TC_DEVICE_OK);
    cr_assert_eq(tc_device_send(device), TC_DEVICE_OK);
}

static void note_fate(void *context, size_t index, tc_frame_fate fate, const char *why)
{
    (void)context;
    cr_assert(index == fates.len && (fate == TC_FRAME_STORED) == (why[0] == '\0'));
    tc_buf_u8(&fates, (uint8_t) "srhi"[fate]);
}

const char *rig_relay(const person *relay, const size_t *places, size_t count, bool old_keys)
{
    const void **frames;
    size_t *lens;
    tc_relay *handle;
    count = places != NULL ? count : rig_frames.count;
    OK(TC_NEW(frames, count));
    OK(TC_NEW(lens, count));
    for (size_t i = 0; i < count; i++) {
        const tc_buf *frame = &rig_frames.items[places != NULL ? places[i] : i];
        frames[i] = frame->data;
        lens[i] = frame->len;
    }
    fates.len = 0;
    OK(tc_relay_new(relay->client, &handle));
    tc_relay_set_old_keys(handle, old_keys);
    OK(tc_relay_send(handle, frames, lens, count, note_fate, NULL));
    tc_relay_free(handle);
    free((void *)frames);
    free(lens);
    return tc_buf_text(&fates);
}

void rig_grant(tc_stream *stream, const person *who, tc_grant_kind kind)
{
    tc_grant *grant;
    OK(tc_grant_new(kind, &grant));
    OK(tc_stream_grant(stream, tc_identity_id(who->identity), grant));
    tc_grant_free(grant);
}

void rig_drop_frames(void)
{
    TC_EACH (frame, &rig_frames) {
        tc_buf_free(frame);
    }
    TC_VEC_FREE(&rig_frames);
}

void rig_free(void)
{
    rig_drop_frames();
    tc_buf_free(&partial);
    tc_buf_free(&fates);
    flash_free();
    free(memory);
    memory = NULL;
}
