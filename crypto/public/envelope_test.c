#include "crypto/public/envelope.h"

#include "tests/support/check.h"

static const uint8_t signature[TC_SIGNATURE_BYTES];

Test(envelope, a_manifest_needs_its_whole_header_and_a_known_format)
{
    tc_manifest_envelope made = {{{1}}, 7, {{2}}, {{3}}, {{4}}, .body = tc_bytes_text("body")},
                         read;
    tc_buf out = {0};
    tc_envelope_write_manifest(&made, &out);
    size_t content_len = out.len;
    cr_assert_eq(content_len, 1 + 16 + 8 + 3 * 32 + 4);
    tc_hash hash = tc_envelope_unsigned_manifest_hash(tc_buf_view(&out));
    /* A shorter body is well formed; the signature is what refuses it. */
    for (size_t len = 0; len <= content_len; len++) {
        out.len = 0;
        tc_envelope_write_manifest(&made, &out);
        out.len = len;
        tc_batch_signature_write(&(tc_batch_signature_tree){.levels = 2}, 3, TC_BYTES_OF(signature),
                                 &out);
        EXPECT_STATUS(len >= content_len - 4 ? TC_OK : TC_ERR_INVALID,
                      tc_envelope_read_manifest(tc_buf_view(&out), &read));
    }
    cr_assert(TC_SAME(tc_envelope_manifest_hash(tc_buf_view(&out)), hash));
    cr_assert(read.version == 7 && TC_SAME(read.stream, made.stream) &&
              TC_SAME(read.definition, made.definition) && TC_SAME(read.history, made.history) &&
              TC_SAME(read.signer, made.signer) && tc_bytes_equal(read.body, made.body));
    out.data[0] = TC_KEYED_ENVELOPE_FORMAT + 1;
    EXPECT_STATUS(TC_ERR_FORMAT, tc_envelope_read_manifest(tc_buf_view(&out), &read));
    tc_buf_free(&out);
}

Test(envelope, a_whole_definition_limits_a_reader_to_its_spans)
{
    tc_buf spans = {0}, members = {0}, out = {0};
    tc_envelope_write_span(2, (tc_range){-5, 10}, &spans);
    tc_member reader = {{{2}}, .spans = tc_buf_view(&spans)}, found;
    tc_envelope_write_member(&reader, &members);
    tc_definition_envelope made = {.owner = {{1}}, .number = 3, .members = tc_buf_view(&members)},
                           read;
    tc_envelope_write_definition(&made, &out);
    tc_buf_put(&out, TC_BYTES_OF(signature));
    for (size_t len = 0; len <= out.len; len++) {
        EXPECT_STATUS(len < out.len ? TC_ERR_INVALID : TC_OK,
                      tc_envelope_read_definition(tc_bytes_at(out.data, len), &read));
    }
    cr_assert(tc_envelope_find_member(&read, &made.owner, &found) && found.writer);
    cr_assert_not(tc_envelope_find_member(&read, &(tc_public_key){{3}}, &found));
    cr_assert(tc_envelope_find_member(&read, &reader.key, &found) && !found.writer);
    tc_cursor in = tc_cursor_over(found.spans);
    tc_span span;
    cr_assert(tc_envelope_next_span(&in, &span));
    cr_expect(span.track.series == 2 && span.windows.from == -5 && span.windows.to == 10);
    cr_expect_not(tc_envelope_next_span(&in, &span));
    tc_buf_free(&spans);
    tc_buf_free(&members);
    tc_buf_free(&out);
}
