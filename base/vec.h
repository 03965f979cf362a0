/* vec: growable arrays. A zeroed one is empty. */
#ifndef TC_BASE_VEC_H
#define TC_BASE_VEC_H

#include "base/status.h"

#include <stdlib.h>

#define TC_VEC(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* Makes room for `extra` more items. Evaluates to a tc_status. */
#define TC_RESERVE(vec, extra)                                                                     \
    ((extra) <= (vec)->capacity - (vec)->count                                                     \
         ? TC_OK                                                                                   \
         : tc_vec_grow(&(vec)->items, &(vec)->capacity, (vec)->count + (extra),                    \
                       sizeof *(vec)->items))

/* Appends an item. Evaluates to a tc_status. */
#define TC_PUSH(vec, ...)                                                                          \
    (TC_RESERVE(vec, 1) != TC_OK ? TC_ERR_MEMORY                                                   \
                                 : ((vec)->items[(vec)->count++] = (__VA_ARGS__), TC_OK))

#define TC_VEC_FREE(vec)                                                                           \
    (free((void *)(vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

#define TC_SORT(vec, compare)                                                                      \
    ((vec)->count > 1 ? qsort((vec)->items, (vec)->count, sizeof *(vec)->items, compare) : (void)0)

/* Loops with `item` pointing at each element. */
#define TC_EACH(item, vec)                                                                         \
    for (__typeof__(&*(vec)->items) item = (vec)->items;                                           \
         (item) != NULL && (item) < (vec)->items + (vec)->count; (item)++)

/* Points `pointer` at `count` zeroed objects. Evaluates to a tc_status. */
#define TC_NEW(pointer, count)                                                                     \
    (((pointer) = calloc(TC_MAX((size_t)(count), (size_t)1), sizeof *(pointer))) != NULL           \
         ? TC_OK                                                                                   \
         : TC_NO_MEMORY())

TC_MUST_CHECK tc_status tc_vec_grow(void *items, size_t *capacity, size_t needed,
                                    size_t item_bytes);

#endif
