#include "client/gateway/promql/lexer.h"

#include <math.h>
#include <utf8proc.h>

#include "base/number.h"
#include "base/text.h"
#include "base/text_cursor.h"

tc_status tc_pq_lexer_locate_error(const tc_pq_lexer *lexer)
{
    size_t line = 1, column = 1;
    for (const char *at = lexer->query; at < (const char *)lexer->token.spelling.data; at++) {
        line += *at == '\n';
        column = *at == '\n' ? 1 : column + 1;
    }
    return TC_FAIL(TC_ERR_INVALID, "%zu:%zu: parse error: %s", line, column, tc_last_error());
}

bool tc_pq_lexer_is(const tc_pq_lexer *lexer, const char *spelling)
{
    return (lexer->token.kind == TC_PQ_WORD || lexer->token.kind == TC_PQ_SYMBOL) &&
           tc_text_is(lexer->token.spelling, spelling);
}

/* ---- Numbers ---- */

bool tc_pq_read_duration(tc_bytes text, int64_t *duration_ms)
{
    static const struct {
        const char *name;
        int64_t ms;
    } units[] = {{"y", INT64_C(365) * 86400000},
                 {"w", INT64_C(7) * 86400000},
                 {"d", 86400000},
                 {"h", 3600000},
                 {"m", 60000},
                 {"s", 1000},
                 {"ms", 1}};
    tc_cursor in = tc_cursor_over(text);
    *duration_ms = 0;
    for (size_t next = 0; in.rest.len > 0 && !in.failed; next++) {
        int64_t count = tc_text_digits(&in, 1, 18), part_ms;
        tc_bytes unit = tc_text_letters(&in);
        while (next < TC_COUNT(units) && !tc_bytes_equal(unit, tc_bytes_text(units[next].name))) {
            next++;
        }
        tc_cursor_require(&in, next < TC_COUNT(units) &&
                                   !__builtin_mul_overflow(count, units[next].ms, &part_ms) &&
                                   !__builtin_add_overflow(*duration_ms, part_ms, duration_ms));
    }
    return text.len > 0 && !in.failed && *duration_ms <= INT64_MAX / 1000000;
}

bool tc_pq_read_float(const char *text, double *value)
{
    tc_bytes word = tc_bytes_text(text + (text[0] == '+' || text[0] == '-'));
    tc_value number;
    if (tc_text_is(word, "inf") || tc_text_is(word, "infinity")) {
        *value = text[0] == '-' ? -INFINITY : INFINITY;
    } else if (tc_text_is(tc_bytes_text(text), "nan")) {
        *value = NAN;
    } else if (tc_number_parse(tc_bytes_text(text), '.', &number)) {
        *value = copysign(tc_value_to_double(number), text[0] == '-' ? -1 : 1);
    } else {
        return false;
    }
    return true;
}

static bool is_name_character(int c)
{
    return tc_is_letter(c) || tc_is_digit(c) || c == '_';
}

/* As in Go, an integer that starts with 0 is octal, and underscores may part digits. */
static bool read_number(const char *text, double *value)
{
    char plain[400], *end;
    size_t len = 0;
    for (const char *at = text; *at != '\0'; at++) {
        bool parts_digits = *at == '_' && at > text && is_name_character(at[-1]) && at[-1] != '_' &&
                            is_name_character(at[1]) && at[1] != '_';
        if (len + 1 == sizeof plain) {
            return false;
        }
        plain[len] = *at;
        len += !parts_digits;
    }
    plain[len] = '\0';
    long long integer = strtoll(plain, &end, 0);
    *value = (double)integer;
    return (*end == '\0' && integer < INT64_MAX) || tc_pq_read_float(plain, value);
}

static tc_status keep_spelling(tc_pq_lexer *lexer, const char *end)
{
    tc_bytes copy = lexer->token.spelling = tc_bytes_at(lexer->rest, (size_t)(end - lexer->rest));
    lexer->rest = end;
    TC_TRY(tc_arena_keep(lexer->arena, &copy));
    lexer->token.text = (const char *)copy.data;
    return TC_OK;
}

static tc_status take_numeral(tc_pq_lexer *lexer)
{
    const char *end = lexer->rest;
    bool is_hexadecimal = end[0] == '0' && (end[1] | 0x20) == 'x';
    while (is_name_character(*end) || *end == '.' ||
           ((*end == '+' || *end == '-') && (end[-1] | 0x20) == 'e' && !is_hexadecimal)) {
        end++;
    }
    int64_t duration_ms;
    lexer->token.kind = TC_PQ_NUMERAL;
    TC_TRY(keep_spelling(lexer, end));
    if (tc_pq_read_duration(lexer->token.spelling, &duration_ms)) {
        lexer->token.number = (double)duration_ms / 1000;
        return TC_OK;
    }
    return read_number(lexer->token.text, &lexer->token.number)
               ? TC_OK
               : TC_PQ_FAIL(lexer, "bad number or duration syntax: \"%.40s\"", lexer->token.text);
}

/* ---- Strings ---- */

