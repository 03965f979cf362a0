/* unpack: the loops that read one block of intpack.h, in portable C and in AVX2. The choice between
 * them is that of kernels.h. All arithmetic wraps. */
#ifndef TC_CLIENT_CORE_VALUES_UNPACK_H
#define TC_CLIENT_CORE_VALUES_UNPACK_H

#include "base/bytes.h"

enum {
    /* The loops read up to this many bytes after a block's bits, and ignore them. */
    TC_UNPACK_SLACK_BYTES = 16
};

typedef struct {
    const uint8_t *bits;
    size_t count; /* at most TC_INTPACK_BLOCK */
    size_t width; /* at most 64 */
    uint64_t least;
} tc_packed_block;

typedef struct {
    void (*numbers)(const tc_packed_block *block, int64_t *numbers);

    /* Gives `start` plus `unit` times the sum of the numbers so far, for each number. */
    void (*running_totals)(const tc_packed_block *block, uint64_t start, uint64_t unit,
                           int64_t *totals);

    uint64_t (*sum)(const tc_packed_block *block);
} tc_unpacker;

const tc_unpacker *tc_unpacker_chosen(void);

/* The two builds. The second is NULL where the processor lacks it. */
const tc_unpacker *tc_unpacker_portable(void);
const tc_unpacker *tc_unpacker_native(void);

#endif
