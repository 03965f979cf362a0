#include "client/gateway/promql/aggregate.h"

#include <math.h>

#include "client/gateway/promql/calls.h"
#include "client/gateway/promql/value_text.h"

/* A series' value at one step. */
typedef struct {
    double value;
    size_t place;
} ranked;

typedef struct {
    const tc_pq_call *call;
    tc_pq_vector *input, *result;
    const double *parameters; /* for each step; NULL if there are none */
    double sign;              /* 1 for bottomk, and -1 for topk */
    double *values, *scratch;
    ranked *ranks;
} work;

typedef tc_status group_visitor(work *w, tc_pq_members members);

static tc_status each_group(const tc_pq_call *call, group_visitor *visit, double sign,
                            tc_pq_vector *result)
{
    const tc_pq_node *node = call->node;
    work w = {call, &call->arguments[node->operand_count - 1], result,
              node->operands[0]->type == TC_PQ_SCALAR ? call->arguments[0].items[0].values : NULL,
              .sign = sign};
    tc_map keys = {0};
    tc_pq_groups groups = {0};
    tc_status status = TC_NEW(w.values, w.input->count);
    TC_THEN(status, TC_NEW(w.scratch, w.input->count));
    TC_THEN(status, TC_NEW(w.ranks, w.input->count));
    TC_THEN(status, tc_pq_groups_find(w.input, &node->grouping, &keys, &groups));
    for (size_t group = 0; group < groups.count; group++) {
        TC_THEN(status, visit(&w, tc_pq_members_of(&groups, group)));
    }
    tc_pq_groups_free(&groups);
    tc_map_free(&keys);
    free(w.values);
    free(w.scratch);
    free(w.ranks);
    return status;
}

static tc_status reduce_group(work *w, tc_pq_members members)
{
    tc_pq_labels labels = w->input->items[members.items[0]].labels;
    double *reduced;
    TC_TRY(tc_pq_labels_narrow(&w->result->account->arena, &w->call->node->grouping, &labels));
    TC_TRY(tc_pq_vector_add(w->result, labels, &reduced));
    for (size_t step = 0; step < w->result->steps.count; step++) {
        tc_pq_window window = {.values = w->values,
                               .parameter = w->parameters != NULL ? w->parameters[step] : 0,
                               .scratch = w->scratch};
        TC_EACH (member, &members) {
            w->values[window.count] = w->input->items[*member].values[step];
            window.count += !tc_pq_is_absent(w->values[window.count]);
        }
        reduced[step] = window.count > 0 ? w->call->node->function->reduce(&window) : reduced[step];
        TC_TRY(tc_pq_spend(w->result->account, members.count));
    }
    return TC_OK;
}

tc_status tc_pq_aggregate(const tc_pq_call *call, tc_pq_vector *result)
{
    TC_TRY(call->node->operand_count > 1 ? tc_pq_check_quantile(&call->arguments[0]) : TC_OK);
    return each_group(call, reduce_group, 0, result);
}

/* ---- topk and bottomk ---- */

/* NaN comes last, and equal values stay in their order. */
static int by_rank(const void *left, const void *right)
{
    const ranked *a = left, *b = right;
    int order = isnan(a->value) || isnan(b->value)
                    ? TC_COMPARE(isnan(a->value) != 0, isnan(b->value) != 0)
                    : TC_COMPARE(a->value, b->value);
    return order != 0 ? order : TC_COMPARE(a->place, b->place);
}

/* Takes away the values beyond the first k, and gives how many there were. */
static tc_status rank_step(work *w, tc_pq_members members, size_t step, size_t *count)
{
    TC_ASSERT(w->parameters != NULL);
    double k = w->parameters[step];
    if (!(fabs(k) < 0x1p63)) {
        return TC_FAIL(TC_ERR_INVALID, "Scalar value %g overflows int64", k);
    }
    *count = 0;
    TC_EACH (member, &members) {
        double value = w->input->items[*member].values[step];
        w->ranks[*count] = (ranked){w->sign * value, *member};
        *count += !tc_pq_is_absent(value);
    }
    qsort(w->ranks, *count, sizeof *w->ranks, by_rank);
    for (size_t i = k < 1 ? 0 : (size_t)k; i < *count; i++) {
        w->input->items[w->ranks[i].place].values[step] = tc_pq_absent();
    }
    return tc_pq_spend(w->result->account, 16 * members.count);
}

