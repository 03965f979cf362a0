#include "client/gateway/influxql/expression.h"

#include "base/number.h"
#include "base/text_cursor.h"

static const struct {
    const char *word;
    tc_ql_operator op;
    int precedence;
} operators[] = {
    {"OR", TC_QL_OR, 1},       {"AND", TC_QL_AND, 2},     {"=", TC_QL_EQUAL, 3},
    {"!=", TC_QL_UNEQUAL, 3},  {"<>", TC_QL_UNEQUAL, 3},  {"=~", TC_QL_MATCH, 3},
    {"!~", TC_QL_MISMATCH, 3}, {"<", TC_QL_LESS, 3},      {"<=", TC_QL_AT_MOST, 3},
    {">", TC_QL_GREATER, 3},   {">=", TC_QL_AT_LEAST, 3}, {"+", TC_QL_ADD, 4},
    {"-", TC_QL_SUBTRACT, 4},  {"|", TC_QL_BIT_OR, 4},    {"^", TC_QL_BIT_XOR, 4},
    {"*", TC_QL_MULTIPLY, 5},  {"/", TC_QL_DIVIDE, 5},    {"%", TC_QL_MODULO, 5},
    {"&", TC_QL_BIT_AND, 5},
};

tc_ql_expr *tc_ql_new_node(tc_ql_parser *parser, tc_ql_kind kind, const char *text)
{
    tc_ql_expr *node = tc_arena_alloc(parser->lexer.arena, 1, sizeof *node);
    if (node == NULL) {
        tc_ql_fail(&parser->lexer, TC_ERR_MEMORY, "out of memory");
        node = &parser->spare;
    }
    *node = (tc_ql_expr){.kind = kind, .text = text};
    return node;
}

static void rise_above(tc_ql_parser *parser, tc_ql_expr *node, const tc_ql_expr *child)
{
    node->height = TC_MAX(node->height, child->height + 1);
    if (node->height > TC_QL_MAX_HEIGHT) {
        tc_ql_fail(&parser->lexer, TC_ERR_LIMIT, "an expression chains at most %d operators",
                   TC_QL_MAX_HEIGHT);
    }
}

static tc_ql_expr *join(tc_ql_parser *parser, tc_ql_operator op, tc_ql_expr *left,
                        tc_ql_expr *right)
{
    tc_ql_expr *node = tc_ql_new_node(parser, TC_QL_BINARY, "");
    node->op = op;
    node->left = left;
    node->right = right;
    rise_above(parser, node, left);
    rise_above(parser, node, right);
    return node;
}

/* Only the words that shape a statement are reserved, which is fewer than in InfluxDB. */
static bool at_identifier(const tc_ql_lexer *lexer)
{
    static const char *const reserved[] = {"SELECT", "FROM",    "WHERE", "GROUP", "ORDER", "BY",
                                           "LIMIT",  "OFFSET",  "AND",   "OR",    "AS",    "INTO",
                                           "SLIMIT", "SOFFSET", "ON",    "WITH"};
    for (size_t i = 0; i < TC_COUNT(reserved); i++) {
        if (tc_ql_at(lexer, reserved[i])) {
            return false;
        }
    }
    return lexer->token == TC_TOKEN_WORD || lexer->token == TC_TOKEN_QUOTED;
}

const char *tc_ql_read_identifier(tc_ql_parser *parser)
{
    if (!at_identifier(&parser->lexer)) {
        tc_ql_unexpected(&parser->lexer, "identifier");
    }
    const char *text = parser->lexer.text;
    tc_ql_advance(&parser->lexer);
    return text;
}

tc_ql_expr *tc_ql_read_name(tc_ql_parser *parser)
{
    return tc_ql_new_node(parser, TC_QL_NAME, tc_ql_read_identifier(parser));
}

tc_ql_expr *tc_ql_read_regex(tc_ql_parser *parser)
{
    if (!tc_ql_at(&parser->lexer, "/")) {
        tc_ql_unexpected(&parser->lexer, "regex");
    } else if (parser->regexes == TC_QL_MAX_REGEXES) {
        tc_ql_fail(&parser->lexer, TC_ERR_LIMIT, "a request has at most %d regexes",
                   TC_QL_MAX_REGEXES);
    }
    tc_ql_expr *node = tc_ql_new_node(parser, TC_QL_REGEX, tc_ql_take_regex(&parser->lexer));
    node->slot = parser->regexes++;
    return node;
}

tc_ql_expr *tc_ql_read_list(tc_ql_parser *parser, tc_ql_expr *(*read)(tc_ql_parser *parser))
{
    tc_ql_expr *first = read(parser);
    for (tc_ql_expr *last = first; tc_ql_accept(&parser->lexer, ","); last = last->next) {
        last->next = read(parser);
    }
    return first;
}

static tc_ql_expr *read_role(tc_ql_lexer *lexer, tc_ql_expr *node)
{
    if (!tc_ql_accept(lexer, "::")) {
        return node;
    }
    node->role = tc_ql_at(lexer, "tag") ? TC_QL_TAG : TC_QL_FIELD;
    if (tc_ql_at(lexer, "integer")) {
        tc_ql_fail(lexer, TC_ERR_INVALID, "the cast ::%s is not supported", lexer->text);
    } else if (!tc_ql_accept(lexer, "tag") && !tc_ql_accept(lexer, "field") &&
               !tc_ql_accept(lexer, "float") && !tc_ql_accept(lexer, "string") &&
               !tc_ql_accept(lexer, "boolean")) {
        tc_ql_unexpected(lexer, "tag, field, float, string, boolean");
    }
    return node;
}

