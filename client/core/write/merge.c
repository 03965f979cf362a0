#include "client/core/write/merge.h"

#include "client/core/read/fetch.h"
#include "client/core/stream/timed_writer.h"

/* Each run costs a query two pads, and a merge encrypts all its windows again. So runs are merged
 * only if the result is at least twice the longest of them, which bounds how often one window is
 * rewritten by the logarithm of the stream's length. Late points break that bound, since each cuts
 * a long run in two. Around them, only short runs are merged, so that each costs a few dozen
 * windows. */
enum {
    /* Fewer would not be worth a commit. */
    MIN_RUNS = 8,
    /* Bounds the search from each run. */
    MAX_RUNS = 256,
    /* The mean length of runs that count as short. */
    SHORT_RUN_WINDOWS = 8
};

/* Whether a run is the rest of one that a late point or two have cut, looking back to `first`. */
static bool continues_cut_run(const tc_run *first, const tc_run *run)
{
    return !(run > first && TC_SAME(run[-1].salt, run->salt)) &&
           ((run - first >= 2 && TC_SAME(run[-2].salt, run->salt)) ||
            (run - first >= 3 && TC_SAME(run[-3].salt, run->salt)));
}

/* The longest stretch from one run on that is worth merging. */
static tc_range stretch_from(const tc_state *state, uint32_t series, size_t first,
                             int64_t most_windows)
{
    const tc_runs *runs = tc_state_runs(state, series);
    tc_range best = {0}, span = {runs->items[first].windows.from, runs->items[first].windows.from};
    int64_t longest = 0;
    bool has_cut_run = false;
    for (size_t end = first; end < TC_MIN(runs->count, first + MAX_RUNS); end++) {
        const tc_run *run = &runs->items[end];
        tc_range gap = {span.to, run->windows.from};
        span.to = run->windows.to;
        if (tc_run_is_pending(run) || run->revisions != runs->items[first].revisions ||
            gap.to - gap.from > TC_MAX_FILLED_GAP || span.to - span.from > most_windows ||
            (series == TC_BASE_SERIES && tc_state_tail_in(state, gap)) ||
            (tc_state_is_table(state) &&
             (!tc_range_is_empty(gap) || run->columns != runs->items[first].columns ||
              !tc_bytes_equal(run->absent, runs->items[first].absent)))) {
            break;
        }
        has_cut_run |= continues_cut_run(&runs->items[first], run);
        if (has_cut_run &&
            span.to - span.from >
                SHORT_RUN_WINDOWS * (int64_t)TC_MAX(end - first + 1, (size_t)MIN_RUNS)) {
            break;
        }
        longest = TC_MAX(longest, run->windows.to - run->windows.from);
        if (end - first + 1 >= MIN_RUNS && 2 * longest <= span.to - span.from) {
            best = span;
        }
    }
    return best;
}

static void select_stored(const tc_state *state, uint32_t series, tc_selection *selection)
{
    *selection = (tc_selection){.state = state, .as_writer = true};
    tc_series_columns(tc_state_series(state, series), tc_state_column_count(state),
                      &selection->columns);
}

tc_status tc_merge_plan(tc_merge *merge, const tc_state *state, tc_asks *asks)
{
    int64_t most_windows =
        TC_COMMIT_TARGET_CELLS / (int64_t)TC_MAX(tc_state_column_count(state), (size_t)4);
    *merge = (tc_merge){0};
    /* A new salt would need a new signature, and lose that of whoever wrote the points. */
    uint32_t first_series = tc_state_is_attested(state) ? TC_BASE_SERIES + 1 : TC_BASE_SERIES;
    int64_t from_ns = tc_timed_maintained_from(state);
    for (uint32_t series = first_series; series < tc_state_series_count(state); series++) {
        int64_t own = tc_timed_first_window(&state->definition->config, series, from_ns);
        for (size_t first = 0; first + MIN_RUNS <= tc_state_runs(state, series)->count; first++) {
            if (tc_state_runs(state, series)->items[first].windows.from < own) {
                continue;
            }
            *merge = (tc_merge){series, stretch_from(state, series, first, most_windows)};
            if (!tc_range_is_empty(merge->windows)) {
                tc_selection selection;
                select_stored(state, series, &selection);
                return tc_fetch_ask_records(&selection, series, merge->windows, asks);
            }
        }
    }
    return TC_OK;
}

/* The records' contents, window by window. */
typedef struct {
    int64_t first_window;
    size_t columns, groups;
    uint32_t parts;
    tc_aggregate *aggregates;
    tc_chunk_ref *chunks;
} gathered;

static void gather(void *context, const tc_decrypted_record *record)
{
    gathered *all = context;
    size_t row = (size_t)(record->place.window - all->first_window),
           group = record->place.track.group;
    size_t first = group * TC_GROUP_COLUMNS,
           count = TC_MIN(all->columns - first, (size_t)TC_GROUP_COLUMNS);
    for (size_t i = 0; i < count; i++) {
        tc_aggregate_merge(&all->aggregates[row * all->columns + first + i], &record->aggregates[i],
                           all->parts);
    }
    all->chunks[row * all->groups + group] = record->chunk;
}

tc_status tc_merge_build(const tc_merge *merge, tc_source *source, tc_draft *draft)
{
    size_t rows = (size_t)(merge->windows.to - merge->windows.from),
           columns = tc_state_column_count(draft->base);
    const tc_series *series = tc_state_series(draft->base, merge->series);
    gathered all = {merge->windows.from, columns, tc_group_count(columns), .parts = series->parts};
    tc_selection selection;
    select_stored(draft->base, merge->series, &selection);
    tc_status status =
        tc_aggregates_new(rows * columns, series->parts, series->bounds, &all.aggregates);
    TC_THEN(status, TC_NEW(all.chunks, rows * all.groups));
    TC_THEN(status, tc_fetch_read_records(&selection, merge->series, merge->windows, &draft->reader,
                                          source, gather, &all));
    tc_salt salt = {0};
    uint8_t revisions =
        tc_runs_at(tc_state_runs(draft->base, merge->series), merge->windows.from)->revisions;
    for (size_t row = 0; row < rows && status == TC_OK; row++) {
        tc_contents contents = {.aggregates = all.aggregates + row * columns,
                                .chunks = all.chunks + row * all.groups,
                                .revisions = revisions};
        status = tc_draft_put(draft, merge->series, &salt, merge->windows.from + (int64_t)row,
                              &contents);
    }
    tc_wipe(all.chunks, rows * all.groups * sizeof *all.chunks);
    free(all.chunks);
    free(all.aggregates);
    return status;
}
