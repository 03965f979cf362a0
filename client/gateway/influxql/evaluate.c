#include "client/gateway/influxql/evaluate.h"

#include "base/number.h"

static double logarithm(double value, double base)
{
    return log(value) / log(base);
}

static const struct {
    const char *name;
    double (*unary)(double);
    double (*binary)(double, double);
} maths[] = {
    {"abs", fabs, NULL},    {"ceil", ceil, NULL}, {"floor", floor, NULL},
    {"round", round, NULL}, {"sqrt", sqrt, NULL}, {"exp", exp, NULL},
    {"ln", log, NULL},      {"log2", log2, NULL}, {"log10", log10, NULL},
    {"sin", sin, NULL},     {"cos", cos, NULL},   {"tan", tan, NULL},
    {"asin", asin, NULL},   {"acos", acos, NULL}, {"atan", atan, NULL},
    {"atan2", NULL, atan2}, {"pow", NULL, pow},   {"log", NULL, logarithm},
};

static size_t find_math(const char *name)
{
    size_t i = 0;
    while (i < TC_COUNT(maths) && strcmp(maths[i].name, name) != 0) {
        i++;
    }
    return i;
}

size_t tc_ql_math_arity(const char *name)
{
    size_t i = find_math(name);
    return i == TC_COUNT(maths) ? 0 : maths[i].unary != NULL ? 1 : 2;
}

static tc_value if_finite(double value)
{
    return isfinite(value) ? tc_value_double(value) : (tc_value){0};
}

static bool integer_result(tc_ql_operator op, int64_t a, int64_t b, int64_t *result)
{
    switch (op) {
    case TC_QL_ADD:
        return !__builtin_add_overflow(a, b, result);
    case TC_QL_SUBTRACT:
        return !__builtin_sub_overflow(a, b, result);
    case TC_QL_MULTIPLY:
        return !__builtin_mul_overflow(a, b, result);
    case TC_QL_MODULO:
        *result = b == 0 || b == -1 ? 0 : a % b;
        return true;
    default:
        *result = op == TC_QL_BIT_AND ? a & b : op == TC_QL_BIT_OR ? a | b : a ^ b;
        return op != TC_QL_DIVIDE;
    }
}

tc_value tc_ql_arithmetic(tc_ql_operator op, tc_value left, tc_value right)
{
    int64_t exact;
    if (left.type == TC_TYPE_NONE || right.type == TC_TYPE_NONE) {
        return (tc_value){0};
    }
    if (left.type == TC_TYPE_INT && right.type == TC_TYPE_INT &&
        integer_result(op, left.as.i, right.as.i, &exact)) {
        return tc_value_int(exact);
    }
    double a = tc_value_to_double(left), b = tc_value_to_double(right);
    return if_finite(op == TC_QL_ADD        ? a + b
                     : op == TC_QL_SUBTRACT ? a - b
                     : op == TC_QL_MULTIPLY ? a * b
                     : op == TC_QL_DIVIDE   ? (b == 0 ? 0 : a / b)
                     : op == TC_QL_MODULO   ? fmod(a, b)
                                            : NAN);
}

static tc_ql_value truth(bool holds)
{
    return (tc_ql_value){.number = tc_value_int(holds)};
}

/* As in InfluxDB, texts are only equal or not, and what cannot be compared is false. */
static bool compare(tc_ql_operator op, tc_ql_value left, tc_ql_value right)
{
    if (left.kind == TC_QL_IS_TEXT && right.kind == TC_QL_IS_TEXT) {
        return op == (strcmp(left.text, right.text) == 0 ? TC_QL_EQUAL : TC_QL_UNEQUAL);
    }
    if (left.number.type == TC_TYPE_NONE || right.number.type == TC_TYPE_NONE) {
        return false;
    }
    int order = tc_number_compare(left.number, right.number);
    return order == 0  ? op == TC_QL_EQUAL || op == TC_QL_AT_MOST || op == TC_QL_AT_LEAST
           : order < 0 ? op == TC_QL_UNEQUAL || op == TC_QL_AT_MOST || op == TC_QL_LESS
                       : op == TC_QL_UNEQUAL || op == TC_QL_AT_LEAST || op == TC_QL_GREATER;
}

static bool settles(tc_ql_operator op, tc_ql_value side)
{
    return op <= TC_QL_AND && side.kind != TC_QL_IS_UNKNOWN &&
           tc_ql_is_true(side) == (op == TC_QL_OR);
}

static tc_status evaluate_binary(const tc_ql_scope *scope, const tc_ql_expr *expr,
                                 tc_ql_value *value)
{
    tc_ql_operator op = expr->op;
    tc_ql_value left, right = {0};
    TC_TRY(tc_ql_evaluate(scope, expr->left, &left));
    if (!settles(op, left)) {
        TC_TRY(tc_ql_evaluate(scope, expr->right, &right));
    }
    if (settles(op, left) || settles(op, right)) {
        *value = truth(op == TC_QL_OR);
    } else if (left.kind == TC_QL_IS_UNKNOWN || right.kind == TC_QL_IS_UNKNOWN) {
        value->kind = TC_QL_IS_UNKNOWN;
    } else if (op <= TC_QL_AND) {
        *value = truth(op == TC_QL_AND);
    } else if (op >= TC_QL_ADD) {
        value->number = tc_ql_arithmetic(op, left.number, right.number);
    } else if ((op == TC_QL_MATCH || op == TC_QL_MISMATCH) && left.kind == TC_QL_IS_TEXT) {
        bool matches;
        TC_TRY(tc_ql_matches(scope->request, expr->right, left.text, &matches));
        *value = truth(matches == (op == TC_QL_MATCH));
    } else {
        *value = truth(compare(op, left, right));
    }
    return TC_OK;
}

