/* syntax: parses PromQL, as Prometheus 3.5 has it, and checks its types. */
#ifndef TC_CLIENT_GATEWAY_PROMQL_SYNTAX_H
#define TC_CLIENT_GATEWAY_PROMQL_SYNTAX_H

#include "base/vec.h"
#include "client/gateway/select/matcher.h"

enum {
    TC_PQ_MAX_QUERY_BYTES = 256 << 10,
    TC_PQ_MAX_DEPTH = 256, /* a chain of operators counts one for each */
    TC_PQ_MAX_SELECTORS = 1024
};

/* The largest time that a query can name, in seconds either way. Sums of a few do not overflow. */
#define TC_PQ_MAX_SECONDS 1e13

/* In a function's signature, these stand for the types of its arguments. */
typedef enum {
    TC_PQ_SCALAR = 's',
    TC_PQ_VECTOR = 'v',
    TC_PQ_MATRIX = 'm',
    TC_PQ_TEXT = 't'
} tc_pq_type;

typedef enum {
    TC_PQ_LITERAL,  /* a number or a string */
    TC_PQ_SELECTOR, /* with a range, of the type matrix */
    TC_PQ_SUBQUERY,
    TC_PQ_CALL,
    TC_PQ_AGGREGATION,
    TC_PQ_NEGATION,
    TC_PQ_BINARY
} tc_pq_node_kind;

/* Arithmetic, then comparisons, then those of sets. */
typedef enum {
    TC_PQ_ADD,
    TC_PQ_SUBTRACT,
    TC_PQ_MULTIPLY,
    TC_PQ_DIVIDE,
    TC_PQ_MODULO,
    TC_PQ_POWER,
    TC_PQ_ATAN2,
    TC_PQ_EQUAL,
    TC_PQ_UNEQUAL,
    TC_PQ_GREATER,
    TC_PQ_LESS,
    TC_PQ_AT_LEAST,
    TC_PQ_AT_MOST,
    TC_PQ_AND,
    TC_PQ_OR,
    TC_PQ_UNLESS
} tc_pq_operator;

static inline bool tc_pq_compares(tc_pq_operator op)
{
    return op >= TC_PQ_EQUAL && op < TC_PQ_AND;
}

typedef struct {
    const char **items;
    size_t count;
} tc_pq_names;

/* The labels of "by" and "on"; or all but those of "without" and "ignoring", and the metric's name.
 */
typedef struct {
    tc_pq_names names;
    bool excludes;
} tc_pq_grouping;

typedef enum {
    TC_PQ_ONE_TO_ONE,
    TC_PQ_MANY_TO_ONE,
    TC_PQ_ONE_TO_MANY
} tc_pq_cardinality;

typedef enum {
    TC_PQ_AT_EACH_STEP,
    TC_PQ_AT_TIME,
    TC_PQ_AT_START,
    TC_PQ_AT_END
} tc_pq_at;

typedef struct tc_pq_node {
    tc_pq_node_kind kind;
    tc_pq_type type;
    bool is_parenthesised;
    unsigned height;
    struct tc_pq_node **operands; /* an aggregation's parameter comes first */
    size_t operand_count;

    double number;
    const char *text; /* a string; a selector's metric, if it names exactly one */

    /* Of a selector or a subquery. */
    tc_matcher *matchers;
    size_t matcher_count, selector_number;
    int64_t range_ms, step_ms, offset_ms, at_ms;
    bool has_offset;
    tc_pq_at at;

    const struct tc_pq_function *function; /* of a call or an aggregation (functions.h) */
    tc_pq_grouping grouping;               /* of an aggregation, or how two vectors match */

    tc_pq_operator op;
    bool returns_bool;
    tc_pq_cardinality cardinality;
    tc_pq_names included;
} tc_pq_node;

/* Zeroed, it is empty. It keeps all that is parsed into it. */
typedef struct {
    tc_arena arena;
    TC_VEC(tc_pq_node *) selectors;
} tc_pq_syntax;

/* TC_ERR_INVALID or TC_ERR_LIMIT. */
TC_MUST_CHECK tc_status tc_pq_parse(const char *query, tc_pq_syntax *syntax, tc_pq_node **root);
void tc_pq_syntax_free(tc_pq_syntax *syntax);

/* Such as "instant vector". */
const char *tc_pq_type_name(tc_pq_type type);

#endif
