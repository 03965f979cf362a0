#include "client/core/write/draft.h"

#include "client/core/stream/manifest.h"
#include "client/core/stream/relayed.h"
#include "client/core/write/rekey.h"
#include "client/core/write/table_draft.h"

void tc_draft_free(tc_draft *draft)
{
    tc_state_release(draft->next);
    tc_cipher_free(&draft->reader);
    tc_cipher_free(&draft->writer);
    TC_VEC_FREE(&draft->commit.deletes);
    TC_VEC_FREE(&draft->commit.chunk_deletes);
    TC_VEC_FREE(&draft->commit.puts);
    TC_VEC_FREE(&draft->commit.pages);
    TC_VEC_FREE(&draft->commit.pieces);
    tc_arena_free(&draft->arena);
    tc_buf_free(&draft->manifest);
    TC_VEC_FREE(&draft->unsigned_windows);
    TC_VEC_FREE(&draft->leaves);
}

/* The next version shares a series' runs with earlier ones until it changes them. */
static tc_status own_runs(tc_draft *draft, uint32_t series, tc_runs **runs)
{
    tc_run_tree **tree = &draft->next->trees[series];
    if (!(draft->own_trees >> series & 1)) {
        const tc_runs *before = *tree != NULL ? &(*tree)->runs : NULL;
        tc_run_tree_release(*tree);
        TC_TRY(tc_run_tree_new(before, tree));
        draft->own_trees |= UINT64_C(1) << series;
    }
    draft->changed = true;
    *runs = &(*tree)->runs;
    return TC_OK;
}

/* Has the server delete the records that some runs have in some windows. */
static tc_status delete_records(tc_draft *draft, uint32_t series, const tc_runs *runs,
                                tc_range windows)
{
    tc_runs over = tc_runs_over(runs, windows);
    tc_range stored = {0};
    uint32_t columns = 0;
    TC_EACH (run, &over) {
        bool is_pending = tc_run_is_pending(run);
        /* A timed writer leaves the record of a bucket that its time cuts. */
        if (!is_pending || draft->next->definition->had_timed_writers) {
            stored = tc_range_hull(stored, tc_range_clip(run->windows, windows));
            columns = TC_MAX(columns, is_pending ? (uint32_t)tc_state_column_count(draft->next)
                                                 : run->columns);
        }
    }
    for (uint32_t group = 0; group < tc_group_count(columns); group++) {
        TC_TRY(TC_PUSH(&draft->commit.deletes, (tc_span){{series, group}, stored}));
    }
    if (series == TC_BASE_SERIES && columns > 0 && tc_state_is_attested(draft->next)) {
        TC_TRY(TC_PUSH(&draft->commit.deletes, (tc_span){TC_PROOF_TRACK, stored}));
    }
    return TC_OK;
}

/* A writer takes over what relays have added. They could delete nothing, so the buckets that they
 * withdrew still have their records. */
static tc_status adopt_frames(tc_draft *draft, const tc_state *relayed)
{
    for (uint32_t series = 0; series < tc_state_series_count(relayed); series++) {
        tc_runs *runs;
        TC_TRY(own_runs(draft, series, &runs));
        TC_EACH (run, runs) {
            if (tc_run_is_pending(run)) {
                TC_TRY(delete_records(draft, series, tc_state_runs(relayed->written, series),
                                      run->windows));
            }
        }
    }
    return tc_pages_diff(&relayed->relay_pages, NULL, &draft->commit);
}

static tc_status delete_stored_pages(tc_draft *draft, const tc_breakage *breakage)
{
    TC_EACH (hash, &breakage->stored_pages) {
        TC_TRY(TC_PUSH(&draft->commit.pages, (tc_page){.hash = *hash}));
    }
    return TC_OK;
}

/* Its rules are in its definition, and a recovery finds the rest again by listing. */
static tc_status empty_catalog(tc_draft *draft, const tc_breakage *breakage)
{
    TC_TRY(delete_stored_pages(draft, breakage));
    return tc_draft_set_annex(draft, (tc_bytes){0});
}

