#include "client/cli/listing.h"

#include "client/cli/command.h"
#include "client/formats/csv.h"

size_t tc_text_width(const char *text)
{
    size_t width = 0;
    for (; *text != '\0'; text++) {
        width += (*text & 0xc0) != 0x80;
    }
    return width;
}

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
    size_t padding = widths[column] - tc_text_width(text);
    bool right = table->columns[column].kind == TC_LISTING_NUMBER,
         last = column + 1 == table->column_count;
    tc_buf_printf(out, "%*s%s%*s", (int)((column > 0 ? 2 : 0) + (right ? padding : 0)), "", text,
                  (int)(right || last ? 0 : padding), "");
}

static void put_json(const tc_listing_column *column, const char *text, tc_buf *out)
{
    tc_buf_printf(out, "\"%s\": ", column->title);
    if (text[0] == '\0' || column->kind == TC_LISTING_NUMBER) {
        tc_buf_put(out, tc_bytes_text(text[0] == '\0' ? "null" : text));
        return;
    }
    /* Names have no control characters. */
    tc_buf_u8(out, '"');
    for (; *text != '\0'; text++) {
        tc_buf_put(out, tc_bytes_text(*text == '"' || *text == '\\' ? "\\" : ""));
        tc_buf_u8(out, (uint8_t)*text);
    }
    tc_buf_u8(out, '"');
}

static void put_line(const tc_listing *table, tc_listing_style style, size_t line,
                     const size_t *widths, tc_buf *out)
{
    for (size_t column = 0; column < table->column_count; column++) {
        char scratch[TC_TEXT_BYTES];
        const char *text = text_at(table, line, column, scratch);
        if (style == TC_STYLE_JSON) {
            tc_buf_put(out, tc_bytes_text(column > 0 ? ", " : "  {"));
            put_json(&table->columns[column], text, out);
        } else if (style == TC_STYLE_CSV) {
            tc_buf_put(out, tc_bytes_text(column > 0 ? "," : ""));
            table->columns[column].kind == TC_LISTING_NAME ? tc_csv_put_text(text, out)
                                                           : tc_buf_put(out, tc_bytes_text(text));
        } else {
            put_aligned(table, column, text, widths, out);
        }
    }
    tc_buf_put(out, tc_bytes_text(style != TC_STYLE_JSON    ? "\n"
                                  : line < table->row_count ? "},\n"
                                                            : "}\n"));
}

tc_status tc_listing_print(const tc_listing *table, tc_listing_style style)
{
    size_t *widths;
    TC_TRY(TC_NEW(widths, table->column_count));
    for (size_t line = 0; style <= TC_STYLE_ALIGNED && line <= table->row_count; line++) {
        for (size_t column = 0; column < table->column_count; column++) {
            char scratch[TC_TEXT_BYTES];
            size_t width = tc_text_width(text_at(table, line, column, scratch));
            widths[column] = TC_MAX(widths[column], width);
        }
    }
    bool json = style == TC_STYLE_JSON;
    tc_buf out = {0};
    tc_status status = TC_OK;
    tc_buf_put(&out, tc_bytes_text(json ? "[\n" : ""));
    for (size_t line = json; line <= table->row_count && status == TC_OK; line++) {
        put_line(table, style, line, widths, &out);
        status = tc_cli_emit(&out, false);
    }
    tc_buf_put(&out, tc_bytes_text(json ? "]\n" : ""));
    TC_THEN(status, tc_cli_emit(&out, true));
    tc_buf_free(&out);
    free(widths);
    return status;
}
