/* pads: derives windows' keys and masks, on demand or ahead, into a ring of slots. */
#include "base/civil.h"
#include "client/device/state.h"
#include "crypto/secret/generation.h"
#include "crypto/secret/heac.h"

static tc_pads *slot_of(const tc_device *device, int64_t window)
{
    size_t slot = (size_t)tc_floor_mod(window, (int64_t)device->pad_slots);
    return (tc_pads *)(void *)(device->pads + slot * tc_pads_bytes(device->image.columns));
}

void tc_pads_drop(const tc_device *device, tc_pads *pads)
{
    tc_wipe(pads, tc_pads_bytes(device->image.columns));
    pads->window = INT64_MIN;
}

void tc_pads_start(tc_device *device)
{
    tc_series_secret secret;
    tc_heac_vector z;
    tc_keys_series(&device->image.secret, 0, &secret);
    tc_keys_link_key(&device->image.secret, &device->link_key);
    device->root = (tc_tree_node){0, TC_TREE_HEIGHT, secret.root};
    tc_tree_init(&device->tree, &device->root, 1);
    for (uint32_t column = 0; column < device->image.columns; column++) {
        tc_heac_multipliers(&secret.mac_key, &(tc_heac_shape){column, 1, TC_FRAME_ELEMENTS}, &z);
        memcpy(device->multipliers + column * TC_FRAME_ELEMENTS, z.at,
               TC_FRAME_COLUMN_DIGEST_BYTES);
    }
    for (size_t slot = 0; slot < device->pad_slots; slot++) {
        tc_pads_drop(device, slot_of(device, (int64_t)slot));
    }
    TC_WIPE(secret);
    tc_wipe(z.at, TC_FRAME_COLUMN_DIGEST_BYTES);
}

bool tc_pads_are_ready(const tc_device *device, int64_t window)
{
    return slot_of(device, window)->window == window;
}

tc_pads *tc_pads_for(tc_device *device, int64_t window)
{
    tc_pads *pads = slot_of(device, window);
    if (pads->window == window) {
        return pads;
    }
    tc_block opening, closing;
    tc_heac_vector mask;
    TC_ASSERT(tc_tree_key(&device->tree, window, TC_KEY_SUMMARY, &pads->summary_key) &&
              tc_tree_key(&device->tree, window, TC_KEY_BOUNDARY, &opening) &&
              tc_tree_key(&device->tree, window + 1, TC_KEY_BOUNDARY, &closing));
    tc_aes_encrypt(&pads->summary_key, &device->salt, 1, &pads->summary_key);
    for (uint32_t column = 0; column < device->image.columns; column++) {
        memset(mask.at, 0, TC_FRAME_COLUMN_DIGEST_BYTES);
        tc_heac_add_mask(&opening, &closing, &device->salt,
                         &(tc_heac_shape){column, 1, TC_FRAME_ELEMENTS}, &mask);
        memcpy(pads->masks + column * TC_FRAME_ELEMENTS, mask.at, TC_FRAME_COLUMN_DIGEST_BYTES);
    }
    pads->window = window;
    TC_WIPE(opening);
    TC_WIPE(closing);
    tc_wipe(mask.at, TC_FRAME_COLUMN_DIGEST_BYTES);
    return pads;
}
