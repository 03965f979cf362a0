/* vector: the values that a query works with, and what it may spend on them.
 *
 * An expression is evaluated for all its steps at once. So a vector has, for each series, an array
 * with a value or none at each step. A scalar is a vector of one series without labels. */
#ifndef TC_CLIENT_GATEWAY_PROMQL_VECTOR_H
#define TC_CLIENT_GATEWAY_PROMQL_VECTOR_H

#include "base/map.h"
#include "client/gateway/promql/labels.h"
#include "client/gateway/select/budget.h"

enum {
    TC_PQ_MAX_VALUES = 25000000, /* at once: series times steps, and samples that wait for a step */
    TC_PQ_MAX_LABEL_BYTES = 256 << 20,
    TC_PQ_MAX_NOTES = 16
};

/* The NaN with which Prometheus marks that a series has ended. In a vector it stands for no value.
 */
#define TC_PQ_STALE_BITS UINT64_C(0x7ff0000000000002)

static inline bool tc_pq_is_absent(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits == TC_PQ_STALE_BITS;
}

static inline double tc_pq_absent(void)
{
    double value;
    memcpy(&value, &(uint64_t){TC_PQ_STALE_BITS}, sizeof value);
    return value;
}

typedef struct {
    int64_t start_ms, step_ms;
    size_t count;
} tc_pq_steps;

static inline int64_t tc_pq_time_at(tc_pq_steps steps, size_t step)
{
    return steps.start_ms + (int64_t)step * steps.step_ms;
}

/* What one request has used, and has to say. Set the first two members. */
typedef struct {
    tc_budget budget;
    tc_arena arena; /* for labels */
    size_t values;
    tc_map warnings, infos;
    tc_buf key;
    TC_VEC(double) scratch;
} tc_pq_account;

void tc_pq_account_free(tc_pq_account *account);

/* TC_ERR_LIMIT unless it can hold so many more values. */
TC_MUST_CHECK tc_status tc_pq_check_room(const tc_pq_account *account, size_t count);

/* Ticks the budget for some small steps. */
TC_MUST_CHECK tc_status tc_pq_spend(tc_pq_account *account, size_t work);

/* Adds a line to the warnings or the infos, unless they have it or are full. */
TC_MUST_CHECK tc_status tc_pq_note(tc_map *notes, const char *format, ...) TC_PRINTF(2);

typedef struct {
    tc_pq_labels labels;
    double *values;
} tc_pq_series;

/* Make it with tc_pq_vector_empty. Whoever makes one frees it, also after a failure. */
typedef struct {
    tc_pq_series *items;
    size_t count, capacity;
    tc_pq_account *account;
    tc_pq_steps steps;
} tc_pq_vector;

static inline tc_pq_vector tc_pq_vector_empty(tc_pq_account *account, tc_pq_steps steps)
{
    return (tc_pq_vector){.account = account, .steps = steps};
}

void tc_pq_vector_free(tc_pq_vector *vector);

/* Adds a series that has no values yet. TC_ERR_LIMIT past TC_PQ_MAX_VALUES. */
TC_MUST_CHECK tc_status tc_pq_vector_add(tc_pq_vector *vector, tc_pq_labels labels,
                                         double **values);

/* Moves all series of a vector with the same steps to the end of another. */
TC_MUST_CHECK tc_status tc_pq_vector_take(tc_pq_vector *from, tc_pq_vector *to);

/* Drops the series that have no value at any step. */
void tc_pq_vector_prune(tc_pq_vector *vector);

/* Prunes it, and joins series that have the same labels. That fails if two have a value at one
 * step. The second first drops the metrics' names. */
TC_MUST_CHECK tc_status tc_pq_vector_settle(tc_pq_vector *vector);
TC_MUST_CHECK tc_status tc_pq_vector_drop_names(tc_pq_vector *vector);

/* A vector's series by group, each in their order. Zeroed, it is empty. */
typedef struct {
    size_t *members; /* series' places; those of group g from starts[g] to starts[g + 1] */
    size_t *starts;
    size_t count;
} tc_pq_groups;

/* `keys` numbers the groups, and may be shared by two vectors. NULL groups equal labels. */
TC_MUST_CHECK tc_status tc_pq_groups_find(const tc_pq_vector *vector,
                                          const tc_pq_grouping *grouping, tc_map *keys,
                                          tc_pq_groups *groups);
void tc_pq_groups_free(tc_pq_groups *groups);

typedef struct {
    const size_t *items;
    size_t count;
} tc_pq_members;

/* None for a group that only a later vector has. */
static inline tc_pq_members tc_pq_members_of(const tc_pq_groups *groups, size_t group)
{
    return group < groups->count
               ? (tc_pq_members){groups->members + groups->starts[group],
                                 groups->starts[group + 1] - groups->starts[group]}
               : (tc_pq_members){0};
}

/* Orders the series by their labels; or by their values at the first step, with NaN last. */
void tc_pq_vector_sort_by_labels(tc_pq_vector *vector);
void tc_pq_vector_sort_by_value(tc_pq_vector *vector, bool falling);

#endif
