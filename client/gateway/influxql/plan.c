#include "client/gateway/influxql/plan.h"

static tc_ql_clock clock_of(const tc_ql_plan *plan)
{
    return (tc_ql_clock){plan->request->now_ns, plan->request->reply.zone};
}

static tc_status read_interval(tc_ql_plan *plan, const tc_ql_expr *call)
{
    const tc_ql_expr *length = call->left, *offset = length != NULL ? length->next : NULL;
    if (plan->interval.length_ns > 0) {
        return TC_FAIL(TC_ERR_INVALID, "multiple time dimensions not allowed");
    }
    if (length == NULL || length->kind != TC_QL_DURATION || length->number.type != TC_TYPE_INT ||
        length->number.as.i < 0 || (offset != NULL && offset->next != NULL)) {
        return TC_FAIL(TC_ERR_INVALID, "time() takes a positive duration, and perhaps an offset");
    }
    int64_t offset_ns = 0, length_ns = length->number.as.i;
    if (offset != NULL) {
        TC_TRY(tc_ql_time_of(clock_of(plan), offset, &offset_ns));
    }
    plan->interval.length_ns = length_ns;
    plan->interval.offset_ns = length_ns > 0 ? offset_ns % length_ns : 0;
    return TC_OK;
}

static tc_status read_dimension(tc_ql_plan *plan, const tc_ql_expr *dimension, tc_map *keys)
{
    if (tc_ql_is_call(dimension, "time")) {
        return TC_OK;
    }
    if (dimension->kind == TC_QL_NAME && strcasecmp(dimension->text, "time") != 0) {
        return tc_ql_add_key(keys, dimension->text);
    }
    if (dimension->kind != TC_QL_STAR && dimension->kind != TC_QL_REGEX) {
        return TC_FAIL(TC_ERR_INVALID, "GROUP BY takes time(interval), tags, a regex or *");
    }
    for (size_t i = 0; i < plan->sources.tags.keys.count; i++) {
        const char *key = tc_map_text(&plan->sources.tags, i);
        bool matches;
        TC_TRY(tc_budget_tick(&plan->request->budget));
        TC_TRY(tc_ql_matches(plan->request, dimension, key, &matches));
        if (matches) {
            TC_TRY(tc_ql_add_key(keys, key));
        }
    }
    return TC_OK;
}

static tc_status read_dimensions(tc_ql_plan *plan)
{
    enum {
        MAX_DIMENSIONS = 256
    };
    tc_map keys = {0};
    tc_status status = TC_OK;
    /* A subquery is grouped by the tags that the statements around it name, too. */
    for (const tc_ql_plan *outer = plan->outer; outer != NULL; outer = outer->outer) {
        for (const tc_ql_expr *at = outer->statement->dimensions; at != NULL; at = at->next) {
            TC_THEN(status, at->kind == TC_QL_NAME ? read_dimension(plan, at, &keys) : TC_OK);
        }
    }
    for (const tc_ql_expr *at = plan->statement->dimensions; at != NULL; at = at->next) {
        TC_THEN(status, read_dimension(plan, at, &keys));
    }
    plan->dimension_count = keys.keys.count;
    TC_THEN(status, keys.keys.count <= MAX_DIMENSIONS
                        ? tc_ql_sorted_keys(&keys, &plan->request->arena, &plan->dimensions)
                        : TC_FAIL(TC_ERR_LIMIT, "GROUP BY has at most %d tags", MAX_DIMENSIONS));
    tc_map_free(&keys);
    return status;
}

static tc_status bind_aggregation(tc_ql_plan *plan, tc_ql_expr *call)
{
    tc_ql_aggregation aggregation = {0};
    if (plan->aggregations.count == TC_QL_MAX_COLUMNS) {
        return TC_FAIL(TC_ERR_LIMIT, "a statement has at most %d calls", TC_QL_MAX_COLUMNS);
    }
    TC_TRY(tc_ql_aggregation_read(call, plan->interval.length_ns, &aggregation));
    aggregation.field->role = TC_QL_FIELD;
    TC_TRY(tc_ql_bind_name(&plan->sources.fields, &plan->fields, aggregation.field));
    tc_ql_expr *key = aggregation.keys;
    for (size_t i = 0; i < aggregation.key_count; i++, key = key->next) {
        TC_TRY(tc_ql_bind_name(&plan->sources.fields, &plan->fields, key));
        if (key->role != TC_QL_TAG) {
            return TC_FAIL(TC_ERR_INVALID, "%s() by a field, here %s, is not supported", call->text,
                           key->text);
        }
    }
    const char *field = aggregation.field->text;
    if (tc_ql_has_key(&plan->sources.fields, field) &&
        !tc_ql_has_key(&plan->sources.numeric, field) &&
        !tc_ql_takes_text(tc_ql_innermost(&aggregation))) {
        return TC_FAIL(TC_ERR_INVALID, "%s() takes numbers, and %.80s has strings", call->text,
                       field);
    }
    call->slot = plan->aggregations.count;
    return TC_PUSH(&plan->aggregations, aggregation);
}

