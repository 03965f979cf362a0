/* expression: the half of the parser that reads expressions, by precedence climbing.
 *
 * Nothing here returns NULL. After a failure the nodes mean nothing, and must not be walked. */
#ifndef TC_CLIENT_GATEWAY_INFLUXQL_EXPRESSION_H
#define TC_CLIENT_GATEWAY_INFLUXQL_EXPRESSION_H

#include "client/gateway/influxql/lexer.h"
#include "client/gateway/influxql/syntax.h"

typedef struct {
    tc_ql_lexer lexer;
    const tc_ql_expr *parameters;
    int nesting;
    size_t regexes;
    tc_ql_expr spare; /* stands in for a node that there is no memory for */
    size_t subqueries;
} tc_ql_parser;

const char *tc_ql_read_identifier(tc_ql_parser *parser);
tc_ql_expr *tc_ql_read_name(tc_ql_parser *parser);
tc_ql_expr *tc_ql_read_regex(tc_ql_parser *parser);
tc_ql_expr *tc_ql_read_expression(tc_ql_parser *parser);

/* One or more, between commas. */
tc_ql_expr *tc_ql_read_list(tc_ql_parser *parser, tc_ql_expr *(*read)(tc_ql_parser *parser));

tc_ql_expr *tc_ql_new_node(tc_ql_parser *parser, tc_ql_kind kind, const char *text);

#endif
