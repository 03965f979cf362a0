/* board: QEMU's mps2-an385, with the host's files standing in for flash, a generator and a radio.
 *
 * The semihosting command line is IMAGE ENTROPY, and then the program's own arguments. The image is
 * written through, so ending QEMU is a power cut. Frames go to standard output in hexadecimal. */
#ifndef TC_CLIENT_DEVICE_EXAMPLE_BOARD_H
#define TC_CLIENT_DEVICE_EXAMPLE_BOARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The firmware's entry. What it returns is QEMU's exit code. */
int board_main(const int64_t *arguments, size_t count);

/* Reads standard input until it has `len` bytes; false at its end. */
bool board_read(void *out, size_t len);

/* Writes "name=number" on a line of standard error. */
void board_report(const char *name, uint64_t number);

/* Frames are then only counted, so that a measurement leaves the radio out. */
void board_mute(void);
uint64_t board_emitted_bytes(void);

/* Since the last call. Exact to within two, under -icount shift=6. */
uint32_t board_instructions(void);

/* The most that has been in use since the last call, below the caller's own. */
size_t board_stack_bytes(void);

#endif
