#include "client/sdk/inference/model_store.h"

#include "base/hex.h"
#include "client/core/inference/network.h"
#include "client/sdk/session/directory.h"

#include <stdio.h>

#define STEM TC_RESERVED_PREFIX "-model,name="
#define LABEL "timecrypt v1 model"

enum {
    MAX_NAME_BYTES = 64,
    WORD_BYTES = 8,
    WORD_NS = 16, /* so that a window of 1 ms holds half a megabyte */
    WORDS_AT_A_TIME = 1024
};

typedef struct {
    char text[24 + 2 * sizeof(tc_hash)];
} column_name;

static column_name column_for(tc_bytes bytes)
{
    column_name name;
    tc_hash hash = TC_HASH(LABEL, bytes);
    int len = snprintf(name.text, sizeof name.text, "%zu:", bytes.len);
    tc_hex_format(TC_BYTES_OF(hash), name.text + len);
    return name;
}

/* What the stream says that it holds; 0 if it has no column yet. */
static uint64_t stated_length(tc_stream *stream)
{
    return tc_stream_column_count(stream) > 0 ? strtoull(tc_stream_column_name(stream, 0), NULL, 10)
                                              : 0;
}

tc_status tc_model_store_check_name(const char *name)
{
    size_t len = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._@-");
    return len > 0 && len <= MAX_NAME_BYTES && name[len] == '\0'
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID,
                         "a model's name has 1 to %d letters, digits or any of ._@-",
                         MAX_NAME_BYTES);
}

static tc_status stream_name(const char *name, tc_buf *text)
{
    const char *own = tc_name_after_owner(name);
    TC_TRY(tc_model_store_check_name(own));
    tc_buf_printf(text, "%.*s" STEM "%s", (int)(own - name), name, own);
    tc_buf_text(text);
    return tc_buf_status(text);
}

tc_status tc_client_open_model_stream(tc_client *client, const char *name, tc_stream **stream)
{
    tc_buf text = {0};
    *stream = NULL;
    tc_status status = stream_name(name, &text);
    TC_THEN(status, tc_stream_open(client, tc_buf_text(&text), stream));
    tc_buf_free(&text);
    return status == TC_ERR_NOT_FOUND ? TC_FAIL(status, "no such model: %s", name) : status;
}

tc_status tc_client_each_model(tc_client *client, tc_model_visitor *visit, void *context)
{
    tc_stream_list *list;
    TC_TRY(tc_stream_list_open_available(client, "*" STEM "*", &list));
    tc_buf name = {0};
    for (size_t i = 0; i < tc_stream_list_count(list) && !name.failed; i++) {
        tc_stream *stream = tc_stream_list_get(list, i);
        const char *whole = tc_stream_name(stream), *own = tc_name_after_owner(whole);
        if (tc_bytes_start_with(tc_bytes_text(own), STEM)) {
            name.len = 0;
            tc_buf_printf(&name, "%.*s%s", (int)(own - whole), whole, own + strlen(STEM));
            visit(context, tc_buf_text(&name), stated_length(stream), stream);
        }
    }
    tc_status status = tc_buf_status(&name);
    tc_buf_free(&name);
    tc_stream_list_close(list);
    return status;
}

/* ---- Reading ---- */

static tc_status scan_words(tc_scan *scan, size_t wanted, tc_buf *bytes)
{
    int64_t times_ns[WORDS_AT_A_TIME];
    tc_scalar words[WORDS_AT_A_TIME];
    uint8_t types[WORDS_AT_A_TIME];
    for (size_t count = 1; count > 0 && bytes->len < wanted;) {
        TC_TRY(tc_scan_next_many(scan, WORDS_AT_A_TIME, times_ns, &(tc_scalar *){words},
                                 &(uint8_t *){types}, &count));
        for (size_t i = 0; i < count; i++) {
            tc_buf_u64(bytes, (uint64_t)words[i].i);
        }
        TC_TRY(tc_buf_status(bytes));
    }
    return TC_OK;
}

