/* signing: a device's signatures over batches of windows, for an attested stream. */
#ifndef TC_CLIENT_DEVICE_SIGNING_H
#define TC_CLIENT_DEVICE_SIGNING_H

#include "client/device/state.h"

tc_device_status tc_signing_start(tc_device *device);

/* Makes a coupon, if there is room for one. */
tc_device_status tc_signing_prepare(tc_device *device, bool *made);

#endif
