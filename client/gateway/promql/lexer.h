/* lexer: cuts PromQL into tokens, one at a time. */
#ifndef TC_CLIENT_GATEWAY_PROMQL_LEXER_H
#define TC_CLIENT_GATEWAY_PROMQL_LEXER_H

#include "base/arena.h"

typedef enum {
    TC_PQ_END,
    TC_PQ_WORD,    /* a name or a keyword */
    TC_PQ_NUMERAL, /* or a duration, in seconds */
    TC_PQ_QUOTED,
    TC_PQ_SYMBOL
} tc_pq_token_kind;

typedef struct {
    tc_pq_token_kind kind;
    tc_bytes spelling;
    double number;
    const char *text; /* of a word, or of a string without its quotes and escapes */
} tc_pq_token;

typedef struct {
    const char *query, *rest;
    tc_arena *arena;
    bool in_brackets; /* where a colon is no part of a name */
    tc_pq_token token;
} tc_pq_lexer;

/* Moves on to the next token. */
TC_MUST_CHECK tc_status tc_pq_lexer_next(tc_pq_lexer *lexer);

/* Whether the token is this symbol, or this word in any case. */
bool tc_pq_lexer_is(const tc_pq_lexer *lexer, const char *spelling);

/* Puts the token's line and column before the thread's error. Gives TC_ERR_INVALID. */
tc_status tc_pq_lexer_locate_error(const tc_pq_lexer *lexer);

#define TC_PQ_FAIL(lexer, ...)                                                                     \
    (tc_error_set(__VA_ARGS__), tc_pq_lexer_locate_error(lexer), TC_ERR_INVALID)

/* Reads the whole of a text such as 1h30m. */
bool tc_pq_read_duration(tc_bytes text, int64_t *duration_ms);

/* Reads the whole of a text as Go reads a float, so with Inf and NaN. */
bool tc_pq_read_float(const char *text, double *value);

#endif
