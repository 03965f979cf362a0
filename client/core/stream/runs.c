#include "client/core/stream/runs.h"

/* How many runs end at or before a window, or start before it. */
static size_t count_before(const tc_runs *runs, int64_t window, bool wholly)
{
    size_t low = 0;
    for (size_t high = runs->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const tc_range *windows = &runs->items[middle].windows;
        if (wholly ? windows->to <= window : windows->from < window) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

tc_runs tc_runs_over(const tc_runs *runs, tc_range windows)
{
    size_t first = count_before(runs, windows.from, true),
           end = count_before(runs, windows.to, false);
    return first < end && !tc_range_is_empty(windows)
               ? (tc_runs){runs->items + first, end - first, 0}
               : (tc_runs){0};
}

const tc_run *tc_runs_at(const tc_runs *runs, int64_t window)
{
    return tc_runs_over(runs, (tc_range){window, window + 1}).items;
}

const tc_run *tc_runs_before(const tc_runs *runs, int64_t window)
{
    size_t count = count_before(runs, window, false);
    return count > 0 ? &runs->items[count - 1] : NULL;
}

tc_range tc_runs_span(const tc_runs *runs)
{
    return runs->count > 0
               ? (tc_range){runs->items[0].windows.from, runs->items[runs->count - 1].windows.to}
               : (tc_range){0};
}

/* Replaces runs [first, end) with `count` others. */
static tc_status splice(tc_runs *runs, size_t first, size_t end, const tc_run *with, size_t count)
{
    TC_TRY(TC_RESERVE(runs, count + 1));
    memmove(runs->items + first + count, runs->items + end, (runs->count - end) * sizeof *with);
    memcpy(runs->items + first, with, count * sizeof *with);
    runs->count = runs->count - (end - first) + count;
    return TC_OK;
}

tc_status tc_runs_clear(tc_runs *runs, tc_range windows)
{
    tc_runs over = tc_runs_over(runs, windows);
    if (over.count == 0) {
        return TC_OK;
    }
    tc_run left = over.items[0], right = over.items[over.count - 1], kept[2];
    left.windows.to = windows.from;
    right.windows.from = windows.to;
    size_t count = 0, first = (size_t)(over.items - runs->items);
    if (!tc_range_is_empty(left.windows)) {
        kept[count++] = left;
    }
    if (!tc_range_is_empty(right.windows)) {
        kept[count++] = right;
    }
    return splice(runs, first, first + over.count, kept, count);
}

static bool continues(const tc_run *a, const tc_run *b)
{
    return a->windows.to == b->windows.from && a->columns == b->columns &&
           a->generation == b->generation && TC_SAME(a->salt, b->salt) && a->tagged == b->tagged &&
           a->revisions == b->revisions && tc_bytes_equal(a->absent, b->absent);
}

tc_status tc_runs_set(tc_runs *runs, const tc_run *run)
{
    TC_TRY(tc_runs_clear(runs, run->windows));
    tc_run joined = *run;
    size_t first = count_before(runs, run->windows.from, true), end = first;
    if (first > 0 && continues(&runs->items[first - 1], run)) {
        joined.windows.from = runs->items[--first].windows.from;
    }
    if (end < runs->count && continues(run, &runs->items[end])) {
        joined.windows.to = runs->items[end++].windows.to;
    }
    return splice(runs, first, end, &joined, 1);
}

tc_status tc_runs_append(tc_runs *runs, const tc_run *run)
{
    if (tc_range_is_empty(run->windows)) {
        return TC_OK;
    }
    if (runs->count > 0 && continues(&runs->items[runs->count - 1], run)) {
        runs->items[runs->count - 1].windows.to = run->windows.to;
        return TC_OK;
    }
    return TC_PUSH(runs, *run);
}

static tc_status append_unchanged(const tc_runs *runs, tc_range windows, tc_runs *out)
{
    tc_runs over = tc_runs_over(runs, windows);
    TC_EACH (run, &over) {
        tc_run part = *run;
        part.windows = tc_range_clip(run->windows, windows);
        TC_TRY(tc_runs_append(out, &part));
    }
    return TC_OK;
}

static tc_status append_pending(const tc_runs *runs, tc_range buckets, bool by_frames, tc_runs *out)
{
    tc_runs over = tc_runs_over(runs, buckets);
    TC_EACH (run, &over) {
        tc_range part = tc_range_clip(run->windows, buckets);
        int revisions = run->revisions + (by_frames && !tc_run_is_pending(run));
        TC_TRY(tc_runs_append(out, &(tc_run){.windows = {buckets.from, part.from}}));
        TC_TRY(tc_runs_append(
            out, &(tc_run){.windows = part,
                           .revisions = (uint8_t)TC_MIN(revisions, TC_HELD_REVISIONS)}));
        buckets.from = part.to;
    }
    return tc_runs_append(out, &(tc_run){.windows = buckets});
}

tc_status tc_runs_withdraw(tc_runs *runs, const tc_span *ranges, size_t count, bool by_frames)
{
    tc_runs out = {0};
    tc_status status = TC_OK;
    int64_t done = -TC_MAX_WINDOW;
    for (size_t i = 0; i < count; i++) {
        TC_THEN(status, append_unchanged(runs, (tc_range){done, ranges[i].windows.from}, &out));
        TC_THEN(status, append_pending(runs, ranges[i].windows, by_frames, &out));
        done = ranges[i].windows.to;
    }
    if (TC_THEN(status, append_unchanged(runs, (tc_range){done, TC_MAX_WINDOW}, &out)) == TC_OK) {
        TC_VEC_FREE(runs);
        *runs = out;
    } else {
        TC_VEC_FREE(&out);
    }
    return status;
}
