#include "client/gateway/influxql/times.h"

#include "base/civil.h"
#include "base/number.h"
#include "base/text_cursor.h"
#include "base/wide.h"
#include "base/zone.h"

static tc_status overflow(void)
{
    return TC_FAIL(TC_ERR_INVALID, "a time overflows the years 1678 to 2261");
}

static tc_status from_double(double value, int64_t *time_ns)
{
    if (!(fabs(value) < 0x1p63)) {
        return overflow();
    }
    *time_ns = (int64_t)value;
    return TC_OK;
}

static bool is_fraction(const tc_ql_expr *expr)
{
    return expr->kind == TC_QL_NUMBER && expr->number.type == TC_TYPE_DOUBLE;
}

static tc_status calculate(tc_ql_clock clock, const tc_ql_expr *expr, int64_t *time_ns)
{
    int64_t left, right;
    TC_TRY(tc_ql_time_of(clock, expr->left, &left));
    TC_TRY(tc_ql_time_of(clock, expr->right, &right));
    bool is_exact = !is_fraction(expr->left) && !is_fraction(expr->right);
    double a = is_fraction(expr->left) ? expr->left->number.as.d : (double)left;
    double b = is_fraction(expr->right) ? expr->right->number.as.d : (double)right;
    switch (expr->op) {
    case TC_QL_ADD:
        return __builtin_add_overflow(left, right, time_ns) ? overflow() : TC_OK;
    case TC_QL_SUBTRACT:
        return __builtin_sub_overflow(left, right, time_ns) ? overflow() : TC_OK;
    case TC_QL_MULTIPLY:
        if (!is_exact) {
            return from_double(a * b, time_ns);
        }
        return __builtin_mul_overflow(left, right, time_ns) ? overflow() : TC_OK;
    case TC_QL_DIVIDE:
        if (!is_exact || right <= 0) {
            return from_double(a / b, time_ns);
        }
        *time_ns = left / right;
        return TC_OK;
    default:
        return TC_FAIL(TC_ERR_INVALID, "times take only +, -, * and /");
    }
}

tc_status tc_ql_time_of(tc_ql_clock clock, const tc_ql_expr *expr, int64_t *time_ns)
{
    *time_ns = clock.now_ns;
    if (is_fraction(expr)) {
        return from_double(expr->number.as.d, time_ns);
    }
    if (expr->kind == TC_QL_NUMBER || expr->kind == TC_QL_DURATION) {
        *time_ns = expr->number.as.i;
        return TC_OK;
    }
    if (expr->kind == TC_QL_STRING && tc_is_digit(expr->text[0])) {
        return tc_time_parse(clock.zone, expr->text, time_ns);
    }
    if (expr->kind == TC_QL_BINARY) {
        return calculate(clock, expr, time_ns);
    }
    return tc_ql_is_call(expr, "now") && expr->left == NULL
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID,
                         "%.80s is not a time: use now(), a number with a unit, or RFC 3339 in "
                         "single quotes",
                         expr->text);
}

static bool is_time(const tc_ql_expr *expr)
{
    return expr->kind == TC_QL_NAME && strcasecmp(expr->text, "time") == 0;
}

static tc_status compared_range(tc_ql_clock clock, const tc_ql_expr *expr, tc_range *range)
{
    tc_ql_operator op = expr->op;
    bool is_below = op == TC_QL_LESS || op == TC_QL_AT_MOST;
    bool is_strict = op == TC_QL_LESS || op == TC_QL_GREATER;
    if (op != TC_QL_EQUAL && (op < TC_QL_LESS || op > TC_QL_AT_LEAST)) {
        return TC_FAIL(TC_ERR_INVALID, "invalid time comparison operator: use =, <, <=, > or >=");
    }
    int64_t at;
    TC_TRY(tc_ql_time_of(clock, is_time(expr->left) ? expr->right : expr->left, &at));
    if (at < TC_QL_ALL_TIME.from || at > TC_QL_ALL_TIME.to) {
        return overflow();
    }
    if (op == TC_QL_EQUAL) {
        *range = (tc_range){at, at + 1};
    } else if (is_below == is_time(expr->left)) {
        range->to = at + !is_strict;
    } else {
        range->from = at + is_strict;
    }
    *range = tc_range_clip(*range, TC_QL_ALL_TIME);
    return TC_OK;
}

/* As in InfluxDB, a bound on time holds for the whole statement wherever it stands. Dashboards rely
 * on that when they write: host = 'a' OR host = 'b' AND time > now() - 1h. */
