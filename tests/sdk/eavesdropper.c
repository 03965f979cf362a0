#include "tests/sdk/eavesdropper.h"

#include "client/core/stream/verify.h"
#include "tests/support/collusion.h"

#define MUST(call) TC_ASSERT((call) == TC_OK)

typedef TC_VEC(tc_block) key_list;

static struct {
    const tc_keys *owner, *reader;
    tc_arena arena;
    captured_list items;
    TC_VEC(tc_state *) states;
    TC_VEC(tc_definition *) given;
} eavesdropper;

void eavesdropper_begin(const tc_keys *owner, const tc_keys *reader)
{
    eavesdropper.owner = owner;
    eavesdropper.reader = reader;
}

void eavesdropper_replace_keys(const tc_keys *former, const tc_keys *keys)
{
    eavesdropper.owner = eavesdropper.owner == former ? keys : eavesdropper.owner;
    eavesdropper.reader = eavesdropper.reader == former ? keys : eavesdropper.reader;
}

void eavesdropper_end(void)
{
    TC_EACH (state, &eavesdropper.states) {
        tc_state_release(*state);
    }
    TC_EACH (definition, &eavesdropper.given) {
        tc_definition_release(*definition);
    }
    TC_VEC_FREE(&eavesdropper.states);
    TC_VEC_FREE(&eavesdropper.given);
    TC_VEC_FREE(&eavesdropper.items);
    tc_arena_free(&eavesdropper.arena);
}

void eavesdropper_rewind(uint64_t version)
{
    tc_state *state = eavesdropper.states.items[version - 1];
    TC_ASSERT(state->version == version);
    MUST(TC_PUSH(&eavesdropper.states, tc_state_retain(state)));
}

const captured_list *eavesdropper_all(void)
{
    return &eavesdropper.items;
}

void eavesdropper_each_opened(void (*visit)(const tc_state *state))
{
    TC_EACH (state, &eavesdropper.states) {
        TC_EACH (given, &eavesdropper.given) {
            const tc_definition *definition = (*state)->definition;
            if (TC_SAME((*given)->hash, definition->hash) ||
                (TC_SAME((*given)->stream, definition->stream) && tc_state_is_table(*state))) {
                visit(*state);
            }
        }
    }
}

const tc_keyring *eavesdropper_newest_keys(void)
{
    return &eavesdropper.given.items[eavesdropper.given.count - 1]->keyring;
}

/* The last one that it followed of this stream. */
static const tc_state *state_before(const tc_stream_id *stream)
{
    for (size_t i = eavesdropper.states.count; i-- > 0;) {
        if (TC_SAME(eavesdropper.states.items[i]->definition->stream, *stream)) {
            return eavesdropper.states.items[i];
        }
    }
    return NULL;
}

static const tc_state *follow(const tc_commit *commit)
{
    const tc_state *before = state_before(&commit->stream);
    tc_history history = history_before(before, commit->manifest);
    tc_head head = {commit->expected_version + 1, commit->manifest, commit->definition,
                    .peaks = tc_history_peaks(&history)};
    tc_pages pages = {0};
    TC_EACH (page, &commit->pages) {
        MUST(tc_pages_add(&pages, page->content, &(tc_hash){0}));
    }
    tc_state *state;
    MUST(tc_state_verify(
        eavesdropper.owner,
        &(tc_verify_input){&commit->stream, &head, &pages, before, .anchor = &(tc_anchor){0}},
        &state));
    MUST(TC_PUSH(&eavesdropper.states, state));
    tc_pages_free(&pages);
    return state;
}

static void keep(captured item)
{
    MUST(tc_arena_keep(&eavesdropper.arena, &item.record.digest));
    MUST(tc_arena_keep(&eavesdropper.arena, &item.record.summary));
    MUST(tc_arena_keep(&eavesdropper.arena, &item.record.chunk));
    MUST(tc_arena_keep(&eavesdropper.arena, &item.record.mac));
    MUST(TC_PUSH(&eavesdropper.items, item));
}

const tc_definition *eavesdropper_offer(const tc_stream_id *stream, tc_bytes definition)
{
    tc_definition *opened;
    if (tc_definition_open(eavesdropper.reader, stream, definition, &opened) != TC_OK) {
        return NULL;
    }
    MUST(TC_PUSH(&eavesdropper.given, opened));
    return opened;
}

void eavesdropper_observe(const tc_commit *commit)
{
    if (tc_key_log_is_place(&commit->stream)) {
        return;
    }
    const tc_state *state = follow(commit);
    TC_EACH (record, &commit->puts) {
        keep((captured){state, *record, false});
    }
    if (commit->segment.len > 0) {
        keep((captured){state, {.window = commit->tail_window, .chunk = commit->segment}, true});
    }
    TC_EACH (piece, &commit->pieces) {
        if (piece->block == 0 && piece->content.len > 0) {
            keep((captured){state, {.window = piece->window, .chunk = piece->content}, true});
        }
    }
    if (commit->definition.len > 0) {
        eavesdropper_offer(&commit->stream, commit->definition);
    }
}

const captured *eavesdropper_keep(const tc_state *state, const tc_record *record)
{
    MUST(TC_PUSH(&eavesdropper.states, tc_state_retain(state)));
    keep((captured){state, *record, false});
    return &eavesdropper.items.items[eavesdropper.items.count - 1];
}

static const tc_run *run_of(const captured *item)
{
    return tc_runs_at(tc_state_runs(item->state, item->record.track.series), item->record.window);
}

