#include "client/core/stream/checkpoint.h"

#include "base/format.h"
#include "base/text_cursor.h"

#include <sodium.h>

#define PREFIX "tcc1"
#define BASE64 sodium_base64_VARIANT_URLSAFE_NO_PADDING

enum {
    MAX_SIGNED_BYTES = 378
};

_Static_assert(sizeof PREFIX - 1 + sodium_base64_ENCODED_LEN(MAX_SIGNED_BYTES, BASE64) <=
                   TC_CHECKPOINT_BYTES,
               "the text fits");

static void encode(const tc_checkpoint *c, tc_buf *out)
{
    const tc_anchor *anchor = &c->anchor;
    tc_buf_put(out, TC_BYTES_OF(c->signer));
    tc_buf_put(out, TC_BYTES_OF(c->stream));
    tc_buf_varint(out, anchor->version);
    tc_buf_put(out, TC_BYTES_OF(anchor->manifest));
    tc_buf_put(out, TC_BYTES_OF(anchor->history));
    tc_buf_u8(out, (uint8_t)anchor->format);
    tc_buf_varint(out, anchor->definition_number);
    tc_buf_put(out, TC_BYTES_OF(anchor->definition));
    tc_buf_varint(out, anchor->lineage.len);
    tc_buf_put(out, TC_BYTES_OF(anchor->lineage.first));
    tc_buf_put(out, TC_BYTES_OF(anchor->lineage.hash));
    tc_buf_varint(out, anchor->leaves);
    tc_buf_put(out, TC_BYTES_OF(anchor->session));
    tc_buf_varint(out, anchor->written_version);
    tc_buf_varint(out, anchor->relayed.count);
    if (anchor->relayed.count > 0) {
        tc_buf_svarint(out, anchor->relayed.end);
        tc_buf_put(out, TC_BYTES_OF(anchor->relayed.hash));
    }
}

static bool decode(tc_bytes bytes, tc_checkpoint *c)
{
    tc_anchor *anchor = &c->anchor;
    tc_cursor in = tc_cursor_over(bytes);
    TC_CURSOR_INTO(&in, c->signer);
    TC_CURSOR_INTO(&in, c->stream);
    anchor->version = tc_cursor_varint(&in, INT64_MAX - 1);
    TC_CURSOR_INTO(&in, anchor->manifest);
    TC_CURSOR_INTO(&in, anchor->history);
    anchor->format = tc_cursor_u8(&in);
    anchor->definition_number = tc_cursor_varint(&in, anchor->version);
    TC_CURSOR_INTO(&in, anchor->definition);
    anchor->lineage.len = tc_cursor_varint(&in, TC_MAX_SIGNED_BYTES);
    TC_CURSOR_INTO(&in, anchor->lineage.first);
    TC_CURSOR_INTO(&in, anchor->lineage.hash);
    anchor->leaves = tc_cursor_varint(&in, anchor->version - 1);
    TC_CURSOR_INTO(&in, anchor->session);
    anchor->written_version = tc_cursor_varint(&in, anchor->version);
    anchor->relayed.count = tc_cursor_varint(&in, TC_MAX_RELAY_ENTRIES);
    if (anchor->relayed.count > 0) {
        anchor->relayed.end = tc_cursor_svarint(&in, -TC_MAX_WINDOW, TC_MAX_WINDOW);
        TC_CURSOR_INTO(&in, anchor->relayed.hash);
    }
    tc_cursor_take(&in, TC_SIGNATURE_BYTES);
    return tc_cursor_done(&in) && anchor->version > 0 && anchor->format > 0 &&
           tc_signature_is_valid(&c->signer, TC_LABEL_CHECKPOINT, bytes);
}

/* Mail and chat programs break long lines, so white space may come anywhere after the prefix. */
tc_status tc_checkpoint_parse(const char *text, tc_checkpoint *checkpoint)
{
    static const char space[] = " \t\r\n";
    uint8_t bytes[MAX_SIGNED_BYTES];
    size_t len;
    text += strspn(text, space);
    if (strncmp(text, "tcc", 3) != 0 || !tc_is_digit(text[3])) {
        return TC_FAIL(TC_ERR_INVALID, "that is not a checkpoint, which starts with " PREFIX);
    }
    TC_TRY(tc_format_check("the checkpoint", (uint64_t)(text[3] - '0'), 1));
    text += strlen(PREFIX);
    return sodium_base642bin(bytes, sizeof bytes, text, strlen(text), space, &len, NULL, BASE64) ==
                       0 &&
                   decode(tc_bytes_at(bytes, len), checkpoint)
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "the checkpoint is cut short or altered");
}

tc_status tc_checkpoint_sign(const tc_keys *signer, const tc_stream_id *stream,
                             const tc_anchor *anchor, char text[TC_CHECKPOINT_BYTES])
{
    tc_buf bytes = {0};
    encode(&(tc_checkpoint){signer->public_key, *stream, *anchor}, &bytes);
    tc_status status = tc_keys_sign(signer, TC_LABEL_CHECKPOINT, &bytes);
    if (status == TC_OK) {
        TC_ASSERT(bytes.len <= MAX_SIGNED_BYTES);
        memcpy(text, PREFIX, sizeof PREFIX);
        sodium_bin2base64(text + strlen(PREFIX), TC_CHECKPOINT_BYTES - strlen(PREFIX), bytes.data,
                          bytes.len, BASE64);
    }
    tc_buf_free(&bytes);
    return status;
}
