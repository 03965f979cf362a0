/* listing: prints rows of cells as an aligned table, as CSV or as JSON. */
#ifndef TC_CLIENT_CLI_LISTING_H
#define TC_CLIENT_CLI_LISTING_H

#include "client/cli/command.h"

/* In the order of TC_LISTING_STYLES, from 1. */
typedef enum {
    TC_STYLE_DEFAULT,
    TC_STYLE_ALIGNED,
    TC_STYLE_CSV,
    TC_STYLE_JSON
} tc_listing_style;
#define TC_LISTING_STYLES "table|csv|json"

typedef enum {
    TC_LISTING_NAME, /* text from a user */
    TC_LISTING_WORD, /* text from the program, such as a time */
    TC_LISTING_NUMBER,
    TC_LISTING_NAMES, /* in JSON an array, whose cell has a line for each name */
} tc_listing_kind;

typedef struct {
    const char *title;
    tc_listing_kind kind;
} tc_listing_column;

typedef struct {
    const tc_listing_column *columns;
    size_t column_count, row_count;
    /* A cell's text, which may be in `scratch`. An empty one has no value. */
    const char *(*cell)(const void *context, size_t row, size_t column,
                        char scratch[TC_TEXT_BYTES]);
    const void *context;
} tc_listing;

TC_MUST_CHECK tc_status tc_listing_print(const tc_listing *table, tc_listing_style style);

/* Cells gathered row by row, for a listing of text. Zeroed, it is empty. */
typedef struct {
    tc_arena arena;
    TC_VEC(tc_bytes) cells;
    size_t width;
    tc_status status;
} tc_text_rows;

void tc_text_rows_add(tc_text_rows *rows, const char *cell);

/* Prints them in the style of --format, where an empty table is nothing at all, and frees them. */
TC_MUST_CHECK tc_status tc_text_rows_print(const tc_invocation *call,
                                           const tc_listing_column *columns, size_t column_count,
                                           tc_text_rows *rows);

#endif
