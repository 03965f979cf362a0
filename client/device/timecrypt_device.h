/* The TimeCrypt writer for microcontrollers: no heap, no threads and no network.
 *
 * It turns rows of readings into frames, one for each window of the stream, which `timecrypt relay`
 * commits to the server. Its keys come from the image that `timecrypt provision` made, which must
 * be in the flash of timecrypt_port.h. There is one device in a program, and no call is reentrant.
 *
 * Firmware written for this header and timecrypt_port.h compiles with every later release. Those
 * may add statuses, and need more memory than TC_DEVICE_MEMORY_BYTES gives today.
 */
#ifndef TIMECRYPT_DEVICE_H
#define TIMECRYPT_DEVICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum tc_device_status {
    TC_DEVICE_OK = 0,
    TC_DEVICE_NO_IMAGE = 1,   /* the flash has none, or a damaged one */
    TC_DEVICE_NEW_FORMAT = 2, /* the image is a newer release's, or needs LMS, which was left out */
    TC_DEVICE_NO_ENTROPY = 3,
    TC_DEVICE_FLASH_FAILED = 4,
    TC_DEVICE_NO_MEMORY = 5,
    TC_DEVICE_BAD_TIME = 6,      /* not after the last row, or in a window that was sent */
    TC_DEVICE_WINDOW_FULL = 7,   /* the row is dropped; the window's others are kept */
    TC_DEVICE_NOT_SIGNED = 8,    /* the rows are taken, but the signing key failed or is used up */
    TC_DEVICE_OTHER_COLUMNS = 9, /* the image has another number of them */
    TC_DEVICE_INVALID = 10,      /* an argument is out of range */
} tc_device_status;

typedef struct tc_device tc_device;

/* The memory for windows of up to `rows` rows, with pads for `ahead` windows, which is at least 1.
 * `batch` is how many windows a signature covers; 0 if the stream is not attested. */
#define TC_DEVICE_MEMORY_BYTES(columns, rows, ahead, batch)                                        \
    (1920 + 368 * (columns) + (15 + 9 * (columns)) * (rows) + (32 + 112 * (columns)) * (ahead) +   \
     72 * (batch))

/* Call it once after each start. It draws the salt that makes this start's pads its own, and counts
 * the start in flash. The device keeps `memory`, and fills any that is spare with pads. `columns`
 * must be the image's, and `max_rows` at most 65535. */
tc_device_status tc_device_open(void *memory, size_t memory_bytes, size_t columns, size_t max_rows,
                                tc_device **device);

/* Adds a row with a number for each column, in units of the column's last decimal: 2150 is 21.50.
 * Times are nanoseconds since 1970, and must rise. A row in a later window first sends this one.
 * The row is taken for TC_DEVICE_OK and TC_DEVICE_NOT_SIGNED, and dropped for any other status. */
tc_device_status tc_device_add(tc_device *device, int64_t time_ns, const int32_t *numbers);

/* Sends the window now, if it has rows. Until then they are only in RAM. Afterwards it takes no
 * more, so call this when it has ended or the power is about to. */
tc_device_status tc_device_send(tc_device *device);

/* Signs the windows that were sent and are not signed yet. A full batch is signed without this. */
tc_device_status tc_device_sign(tc_device *device);

/* With LMS, how many more it can make; otherwise UINT32_MAX. */
uint32_t tc_device_signatures_left(const tc_device *device);

/* Does one piece of work ahead: a coming window's pads, or else a coupon. `*more` is false if
 * there was none to do. Call it while energy is plentiful; nothing depends on it. */
tc_device_status tc_device_prepare(tc_device *device, int64_t now_ns, bool *more);

/* Wipes the memory, and drops what was not sent. */
void tc_device_close(tc_device *device);

#ifdef __cplusplus
}
#endif

#endif
