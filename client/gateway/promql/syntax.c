#include "client/gateway/promql/syntax.h"

#include <math.h>

#include "client/gateway/promql/functions.h"
#include "client/gateway/promql/parser.h"

/* In the order of tc_pq_operator. */
static const struct {
    const char *spelling;
    int precedence;
} operators[] = {{"+", 4},     {"-", 4},   {"*", 5},  {"/", 5},     {"%", 5}, {"^", 6},
                 {"atan2", 5}, {"==", 3},  {"!=", 3}, {">", 3},     {"<", 3}, {">=", 3},
                 {"<=", 3},    {"and", 2}, {"or", 1}, {"unless", 2}};

const char *tc_pq_type_name(tc_pq_type type)
{
    return type == TC_PQ_SCALAR   ? "scalar"
           : type == TC_PQ_VECTOR ? "instant vector"
           : type == TC_PQ_MATRIX ? "range vector"
                                  : "string";
}

void tc_pq_syntax_free(tc_pq_syntax *syntax)
{
    TC_EACH (selector, &syntax->selectors) {
        for (size_t i = 0; i < (*selector)->matcher_count; i++) {
            tc_matcher_free(&(*selector)->matchers[i]);
        }
    }
    TC_VEC_FREE(&syntax->selectors);
    tc_arena_free(&syntax->arena);
}

tc_status tc_pq_unexpected(const tc_pq_parser *parser, const char *expected)
{
    const tc_pq_token *token = &parser->lexer.token;
    return token->kind == TC_PQ_END
               ? TC_PQ_FAIL(&parser->lexer, "unexpected end of input, expected %s", expected)
               : TC_PQ_FAIL(&parser->lexer, "unexpected \"%.*s\", expected %s",
                            (int)TC_MIN(token->spelling.len, (size_t)40),
                            (const char *)token->spelling.data, expected);
}

tc_status tc_pq_accept(tc_pq_parser *parser, const char *spelling, bool *accepted)
{
    *accepted = tc_pq_lexer_is(&parser->lexer, spelling);
    return *accepted ? tc_pq_lexer_next(&parser->lexer) : TC_OK;
}

tc_status tc_pq_expect(tc_pq_parser *parser, const char *spelling)
{
    return tc_pq_lexer_is(&parser->lexer, spelling) ? tc_pq_lexer_next(&parser->lexer)
                                                    : tc_pq_unexpected(parser, spelling);
}

/* Its capacity is the count rounded up to a power of two. */
tc_status tc_pq_grow(tc_pq_parser *parser, void *items, size_t count, size_t item_bytes)
{
    if ((count & (count - 1)) != 0) {
        return TC_OK;
    }
    void *larger = tc_arena_alloc(&parser->syntax->arena, TC_MAX(2 * count, (size_t)1), item_bytes),
         *former;
    if (larger == NULL) {
        return TC_NO_MEMORY();
    }
    memcpy((void *)&former, items, sizeof former);
    if (count > 0) {
        memcpy(larger, former, count * item_bytes);
    }
    memcpy(items, (void *)&larger, sizeof larger);
    return TC_OK;
}

tc_status tc_pq_new_node(tc_pq_parser *parser, tc_pq_node_kind kind, tc_pq_type type,
                         tc_pq_node **node)
{
    TC_TRY(TC_ARENA_NEW(&parser->syntax->arena, *node, 1));
    **node = (tc_pq_node){kind, .type = type};
    return TC_OK;
}

static tc_status too_deep(void)
{
    return TC_FAIL(TC_ERR_LIMIT, "a query nests at most %d deep", TC_PQ_MAX_DEPTH);
}

tc_status tc_pq_add_operand(tc_pq_parser *parser, tc_pq_node *node, tc_pq_node *operand)
{
    TC_TRY(tc_pq_grow(parser, (void *)&node->operands, node->operand_count, sizeof(tc_pq_node *)));
    node->operands[node->operand_count++] = operand;
    node->height = TC_MAX(node->height, operand->height + 1);
    return node->height <= TC_PQ_MAX_DEPTH ? TC_OK : too_deep();
}

