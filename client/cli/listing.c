#include "client/cli/listing.h"

#include "base/json.h"
#include "base/text.h"
#include "client/formats/csv.h"

enum {
    WIDEST_COLUMN = 80
};

/* Line 0 has the titles. */
static const char *text_at(const tc_listing *table, size_t line, size_t column,
                           char scratch[TC_TEXT_BYTES])
{
    return line == 0 ? table->columns[column].title
                     : table->cell(table->context, line - 1, column, scratch);
}

static void put_aligned(const tc_listing *table, size_t column, const char *text,
                        const size_t *widths, tc_buf *out)
{
    size_t padding = widths[column] - TC_MIN(tc_text_width(tc_bytes_text(text)), widths[column]);
    bool right = table->columns[column].kind == TC_LISTING_NUMBER,
         last = column + 1 == table->column_count;
    tc_buf_printf(out, "%*s%s%*s", (int)((column > 0 ? 2 : 0) + (right ? padding : 0)), "", text,
                  (int)(right || last ? 0 : padding), "");
}

static void put_json_lines(const char *key, const char *text, tc_json *json)
{
    tc_buf line = {0};
    tc_json_begin_array(json, key);
    while (*text != '\0') {
        line.len = 0;
        tc_buf_put(&line, tc_bytes_at(text, strcspn(text, "\n")));
        text += strcspn(text, "\n");
        tc_json_text(json, NULL, tc_buf_text(&line));
        text += *text != '\0';
    }
    tc_json_end(json);
    json->out->failed |= line.failed;
    tc_buf_free(&line);
}

static void put_json_cell(const tc_listing_column *column, const char *text, tc_json *json)
{
    if (column->kind == TC_LISTING_NAMES) {
        put_json_lines(column->title, text, json);
    } else if (column->kind == TC_LISTING_NUMBER && text[0] != '\0') {
        tc_json_raw(json, column->title, tc_bytes_text(text));
    } else {
        tc_json_text(json, column->title, text[0] != '\0' ? text : NULL);
    }
}

/* An array with an object on each line. */
static tc_status print_json(const tc_listing *table)
{
    tc_buf out = {0};
    tc_json json;
    tc_status status = TC_OK;
    tc_json_open(&out, &json);
    tc_json_begin_array(&json, NULL);
    for (size_t row = 0; row < table->row_count && status == TC_OK; row++) {
        tc_json_break_line(&json);
        tc_json_begin_object(&json, NULL);
        for (size_t column = 0; column < table->column_count; column++) {
            char scratch[TC_TEXT_BYTES];
            put_json_cell(&table->columns[column], text_at(table, row + 1, column, scratch), &json);
        }
        tc_json_end(&json);
        status = tc_cli_emit(&out, false);
    }
    tc_json_break_line(&json);
    tc_json_end(&json);
    tc_json_close(&json);
    tc_buf_u8(&out, '\n');
    TC_THEN(status, tc_cli_emit(&out, true));
    tc_buf_free(&out);
    return status;
}

static void put_line(const tc_listing *table, tc_listing_style style, size_t line,
                     const size_t *widths, tc_buf *out)
{
    for (size_t column = 0; column < table->column_count; column++) {
        char scratch[TC_TEXT_BYTES];
        const char *text = text_at(table, line, column, scratch);
        tc_listing_kind kind = table->columns[column].kind;
        if (style != TC_STYLE_CSV) {
            put_aligned(table, column, text, widths, out);
            continue;
        }
        tc_buf_put(out, tc_bytes_text(column > 0 ? "," : ""));
        if (kind == TC_LISTING_NAME || kind == TC_LISTING_NAMES) {
            tc_csv_put_text(text, out);
        } else {
            tc_buf_put(out, tc_bytes_text(text));
        }
    }
    tc_buf_u8(out, '\n');
}

tc_status tc_listing_print(const tc_listing *table, tc_listing_style style)
{
    if (style == TC_STYLE_JSON) {
        return print_json(table);
    }
    size_t *widths;
    TC_TRY(TC_NEW(widths, table->column_count));
    for (size_t line = 0; style <= TC_STYLE_ALIGNED && line <= table->row_count; line++) {
        for (size_t column = 0; column < table->column_count; column++) {
            char scratch[TC_TEXT_BYTES];
            size_t width = tc_text_width(tc_bytes_text(text_at(table, line, column, scratch)));
            /* A very long name sticks out, instead of pushing every row apart. */
            widths[column] = TC_MAX(widths[column], width <= WIDEST_COLUMN ? width : 0);
        }
    }

    tc_buf out = {0};
    tc_status status = TC_OK;

    for (size_t line = 0; line <= table->row_count && status == TC_OK; line++) {
        put_line(table, style, line, widths, &out);
        status = tc_cli_emit(&out, false);
    }

    TC_THEN(status, tc_cli_emit(&out, true));
    tc_buf_free(&out);
    free(widths);
    return status;
}

void tc_text_rows_add(tc_text_rows *rows, const char *cell)
{
    tc_bytes text = tc_bytes_text(cell);
    TC_THEN(rows->status, tc_arena_keep(&rows->arena, &text));
    TC_THEN(rows->status, TC_PUSH(&rows->cells, text));
}

static const char *gathered_cell(const void *context, size_t row, size_t column,
                                 char scratch[TC_TEXT_BYTES])
{
    (void)scratch;
    const tc_text_rows *rows = context;
    return (const char *)rows->cells.items[row * rows->width + column].data;
}

tc_status tc_text_rows_print(const tc_invocation *call, const tc_listing_column *columns,
                             size_t column_count, tc_text_rows *rows)
{
    unsigned style = 0;
    tc_status status = rows->status;
    rows->width = column_count;
    tc_listing listing = {columns, column_count, rows->cells.count / column_count, gathered_cell,
                          rows};
    TC_THEN(status, tc_cli_choice(call, "format", &style));
    if (status == TC_OK && (listing.row_count > 0 || style > TC_STYLE_ALIGNED)) {
        status = tc_listing_print(&listing, (tc_listing_style)style);
    }
    tc_arena_free(&rows->arena);
    TC_VEC_FREE(&rows->cells);
    return status;
}