static tc_status read_model(tc_stream *stream, const char *name, tc_buf *bytes)
{
    uint64_t len = stated_length(stream);
    if (len > TC_NETWORK_MAX_BYTES) {
        return TC_FAIL(TC_ERR_LIMIT, "a model is stored in at most %d MiB",
                       TC_NETWORK_MAX_BYTES >> 20);
    }
    const char *column = len > 0 ? tc_stream_column_name(stream, 0) : "";
    if (len > 0) {
        tc_scan *scan;
        TC_TRY(tc_scan_open(stream, &column, 1, TC_TIME_MIN, TC_TIME_MAX, &scan));
        tc_status status = scan_words(scan, len, bytes);
        tc_scan_close(scan);
        TC_TRY(status);
    }
    if (len == 0 || bytes->len < len) {
        return TC_FAIL(TC_ERR_INCOMPLETE,
                       "only part of the model %s is stored; its owner can add it again", name);
    }
    bytes->len = len;
    return strcmp(column_for(tc_buf_view(bytes)).text, column) == 0
               ? TC_OK
               : TC_FAIL(TC_ERR_VERIFY,
                         "verification failed: the model %s is not what its owner signed", name);
}

tc_status tc_model_store_get(tc_client *client, const char *name, tc_buf *bytes)
{
    tc_stream *stream;
    TC_TRY(tc_client_open_model_stream(client, name, &stream));
    tc_status status = read_model(stream, name, bytes);
    tc_stream_close(stream);
    return status;
}

/* ---- Writing ---- */

static tc_status write_words(tc_stream *stream, const char *name, tc_bytes bytes)
{
    tc_writer *writer;
    tc_column *column;
    TC_TRY(tc_writer_new(stream->client, &writer));
    tc_writer_set_bulk(writer, true);
    tc_status status = tc_writer_column(writer, stream, name, &column);
    for (size_t at = 0; at < bytes.len && status == TC_OK; at += WORD_BYTES) {
        uint8_t word[WORD_BYTES] = {0};
        memcpy(word, bytes.data + at, TC_MIN(bytes.len - at, sizeof word));
        status = tc_column_append_int(column, (int64_t)(at / WORD_BYTES * WORD_NS),
                                      (int64_t)tc_load_u64(word));
    }
    TC_THEN(status, tc_writer_finish(writer, 0));
    tc_writer_free(writer);
    return status;
}

static tc_status check_is_free(tc_stream *stream, const char *name, const char *column)
{
    return tc_stream_column_count(stream) == 0 ||
                   strcmp(tc_stream_column_name(stream, 0), column) == 0
               ? TC_OK
               : TC_FAIL(TC_ERR_EXISTS, "another model is named %s; remove that first", name);
}

/* Keeps the last error, unless this fails too. */
static void discard(tc_stream *stream)
{
    char message[TC_ERROR_BYTES];
    snprintf(message, sizeof message, "%s", tc_last_error());
    if (tc_stream_delete(stream) == TC_OK) {
        tc_error_set("%s", message);
    }
}

/* Of two that are added under one name at once, the first to commit has it. */
tc_status tc_model_store_put(tc_client *client, const char *name, tc_bytes bytes)
{
    column_name column = column_for(bytes);
    tc_buf text = {0};
    tc_stream_options *options = NULL;
    tc_stream *stream = NULL;
    tc_status status = stream_name(name, &text);
    TC_THEN(status, tc_stream_options_new(&options));
    TC_THEN(status, tc_stream_options_set_window(options, "1ms"));
    TC_THEN(status, tc_stream_options_set_format(options, TC_STREAM_FORMAT_2));
    TC_THEN(status, tc_stream_create_reserved(client, tc_buf_text(&text), options, &stream));
    TC_THEN(status, check_is_free(stream, name, column.text));
    if (status == TC_OK) {
        bool is_new = tc_stream_column_count(stream) == 0;
        status = write_words(stream, column.text, bytes);
        if (status == TC_ERR_LIMIT && is_new) {
            discard(stream);
        }
    }
    TC_THEN(status, check_is_free(stream, name, column.text));
    tc_stream_close(stream);
    tc_stream_options_free(options);
    tc_buf_free(&text);
    return status;
}
