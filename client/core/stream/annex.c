#include "client/core/stream/annex.h"

#include "base/name.h"
#include "crypto/secret/seal.h"

static const char seal_context[] = "timecrypt v1 annex";

const tc_resident tc_deleted_resident = {"", &(const tc_move){.stage = TC_DELETED}};

void tc_annex_write_residents(uint64_t revision, const tc_residents *residents, tc_buf *contents)
{
    tc_buf_u64(contents, revision);
    TC_EACH (resident, residents) {
        tc_move_encode(resident->move != NULL ? resident->move : &(tc_move){0}, contents);
        tc_buf_put(contents, tc_bytes_at(resident->name, strlen(resident->name) + 1));
    }
}

static tc_status read_residents(tc_annex *annex)
{
    tc_cursor in = tc_cursor_over(tc_buf_view(&annex->contents));
    annex->revision = tc_cursor_u64(&in);
    while (in.rest.len > 0) {
        tc_move move = tc_move_decode(&in), *kept = NULL;
        const char *name = (const char *)in.rest.data;
        size_t len = in.failed ? 0 : strnlen(name, in.rest.len);
        tc_cursor_take(&in, len + 1);
        if (!tc_cursor_require(&in, annex->residents.count < TC_MAX_RESIDENTS &&
                                        move.stage != TC_ARRIVING &&
                                        len <= TC_MAX_SHORT_NAME_BYTES &&
                                        (len == 0) == (move.stage == TC_DELETED))) {
            break;
        }
        if (move.stage != TC_SETTLED && move.stage != TC_DELETED) {
            TC_TRY(TC_ARENA_NEW(&annex->moves, kept, 1));
            *kept = move;
        }
        TC_TRY(
            TC_PUSH(&annex->residents, len > 0 ? (tc_resident){name, kept} : tc_deleted_resident));
    }
    return in.failed ? TC_FAIL(TC_ERR_VERIFY, "a table's names are malformed") : TC_OK;
}

tc_status tc_annex_new(tc_stream_kind kind, tc_bytes contents, tc_annex **annex)
{
    TC_TRY(TC_NEW(*annex, 1));
    (*annex)->references = 1;
    tc_buf_put(&(*annex)->contents, contents);
    TC_TRY(tc_buf_status(&(*annex)->contents));
    return kind == TC_KIND_TABLE ? read_residents(*annex) : TC_OK;
}

tc_status tc_annex_seal(tc_annex *annex, const tc_definition *definition, tc_buf *page)
{
    uint32_t generation = tc_definition_generation(definition);
    tc_buf_u8(page, TC_PAGE_ANNEX);
    tc_buf_varint(page, generation);
    TC_TRY(tc_seal_salted(&definition->keyring.generations[generation].label_key,
                          TC_BYTES_OF(seal_context), tc_buf_view(&annex->contents), page));
    annex->hash = tc_envelope_page_hash(tc_buf_view(page));
    return TC_OK;
}

static tc_status check_others_names(const tc_annex *annex)
{
    tc_cursor verdict = {0};
    TC_EACH (resident, &annex->residents) {
        if (resident->name[0] != '\0') {
            TC_TRY(tc_stream_config_require_name(&verdict, tc_bytes_text(resident->name)));
        }
    }
    return verdict.failed ? TC_FAIL(TC_ERR_VERIFY, "a table's names are malformed") : TC_OK;
}

tc_status tc_annex_load(const tc_definition *definition, const tc_hash *hash,
                        const tc_page_lookup *lookup, tc_annex **annex)
{
    tc_bytes page;
    const tc_generation_keys *keys;
    TC_TRY(tc_pages_take(lookup, hash, NULL, &page));
    tc_cursor in = tc_cursor_over(page);
    tc_cursor_require(&in, tc_cursor_u8(&in) == TC_PAGE_ANNEX);
    TC_TRY(tc_keyring_generation(&definition->keyring, tc_cursor_varint(&in, UINT32_MAX), &keys));
    tc_buf contents = {0};
    tc_status status =
        tc_unseal_salted(&keys->label_key, TC_BYTES_OF(seal_context), in.rest, &contents);
    TC_THEN(status, tc_annex_new(definition->config.kind, tc_buf_view(&contents), annex));
    tc_buf_free(&contents);
    TC_TRY(status);
    (*annex)->hash = *hash;
    return definition->access == TC_ACCESS_OWNER ? TC_OK : check_others_names(*annex);
}

tc_annex *tc_annex_retain(const tc_annex *annex)
{
    tc_annex *shared = (tc_annex *)annex;
    if (shared != NULL) {
        shared->references++;
    }
    return shared;
}

void tc_annex_release(tc_annex *annex)
{
    if (annex != NULL && --annex->references == 0) {
        tc_buf_free(&annex->contents);
        TC_VEC_FREE(&annex->residents);
        tc_arena_free(&annex->moves);
        free(annex);
    }
}
