#include "client/sdk/session/name_index.h"

static uint32_t hash_of(const char *name)
{
    return (uint32_t)tc_map_hash(tc_bytes_text(name)) | UINT32_C(1) << 31;
}

static void insert(tc_name_index *index, tc_name_slot slot)
{
    for (size_t at = slot.hash;; at++) {
        tc_name_slot *there = &index->slots[at & (index->capacity - 1)];
        if (there->hash == 0 || memcmp(there, &slot, sizeof slot) == 0) {
            index->count += there->hash == 0;
            *there = slot;
            return;
        }
    }
}

tc_status tc_name_index_add(tc_name_index *index, const char *name, uint32_t table,
                            uint32_t resident)
{
    if (index->count * 2 >= index->capacity) {
        tc_name_index grown = {.capacity = TC_MAX(index->capacity * 2, (size_t)64)};
        TC_TRY(TC_NEW(grown.slots, grown.capacity));
        for (size_t i = 0; i < index->capacity; i++) {
            if (index->slots[i].hash != 0) {
                insert(&grown, index->slots[i]);
            }
        }
        free(index->slots);
        *index = grown;
    }
    insert(index, (tc_name_slot){hash_of(name), table, resident});
    return TC_OK;
}

const tc_name_slot *tc_name_index_next(const tc_name_index *index, const char *name,
                                       const tc_name_slot *after)
{
    if (index->count == 0) {
        return NULL;
    }
    uint32_t hash = after != NULL ? after->hash : hash_of(name);
    for (size_t at = after != NULL ? (size_t)(after - index->slots) + 1 : hash;; at++) {
        const tc_name_slot *there = &index->slots[at & (index->capacity - 1)];
        if (there->hash == 0 || there->hash == hash) {
            return there->hash != 0 ? there : NULL;
        }
    }
}

void tc_name_index_free(tc_name_index *index)
{
    free(index->slots);
    *index = (tc_name_index){0};
}
