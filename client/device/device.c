/* device: starting, and collecting rows.
 *
 * No pad is ever used twice because a salt lives only in RAM, and encrypts rising windows. It comes
 * from the generator and the count of starts together, so either alone keeps two starts apart:
 *
 *   salt, key of chunk keys = mac(generation secret, "timecrypt v1 device start",
 *                                 32 random bytes | u64 start | the image's check) */
#include "base/civil.h"
#include "base/clock.h"
#include "client/device/signing.h"
#include "client/device/starts.h"

enum {
    MAX_ROWS = 65535,
    EMPTY_FRAME_BYTES = 216
};

_Static_assert(TC_DEVICE_MEMORY_BYTES(0, 0, 0, 0) >=
                   sizeof(tc_device) + EMPTY_FRAME_BYTES + 4 * _Alignof(tc_field),
               "the header asks for enough, with the padding between the parts");

/* Takes the next part of the memory, or NULL. */
static void *carve(tc_buf *memory, size_t len)
{
    size_t skipped = (0 - (uintptr_t)(memory->data + memory->len)) % _Alignof(tc_field);
    skipped += (0 - (uintptr_t)(memory->data + memory->len + skipped)) % _Alignof(int64_t);
    memory->failed |= skipped + len > memory->capacity - memory->len;
    memory->len += memory->failed ? 0 : skipped + len;
    return memory->failed ? NULL : memory->data + memory->len - len;
}

static tc_device_status lay_out(const tc_image_stream *image, size_t max_rows, tc_buf memory,
                                tc_device **made)
{
    size_t columns = image->columns,
           batch = image->scheme != TC_ATTESTATION_NONE ? image->batch : 0;
    /* Times take at most 7 bytes a row, and numbers 5. Signing borrows it for the batch's leaves.
     */
    size_t frame_bytes =
        EMPTY_FRAME_BYTES + 7 * max_rows + columns * (250 + 5 * max_rows) + batch * sizeof(tc_hash);
    tc_device *device = carve(&memory, sizeof *device);
    if (device == NULL) {
        return TC_DEVICE_NO_MEMORY;
    }
    memset(device, 0, sizeof *device);
    device->multipliers = carve(&memory, columns * TC_FRAME_COLUMN_DIGEST_BYTES);
    device->times = carve(&memory, max_rows * sizeof *device->times);
    device->batch = carve(&memory, batch * sizeof *device->batch);
    device->numbers = carve(&memory, columns * max_rows * sizeof *device->numbers);
    device->frame = (tc_buf){carve(&memory, frame_bytes), 0, .capacity = frame_bytes};
    device->pads = carve(&memory, tc_pads_bytes(columns));
    if (memory.failed) {
        return TC_DEVICE_NO_MEMORY;
    }
    device->pad_slots = 1 + (memory.capacity - memory.len) / tc_pads_bytes(columns);
    device->image = *image;
    device->memory = memory.data;
    device->memory_bytes = memory.capacity;
    device->max_rows = max_rows;
    device->next_window = -TC_MAX_WINDOW;
    *made = device;
    return TC_DEVICE_OK;
}

/* The check has no key, so it shows only that the image is as someone made it. */
static bool is_sound(const tc_image_stream *stream)
{
    uint64_t window_ns = tc_load_u64(stream->window_ns);
    bool sound = stream->columns >= 1 && stream->columns <= TC_GROUP_COLUMNS &&
                 stream->scheme <= TC_ATTESTATION_LMS && stream->batch >= 1 &&
                 stream->batch <= TC_FRAME_MAX_BATCH && window_ns >= TC_NS_PER_MS &&
                 window_ns <= TC_IMAGE_MAX_WINDOW_NS;
    for (size_t column = 0; column < TC_GROUP_COLUMNS; column++) {
        sound = sound && stream->decimals[column] <= TC_IMAGE_MAX_DECIMALS;
    }
    return sound;
}

static tc_device_status read_settings(size_t columns, tc_image_settings *settings)
{
    if (!tc_port_flash_read(0, settings, sizeof *settings)) {
        return TC_DEVICE_FLASH_FAILED;
    }
    if (memcmp(settings->magic, TC_IMAGE_MAGIC, sizeof settings->magic) != 0) {
        return TC_DEVICE_NO_IMAGE;
    }
    tc_hash check = tc_image_check(settings);
    return settings->format > TC_IMAGE_FORMAT                                 ? TC_DEVICE_NEW_FORMAT
           : !TC_SAME(check, settings->check) || !is_sound(&settings->stream) ? TC_DEVICE_NO_IMAGE
           : settings->stream.columns != columns ? TC_DEVICE_OTHER_COLUMNS
                                                 : TC_DEVICE_OK;
}

