#include "client/gateway/promql/binary.h"

#include <math.h>

static bool holds(tc_pq_operator op, double a, double b)
{
    return op == TC_PQ_EQUAL      ? a == b
           : op == TC_PQ_UNEQUAL  ? a != b
           : op == TC_PQ_GREATER  ? a > b
           : op == TC_PQ_LESS     ? a < b
           : op == TC_PQ_AT_LEAST ? a >= b
                                  : a <= b;
}

/* A comparison that filters gives `kept`, or no value. */
static double apply(const tc_pq_node *node, double a, double b, double kept)
{
    if (tc_pq_is_absent(a) || tc_pq_is_absent(b)) {
        return tc_pq_absent();
    }
    switch (node->op) {
    case TC_PQ_ADD:
        return a + b;
    case TC_PQ_SUBTRACT:
        return a - b;
    case TC_PQ_MULTIPLY:
        return a * b;
    case TC_PQ_DIVIDE:
        return a / b;
    case TC_PQ_MODULO:
        return fmod(a, b);
    case TC_PQ_POWER:
        return pow(a, b);
    case TC_PQ_ATAN2:
        return atan2(a, b);
    default:
        return node->returns_bool      ? holds(node->op, a, b)
               : holds(node->op, a, b) ? kept
                                       : tc_pq_absent();
    }
}

static bool keeps_names(const tc_pq_node *node)
{
    return tc_pq_compares(node->op) && !node->returns_bool;
}

static tc_status with_scalar(const tc_pq_call *call, tc_pq_vector *result)
{
    bool is_on_right = call->node->operands[1]->type == TC_PQ_SCALAR;
    const double *scalar = call->arguments[is_on_right].items[0].values;
    TC_TRY(tc_pq_vector_take(&call->arguments[!is_on_right], result));
    TC_EACH (series, result) {
        TC_TRY(tc_pq_spend(result->account, result->steps.count));
        for (size_t step = 0; step < result->steps.count; step++) {
            double value = series->values[step];
            series->values[step] = is_on_right ? apply(call->node, value, scalar[step], value)
                                               : apply(call->node, scalar[step], value, value);
        }
    }
    if (call->node->type == TC_PQ_SCALAR) {
        return TC_OK;
    }
    tc_pq_vector_prune(result);
    return keeps_names(call->node) ? TC_OK : tc_pq_vector_drop_names(result);
}

/* ---- Two vectors ---- */

typedef struct {
    const tc_pq_node *node;
    /* The side whose series give the result its labels, and the one that they look their match up
     * in. */
    tc_pq_vector *many, *one, *result;
    bool is_swapped;
    bool *marks, *many_has_any; /* for each step */
} matching;

static void mark_present(const tc_pq_vector *vector, tc_pq_members members, bool *marks)
{
    memset(marks, 0, vector->steps.count * sizeof *marks);
    TC_EACH (member, &members) {
        for (size_t step = 0; step < vector->steps.count; step++) {
            marks[step] |= !tc_pq_is_absent(vector->items[*member].values[step]);
        }
    }
}

/* The left's values stay where the right has some, or for "unless" none. In "or" the right's stay
 * where the left has none. */
static tc_status filter_group(matching *m, tc_pq_members many, tc_pq_members one)
{
    mark_present(m->one, one, m->marks);
    TC_EACH (member, &many) {
        for (size_t step = 0; step < m->result->steps.count; step++) {
            if (m->marks[step] != (m->node->op == TC_PQ_AND)) {
                m->many->items[*member].values[step] = tc_pq_absent();
            }
        }
    }
    return tc_pq_spend(m->result->account, (many.count + one.count) * m->result->steps.count);
}

static tc_status check_one_side(matching *m, tc_pq_members one)
{
    for (size_t step = 0; one.count > 1 && step < m->result->steps.count; step++) {
        size_t present = 0;
        TC_EACH (member, &one) {
            present += !tc_pq_is_absent(m->one->items[*member].values[step]);
        }
        if (present > 1 && m->many_has_any[step]) {
            tc_pq_labels labels = m->one->items[one.items[0]].labels;
            tc_buf *text = &m->result->account->key;
            TC_TRY(tc_pq_labels_narrow(&m->result->account->arena, &m->node->grouping, &labels));
            text->len = 0;
            tc_pq_labels_describe(labels, text);
            return TC_FAIL(
                TC_ERR_INVALID,
                "found duplicate series for the match group %.300s on the %s hand-side of the "
                "operation; "
                "many-to-many matching not allowed: matching labels must be unique on one side",
                tc_buf_text(text), m->is_swapped ? "left" : "right");
        }
    }
    return TC_OK;
}

