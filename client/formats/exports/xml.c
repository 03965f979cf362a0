#include "client/formats/exports/xml.h"

#include <expat.h>
#include <malloc.h>
#include <stdlib.h>

/* Expat's allocator takes no context. */
static _Thread_local size_t memory_bytes;

static void *resize(void *block, size_t bytes)
{
    size_t before = malloc_usable_size(block);
    if (bytes > TC_XML_MAX_MEMORY_BYTES || memory_bytes + bytes > TC_XML_MAX_MEMORY_BYTES) {
        return NULL;
    }
    block = realloc(block, TC_MAX(bytes, (size_t)1));
    memory_bytes += block != NULL ? malloc_usable_size(block) - before : 0;
    return block;
}

static void *allocate(size_t bytes)
{
    return resize(NULL, bytes);
}

static void release(void *block)
{
    memory_bytes -= malloc_usable_size(block);
    free(block);
}

typedef struct {
    tc_xml *xml;
    tc_input *input;
    XML_Parser parser;
    tc_status status;
    uint64_t skipped_lines;
    tc_buf text;
} walk;

static const char *local_name(const char *name)
{
    const char *colon = strchr(name, ':');
    return colon != NULL ? colon + 1 : name;
}

const char *tc_xml_attribute(const char **attributes, const char *name)
{
    for (; *attributes != NULL; attributes += 2) {
        if (strcmp(local_name(attributes[0]), name) == 0) {
            return attributes[1];
        }
    }
    return "";
}

static bool goes_on(walk *w)
{
    /* Expat 2.9 prefers a function that earlier releases lack. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    w->xml->line = w->skipped_lines + XML_GetCurrentLineNumber(w->parser);
#pragma GCC diagnostic pop
    return w->status == TC_OK && !w->xml->is_done;
}

static void settle(walk *w, tc_status status)
{
    w->status = status;
    if (status != TC_OK || w->xml->is_done) {
        XML_StopParser(w->parser, XML_FALSE);
    }
}

static void on_start(void *context, const char *name, const char **attributes)
{
    walk *w = context;
    w->text.len = 0;
    if (goes_on(w)) {
        settle(w, ++w->xml->depth > TC_XML_MAX_DEPTH
                      ? TC_FAIL(TC_ERR_INVALID, "elements nest more than %d deep", TC_XML_MAX_DEPTH)
                      : w->xml->start(w->xml, local_name(name), attributes));
    }
}

static void on_end(void *context, const char *name)
{
    walk *w = context;
    if (w->xml->end != NULL && goes_on(w)) {
        const char *text = tc_buf_text(&w->text);
        settle(w, w->text.failed ? TC_NO_MEMORY()
                                 : w->xml->end(w->xml, local_name(name), tc_bytes_text(text)));
    }
    w->text.len = 0;
    w->xml->depth--;
}

static void on_text(void *context, const char *text, int len)
{
    walk *w = context;
    tc_buf_put(&w->text, tc_bytes_at(text, (size_t)len));
    if (w->text.len > TC_XML_MAX_TEXT_BYTES && goes_on(w)) {
        settle(w, TC_FAIL(TC_ERR_INVALID, "a text is longer than %d bytes", TC_XML_MAX_TEXT_BYTES));
    }
}

static void on_document_type(void *context, const char *name, const char *system_id,
                             const char *public_id, int has_subset)
{
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    if (goes_on(context)) {
        settle(context,
               TC_FAIL(TC_ERR_INVALID, "it declares a document type, which is not read, so that no "
                                       "entity is expanded; remove <!DOCTYPE ...>"));
    }
}

static void skip_to_root(walk *w, tc_bytes *piece)
{
    const uint8_t *root = memmem(piece->data, piece->len, w->xml->root, strlen(w->xml->root));
    for (; root != NULL && piece->data < root; piece->data++, piece->len--) {
        w->skipped_lines += *piece->data == '\n';
    }
}

static tc_status feed(walk *w)
{
    tc_bytes piece;
    TC_TRY(tc_input_rewind(w->input));
    TC_TRY(tc_input_piece(w->input, &piece));
    if (w->xml->root != NULL) {
        skip_to_root(w, &piece);
    }
    while (XML_Parse(w->parser, (const char *)piece.data, (int)piece.len, piece.len == 0) ==
           XML_STATUS_OK) {
        if (piece.len == 0) {
            return TC_OK;
        }
        TC_TRY(tc_input_piece(w->input, &piece));
    }
    enum XML_Error error = XML_GetErrorCode(w->parser);
    if (error == XML_ERROR_ABORTED) {
        return w->status == TC_ERR_INVALID || w->status == TC_ERR_LIMIT
                   ? TC_BAD_LINE(w->input, w->xml->line, "%s", tc_last_error())
                   : w->status;
    }
    goes_on(w);
    return error == XML_ERROR_NO_MEMORY
               ? TC_BAD_LINE(w->input, w->xml->line,
                             "a tag, or the distinct names, take more than %d MiB of memory",
                             TC_XML_MAX_MEMORY_BYTES >> 20)
               : TC_BAD_LINE(w->input, w->xml->line, "the XML is %s: %s",
                             piece.len == 0 ? "cut short" : "not well-formed",
                             XML_ErrorString(error));
}

tc_status tc_xml_walk(tc_input *input, tc_xml *xml)
{
    static const XML_Memory_Handling_Suite memory = {allocate, resize, release};
    /* What was converted still declares its former encoding. */
    bool was_converted = input->encoding != NULL && strcmp(input->encoding, "UTF-8") != 0;
    walk w = {xml, input,
              .parser = XML_ParserCreate_MM(was_converted ? "UTF-8" : NULL, &memory, NULL)};
    if (w.parser == NULL) {
        return TC_NO_MEMORY();
    }
    xml->depth = 0;
    xml->is_done = false;
    XML_SetUserData(w.parser, &w);
    XML_SetElementHandler(w.parser, on_start, on_end);
    XML_SetCharacterDataHandler(w.parser, xml->end != NULL ? on_text : NULL);
    XML_SetStartDoctypeDeclHandler(w.parser, on_document_type);
    tc_status status = feed(&w);
    XML_ParserFree(w.parser);
    tc_buf_free(&w.text);
    return status;
}