/* With one step, the result is in the order of rank. */
static tc_status rank_group(work *w, tc_pq_members members)
{
    size_t count = 0;
    for (size_t step = 0; step < w->result->steps.count; step++) {
        TC_TRY(rank_step(w, members, step, &count));
    }
    bool is_instant = w->result->steps.count == 1;
    for (size_t i = 0; i < (is_instant ? count : members.count); i++) {
        tc_pq_series *series = &w->input->items[is_instant ? w->ranks[i].place : members.items[i]];
        TC_TRY(TC_PUSH(w->result, *series));
        series->values = NULL;
    }
    return TC_OK;
}

static tc_status rank(const tc_pq_call *call, double sign, tc_pq_vector *result)
{
    TC_TRY(each_group(call, rank_group, sign, result));
    tc_pq_vector_prune(result);
    return TC_OK;
}

tc_status tc_pq_aggregate_top(const tc_pq_call *call, tc_pq_vector *result)
{
    return rank(call, -1, result);
}

tc_status tc_pq_aggregate_bottom(const tc_pq_call *call, tc_pq_vector *result)
{
    return rank(call, 1, result);
}

/* ---- count_values ---- */

/* `keys` has the result's series: the key of a group's labels, and then a value's text. */
static tc_status count_value(const char *name, tc_pq_labels group, size_t step, double value,
                             tc_map *keys, tc_pq_vector *result)
{
    tc_pq_account *account = result->account;
    size_t number;
    tc_pq_labels_key(group, NULL, &account->key);
    tc_buf_u8(&account->key, 0);
    size_t text_at = account->key.len;
    tc_pq_put_without_exponent(value, &account->key);
    TC_TRY(tc_buf_status(&account->key));
    TC_TRY(tc_map_add(keys, tc_buf_view(&account->key), &number));
    if (number == result->count) {
        tc_bytes text = tc_bytes_text(tc_map_text(keys, number) + text_at);
        TC_TRY(tc_arena_keep(&account->arena, &text));
        TC_TRY(tc_pq_labels_set(&account->arena, name, (const char *)text.data, &group));
        TC_TRY(tc_pq_vector_add(result, group, &(double *){NULL}));
    }
    double *count = &result->items[number].values[step];
    *count = tc_pq_is_absent(*count) ? 1 : *count + 1;
    return tc_pq_spend(account, account->key.len);
}

tc_status tc_pq_aggregate_count_values(const tc_pq_call *call, tc_pq_vector *result)
{
    const tc_pq_grouping *grouping = &call->node->grouping;
    const char *name = call->node->operands[0]->text;
    tc_arena *arena = &result->account->arena;
    tc_map keys = {0};
    tc_status status = tc_pq_check_label_name(name);
    /* Where the new label is among those that are left out, all values count as one. */
    bool is_dropped = grouping->excludes && (tc_pq_names_have(&grouping->names, name) ||
                                             strcmp(name, TC_METRIC_LABEL) == 0);
    TC_EACH (series, &call->arguments[1]) {
        TC_THEN(status, tc_pq_labels_narrow(arena, grouping, &series->labels));
        TC_THEN(status, tc_pq_labels_set(arena, name, "", &series->labels));
        for (size_t step = 0; step < result->steps.count && status == TC_OK; step++) {
            if (!tc_pq_is_absent(series->values[step])) {
                status = count_value(name, series->labels, step,
                                     is_dropped ? 0 : series->values[step], &keys, result);
            }
        }
    }
    TC_EACH (series, result) {
        TC_THEN(status, is_dropped ? tc_pq_labels_set(arena, name, "", &series->labels) : TC_OK);
    }
    tc_map_free(&keys);
    return status;
}
