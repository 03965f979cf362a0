/* run_tree: a series' runs as a hash tree ordered by window, so that a commit's size does not grow
 * with the stream's age.
 *
 *   run    svarint first window, varint windows, varint columns + 2^13 tagged + 2^14 revisions
 *          + 2^16 absent, unless there are no columns varint generation, salt,
 *          and if any are absent a blob of their masks
 *   page   u8 'R', varint series, u8 level, then runs at level 0, else hashes of the level below
 *   root   for each level from the lowest up, a blob of the entries that are in no page yet
 *
 * A page ends where its content says so, after 8 to 64 entries, so a change rewrites only the
 * pages around it, and an append usually none. */
#ifndef TC_CLIENT_CORE_STREAM_RUN_TREE_H
#define TC_CLIENT_CORE_STREAM_RUN_TREE_H

#include "client/core/stream/pages.h"
#include "client/core/stream/runs.h"

#include <stdatomic.h>

/* Shared between the versions of a stream that leave it unchanged. */
typedef struct {
    atomic_size_t references;
    tc_runs runs;
    tc_buf root;
    tc_pages pages;
    tc_arena masks;    /* of its runs */
    bool has_untagged; /* once it is built or loaded: some run has records without the writers' tag
                        */
} tc_run_tree;

void tc_run_encode(const tc_run *run, tc_buf *out);

/* A copy of the runs, or none, to change and then build. */
TC_MUST_CHECK tc_status tc_run_tree_new(const tc_runs *runs, tc_run_tree **tree);

/* Makes the root and the pages from the runs. */
TC_MUST_CHECK tc_status tc_run_tree_build(tc_run_tree *tree, uint32_t series);

/* Makes the runs of a new tree from a root and its pages. */
TC_MUST_CHECK tc_status tc_run_tree_load(tc_run_tree *tree, uint32_t series, tc_bytes root,
                                         const tc_page_lookup *lookup);
void tc_run_tree_release(tc_run_tree *tree);

#endif
