/* plan_read: the part of plan.h that asks for the steps, and verifies the answers. */
#include "client/core/read/plan_points.h"

static bool wants_sums(const tc_plan *plan, const tc_plan_step *step)
{
    return !step->from_records && (plan->parts & TC_DIGEST_PARTS) != 0;
}

static bool wants_records(const tc_plan *plan, const tc_plan_step *step)
{
    return step->from_records || (plan->parts & TC_SUMMARY_PARTS) != 0;
}

/* The selected columns of a group that a step's digests have. */
static uint32_t summed_columns(const tc_plan *plan, const tc_plan_step *step, uint32_t group)
{
    uint32_t mask = plan->selection.columns.masks[group];
    if (mask != 0 && tc_state_is_table(plan->selection.state)) {
        tc_runs runs =
            tc_runs_over(tc_state_runs(plan->selection.state, step->series), step->windows);
        mask &= ~tc_masks_at(runs.items[0].absent, group);
    }
    return mask;
}

tc_status tc_plan_ask(const tc_plan *plan, tc_asks *asks)
{
    const tc_selection *selection = &plan->selection;
    int64_t fetched = TC_MAX_WINDOW;
    TC_EACH (step, &plan->steps) {
        if (step->kind == TC_PLAN_STEP_UNPUBLISHED) {
            continue;
        }
        if (step->kind == TC_PLAN_STEP_POINTS) {
            if (step->windows.from != fetched) {
                TC_TRY(tc_fetch_ask_window(selection, step->windows.from, asks));
            }
            fetched = step->windows.from;
            continue;
        }
        for (uint32_t group = 0;
             wants_sums(plan, step) && group < tc_state_group_count(plan->selection.state);
             group++) {
            tc_span span = {{step->series, group}, step->windows};
            uint32_t mask = summed_columns(plan, step, group);
            if (mask != 0) {
                TC_TRY(TC_PUSH(asks, tc_cipher_ask_sum(selection->state, span, mask)));
            }
        }
        if (wants_records(plan, step)) {
            TC_TRY(tc_fetch_ask_records(selection, step->series, step->windows, asks));
        }
    }
    return TC_OK;
}

typedef struct {
    const tc_plan *plan;
    const tc_output_cells *output;
    tc_cipher *cipher;
    tc_source *source;
    const tc_plan_step *step;
    tc_plan_points points;
} reading;

static tc_aggregate *cell_of(const reading *r, size_t column)
{
    return &r->output->at[tc_output_cell(r->output, r->step->bucket, column)];
}

static void merge_group(const reading *r, uint32_t group, uint32_t mask,
                        const tc_aggregate *aggregates)
{
    for (uint32_t left = mask; left != 0; left &= left - 1) {
        size_t within = (size_t)__builtin_ctz(left);
        tc_aggregate_merge(cell_of(r, (size_t)group * TC_GROUP_COLUMNS + within),
                           &aggregates[within], r->plan->parts);
    }
}

static void merge_record(void *context, const tc_decrypted_record *record)
{
    const reading *r = context;
    uint32_t group = record->place.track.group;
    merge_group(r, group, r->plan->selection.columns.masks[group], record->aggregates);
}

static tc_status read_sum(const reading *r, uint32_t group)
{
    uint32_t mask = summed_columns(r->plan, r->step, group);
    if (mask == 0) {
        return TC_OK;
    }
    tc_aggregate aggregates[TC_GROUP_COLUMNS];
    for (uint32_t left = mask; left != 0; left &= left - 1) {
        aggregates[__builtin_ctz(left)] = (tc_aggregate){0};
    }
    tc_item item;
    TC_TRY(tc_source_expect(r->source, TC_ITEM_SUM, &item));
    TC_TRY(tc_cipher_open_sum(r->cipher, (tc_span){{r->step->series, group}, r->step->windows},
                              mask, item.bytes, aggregates));
    merge_group(r, group, mask, aggregates);
    return TC_OK;
}

static tc_status read_step(reading *r)
{
    if (r->step->kind == TC_PLAN_STEP_POINTS) {
        return tc_plan_points_read(&r->points, r->step, r->cipher, r->source);
    }
    TC_TRY(tc_plan_points_flush(&r->points));
    if (r->step->kind == TC_PLAN_STEP_UNPUBLISHED) {
        for (size_t column = 0; column < tc_state_column_count(r->plan->selection.state);
             column++) {
            if (tc_column_set_has(&r->plan->selection.columns, column)) {
                cell_of(r, column)->unpublished = true;
            }
        }
        return TC_OK;
    }

    for (uint32_t group = 0;
         wants_sums(r->plan, r->step) && group < tc_state_group_count(r->plan->selection.state);
         group++) {
        TC_TRY(read_sum(r, group));
    }
    if (!wants_records(r->plan, r->step)) {
        return TC_OK;
    }
    tc_selection selection = r->plan->selection;
    selection.as_writer = r->step->from_records;
    return tc_fetch_read_records(&selection, r->step->series, r->step->windows, r->cipher,
                                 r->source, merge_record, r);
}

tc_status tc_plan_read(const tc_plan *plan, tc_cipher *cipher, tc_source *source,
                       const tc_output_cells *output)
{
    reading r = {plan, output, cipher, source, .points = tc_plan_points_begin(plan, output)};
    tc_status status = TC_OK;
    TC_EACH (step, &plan->steps) {
        r.step = step;
        TC_THEN(status, read_step(&r));
    }
    TC_THEN(status, tc_plan_points_flush(&r.points));
    tc_plan_points_free(&r.points);
    return status;
}