static tc_status parse_expression(tc_pq_parser *parser, int least_precedence, tc_pq_node **node);

/* ---- Calls and aggregations ---- */

static tc_status check_arguments(const tc_pq_parser *parser, const tc_pq_node *node)
{
    const char *types = node->function->arguments, *name = node->function->name;
    size_t listed = strcspn(types, "?*"), least = listed - (types[listed] != '\0');
    if (node->operand_count < least || (node->operand_count > listed && types[listed] != '*')) {
        bool lacks = node->operand_count < least;
        return TC_PQ_FAIL(&parser->lexer, "expected %s%zu argument(s) in call to \"%s\", got %zu",
                          least == listed ? ""
                          : lacks         ? "at least "
                                          : "at most ",
                          lacks ? least : listed, name, node->operand_count);
    }
    for (size_t i = 0; i < node->operand_count; i++) {
        tc_pq_type expected = (tc_pq_type)types[TC_MIN(i, listed - 1)];
        if (node->operands[i]->type != expected) {
            return TC_PQ_FAIL(&parser->lexer, "expected type %s in call to \"%s\", got %s",
                              tc_pq_type_name(expected), name,
                              tc_pq_type_name(node->operands[i]->type));
        }
    }
    return TC_OK;
}

static tc_status parse_arguments(tc_pq_parser *parser, tc_pq_node *node)
{
    TC_TRY(tc_pq_expect(parser, "("));
    for (bool more = !tc_pq_lexer_is(&parser->lexer, ")"); more;) {
        tc_pq_node *argument;
        TC_TRY(parse_expression(parser, 0, &argument));
        TC_TRY(tc_pq_add_operand(parser, node, argument));
        TC_TRY(tc_pq_accept(parser, ",", &more));
    }
    TC_TRY(tc_pq_lexer_is(&parser->lexer, ")") ? check_arguments(parser, node) : TC_OK);
    return tc_pq_expect(parser, ")");
}

static bool starts_grouping(const tc_pq_parser *parser)
{
    return tc_pq_lexer_is(&parser->lexer, "by") || tc_pq_lexer_is(&parser->lexer, "without");
}

static tc_status parse_grouping(tc_pq_parser *parser, bool excludes, tc_pq_grouping *grouping)
{
    grouping->excludes = excludes;
    TC_TRY(tc_pq_lexer_next(&parser->lexer));
    return tc_pq_parse_names(parser, &grouping->names);
}

static tc_status parse_call(tc_pq_parser *parser, const tc_pq_function *function, tc_pq_node **node)
{
    if (function->refusal != NULL) {
        return TC_PQ_FAIL(&parser->lexer, "%s is not supported: %s", function->name,
                          function->refusal);
    }
    TC_TRY(tc_pq_new_node(parser, function->aggregates ? TC_PQ_AGGREGATION : TC_PQ_CALL,
                          function->gives_scalar ? TC_PQ_SCALAR : TC_PQ_VECTOR, node));
    (*node)->function = function;
    bool groups_first = function->aggregates && starts_grouping(parser);
    TC_TRY(groups_first ? TC_OK : parse_arguments(parser, *node));
    if (function->aggregates && starts_grouping(parser)) {
        TC_TRY(
            parse_grouping(parser, tc_pq_lexer_is(&parser->lexer, "without"), &(*node)->grouping));
    }
    return groups_first ? parse_arguments(parser, *node) : TC_OK;
}

/* ---- Operands ---- */

static tc_status parse_literal(tc_pq_parser *parser, double number, tc_pq_node **node)
{
    const tc_pq_token *token = &parser->lexer.token;
    TC_TRY(tc_pq_new_node(parser, TC_PQ_LITERAL,
                          token->kind == TC_PQ_QUOTED ? TC_PQ_TEXT : TC_PQ_SCALAR, node));
    (*node)->number = number;
    (*node)->text = token->text;
    return tc_pq_lexer_next(&parser->lexer);
}

