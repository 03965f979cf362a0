/* parser: what syntax.c, which has expressions, shares with modifiers.c, which has selectors, lists
 * of labels, ranges and offsets. */
#ifndef TC_CLIENT_GATEWAY_PROMQL_PARSER_H
#define TC_CLIENT_GATEWAY_PROMQL_PARSER_H

#include "client/gateway/promql/lexer.h"
#include "client/gateway/promql/syntax.h"

typedef struct {
    tc_pq_lexer lexer;
    tc_pq_syntax *syntax;
    unsigned depth;
} tc_pq_parser;

/* Fails with the token, and with what was expected in its place. */
tc_status tc_pq_unexpected(const tc_pq_parser *parser, const char *expected);

/* Both move on if the token is this one. */
TC_MUST_CHECK tc_status tc_pq_accept(tc_pq_parser *parser, const char *spelling, bool *accepted);
TC_MUST_CHECK tc_status tc_pq_expect(tc_pq_parser *parser, const char *spelling);

/* Makes room for one more item in an array in the arena, which has `count`. */
TC_MUST_CHECK tc_status tc_pq_grow(tc_pq_parser *parser, void *items, size_t count,
                                   size_t item_bytes);

TC_MUST_CHECK tc_status tc_pq_new_node(tc_pq_parser *parser, tc_pq_node_kind kind, tc_pq_type type,
                                       tc_pq_node **node);
TC_MUST_CHECK tc_status tc_pq_add_operand(tc_pq_parser *parser, tc_pq_node *node,
                                          tc_pq_node *operand);

/* A list in parentheses. */
TC_MUST_CHECK tc_status tc_pq_parse_names(tc_pq_parser *parser, tc_pq_names *names);

/* What follows a metric's name, which is NULL if there is none. */
TC_MUST_CHECK tc_status tc_pq_parse_selector(tc_pq_parser *parser, const char *metric,
                                             tc_pq_node **node);

/* Any ranges, subqueries, offsets and @ that follow. */
TC_MUST_CHECK tc_status tc_pq_parse_modifiers(tc_pq_parser *parser, tc_pq_node **node);

#endif
