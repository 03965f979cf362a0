#include "client/core/write/write.h"

#include "base/parallel.h"
#include "client/core/stream/resident.h"
#include "client/core/stream/timed_writer.h"
#include "client/core/write/decay.h"
#include "client/core/write/rewrite.h"
#include "client/core/write/table_write.h"

#define NO_WINDOW TC_MAX_WINDOW

enum {
    MAX_WINDOWS_READ = 512,
    /* A segment costs some 80 bytes beside its points. The tail is rewritten as one once it has
     * this many, and once that takes no more than so many points for each. */
    FEW_SEGMENTS = 256,
    REWRITTEN_POINTS_PER_SEGMENT = 64,
    /* New windows are sealed in parallel, with about this many points at a time. */
    MIN_POINTS_SEALED_AHEAD = 1 << 16,
    MAX_POINTS_SEALED_AHEAD = 1 << 18
};

void tc_write_free(tc_write *write)
{
    TC_VEC_FREE(&write->windows);
}

tc_range tc_intake_span(const tc_write_input *intake, tc_range times, size_t *count)
{
    tc_range span = {0};
    *count = 0;
    times = tc_range_clip(times, intake->times);
    if (intake->point_count > 0 && times.from <= intake->span.from && intake->span.to <= times.to) {
        *count = intake->point_count;
        return intake->span;
    }
    for (size_t i = 0; i < intake->column_count; i++) {
        const tc_points *points = &intake->columns[i].points;
        tc_points within = tc_points_within(points, times);
        span = tc_range_hull(span, tc_points_span(&within));
        *count += within.count;
    }
    return span;
}

int64_t tc_intake_newest(const tc_write_input *intake)
{
    size_t count;
    tc_range past = tc_intake_span(intake, (tc_range){TC_TIME_MIN, intake->now_ns + 1}, &count);
    return count > 0 ? past.to - 1 : TC_TIME_MIN;
}

static tc_range times_of(const tc_grid *grid, int64_t window)
{
    return tc_grid_times(grid, (tc_range){window, window + 1});
}

/* A timed writer leaves a tail before this window to others. */
static int64_t first_own_window(const tc_state *state)
{
    return tc_timed_first_window(&state->definition->config, TC_BASE_SERIES,
                                 tc_timed_start(state->definition));
}

static void plan_tail(tc_write *write, const tc_state *state, const tc_write_input *intake)
{
    const tc_grid *grid = tc_state_grid(state, TC_BASE_SERIES);
    const tc_tail *tail = &state->tail;
    int64_t newest_ns = tc_intake_newest(intake);
    int64_t closed_before = intake->closing ? tc_grid_cell(grid, intake->now_ns) : -TC_MAX_WINDOW;
    write->newest = newest_ns > TC_TIME_MIN ? tc_grid_cell(grid, newest_ns) : -TC_MAX_WINDOW;
    bool has_foreign_tail = tail->segments > 0 && tail->window < first_own_window(state);
    bool opens = !has_foreign_tail && !intake->bulk && newest_ns > TC_TIME_MIN &&
                 write->newest >= TC_MAX(state->frontier, closed_before) &&
                 (tail->segments == 0 || write->newest >= tail->window);
    write->open = opens ? write->newest : NO_WINDOW;
    write->folded = tail->segments > 0 && !has_foreign_tail &&
                            tail->window < TC_MAX(write->newest, closed_before)
                        ? tail->window
                        : NO_WINDOW;
    write->appends = false;
    if (tail->segments > 0 && tail->window == write->open) {
        size_t count;
        tc_intake_span(intake, times_of(grid, tail->window), &count);
        bool is_fragmented =
            tail->segments >= FEW_SEGMENTS &&
            tail->points <= (uint64_t)tail->segments * REWRITTEN_POINTS_PER_SEGMENT;
        write->appends = !is_fragmented && tail->segments < TC_MAX_TAIL_SEGMENTS &&
                         tail->points + count <= TC_MAX_WINDOW_POINTS;
    }
}

tc_status tc_write_plan(tc_write *write, const tc_state *state, const tc_write_input *intake,
                        tc_asks *asks)
{
    const tc_grid *grid = tc_state_grid(state, TC_BASE_SERIES);
    tc_selection_init(state, true, &write->selection);
    size_t queued;
    tc_range span = tc_intake_span(intake, intake->times, &queued);
    if (queued > 0) {
        TC_TRY(tc_decay_check_writable(state, span.from));
    }
    write->windows.count = 0;
    if (tc_state_is_table(state)) {
        return tc_table_write_plan(write, state, intake, asks);
    }
    plan_tail(write, state, intake);

    size_t columns = TC_MAX(tc_state_column_count(state), intake->column_count);
    size_t most = TC_COMMIT_TARGET_CELLS / TC_MAX(columns, (size_t)4), read = 0, count;
    int64_t fold = write->folded;
    for (tc_range rest = intake->times; write->windows.count < most && read < MAX_WINDOWS_READ;) {
        rest = tc_intake_span(intake, rest, &count);
        int64_t window = TC_MIN(count > 0 ? tc_grid_cell(grid, rest.from) : NO_WINDOW, fold);
        if (window == NO_WINDOW) {
            break;
        }
        fold = window == fold ? NO_WINDOW : fold;
        rest.from = TC_MAX(rest.from, tc_grid_start(grid, window + 1));
        TC_TRY(TC_PUSH(&write->windows, window));
        size_t asked = asks->count;
        if (!write->appends || window != write->open) {
            TC_TRY(tc_fetch_ask_window(&write->selection, window, asks));
        }
        read += asks->count > asked;
    }
    return TC_OK;
}