static tc_status evaluate_math(const tc_ql_scope *scope, const tc_ql_expr *call, tc_ql_value *value)
{
    size_t i = find_math(call->text);
    tc_ql_value first, second = truth(true);
    TC_TRY(tc_ql_evaluate(scope, call->left, &first));
    if (maths[i].unary == NULL) {
        TC_TRY(tc_ql_evaluate(scope, call->left->next, &second));
    }
    double a = tc_value_to_double(first.number), b = tc_value_to_double(second.number);
    if (first.kind == TC_QL_IS_UNKNOWN || second.kind == TC_QL_IS_UNKNOWN) {
        value->kind = TC_QL_IS_UNKNOWN;
    } else if (!isnan(a) && !isnan(b)) {
        value->number =
            if_finite(maths[i].unary != NULL ? maths[i].unary(a) : maths[i].binary(a, b));
    }
    return TC_OK;
}

static tc_ql_value look_up(const tc_ql_scope *scope, const tc_ql_expr *name)
{
    if (name->role == TC_QL_TAG && scope->is_condition && strcmp(name->text, "_name") == 0) {
        return tc_ql_text(scope->series->measurement);
    }
    if (name->role == TC_QL_TAG) {
        const char *text = scope->series != NULL ? tc_naming_tag(scope->series, name->text) : "";
        return text[0] != '\0' || scope->is_condition ? tc_ql_text(text) : (tc_ql_value){0};
    }
    if (scope->fields == NULL) {
        return (tc_ql_value){.kind = scope->is_condition ? TC_QL_IS_UNKNOWN : TC_QL_IS_NUMBER};
    }
    return tc_ql_value_of(scope->fields[name->slot]);
}

tc_status tc_ql_evaluate(const tc_ql_scope *scope, const tc_ql_expr *expr, tc_ql_value *value)
{
    *value = (tc_ql_value){0};
    if (expr->kind == TC_QL_BINARY) {
        return evaluate_binary(scope, expr, value);
    }
    if (expr->kind == TC_QL_CALL && (scope->aggregations == NULL || expr->slot == TC_MAP_MISSING)) {
        return evaluate_math(scope, expr, value);
    }
    if (expr->kind == TC_QL_CALL) {
        *value = tc_ql_value_of(scope->aggregations[expr->slot]);
    } else if (expr->kind == TC_QL_NAME) {
        *value = look_up(scope, expr);
    } else if (expr->kind == TC_QL_STRING) {
        *value = tc_ql_text(expr->text);
    } else {
        value->number = expr->number;
    }
    return TC_OK;
}

tc_status tc_ql_bind_name(const tc_map *known, tc_map *used, tc_ql_expr *name)
{
    if (name->role == TC_QL_ANY) {
        name->role = tc_ql_has_key(known, name->text) ? TC_QL_FIELD : TC_QL_TAG;
    }
    if (name->role == TC_QL_FIELD) {
        TC_TRY(tc_map_add(used, tc_bytes_text(name->text), &name->slot));
    }
    return used->keys.count <= TC_QL_MAX_COLUMNS
               ? TC_OK
               : TC_FAIL(TC_ERR_LIMIT, "a statement reads at most %d fields", TC_QL_MAX_COLUMNS);
}

static tc_status bind_condition(const tc_map *known, tc_map *used, tc_ql_expr *expr)
{
    if (expr->kind == TC_QL_REGEX) {
        return TC_FAIL(TC_ERR_INVALID, "a regex in a condition must follow =~ or !~");
    }
    if (expr->kind == TC_QL_STAR ||
        (expr->kind == TC_QL_NAME && strcasecmp(expr->text, "time") == 0)) {
        return TC_FAIL(TC_ERR_INVALID, "%s cannot stand there in a condition", expr->text);
    }
    if (expr->kind == TC_QL_NAME) {
        return tc_ql_bind_name(known, used, expr);
    }
    size_t count = 0;
    for (tc_ql_expr *operand = expr->left; operand != NULL; operand = operand->next, count++) {
        TC_TRY(bind_condition(known, used, operand));
    }
    if (expr->kind == TC_QL_CALL && (count == 0 || count != tc_ql_math_arity(expr->text))) {
        return TC_FAIL(TC_ERR_INVALID, "invalid function call in condition: %.80s()", expr->text);
    }
    bool matches = expr->op == TC_QL_MATCH || expr->op == TC_QL_MISMATCH;
    return expr->right != NULL && !matches ? bind_condition(known, used, expr->right) : TC_OK;
}

tc_status tc_ql_filter(tc_ql_request *request, const tc_map *known, tc_map *used,
                       tc_ql_expr *condition, tc_ql_sources *sources)
{
    if (condition == NULL) {
        return TC_OK;
    }
    tc_status status = bind_condition(known, used, condition);
    size_t kept = 0;
    TC_EACH (series, &sources->series) {
        tc_ql_scope scope = {request, &series->name, .is_condition = true};
        tc_ql_value value = {0};
        TC_THEN(status, tc_budget_tick(&request->budget));
        TC_THEN(status, tc_ql_evaluate(&scope, condition, &value));
        series->is_filtered = value.kind == TC_QL_IS_UNKNOWN;
        if (series->is_filtered || tc_ql_is_true(value)) {
            sources->series.items[kept++] = *series;
        } else {
            tc_ql_series_free(series);
        }
    }
    sources->series.count = kept;
    return status;
}
