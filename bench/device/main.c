/* Firmware that counts the instructions of writing and signing, on synthetic readings.
 *
 * Its image has three columns, windows of an hour, and for signing a batch of two. The radio is
 * left out, and flash is memory, so waiting for either is not counted. */
#include "client/device/example/board.h"
#include "client/device/state.h"

enum {
    COLUMNS = 3,
    ROWS = 60,
    ROUNDS = 16
};

#define MINUTE_NS INT64_C(60000000000)
#define START_NS (INT64_C(1735689600) * 1000000000)

static uint8_t memory[TC_DEVICE_MEMORY_BYTES(COLUMNS, ROWS, 1, 0)];
static uint8_t memory_to_sign[TC_DEVICE_MEMORY_BYTES(COLUMNS, ROWS, 1, 2)];
static tc_device *device;
static int64_t now_ns = START_NS;

static void require(tc_device_status status)
{
    TC_ASSERT(status == TC_DEVICE_OK);
}

/* A random walk, one row a minute. Returns the instructions of adding the rows. */
static uint64_t fill_window(void)
{
    static int32_t numbers[COLUMNS] = {2150, 4800, 101325};
    static uint32_t noise = 1;
    uint64_t instructions = 0;
    for (int row = 0; row < ROWS; row++, now_ns += MINUTE_NS) {
        for (int column = 0; column < COLUMNS; column++) {
            noise = noise * 1664525 + 1013904223;
            numbers[column] += (int32_t)(noise >> 27) - 16;
        }
        board_instructions();
        require(tc_device_add(device, now_ns, numbers));
        instructions += board_instructions();
    }
    return instructions;
}

static uint64_t prepare_all(void)
{
    board_instructions();
    for (bool more = true; more;) {
        require(tc_device_prepare(device, now_ns, &more));
    }
    return board_instructions();
}

static uint64_t whole_window(void)
{
    uint64_t instructions = fill_window();
    require(tc_device_send(device));
    return instructions + board_instructions();
}

static void measure_windows(void)
{
    uint64_t plain = 0, plain_bytes = 0, on_demand = 0, ahead = 0, pads = 0;
    whole_window(); /* the first also descends the key tree */
    uint64_t bytes = board_emitted_bytes();
    for (int round = 0; round < ROUNDS; round++) {
        on_demand += whole_window();
        pads += prepare_all();
        ahead += whole_window();
    }
    board_report("frame_bytes", (board_emitted_bytes() - bytes) / (2 * ROUNDS));
    for (int round = 0; round < ROUNDS; round++) {
        plain += fill_window();
        device->frame.len = 0;
        tc_window_encode(device, &device->frame);
        plain += board_instructions();
        plain_bytes += device->frame.len;
        device->rows = 0;
    }
    board_report("plain_bytes", plain_bytes / ROUNDS);
    board_report("plain", plain / ROUNDS);
    board_report("window", on_demand / ROUNDS);
    board_report("window_ahead", ahead / ROUNDS);
    board_report("pads", pads / ROUNDS);
}

/* All from the window's hash to the last byte of the frame. */
static uint64_t signature(void)
{
    whole_window();
    require(tc_device_sign(device));
    return board_instructions();
}

static void measure_signing(void)
{
    bool lms = device->image.scheme == TC_ATTESTATION_LMS;
    uint64_t computed = 0, looked_up = 0, coupons = 0;
    for (int round = 0; round < ROUNDS; round++) {
        TC_ASSERT(!lms || tc_coupons_cache_path(&device->coupons) == TC_OK);
        computed += signature();
    }
    board_report("sign", computed / ROUNDS);
    if (!lms) {
        return;
    }
    for (int round = 0; round < ROUNDS; round++) {
        board_instructions();
        TC_ASSERT(tc_coupons_prepare(&device->coupons) == TC_OK);
        coupons += board_instructions();
        looked_up += signature();
    }
    board_report("sign_with_coupon", looked_up / ROUNDS);
    board_report("make_coupon", coupons / ROUNDS);
    board_report("coupon_bytes", device->coupons.layout.seal + TC_PORT_UNIT_BYTES);
    board_report("signature_bytes", tc_coupons_signature_bytes(&device->coupons));
}

/* The argument 1 is for an image that signs. */
int board_main(const int64_t *arguments, size_t count)
{
    bool signs = count > 0 && arguments[0] == 1;
    board_mute();
    board_stack_bytes();
    board_instructions();
    require(signs ? tc_device_open(memory_to_sign, sizeof memory_to_sign, COLUMNS, ROWS, &device)
                  : tc_device_open(memory, sizeof memory, COLUMNS, ROWS, &device));
    board_report("open", board_instructions());
    signs ? measure_signing() : measure_windows();
    board_report("stack_bytes", board_stack_bytes());
    board_report("memory_bytes", signs ? sizeof memory_to_sign : sizeof memory);
    return 0;
}
