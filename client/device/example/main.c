/* A sensor with three columns. Its readings come from standard input, each as a little-endian
 * int64 time and three int32 numbers. With the argument 1 it works ahead between readings. */
#include "client/device/example/board.h"
#include "client/device/timecrypt_device.h"

enum {
    COLUMNS = 3,
    ROWS = 60,
    WINDOWS_AHEAD = 2,
    LARGEST_BATCH = 8
};

typedef struct {
    int64_t time_ns;
    int32_t numbers[COLUMNS];
} reading;

static uint8_t memory[TC_DEVICE_MEMORY_BYTES(COLUMNS, ROWS, WINDOWS_AHEAD, LARGEST_BATCH)];

int board_main(const int64_t *arguments, size_t count)
{
    bool has_energy = count > 0 && arguments[0] == 1;
    tc_device *device;
    tc_device_status status = tc_device_open(memory, sizeof memory, COLUMNS, ROWS, &device);
    for (reading next;
         status == TC_DEVICE_OK && board_read(&next, sizeof next.time_ns + sizeof next.numbers);) {
        status = tc_device_add(device, next.time_ns, next.numbers);
        for (bool more = has_energy; status == TC_DEVICE_OK && more;) {
            status = tc_device_prepare(device, next.time_ns, &more);
        }
    }
    status = status == TC_DEVICE_OK ? tc_device_send(device) : status;
    status = status == TC_DEVICE_OK ? tc_device_sign(device) : status;
    tc_device_close(device);
    return (int)status;
}
