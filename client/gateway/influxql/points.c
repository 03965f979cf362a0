#include "client/gateway/influxql/points.h"

#include "base/number.h"
#include "client/gateway/select/points.h"

/* One series being read. */
typedef struct {
    const tc_ql_plan *plan;
    const tc_ql_time_series *series;
    tc_ql_points *points;
    const char **columns; /* the plan's fields that the stream has */
    size_t *slots, column_count;
    tc_value *fields; /* the current row, by slot */
    uint64_t most_rows;
} reading;

static tc_status take_row(void *context, int64_t time_ns, const tc_value *values, bool *enough)
{
    const reading *r = context;
    const tc_ql_plan *plan = r->plan;
    tc_ql_points *points = r->points;
    bool wanted = false;
    for (size_t i = 0; i < r->column_count; i++) {
        bool has_value = values[i].type == TC_TYPE_TEXT || isfinite(tc_value_to_double(values[i]));
        r->fields[r->slots[i]] = has_value ? values[i] : (tc_value){0};
        TC_TRY(tc_ql_keep_value(plan->request, &r->fields[r->slots[i]]));
        wanted = wanted || (has_value && r->slots[i] < plan->selected_fields);
    }
    if (wanted && r->series->is_filtered) {
        tc_ql_scope scope = {plan->request, &r->series->name, r->fields, .is_condition = true};
        tc_ql_value holds;
        TC_TRY(tc_ql_evaluate(&scope, plan->statement->condition, &holds));
        wanted = tc_ql_is_true(holds);
    }
    if (!wanted) {
        return TC_OK;
    }
    TC_TRY(tc_ql_check_held(points->values.count + plan->selected_fields));
    TC_TRY(TC_PUSH(&points->rows, (tc_ql_row){time_ns, r->series, points->values.count}));
    for (size_t slot = 0; slot < plan->selected_fields; slot++) {
        TC_TRY(TC_PUSH(&points->values, r->fields[slot]));
    }
    *enough = points->rows.count >= r->most_rows;
    return TC_OK;
}

/* Stops when the table has `most_rows`. */
static tc_status read_forward(reading *r, tc_range range, uint64_t most_rows)
{
    r->most_rows = most_rows;
    return tc_select_points(r->series->stream, r->columns, r->column_count, true, range,
                            &r->plan->request->budget, take_row, r);
}

/* A scan only goes forward, so this reads ever longer stretches back from the last point. */
static tc_status read_backward(reading *r, tc_range range, uint64_t enough_rows)
{
    tc_range data;
    TC_TRY(tc_select_extent(r->series->stream, &data));
    range = tc_range_clip(range, data);
    for (uint64_t step_ns = 60 * TC_NS_PER_S;
         !tc_range_is_empty(range) && r->points->rows.count < enough_rows;
         step_ns = TC_MIN(step_ns, UINT64_MAX / 4) * 4) {
        uint64_t left_ns = (uint64_t)range.to - (uint64_t)range.from;
        int64_t from_ns = (int64_t)((uint64_t)range.to - TC_MIN(step_ns, left_ns));
        TC_TRY(read_forward(r, (tc_range){from_ns, range.to}, UINT64_MAX));
        range.to = from_ns;
    }
    return TC_OK;
}

static tc_status read_inner_rows(reading *r, tc_range range)
{
    const tc_ql_inner_rows *rows = r->series->rows;
    range.from = range.from > rows->from_ns ? range.from : TC_TIME_MIN;
    r->most_rows = UINT64_MAX;
    for (size_t row = 0; row < rows->times_ns.count; row++) {
        TC_TRY(tc_budget_spend(&r->plan->request->budget, rows->column_count));
        if (tc_range_has(range, rows->times_ns.items[row])) {
            TC_TRY(take_row(r, rows->times_ns.items[row],
                            rows->values.items + row * rows->column_count, &(bool){false}));
        }
    }
    return TC_OK;
}

/* Inner rows have all of their columns. One that the plan lacks gets a slot beyond its fields. */
static void choose_columns(reading *r)
{
    const tc_map *fields = &r->plan->fields;
    const tc_ql_inner_rows *rows = r->series->rows;
    for (; rows != NULL && r->column_count < rows->column_count; r->column_count++) {
        size_t slot = tc_map_find(fields, tc_bytes_text(rows->columns[r->column_count]));
        r->slots[r->column_count] = TC_MIN(slot, fields->keys.count);
    }
    for (size_t slot = 0; rows == NULL && slot < fields->keys.count; slot++) {
        if (tc_ql_series_has(r->series, tc_map_text(fields, slot))) {
            r->columns[r->column_count] = tc_map_text(fields, slot);
            r->slots[r->column_count++] = slot;
        }
    }
}

tc_status tc_ql_points_read(const tc_ql_plan *plan, const tc_ql_time_series *series, tc_range range,
                            uint64_t enough, tc_ql_points *points)
{
    size_t count = plan->fields.keys.count;
    reading r = {plan, series, .points = points};
    tc_status status = TC_NEW(r.columns, count);
    TC_THEN(status, TC_NEW(r.slots, series->rows != NULL ? series->rows->column_count : count));
    if (TC_THEN(status, TC_NEW(r.fields, count + 1)) == TC_OK) {
        choose_columns(&r);
    }
    if (status == TC_OK && r.column_count > 0 && !tc_range_is_empty(range)) {
        uint64_t rows = points->rows.count + TC_MIN(enough, (uint64_t)INT64_MAX);
        status = series->rows != NULL          ? read_inner_rows(&r, range)
                 : enough == 0                 ? read_forward(&r, range, UINT64_MAX)
                 : plan->statement->descending ? read_backward(&r, range, rows)
                                               : read_forward(&r, range, rows);
    }
    free((void *)r.columns);
    free(r.slots);
    free(r.fields);
    return status;
}

static int compare_rows(const void *one, const void *other)
{
    const tc_ql_row *a = one, *b = other;
    return a->time_ns != b->time_ns ? TC_COMPARE(a->time_ns, b->time_ns)
                                    : TC_COMPARE(a->first_value, b->first_value);
}

void tc_ql_points_sort(tc_ql_points *points)
{
    TC_SORT(&points->rows, compare_rows);
}

void tc_ql_points_free(tc_ql_points *points)
{
    TC_VEC_FREE(&points->rows);
    TC_VEC_FREE(&points->values);
}