static const tc_column_set no_columns;

tc_status tc_write_plan_closing(const tc_state *state, int64_t before, tc_asks *asks)
{
    tc_selection selection;
    tc_selection_init(state, true, &selection);
    for (int64_t window = first_own_window(state);
         (window = tc_state_next_open(state, window)) < before; window++) {
        TC_TRY(tc_state_is_table(state)
                   ? tc_rewrite_ask(&(tc_rewrite){window, .touched = &no_columns}, state, asks)
                   : tc_fetch_ask_window(&selection, window, asks));
    }
    return TC_OK;
}

static tc_status fold_tail(tc_salts *salts, tc_source *source, tc_draft *draft)
{
    int64_t window = draft->base->tail.window;
    tc_selection selection;
    tc_selection_init(draft->base, true, &selection);
    tc_columnar points = {0};
    tc_status status = tc_fetch_read_window(&selection, window, &draft->reader, source, &points);
    TC_THEN(status, tc_draft_put_points(draft, salts, window, &points));
    tc_columnar_free(&points);
    return status;
}

tc_status tc_write_build_closing(int64_t before, tc_salts *salts, tc_source *source,
                                 tc_draft *draft)
{
    for (int64_t window = first_own_window(draft->base);
         (window = tc_state_next_open(draft->base, window)) < before; window++) {
        TC_TRY(tc_state_is_table(draft->base)
                   ? tc_rewrite_build(&(tc_rewrite){window, .touched = &no_columns}, salts, source,
                                      draft, &(tc_tally){0}, &(tc_range){0})
                   : fold_tail(salts, source, draft));
    }
    return TC_OK;
}

typedef struct {
    tc_write *write;
    const tc_write_input *intake;
    tc_salts *salts;
    tc_source *source;
    tc_draft *draft;
    size_t *numbers;   /* in the stream, of the intake's columns */
    tc_columnar fresh; /* slices of the intake */
    tc_columnar merged;

    /* For the write's windows [first_ahead, end_ahead): these, sealed; or NULL if it did not pay.
     */
    tc_window_chunks *ahead;
    size_t first_ahead, end_ahead;
} building;

static tc_status resolve_columns(building *b)
{
    TC_TRY(TC_NEW(b->numbers, b->intake->column_count));
    bool is_numbered = b->intake->numbered_in == b->draft->base->columns;
    for (size_t i = 0; i < b->intake->column_count; i++) {
        const tc_intake_column *column = &b->intake->columns[i];
        b->numbers[i] = is_numbered && column->number > 0 ? column->number - 1 : TC_MAP_MISSING;
        if (b->numbers[i] == TC_MAP_MISSING &&
            tc_points_within(&column->points, b->intake->times).count > 0) {
            TC_TRY(tc_draft_resident_column(b->draft, column->resident, column->name,
                                            column->is_boolean, &b->numbers[i]));
        }
        if (column->unit != NULL && b->numbers[i] != TC_MAP_MISSING) {
            TC_TRY(tc_draft_set_unit(b->draft, b->numbers[i], column->unit));
        }
    }
    TC_TRY(tc_columnar_widen(&b->fresh, tc_state_column_count(b->draft->next)));
    return tc_state_is_table(b->draft->next) ? TC_OK
                                             : tc_columnar_widen(&b->merged, b->fresh.count);
}

static tc_range intake_times(const building *b, int64_t window)
{
    return tc_range_clip(times_of(tc_state_grid(b->draft->next, TC_BASE_SERIES), window),
                         b->intake->times);
}

static void slice_intake(const building *b, int64_t window, tc_columnar *slices)
{
    tc_range times = intake_times(b, window);
    for (size_t i = 0; i < b->intake->column_count; i++) {
        if (b->numbers[i] != TC_MAP_MISSING) {
            slices->columns[b->numbers[i]] = tc_points_within(&b->intake->columns[i].points, times);
        }
    }
}

static bool is_new(const building *b, int64_t window)
{
    return tc_fetch_next_window(b->draft->base, window) != window;
}

static tc_status seal_new_window(void *context, size_t number)
{
    const building *b = context;
    tc_columnar slices = {0};
    tc_cipher cipher = {0};
    TC_TRY(tc_columnar_widen(&slices, b->fresh.count));
    slice_intake(b, b->write->windows.items[b->first_ahead + number], &slices);
    tc_status status = tc_window_chunks_make(&cipher, &slices, tc_state_group_count(b->draft->next),
                                             &b->ahead[number]);
    tc_cipher_free(&cipher);
    free(slices.columns);
    return status;
}

