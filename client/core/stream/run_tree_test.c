#include "client/core/stream/run_tree.h"

#include "tests/support/check.h"

enum {
    SERIES = 3
};

static tc_run run_number(int64_t number)
{
    tc_run run = {.windows = {10 * number - 500, 10 * number - 499 + number % 10},
                  .columns = (uint32_t)(number % 5)};
    if (run.columns > 0) {
        run.generation = (uint32_t)(number / 100);
        run.salt = tc_block_of((uint64_t)number, 1);
    }
    return run;
}

static tc_run_tree *build(int64_t count)
{
    tc_run_tree *tree;
    OK(tc_run_tree_new(NULL, &tree));
    OK(TC_RESERVE(&tree->runs, (size_t)count));
    for (int64_t i = 0; i < count; i++) {
        tree->runs.items[tree->runs.count++] = run_number(i);
    }
    OK(tc_run_tree_build(tree, SERIES));
    return tree;
}

static tc_status load(const tc_run_tree *tree, uint32_t series, const tc_pages *pages)
{
    tc_run_tree *read;
    OK(tc_run_tree_new(NULL, &read));
    tc_status status =
        tc_run_tree_load(read, series, tc_buf_view(&tree->root), &(tc_page_lookup){pages, NULL});
    cr_assert(status != TC_OK ||
              tc_bytes_equal(tc_bytes_at(read->runs.items, read->runs.count * sizeof(tc_run)),
                             tc_bytes_at(tree->runs.items, tree->runs.count * sizeof(tc_run))));
    tc_run_tree_release(read);
    return status;
}

Test(run_tree, runs_come_back_at_every_size)
{
    for (int64_t count = 0; count < 30000; count += 1 + count / 20) {
        tc_run_tree *tree = build(count);
        OK(load(tree, SERIES, &tree->pages));
        tc_run_tree_release(tree);
    }
}

Test(run_tree, appending_to_twenty_thousand_runs_changes_few_pages)
{
    tc_run_tree *before = build(20000);
    size_t changed = 0;
    for (int64_t count = 20001; count <= 20064; count++) {
        tc_run_tree *after = build(count);
        tc_commit commit = {0};
        OK(tc_pages_diff(&before->pages, &after->pages, &commit));
        cr_assert_leq(commit.pages.count, 3);
        cr_assert_lt(after->root.len, 8192);
        changed += commit.pages.count;
        TC_VEC_FREE(&commit.pages);
        tc_run_tree_release(before);
        before = after;
    }
    cr_assert(changed >= 1 && changed <= 10);
    tc_run_tree_release(before);
}

Test(run_tree, a_missing_page_or_another_series_is_refused)
{
    tc_run_tree *tree = build(1500);
    cr_assert_gt(tree->pages.contents.count, 20);
    EXPECT_STATUS(TC_ERR_VERIFY, load(tree, SERIES + 1, &tree->pages));
    TC_EACH (missing, &tree->pages.contents) {
        tc_pages rest = {0};
        TC_EACH (page, &tree->pages.contents) {
            OK(page == missing ? TC_OK : tc_pages_add(&rest, *page, &(tc_hash){0}));
        }
        EXPECT_STATUS(TC_ERR_VERIFY, load(tree, SERIES, &rest));
        tc_pages_free(&rest);
    }
    tc_run_tree_release(tree);
}