static tc_status parse_word(tc_pq_parser *parser, tc_pq_node **node)
{
    static const char *const reserved[] = {"atan2",       "bool",     "group_left",
                                           "group_right", "ignoring", "on"};
    tc_pq_lexer *lexer = &parser->lexer;
    const char *word = lexer->token.text;
    if (tc_pq_lexer_is(lexer, "inf") || tc_pq_lexer_is(lexer, "nan")) {
        return parse_literal(parser, tc_pq_lexer_is(lexer, "inf") ? INFINITY : NAN, node);
    }
    for (size_t i = 0; i < TC_COUNT(reserved); i++) {
        TC_TRY(tc_pq_lexer_is(lexer, reserved[i]) ? tc_pq_unexpected(parser, "an expression")
                                                  : TC_OK);
    }
    const tc_pq_function *function = tc_pq_function_find(word);
    TC_TRY(tc_pq_lexer_next(lexer));
    if (!tc_pq_lexer_is(lexer, "(") &&
        !(function != NULL && function->aggregates && starts_grouping(parser))) {
        return tc_pq_parse_selector(parser, word, node);
    }
    return function != NULL ? parse_call(parser, function, node)
                            : TC_PQ_FAIL(lexer, "unknown function with name \"%.80s\"", word);
}

static tc_status parse_primary(tc_pq_parser *parser, tc_pq_node **node)
{
    tc_pq_lexer *lexer = &parser->lexer;
    if (lexer->token.kind == TC_PQ_NUMERAL || lexer->token.kind == TC_PQ_QUOTED) {
        return parse_literal(parser, lexer->token.number, node);
    }
    if (lexer->token.kind == TC_PQ_WORD) {
        return parse_word(parser, node);
    }
    if (tc_pq_lexer_is(lexer, "{")) {
        return tc_pq_parse_selector(parser, NULL, node);
    }
    TC_TRY(tc_pq_lexer_is(lexer, "(") ? tc_pq_lexer_next(lexer)
                                      : tc_pq_unexpected(parser, "an expression"));
    TC_TRY(parse_expression(parser, 0, node));
    (*node)->is_parenthesised = true;
    return tc_pq_expect(parser, ")");
}

static bool is_numeric(const tc_pq_node *node)
{
    return node->type == TC_PQ_SCALAR || node->type == TC_PQ_VECTOR;
}

/* A sign binds less than a power does, and more than all else. */
static tc_status parse_operand(tc_pq_parser *parser, tc_pq_node **node)
{
    bool negates = tc_pq_lexer_is(&parser->lexer, "-");
    if (!negates && !tc_pq_lexer_is(&parser->lexer, "+")) {
        TC_TRY(parse_primary(parser, node));
        return tc_pq_parse_modifiers(parser, node);
    }
    TC_TRY(tc_pq_lexer_next(&parser->lexer));
    TC_TRY(parse_expression(parser, operators[TC_PQ_POWER].precedence, node));
    tc_pq_node *operand = *node;
    if (!is_numeric(operand)) {
        return TC_PQ_FAIL(
            &parser->lexer,
            "unary expression only allowed on expressions of type scalar or instant vector");
    }
    TC_TRY(negates ? tc_pq_new_node(parser, TC_PQ_NEGATION, operand->type, node) : TC_OK);
    return negates ? tc_pq_add_operand(parser, *node, operand) : TC_OK;
}

/* ---- Operators ---- */

static tc_status parse_matching(tc_pq_parser *parser, tc_pq_node *node)
{
    tc_pq_lexer *lexer = &parser->lexer;
    node->grouping.excludes = true;
    TC_TRY(tc_pq_accept(parser, "bool", &node->returns_bool));
    if (!tc_pq_lexer_is(lexer, "on") && !tc_pq_lexer_is(lexer, "ignoring")) {
        return TC_OK;
    }
    TC_TRY(parse_grouping(parser, tc_pq_lexer_is(lexer, "ignoring"), &node->grouping));
    node->cardinality = tc_pq_lexer_is(lexer, "group_left")    ? TC_PQ_MANY_TO_ONE
                        : tc_pq_lexer_is(lexer, "group_right") ? TC_PQ_ONE_TO_MANY
                                                               : TC_PQ_ONE_TO_ONE;
    if (node->cardinality == TC_PQ_ONE_TO_ONE) {
        return TC_OK;
    }
    TC_TRY(tc_pq_lexer_next(lexer));
    return tc_pq_lexer_is(lexer, "(") ? tc_pq_parse_names(parser, &node->included) : TC_OK;
}

