#include "client/gateway/promql/evaluate.h"

#include "base/civil.h"
#include "client/gateway/promql/binary.h"
#include "client/gateway/promql/calls.h"

typedef struct tc_pq_leaf {
    tc_pq_reading reading;
    tc_pq_vector vector;
} leaf;

/* ---- Times ---- */

/* Where the ranges of a selector or a subquery end, after its @ and its offset. */
static tc_pq_steps ends_of(const tc_pq_evaluation *e, const tc_pq_node *node, tc_pq_steps steps)
{
    if (node->at != TC_PQ_AT_EACH_STEP) {
        steps.start_ms =
            node->at == TC_PQ_AT_TIME
                ? node->at_ms
                : tc_pq_time_at(e->steps, node->at == TC_PQ_AT_END ? e->steps.count - 1 : 0);
        steps.step_ms = 0;
    }
    steps.start_ms -= node->offset_ms;
    return steps;
}

/* The multiples of a subquery's step in all of its ranges. */
static tc_status inner_steps(const tc_pq_evaluation *e, const tc_pq_node *node, tc_pq_steps outer,
                             tc_pq_steps *inner)
{
    const int64_t far_ms = INT64_C(1) << 60;
    tc_pq_steps ends = ends_of(e, node, outer);
    int64_t step_ms = node->step_ms > 0 ? node->step_ms : TC_PQ_SUBQUERY_STEP_MS,
            first = tc_floor_div(ends.start_ms - node->range_ms, step_ms) + 1,
            end = ends.count > 0 ? tc_floor_div(tc_pq_time_at(ends, ends.count - 1), step_ms) + 1
                                 : first;
    *inner = (tc_pq_steps){first * step_ms, step_ms, (size_t)(end - first)};
    return inner->count <= TC_PQ_MAX_SUBQUERY_STEPS && inner->start_ms > -far_ms &&
                   inner->start_ms < far_ms
               ? TC_OK
               : TC_FAIL(TC_ERR_LIMIT, "a subquery has at most %d steps; give it a longer step",
                         TC_PQ_MAX_SUBQUERY_STEPS);
}

/* ---- The first pass ---- */

static void plan_selector(tc_pq_evaluation *e, const tc_pq_node *node, const tc_pq_node *parent,
                          tc_pq_steps steps)
{
    leaf *l = &e->leaves[node->selector_number];
    const tc_pq_function *function = parent != NULL ? parent->function : NULL;
    l->vector = tc_pq_vector_empty(e->account, steps);
    l->reading = (tc_pq_reading){{.ends = ends_of(e, node, steps), .length_ms = node->range_ms},
                                 .vector = &l->vector};
    if (node->type == TC_PQ_VECTOR) {
        l->reading.ranges.length_ms = e->lookback_ms;
        l->reading.ranges.reduce = function != NULL && function->run == tc_pq_call_timestamp
                                       ? tc_pq_last_time
                                       : tc_pq_last;
        l->reading.keeps_stale = true;
    } else if (function != NULL) {
        l->reading.ranges.reduce = function->reduce;
        l->reading.need = function->need;
    }
    l->reading.waits = node->type == TC_PQ_MATRIX && (parent == NULL || parent->operand_count > 1);
}

static tc_status plan(tc_pq_evaluation *e, const tc_pq_node *node, const tc_pq_node *parent,
                      tc_pq_steps steps)
{
    if (node->kind == TC_PQ_SELECTOR) {
        plan_selector(e, node, parent, steps);
    }
    TC_TRY(node->kind == TC_PQ_SUBQUERY ? inner_steps(e, node, steps, &steps) : TC_OK);
    for (size_t i = 0; i < node->operand_count; i++) {
        TC_TRY(plan(e, node->operands[i], node, steps));
    }
    return TC_OK;
}

