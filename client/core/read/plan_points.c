#include "client/core/read/plan_points.h"

#include "base/parallel.h"

/* What one thread works on. */
typedef struct {
    const tc_plan_points *all;
    const tc_plan_step *step, *end; /* those of the window at hand */

    /* Unless NULL, these stand in for the cells of one bucket, by column. */
    tc_aggregate *own_cells;
    tc_value_set *own_values;
    size_t own_bucket;
} part;

static const tc_plan_step *end_of_steps(const tc_plan *plan)
{
    return plan->steps.items + plan->steps.count;
}

static bool reads_window(const tc_plan *plan, const tc_plan_step *step, int64_t window)
{
    return step < end_of_steps(plan) && step->kind == TC_PLAN_STEP_POINTS &&
           step->windows.from == window;
}

/* The first step after this one that does not read its window. */
static const tc_plan_step *after_window(const tc_plan *plan, const tc_plan_step *step)
{
    int64_t window = step->windows.from;
    while (reads_window(plan, step, window)) {
        step++;
    }
    return step;
}

/* ---- Adding to cells ---- */

typedef struct {
    size_t number;
    tc_aggregate *aggregate;
    tc_value_set *values; /* NULL unless they are needed */
} cell;

static cell cell_of(const part *p, size_t bucket, size_t column)
{
    const tc_output_cells *output = p->all->output;
    size_t number = tc_output_cell(output, bucket, column);
    bool is_own = p->own_cells != NULL && bucket == p->own_bucket;
    cell found = {number, is_own ? &p->own_cells[column] : &output->at[number], NULL};
    if ((p->all->plan->parts & TC_PART_POINTS) != 0 && output->values != NULL) {
        found.values = is_own ? &p->own_values[column] : &output->values[number];
    }
    return found;
}

static tc_status add_scaled(void *context, size_t column, const tc_scaled *points)
{
    const part *p = context;
    const tc_output_cells *output = p->all->output;
    for (const tc_plan_step *step = p->step; step < p->end; step++) {
        tc_scaled within = tc_scaled_within(points, step->times);
        cell to = cell_of(p, step->bucket, column);
        tc_aggregate_add_scaled(to.aggregate, &within, p->all->plan->parts);
        if (to.values != NULL) {
            TC_TRY(output->admit(output->context, within.count));
            TC_TRY(tc_value_set_add_scaled(to.values, &within));
        }
    }
    return TC_OK;
}

static tc_status add_points(const part *p, size_t column, const tc_points *points)
{
    const tc_plan *plan = p->all->plan;
    const tc_output_cells *output = p->all->output;
    if (points->count == 0 || !tc_column_set_has(&plan->selection.columns, column)) {
        return TC_OK;
    }
    for (const tc_plan_step *step = p->step; step < p->end; step++) {
        tc_points within = tc_points_within(points, step->times);
        cell to = cell_of(p, step->bucket, column);
        tc_aggregate_add(to.aggregate, &within, plan->parts);
        if (to.values != NULL) {
            TC_TRY(output->admit(output->context, within.count));
            TC_TRY(tc_value_set_add(to.values, &within));
        } else if (plan->parts & TC_PART_POINTS) {
            TC_TRY(output->take_points(output->context, to.number, &within));
        }
    }
    return TC_OK;
}

/* ---- Opening a batch ---- */

static tc_status open_part(void *context, size_t number)
{
    part *p = (part *)context + number;
    const tc_chunk_batch *batch = &p->all->batch;
    tc_codec_reader reader = {add_scaled, .context = p};
    tc_columnar mixed = {0};
    tc_buf plain = {0};
    tc_status status = TC_OK;
    for (size_t i = batch->part_starts.items[number];
         i < tc_chunk_batch_part_end(batch, number) && status == TC_OK; i++) {
        const tc_batched_chunk *chunk = &batch->chunks.items[i];
        p->step = p->all->steps.items[i];
        p->end = after_window(p->all->plan, p->step);
        tc_codec_bounds bounds = chunk->bounds;
        bounds.needed = (tc_range){p->step->times.from, p->end[-1].times.to};
        status = tc_chunk_batch_unseal(batch, chunk, &plain);
        TC_THEN(status, tc_codec_read(&reader, tc_buf_view(&plain), &bounds, &mixed));
        for (size_t column = bounds.first_column; column < bounds.end_column && status == TC_OK;
             column++) {
            status = add_points(p, column, &mixed.columns[column]);
            mixed.columns[column].count = 0;
        }
    }
    tc_buf_free(&plain);
    tc_columnar_free(&mixed);
    tc_codec_reader_free(&reader);
    return status;
}