static bool take_digits(const char **at, int count, uint32_t base, uint32_t *value)
{
    static const char digits[] = "0123456789abcdef";
    for (*value = 0; count > 0; count--, ++*at) {
        const char *digit =
            **at != '\0' ? memchr(digits, tc_is_letter(**at) ? **at | 0x20 : **at, base) : NULL;
        if (digit == NULL) {
            return false;
        }
        *value = *value * base + (uint32_t)(digit - digits);
    }
    return true;
}

/* After a backslash. They are Go's. */
static bool take_escape(const char **at, char quote, tc_buf *out)
{
    static const char letters[] = "abfnrtv\\", meanings[] = "\a\b\f\n\r\t\v\\";
    char c = **at;
    const char *simple = c != '\0' ? strchr(letters, c) : NULL;
    uint32_t value = (uint8_t)(simple != NULL ? meanings[simple - letters] : quote);
    *at += c != '\0' && !tc_is_digit(c);
    if (c == 'u' || c == 'U') {

        bool is_valid = take_digits(at, c == 'u' ? 4 : 8, 16, &value) &&
                        utf8proc_codepoint_valid((int32_t)value);
        tc_text_put_character((int32_t)value, out);
        return is_valid;
    }
    bool is_valid = simple != NULL || c == quote || (c == 'x' && take_digits(at, 2, 16, &value)) ||
                    (tc_is_digit(c) && take_digits(at, 3, 8, &value) && value < 256);
    tc_buf_u8(out, (uint8_t)value);
    return is_valid;
}

static tc_status take_string(tc_pq_lexer *lexer)
{
    char quote = lexer->rest[0];
    const char *at = lexer->rest + 1;
    tc_buf text = {0};
    bool is_sound = true;
    while (is_sound && *at != quote && *at != '\0' && (*at != '\n' || quote == '`')) {
        if (*at++ == '\\' && quote != '`') {
            is_sound = take_escape(&at, quote, &text);
        } else {
            tc_buf_u8(&text, (uint8_t)at[-1]);
        }
    }
    tc_bytes kept = tc_bytes_at(tc_buf_text(&text), text.len);
    tc_status status = !is_sound      ? TC_PQ_FAIL(lexer, "unknown escape sequence in a string")
                       : *at != quote ? TC_PQ_FAIL(lexer, "unterminated quoted string")
                       : strlen(tc_buf_text(&text)) < text.len
                           ? TC_PQ_FAIL(lexer, "a string cannot have a NUL")
                           : tc_buf_status(&text);
    kept.data = (const uint8_t *)tc_buf_text(&text);
    TC_THEN(status, tc_arena_keep(lexer->arena, &kept));
    tc_buf_free(&text);
    TC_TRY(status);
    lexer->token =
        (tc_pq_token){TC_PQ_QUOTED, tc_bytes_at(lexer->rest, (size_t)(at + 1 - lexer->rest)),
                      .text = (const char *)kept.data};
    lexer->rest = at + 1;
    return TC_OK;
}

/* ---- Tokens ---- */

static tc_status take_symbol(tc_pq_lexer *lexer)
{
    static const char *const pairs[] = {"==", "!=", "<=", ">=", "=~", "!~"};
    size_t len = strchr("+-*/%^<>=(){}[],:@", lexer->rest[0]) != NULL;
    for (size_t i = 0; i < TC_COUNT(pairs); i++) {
        len = strncmp(lexer->rest, pairs[i], 2) == 0 ? 2 : len;
    }
    if (len == 0) {
        tc_bytes rest = tc_bytes_text(lexer->rest);
        return TC_PQ_FAIL(lexer, "unexpected character U+%04X",
                          (unsigned)(tc_text_take_character(&rest) & 0x1fffff));
    }
    lexer->in_brackets = lexer->rest[0] == '[' || (lexer->in_brackets && lexer->rest[0] != ']');
    lexer->token = (tc_pq_token){TC_PQ_SYMBOL, .spelling = tc_bytes_at(lexer->rest, len)};
    lexer->rest += len;
    return TC_OK;
}

tc_status tc_pq_lexer_next(tc_pq_lexer *lexer)
{
    for (lexer->rest += strspn(lexer->rest, " \t\r\n"); *lexer->rest == '#';
         lexer->rest += strspn(lexer->rest, " \t\r\n")) {
        lexer->rest += strcspn(lexer->rest, "\r\n");
    }
    const char *at = lexer->rest;
    lexer->token = (tc_pq_token){TC_PQ_END, .spelling = tc_bytes_at(at, 0)};
    if (*at == '\0') {
        return TC_OK;
    }
    if (tc_is_digit(*at) || (*at == '.' && tc_is_digit(at[1]))) {
        return take_numeral(lexer);
    }
    if (strchr("\"'`", *at) != NULL) {
        return take_string(lexer);
    }
    while (is_name_character(*at) || (*at == ':' && !lexer->in_brackets)) {
        at++;
    }
    lexer->token.kind = TC_PQ_WORD;
    return at > lexer->rest ? keep_spelling(lexer, at) : take_symbol(lexer);
}
