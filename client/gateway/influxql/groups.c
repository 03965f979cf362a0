#include "client/gateway/influxql/groups.h"

static int compare_groups(const tc_ql_plan *plan, const tc_ql_time_series *a,
                          const tc_ql_time_series *b)
{
    int order = strcmp(a->name.measurement, b->name.measurement);
    for (size_t i = 0; order == 0 && i < plan->dimension_count; i++) {
        order = strcmp(tc_naming_tag(&a->name, plan->dimensions[i]),
                       tc_naming_tag(&b->name, plan->dimensions[i]));
    }
    return order;
}

static int compare_series(const void *one, const void *other, void *plan)
{
    const tc_ql_time_series *a = one, *b = other;
    int order = compare_groups(plan, a, b);
    return order != 0 ? order
           : a->rows != NULL || b->rows != NULL
               ? TC_COMPARE(a->number, b->number)
               : strcmp(tc_stream_name(a->stream), tc_stream_name(b->stream));
}

static bool has_selected_field(const tc_ql_plan *plan, const tc_ql_time_series *series)
{
    for (size_t slot = 0; slot < plan->selected_fields; slot++) {
        if (tc_ql_series_has(series, tc_map_text(&plan->fields, slot))) {
            return true;
        }
    }
    return false;
}

/* Moves the series that matter to the front. */
static tc_ql_group gather(const tc_ql_plan *plan, tc_ql_time_series *series, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (has_selected_field(plan, &series[i])) {
            tc_ql_time_series other = series[kept];
            series[kept++] = series[i];
            series[i] = other;
        }
    }
    return (tc_ql_group){series, kept};
}

tc_status tc_ql_groups_make(tc_ql_plan *plan, tc_ql_groups *groups)
{
    const tc_ql_statement *statement = plan->statement;
    tc_ql_time_series *series = plan->sources.series.items;
    size_t count = plan->sources.series.count;
    if (count == 0 || tc_range_is_empty(plan->range)) {
        return TC_OK;
    }
    /* A broken stream shows no fields, and must not pass for one without the selected ones. */
    for (size_t i = 0; i < count; i++) {
        TC_TRY(series[i].stream != NULL ? tc_stream_check(series[i].stream) : TC_OK);
    }
    qsort_r(series, count, sizeof *series, compare_series, plan);
    /* SLIMIT counts within each measurement, whether or not a group has data. */
    for (size_t from = 0, to = 0, index = 0; from < count; from = to, index++) {
        while (to < count && compare_groups(plan, &series[from], &series[to]) == 0) {
            to++;
        }
        if (from > 0 &&
            strcmp(series[from].name.measurement, series[from - 1].name.measurement) != 0) {
            index = 0;
        }
        tc_ql_group group = gather(plan, series + from, to - from);
        if (group.count > 0 &&
            tc_ql_is_on_page(index, statement->series_limit, statement->series_offset)) {
            TC_TRY(TC_PUSH(groups, group));
        }
    }
    for (size_t i = 0; statement->descending && i < groups->count / 2; i++) {
        tc_ql_group group = groups->items[i];
        groups->items[i] = groups->items[groups->count - 1 - i];
        groups->items[groups->count - 1 - i] = group;
    }
    return TC_OK;
}