static tc_status read_all(tc_pq_evaluation *e)
{
    tc_bulk_read *points;
    TC_TRY(tc_bulk_read_new(e->client, &points));
    tc_status status = TC_OK;
    for (size_t i = 0; i < e->selection->count; i++) {
        TC_THEN(status, tc_pq_reading_start(e->client, &e->selection->matches[i], points,
                                            &e->leaves[i].reading));
    }
    TC_THEN(status, tc_bulk_read_run(points, tc_pq_reading_take));
    tc_bulk_read_free(points);
    return status;
}

/* ---- The second pass. Each function fills an empty vector, which has the steps. ---- */

static tc_status evaluate(tc_pq_evaluation *e, const tc_pq_node *node, tc_pq_vector *result);

static tc_status take_selector(tc_pq_evaluation *e, const tc_pq_node *node,
                               const double *parameters, tc_pq_vector *result)
{
    leaf *l = &e->leaves[node->selector_number];
    l->reading.ranges.parameters = parameters;
    TC_TRY(tc_pq_reading_finish(&l->reading));
    return tc_pq_vector_take(&l->vector, result);
}

static tc_status reduce_inner(const tc_pq_series *series, tc_pq_steps steps,
                              const tc_pq_ranges *ranges, tc_pq_vector *result)
{
    tc_pq_samples samples = {0};
    tc_status status = tc_pq_samples_reserve(&samples, steps.count, result->account);
    for (size_t step = 0; step < steps.count && status == TC_OK; step++) {
        if (!tc_pq_is_absent(series->values[step])) {
            tc_pq_samples_add(&samples, tc_pq_time_at(steps, step), series->values[step],
                              result->account);
        }
    }
    TC_THEN(status, tc_pq_samples_reduce(&samples, ranges, INT64_MAX, series->labels, result));
    tc_pq_samples_free(&samples, result->account);
    return status;
}

static tc_status reduce_subquery(tc_pq_evaluation *e, const tc_pq_node *node, tc_pq_reducer *reduce,
                                 const double *parameters, tc_pq_vector *result)
{
    tc_pq_ranges ranges = {ends_of(e, node, result->steps), node->range_ms, reduce, parameters};
    tc_pq_vector inner = tc_pq_vector_empty(e->account, result->steps);
    tc_status status = inner_steps(e, node, result->steps, &inner.steps);
    TC_THEN(status, evaluate(e, node->operands[0], &inner));
    TC_EACH (series, &inner) {
        TC_THEN(status, reduce_inner(series, inner.steps, &ranges, result));
    }
    tc_pq_vector_free(&inner);
    tc_pq_vector_prune(result);
    return status;
}

static tc_status note_unless_counter(const tc_pq_vector *vector)
{
    static const char *const endings[] = {"_total", "_sum", "_count", "_bucket"};
    const char *name = vector->count > 0
                           ? tc_pq_labels_get(vector->items[0].labels, TC_METRIC_LABEL)
                           : "",
               *ending = strrchr(name, '_');
    for (size_t i = 0; ending != NULL && i < TC_COUNT(endings); i++) {
        if (strcmp(ending, endings[i]) == 0) {
            return TC_OK;
        }
    }
    return name[0] == '\0' ? TC_OK
                           : tc_pq_note(&vector->account->infos,
                                        "PromQL info: metric might not be a counter, name does not "
                                        "end in _total/_sum/_count/_bucket: \"%.200s\"",
                                        name);
}

/* Leaves the reduced series in the place of the range among the arguments, of which there are one
 * or two. */
static tc_status call_on_range(tc_pq_evaluation *e, const tc_pq_call *call, tc_pq_vector *result)
{
    const tc_pq_function *function = call->node->function;
    size_t place = call->node->operands[0]->type != TC_PQ_MATRIX;
    const tc_pq_node *range = call->node->operands[place];
    tc_pq_vector *reduced = &call->arguments[place];
    const double *parameters =
        call->node->operand_count > 1 ? call->arguments[!place].items[0].values : NULL;
    TC_TRY(range->kind == TC_PQ_SELECTOR
               ? take_selector(e, range, parameters, reduced)
               : reduce_subquery(e, range, function->reduce, parameters, reduced));
    if (function->run != NULL) {
        return function->run(call, result);
    }
    TC_TRY(function->reduce == tc_pq_rate || function->reduce == tc_pq_increase
               ? note_unless_counter(reduced)
               : TC_OK);
    TC_TRY(function->reduce == tc_pq_quantile && reduced->count > 0
               ? tc_pq_check_quantile(&call->arguments[0])
               : TC_OK);
    TC_TRY(tc_pq_vector_take(reduced, result));
    return function->reduce == tc_pq_last ? TC_OK : tc_pq_vector_drop_names(result);
}

