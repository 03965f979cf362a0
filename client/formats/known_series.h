/* known_series: the series that earlier lines of line protocol had. A source sends the same ones
 * again and again, in the same order, so that a line usually costs one comparison. */
#ifndef TC_CLIENT_FORMATS_KNOWN_SERIES_H
#define TC_CLIENT_FORMATS_KNOWN_SERIES_H

#include "base/map.h"

/* For a sink's own use. It starts as zero. */
typedef struct {
    uint32_t pass, place;
    bool is_checked;
} tc_series_note;

typedef struct {
    tc_bytes stream;
    uint32_t next; /* the series that came after it last time */
    tc_series_note note;
} tc_seen_series;

/* Zeroed, it is empty. It holds for one tc_read_options.stream. */
typedef struct {
    tc_map spellings; /* as lines write them */
    TC_VEC(tc_seen_series) list;
    size_t last, bytes;
} tc_known_series;

static inline void tc_known_series_free(tc_known_series *known)
{
    tc_map_free(&known->spellings);
    TC_VEC_FREE(&known->list);
    *known = (tc_known_series){0};
}

#endif
