#include "client/core/stream/run_tree.h"

#include "base/checksum.h"
#include "base/cursor.h"
#include "client/core/stream/series.h"
#include "client/core/values/points.h"

enum {
    MIN_ENTRIES = 8,
    MAX_ENTRIES = 64,
    CUT_ODDS = 16,
    MAX_LEVELS = 16,
    TAGGED_SHIFT = 13,
    REVISIONS_SHIFT = 14,
    ABSENT_SHIFT = 16
};

void tc_run_encode(const tc_run *run, tc_buf *out)
{
    tc_buf_svarint(out, run->windows.from);
    tc_buf_varint(out, (uint64_t)(run->windows.to - run->windows.from));
    tc_buf_varint(out, run->columns | (uint64_t)run->tagged << TAGGED_SHIFT |
                           (uint64_t)run->revisions << REVISIONS_SHIFT |
                           (uint64_t)(run->absent.len > 0) << ABSENT_SHIFT);
    if (!tc_run_is_pending(run)) {
        tc_buf_varint(out, run->generation);
        tc_buf_put(out, TC_BYTES_OF(run->salt));
    }
    if (run->absent.len > 0) {
        tc_buf_blob(out, run->absent);
    }
}

tc_status tc_run_tree_new(const tc_runs *runs, tc_run_tree **tree)
{
    TC_TRY(TC_NEW(*tree, 1));
    (*tree)->references = 1;
    if (runs != NULL && runs->count > 0) {
        TC_TRY(TC_RESERVE(&(*tree)->runs, runs->count));
        memcpy((*tree)->runs.items, runs->items, runs->count * sizeof *runs->items);
        (*tree)->runs.count = runs->count;
    }
    TC_EACH (run, &(*tree)->runs) {
        if (run->absent.len > 0) {
            TC_TRY(tc_arena_keep(&(*tree)->masks, &run->absent));
        }
    }
    return TC_OK;
}

void tc_run_tree_release(tc_run_tree *tree)
{
    if (tree != NULL && --tree->references == 0) {
        TC_VEC_FREE(&tree->runs);
        tc_buf_free(&tree->root);
        tc_pages_free(&tree->pages);
        tc_arena_free(&tree->masks);
        free(tree);
    }
}

typedef struct {
    tc_run_tree *tree;
    uint32_t series;
    tc_buf page;
    struct {
        tc_buf entries;
        size_t count;
    } levels[MAX_LEVELS];
} builder;

/* Counts the entry just written to a level, and cuts pages as far up as that leads. */
static tc_status end_entry(builder *b, uint64_t fingerprint)
{
    for (uint8_t level = 0;; level++) {
        size_t count = ++b->levels[level].count;
        if (count < MAX_ENTRIES && (count < MIN_ENTRIES || fingerprint % CUT_ODDS != 0)) {
            return TC_OK;
        }
        tc_hash hash;
        b->page.len = 0;
        tc_buf_u8(&b->page, TC_PAGE_RUNS);
        tc_buf_varint(&b->page, b->series);
        tc_buf_u8(&b->page, level);
        tc_buf_put(&b->page, tc_buf_view(&b->levels[level].entries));
        TC_TRY(tc_buf_status(&b->page));
        TC_TRY(tc_pages_add(&b->tree->pages, tc_buf_view(&b->page), &hash));
        b->levels[level].entries.len = b->levels[level].count = 0;
        tc_buf_put(&b->levels[level + 1].entries, TC_BYTES_OF(hash));
        fingerprint = hash.bytes[0];
    }
}

tc_status tc_run_tree_build(tc_run_tree *tree, uint32_t series)
{
    builder b = {.tree = tree, .series = series};
    tc_status status = TC_OK;
    TC_EACH (run, &tree->runs) {
        tc_buf *out = &b.levels[0].entries;
        tc_run_encode(run, out);
        tree->has_untagged |= !run->tagged && !tc_run_is_pending(run);
        TC_THEN(status, end_entry(&b, tc_checksum(TC_BYTES_OF(run->windows.from))));
    }
    for (size_t level = 0; level < MAX_LEVELS; level++) {
        if (b.levels[level].entries.data != NULL) {
            tc_buf_blob(&tree->root, tc_buf_view(&b.levels[level].entries));
        }
        TC_THEN(status, tc_buf_status(&b.levels[level].entries));
        tc_buf_free(&b.levels[level].entries);
    }
    tc_buf_free(&b.page);
    return status == TC_OK ? tc_buf_status(&tree->root) : status;
}

