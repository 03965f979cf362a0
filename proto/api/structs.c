#include "proto/api/structs.h"

size_t tc_spans_join(tc_span *spans, size_t count)
{
    if (count < 2) {
        return count;
    }
    qsort(spans, count, sizeof *spans, tc_span_compare);
    tc_span *last = spans;
    for (const tc_span *span = spans + 1; span < spans + count; span++) {
        if (tc_track_order(last->track) == tc_track_order(span->track) &&
            span->windows.from <= last->windows.to) {
            last->windows = tc_range_hull(last->windows, span->windows);
        } else {
            *++last = *span;
        }
    }
    return (size_t)(last - spans) + 1;
}

bool tc_public_keys_have(tc_bytes keys, const tc_public_key *key)
{
    for (size_t at = 0; at + sizeof *key <= keys.len; at += sizeof *key) {
        if (memcmp(keys.data + at, key, sizeof *key) == 0) {
            return true;
        }
    }
    return false;
}