static bool unseals_with(const captured *item, const tc_keyring *keyring, tc_aggregate *aggregates)
{
    tc_definition definition = {.references = 1,
                                .stream = item->state->definition->stream,
                                .config = item->state->definition->config,
                                .keyring = *keyring};
    tc_state state = {.definition = &definition, .columns = item->state->columns};
    tc_cipher cipher = {.state = &state};
    tc_record record = item->record;
    tc_columnar points = {0};
    if (!tc_state_distrusts_readers(&state)) {
        record.digest = record.mac = (tc_bytes){0};
    }
    tc_status status =
        item->is_segment
            ? tc_cipher_open_segment(&cipher, record.window, record.chunk, &points)
            : tc_cipher_open_record(&cipher, &(tc_place){record.track, record.window, run_of(item)},
                                    &record, false, aggregates, &(tc_chunk_ref){0});
    tc_columnar_free(&points);
    tc_cipher_free(&cipher);
    for (size_t i = 0; i < TC_MAX_SERIES; i++) {
        tc_key_path_free(definition.spare_paths[i]);
    }
    return status == TC_OK;
}

bool eavesdropper_unseals(const captured *item, tc_aggregate aggregates[TC_GROUP_COLUMNS])
{
    const tc_keyring *real = &item->state->definition->keyring;
    uint32_t generation = tc_definition_generation(item->state->definition);
    tc_generation_keys generations[32] = {0};
    TC_ASSERT(real->generation_count <= TC_COUNT(generations));
    TC_EACH (given, &eavesdropper.given) {
        const tc_keyring *held = &(*given)->keyring;
        tc_keyring relabelled = {held->has_secrets, .generations = generations,
                                 .generation_count = real->generation_count, .nodes = held->nodes};
        for (size_t i = 0; i < (held->has_secrets ? held->generation_count : held->granted_count);
             i++) {
            tc_granted_keys span = held->has_secrets ? (tc_granted_keys){0} : held->granted[i];
            span.series = item->record.track.series;
            span.generation = generation;
            generations[generation] = held->generations[held->has_secrets ? i : 0];
            relabelled.granted = &span;
            relabelled.granted_count = 1;
            if (unseals_with(item, &relabelled, aggregates)) {
                return true;
            }
        }
    }
    return false;
}

static void add_derived(tc_tree *tree, int64_t window, key_list *keys)
{
    for (int64_t near = window - 1; near <= window + 1; near++) {
        for (int purpose = TC_KEY_BOUNDARY; purpose <= TC_KEY_CLOSING; purpose++) {
            tc_block key;
            MUST(tc_tree_key(tree, near, (tc_key_purpose)purpose, &key) ? TC_PUSH(keys, key)
                                                                        : TC_OK);
        }
    }
}

/* Every key that could have to do with the border before a window. */
static key_list candidates(uint32_t series, int64_t window)
{
    key_list keys = {0};
    TC_EACH (given, &eavesdropper.given) {
        const tc_keyring *held = &(*given)->keyring;
        tc_series_keys tree;
        for (uint32_t i = 0; held->has_secrets && i < held->generation_count; i++) {
            MUST(tc_keyring_series(held, i, series, &tree));
            add_derived(&tree.tree, window, &keys);
        }
        for (size_t i = 0; i < held->granted_count; i++) {
            MUST(TC_PUSH(&keys, held->granted[i].boundary_key));
            tc_tree_init(&tree.tree, held->nodes + held->granted[i].first_node,
                         held->granted[i].node_count);
            add_derived(&tree.tree, window, &keys);
        }
    }
    return keys;
}

/* The first field is a count, so a small number is a decryption and anything else is noise. */
static bool decrypts(uint32_t series, tc_range windows, const tc_block *salt, uint32_t first_column,
                     tc_field cipher)
{
    static tc_heac_vector mask;
    key_list openings = candidates(series, windows.from), closings = candidates(series, windows.to);
    bool found = false;
    TC_EACH (opening, &openings) {
        TC_EACH (closing, &closings) {
            mask.at[0] = 0;
            tc_heac_add_mask(opening, closing, salt, &(tc_heac_shape){first_column, 1, 1}, &mask);
            found |= tc_field_sub(cipher, mask.at[0]) < 1 << 20;
        }
    }
    TC_VEC_FREE(&openings);
    TC_VEC_FREE(&closings);
    return found;
}

static uint32_t first_column_of(const captured *item)
{
    return (uint32_t)__builtin_ctz(
        tc_series_mask(tc_state_series(item->state, item->record.track.series), TC_MAX_COLUMNS, 0));
}

bool eavesdropper_decrypts(const captured *item)
{
    const tc_record *record = &item->record;
    return decrypts(record->track.series, (tc_range){record->window, record->window + 1},
                    &run_of(item)->salt, first_column_of(item), tc_load_u128(record->digest.data));
}

bool eavesdropper_decrypts_total(uint32_t series, tc_range windows)
{
    const captured *newest = NULL;
    tc_field total = 0;
    for (int64_t window = windows.from; window < windows.to; window++) {
        TC_EACH (item, &eavesdropper.items) {
            newest = !item->is_segment && item->record.track.series == series &&
                             item->record.window == window
                         ? item
                         : newest;
        }
        TC_ASSERT(newest != NULL && newest->record.window == window &&
                  run_of(newest)->windows.from <= windows.from);
        total = tc_field_add(total, tc_load_u128(newest->record.digest.data));
    }
    TC_ASSERT(newest != NULL);
    return decrypts(series, windows, &run_of(newest)->salt, first_column_of(newest), total);
}
