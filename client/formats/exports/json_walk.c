#include "client/formats/exports/json_walk.h"

#include <yajl/yajl_parse.h>

typedef struct {
    tc_json_walk *walk;
    tc_status status;
    size_t silent_bytes; /* since the last event */
} parsing;

static int tell(parsing *p, tc_json_event event, tc_bytes text)
{
    p->silent_bytes = 0;
    p->status = p->walk->visit(p->walk, event, text);
    p->walk->levels[p->walk->depth].count += event != TC_JSON_OPENS;
    return p->status == TC_OK;
}

static int on_null(void *p)
{
    return tell(p, TC_JSON_NULL, tc_bytes_text(""));
}

static int on_boolean(void *p, int value)
{
    return tell(p, TC_JSON_NUMBER, tc_bytes_text(value ? "true" : "false"));
}

static int on_number(void *p, const char *text, size_t len)
{
    return tell(p, TC_JSON_NUMBER, tc_bytes_at(text, len));
}

static int on_string(void *p, const unsigned char *text, size_t len)
{
    return tell(p, TC_JSON_STRING, tc_bytes_at(text, len));
}

static int on_key(void *context, const unsigned char *text, size_t len)
{
    parsing *p = context;
    tc_buf *path = &p->walk->path;
    path->len = p->walk->levels[p->walk->depth].path_len;
    tc_buf_u8(path, '.');
    tc_buf_put(path, tc_bytes_at(text, len));
    p->status =
        path->len <= TC_JSON_WALK_MAX_PATH_BYTES
            ? tc_buf_status(path)
            : TC_FAIL(TC_ERR_INVALID, "the keys that lead to a value take more than %d bytes",
                      TC_JSON_WALK_MAX_PATH_BYTES);
    return p->status == TC_OK;
}

static int open_level(parsing *p, bool is_array)
{
    tc_json_walk *walk = p->walk;
    if (walk->depth == TC_JSON_WALK_MAX_DEPTH) {
        p->status =
            TC_FAIL(TC_ERR_INVALID, "values nest more than %d deep", TC_JSON_WALK_MAX_DEPTH);
        return 0;
    }
    walk->levels[walk->depth + 1] = (tc_json_level){is_array, .path_len = walk->path.len};
    int goes_on = tell(p, TC_JSON_OPENS, tc_bytes_text(""));
    walk->depth++;
    return goes_on;
}

static int on_object(void *p)
{
    return open_level(p, false);
}

static int on_array(void *p)
{
    return open_level(p, true);
}

static int on_close(void *context)
{
    parsing *p = context;
    p->walk->path.len = p->walk->levels[p->walk->depth--].path_len;
    return tell(p, TC_JSON_CLOSES, tc_bytes_text(""));
}

static uint64_t count_lines(tc_bytes text)
{
    uint64_t count = 0;
    for (size_t at = 0; at < text.len; at++) {
        count += text.data[at] == '\n';
    }
    return count;
}

static tc_status refuse(tc_input *input, yajl_handle parser, const parsing *p, uint64_t line,
                        bool is_at_end)
{
    if (p->status != TC_OK) {
        return p->status == TC_ERR_INVALID || p->status == TC_ERR_LIMIT
                   ? TC_BAD_LINE(input, line, "%s", tc_last_error())
                   : p->status;
    }
    char *why = (char *)yajl_get_error(parser, 0, NULL, 0);
    tc_error_set("the JSON is %s: %.*s", is_at_end ? "cut short" : "not valid",
                 why != NULL ? (int)strcspn(why, "\n") : 0, why != NULL ? why : "");
    yajl_free_error(parser, (unsigned char *)why);
    tc_input_locate_error(input, line);
    return TC_ERR_INVALID;
}

static tc_status feed(tc_input *input, yajl_handle parser, parsing *p)
{
    TC_TRY(tc_input_rewind(input));
    for (uint64_t line = 1;;) {
        tc_bytes piece;
        TC_TRY(tc_input_piece(input, &piece));
        if (piece.len == 0) {
            return yajl_complete_parse(parser) == yajl_status_ok
                       ? TC_OK
                       : refuse(input, parser, p, line, true);
        }
        p->silent_bytes += piece.len;
        if (yajl_parse(parser, piece.data, piece.len) != yajl_status_ok) {
            piece.len = TC_MIN(piece.len, yajl_get_bytes_consumed(parser));
            return refuse(input, parser, p, line + count_lines(piece), false);
        }
        if (p->silent_bytes > TC_MAX_LINE_BYTES) {
            return TC_BAD_LINE(input, line, "a value is longer than %zu bytes", TC_MAX_LINE_BYTES);
        }
        line += count_lines(piece);
    }
}

tc_status tc_json_walk_input(tc_input *input, tc_json_walk *walk)
{
    static const yajl_callbacks callbacks = {on_null,   on_boolean, NULL,      NULL,
                                             on_number, on_string,  on_object, on_key,
                                             on_close,  on_array,   on_close};
    parsing p = {.walk = walk};
    yajl_handle parser = yajl_alloc(&callbacks, NULL, &p);
    if (parser == NULL) {
        return TC_NO_MEMORY();
    }
    yajl_config(parser, yajl_allow_multiple_values, 1);
    walk->depth = 0;
    walk->levels[0] = (tc_json_level){.is_array = true};
    tc_status status = feed(input, parser, &p);
    yajl_free(parser);
    tc_buf_free(&walk->path);
    walk->path = (tc_buf){0};
    return status;
}