static tc_device_status draw_salt(tc_device *device, const tc_hash *image)
{
    tc_block drawn[2];
    uint32_t start;
    /* A generator that is stuck on one value, or one block, is plainly broken. */
    if (!tc_port_random(drawn[0].bytes, sizeof drawn[0]) ||
        !tc_port_random(drawn[1].bytes, sizeof drawn[1]) || TC_SAME(drawn[0], drawn[1])) {
        return TC_DEVICE_NO_ENTROPY;
    }
    if (!tc_starts_count(TC_IMAGE_STARTS_AT, &start)) {
        return TC_DEVICE_FLASH_FAILED;
    }
    TC_MAC(&device->image.secret, drawn, "timecrypt v1 device start", TC_BYTES_OF(drawn),
           TC_U64_PART(start), TC_BYTES_OF(*image));
    device->salt = drawn[0];
    device->chunk_keys = drawn[1];
    TC_WIPE(drawn);
    return TC_DEVICE_OK;
}

/* Out of line, so that the settings leave the stack before the keys are derived. */
__attribute__((noinline)) static tc_device_status
load(tc_buf memory, size_t columns, size_t max_rows, tc_hash *check, tc_device **device)
{
    tc_image_settings settings;
    tc_device_status status = read_settings(columns, &settings);
    status = status == TC_DEVICE_OK ? lay_out(&settings.stream, max_rows, memory, device) : status;
    *check = settings.check;
    TC_WIPE(settings);
    return status;
}

tc_device_status tc_device_open(void *memory, size_t memory_bytes, size_t columns, size_t max_rows,
                                tc_device **device)
{
    tc_hash check;
    *device = NULL;
    tc_device_status status =
        max_rows > 0 && max_rows <= MAX_ROWS
            ? load((tc_buf){memory, 0, .capacity = memory_bytes}, columns, max_rows, &check, device)
            : TC_DEVICE_INVALID;
    status = status == TC_DEVICE_OK ? draw_salt(*device, &check) : status;
    status = status == TC_DEVICE_OK ? tc_signing_start(*device) : status;
    if (status == TC_DEVICE_OK) {
        tc_pads_start(*device);
    } else {
        tc_device_close(*device);
        *device = NULL;
    }
    return status;
}

void tc_device_close(tc_device *device)
{
    if (device != NULL) {
        tc_wipe(device->memory, device->memory_bytes);
    }
}

/* False for a time so far from now that it cannot be a reading's. */
static bool window_of(const tc_device *device, int64_t time_ns, int64_t *window)
{
    int64_t since_ns;
    if (time_ns == TC_TIME_MAX ||
        __builtin_sub_overflow(time_ns, (int64_t)tc_load_u64(device->image.origin_ns), &since_ns)) {
        return false;
    }
    *window = tc_floor_div(since_ns, (int64_t)tc_load_u64(device->image.window_ns));
    return true;
}

tc_device_status tc_device_send(tc_device *device)
{
    if (device->rows == 0) {
        return TC_DEVICE_OK;
    }
    tc_frame_window sent = {.window = device->window};
    tc_window_seal(device, &sent.chunk_hash);
    device->rows = 0;
    tc_port_emit(device->frame.data, device->frame.len, true);
    if (device->image.scheme == TC_ATTESTATION_NONE) {
        return TC_DEVICE_OK;
    }
    device->batch[device->batch_count++] = sent;
    return device->batch_count == device->image.batch ? tc_device_sign(device) : TC_DEVICE_OK;
}

tc_device_status tc_device_add(tc_device *device, int64_t time_ns, const int32_t *numbers)
{
    int64_t window;
    if (!window_of(device, time_ns, &window) || window < device->next_window ||
        (device->rows > 0 && time_ns <= device->times[device->rows - 1])) {
        return TC_DEVICE_BAD_TIME;
    }
    tc_device_status status = window != device->window ? tc_device_send(device) : TC_DEVICE_OK;
    if (device->rows == device->max_rows) {
        return TC_DEVICE_WINDOW_FULL;
    }
    device->window = window;
    device->times[device->rows] = time_ns;
    for (size_t column = 0; column < device->image.columns; column++) {
        device->numbers[column * device->max_rows + device->rows] = numbers[column];
    }
    device->rows++;
    return status;
}

tc_device_status tc_device_prepare(tc_device *device, int64_t now_ns, bool *more)
{
    int64_t first;
    *more = false;
    if (!window_of(device, now_ns, &first)) {
        return TC_DEVICE_BAD_TIME;
    }
    first = device->rows > 0 ? device->window : TC_MAX(first, device->next_window);
    for (int64_t window = first; window < first + (int64_t)device->pad_slots; window++) {
        if (!tc_pads_are_ready(device, window)) {
            tc_pads_for(device, window);
            *more = true;
            return TC_DEVICE_OK;
        }
    }
    return tc_signing_prepare(device, more);
}