/* NULL if it has no fault. */
static const char *fault_of(const tc_pq_node *node)
{
    const tc_pq_node *left = node->operands[0], *right = node->operands[1];
    bool has_scalar = left->type == TC_PQ_SCALAR || right->type == TC_PQ_SCALAR;
    for (size_t i = 0; !node->grouping.excludes && i < node->included.count; i++) {
        if (tc_pq_names_have(&node->grouping.names, node->included.items[i])) {
            return "a label must not occur in ON and GROUP clause at once";
        }
    }
    return !is_numeric(left) || !is_numeric(right)
               ? "binary expression must contain only scalar and instant vector types"
           : node->returns_bool && !tc_pq_compares(node->op)
               ? "bool modifier can only be used on comparison operators"
           : tc_pq_compares(node->op) && !node->returns_bool && node->type == TC_PQ_SCALAR
               ? "comparisons between scalars must use BOOL modifier"
           : has_scalar && node->grouping.names.count > 0
               ? "vector matching only allowed between instant vectors"
           : node->op >= TC_PQ_AND && has_scalar
               ? "set operator not allowed in binary scalar expression"
           : node->op >= TC_PQ_AND && node->cardinality != TC_PQ_ONE_TO_ONE
               ? "no grouping allowed for a set operation"
               : NULL;
}

static tc_status parse_binary(tc_pq_parser *parser, tc_pq_operator op, tc_pq_node **node)
{
    tc_pq_node *left = *node, *right;
    TC_TRY(tc_pq_new_node(parser, TC_PQ_BINARY, TC_PQ_VECTOR, node));
    (*node)->op = op;
    TC_TRY(tc_pq_lexer_next(&parser->lexer));
    TC_TRY(parse_matching(parser, *node));
    TC_TRY(parse_expression(parser, operators[op].precedence + (op != TC_PQ_POWER), &right));
    TC_TRY(tc_pq_add_operand(parser, *node, left));
    TC_TRY(tc_pq_add_operand(parser, *node, right));
    (*node)->type =
        left->type == TC_PQ_SCALAR && right->type == TC_PQ_SCALAR ? TC_PQ_SCALAR : TC_PQ_VECTOR;
    const char *fault = fault_of(*node);
    return fault == NULL ? TC_OK : TC_PQ_FAIL(&parser->lexer, "%s", fault);
}

static tc_status parse_expression(tc_pq_parser *parser, int least_precedence, tc_pq_node **node)
{
    TC_TRY(++parser->depth <= TC_PQ_MAX_DEPTH ? parse_operand(parser, node) : too_deep());
    for (;;) {
        size_t op = 0;
        while (op < TC_COUNT(operators) &&
               !tc_pq_lexer_is(&parser->lexer, operators[op].spelling)) {
            op++;
        }
        if (op == TC_COUNT(operators) || operators[op].precedence < least_precedence) {
            parser->depth--;
            return TC_OK;
        }
        TC_TRY(parse_binary(parser, (tc_pq_operator)op, node));
    }
}

tc_status tc_pq_parse(const char *query, tc_pq_syntax *syntax, tc_pq_node **root)
{
    if (strlen(query) > TC_PQ_MAX_QUERY_BYTES) {
        return TC_FAIL(TC_ERR_LIMIT, "a query has at most %d KiB", TC_PQ_MAX_QUERY_BYTES >> 10);
    }
    tc_pq_parser parser = {{query, query, .arena = &syntax->arena}, .syntax = syntax};
    TC_TRY(tc_pq_lexer_next(&parser.lexer));
    TC_TRY(parse_expression(&parser, 0, root));
    return parser.lexer.token.kind == TC_PQ_END
               ? TC_OK
               : tc_pq_unexpected(&parser, "an operator or the end");
}