/* Every page is stored afresh, since clients may have cached any of the versions between. */
static tc_status return_to_sound(tc_draft *draft, const tc_breakage *breakage)
{
    const tc_state *sound = breakage->last_sound;
    tc_state *next = draft->next;
    TC_TRY(delete_stored_pages(draft, breakage));

    tc_state_share_contents(next, sound);
    if (sound->columns != NULL) {
        tc_columns_release(next->columns);
        TC_TRY(tc_columns_new(sound->columns, &next->columns));
    }
    for (uint32_t series = 0; series < tc_state_series_count(next); series++) {
        TC_TRY(own_runs(draft, series, &(tc_runs *){NULL}));
    }
    draft->commit.clear_tail = sound->tail.segments == 0;
    if (sound->annex != NULL) {
        TC_TRY(tc_draft_set_annex(draft, tc_buf_view(&sound->annex->contents)));
    }
    TC_EACH (open, &sound->open) {
        TC_TRY(TC_PUSH(&next->open, *open));
    }
    return sound->written != NULL ? adopt_frames(draft, sound) : TC_OK;
}

/* A relay's next version has the same writer's state, and a longer log. */
static tc_status continue_log(tc_draft *draft)
{
    draft->next->written = tc_state_retain(tc_state_written(draft->base));
    TC_EACH (entry, &draft->base->relay_log) {
        TC_TRY(TC_PUSH(&draft->next->relay_log, *entry));
    }
    return TC_OK;
}

tc_status tc_draft_begin(const tc_keys *keys, const tc_state *base, tc_draft *draft)
{
    *draft = (tc_draft){.keys = keys, .base = base, .reader.state = base};
    TC_TRY(tc_state_fork(base, &draft->next));
    draft->writer.state = draft->next;
    draft->commit.expected_version = draft->next->version;
    if (!tc_state_exists(base)) {
        return TC_OK;
    }
    if (tc_state_is_broken(base) && base->breakage->last_sound == NULL) {
        if (base->definition->config.kind == TC_KIND_CATALOG) {
            return empty_catalog(draft, base->breakage);
        }
        tc_error_set("%s", base->breakage->why);
        TC_TRY(tc_state_break(draft->next));
        draft->next->breakage->acknowledged = true;
        return TC_OK;
    }
    if (tc_state_is_broken(base)) {
        return return_to_sound(draft, base->breakage);
    }
    if (base->definition->keyring.is_relay && tc_state_format(base) > 1) {
        return continue_log(draft);
    }
    tc_status status = base->written != NULL ? adopt_frames(draft, base) : TC_OK;
    draft->changed = false; /* that alone is not worth a commit */
    return status;
}

/* A revocation can double the readers' keys, so further grants and views stop at half the limit. */
static bool leaves_no_room_to_revoke(const tc_definition *before, const tc_definition *after)
{
    return before != NULL && after->signed_bytes.len > TC_MAX_SIGNED_BYTES / 2 &&
           (after->config.grants.count > before->config.grants.count ||
            after->config.series.count > before->config.series.count);
}

/* Gives the stream config as it is to be signed. */
static tc_status settle_config(tc_draft *draft, const tc_stream_config *config,
                               tc_stream_config *settled)
{
    tc_state *next = draft->next;
    TC_TRY(tc_stream_config_copy(config, settled));
    settled->tag = config->tag;
    settled->pinned_names = config->pinned_names;
    if (next->columns != NULL) {
        TC_TRY(tc_columns_hash(next->columns, next->definition));
        settled->pinned_names = tc_columns_digest(next->columns, TC_MAX_COLUMNS);
    }
    return tc_rekey_apply(draft->keys, next->definition, &draft->arena, settled);
}

