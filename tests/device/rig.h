/* rig: the device writer on the host, with simulated flash, and a radio that keeps every frame. */
#ifndef TC_TESTS_DEVICE_RIG_H
#define TC_TESTS_DEVICE_RIG_H

#include "client/device/timecrypt_device.h"
#include "tests/device/flash.h"
#include "tests/support/service.h"

enum {
    RIG_COLUMNS = 3,
    RIG_ROWS = 300
};

/* a holds integers, b has two decimals and c nine. */
extern const char *const rig_columns[RIG_COLUMNS];
extern const uint32_t rig_decimals[RIG_COLUMNS];

typedef enum {
    ENTROPY_GOOD,
    ENTROPY_NONE,
    ENTROPY_STUCK,  /* on one value */
    ENTROPY_REPEATS /* it looks good, but is the same after each start */
} entropy_kind;

extern entropy_kind rig_entropy;

typedef TC_VEC(tc_buf) frame_list;

extern frame_list rig_frames;

/* Makes a stream with windows of 1h, and loads a new device's image into the flash. */
tc_stream *rig_stream(const person *owner, const char *name, tc_attestation scheme);
void rig_provision(tc_stream *stream, uint32_t batch);

/* Starts the device in exactly the memory that the header asks for. */
tc_device_status rig_start(size_t ahead, tc_device **device);

/* One row in the middle of an hour after START, in which every number is `number`; and sends it. */
void rig_send_hour(tc_device *device, int64_t hour, int32_t number);

/* Relays the frames at these places, and gives a letter for each fate: stored, repeated, held or
 * invalid. NULL relays all in order. */
const char *rig_relay(const person *relay, const size_t *places, size_t count, bool old_keys);

void rig_grant(tc_stream *stream, const person *who, tc_grant_kind kind);
void rig_drop_frames(void);
void rig_free(void);

#endif