tc_status tc_ql_take_range(tc_ql_clock clock, tc_ql_expr **condition, tc_range *range)
{
    tc_ql_expr *expr = *condition;
    tc_range all = TC_QL_ALL_TIME, left, right;
    *range = all;
    if (expr == NULL || expr->kind == TC_QL_NUMBER) {
        return TC_OK;
    }
    if (expr->kind != TC_QL_BINARY || expr->op >= TC_QL_ADD) {
        return TC_FAIL(TC_ERR_INVALID, "invalid condition expression: %.80s",
                       expr->kind == TC_QL_BINARY ? "it compares nothing" : expr->text);
    }
    if (expr->op != TC_QL_AND && expr->op != TC_QL_OR) {
        *condition = is_time(expr->left) || is_time(expr->right) ? NULL : expr;
        return *condition == NULL ? compared_range(clock, expr, range) : TC_OK;
    }
    TC_TRY(tc_ql_take_range(clock, &expr->left, &left));
    TC_TRY(tc_ql_take_range(clock, &expr->right, &right));
    if (expr->op == TC_QL_OR && memcmp(&left, &all, sizeof all) != 0 &&
        memcmp(&right, &all, sizeof all) != 0 && memcmp(&left, &right, sizeof all) != 0) {
        return TC_FAIL(TC_ERR_INVALID, "OR between ranges of time is not supported");
    }
    *range = tc_range_clip(left, right);
    *condition = expr->left == NULL ? expr->right : expr->right == NULL ? expr->left : expr;
    return TC_OK;
}

/* ---- Buckets ---- */

static int64_t offset_at(const tc_zone *zone, tc_i128 time_ns)
{
    return tc_zone_offset(zone, tc_floor_div(tc_saturate(time_ns), TC_NS_PER_S)) * TC_NS_PER_S;
}

/* Moves a border that was reckoned with one offset to where the clocks really show it. A bucket no
 * longer than the clocks' jump keeps its length, and a border that they skip is at the jump. */
static tc_i128 follow_clocks(const tc_ql_interval *interval, int64_t offset_ns, tc_i128 border)
{
    int64_t actual_ns = offset_at(interval->zone, border), jump_ns = offset_ns - actual_ns;
    bool moves = llabs(jump_ns) < interval->length_ns &&
                 (jump_ns > 0 || offset_at(interval->zone, border + jump_ns) == actual_ns);
    return moves ? border + jump_ns : border;
}

static tc_range bucket_at(const tc_ql_interval *interval, int64_t time_ns)
{
    tc_i128 at = time_ns, length = interval->length_ns;
    int64_t offset_ns = offset_at(interval->zone, at);
    tc_i128 start = at - ((at + offset_ns - interval->offset_ns) % length + length) % length;
    tc_i128 from = follow_clocks(interval, offset_ns, start);
    tc_i128 to = follow_clocks(interval, offset_ns, start + length);
    return (tc_range){tc_saturate(from <= at ? from : start),
                      tc_saturate(to > at ? to : start + length)};
}

static tc_range bucket_or_cell(const tc_ql_interval *interval, const tc_grid *grid, int64_t time_ns)
{
    return grid != NULL
               ? tc_grid_times(grid, tc_grid_touched(grid, (tc_range){time_ns, time_ns + 1}))
               : bucket_at(interval, time_ns);
}

tc_status tc_ql_cut(const tc_ql_interval *interval, const tc_grid *grid, tc_range range,
                    size_t most, tc_ql_buckets *buckets)
{
    int64_t length_ns = grid != NULL ? tc_period_nominal_ns(grid->period) : interval->length_ns;
    buckets->borders.count = 0;
    buckets->first_label_ns = range.from;
    TC_TRY(TC_PUSH(&buckets->borders, range.from));
    if (length_ns == 0) {
        return TC_PUSH(&buckets->borders, range.to);
    }
    if (((uint64_t)range.to - (uint64_t)range.from - 1) / (uint64_t)length_ns >= most) {
        return TC_FAIL(TC_ERR_LIMIT,
                       "a series has at most %zu buckets; use a longer interval or a shorter range",
                       most);
    }
    buckets->first_label_ns = bucket_or_cell(interval, grid, range.from).from;
    for (int64_t at = range.from; at < range.to;) {
        at = bucket_or_cell(interval, grid, at).to;
        TC_TRY(TC_PUSH(&buckets->borders, TC_MIN(at, range.to)));
    }
    return TC_OK;
}
