/* runs: which windows of a series hold records, and under which salts.
 *
 * A run is a range of consecutive windows with one salt, one key generation and one number of
 * columns, so that pads cancel inside it. In a view a run can instead be pending: its buckets have
 * data that is not published. A window in no run is empty. */
#ifndef TC_CLIENT_CORE_STREAM_RUNS_H
#define TC_CLIENT_CORE_STREAM_RUNS_H

#include "base/bytes.h"
#include "crypto/secret/aes.h"
#include "proto/api/structs.h"

/* Gaps of up to this many windows get empty records, so that the run goes on. */
enum {
    TC_MAX_FILLED_GAP = 4
};

/* Each version of a bucket shows its reader a difference, so a relay that released late frames one
 * at a time could show it every window. A shared bucket with this many revisions stays pending
 * until its owner asks. */
enum {
    TC_HELD_REVISIONS = 2
};

typedef struct {
    tc_range windows;
    uint32_t columns; /* how many the stream had; zero for a pending run */
    uint32_t generation;
    tc_block salt;
    /* Both are zero in stream format 1. */
    bool tagged;       /* its digests have the writers' tag (crypto/secret/heac.h) */
    uint8_t revisions; /* of a view's buckets, by frames that came after they were published */
    /* In a table: masks of the columns that have no points here, which its records leave out. */
    tc_bytes absent;
} tc_run;

/* In rising order, without overlaps. */
typedef TC_VEC(tc_run) tc_runs;

static inline bool tc_run_is_pending(const tc_run *run)
{
    return run->columns == 0;
}

/* The runs that overlap some windows, as a borrowed list. The outer ones may reach beyond. */
tc_runs tc_runs_over(const tc_runs *runs, tc_range windows);

/* The run that holds a window, or NULL. */
const tc_run *tc_runs_at(const tc_runs *runs, int64_t window);

/* The last run that starts before a window, or NULL. */
const tc_run *tc_runs_before(const tc_runs *runs, int64_t window);

/* From the first run's start to the last one's end. */
tc_range tc_runs_span(const tc_runs *runs);

/* Both cut whatever was there. Setting joins neighbours that are alike. */
TC_MUST_CHECK tc_status tc_runs_clear(tc_runs *runs, tc_range windows);
TC_MUST_CHECK tc_status tc_runs_set(tc_runs *runs, const tc_run *run);

/* Appends a run that starts where the last ends, or later, and joins them if they are alike. */
TC_MUST_CHECK tc_status tc_runs_append(tc_runs *runs, const tc_run *run);

/* Makes a view's buckets pending: those in each of `count` rising ranges that do not overlap.
 * `by_frames` counts a revision for those that were published. It takes one pass over the runs. */
TC_MUST_CHECK tc_status tc_runs_withdraw(tc_runs *runs, const tc_span *ranges, size_t count,
                                         bool by_frames);

#endif