tc_status tc_draft_define(tc_draft *draft, const char *name, const tc_stream_config *config)
{
    tc_state *next = draft->next;
    tc_definition *definition = NULL;
    tc_key_use use = {
        .tail = {tc_state_open_windows(next), .generation = next->tail.first_generation}};
    TC_EACH (open, &next->open) {
        use.tail.generation = open == next->open.items
                                  ? open->first_generation
                                  : TC_MIN(use.tail.generation, open->first_generation);
    }
    for (uint32_t series = 0; series < TC_MAX_SERIES && next->trees[series] != NULL; series++) {
        use.runs[series] = tc_state_runs(next, series);
    }
    tc_stream_config settled = {0};
    tc_status status = config != NULL ? settle_config(draft, config, &settled) : TC_OK;
    TC_THEN(status, tc_definition_make(draft->keys, name, next->version + 1, next->definition,
                                       config != NULL ? &settled : NULL, &use, &definition));
    tc_stream_config_free(&settled);
    TC_TRY(status);
    if (leaves_no_room_to_revoke(next->definition, definition)) {
        tc_definition_release(definition);
        return TC_FAIL(TC_ERR_LIMIT, "the grants' keys would take more than %d bytes",
                       TC_MAX_SIGNED_BYTES / 2);
    }
    tc_definition_release(next->definition);
    next->definition = definition;
    draft->commit.definition = tc_buf_view(&definition->signed_bytes);
    draft->changed = true;
    if (config == NULL) {
        tc_state_clear_contents(next);
        free(next->breakage);
        next->breakage = NULL;
        /* The server drops all of a deleted stream by itself. */
        draft->commit.deletes.count = draft->commit.pages.count = draft->commit.pieces.count = 0;
    } else if (config->kind != TC_KIND_STREAM && next->annex == NULL) {
        static const uint8_t no_revision[8];
        TC_TRY(tc_draft_set_annex(
            draft,
            tc_bytes_at(no_revision, config->kind == TC_KIND_TABLE ? sizeof no_revision : 0)));
    }
    for (uint32_t series = 0; series < TC_MAX_SERIES; series++) {
        tc_runs *runs;
        if (series >= tc_state_series_count(next)) {
            tc_run_tree_release(next->trees[series]);
            next->trees[series] = NULL;
        } else if (next->trees[series] == NULL) {
            TC_TRY(own_runs(draft, series, &runs));
        }
    }
    return TC_OK;
}

tc_status tc_draft_set_annex(tc_draft *draft, tc_bytes contents)
{
    tc_annex *annex = NULL;
    tc_status status = tc_annex_new(draft->next->definition->config.kind, contents, &annex);
    tc_annex_release(draft->next->annex);
    draft->next->annex = annex;
    draft->changed = true;
    return status;
}

tc_status tc_draft_put_proofs(tc_draft *draft, unsigned format, const int64_t *windows,
                              const tc_hash *leaves, size_t count, uint64_t chosen,
                              tc_bytes signature)
{
    static const uint8_t no_mac[TC_MAC_BYTES];
    tc_batch_signature_tree tree;
    tc_batch_signature_grow(leaves, count, &tree);
    tc_buf proof = {0};
    tc_status status = TC_OK;
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        if (chosen >> i & 1) {
            proof.len = 0;
            tc_proof_write(format, &tree, i, signature, &proof);
            tc_record record = {TC_PROOF_TRACK, windows[i], .mac = TC_BYTES_OF(no_mac),
                                .chunk = tc_buf_view(&proof)};
            status = tc_buf_status(&proof);
            TC_THEN(status, tc_arena_keep(&draft->arena, &record.chunk));
            TC_THEN(status, TC_PUSH(&draft->commit.puts, record));
            draft->bytes += proof.len + sizeof record;
            draft->changed = true;
        }
    }
    tc_buf_free(&proof);
    return status;
}

tc_status tc_draft_sign_windows(tc_draft *draft)
{
    size_t count = draft->leaves.count;
    if (count == 0) {
        return TC_OK;
    }
    tc_hash scratch[TC_ATTESTATION_WINDOWS];
    memcpy(scratch, draft->leaves.items, count * sizeof *scratch);
    tc_hash message = tc_attestation_message(scratch, count);
    tc_buf signature = {0};
    tc_status status = tc_proof_signer_sign(draft->proof_signer, draft->keys,
                                            draft->next->definition, &message, &signature);
    TC_THEN(status,
            tc_draft_put_proofs(draft, tc_state_format(draft->next), draft->unsigned_windows.items,
                                draft->leaves.items, count, UINT64_MAX, tc_buf_view(&signature)));
    tc_buf_free(&signature);
    draft->unsigned_windows.count = draft->leaves.count = 0;
    return status;
}

