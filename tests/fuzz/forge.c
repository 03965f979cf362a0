#include "tests/fuzz/forge.h"

#include "client/core/stream/verify.h"
#include "crypto/public/batch_signature.h"
#include "crypto/public/signature.h"
#include "crypto/secret/box.h"
#include "crypto/secret/heac.h"
#include "crypto/secret/seal.h"
#include "tests/fuzz/world.h"

static struct forge {
    bool active, used, awaits_config;
    forgery kind;
    unsigned countdown;
    tc_bytes contents;
    buf_list *seen;
} forge;

void forge_begin(forgery kind, unsigned nth, tc_bytes contents)
{
    forge = (struct forge){true, .kind = kind, .countdown = nth, .contents = contents};
}

void forge_watch(forgery kind, buf_list *seen)
{
    forge = (struct forge){true, .kind = kind, .seen = seen};
}

bool forge_end(void)
{
    forge.active = false;
    return forge.used;
}

static bool is_due(forgery kind, tc_bytes honest)
{
    if (!forge.active || kind != forge.kind || forge.used) {
        return false;
    }
    if (forge.seen != NULL) {
        buf_list_add(forge.seen, honest);
        return false;
    }
    return forge.used = forge.countdown-- == 0;
}

/* The same for what has just been opened onto the end of a buffer, which it then takes off. */
static bool is_due_in(forgery kind, tc_buf *out, size_t start)
{
    bool due = out->len > start && is_due(kind, tc_bytes_at(out->data + start, out->len - start));
    out->len = due ? start : out->len;
    return due;
}

STAND_IN(tc_status, tc_unseal, const tc_block *key, uint64_t number, tc_bytes context,
         tc_bytes sealed, tc_buf *out)
{
    size_t start = out->len;
    TC_TRY(real_tc_unseal(key, number, context, sealed, out));
    if (is_due_in(context.len == 0 ? FORGE_CHUNK : FORGE_SUMMARY, out, start)) {
        tc_buf forged = {0};
        MUST(tc_seal(key, number, context, forge.contents, &forged));
        MUST(real_tc_unseal(key, number, context, tc_buf_view(&forged), out));
        tc_buf_free(&forged);
    }
    return TC_OK;
}

STAND_IN(tc_status, tc_unseal_salted, const tc_block *key, tc_bytes context, tc_bytes sealed,
         tc_buf *out)
{
    size_t start = out->len;
    forgery kind = forge.awaits_config ? FORGE_CONFIG : FORGE_SALTED;
    forge.awaits_config = false;
    TC_TRY(real_tc_unseal_salted(key, context, sealed, out));
    if (is_due_in(kind, out, start)) {
        tc_buf forged = {0};
        MUST(tc_seal_salted(key, context, forge.contents, &forged));
        MUST(real_tc_unseal_salted(key, context, tc_buf_view(&forged), out));
        tc_buf_free(&forged);
    }
    return TC_OK;
}

STAND_IN(tc_status, tc_box_open, const tc_keys *reader, tc_bytes box, tc_buf *out)
{
    size_t start = out->len;
    TC_TRY(real_tc_box_open(reader, box, out));
    if (is_due_in(FORGE_KEYRING, out, start)) {
        tc_buf forged = {0};
        MUST(tc_box_seal(&reader->public_key, forge.contents, &forged));
        MUST(real_tc_box_open(reader, tc_buf_view(&forged), out));
        tc_buf_free(&forged);
    }
    return TC_OK;
}

STAND_IN(bool, tc_heac_decrypt, const tc_heac_shape *shape, const tc_heac_vector *z,
         const tc_heac_vector *mask, tc_bytes digest, tc_heac_vector *plain)
{
    size_t count = tc_heac_elements(shape);
    if (!real_tc_heac_decrypt(shape, z, mask, digest, plain)) {
        return false;
    }
    if (is_due(FORGE_DIGEST, tc_bytes_at(plain->at, count * sizeof *plain->at))) {
        static uint8_t forged[sizeof plain->at];
        tc_cursor in = tc_cursor_over(forge.contents);
        for (size_t i = 0; i < count; i++) {
            TC_CURSOR_INTO(&in, plain->at[i]);
            plain->at[i] %= TC_FIELD_P;
        }
        tc_heac_encrypt(shape, z, mask, plain, forged);
        REQUIRE(real_tc_heac_decrypt(shape, z, mask, tc_bytes_at(forged, digest.len), plain));
    }
    return true;
}

/* A writer could have put any page's hash in the manifest. */
STAND_IN(tc_status, tc_pages_take, const tc_page_lookup *lookup, const tc_hash *hash,
         tc_pages *kept, tc_bytes *content)
{
    TC_TRY(real_tc_pages_take(lookup, hash, kept, content));
    *content = is_due(FORGE_PAGE, *content) ? forge.contents : *content;
    return TC_OK;
}

static void sign_manifest(tc_manifest_envelope *manifest, tc_buf *out)
{
    manifest->signer = keys_of(OWNER)->public_key;
    tc_envelope_write_manifest(manifest, out);
    tc_batch_signature_tree tree;
    tc_hash leaf = tc_envelope_unsigned_manifest_hash(tc_buf_view(out));
    tc_hash root = tc_batch_signature_grow(&leaf, 1, &tree);
    tc_hash message = TC_HASH(TC_LABEL_MANIFEST, TC_BYTES_OF(root));
    tc_buf signature = {0};
    MUST(tc_keys_sign_hash(keys_of(OWNER), &message, &signature));
    tc_batch_signature_write(&tree, 0, tc_buf_view(&signature), out);
    tc_buf_free(&signature);
}

static void forge_head(tc_head *head, tc_buf *definition, tc_buf *signed_manifest)
{
    tc_manifest_envelope manifest;
    MUST(tc_envelope_read_manifest(head->manifest, &manifest));
    if (is_due(FORGE_DEFINITION,
               tc_bytes_at(head->definition.data, head->definition.len - TC_SIGNATURE_BYTES))) {
        tc_buf_put(definition, forge.contents);
        MUST(tc_keys_sign(keys_of(OWNER), TC_LABEL_DEFINITION, definition));
        head->definition = tc_buf_view(definition);
        manifest.definition = tc_envelope_definition_hash(head->definition);
    } else if (is_due(FORGE_MANIFEST, manifest.body)) {
        manifest.body = forge.contents;
    } else {
        return;
    }
    sign_manifest(&manifest, signed_manifest);
    head->manifest = tc_buf_view(signed_manifest);
}

STAND_IN(tc_status, tc_state_verify, const tc_keys *caller, const tc_verify_input *evidence,
         tc_state **state)
{
    tc_verify_input forged = *evidence;
    tc_head head = *evidence->head;
    tc_buf definition = {0}, manifest = {0};
    forged.head = &head;
    forge.awaits_config = head.definition.len > 0;
    if (forge.active && head.definition.len > 0) {
        forge_head(&head, &definition, &manifest);
    } else if (forge.active && head.hash.len > 0) {
        head.hash = TC_BYTES_OF(evidence->cached->hash); /* as if the server had the forgery */
    }
    tc_status status = real_tc_state_verify(caller, &forged, state);
    tc_buf_free(&definition);
    tc_buf_free(&manifest);
    return status;
}
