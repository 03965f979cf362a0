/* outputs: expands a SELECT's wildcards, and names its columns as InfluxDB does. */
#include "client/gateway/influxql/plan.h"

static tc_status copy(tc_ql_plan *plan, const tc_ql_expr *expr, tc_ql_expr **made)
{
    TC_TRY(TC_ARENA_NEW(&plan->request->arena, *made, 1));
    **made = *expr;
    return TC_OK;
}

/* Moves the text to the arena, and frees the buffer. */
static tc_status keep(tc_ql_plan *plan, tc_buf *text, const char **kept)
{
    tc_bytes bytes = tc_buf_view(text);
    tc_status status = tc_buf_status(text);
    TC_THEN(status, tc_arena_keep(&plan->request->arena, &bytes));
    *kept = status == TC_OK ? (const char *)bytes.data : "";
    tc_buf_free(text);
    return status;
}

static tc_status add_output(tc_ql_plan *plan, tc_ql_expr *expr)
{
    return plan->outputs.count < TC_QL_MAX_COLUMNS
               ? TC_PUSH(&plan->outputs, expr)
               : TC_FAIL(TC_ERR_LIMIT, "a result has at most %d columns", TC_QL_MAX_COLUMNS);
}

/* The first argument of the innermost call, or the expression itself. */
static const tc_ql_expr *core_of(const tc_ql_expr *expr)
{
    while (expr->kind == TC_QL_CALL && expr->left != NULL) {
        expr = expr->left;
    }
    return expr;
}

static tc_status add_instance(tc_ql_plan *plan, const tc_ql_expr *field, const char *key,
                              tc_ql_role role)
{
    tc_ql_expr *top, *at;
    TC_TRY(copy(plan, field, &top));
    for (at = top; at->kind == TC_QL_CALL; at = at->left) {
        TC_TRY(copy(plan, at->left, &at->left));
    }
    *at = (tc_ql_expr){TC_QL_NAME, key, .role = role, .next = at->next};
    if (at != top) {
        tc_buf alias = {0};
        tc_buf_printf(&alias, "%s_%s", field->alias != NULL ? field->alias : field->text, key);
        TC_TRY(keep(plan, &alias, &top->alias));
    }
    return add_output(plan, top);
}

static bool is_dimension(const tc_ql_plan *plan, const char *key)
{
    for (size_t i = 0; i < plan->dimension_count; i++) {
        if (strcmp(plan->dimensions[i], key) == 0) {
            return true;
        }
    }
    return false;
}

/* Whether the innermost call around a wildcard, if there is one, takes text. */
static bool takes_text(const tc_ql_expr *field)
{
    while (field->kind == TC_QL_CALL && field->left->kind == TC_QL_CALL) {
        field = field->left;
    }
    return field->kind != TC_QL_CALL || tc_ql_takes_text(tc_ql_function_of(field));
}

/* Fields and tags come in one order of name. Inside a call there are only fields. */
static tc_status expand(tc_ql_plan *plan, const tc_ql_expr *field, const char **fields,
                        const char **tags)
{
    const tc_ql_expr *wildcard = core_of(field);
    while (*fields != NULL || *tags != NULL) {
        bool is_tag = *fields == NULL || (*tags != NULL && strcmp(*tags, *fields) < 0), matches;
        const char *key = is_tag ? *tags++ : *fields++;
        TC_TRY(tc_budget_tick(&plan->request->budget));
        TC_TRY(tc_ql_matches(plan->request, wildcard, key, &matches));
        if (matches &&
            (is_tag ? wildcard == field && wildcard->role != TC_QL_FIELD && !is_dimension(plan, key)
                    : wildcard->role != TC_QL_TAG &&
                          (takes_text(field) || tc_ql_has_key(&plan->sources.numeric, key)))) {
            TC_TRY(add_instance(plan, field, key, is_tag ? TC_QL_TAG : TC_QL_FIELD));
        }
    }
    return TC_OK;
}

