/* flash: simulated NOR flash behind tc_port_flash_*, with power cuts.
 *
 * It aborts when the port's rules are broken: an access outside the area, a misaligned program or
 * erase, or a unit programmed twice between erasures. After a torn operation a unit may be
 * programmed if it reads as blank, since no firmware could tell that it had been touched.
 *
 *   flash_cut_at(n, seed);
 *   if (setjmp(flash_power_cut) == 0) { ...work... } else { ...start again... } */
#ifndef TC_TESTS_DEVICE_FLASH_H
#define TC_TESTS_DEVICE_FLASH_H

#include "base/bytes.h"
#include "client/device/timecrypt_port.h"

#include <setjmp.h>

typedef struct {
    uint64_t reads, read_bytes, programs, erases;
} flash_counts;

extern jmp_buf flash_power_cut;

/* Replaces the area with a copy of an image of whole sectors. Clears counts and any planned cut. */
void flash_load(tc_bytes image);
void flash_free(void);

tc_bytes flash_contents(void);
flash_counts flash_count(void);
uint32_t flash_erases_at(uint32_t offset);

/* Tears the nth program or erase from now, counting from 1, and jumps to flash_power_cut. The seed
 * picks the damage: none, all of the work, a part of it, all but a bit, or noise. 0 cancels. */
void flash_cut_at(uint64_t nth, uint64_t seed);

/* The same damage, but the power stays on and the operation returns false. */
void flash_fail_at(uint64_t nth, uint64_t seed);

/* The nth read from now returns false. */
void flash_fail_read_at(uint64_t nth);

#endif
