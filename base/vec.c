#include "base/vec.h"

#include <string.h>

tc_status tc_vec_grow(void *items, size_t *capacity, size_t needed, size_t item_bytes)
{
    void *old;
    memcpy(&old, items, sizeof old);
    size_t wanted = TC_MAX(TC_MAX(needed, *capacity * 2), (size_t)4);
    void *grown = reallocarray(old, wanted, item_bytes);
    if (grown == NULL) {
        return TC_NO_MEMORY();
    }
    memcpy(items, &grown, sizeof grown);
    *capacity = wanted;
    return TC_OK;
}