static tc_ql_expr *read_parameter(tc_ql_parser *parser)
{
    const char *name = parser->lexer.text;
    const tc_ql_expr *given = parser->parameters;
    while (given != NULL && strcmp(given->alias, name) != 0) {
        given = given->next;
    }
    if (given == NULL) {
        tc_ql_fail(&parser->lexer, TC_ERR_INVALID, "missing parameter: %.80s", name);
        return &parser->spare;
    }
    tc_ql_advance(&parser->lexer);
    tc_ql_expr *node = tc_ql_new_node(parser, given->kind, given->text);
    node->number = given->number;
    return node;
}

static tc_ql_expr *read_name_or_call(tc_ql_parser *parser)
{
    tc_ql_lexer *lexer = &parser->lexer;
    bool is_distinct = tc_ql_at(lexer, "distinct");
    tc_ql_expr *node = tc_ql_read_name(parser);
    if (tc_ql_accept(lexer, "(")) {
        node->left = tc_ql_at(lexer, ")") ? NULL : tc_ql_read_list(parser, tc_ql_read_expression);
        tc_ql_expect(lexer, ")");
    } else if (is_distinct) {
        node->left = tc_ql_read_name(parser);
    } else {
        return read_role(lexer, node);
    }
    node->kind = TC_QL_CALL;
    for (char *at = (char *)node->text; *at != '\0'; at++) {
        *at = (char)(tc_is_letter(*at) ? *at | 0x20 : *at);
    }
    for (const tc_ql_expr *argument = node->left; argument != NULL && lexer->status == TC_OK;
         argument = argument->next) {
        rise_above(parser, node, argument);
    }
    return node;
}

static tc_ql_expr *negate(tc_ql_parser *parser, tc_ql_expr *node)
{
    if (node->kind != TC_QL_NUMBER && node->kind != TC_QL_DURATION) {
        tc_ql_expr *factor = tc_ql_new_node(parser, TC_QL_NUMBER, "");
        factor->number = tc_value_int(-1);
        return join(parser, TC_QL_MULTIPLY, factor, node);
    }
    node->number = node->number.type == TC_TYPE_INT && node->number.as.i != INT64_MIN
                       ? tc_value_int(-node->number.as.i)
                       : tc_value_double(-tc_value_to_double(node->number));
    return node;
}

static tc_ql_expr *read_literal(tc_ql_parser *parser)
{
    tc_ql_lexer *lexer = &parser->lexer;
    tc_ql_expr *node = tc_ql_new_node(parser, TC_QL_NUMBER, lexer->text);
    node->number = lexer->number;
    if (lexer->token == TC_TOKEN_STRING || lexer->token == TC_TOKEN_DURATION) {
        node->kind = lexer->token == TC_TOKEN_STRING ? TC_QL_STRING : TC_QL_DURATION;
    } else if (tc_ql_at(lexer, "true") || tc_ql_at(lexer, "false")) {
        node->number = tc_value_int(tc_ql_at(lexer, "true"));
    } else if (lexer->token != TC_TOKEN_NUMBER) {
        tc_ql_unexpected(lexer, "identifier, string, number, bool");
    }
    tc_ql_advance(lexer);
    return node;
}

static tc_ql_expr *read_operand(tc_ql_parser *parser)
{
    tc_ql_lexer *lexer = &parser->lexer;
    if (parser->nesting++ > TC_QL_MAX_NESTING) {
        tc_ql_fail(lexer, TC_ERR_LIMIT, "expressions nest at most %d deep", TC_QL_MAX_NESTING);
    }
    tc_ql_expr *node;
    if (tc_ql_accept(lexer, "(")) {
        node = tc_ql_read_expression(parser);
        tc_ql_expect(lexer, ")");
    } else if (tc_ql_accept(lexer, "-")) {
        node = negate(parser, read_operand(parser));
    } else if (tc_ql_accept(lexer, "+")) {
        node = read_operand(parser);
    } else if (tc_ql_accept(lexer, "*")) {
        node = read_role(lexer, tc_ql_new_node(parser, TC_QL_STAR, "*"));
    } else if (tc_ql_accept(lexer, "$")) {
        node = read_parameter(parser);
    } else if (tc_ql_at(lexer, "/")) {
        node = tc_ql_read_regex(parser);
    } else if (at_identifier(lexer) && !tc_ql_at(lexer, "true") && !tc_ql_at(lexer, "false")) {
        node = read_name_or_call(parser);
    } else {
        node = read_literal(parser);
    }
    parser->nesting--;
    return node;
}

static tc_ql_expr *read_above(tc_ql_parser *parser, int precedence)
{
    tc_ql_expr *left = read_operand(parser);
    for (;;) {
        size_t i = 0;
        while (i < TC_COUNT(operators) && !tc_ql_at(&parser->lexer, operators[i].word)) {
            i++;
        }
        if (i == TC_COUNT(operators) || operators[i].precedence <= precedence) {
            return left;
        }
        tc_ql_advance(&parser->lexer);
        tc_ql_operator op = operators[i].op;
        left = join(parser, op, left,
                    op == TC_QL_MATCH || op == TC_QL_MISMATCH
                        ? tc_ql_read_regex(parser)
                        : read_above(parser, operators[i].precedence));
    }
}

tc_ql_expr *tc_ql_read_expression(tc_ql_parser *parser)
{
    return read_above(parser, 0);
}
