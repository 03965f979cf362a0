/* damage: what a store has found wrong with its files. It only grows, and outlasts a reopening.
 * A zeroed one has none. Any thread may use it. */
#ifndef TC_STORAGE_DAMAGE_H
#define TC_STORAGE_DAMAGE_H

#include <stdatomic.h>

#include "storage/layout.h"

typedef struct {
    _Atomic tc_shard_set shards;     /* that have keys which cannot be read */
    _Atomic tc_shard_set suspects;   /* that may have, and are to be read soon */
    _Atomic tc_shard_set distrusted; /* of the first, those that can be read and are wrong */
    atomic_uint families;            /* a bit for each that cannot be compacted */
    atomic_bool is_found, has_text;
    char text[TC_ERROR_BYTES]; /* of the first finding */
} tc_damage;

/* For a failure that no retry can mend. */
#define TC_FAIL_DAMAGED(...) TC_FAIL_FOR(TC_CAUSE_DATA_DAMAGED, TC_ERR_IO, __VA_ARGS__)

static inline bool tc_is_damage(tc_status status)
{
    return status == TC_ERR_IO && tc_last_cause() == TC_CAUSE_DATA_DAMAGED;
}

/* `shards` is empty if every key can still be read, or if it is not known which cannot. */
void tc_damage_note(tc_damage *damage, tc_shard_set shards, const char *text);

void tc_damage_distrust(tc_damage *damage, tc_shard_set shards);

/* NULL if none has been found. */
static inline const char *tc_damage_text(const tc_damage *damage)
{
    return damage->has_text ? damage->text : NULL;
}

#endif
