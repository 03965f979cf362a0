#include "tests/sdk/small_world.h"

#include "base/zone.h"
#include "client/core/stream/verify.h"

tc_keys world_owner, world_insider;

static tc_arena arena;
static tc_zone *zone;
static tc_pages pages;
static TC_VEC(tc_state *) states;

void world_begin(void)
{
    tc_keys_from_seed(&(tc_secret){{1}}, &world_owner);
    tc_keys_from_seed(&(tc_secret){{2}}, &world_insider);
    OK(tc_zone_load("UTC", &zone));
}

void world_end(void)
{
    TC_EACH (state, &states) {
        tc_state_release(*state);
    }
    TC_VEC_FREE(&states);
    tc_pages_free(&pages);
    tc_zone_free(zone);
    tc_arena_free(&arena);
}

tc_stream_config world_config(unsigned format, tc_grant_kind kind)
{
    tc_stream_config config;
    tc_block *nonce;
    OK(tc_stream_config_init((tc_period){TC_UNIT_NS, HOUR}, (tc_period){0}, zone, 0, &config));
    OK(TC_ARENA_NEW(&arena, nonce, 1));
    tc_random(nonce, sizeof *nonce);
    config.format = format;
    config.name = tc_bytes_text("s");
    config.nonces = TC_BYTES_OF(*nonce);
    OK(TC_PUSH(&config.grants,
               (tc_grant_terms){world_insider.public_key, kind, .times = ALL_TIME}));
    return config;
}

const version *world_keep(const version *parent, tc_state *state, tc_bytes manifest)
{
    version *made;
    OK(TC_ARENA_NEW(&arena, made, 1));
    OK(tc_arena_keep(&arena, &manifest));
    OK(TC_PUSH(&states, state));
    *made = (version){parent, state, manifest, parent != NULL ? parent->history : (leaf_list){0}};
    made->history.leaves[made->history.count++] = tc_state_place(state);
    state->session_holder = 0;
    return made;
}

const version *world_commit(const version *parent, tc_draft *draft)
{
    OK(tc_draft_finish(draft));
    TC_EACH (page, &draft->commit.pages) {
        OK(page->content.len > 0 ? tc_pages_add(&pages, page->content, &(tc_hash){0}) : TC_OK);
    }
    const version *made = world_keep(parent, tc_state_retain(draft->next), draft->commit.manifest);
    tc_draft_free(draft);
    return made;
}

bool descends(const version *later, const version *earlier)
{
    while (later != NULL && later != earlier) {
        later = later->parent;
    }
    return later != NULL;
}

typedef struct {
    tc_history history;
    tc_hash nodes[5][MOST_VERSIONS];
} tree;

static void grow(const leaf_list *leaves, tree *made)
{
    made->history.leaves = 0;
    for (size_t i = 0; i < leaves->count; i++) {
        tc_hash nodes[TC_HISTORY_LEVELS], leaf = tc_history_leaf(&leaves->leaves[i]);
        for (size_t level = tc_history_append(&made->history, &leaf, nodes); level-- > 0;) {
            made->nodes[level][i >> level] = nodes[level];
        }
    }
}

static tc_bytes prove(const leaf_list *list, const tree *in, uint64_t number)
{
    if (number == 0 || number > list->count) {
        return (tc_bytes){0};
    }
    static tc_buf proofs[2];
    static size_t turn;
    tc_buf *proof = &proofs[turn++ % TC_COUNT(proofs)];
    const tc_history_place *last = &list->leaves[number - 1];
    proof->len = 0;
    if (tc_history_has_session(last)) {
        tc_buf_u64(proof, last->version);
        tc_buf_put(proof, TC_BYTES_OF(last->hash));
    }
    for (size_t level = 0; level < tc_history_proof_length(list->count, number - 1); level++) {
        tc_buf_put(proof, TC_BYTES_OF(in->nodes[level][((number - 1) >> level) ^ 1]));
    }
    return tc_buf_view(proof);
}

tc_bytes world_sign(const leaf_list *history, const tc_definition *definition, tc_bytes body)
{
    tree before;
    tc_buf manifest = {0};
    grow(history, &before);
    tc_envelope_write_manifest(
        &(tc_manifest_envelope){
            definition->stream, history->count + 1, definition->hash,
            tc_history_root(&before.history), .signer = world_insider.public_key,
            .session = {{definition->config.format > 1}}, .leaves = history->count},
        &manifest);
    tc_buf_put(&manifest, body);
    sign_manifest(&world_insider, &manifest);
    tc_bytes kept = tc_buf_view(&manifest);
    OK(tc_arena_keep(&arena, &kept));
    tc_buf_free(&manifest);
    return kept;
}

tc_state *world_offer(const tc_anchor *anchor, const leaf_list *history,
                      const tc_definition *definition, tc_bytes manifest)
{
    tree before;

    tc_manifest_envelope outer, inner;
    tc_relay_body relayed;
    grow(history, &before);
    tc_head head = {history->count + 1, manifest, tc_buf_view(&definition->signed_bytes),
                    tc_history_peaks(&before.history),
                    .proof = prove(history, &before, anchor->version)};
    OK(tc_envelope_read_manifest(manifest, &outer));
    if (tc_relay_body_read(outer.body, &relayed) == TC_OK &&
        tc_envelope_read_manifest(relayed.written, &inner) == TC_OK) {
        head.written_proof = prove(history, &before, inner.version);
    }
    tc_state *state;
    tc_status status = tc_state_verify(
        &world_owner, &(tc_verify_input){&definition->stream, &head, &pages, .anchor = anchor},
        &state);
    cr_assert(status == TC_OK || status == TC_ERR_VERIFY, "%s", tc_last_error());
    if (tc_state_is_broken(state)) {
        tc_state_release(state);
        return NULL;
    }
    return state;
}
