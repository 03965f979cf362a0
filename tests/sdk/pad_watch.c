#include "tests/sdk/pad_watch.h"

#include "base/checksum.h"
#include "base/map.h"
#include "crypto/secret/heac.h"
#include "crypto/secret/seal.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static tc_map pads;
static TC_VEC(uint64_t) values;
static size_t reuses;

static void note(tc_bytes pad, tc_bytes value)
{
    size_t number;
    pthread_mutex_lock(&lock);
    TC_ASSERT(tc_map_add(&pads, pad, &number) == TC_OK);
    TC_ASSERT(number < values.count || TC_PUSH(&values, tc_checksum(value)) == TC_OK);
    reuses += values.items[number] != tc_checksum(value);
    pthread_mutex_unlock(&lock);
}

size_t pad_watch_uses(void)
{
    return values.count;
}

size_t pad_watch_reuses(void)
{
    return reuses;
}

__typeof__(tc_heac_encrypt) real_encrypt __asm__("__real_tc_heac_encrypt");
__typeof__(tc_heac_encrypt) watched_encrypt __asm__("__wrap_tc_heac_encrypt");
__typeof__(tc_seal) real_seal __asm__("__real_tc_seal");
__typeof__(tc_seal) watched_seal __asm__("__wrap_tc_seal");

void watched_encrypt(const tc_heac_shape *shape, const tc_heac_vector *z,
                     const tc_heac_vector *mask, const tc_heac_vector *plain, uint8_t *digest)
{
    /* A column's first pad stands for all of its pads. */
    for (size_t i = 0; i < tc_heac_elements(shape); i += shape->column_elements) {
        note(TC_BYTES_OF(mask->at[i]),
             tc_bytes_at(&plain->at[i], (shape->column_elements - 1) * sizeof(tc_field)));
    }
    real_encrypt(shape, z, mask, plain, digest);
}

tc_status watched_seal(const tc_block *key, uint64_t number, tc_bytes context, tc_bytes plain,
                       tc_buf *out)
{
    tc_block nonce[2] = {*key, tc_block_of(number, 0)};
    note(TC_BYTES_OF(nonce), plain);
    return real_seal(key, number, context, plain, out);
}