/* Sets `varies` if the expression depends on the data. */
static tc_status bind(tc_ql_plan *plan, tc_ql_expr *expr, bool *varies)
{
    size_t arity = expr->kind == TC_QL_CALL ? tc_ql_math_arity(expr->text) : 0, count = 0;
    switch (expr->kind) {
    case TC_QL_NAME:
        *varies = plan->has_names = true;
        return tc_ql_bind_name(&plan->sources.fields, &plan->fields, expr);
    case TC_QL_NUMBER:
        return TC_OK;
    case TC_QL_BINARY:
        if (expr->op < TC_QL_ADD) {
            return TC_FAIL(TC_ERR_INVALID, "comparisons, AND and OR belong in WHERE");
        }
        TC_TRY(bind(plan, expr->left, varies));
        return bind(plan, expr->right, varies);
    case TC_QL_CALL:
        if (arity == 0) {
            *varies = true;
            return bind_aggregation(plan, expr);
        }
        expr->slot = TC_MAP_MISSING;
        for (tc_ql_expr *argument = expr->left; argument != NULL; argument = argument->next) {
            TC_TRY(bind(plan, argument, varies));
            count++;
        }
        return count == arity ? TC_OK
                              : TC_FAIL(TC_ERR_INVALID,
                                        "invalid number of arguments for %s, expected %zu, got %zu",
                                        expr->text, arity, count);
    default:
        return TC_FAIL(TC_ERR_INVALID,
                       "%.80s cannot be selected or calculated with; names take double quotes",
                       expr->text);
    }
}

static tc_status check_raw(const tc_ql_plan *plan)
{
    tc_ql_fill fill = plan->statement->fill;
    if (plan->interval.length_ns > 0) {
        return TC_FAIL(TC_ERR_INVALID, "GROUP BY requires at least one aggregate function");
    }
    return fill == TC_QL_FILL_NONE || fill == TC_QL_FILL_LINEAR
               ? TC_FAIL(TC_ERR_INVALID, "fill(%s) must be used with a function",
                         fill == TC_QL_FILL_NONE ? "none" : "linear")
               : TC_OK;
}

static tc_status check_aggregations(const tc_ql_plan *plan)
{
    bool only_selectors = true, several = plan->aggregations.count > 1;
    TC_EACH (aggregation, &plan->aggregations) {
        tc_ql_function function = aggregation->reduction.function;
        only_selectors = only_selectors && tc_ql_is_selector(aggregation);
        if (tc_ql_is_ranking(aggregation) && several) {
            return TC_FAIL(TC_ERR_INVALID,
                           "selector function %s() cannot be combined with other functions",
                           function == TC_QL_TOP ? "top" : "bottom");
        }
        if (function == TC_QL_DISTINCT && (several || plan->has_names)) {
            return TC_FAIL(
                TC_ERR_INVALID,
                "aggregate function distinct() cannot be combined with other functions or fields");
        }
    }
    if (plan->has_names && !only_selectors) {
        return TC_FAIL(TC_ERR_INVALID,
                       "mixing aggregate and non-aggregate queries is not supported");
    }
    return plan->has_names && several
               ? TC_FAIL(TC_ERR_INVALID,
                         "mixing multiple selector functions with tags or fields is not supported")
               : TC_OK;
}

static bool aggregates(const tc_ql_expr *expr)
{
    for (; expr != NULL; expr = expr->next) {
        if ((expr->kind == TC_QL_CALL && tc_ql_function_of(expr) != TC_QL_POINTS &&
             tc_ql_function_of(expr) < TC_QL_DERIVATIVE) ||
            aggregates(expr->left) || aggregates(expr->right)) {
            return true;
        }
    }
    return false;
}

/* As in InfluxDB, a subquery takes the order of the statement around it, and if it aggregates
 * without an interval, that too. It has no rows for empty buckets. */
