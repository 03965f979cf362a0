#include "client/gateway/influxql/lexer.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "base/text_cursor.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    SHOWN_BYTES = 80
};

void tc_ql_fail(tc_ql_lexer *lexer, tc_status status, const char *format, ...)
{
    if (lexer->status != TC_OK) {
        return;
    }
    char cause[TC_ERROR_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    size_t line = 1, character = 1;
    for (tc_bytes before = tc_bytes_at(lexer->query.data, TC_MIN(lexer->start, lexer->query.len));
         before.len > 0;) {
        bool ends_line = tc_text_take_character(&before) == '\n';
        line += ends_line;
        character = ends_line ? 1 : character + 1;
    }
    lexer->status = TC_FAIL(status, "%s at line %zu, char %zu", cause, line, character);
    lexer->token = TC_TOKEN_END;
    lexer->text = "";
}

void tc_ql_unexpected(tc_ql_lexer *lexer, const char *expected)
{
    tc_ql_fail(lexer, TC_ERR_INVALID, "found %.*s, expected %s", SHOWN_BYTES,
               lexer->token == TC_TOKEN_END ? "EOF" : lexer->text, expected);
}

static int peek(const tc_ql_lexer *lexer, size_t ahead)
{
    return lexer->end + ahead < lexer->query.len ? lexer->query.data[lexer->end + ahead] : -1;
}

static bool skip(tc_ql_lexer *lexer, const char *text)
{
    size_t len = strlen(text);
    bool found = len <= lexer->query.len - lexer->end &&
                 memcmp(lexer->query.data + lexer->end, text, len) == 0;
    lexer->end += found ? len : 0;
    return found;
}

static bool is_word_byte(int byte)
{
    return tc_is_letter(byte) || tc_is_digit(byte) || byte == '_';
}

static void skip_blanks(tc_ql_lexer *lexer)
{
    for (;;) {
        lexer->start = lexer->end;
        if (skip(lexer, "--")) {
            while (peek(lexer, 0) >= 0 && !skip(lexer, "\n")) {
                lexer->end++;
            }
        } else if (skip(lexer, "/*")) {
            for (; !skip(lexer, "*/"); lexer->end++) {
                if (peek(lexer, 0) < 0) {
                    tc_ql_fail(lexer, TC_ERR_INVALID, "a comment is not closed");
                    return;
                }
            }
        } else if (!skip(lexer, " ") && !skip(lexer, "\t") && !skip(lexer, "\n") &&
                   !skip(lexer, "\r")) {
            return;
        }
    }
}

static void keep(tc_ql_lexer *lexer, tc_ql_token token, tc_bytes text)
{
    if (lexer->status == TC_OK && tc_arena_keep(lexer->arena, &text) != TC_OK) {
        tc_ql_fail(lexer, TC_ERR_MEMORY, "out of memory");
    }
    if (lexer->status == TC_OK) {
        lexer->token = token;
        lexer->text = (const char *)text.data;
    }
}

static tc_bytes spelling(const tc_ql_lexer *lexer)
{
    return tc_bytes_at(lexer->query.data + lexer->start, lexer->end - lexer->start);
}

/* In a regex only the slash is unescaped. Other escapes are the regex's own. */
static void read_quoted(tc_ql_lexer *lexer, tc_ql_token token, int quote)
{
    tc_buf text = {0};
    for (int byte; lexer->status == TC_OK && (byte = peek(lexer, 0)) != quote; lexer->end++) {
        int next = peek(lexer, 1);
        if (byte <= 0 || byte == '\n') {
            tc_ql_fail(lexer, TC_ERR_INVALID, "the closing %c is missing", quote);
            break;
        }
        if (byte == '\\' && (quote != '/' || next == '/')) {
            if (next != quote && next != 'n' && next != '\\' && next != '"' && next != '\'') {
                tc_ql_fail(lexer, TC_ERR_INVALID, "bad escape in a quoted text");
                break;
            }
            byte = next == 'n' ? '\n' : next;
            lexer->end++;
        }
        tc_buf_u8(&text, (uint8_t)byte);
    }
    if (text.failed) {
        tc_ql_fail(lexer, TC_ERR_MEMORY, "out of memory");
    }
    lexer->end += lexer->status == TC_OK;
    keep(lexer, token, tc_buf_view(&text));
    tc_buf_free(&text);
}

/* 0 if no unit is next. */
static int64_t read_unit(tc_ql_lexer *lexer)
{
    static const struct {
        const char *name;
        int64_t ns;
    } units[] = {{"ns", 1},
                 {"u", 1000},
                 {"µ", 1000},
                 {"ms", TC_NS_PER_MS},
                 {"s", TC_NS_PER_S},
                 {"m", 60 * TC_NS_PER_S},
                 {"h", 3600 * TC_NS_PER_S},
                 {"d", TC_S_PER_DAY * TC_NS_PER_S},
                 {"w", 7 * TC_S_PER_DAY * TC_NS_PER_S}};
    for (size_t i = 0; i < TC_COUNT(units); i++) {
        if (skip(lexer, units[i].name)) {
            return units[i].ns;
        }
    }
    return 0;
}

/* Such as 1h30m. */
static void read_duration(tc_ql_lexer *lexer)
{
    int64_t total_ns = 0, unit_ns = 1;
    bool overflows = false;
    for (lexer->end = lexer->start; unit_ns > 0 && tc_is_digit(peek(lexer, 0));) {
        int64_t count = 0;
        for (; tc_is_digit(peek(lexer, 0)); lexer->end++) {
            overflows |= __builtin_mul_overflow(count, 10, &count) ||
                         __builtin_add_overflow(count, peek(lexer, 0) - '0', &count);
        }
        unit_ns = read_unit(lexer);
        overflows |= __builtin_mul_overflow(count, unit_ns, &count) ||
                     __builtin_add_overflow(total_ns, count, &total_ns);
    }
    if (unit_ns == 0 || is_word_byte(peek(lexer, 0))) {
        tc_ql_fail(lexer, TC_ERR_INVALID,
                   "invalid duration: use whole numbers of ns, u, ms, s, m, h, d or w");
    } else if (overflows) {
        tc_ql_fail(lexer, TC_ERR_INVALID, "a duration overflows 292 years");
    }
    lexer->number = tc_value_int(total_ns);
    keep(lexer, TC_TOKEN_DURATION, spelling(lexer));
}

static void read_number(tc_ql_lexer *lexer)
{
    while (tc_is_digit(peek(lexer, 0)) || peek(lexer, 0) == '.') {
        lexer->end++;
    }
    if (tc_is_letter(peek(lexer, 0)) || skip(lexer, "µ")) {
        read_duration(lexer);
        return;
    }
    if (!tc_number_parse(spelling(lexer), '.', &lexer->number)) {
        tc_ql_fail(lexer, TC_ERR_INVALID, "invalid number");
    }
    keep(lexer, TC_TOKEN_NUMBER, spelling(lexer));
}

static void read_symbol(tc_ql_lexer *lexer)
{
    static const char *const pairs[] = {"!=", "<>", "=~", "!~", "<=", ">=", "::", "|>"};
    for (size_t i = 0; i < TC_COUNT(pairs) && lexer->end == lexer->start; i++) {
        skip(lexer, pairs[i]);
    }
    if (lexer->end == lexer->start) {
        tc_bytes rest = tc_bytes_at(lexer->query.data + lexer->end, lexer->query.len - lexer->end);
        tc_text_take_character(&rest);
        lexer->end = lexer->query.len - rest.len;
    }
    keep(lexer, TC_TOKEN_SYMBOL, spelling(lexer));
}

void tc_ql_advance(tc_ql_lexer *lexer)
{
    lexer->token = TC_TOKEN_END;
    lexer->text = "";
    if (lexer->status == TC_OK) {
        skip_blanks(lexer);
    }
    int byte = peek(lexer, 0);
    if (lexer->status != TC_OK || byte < 0) {
        return;
    }
    if (byte == '"' || byte == '\'') {
        lexer->end++;
        read_quoted(lexer, byte == '"' ? TC_TOKEN_QUOTED : TC_TOKEN_STRING, byte);
    } else if (tc_is_digit(byte) || (byte == '.' && tc_is_digit(peek(lexer, 1)))) {
        read_number(lexer);
    } else if (is_word_byte(byte)) {
        while (is_word_byte(peek(lexer, 0))) {
            lexer->end++;
        }
        keep(lexer, TC_TOKEN_WORD, spelling(lexer));
    } else {
        read_symbol(lexer);
    }
}

const char *tc_ql_take_regex(tc_ql_lexer *lexer)
{
    read_quoted(lexer, TC_TOKEN_STRING, '/');
    const char *text = lexer->text;
    tc_ql_advance(lexer);
    return text;
}

bool tc_ql_at(const tc_ql_lexer *lexer, const char *word)
{
    return (lexer->token == TC_TOKEN_WORD || lexer->token == TC_TOKEN_SYMBOL) &&
           strcasecmp(lexer->text, word) == 0;
}

bool tc_ql_accept(tc_ql_lexer *lexer, const char *word)
{
    bool found = tc_ql_at(lexer, word);
    if (found) {
        tc_ql_advance(lexer);
    }
    return found;
}

void tc_ql_expect(tc_ql_lexer *lexer, const char *word)
{
    if (!tc_ql_accept(lexer, word)) {
        tc_ql_unexpected(lexer, word);
    }
}

void tc_ql_lexer_init(tc_ql_lexer *lexer, tc_bytes query, tc_arena *arena)
{
    *lexer = (tc_ql_lexer){.query = query, .arena = arena};
    tc_ql_advance(lexer);
}
