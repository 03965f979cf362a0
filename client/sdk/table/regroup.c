#include "client/sdk/table/regroup.h"

#include "client/core/read/plan.h"
#include "client/core/write/table_layout.h"
#include "client/sdk/session/job.h"
#include "client/sdk/table/move.h"
#include "client/sdk/table/packer.h"

enum {
    /* A table with no more windows than this is cheap to copy; and with the second, a sparse one
     * is. */
    YOUNG_WINDOWS = 4,
    YOUNG_SPARSE_WINDOWS = 64,
    /* A window with this many points of one column is slow to read from and to correct. */
    CROWDED_COLUMN_POINTS = 16384,
    /* With fewer than this, its records take more room than its points do. */
    SPARSE_COLUMN_POINTS = 256,
    /* A stream this wide has little to gain from neighbours. */
    WIDE_STREAM_COLUMNS = 256,
    /* A pace is judged over at least this long, so that a burst does not count for much. */
    SHORTEST_SAMPLE_S = 300,
    /* A write this large is looked at even though it may span many windows. */
    LARGE_WRITE_POINTS = 1 << 16
};

static double pace(double points, tc_range times)
{
    return points / (double)TC_MAX(tc_elapsed_ns(times.from, times.to),
                                   (uint64_t)SHORTEST_SAMPLE_S * TC_NS_PER_S);
}

/* What one window shows of the load. */
typedef struct {
    double points, columns;
    tc_range times;
} load_sample;

static bool fits_poorly(const tc_state *state, load_sample sample)
{
    const tc_stream_config *config = &state->definition->config;
    tc_period window = tc_state_grid(state, TC_BASE_SERIES)->period;
    double window_ns = (double)tc_period_nominal_ns(window),
           expected = pace(sample.points, sample.times) * window_ns;
    tc_range windows = tc_state_windows(state);
    int64_t age = windows.to - windows.from;
    if (sample.points > 2 * TC_TABLE_WINDOW_POINTS) {
        return true;
    }
    if (age <= YOUNG_WINDOWS && (expected > 2 * TC_TABLE_WINDOW_POINTS ||
                                 expected > CROWDED_COLUMN_POINTS * sample.columns)) {
        return true;
    }
    return age <= YOUNG_SPARSE_WINDOWS &&
           (double)tc_elapsed_ns(sample.times.from, sample.times.to) >= window_ns / 2 &&
           expected < SPARSE_COLUMN_POINTS * sample.columns &&
           !tc_period_equal(window, tc_table_layout_window(config, TC_LONG_TABLE_WINDOW_NS));
}

bool tc_regroup_may_help(const tc_state *state, size_t new_columns, size_t new_points)
{
    if (tc_state_column_count(state) + new_columns > 2 * (size_t)TC_TABLE_COLUMNS ||
        new_points >= LARGE_WRITE_POINTS) {
        return true;
    }
    if (state->open.count == 0) {
        return false;
    }
    const tc_open_window *open = &state->open.items[state->open.count - 1];
    tc_window_extent extent = tc_open_window_extent(open);
    load_sample sample = {(double)extent.points, .times = extent.times};
    for (size_t group = 0; group < tc_state_group_count(state); group++) {
        sample.columns += __builtin_popcount(open->columns.masks[group]);
    }
    return fits_poorly(state, sample);
}

/* ---- Measuring ---- */

typedef struct {
    tc_job job;
    const tc_write_input *intake;
    tc_range times; /* of the window that is measured */
    tc_plan plan;
    tc_state *state;
    load_sample sample;
    size_t all_columns;
    struct {
        double points;
        size_t columns;
    } residents[TC_MAX_RESIDENTS];
} measuring;

/* The window around the middle point of the intake's longest column. */
static tc_range choose_window(const tc_state *state, const tc_write_input *intake)
{
    const tc_points *longest = &intake->columns[0].points;
    for (size_t i = 0; i < intake->column_count; i++) {
        longest =
            intake->columns[i].points.count > longest->count ? &intake->columns[i].points : longest;
    }
    const tc_grid *grid = tc_state_grid(state, TC_BASE_SERIES);
    int64_t window = tc_grid_cell(grid, longest->times[longest->count / 2]);
    return tc_grid_times(grid, (tc_range){window, window + 1});
}

static tc_status plan(tc_job *job, tc_asks *asks)
{
    measuring *m = (measuring *)job;
    tc_selection all;
    tc_selection_init(job->state, false, &all);
    m->times = choose_window(job->state, m->intake);
    tc_plan_reset(&m->plan, &all, TC_PART_COUNT | TC_PART_FIRST | TC_PART_LAST, (tc_bounds){0});
    TC_TRY(tc_plan_add(&m->plan, 0, m->times));
    return tc_plan_ask(&m->plan, asks);
}

static void add_up(measuring *m, const tc_state *state, const tc_aggregate *stored)
{
    size_t live = 0;
    for (uint32_t i = 0; i < state->annex->residents.count; i++) {
        tc_column_list columns = tc_resident_columns(state, i);
        m->residents[i].columns = columns.count;
        TC_EACH (column, &columns) {
            const tc_aggregate *each = &stored[*column];
            m->residents[i].points += (double)(each->count + each->left_out);
            m->sample.points += (double)(each->count + each->left_out);
            m->sample.times =
                each->present
                    ? tc_range_hull(m->sample.times, (tc_range){each->first_ns, each->last_ns + 1})
                    : m->sample.times;
            live += !tc_aggregate_is_empty(each);
        }
    }
    m->all_columns = tc_state_column_count(state);
    for (const tc_intake_column *column = m->intake->columns;
         column < m->intake->columns + m->intake->column_count; column++) {
        tc_points points = tc_points_within(&column->points, m->times);
        size_t number = tc_resident_find_column(state, column->resident, column->name);
        m->residents[column->resident].points += (double)points.count;
        m->residents[column->resident].columns += number == TC_MAP_MISSING;
        m->all_columns += number == TC_MAP_MISSING;
        m->sample.points += (double)points.count;
        m->sample.times = tc_range_hull(m->sample.times, tc_points_span(&points));
        live += points.count > 0 &&
                (number == TC_MAP_MISSING || tc_aggregate_is_empty(&stored[number]));
    }
    m->sample.columns = (double)live;
}

