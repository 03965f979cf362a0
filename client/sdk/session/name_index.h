/* name_index: finds the residents that may have a name, in 8 bytes for each. It keeps only hashes,
 * so the caller compares names. Zeroed, it is empty. */
#ifndef TC_CLIENT_SDK_SESSION_NAME_INDEX_H
#define TC_CLIENT_SDK_SESSION_NAME_INDEX_H

#include "base/map.h"

typedef struct {
    uint32_t hash; /* never 0 */
    uint32_t table : 22, resident : 10;
} tc_name_slot;

typedef struct {
    tc_name_slot *slots;
    size_t count, capacity;
} tc_name_index;

/* Adding the same again does nothing. */
TC_MUST_CHECK tc_status tc_name_index_add(tc_name_index *index, const char *name, uint32_t table,
                                          uint32_t resident);

/* Steps through a name's candidates; NULL starts, and ends. */
const tc_name_slot *tc_name_index_next(const tc_name_index *index, const char *name,
                                       const tc_name_slot *after);

void tc_name_index_free(tc_name_index *index);

#endif
