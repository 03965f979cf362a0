#include "client/gateway/promql/vector.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

void tc_pq_account_free(tc_pq_account *account)
{
    tc_arena_free(&account->arena);
    tc_map_free(&account->warnings);
    tc_map_free(&account->infos);
    tc_buf_free(&account->key);
    TC_VEC_FREE(&account->scratch);
}

tc_status tc_pq_check_room(const tc_pq_account *account, size_t count)
{
    return count <= TC_PQ_MAX_VALUES - account->values
               ? TC_OK
               : TC_FAIL(TC_ERR_LIMIT,
                         "query processing would load too many samples into memory: it holds at "
                         "most %d at once",
                         TC_PQ_MAX_VALUES);
}

tc_status tc_pq_spend(tc_pq_account *account, size_t work)
{
    enum {
        WORK_TO_A_CHECK = 1 << 16
    };
    uint64_t before = account->budget.ticks;
    account->budget.ticks += work + 1;
    return before / WORK_TO_A_CHECK == account->budget.ticks / WORK_TO_A_CHECK
               ? TC_OK
               : tc_budget_check(&account->budget);
}

tc_status tc_pq_note(tc_map *notes, const char *format, ...)
{
    char text[TC_ERROR_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return tc_map_add(
        notes, tc_bytes_text(notes->keys.count < TC_PQ_MAX_NOTES ? text : "and more like these"),
        &(size_t){0});
}

static void free_series(tc_pq_vector *vector, tc_pq_series *series)
{
    vector->account->values -= series->values != NULL ? vector->steps.count : 0;
    free(series->values);
    series->values = NULL;
}

void tc_pq_vector_free(tc_pq_vector *vector)
{
    TC_EACH (series, vector) {
        free_series(vector, series);
    }
    TC_VEC_FREE(vector);
}

tc_status tc_pq_vector_add(tc_pq_vector *vector, tc_pq_labels labels, double **values)
{
    size_t count = vector->steps.count;
    TC_TRY(tc_pq_check_room(vector->account, count));
    TC_TRY(tc_pq_spend(vector->account, count));
    TC_TRY(TC_RESERVE(vector, 1));
    *values = malloc(TC_MAX(count, (size_t)1) * sizeof **values);
    if (*values == NULL) {
        return TC_NO_MEMORY();
    }
    for (size_t step = 0; step < count; step++) {
        (*values)[step] = tc_pq_absent();
    }
    vector->account->values += count;
    vector->items[vector->count++] = (tc_pq_series){labels, *values};
    return TC_OK;
}

tc_status tc_pq_vector_take(tc_pq_vector *from, tc_pq_vector *to)
{
    TC_TRY(TC_RESERVE(to, from->count));
    TC_EACH (series, from) {
        to->items[to->count++] = *series;
    }
    from->count = 0;
    return TC_OK;
}

void tc_pq_vector_prune(tc_pq_vector *vector)
{
    size_t kept = 0;
    TC_EACH (series, vector) {
        size_t step = series->values != NULL ? 0 : vector->steps.count;
        while (step < vector->steps.count && tc_pq_is_absent(series->values[step])) {
            step++;
        }
        if (step < vector->steps.count) {
            vector->items[kept++] = *series;
        } else {
            free_series(vector, series);
        }
    }
    vector->count = kept;
}

void tc_pq_groups_free(tc_pq_groups *groups)
{
    free(groups->members);
    free(groups->starts);
}

static tc_status number_groups(const tc_pq_vector *vector, const tc_pq_grouping *grouping,
                               tc_map *keys, size_t *numbers)
{
    tc_buf *key = &vector->account->key;
    for (size_t i = 0; i < vector->count; i++) {
        tc_pq_labels_key(vector->items[i].labels, grouping, key);
        TC_TRY(tc_buf_status(key));
        TC_TRY(tc_map_add(keys, tc_buf_view(key), &numbers[i]));
        TC_TRY(tc_pq_spend(vector->account,
                           key->len + (grouping != NULL ? grouping->names.count : 0)));
    }
    return TC_OK;
}

/* A counting sort. */
tc_status tc_pq_groups_find(const tc_pq_vector *vector, const tc_pq_grouping *grouping,
                            tc_map *keys, tc_pq_groups *groups)
{
    size_t *numbers;
    TC_TRY(TC_NEW(numbers, vector->count));
    tc_status status = number_groups(vector, grouping, keys, numbers);
    TC_THEN(status, TC_NEW(groups->members, vector->count));
    if (TC_THEN(status, TC_NEW(groups->starts, keys->keys.count + 2)) == TC_OK) {
        groups->count = keys->keys.count;
        for (size_t i = 0; i < vector->count; i++) {
            groups->starts[numbers[i] + 2]++;
        }
        for (size_t group = 0; group < groups->count; group++) {
            groups->starts[group + 2] += groups->starts[group + 1];
        }
        for (size_t i = 0; i < vector->count; i++) {
            groups->members[groups->starts[numbers[i] + 1]++] = i;
        }
    }
    free(numbers);
    return status;
}

static tc_status join(tc_pq_vector *vector, tc_pq_series *into, tc_pq_series *other)
{
    for (size_t step = 0; step < vector->steps.count; step++) {
        if (tc_pq_is_absent(into->values[step])) {
            into->values[step] = other->values[step];
        } else if (!tc_pq_is_absent(other->values[step])) {
            tc_buf *text = &vector->account->key;
            text->len = 0;
            tc_pq_labels_describe(into->labels, text);
            return TC_FAIL(TC_ERR_INVALID,
                           "vector cannot contain metrics with the same labelset: %s",
                           tc_buf_text(text));
        }
    }
    free_series(vector, other);
    return TC_OK;
}

tc_status tc_pq_vector_settle(tc_pq_vector *vector)
{
    tc_map keys = {0};
    tc_pq_groups groups = {0};
    tc_status status = vector->count > 1 ? tc_pq_groups_find(vector, NULL, &keys, &groups) : TC_OK;
    for (size_t group = 0; group < groups.count; group++) {
        tc_pq_members members = tc_pq_members_of(&groups, group);
        for (size_t i = 1; i < members.count; i++) {
            TC_THEN(status, join(vector, &vector->items[members.items[0]],
                                 &vector->items[members.items[i]]));
        }
    }
    tc_pq_vector_prune(vector);
    tc_pq_groups_free(&groups);
    tc_map_free(&keys);
    return status;
}

tc_status tc_pq_vector_drop_names(tc_pq_vector *vector)
{
    bool had_names = false;
    TC_EACH (series, vector) {
        size_t count = series->labels.count;
        TC_TRY(tc_pq_labels_set(&vector->account->arena, TC_METRIC_LABEL, "", &series->labels));
        had_names |= series->labels.count < count;
    }
    tc_pq_vector_prune(vector);
    return had_names ? tc_pq_vector_settle(vector) : TC_OK;
}

static int by_labels(const void *a, const void *b)
{
    return tc_pq_labels_compare(((const tc_pq_series *)a)->labels,
                                ((const tc_pq_series *)b)->labels);
}

static int by_value(const void *left, const void *right, double sign)
{
    double a = sign * ((const tc_pq_series *)left)->values[0],
           b = sign * ((const tc_pq_series *)right)->values[0];
    int order = isnan(a) || isnan(b) ? TC_COMPARE(isnan(a) != 0, isnan(b) != 0) : TC_COMPARE(a, b);
    return order != 0 ? order : by_labels(left, right);
}

static int by_rising_value(const void *a, const void *b)
{
    return by_value(a, b, 1);
}

static int by_falling_value(const void *a, const void *b)
{
    return by_value(a, b, -1);
}

void tc_pq_vector_sort_by_labels(tc_pq_vector *vector)
{
    TC_SORT(vector, by_labels);
}

void tc_pq_vector_sort_by_value(tc_pq_vector *vector, bool falling)
{
    TC_SORT(vector, falling ? by_falling_value : by_rising_value);
}
