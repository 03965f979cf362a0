/* lexer: cuts a query into tokens, one at a time.
 *
 * As with a cursor, a failure sticks: from then on every token is the end. So the parser checks
 * once, and the first message is the one that is kept. */
#ifndef TC_CLIENT_GATEWAY_INFLUXQL_LEXER_H
#define TC_CLIENT_GATEWAY_INFLUXQL_LEXER_H

#include "base/arena.h"

typedef enum {
    TC_TOKEN_END,
    TC_TOKEN_WORD,
    TC_TOKEN_QUOTED, /* a name in double quotes */
    TC_TOKEN_STRING,
    TC_TOKEN_NUMBER,
    TC_TOKEN_DURATION,
    TC_TOKEN_SYMBOL
} tc_ql_token;

typedef struct {
    tc_bytes query;
    tc_arena *arena;
    tc_status status;

    tc_ql_token token;
    size_t start, end; /* of the token in the query */
    const char *text;  /* without quotes and escapes, in the arena */
    tc_value number;
} tc_ql_lexer;

/* Stands at the first token. Texts go in the arena. */
void tc_ql_lexer_init(tc_ql_lexer *lexer, tc_bytes query, tc_arena *arena);

void tc_ql_advance(tc_ql_lexer *lexer);

/* Reads the regex that the current token, a slash, opens. Only the parser can tell it from a
 * division. */
const char *tc_ql_take_regex(tc_ql_lexer *lexer);

/* These take a symbol, or a keyword in any case. */
bool tc_ql_at(const tc_ql_lexer *lexer, const char *word);
bool tc_ql_accept(tc_ql_lexer *lexer, const char *word);
void tc_ql_expect(tc_ql_lexer *lexer, const char *word);

/* The message gains the token's place. */
void tc_ql_fail(tc_ql_lexer *lexer, tc_status status, const char *format, ...) TC_PRINTF(3);
void tc_ql_unexpected(tc_ql_lexer *lexer, const char *expected);

#endif