static tc_status negate(const tc_pq_call *call, tc_pq_vector *result)
{
    TC_TRY(tc_pq_vector_take(&call->arguments[0], result));
    TC_EACH (series, result) {
        for (size_t step = 0; step < result->steps.count; step++) {
            series->values[step] = tc_pq_is_absent(series->values[step]) ? series->values[step]
                                                                         : -series->values[step];
        }
        TC_TRY(tc_pq_spend(result->account, result->steps.count));
    }
    return tc_pq_vector_drop_names(result);
}

static tc_status apply(tc_pq_evaluation *e, const tc_pq_node *node, tc_pq_vector *result)
{
    tc_pq_call call = {.node = node};
    bool has_range = false;
    TC_TRY(TC_NEW(call.arguments, node->operand_count));
    tc_status status = TC_OK;
    for (size_t i = 0; i < node->operand_count; i++) {
        tc_pq_type type = node->operands[i]->type;
        call.arguments[i] = tc_pq_vector_empty(e->account, result->steps);
        has_range |= type == TC_PQ_MATRIX;
        TC_THEN(status, type == TC_PQ_SCALAR || type == TC_PQ_VECTOR
                            ? evaluate(e, node->operands[i], &call.arguments[i])
                            : TC_OK);
    }
    TC_THEN(status, has_range                      ? call_on_range(e, &call, result)
                    : node->kind == TC_PQ_NEGATION ? negate(&call, result)
                    : node->kind == TC_PQ_BINARY   ? tc_pq_binary(&call, result)
                                                   : node->function->run(&call, result));
    for (size_t i = 0; i < node->operand_count; i++) {
        tc_pq_vector_free(&call.arguments[i]);
    }
    free(call.arguments);
    return status;
}

static tc_status evaluate(tc_pq_evaluation *e, const tc_pq_node *node, tc_pq_vector *result)
{
    return result->steps.count == 0       ? TC_OK
           : node->kind == TC_PQ_LITERAL  ? tc_pq_constant(node->number, result)
           : node->kind == TC_PQ_SELECTOR ? take_selector(e, node, NULL, result)
                                          : apply(e, node, result);
}

tc_status tc_pq_evaluate(const tc_pq_node *root, tc_pq_evaluation *evaluation)
{
    tc_pq_evaluation *e = evaluation;
    e->result = tc_pq_vector_empty(e->account, e->steps);
    TC_TRY(TC_NEW(e->leaves, e->selection->count));
    TC_TRY(plan(e, root, NULL, e->steps));
    TC_TRY(read_all(e));
    if (root->kind == TC_PQ_SUBQUERY) {
        TC_TRY(inner_steps(e, root, e->steps, &e->result.steps));
        return evaluate(e, root->operands[0], &e->result);
    }
    e->samples = root->type == TC_PQ_MATRIX ? &e->leaves[0].reading : NULL;
    return root->type == TC_PQ_SCALAR || root->type == TC_PQ_VECTOR ? evaluate(e, root, &e->result)
                                                                    : TC_OK;
}

void tc_pq_evaluation_free(tc_pq_evaluation *evaluation)
{
    for (size_t i = 0; evaluation->leaves != NULL && i < evaluation->selection->count; i++) {
        tc_pq_reading_free(&evaluation->leaves[i].reading);
        tc_pq_vector_free(&evaluation->leaves[i].vector);
    }
    free(evaluation->leaves);
    tc_pq_vector_free(&evaluation->result);
}