static tc_status read_times(tc_ql_plan *plan)
{
    tc_ql_statement *statement = plan->statement;
    TC_TRY(tc_ql_take_range(clock_of(plan), &statement->condition, &plan->range));
    plan->interval.zone = plan->request->reply.zone;
    for (const tc_ql_expr *at = statement->dimensions; at != NULL; at = at->next) {
        TC_TRY(tc_ql_is_call(at, "time") ? read_interval(plan, at) : TC_OK);
    }
    if (plan->outer != NULL) {
        if (statement->has_order && statement->descending != plan->outer->statement->descending) {
            return TC_FAIL(TC_ERR_INVALID,
                           "subqueries must be ordered in the same direction as the query itself");
        }
        statement->descending = plan->outer->statement->descending;
        plan->interval = plan->interval.length_ns == 0 && aggregates(statement->fields)
                             ? plan->outer->interval
                             : plan->interval;
        statement->fill = plan->interval.length_ns > 0 && statement->fill == TC_QL_FILL_NULL
                              ? TC_QL_FILL_NONE
                              : statement->fill;
    }
    bool ends_outside = false;
    for (const tc_ql_plan *outer = plan->outer; outer != NULL; outer = outer->outer) {
        ends_outside |= outer->range.to != TC_QL_ALL_TIME.to;
    }
    if (plan->interval.length_ns > 0 && plan->range.to == TC_QL_ALL_TIME.to && !ends_outside) {
        plan->range.to = plan->request->now_ns + 1;
    }
    return TC_OK;
}

static bool gives_only_text(const tc_ql_plan *plan, const tc_ql_expr *output)
{
    if (output->kind == TC_QL_CALL && output->slot != TC_MAP_MISSING) {
        const tc_ql_aggregation *aggregation = &plan->aggregations.items[output->slot];
        tc_ql_function function = aggregation->reduction.function;
        return aggregation->step_count == 0 && function != TC_QL_COUNT &&
               function != TC_QL_COUNT_DISTINCT && gives_only_text(plan, aggregation->field);
    }
    return output->kind == TC_QL_NAME &&
           tc_ql_has_key(output->role == TC_QL_TAG ? &plan->sources.tags : &plan->sources.fields,
                         output->text) &&
           (output->role == TC_QL_TAG || !tc_ql_has_key(&plan->sources.numeric, output->text));
}

/* Its columns are fields of the outer plan, and its dimensions tags. */
static tc_status add_subquery(tc_ql_plan *inner)
{
    tc_ql_sources *sources = &inner->outer->sources;
    TC_TRY(tc_ql_plan_make(inner));
    for (size_t i = 0; i < inner->outputs.count; i++) {
        TC_TRY(tc_ql_add_key(&sources->fields, inner->columns[i + 1]));
        TC_TRY(tc_ql_add_key(&sources->readable, inner->columns[i + 1]));
        TC_TRY(gives_only_text(inner, inner->outputs.items[i])
                   ? TC_OK
                   : tc_ql_add_key(&sources->numeric, inner->columns[i + 1]));
    }
    for (size_t i = 0; i < inner->dimension_count; i++) {
        TC_TRY(tc_ql_add_key(&sources->tags, inner->dimensions[i]));
    }
    return TC_OK;
}

tc_status tc_ql_plan_make(tc_ql_plan *plan)
{
    tc_ql_plan **last = &plan->first_inner;
    TC_TRY(read_times(plan));
    TC_TRY(tc_ql_sources_find(plan->request, plan->statement, &plan->sources));
    for (const tc_ql_expr *source = plan->statement->sources; source != NULL;
         source = source->next) {
        if (source->kind == TC_QL_SUBQUERY) {
            TC_TRY(TC_ARENA_NEW(&plan->request->arena, *last, 1));
            **last = (tc_ql_plan){plan->request, source->statement, .outer = plan};
            TC_TRY(add_subquery(*last));
            last = &(*last)->next;
        }
    }
    TC_TRY(read_dimensions(plan));
    TC_TRY(tc_ql_plan_outputs(plan));
    TC_EACH (output, &plan->outputs) {
        bool varies = false;
        TC_TRY(bind(plan, *output, &varies));
        if (!varies) {
            return TC_FAIL(TC_ERR_INVALID, "field must contain at least one variable");
        }
    }
    TC_TRY(plan->aggregations.count == 0 && plan->outputs.count > 0 ? check_raw(plan)
                                                                    : check_aggregations(plan));
    plan->selected_fields = plan->fields.keys.count;
    return TC_OK;
}

void tc_ql_plan_free(tc_ql_plan *plan)
{
    for (tc_ql_plan *inner = plan->first_inner; inner != NULL; inner = inner->next) {
        tc_ql_plan_free(inner);
    }
    tc_ql_sources_free(&plan->sources);
    TC_VEC_FREE(&plan->outputs);
    TC_VEC_FREE(&plan->aggregations);
    tc_map_free(&plan->fields);
}
