/* modifiers: the part of the parser for selectors, lists of labels, ranges, offsets and @. */
#include <math.h>

#include "client/gateway/promql/parser.h"

#define EXPERIMENTAL_DURATIONS                                                                     \
    "expressions in durations are experimental in Prometheus, and not supported"

static bool is_label(const tc_pq_token *token)
{
    return (token->kind == TC_PQ_WORD && strchr(token->text, ':') == NULL) ||
           (token->kind == TC_PQ_QUOTED && token->text[0] != '\0');
}

/* After an item of a list, which may end in a comma. */
static tc_status end_item(tc_pq_parser *parser, const char *closing)
{
    return tc_pq_lexer_is(&parser->lexer, closing) ? TC_OK : tc_pq_expect(parser, ",");
}

tc_status tc_pq_parse_names(tc_pq_parser *parser, tc_pq_names *names)
{
    TC_TRY(tc_pq_expect(parser, "("));
    while (!tc_pq_lexer_is(&parser->lexer, ")")) {
        if (!is_label(&parser->lexer.token)) {
            return tc_pq_unexpected(parser, "a label");
        }
        TC_TRY(tc_pq_grow(parser, (void *)&names->items, names->count, sizeof *names->items));
        names->items[names->count++] = parser->lexer.token.text;
        TC_TRY(tc_pq_lexer_next(&parser->lexer));
        TC_TRY(end_item(parser, ")"));
    }
    return tc_pq_lexer_next(&parser->lexer);
}

/* ---- Selectors ---- */

static tc_status add_matcher(tc_pq_parser *parser, const char *label, tc_bytes op,
                             const char *value, tc_pq_node *node)
{
    bool is_regex = op.len == 2 && op.data[1] == '~', negated = op.data[0] == '!';
    TC_TRY(tc_pq_grow(parser, &node->matchers, node->matcher_count, sizeof *node->matchers));
    tc_status status = tc_matcher_init(tc_bytes_text(label), tc_bytes_text(value), is_regex,
                                       negated, &node->matchers[node->matcher_count++]);
    if (!is_regex && !negated && strcmp(label, TC_METRIC_LABEL) == 0) {
        node->text = value;
    }
    return status == TC_ERR_INVALID ? tc_pq_lexer_locate_error(&parser->lexer) : status;
}

static tc_status parse_matcher(tc_pq_parser *parser, tc_pq_node *node)
{
    tc_pq_lexer *lexer = &parser->lexer;
    tc_pq_token label = lexer->token;
    if (!is_label(&label)) {
        return tc_pq_unexpected(parser, "a label");
    }
    TC_TRY(tc_pq_lexer_next(lexer));
    tc_bytes op = lexer->token.spelling;
    if (!tc_pq_lexer_is(lexer, "=") && !tc_pq_lexer_is(lexer, "!=") &&
        !tc_pq_lexer_is(lexer, "=~") && !tc_pq_lexer_is(lexer, "!~")) {
        return label.kind == TC_PQ_QUOTED
                   ? add_matcher(parser, TC_METRIC_LABEL, tc_bytes_text("="), label.text, node)
                   : tc_pq_unexpected(parser, "one of =, !=, =~ and !~");
    }
    TC_TRY(tc_pq_lexer_next(lexer));
    if (lexer->token.kind != TC_PQ_QUOTED) {
        return tc_pq_unexpected(parser, "a string");
    }
    TC_TRY(add_matcher(parser, label.text, op, lexer->token.text, node));
    return tc_pq_lexer_next(lexer);
}

static tc_status check_selector(tc_pq_parser *parser, const char *metric, const tc_pq_node *node)
{
    for (size_t i = 1; metric != NULL && i < node->matcher_count; i++) {
        if (tc_bytes_equal(node->matchers[i].label, tc_bytes_text(TC_METRIC_LABEL))) {
            return TC_PQ_FAIL(&parser->lexer, "metric name must not be set twice");
        }
    }
    bool matches_no_labels;
    TC_TRY(tc_matchers_hold(node->matchers, node->matcher_count, "", &(tc_series_name){0},
                            &matches_no_labels));
    return matches_no_labels
               ? TC_PQ_FAIL(&parser->lexer,
                            "vector selector must contain at least one non-empty matcher")
               : TC_OK;
}

tc_status tc_pq_parse_selector(tc_pq_parser *parser, const char *metric, tc_pq_node **node)
{
    bool has_braces;
    if (parser->syntax->selectors.count == TC_PQ_MAX_SELECTORS) {
        return TC_FAIL(TC_ERR_LIMIT, "a request has at most %d selectors", TC_PQ_MAX_SELECTORS);
    }
    TC_TRY(tc_pq_new_node(parser, TC_PQ_SELECTOR, TC_PQ_VECTOR, node));
    (*node)->selector_number = parser->syntax->selectors.count;
    TC_TRY(TC_PUSH(&parser->syntax->selectors, *node));
    TC_TRY(metric != NULL ? add_matcher(parser, TC_METRIC_LABEL, tc_bytes_text("="), metric, *node)
                          : TC_OK);
    TC_TRY(tc_pq_accept(parser, "{", &has_braces));
    while (has_braces && !tc_pq_lexer_is(&parser->lexer, "}")) {
        TC_TRY(parse_matcher(parser, *node));
        TC_TRY(end_item(parser, "}"));
    }
    TC_TRY(check_selector(parser, metric, *node));
    return has_braces ? tc_pq_lexer_next(&parser->lexer) : TC_OK;
}

