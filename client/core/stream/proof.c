#include "client/core/stream/proof.h"

#include "base/format.h"
#include "client/core/stream/timed_writer.h"
#include "crypto/public/lms.h"

tc_status tc_proof_begin_signature(const tc_keys *signer, const tc_stream_id *stream,
                                   tc_bytes hss_key, tc_buf *out)
{
    tc_buf_u8(out, hss_key.len > 0 ? TC_ATTESTATION_LMS : TC_ATTESTATION_ED25519);
    tc_buf_put(out, TC_BYTES_OF(signer->public_key));
    if (hss_key.len == 0) {
        return tc_buf_status(out);
    }
    tc_buf_blob(out, hss_key);
    tc_hash certified = TC_HASH(TC_LABEL_ATTESTATION_KEY, TC_BYTES_OF(*stream), hss_key);
    return tc_keys_sign_hash(signer, &certified, out);
}

static bool is_valid(const tc_stream_id *stream, const tc_hash *message, tc_bytes signature,
                     tc_signatory *signatory)
{
    tc_cursor in = tc_cursor_over(signature);
    signatory->scheme = (tc_attestation)tc_cursor_varint(&in, TC_ATTESTATION_LMS);
    TC_CURSOR_INTO(&in, signatory->key);
    if (signatory->scheme != TC_ATTESTATION_LMS) {
        return signatory->scheme == TC_ATTESTATION_ED25519 &&
               tc_signature_covers(&signatory->key, message, in.rest);
    }
    tc_bytes hss_key = tc_cursor_blob(&in), certificate = tc_cursor_take(&in, TC_SIGNATURE_BYTES);
    if (in.failed) {
        return false;
    }
    tc_hash certified = TC_HASH(TC_LABEL_ATTESTATION_KEY, TC_BYTES_OF(*stream), hss_key);
    return tc_signature_covers(&signatory->key, &certified, certificate) &&
           tc_hss_verify(hss_key, TC_BYTES_OF(*message), in.rest);
}

tc_status tc_proof_check_signature(const tc_definition *definition, uint32_t generation,
                                   const tc_hash *message, tc_bytes signature,
                                   tc_signatory *signatory)
{
    if (!is_valid(&definition->stream, message, signature, signatory)) {
        return TC_FAIL(TC_ERR_VERIFY, "the points are not those that were signed");
    }
    const tc_key_log *log = &definition->envelope.owner_log;
    for (uint32_t number = tc_definition_key_of(definition, generation); number <= log->key_number;
         number++) {
        if (TC_SAME(signatory->key, *tc_key_log_key(log, number))) {
            signatory->key = log->id;
            return TC_OK;
        }
    }
    return tc_stream_config_could_write(&definition->config, &signatory->key, generation)
               ? TC_OK
               : TC_FAIL(TC_ERR_VERIFY, "the signer had no write grant for these keys");
}

tc_hash tc_proof_bind_names(const tc_state *state, const tc_run *run, const tc_hash *leaf)
{
    tc_names_digest names = tc_columns_digest(state->columns, run->columns);
    return TC_HASH("timecrypt v1 attested names", TC_BYTES_OF(*leaf), TC_BYTES_OF(names.hash));
}

void tc_proof_write(unsigned format, const tc_batch_signature_tree *tree, size_t index,
                    tc_bytes signature, tc_buf *out)
{
    tc_buf_u8(out, (uint8_t)format);
    tc_buf_u8(out, (uint8_t)index);
    tc_buf_u8(out, (uint8_t)tree->levels);
    tc_batch_signature_write_path(tree, index, out);
    tc_buf_put(out, signature);
}

tc_status tc_proof_check(tc_proof_checker *checker, const tc_state *state, const tc_run *run,
                         const tc_hash *leaf, tc_bytes proof)
{
    tc_cursor in = tc_cursor_over(proof);
    uint32_t generation = run->generation, format = tc_cursor_u8(&in);
    TC_TRY(tc_format_check("a proof", format, TC_PROOF_FORMAT));
    size_t index = tc_cursor_u8(&in), levels = tc_cursor_varint(&in, TC_BATCH_SIGNATURE_LEVELS);
    tc_bytes path = tc_cursor_take(&in, levels * sizeof(tc_hash));
    if (!tc_cursor_require(&in, format > 0 && index >> levels == 0 && in.rest.len > 0)) {
        return TC_FAIL(TC_ERR_VERIFY, "the proof is malformed");
    }
    tc_hash start = format > 1 ? tc_proof_bind_names(state, run, leaf) : *leaf;
    tc_hash root = tc_batch_signature_climb(&start, index, path),
            message = tc_attestation_message(&root, 1);
    if (TC_SAME(message, checker->message) && generation == checker->generation &&
        tc_bytes_equal(in.rest, tc_buf_view(&checker->signature))) {
        return TC_OK;
    }
    checker->signature.len = 0;
    TC_TRY(tc_proof_check_signature(state->definition, generation, &message, in.rest,
                                    &checker->signatory));
    checker->message = message;
    checker->generation = generation;
    tc_buf_put(&checker->signature, in.rest);
    return tc_buf_status(&checker->signature);
}

tc_status tc_proof_check_reach(const tc_proof_checker *checker, const tc_state *state,
                               int64_t window)
{
    const tc_stream_config *config = &state->definition->config;
    bool reaches = TC_SAME(checker->signatory.key, state->definition->envelope.owner);
    TC_EACH (grant, &config->grants) {
        reaches |= grant->kind == TC_GRANT_WRITE &&
                   TC_SAME(grant->reader, checker->signatory.key) &&
                   window >= tc_timed_first_window(config, TC_BASE_SERIES, grant->times.from) &&
                   (!grant->is_device || grant->own_generation == 0 ||
                    grant->own_generation == checker->generation);
    }
    return reaches ? TC_OK
                   : TC_FAIL(TC_ERR_VERIFY, "the signer had no write grant for this window");
}

void tc_proof_checker_free(tc_proof_checker *checker)
{
    tc_buf_free(&checker->signature);
}