tc_status tc_draft_attest(tc_draft *draft, const tc_run *run, int64_t window, const tc_hash *leaf)
{
    tc_state *next = draft->next;
    TC_TRY(tc_columns_hash(next->columns, next->definition));
    TC_TRY(TC_PUSH(&draft->unsigned_windows, window));
    TC_TRY(TC_PUSH(&draft->leaves,
                   tc_state_format(next) > 1 ? tc_proof_bind_names(next, run, leaf) : *leaf));
    return draft->leaves.count == TC_ATTESTATION_WINDOWS ? tc_draft_sign_windows(draft) : TC_OK;
}

static tc_status attest_put(tc_draft *draft, const tc_run *run, const tc_contents *contents)
{
    tc_hash chunks[TC_MAX_GROUPS];
    for (size_t group = 0; group < tc_group_count(run->columns); group++) {
        TC_ASSERT(contents == NULL || contents->chunks != NULL);
        chunks[group] = contents != NULL ? contents->chunks[group].hash : (tc_hash){0};
    }
    tc_hash leaf = tc_proof_leaf(draft->next->definition, run, run->windows.from, chunks);
    return tc_draft_attest(draft, run, run->windows.from, &leaf);
}

/* A table's records leave out the columns that have no points. Those of a group that no longer has
 * any are deleted. */
static tc_status leave_out_empty_columns(tc_draft *draft, uint32_t series,
                                         const tc_aggregate *aggregates, tc_run *run)
{
    tc_column_set absent = {0};
    for (size_t column = 0; column < run->columns; column++) {
        if (tc_aggregate_is_empty(&aggregates[column])) {
            tc_column_set_add(&absent, column);
        }
    }
    uint8_t masks[2 * TC_MAX_GROUPS];
    run->absent = tc_series_list_columns(&absent, masks);
    TC_TRY(tc_arena_keep(&draft->next->trees[series]->masks, &run->absent));
    const tc_series *stored = tc_state_series(draft->next, series);
    const tc_run *before = tc_runs_at(tc_state_runs(draft->next, series), run->windows.from);
    for (uint32_t group = 0; before != NULL && group < tc_group_count(before->columns); group++) {
        if (tc_run_mask(stored, before, group) != 0 && tc_run_mask(stored, run, group) == 0) {
            TC_TRY(TC_PUSH(&draft->commit.deletes, (tc_span){{series, group}, run->windows}));
        }
    }
    return TC_OK;
}

static tc_status put_records(tc_draft *draft, uint32_t series, tc_salt *salt, int64_t window,
                             const tc_contents *contents)
{
    static const tc_aggregate no_points[TC_GROUP_COLUMNS];
    static const tc_chunk_ref no_chunk;
    const tc_state *next = draft->next;
    tc_run run = {{window, window + 1},
                  (uint32_t)tc_state_column_count(next),
                  tc_definition_generation(next->definition),
                  tc_salt_take(salt, window),
                  .tagged = tc_state_format(next) > 1,
                  .revisions = contents != NULL ? contents->revisions : 0};
    tc_runs *runs;
    TC_TRY(own_runs(draft, series, &runs));
    if (tc_state_is_table(next)) {
        TC_ASSERT(contents != NULL);
        TC_TRY(leave_out_empty_columns(draft, series, contents->aggregates, &run));
    }
    for (size_t group = 0; group < tc_group_count(run.columns); group++) {
        if (tc_run_mask(tc_state_series(next, series), &run, group) == 0) {
            continue;
        }
        const tc_chunk_ref *chunk =
            contents != NULL && contents->chunks != NULL ? &contents->chunks[group] : &no_chunk;
        const tc_aggregate *aggregates =
            contents != NULL ? contents->aggregates + group * TC_GROUP_COLUMNS : no_points;
        tc_record record;
        TC_TRY(tc_cipher_seal_record(&draft->writer,
                                     &(tc_place){{series, (uint32_t)group}, window, &run},
                                     aggregates, chunk, &draft->arena, &record));
        if (contents != NULL && contents->sealed_chunks != NULL) {
            record.chunk = contents->sealed_chunks[group];
        }
        record.keep_chunk = record.chunk.len == 0 && !tc_range_is_empty(chunk->times);
        draft->bytes += record.digest.len + record.summary.len + record.chunk.len + sizeof record;
        TC_TRY(TC_PUSH(&draft->commit.puts, record));
    }
    if (series == TC_BASE_SERIES && tc_state_is_attested(next)) {
        TC_TRY(attest_put(draft, &run, contents));
    }
    return tc_runs_set(runs, &run);
}