static tc_status consume(tc_job *job, tc_source *source)
{
    measuring *m = (measuring *)job;
    tc_aggregate *stored;
    TC_TRY(TC_NEW(stored, tc_state_column_count(job->state)));
    tc_cipher cipher = {.state = job->state};
    tc_status status =
        tc_plan_read(&m->plan, &cipher, source, &(tc_output_cells){stored, .column_stride = 1});
    if (status == TC_OK) {
        add_up(m, job->state, stored);
        m->state = tc_state_retain(job->state);
        job->stage = TC_JOB_DONE;
    }
    tc_cipher_free(&cipher);
    free(stored);
    return status;
}

/* ---- Deciding ---- */

static bool goes_alone(const measuring *m, uint32_t resident)
{
    double nominal_ns = (double)tc_period_nominal_ns(m->state->definition->config.nominal_window),
           points = m->residents[resident].points;
    return m->residents[resident].columns > WIDE_STREAM_COLUMNS ||
           (points >= CROWDED_COLUMN_POINTS / 8.0 &&
            pace(points, m->sample.times) * nominal_ns >=
                (double)CROWDED_COLUMN_POINTS * (double)m->residents[resident].columns) ||
           pace(points, m->sample.times) * nominal_ns > TC_TABLE_WINDOW_POINTS;
}

static bool is_settled(const measuring *m, uint32_t resident)
{
    return tc_resident_stage(&m->state->annex->residents.items[resident]) == TC_SETTLED;
}

static tc_period choose_period(const measuring *m)
{
    double points = 0, columns = 0;
    for (uint32_t i = 0; i < m->state->annex->residents.count; i++) {
        if (is_settled(m, i) && !goes_alone(m, i) && m->residents[i].points > 0) {
            points += m->residents[i].points;
            columns += (double)m->residents[i].columns;
        }
    }
    return columns == 0 ? tc_state_grid(m->state, TC_BASE_SERIES)->period
                        : tc_move_window(m->state, tc_table_layout_window_for(
                                                       &m->state->definition->config,
                                                       pace(points, m->sample.times) / columns));
}

static tc_status list_moves(const measuring *m, tc_stream *table, bool must,
                            tc_stage_changes *moves)
{
    const tc_state *state = m->state;
    tc_packer packer = {.window = choose_period(m)};
    size_t alone = 0;
    for (uint32_t i = 0; i < state->annex->residents.count; i++) {
        if (is_settled(m, i)) {
            tc_move to = goes_alone(m, i)
                             ? (tc_move){0}
                             : tc_packer_next(&packer, m->residents[i].columns,
                                              pace(m->residents[i].points, m->sample.times));
            alone += goes_alone(m, i);
            TC_TRY(TC_PUSH(
                moves, (tc_stage_change){{table, i},
                                         state->annex->residents.items[i].name,
                                         .definition_number = state->definition->envelope.number,
                                         .to = to}));
        }
    }
    bool rest_fits = packer.tables <= 1 &&
                     tc_period_equal(packer.window, tc_state_grid(state, TC_BASE_SERIES)->period) &&
                     m->all_columns <= 2 * (size_t)TC_TABLE_COLUMNS;
    if (!rest_fits) {
        return TC_OK;
    }
    /* If nothing explains a write that was too large, half of the streams leave. */
    tc_move half = moves->count > 1 ? tc_move_to_table(packer.window) : (tc_move){0};
    size_t kept = 0;
    for (size_t i = 0; i < moves->count; i++) {
        bool halves = must && alone == 0 && i >= moves->count / 2;
        moves->items[kept] = moves->items[i];
        moves->items[kept].to = halves ? half : moves->items[i].to;
        kept += halves || moves->items[i].to.window.count == 0;
    }
    moves->count = kept;
    return TC_OK;
}

tc_status tc_regroup(tc_stream *table, const tc_write_input *intake, bool must, bool *has_moved)
{
    static const tc_job_type type = {NULL, plan, consume, false, TC_BROKEN_FAIL};
    measuring *m;
    tc_stage_changes moves = {0};
    TC_TRY(TC_NEW(m, 1));
    m->job = (tc_job){&type, .stream = table};
    m->intake = intake;
    tc_status status = tc_jobs_run_array(table->client, m, 1, sizeof *m);
    if (status == TC_OK && m->state != NULL &&
        (must || m->all_columns > 2 * (size_t)TC_TABLE_COLUMNS ||
         fits_poorly(m->state, m->sample))) {
        status = list_moves(m, table, must, &moves);
    }
    *has_moved = moves.count > 0;
    if (*has_moved) {
        TC_THEN(status, tc_moves_run(table->client, &moves, false));
    }
    TC_VEC_FREE(&moves);
    tc_state_release(m->state);
    tc_plan_free(&m->plan);
    free(m);
    return status;
}