static tc_status load_run(tc_run_tree *tree, tc_cursor *in)
{
    tc_run run = {.windows.from = tc_cursor_svarint(in, -TC_MAX_WINDOW, TC_MAX_WINDOW)};
    run.windows.to = run.windows.from +
                     (int64_t)tc_cursor_varint(in, (uint64_t)(TC_MAX_WINDOW - run.windows.from));
    uint64_t packed = tc_cursor_varint(in, (2 << ABSENT_SHIFT) - 1);
    run.columns = (uint32_t)packed % (1 << TAGGED_SHIFT);
    run.tagged = packed >> TAGGED_SHIFT & 1;
    run.revisions = packed >> REVISIONS_SHIFT & 3;
    tc_cursor_require(in, run.columns <= TC_MAX_COLUMNS && run.revisions <= TC_HELD_REVISIONS &&
                              !(run.tagged && tc_run_is_pending(&run)));
    if (!tc_run_is_pending(&run)) {
        tree->has_untagged |= !run.tagged;
        run.generation = (uint32_t)tc_cursor_varint(in, UINT32_MAX);
        TC_CURSOR_INTO(in, run.salt);
    }
    if (packed >> ABSENT_SHIFT) {
        run.absent = tc_cursor_blob(in);
        tc_cursor_require(in, run.tagged && run.absent.len > 0 && run.absent.len % 2 == 0 &&
                                  run.absent.len <= 2 * tc_group_count(run.columns));
        TC_TRY(tc_arena_keep(&tree->masks, &run.absent));
    }
    tc_cursor_require(
        in, !tc_range_is_empty(run.windows) &&
                (tree->runs.count == 0 || tc_runs_span(&tree->runs).to <= run.windows.from));
    return TC_PUSH(&tree->runs, run);
}

/* Walks the tree in order. open[level] is what is left of the entries being read at that level. */
static tc_status load_entries(tc_run_tree *tree, uint32_t series, const tc_page_lookup *lookup,
                              size_t top, tc_bytes entries)
{
    tc_cursor open[MAX_LEVELS];
    open[top] = tc_cursor_over(entries);
    for (size_t level = top; level <= top;) {
        tc_cursor *in = &open[level];
        if (in->failed) {
            return TC_FAIL(TC_ERR_VERIFY, "the manifest's runs are malformed");
        }
        if (in->rest.len == 0) {
            level++;
        } else if (level == 0) {
            TC_TRY(load_run(tree, in));
        } else {
            tc_hash hash;
            tc_bytes page;
            TC_CURSOR_INTO(in, hash);
            TC_TRY(tc_pages_take(lookup, &hash, &tree->pages, &page));
            in = &open[--level];
            *in = tc_cursor_over(page);
            tc_cursor_require(in, tc_cursor_u8(in) == TC_PAGE_RUNS &&
                                      tc_cursor_varint(in, UINT32_MAX) == series &&
                                      tc_cursor_u8(in) == level && in->rest.len > 0);
        }
    }
    return TC_OK;
}

tc_status tc_run_tree_load(tc_run_tree *tree, uint32_t series, tc_bytes root,
                           const tc_page_lookup *lookup)
{
    tc_bytes levels[MAX_LEVELS];
    size_t count = 0;
    tc_cursor in = tc_cursor_over(root);
    while (in.rest.len > 0 && count < MAX_LEVELS) {
        levels[count++] = tc_cursor_blob(&in);
    }
    if (!tc_cursor_done(&in)) {
        return TC_FAIL(TC_ERR_VERIFY, "the manifest's runs are malformed");
    }
    while (count-- > 0) {
        TC_TRY(load_entries(tree, series, lookup, count, levels[count]));
    }
    tc_buf_put(&tree->root, root);
    return tc_buf_status(&tree->root);
}
