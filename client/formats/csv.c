#include "client/formats/csv.h"

void tc_csv_free(tc_csv *csv)
{
    TC_VEC_FREE(&csv->cells);
    tc_buf_free(&csv->unquoted);
}

static inline bool is_padding(uint8_t c, char separator)
{
    return (c == ' ' || c == '\t') && c != (uint8_t)separator;
}

static inline tc_bytes trimmed(const uint8_t *from, const uint8_t *to, char separator)
{
    while (from < to && is_padding(*from, separator)) {
        from++;
    }
    while (to > from && is_padding(to[-1], separator)) {
        to--;
    }
    return tc_bytes_at(from, (size_t)(to - from));
}

/* The first `wanted`, or `end`. Cells are too short for a call of memchr to pay. */
static inline const uint8_t *find_byte(const uint8_t *at, const uint8_t *end, uint8_t wanted)
{
    const uint64_t ones = UINT64_MAX / 255;
    for (; end - at >= 8; at += 8) {
        uint64_t word = tc_load_u64(at) ^ ones * wanted, zeros = (word - ones) & ~word & ones << 7;
        if (zeros != 0) {
            return at + __builtin_ctzll(zeros) / 8;
        }
    }
    while (at < end && *at != wanted) {
        at++;
    }
    return at;
}

/* Copies a quoted cell, from after its opening quote. NULL if the line ends inside it. */
static const uint8_t *unquote(const uint8_t *at, const uint8_t *end, tc_buf *out)
{
    for (; at < end; at++) {
        if (*at == '"' && (++at == end || *at != '"')) {
            return at;
        }
        out->data[out->len++] = *at;
    }
    return NULL;
}

static tc_status split(tc_csv *csv, tc_bytes line, bool *open_quote)
{
    const uint8_t *end = line.data + line.len;
    csv->cells.count = 0;
    bool has_room = false;
    for (const uint8_t *at = line.data;; at++) {
        while (at < end && is_padding(*at, csv->separator)) {
            at++;
        }
        const uint8_t *start = at;
        tc_bytes quoted = {0};
        if (at < end && *at == '"' && csv->separator != TC_TRANSCRIPT_SEPARATOR) {
            if (!has_room) {
                csv->unquoted.len = 0;
                tc_buf_extend(&csv->unquoted, line.len);
                TC_TRY(tc_buf_status(&csv->unquoted));
                csv->unquoted.len = 0;
                has_room = true;
            }
            const uint8_t *first = csv->unquoted.data + csv->unquoted.len;
            start = at = unquote(at + 1, end, &csv->unquoted);
            if (at == NULL) {
                *open_quote = true;
                return TC_OK;
            }
            quoted = trimmed(first, csv->unquoted.data + csv->unquoted.len, 0);
        }
        at = find_byte(at, end, (uint8_t)csv->separator);
        tc_bytes plain = trimmed(start, at, csv->separator);
        if (quoted.data != NULL && plain.len > 0) {
            return TC_BAD_LINE(csv->input, csv->line, "'%.*s' follows a closing quote",
                               TC_QUOTE(plain));
        }
        if (csv->cells.count == TC_MAX_ROW_CELLS) {
            return TC_BAD_LINE(csv->input, csv->line, "a row has more than %zu cells",
                               TC_MAX_ROW_CELLS);
        }
        TC_TRY(TC_PUSH(&csv->cells, quoted.data != NULL ? quoted : plain));
        if (at == end) {
            return TC_OK;
        }
    }
}

static tc_status restore_line_breaks(tc_csv *csv, tc_bytes *line)
{
    if (csv->separator != TC_TRANSCRIPT_SEPARATOR ||
        memchr(line->data, TC_TRANSCRIPT_LINE_BREAK, line->len) == NULL) {
        return TC_OK;
    }
    csv->unquoted.len = 0;
    for (size_t at = 0; at < line->len; at++) {
        tc_buf_u8(&csv->unquoted,
                  line->data[at] == TC_TRANSCRIPT_LINE_BREAK ? '\n' : line->data[at]);
    }
    *line = tc_buf_view(&csv->unquoted);
    return tc_buf_status(&csv->unquoted);
}

static bool is_blank(const tc_csv *csv)
{
    TC_EACH (cell, &csv->cells) {
        if (cell->len > 0) {
            return false;
        }
    }
    return true;
}

/* A record is split again for each line that it gains, so their number is limited. */
enum {
    MAX_RECORD_LINES = 1000
};

tc_status tc_csv_next(tc_csv *csv)
{
    do {
        tc_bytes line;
        TC_TRY(tc_input_line(csv->input, &line));
        csv->line = csv->input->line;
        csv->cells.count = 0;
        if (line.data == NULL) {
            return TC_OK;
        }
        TC_TRY(restore_line_breaks(csv, &line));
        for (;;) {
            bool open_quote = false;
            TC_TRY(split(csv, line, &open_quote));
            if (!open_quote) {
                break;
            }
            TC_TRY(tc_input_extend_line(csv->input, &line));
            if (line.data == NULL || csv->input->line - csv->line >= MAX_RECORD_LINES) {
                return TC_BAD_LINE(csv->input, csv->line, "a quote is not closed within %d lines",
                                   MAX_RECORD_LINES);
            }
        }
    } while (is_blank(csv));
    return TC_OK;
}

/* Apostrophes in front do not count, so that adding one can always be undone. */
static bool looks_like_formula(tc_bytes text)
{
    size_t at = 0;
    while (at < text.len && (text.data[at] == '\'' || text.data[at] == ' ')) {
        at++;
    }
    return at < text.len && text.data[at] != '\0' && strchr("=+-@", text.data[at]) != NULL;
}

void tc_csv_put_text(const char *text, tc_buf *out)
{
    bool quoted = strpbrk(text, ",;\"\t\r\n") != NULL;
    tc_buf_put(out, tc_bytes_text(quoted ? "\"" : ""));
    tc_buf_put(out, tc_bytes_text(looks_like_formula(tc_bytes_text(text)) ? "'" : ""));
    for (; *text != '\0'; text++) {
        tc_buf_put(out, *text == '"' ? tc_bytes_text("\"\"") : tc_bytes_at(text, 1));
    }
    tc_buf_put(out, tc_bytes_text(quoted ? "\"" : ""));
}

tc_bytes tc_csv_plain_name(tc_bytes cell)
{
    return looks_like_formula(cell) && cell.data[0] == '\''
               ? tc_bytes_at(cell.data + 1, cell.len - 1)
               : cell;
}