static tc_status labels_of_pair(const matching *m, tc_pq_labels one, tc_pq_labels *labels)
{
    const tc_pq_node *node = m->node;
    tc_arena *arena = &m->result->account->arena;
    const char *name = keeps_names(node) ? tc_pq_labels_get(*labels, TC_METRIC_LABEL) : "";
    if (node->cardinality == TC_PQ_ONE_TO_ONE) {
        TC_TRY(tc_pq_labels_narrow(arena, &node->grouping, labels));
        name = tc_pq_names_have(&node->grouping.names, TC_METRIC_LABEL) != node->grouping.excludes
                   ? name
                   : "";
    }
    TC_TRY(tc_pq_labels_set(arena, TC_METRIC_LABEL, name, labels));
    for (size_t i = 0; i < node->included.count; i++) {
        TC_TRY(tc_pq_labels_set(arena, node->included.items[i],
                                tc_pq_labels_get(one, node->included.items[i]), labels));
    }
    return node->returns_bool ? tc_pq_labels_set(arena, TC_METRIC_LABEL, "", labels) : TC_OK;
}

/* The marks show the steps at which the group has had a match. */
static tc_status match_pair(matching *m, const tc_pq_series *many, const tc_pq_series *one)
{
    const double *left = (m->is_swapped ? one : many)->values,
                 *right = (m->is_swapped ? many : one)->values;
    double *values = NULL;
    for (size_t step = 0; step < m->result->steps.count; step++) {
        double value = apply(m->node, left[step], right[step], left[step]);
        if (tc_pq_is_absent(value)) {
            continue;
        }
        if (m->marks[step] && m->node->cardinality == TC_PQ_ONE_TO_ONE) {
            return TC_FAIL(TC_ERR_INVALID, "multiple matches for labels: many-to-one matching must "
                                           "be explicit (group_left/group_right)");
        }
        if (values == NULL) {
            tc_pq_labels labels = many->labels;
            TC_TRY(labels_of_pair(m, one->labels, &labels));
            TC_TRY(tc_pq_vector_add(m->result, labels, &values));
        }
        m->marks[step] = true;
        values[step] = value;
    }
    return tc_pq_spend(m->result->account, m->result->steps.count);
}

static tc_status match_group(matching *m, tc_pq_members many, tc_pq_members one)
{
    TC_TRY(check_one_side(m, one));
    memset(m->marks, 0, m->result->steps.count * sizeof *m->marks);
    TC_EACH (from_many, &many) {
        TC_EACH (from_one, &one) {
            TC_TRY(match_pair(m, &m->many->items[*from_many], &m->one->items[*from_one]));
        }
    }
    return TC_OK;
}

static tc_status match_groups(matching *m)
{
    tc_map keys = {0};
    tc_pq_groups many = {0}, one = {0};
    tc_status status = tc_pq_groups_find(m->many, &m->node->grouping, &keys, &many);
    if (TC_THEN(status, tc_pq_groups_find(m->one, &m->node->grouping, &keys, &one)) == TC_OK) {
        mark_present(m->many, (tc_pq_members){many.members, m->many->count}, m->many_has_any);
    }
    for (size_t group = 0; group < one.count; group++) {
        TC_THEN(status, (m->node->op >= TC_PQ_AND ? filter_group : match_group)(
                            m, tc_pq_members_of(&many, group), tc_pq_members_of(&one, group)));
    }
    tc_pq_groups_free(&many);
    tc_pq_groups_free(&one);
    tc_map_free(&keys);
    return status;
}

tc_status tc_pq_binary(const tc_pq_call *call, tc_pq_vector *result)
{
    const tc_pq_node *node = call->node;
    if (node->operands[0]->type == TC_PQ_SCALAR || node->operands[1]->type == TC_PQ_SCALAR) {
        return with_scalar(call, result);
    }
    bool is_swapped = node->cardinality == TC_PQ_ONE_TO_MANY || node->op == TC_PQ_OR;
    matching m = {node, &call->arguments[is_swapped], &call->arguments[!is_swapped], result,
                  .is_swapped = is_swapped};
    tc_status status = TC_NEW(m.marks, result->steps.count);
    TC_THEN(status, TC_NEW(m.many_has_any, result->steps.count));
    TC_THEN(status, match_groups(&m));
    free(m.marks);
    free(m.many_has_any);
    TC_THEN(status, node->op >= TC_PQ_AND ? tc_pq_vector_take(&call->arguments[0], result) : TC_OK);
    TC_THEN(status, node->op == TC_PQ_OR ? tc_pq_vector_take(&call->arguments[1], result) : TC_OK);
    return TC_THEN(status, tc_pq_vector_settle(result));
}