/* ---- Times ---- */

static tc_status parse_signed(tc_pq_parser *parser, int64_t *time_ms)
{
    tc_pq_lexer *lexer = &parser->lexer;
    bool is_negative = tc_pq_lexer_is(lexer, "-");
    TC_TRY(is_negative || tc_pq_lexer_is(lexer, "+") ? tc_pq_lexer_next(lexer) : TC_OK);
    if (lexer->token.kind != TC_PQ_NUMERAL) {
        return tc_pq_lexer_is(lexer, "(") ? TC_PQ_FAIL(lexer, EXPERIMENTAL_DURATIONS)
                                          : tc_pq_unexpected(parser, "a number or a duration");
    }
    if (!(lexer->token.number < TC_PQ_MAX_SECONDS)) {
        return TC_PQ_FAIL(lexer, "the time or duration is out of range");
    }
    *time_ms = llround(lexer->token.number * (is_negative ? -1000 : 1000));
    return tc_pq_lexer_next(lexer);
}

static tc_status parse_length(tc_pq_parser *parser, int64_t *length_ms)
{
    const tc_pq_token *token = &parser->lexer.token;
    *length_ms = 0;
    TC_TRY(parse_signed(parser, length_ms));
    if (token->kind == TC_PQ_SYMBOL && strchr("+-*/%^", token->spelling.data[0]) != NULL) {
        return TC_PQ_FAIL(&parser->lexer, EXPERIMENTAL_DURATIONS);
    }
    return *length_ms > 0 ? TC_OK : TC_PQ_FAIL(&parser->lexer, "duration must be greater than 0");
}

static tc_status parse_subquery(tc_pq_parser *parser, int64_t range_ms, tc_pq_node **node)
{
    tc_pq_node *inner = *node;
    if (inner->type != TC_PQ_VECTOR) {
        return TC_PQ_FAIL(&parser->lexer,
                          "subquery is only allowed on instant vector, got %s instead",
                          tc_pq_type_name(inner->type));
    }
    TC_TRY(tc_pq_new_node(parser, TC_PQ_SUBQUERY, TC_PQ_MATRIX, node));
    (*node)->range_ms = range_ms;
    TC_TRY(tc_pq_add_operand(parser, *node, inner));
    return tc_pq_lexer_is(&parser->lexer, "]") ? TC_OK : parse_length(parser, &(*node)->step_ms);
}

static tc_status parse_brackets(tc_pq_parser *parser, tc_pq_node **node)
{
    int64_t range_ms;
    bool is_subquery;
    tc_pq_node *selector = *node;
    TC_TRY(parse_length(parser, &range_ms));
    TC_TRY(tc_pq_accept(parser, ":", &is_subquery));
    if (is_subquery) {
        TC_TRY(parse_subquery(parser, range_ms, node));
    } else if (selector->kind != TC_PQ_SELECTOR || selector->is_parenthesised ||
               selector->type != TC_PQ_VECTOR) {
        return TC_PQ_FAIL(&parser->lexer, "ranges only allowed for vector selectors");
    } else if (selector->has_offset || selector->at != TC_PQ_AT_EACH_STEP) {
        return TC_PQ_FAIL(&parser->lexer, "no offset or @ modifiers allowed before range");
    } else {
        selector->type = TC_PQ_MATRIX;
        selector->range_ms = range_ms;
    }
    return tc_pq_expect(parser, "]");
}

static tc_status parse_at(tc_pq_parser *parser, tc_pq_node *node)
{
    node->at = tc_pq_lexer_is(&parser->lexer, "start") ? TC_PQ_AT_START
               : tc_pq_lexer_is(&parser->lexer, "end") ? TC_PQ_AT_END
                                                       : TC_PQ_AT_TIME;
    if (node->at == TC_PQ_AT_TIME) {
        return parse_signed(parser, &node->at_ms);
    }
    TC_TRY(tc_pq_lexer_next(&parser->lexer));
    TC_TRY(tc_pq_expect(parser, "("));
    return tc_pq_expect(parser, ")");
}

static tc_status parse_shift(tc_pq_parser *parser, bool is_offset, tc_pq_node *node)
{
    const char *name = is_offset ? "offset" : "@";
    if ((node->kind != TC_PQ_SELECTOR && node->kind != TC_PQ_SUBQUERY) || node->is_parenthesised) {
        return TC_PQ_FAIL(&parser->lexer,
                          "%s modifier must be preceded by an instant vector selector or range "
                          "vector selector or a subquery",
                          name);
    }
    if (is_offset ? node->has_offset : node->at != TC_PQ_AT_EACH_STEP) {
        return TC_PQ_FAIL(&parser->lexer, "%s may not be set multiple times", name);
    }
    node->has_offset |= is_offset;
    return is_offset ? parse_signed(parser, &node->offset_ms) : parse_at(parser, node);
}

tc_status tc_pq_parse_modifiers(tc_pq_parser *parser, tc_pq_node **node)
{
    for (;;) {
        bool is_range = tc_pq_lexer_is(&parser->lexer, "["),
             is_offset = tc_pq_lexer_is(&parser->lexer, "offset");
        if (!is_range && !is_offset && !tc_pq_lexer_is(&parser->lexer, "@")) {
            return TC_OK;
        }
        TC_TRY(tc_pq_lexer_next(&parser->lexer));
        TC_TRY(is_range ? parse_brackets(parser, node) : parse_shift(parser, is_offset, *node));
    }
}
