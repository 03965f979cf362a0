/* syntax: InfluxQL statements as trees, and the parser that makes them. It does no I/O. */
#ifndef TC_CLIENT_GATEWAY_INFLUXQL_SYNTAX_H
#define TC_CLIENT_GATEWAY_INFLUXQL_SYNTAX_H

#include "base/arena.h"

/* Of one request. The height bounds every recursion over a tree. */
enum {
    TC_QL_MAX_QUERY_BYTES = 256 << 10,
    TC_QL_MAX_STATEMENTS = 100,
    TC_QL_MAX_NESTING = 32,
    TC_QL_MAX_SUBQUERIES = 100,
    TC_QL_MAX_HEIGHT = 1024,
    TC_QL_MAX_REGEXES = 128
};

typedef enum {
    TC_QL_NAME,
    TC_QL_STRING,
    TC_QL_NUMBER, /* true and false are 1 and 0, as they are stored */
    TC_QL_DURATION,
    TC_QL_REGEX,
    TC_QL_STAR,
    TC_QL_CALL,
    TC_QL_BINARY,
    TC_QL_SUBQUERY
} tc_ql_kind;

typedef enum {
    TC_QL_OR,
    TC_QL_AND,
    /* The comparisons. */
    TC_QL_EQUAL,
    TC_QL_UNEQUAL,
    TC_QL_MATCH,
    TC_QL_MISMATCH,
    TC_QL_LESS,
    TC_QL_AT_MOST,
    TC_QL_GREATER,
    TC_QL_AT_LEAST,
    /* Arithmetic. */
    TC_QL_ADD,
    TC_QL_SUBTRACT,
    TC_QL_MULTIPLY,
    TC_QL_DIVIDE,
    TC_QL_MODULO,
    TC_QL_BIT_AND,
    TC_QL_BIT_OR,
    TC_QL_BIT_XOR
} tc_ql_operator;

typedef enum {
    TC_QL_ANY,
    TC_QL_TAG,
    TC_QL_FIELD
} tc_ql_role;

typedef struct tc_ql_expr tc_ql_expr;

struct tc_ql_expr {
    tc_ql_kind kind;
    const char *text; /* never NULL; a call's is in lower case */
    tc_value number;  /* for a duration, its nanoseconds */
    tc_ql_role role;  /* of a name or a star */
    tc_ql_operator op;
    tc_ql_expr *left, *right; /* a call's arguments are the list at `left` */
    tc_ql_expr *next;         /* in a list */
    int height;

    const char *alias;                 /* of a selected expression */
    const char *database, *policy;     /* of a source */
    struct tc_ql_statement *statement; /* of a subquery */

    /* A regex's number in the request. Planning gives a field or a call its place here. */
    size_t slot;
};

typedef enum {
    TC_QL_SELECT,
    TC_QL_CREATE_DATABASE,
    TC_QL_SHOW_DATABASES,
    TC_QL_SHOW_POLICIES,
    TC_QL_SHOW_MEASUREMENTS,
    TC_QL_SHOW_FIELD_KEYS,
    TC_QL_SHOW_TAG_KEYS,
    TC_QL_SHOW_TAG_VALUES,
    TC_QL_SHOW_SERIES
} tc_ql_verb;

typedef enum {
    TC_QL_FILL_NULL,
    TC_QL_FILL_NONE,
    TC_QL_FILL_PREVIOUS,
    TC_QL_FILL_LINEAR,
    TC_QL_FILL_NUMBER
} tc_ql_fill;

/* What a statement lacks is zero. */
typedef struct tc_ql_statement {
    tc_ql_verb verb;
    const char *database;
    tc_ql_expr *fields, *sources, *dimensions, *keys; /* lists */
    bool excludes_keys;
    tc_ql_expr *condition;
    tc_ql_fill fill;
    tc_value fill_number;
    bool has_order, descending;
    uint64_t limit, offset, series_limit, series_offset;
    const char *zone;
    struct tc_ql_statement *next;
} tc_ql_statement;

/* Gives a list, which lives in the arena and may be empty. `parameters` is a list of strings and
 * numbers, each with its name as its alias. */
TC_MUST_CHECK tc_status tc_ql_parse(tc_bytes query, const tc_ql_expr *parameters, tc_arena *arena,
                                    tc_ql_statement **statements);

static inline bool tc_ql_is_call(const tc_ql_expr *expr, const char *name)
{
    return expr->kind == TC_QL_CALL && strcmp(expr->text, name) == 0;
}

#endif