static void drop_ahead(building *b)
{
    for (size_t i = 0; b->ahead != NULL && i < b->end_ahead - b->first_ahead; i++) {
        tc_window_chunks_free(&b->ahead[i]);
    }
    free(b->ahead);
    b->ahead = NULL;
}

/* Seals the windows from this one on that will have just the intake's points, in records. */
static tc_status seal_ahead(building *b, size_t first)
{
    const tc_write *write = b->write;
    size_t end = first, points = 0, count;
    drop_ahead(b);
    for (; end < write->windows.count && points < MAX_POINTS_SEALED_AHEAD; end++) {
        int64_t window = write->windows.items[end];
        tc_intake_span(b->intake, intake_times(b, window), &count);
        if (window == write->open || !is_new(b, window) || count > TC_MAX_WINDOW_POINTS) {
            break;
        }
        points += count;
    }
    b->first_ahead = first;
    b->end_ahead = TC_MAX(end, first + 1);
    if (end - first < 2 || points < MIN_POINTS_SEALED_AHEAD) {
        return TC_OK;
    }
    TC_TRY(TC_NEW(b->ahead, end - first));
    return tc_parallel_run(end - first, seal_new_window, b);
}

/* Gives the window's points after the write, and the times that differ from before. */
static tc_status merge_window(building *b, int64_t window, const tc_columnar **points,
                              tc_range *changed)
{
    tc_write *write = b->write;
    if ((write->appends && window == write->open) || is_new(b, window)) {
        *points = &b->fresh;
        *changed = tc_columnar_span(&b->fresh);
        write->tally.added +=
            tc_columnar_points(&b->fresh) - tc_state_count_words(b->draft->next, &b->fresh);
        return TC_OK;
    }
    *points = &b->merged;
    *changed = (tc_range){0};
    tc_columnar_clear(&b->merged);
    TC_TRY(
        tc_fetch_read_window(&write->selection, window, &b->draft->reader, b->source, &b->merged));
    for (size_t column = 0; column < b->fresh.count; column++) {
        TC_TRY(tc_points_overlay(
            &b->merged.columns[column], &b->fresh.columns[column],
            tc_state_is_text(b->draft->next, column) ? &(tc_tally){0} : &write->tally, changed));
    }
    return TC_OK;
}

static tc_status note_change(building *b, int64_t window, tc_range changed)
{
    if (window <= b->write->newest) {
        b->draft->next->frontier = TC_MAX(b->draft->next->frontier, window);
    }
    if (!tc_range_is_empty(changed)) {
        b->draft->next->closed_ns = b->intake->closing ? b->intake->now_ns : TC_TIME_MIN;
    }
    return tc_draft_withdraw(b->draft, changed);
}

static tc_status build_window(building *b, size_t number)
{
    tc_write *write = b->write;
    int64_t window = write->windows.items[number];
    const tc_columnar *points;
    tc_range changed;
    slice_intake(b, window, &b->fresh);
    if (tc_state_is_table(b->draft->next)) {
        TC_TRY(tc_table_write_window(write, b->intake, window, &b->fresh, b->salts, b->source,
                                     b->draft, &changed));
        return note_change(b, window, changed);
    }
    if (number >= b->end_ahead && write->windows.count > 1) {
        TC_TRY(seal_ahead(b, number));
    }
    TC_TRY(merge_window(b, window, &points, &changed));
    if (tc_range_is_empty(changed) && window != write->folded) {
        return TC_OK;
    }
    TC_TRY(note_change(b, window, changed));
    if (b->ahead != NULL) {
        return tc_draft_put_window(b->draft, b->salts, window, &b->ahead[number - b->first_ahead]);
    }
    if (window != write->open) {
        return tc_draft_put_points(b->draft, b->salts, window, points);
    }
    if (!write->appends) {
        TC_TRY(tc_draft_remove(b->draft, TC_BASE_SERIES, (tc_range){window, window + 1}));
    }
    return tc_draft_append_tail(b->draft, window, points);
}

tc_status tc_write_build(tc_write *write, const tc_write_input *intake, tc_salts *salts,
                         tc_source *source, tc_draft *draft)
{
    building b = {write, intake, salts, source, .draft = draft};
    write->tally = (tc_tally){0};
    tc_status status = resolve_columns(&b);
    size_t built = 0;
    while (status == TC_OK && built < write->windows.count &&
           draft->bytes < TC_COMMIT_TARGET_BYTES) {
        int64_t window = write->windows.items[built];
        status = build_window(&b, built++);
        write->until_ns = tc_grid_start(tc_state_grid(draft->next, TC_BASE_SERIES), window + 1);
    }
    write->cut_short = built < write->windows.count;
    drop_ahead(&b);
    free(b.numbers);
    free(b.fresh.columns);
    tc_columnar_free(&b.merged);
    return status;
}