static size_t column_count(const tc_plan_points *points)
{
    return tc_state_column_count(points->plan->selection.state);
}

static tc_status begin_part(const tc_plan_points *points, size_t number, part *p)
{
    *p = (part){.all = points};
    if (number == 0) {
        return TC_OK;
    }
    p->own_bucket = points->steps.items[points->batch.part_starts.items[number]]->bucket;
    TC_TRY(TC_NEW(p->own_values, column_count(points)));
    return tc_aggregates_new(column_count(points), points->plan->parts, points->plan->bounds,
                             &p->own_cells);
}

/* Merges a part's own cells if all is well, and frees them. */
static tc_status end_part(const tc_plan_points *points, part *p, tc_status status)
{
    const part shared = {.all = points};
    for (size_t column = 0; p->own_cells != NULL && column < column_count(points); column++) {
        if (status == TC_OK && tc_column_set_has(&points->plan->selection.columns, column)) {
            cell to = cell_of(&shared, p->own_bucket, column);
            tc_aggregate_merge(to.aggregate, &p->own_cells[column], points->plan->parts);
            status =
                to.values != NULL ? tc_value_set_take(to.values, &p->own_values[column]) : TC_OK;
        }
        tc_value_set_free(&p->own_values[column]);
    }
    free(p->own_cells);
    free(p->own_values);
    return status;
}

tc_status tc_plan_points_flush(tc_plan_points *points)
{
    size_t count = points->batch.part_starts.count;
    if (count == 0) {
        return TC_OK;
    }
    part *parts;
    TC_TRY(TC_NEW(parts, count));
    tc_status status = TC_OK;
    for (size_t i = 0; i < count; i++) {
        TC_THEN(status, begin_part(points, i, &parts[i]));
    }
    TC_THEN(status, tc_parallel_run(count, open_part, parts));
    for (size_t i = 0; i < count; i++) {
        status = end_part(points, &parts[i], status);
    }
    free(parts);
    tc_chunk_batch_clear(&points->batch);
    points->steps.count = 0;
    return status;
}

/* ---- Reading ---- */

/* A chunk is opened once, for all its steps. That cannot be if a finer view comes between them. */
static bool can_batch(const tc_plan_points *points, const tc_plan_step *step)
{
    const tc_plan *plan = points->plan;
    const tc_plan_step *later = after_window(plan, step);
    while (later < end_of_steps(plan) && later->kind != TC_PLAN_STEP_POINTS) {
        later++;
    }
    return !reads_window(plan, later, points->window) &&
           !tc_fetch_is_open(plan->selection.state, points->window) &&
           ((plan->parts & TC_PART_POINTS) == 0 || points->output->values != NULL);
}

static tc_status read_window(tc_plan_points *points, const tc_plan_step *step, tc_cipher *cipher,
                             tc_source *source)
{
    const tc_selection *selection = &points->plan->selection;
    points->window = step->windows.from;
    points->is_batched = can_batch(points, step);
    if (!points->is_batched || tc_chunk_batch_is_full(&points->batch)) {
        TC_TRY(tc_plan_points_flush(points));
    }
    if (!points->is_batched) {
        tc_columnar_clear(&points->decoded);
        return tc_fetch_read_window(selection, points->window, cipher, source, &points->decoded);
    }
    TC_TRY(tc_fetch_read_chunks(selection, points->window, cipher, source, &points->batch));
    while (points->steps.count < points->batch.chunks.count) {
        TC_TRY(TC_PUSH(&points->steps, step));
    }
    return TC_OK;
}

tc_status tc_plan_points_read(tc_plan_points *points, const tc_plan_step *step, tc_cipher *cipher,
                              tc_source *source)
{
    if (step->windows.from != points->window) {
        TC_TRY(read_window(points, step, cipher, source));
    }
    const part whole = {points, step, .end = step + 1};
    for (size_t column = 0; !points->is_batched && column < points->decoded.count; column++) {
        TC_TRY(add_points(&whole, column, &points->decoded.columns[column]));
    }
    return TC_OK;
}

void tc_plan_points_free(tc_plan_points *points)
{
    tc_columnar_free(&points->decoded);
    tc_chunk_batch_free(&points->batch);
    TC_VEC_FREE(&points->steps);
}
