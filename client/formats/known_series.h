/* known_series: the series that a source has sent, by the way it spells them. A source sends the
 * same ones again and again, in the same order, so that one usually costs one comparison. */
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
    tc_map spellings;
    TC_VEC(tc_seen_series) list;
    size_t last, bytes;
} tc_known_series;

void tc_known_series_free(tc_known_series *known);

/* For a spelling that is not there. Past a limit it first forgets all the others. */
TC_MUST_CHECK tc_status tc_known_series_add(tc_known_series *known, tc_bytes spelling,
                                            tc_bytes stream, size_t *number);

/* The spelling that is likely to come next; empty if none is known. */
static inline tc_bytes tc_known_series_likely(const tc_known_series *known)
{
    return known->list.count > 0 ? known->spellings.keys.items[known->list.items[known->last].next]
                                 : (tc_bytes){0};
}

/* Notes that this one has come next. */
static inline void tc_known_series_visit(tc_known_series *known, size_t number)
{
    TC_ASSERT(known->list.items != NULL);
    known->list.items[known->last].next = (uint32_t)number;
    known->last = number;
}

#endif