/* top("v", "host", 3) has a column for the host too. */
static tc_status add_with_keys(tc_ql_plan *plan, tc_ql_expr *field)
{
    TC_TRY(add_output(plan, field));
    bool ranks = tc_ql_is_call(field, "top") || tc_ql_is_call(field, "bottom");
    for (tc_ql_expr *key = ranks && field->left != NULL ? field->left->next : NULL;
         key != NULL && key->kind == TC_QL_NAME; key = key->next) {
        TC_TRY(add_output(plan, key));
    }
    return TC_OK;
}

static void put_name(const tc_ql_expr *expr, tc_buf *name)
{
    if (expr->kind == TC_QL_BINARY) {
        put_name(expr->left, name);
        put_name(expr->right, name);
    } else if (expr->kind == TC_QL_NAME || expr->kind == TC_QL_CALL) {
        tc_buf_printf(name, "%s%s", name->len > 0 ? "_" : "", expr->text);
    }
}

/* A name that is taken gets the first free suffix of _1, _2 and so on. The last that each was
 * given is in `suffixes`, so that many equal names do not each count from the start. */
static tc_status name_column(tc_ql_plan *plan, const tc_ql_expr *expr, tc_map *taken,
                             size_t *suffixes, const char **column)
{
    TC_TRY(tc_budget_check(&plan->request->budget));
    tc_buf name = {0};
    put_name(expr, &name);
    size_t len = name.len, first = tc_map_find(taken, tc_bytes_text(tc_buf_text(&name)));
    while (!name.failed && tc_ql_has_key(taken, tc_buf_text(&name))) {
        name.len = len;
        tc_buf_printf(&name, "_%zu", ++suffixes[first]);
    }
    TC_TRY(keep(plan, &name, column));
    return tc_ql_add_key(taken, *column);
}

static tc_status name_columns(tc_ql_plan *plan, const char *time_name)
{
    TC_TRY(TC_ARENA_NEW(&plan->request->arena, plan->columns, plan->outputs.count + 1));
    size_t *suffixes;
    TC_TRY(TC_NEW(suffixes, plan->outputs.count));
    const char **columns = plan->columns + 1;
    tc_map taken = {0};
    tc_status status = TC_OK;
    plan->columns[0] = time_name;
    for (size_t i = 0; i < plan->outputs.count; i++) {
        columns[i] = plan->outputs.items[i]->alias;
        if (status == TC_OK && columns[i] != NULL) {
            status = tc_ql_add_key(&taken, columns[i]);
        }
    }
    for (size_t i = 0; i < plan->outputs.count; i++) {
        if (status == TC_OK && columns[i] == NULL) {
            status = name_column(plan, plan->outputs.items[i], &taken, suffixes, &columns[i]);
        }
    }
    tc_map_free(&taken);
    free(suffixes);
    return status;
}

tc_status tc_ql_plan_outputs(tc_ql_plan *plan)
{
    const char **fields, **tags, *time_name = "time";
    bool only_time = true;
    TC_TRY(tc_ql_sorted_keys(&plan->sources.readable, &plan->request->arena, &fields));
    TC_TRY(tc_ql_sorted_keys(&plan->sources.tags, &plan->request->arena, &tags));
    for (tc_ql_expr *field = plan->statement->fields; field != NULL; field = field->next) {
        tc_ql_kind core = core_of(field)->kind;
        if (field->kind == TC_QL_NAME && strcmp(field->text, "time") == 0) {
            time_name = field->alias != NULL ? field->alias : time_name;
            continue;
        }
        only_time = false;
        TC_TRY(core == TC_QL_STAR || core == TC_QL_REGEX ? expand(plan, field, fields, tags)
                                                         : add_with_keys(plan, field));
    }
    return only_time ? TC_FAIL(TC_ERR_INVALID, "at least 1 non-time field must be queried")
                     : name_columns(plan, time_name);
}