tc_status tc_draft_put_sealed(tc_draft *draft, const tc_run *run, const tc_record *record)
{
    tc_runs *runs;
    draft->bytes += record->digest.len + record->summary.len + record->chunk.len + sizeof *record;
    TC_TRY(TC_PUSH(&draft->commit.puts, *record));
    if (draft->next->written != NULL) {
        tc_relay_entry entry = {.windows = run->windows, .columns = (uint8_t)run->columns};
        memcpy(entry.salt, &run->salt, sizeof entry.salt);
        draft->changed = true;
        return tc_relay_log_add(&draft->next->relay_log, &entry);
    }
    TC_TRY(own_runs(draft, TC_BASE_SERIES, &runs));
    return tc_runs_set(runs, run);
}

tc_status tc_draft_mark_tagged(tc_draft *draft, uint32_t series, tc_run run)
{
    tc_runs *runs;
    run.tagged = true;
    TC_TRY(own_runs(draft, series, &runs));
    return tc_runs_set(runs, &run);
}

static tc_status clear_tail_in(tc_draft *draft, uint32_t series, tc_range windows)
{
    if (series != TC_BASE_SERIES) {
        return TC_OK;
    }
    if (tc_state_tail_in(draft->next, windows)) {
        draft->next->tail = (tc_tail){0};
        draft->commit.clear_tail = draft->changed = true;
    }
    return tc_table_draft_drop_open(draft, windows);
}

tc_status tc_draft_put(tc_draft *draft, uint32_t series, tc_salt *salt, int64_t window,
                       const tc_contents *contents)
{
    TC_TRY(clear_tail_in(draft, series, (tc_range){window, window + 1}));
    const tc_run *before = tc_runs_before(tc_state_runs(draft->next, series), window);
    tc_range gap = {before != NULL ? before->windows.to : window, window};
    bool fills = !tc_state_is_table(draft->next) && !tc_range_is_empty(gap) &&
                 gap.to - gap.from <= TC_MAX_FILLED_GAP && TC_SAME(before->salt, salt->value) &&
                 tc_salt_allows(salt, gap.from) &&
                 !(series == TC_BASE_SERIES && tc_state_tail_in(draft->next, gap));
    for (int64_t empty = gap.from; fills && empty < gap.to; empty++) {
        TC_TRY(put_records(draft, series, salt, empty, NULL));
    }
    return put_records(draft, series, salt, window, contents);
}

tc_status tc_draft_check_size(const tc_draft *draft, int64_t window, size_t points)
{
    if (points <= TC_MAX_WINDOW_POINTS) {
        return TC_OK;
    }
    char start[TC_TEXT_BYTES];
    const tc_grid *grid = tc_state_grid(draft->next, TC_BASE_SERIES);
    tc_time_format(grid->zone, tc_grid_start(grid, window), start);
    return TC_FAIL_FOR(
        TC_CAUSE_WINDOW_FULL, TC_ERR_LIMIT,
        "the window at %s would hold more than %zu points; use a stream with shorter windows",
        start, TC_MAX_WINDOW_POINTS);
}

tc_status tc_draft_put_window(tc_draft *draft, tc_salts *salts, int64_t window,
                              tc_window_chunks *sealed)
{
    TC_TRY(tc_draft_check_size(draft, window, sealed->point_count));
    for (size_t group = 0; group < sealed->group_count; group++) {
        TC_TRY(tc_arena_keep(&draft->arena, &sealed->sealed_chunks[group]));
    }
    return tc_draft_put(
        draft, TC_BASE_SERIES, tc_salts_for_points(salts, window), window,
        &(tc_contents){sealed->aggregates, sealed->chunks, .sealed_chunks = sealed->sealed_chunks});
}

