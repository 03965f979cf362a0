/* starts: counts a device's starts in two sectors of flash, so that no two have the same number.
 *
 * An entry is u32 number, u32 its complement, and the highest counts. When its sector is full the
 * other is erased and used. So the highest entry is never touched, whatever a power cut tears. */
#ifndef TC_CLIENT_DEVICE_STARTS_H
#define TC_CLIENT_DEVICE_STARTS_H

#include <stdbool.h>
#include <stdint.h>

/* Gives this start's number, once that is in flash. */
bool tc_starts_count(uint32_t offset, uint32_t *number);

#endif
