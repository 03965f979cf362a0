#include "client/gateway/influxql/rows.h"

#include "base/number.h"

typedef struct {
    const tc_ql_plan *plan;
    const tc_ql_points *points;
    uint64_t index;
    tc_ql_value *cells;
    tc_value *aggregations;
    const tc_series_name *name;
    tc_ql_inner_rows *inner; /* of a subquery, from its first row on */
    size_t *heads;           /* how many of each result's samples have been used */
} writing;

static bool is_full(const writing *w)
{
    const tc_ql_statement *statement = w->plan->statement;
    return statement->limit > 0 && w->index >= statement->offset + statement->limit;
}

static tc_status add_outer_series(writing *w)
{
    const tc_ql_plan *plan = w->plan;
    tc_ql_sources *sources = &plan->outer->sources;
    TC_TRY(TC_ARENA_NEW(&plan->request->arena, w->inner, 1));
    *w->inner = (tc_ql_inner_rows){plan->columns + 1, plan->outputs.count,
                                   .from_ns = plan->outer_range.from};
    return sources->series.count < TC_QL_MAX_SERIES
               ? TC_PUSH(&sources->series, (tc_ql_time_series){.rows = w->inner,
                                                               .name = *w->name,
                                                               .number = sources->series.count + 1})
               : TC_FAIL(TC_ERR_LIMIT, "a statement's sources have at most %d series",
                         TC_QL_MAX_SERIES);
}

static tc_status keep_row(writing *w)
{
    const tc_ql_plan *plan = w->plan;
    plan->request->inner_values += plan->outputs.count + 1;
    if (plan->request->inner_values > TC_QL_MAX_INNER_VALUES) {
        return TC_FAIL(TC_ERR_LIMIT,
                       "a statement's subqueries give at most %d values; use a shorter range",
                       TC_QL_MAX_INNER_VALUES);
    }
    TC_TRY(w->inner == NULL ? add_outer_series(w) : TC_OK);
    TC_TRY(TC_PUSH(&w->inner->times_ns, w->cells[0].number.as.i));
    for (const tc_ql_value *cell = w->cells + 1; cell <= w->cells + plan->outputs.count; cell++) {
        TC_TRY(TC_PUSH(&w->inner->values,
                       cell->kind == TC_QL_IS_TEXT ? tc_value_text(cell->text) : cell->number));
    }
    return TC_OK;
}

/* `row` is NULL if no point is behind it. */
static tc_status write_row(writing *w, int64_t time_ns, const tc_ql_row *row)
{
    const tc_ql_plan *plan = w->plan;
    TC_TRY(tc_budget_tick(&plan->request->budget));
    if (w->index++ < plan->statement->offset) {
        return TC_OK;
    }
    tc_ql_scope scope = {plan->request, row != NULL ? &row->series->name : NULL,
                         row != NULL ? tc_ql_row_values(w->points, row) : NULL,
                         .aggregations = w->aggregations};
    w->cells[0] = (tc_ql_value){TC_QL_IS_TIME, .number = tc_value_int(time_ns)};
    for (size_t i = 0; i < plan->outputs.count; i++) {
        TC_TRY(tc_ql_evaluate(&scope, plan->outputs.items[i], &w->cells[i + 1]));
    }
    return plan->outer != NULL ? keep_row(w) : tc_ql_reply_row(&plan->request->reply, w->cells);
}

static tc_status write_points(writing *w)
{
    size_t count = w->points->rows.count;
    for (size_t i = 0; i < count && !is_full(w); i++) {
        const tc_ql_row *row =
            &w->points->rows.items[w->plan->statement->descending ? count - 1 - i : i];
        TC_TRY(write_row(w, row->time_ns, row));
    }
    return TC_OK;
}

static const tc_ql_sample *head_of(const writing *w, const tc_ql_samples *results,
                                   size_t aggregation)
{
    return w->heads[aggregation] < results[aggregation].count
               ? &results[aggregation].items[w->heads[aggregation]]
               : NULL;
}

static tc_status write_results(writing *w, const tc_ql_samples *results)
{
    const tc_ql_statement *statement = w->plan->statement;
    while (!is_full(w)) {
        const tc_ql_sample *next = NULL;
        for (size_t i = 0; i < w->plan->aggregations.count; i++) {
            const tc_ql_sample *head = head_of(w, results, i);
            if (head != NULL &&
                (next == NULL || (statement->descending ? head->time_ns > next->time_ns
                                                        : head->time_ns < next->time_ns))) {
                next = head;
            }
        }
        if (next == NULL) {
            break;
        }
        for (size_t i = 0; i < w->plan->aggregations.count; i++) {
            const tc_ql_sample *head = head_of(w, results, i);
            bool is_due = head != NULL && head->time_ns == next->time_ns;
            if (is_due || statement->fill != TC_QL_FILL_PREVIOUS) {
                w->aggregations[i] = is_due ? head->value : statement->fill_number;
            }
            w->heads[i] += is_due;
        }
        TC_TRY(write_row(w, next->time_ns, next->row));
    }
    return TC_OK;
}

static tc_status announce(const tc_ql_plan *plan, const tc_series_name *member,
                          tc_series_name *name)
{
    *name = (tc_series_name){member->measurement, .tag_count = plan->dimension_count};
    TC_TRY(TC_ARENA_NEW(&plan->request->arena, name->tags, name->tag_count + 1));
    for (size_t i = 0; i < name->tag_count; i++) {
        name->tags[i] = (tc_tag){plan->dimensions[i], tc_naming_tag(member, plan->dimensions[i])};
    }
    if (plan->outer == NULL) {
        tc_ql_reply_series(&plan->request->reply, name, plan->columns, plan->outputs.count + 1);
    }
    return TC_OK;
}

tc_status tc_ql_write_rows(const tc_ql_plan *plan, tc_ql_group group, const tc_ql_points *points,
                           const tc_ql_samples *results)
{
    tc_series_name name;
    writing w = {plan, points, .name = &name};
    tc_status status = announce(plan, &group.series->name, &name);
    TC_THEN(status, TC_NEW(w.cells, plan->outputs.count + 1));
    TC_THEN(status, TC_NEW(w.aggregations, plan->aggregations.count));
    TC_THEN(status, TC_NEW(w.heads, plan->aggregations.count));
    TC_THEN(status, plan->aggregations.count > 0 ? write_results(&w, results) : write_points(&w));
    free(w.cells);
    free(w.aggregations);
    free(w.heads);
    return status;
}