tc_status tc_draft_put_points(tc_draft *draft, tc_salts *salts, int64_t window,
                              const tc_columnar *points)
{
    size_t count = tc_columnar_points(points);
    if (count == 0) {
        return tc_draft_remove(draft, TC_BASE_SERIES, (tc_range){window, window + 1});
    }
    TC_TRY(tc_draft_check_size(draft, window, count));
    tc_window_chunks sealed;
    tc_status status =
        tc_window_chunks_make(&draft->writer, points, tc_state_group_count(draft->next), &sealed);
    TC_THEN(status, tc_draft_put_window(draft, salts, window, &sealed));
    tc_window_chunks_free(&sealed);
    return status;
}

tc_status tc_draft_append_tail(tc_draft *draft, int64_t window, const tc_columnar *points)
{
    tc_tail *tail = &draft->next->tail;
    tc_bytes *segment = &draft->commit.segment;
    TC_ASSERT((tail->segments == 0 || tail->window == window) && segment->len == 0);
    size_t count = tail->points + tc_columnar_points(points);
    TC_TRY(tc_draft_check_size(draft, window, count));
    /* A view's readers see this count, so it must not tell short texts apart. */
    count += -tc_state_count_words(draft->next, points) % TC_TEXT_TAIL_WORDS;
    count = TC_MIN(count, TC_MAX_WINDOW_POINTS);
    TC_TRY(tc_cipher_seal_segment(&draft->writer, points, window, segment));
    TC_TRY(tc_arena_keep(&draft->arena, segment));
    *tail = (tc_tail){tail->segments + 1, window, count, tc_cipher_chain(&tail->chain, *segment),
                      tail->segments > 0 ? tail->first_generation
                                         : tc_definition_generation(draft->next->definition)};
    draft->commit.tail_window = window;
    draft->bytes += segment->len;
    draft->changed = true;
    return TC_OK;
}

tc_status tc_draft_remove(tc_draft *draft, uint32_t series, tc_range windows)
{
    TC_TRY(clear_tail_in(draft, series, windows));
    if (tc_runs_over(tc_state_runs(draft->next, series), windows).count == 0) {
        return TC_OK;
    }
    tc_runs *runs;
    TC_TRY(own_runs(draft, series, &runs));
    TC_TRY(delete_records(draft, series, runs, windows));
    return tc_runs_clear(runs, windows);
}

static tc_status withdraw_buckets(tc_draft *draft, uint32_t series, tc_range buckets,
                                  bool by_frames)
{
    buckets.from = TC_MAX(buckets.from, tc_state_series(draft->next, series)->first);
    const tc_run *first = tc_runs_at(tc_state_runs(draft->next, series), buckets.from);
    if (tc_range_is_empty(buckets) ||
        (first != NULL && tc_run_is_pending(first) && first->windows.to >= buckets.to)) {
        return TC_OK;
    }
    tc_runs *runs;
    TC_TRY(own_runs(draft, series, &runs));
    TC_TRY(delete_records(draft, series, runs, buckets));
    return tc_runs_withdraw(runs, &(tc_span){.windows = buckets}, 1, by_frames);
}

static tc_status withdraw_times(tc_draft *draft, tc_range times, bool by_frames)
{
    for (uint32_t series = 1;
         series < tc_state_series_count(draft->next) && !tc_range_is_empty(times); series++) {
        TC_TRY(withdraw_buckets(
            draft, series, tc_grid_touched(tc_state_grid(draft->next, series), times), by_frames));
    }
    return TC_OK;
}

tc_status tc_draft_withdraw_buckets(tc_draft *draft, uint32_t series, tc_range buckets)
{
    return withdraw_buckets(draft, series, buckets, false);
}

tc_status tc_draft_withdraw(tc_draft *draft, tc_range times)
{
    return withdraw_times(draft, times, false);
}

tc_status tc_draft_withdraw_for_frames(tc_draft *draft, tc_range times)
{
    /* What a relay's log withdraws follows from the log. */
    return draft->next->written != NULL
               ? TC_OK
               : withdraw_times(draft, times, tc_state_format(draft->next) > 1);
}
