/* state: a device's memory, and the steps that share it. */
#ifndef TC_CLIENT_DEVICE_STATE_H
#define TC_CLIENT_DEVICE_STATE_H

#include "client/core/stream/frame.h"
#include "client/core/values/aggregate.h"
#include "client/device/coupons.h"
#include "client/device/image.h"
#include "client/device/timecrypt_device.h"
#include "crypto/secret/treekd.h"

/* All that is secret about one window and does not depend on its points. */
typedef struct {
    int64_t window; /* INT64_MIN for none */
    tc_block summary_key;
    tc_field masks[]; /* TC_FRAME_ELEMENTS for each column */
} tc_pads;

struct tc_device {
    tc_image_stream image;
    void *memory;
    size_t memory_bytes;

    tc_secret link_key;
    tc_tree_node root;
    tc_tree tree;
    tc_field *multipliers;

    /* This start's. The salt is never stored, and encrypts only windows from `next_window` on. */
    tc_block salt;
    tc_block chunk_keys;
    int64_t next_window;
    uint8_t *pads;
    size_t pad_slots;

    /* The open window. */
    int64_t window;
    size_t rows, max_rows;
    int64_t *times;
    int32_t *numbers; /* `max_rows` for each column */
    tc_buf frame;

    /* Sent, and not signed yet. */
    tc_frame_window *batch;
    size_t batch_count;
    tc_coupons coupons;
};

static inline tc_run tc_device_run(const tc_device *device)
{
    return (tc_run){.columns = device->image.columns,
                    .generation = (uint32_t)tc_load_u64(device->image.generation),
                    .salt = device->salt};
}

static inline size_t tc_pads_bytes(size_t columns)
{
    return sizeof(tc_pads) + columns * TC_FRAME_ELEMENTS * sizeof(tc_field);
}

/* pads.c */
void tc_pads_start(tc_device *device);
bool tc_pads_are_ready(const tc_device *device, int64_t window);
tc_pads *tc_pads_for(tc_device *device, int64_t window);
void tc_pads_drop(const tc_device *device, tc_pads *pads);

/* totals.c */
void tc_totals_of(const tc_device *device, size_t column, tc_aggregate *aggregate);

/* window.c: encodes the open window's chunk, which spoils its times; and makes all of its frame. */
void tc_window_encode(tc_device *device, tc_buf *out);
void tc_window_seal(tc_device *device, tc_hash *chunk_hash);

#endif
