#include "base/json.h"

#include "base/number.h"
#include "base/text.h"

#include <stdio.h>
#include <yajl/yajl_gen.h>

static void emit(void *context, const char *text, size_t len)
{
    tc_json *json = context;
    if (json->breaks_line && *text != ',') {
        tc_buf_u8(json->out, '\n');
        json->breaks_line = false;
    }
    tc_buf_put(json->out, tc_bytes_at(text, len));
}

void tc_json_open(tc_buf *out, tc_json *json)
{
    *json = (tc_json){yajl_gen_alloc(NULL), .out = out};
    TC_ASSERT(json->generator != NULL); /* YAJL itself does not check what it allocates */
    yajl_gen_config(json->generator, yajl_gen_print_callback, emit, json);
}

void tc_json_close(tc_json *json)
{
    if (json->generator != NULL) {
        yajl_gen_free(json->generator);
    }
    tc_buf_free(&json->scratch);
    *json = (tc_json){0};
}

static void check(tc_json *json, yajl_gen_status status)
{
    json->out->failed |= status != yajl_gen_status_ok;
}

static void put_string(tc_json *json, const char *text)
{
    json->scratch.len = 0;
    tc_text_put_well_formed(tc_bytes_text(text), &json->scratch);
    text = tc_buf_text(&json->scratch);
    json->out->failed |= json->scratch.failed;
    check(json, yajl_gen_string(json->generator, (const uint8_t *)text, strlen(text)));
}

static void put_key(tc_json *json, const char *key)
{
    if (key != NULL) {
        put_string(json, key);
    }
}

void tc_json_begin_object(tc_json *json, const char *key)
{
    put_key(json, key);
    json->open_arrays <<= 1;
    check(json, yajl_gen_map_open(json->generator));
}

void tc_json_begin_array(tc_json *json, const char *key)
{
    put_key(json, key);
    json->open_arrays = json->open_arrays << 1 | 1;
    check(json, yajl_gen_array_open(json->generator));
}

void tc_json_end(tc_json *json)
{
    check(json, json->open_arrays & 1 ? yajl_gen_array_close(json->generator)
                                      : yajl_gen_map_close(json->generator));
    json->open_arrays >>= 1;
}

void tc_json_break_line(tc_json *json)
{
    json->breaks_line = true;
}

void tc_json_text(tc_json *json, const char *key, const char *text)
{
    put_key(json, key);
    if (text != NULL) {
        put_string(json, text);
    } else {
        check(json, yajl_gen_null(json->generator));
    }
}

void tc_json_flag(tc_json *json, const char *key, bool flag)
{
    put_key(json, key);
    check(json, yajl_gen_bool(json->generator, flag));
}

void tc_json_count(tc_json *json, const char *key, uint64_t count)
{
    put_key(json, key);
    check(json, yajl_gen_integer(json->generator, (long long)count));
}

void tc_json_value(tc_json *json, const char *key, tc_value value)
{
    char text[TC_TEXT_BYTES];
    if (isfinite(tc_value_to_double(value))) {
        tc_json_raw(json, key, tc_bytes_at(text, tc_value_format_plain(value, text)));
    } else {
        tc_json_text(json, key, NULL);
    }
}

void tc_json_raw(tc_json *json, const char *key, tc_bytes value)
{
    put_key(json, key);
    check(json, value.len > 0
                    ? yajl_gen_number(json->generator, (const char *)value.data, value.len)
                    : yajl_gen_invalid_number);
}

tc_status tc_json_print(tc_buf *document)
{
    const char *text = tc_buf_text(document);
    tc_status status = tc_buf_status(document);
    if (status == TC_OK) {
        puts(text);
    }
    tc_buf_free(document);
    return status;
}
