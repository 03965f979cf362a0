/* machine: clocks and randomness that are the same in every run, and a disk that does not sync.
 *
 * So an input that was saved still fits the keys and ciphertexts of the next run. The wall clock
 * stands still. The other one moves whenever it is read, and a pause outlasts MACHINE_TIMEOUT_MS.
 */
#ifndef TC_TESTS_FUZZ_MACHINE_H
#define TC_TESTS_FUZZ_MACHINE_H

#include "base/bytes.h"
#include "base/clock.h"

#define HOUR (3600 * TC_NS_PER_S)
#define DAY (24 * HOUR)
/* 2021-03-30T00:00:00Z, just before a month ends and some clocks change. */
#define START (INT64_C(1617062400) * TC_NS_PER_S)
#define NOW (START + 6 * DAY)

enum {
    MACHINE_TIMEOUT_MS = 10000000
};

void machine_start(void);
void machine_reseed(void);
uint64_t machine_random(void);

/* In a directory that is removed at exit. It lasts until the next call. */
const char *scratch_path(const char *name);
const char *scratch_file(const char *name, tc_bytes contents);
void seed_file(const char *path);

#endif
