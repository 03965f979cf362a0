#include "client/formats/known_series.h"

enum {
    MAX_SERIES = 1 << 17,
    MAX_BYTES = 32 << 20
};

void tc_known_series_free(tc_known_series *known)
{
    tc_map_free(&known->spellings);
    TC_VEC_FREE(&known->list);
    *known = (tc_known_series){0};
}

tc_status tc_known_series_add(tc_known_series *known, tc_bytes spelling, tc_bytes stream,
                              size_t *number)
{
    if (known->list.count == MAX_SERIES || known->bytes > MAX_BYTES) {
        tc_known_series_free(known);
    }
    known->bytes += spelling.len + stream.len;
    TC_TRY(TC_RESERVE(&known->list, 1));
    TC_TRY(tc_arena_keep(&known->spellings.arena, &stream));
    TC_TRY(tc_map_add(&known->spellings, spelling, number));
    return TC_PUSH(&known->list, (tc_seen_series){stream, .next = (uint32_t)*number});
}
