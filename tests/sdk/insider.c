#include "tests/sdk/insider.h"

#include "client/core/stream/cipher.h"
#include "client/core/stream/manifest.h"
#include "tests/sdk/eavesdropper.h"

#define ANY(self, list) ((list).items[random_below((self)->seed, (int64_t)(list).count)])
#define LAST(list) ((list).items[(list).count - 1])
/* The newest as often as all the others. */
#define RECENT(self, list) (one_in(self, 2) ? LAST(list) : ANY(self, list))

static bool one_in(insider *self, int64_t odds)
{
    return random_below(self->seed, odds) == 0;
}

void insider_free(insider *self)
{
    TC_EACH (known, &self->definitions) {
        tc_definition_release(known->owners);
    }
    TC_VEC_FREE(&self->definitions);
    TC_VEC_FREE(&self->manifests);
    TC_VEC_FREE(&self->records);
    tc_pages_free(&self->pages);
    tc_arena_free(&self->arena);
}

static void learn_definition(insider *self, tc_bytes bytes)
{
    known_definition known = {.opened = eavesdropper_offer(&self->stream, bytes)};
    OK(tc_definition_open(self->owner, &self->stream, bytes, &known.owners));
    if (known.owners->envelope.deleted) {
        tc_definition_release(known.owners);
    } else {
        OK(TC_PUSH(&self->definitions, known));
    }
}

void insider_observe(insider *self, const tc_commit *commit)
{
    if (!TC_SAME(commit->stream, self->stream)) {
        return;
    }
    if (commit->definition.len > 0) {
        learn_definition(self, commit->definition);
    }
    OK(TC_PUSH(&self->manifests, commit->manifest));
    OK(tc_arena_keep(&self->arena, &LAST(self->manifests)));
    TC_EACH (page, &commit->pages) {
        if (page->content.len > 0) {
            OK(tc_pages_add(&self->pages, page->content, &(tc_hash){0}));
        }
    }
    TC_EACH (put, &commit->puts) {
        tc_record record = {put->track, put->window, put->digest, put->mac,
                            .summary = put->summary};
        OK(tc_arena_keep(&self->arena, &record.digest));
        OK(tc_arena_keep(&self->arena, &record.mac));
        OK(tc_arena_keep(&self->arena, &record.summary));
        OK(TC_PUSH(&self->records, record));
    }
}

/* ---- Records ---- */

sealed_window seal_window(const tc_state *state, tc_run run, int64_t value, tc_arena *arena)
{
    tc_aggregate aggregates[TC_GROUP_COLUMNS] = {{0}};
    int64_t time = tc_grid_start(tc_state_grid(state, TC_BASE_SERIES), run.windows.from);
    for (size_t column = 0; column < 2; column++) {
        tc_points point = {&time, &(int64_t){column == 0 ? value : -value}, &(uint8_t){TC_TYPE_INT},
                           .count = 1};
        tc_aggregate_add(&aggregates[column], &point, TC_USUAL_PARTS);
    }
    sealed_window sealed = {.run = run};
    tc_cipher cipher = {.state = state};
    OK(tc_cipher_seal_record(&cipher, &(tc_place){.window = run.windows.from, .run = &run},
                             aggregates, &(tc_chunk_ref){0}, arena, &sealed.record));
    tc_cipher_free(&cipher);
    return sealed;
}

/* The newest definition that gave the insider keys to a generation of this one. */
static tc_definition *keys_to(insider *self, const tc_definition *definition, uint32_t generation)
{
    size_t len = (generation + 1) * sizeof(tc_block);
    for (size_t i = self->definitions.count; i-- > 0;) {
        const tc_definition *opened = self->definitions.items[i].opened;
        if (opened != NULL && !opened->keyring.is_relay && opened->config.nonces.len >= len &&
            memcmp(opened->config.nonces.data, definition->config.nonces.data, len) == 0) {
            return (tc_definition *)opened;
        }
    }
    return NULL;
}

static void add_to_element(uint8_t *digest, size_t element, tc_field amount)
{
    uint8_t *at = digest + element * TC_FIELD_BYTES;
    tc_field_store(at, tc_field_add(tc_load_u128(at), amount));
}

/* Adds to the sum of "a". With the MAC key, which every reader has, it mends the first tag. A timed
 * writer may be able to mend the second too. */
static void add_to_sum(insider *self, const tc_definition *keys, uint32_t generation,
                       tc_record *record)
{
    static tc_heac_vector z;
    tc_series_keys series;
    tc_field amount = (tc_field)1 << 107;
    OK(tc_arena_keep(&self->arena, &record->digest));
    add_to_element((uint8_t *)record->digest.data, 1, amount);
    if (keys != NULL &&
        tc_keyring_series(&keys->keyring, generation, record->track.series, &series) == TC_OK) {
        tc_heac_multipliers(&series.mac_key, &(tc_heac_shape){0, 1, 7}, &z);
        add_to_element((uint8_t *)record->digest.data, 6, tc_field_mul(z.at[1], amount));
    }
    if (keys != NULL && keys->keyring.is_timed &&
        record->digest.len > (size_t)7 * TC_FIELD_BYTES * 2 &&
        tc_keyring_writers_series(&keys->keyring, generation, record->track.series, &series)) {
        tc_heac_multipliers(&series.mac_key, &(tc_heac_shape){0, 1, 7}, &z);
        add_to_element((uint8_t *)record->digest.data, 7, tc_field_mul(z.at[1], amount));
    }
}

static tc_record forge_in(insider *self, const tc_state *seen, const tc_run *run, tc_record record)
{
    tc_definition *keys = keys_to(self, seen->definition, run->generation);
    if (keys == NULL || !keys->keyring.has_secrets || record.track.series != TC_BASE_SERIES) {
        add_to_sum(self, keys, run->generation, &record);
        return record;
    }
    tc_run one = *run;
    one.windows = (tc_range){record.window, record.window + 1};
    return seal_window(&(tc_state){.definition = keys}, one, FORGED_VALUE, &self->arena).record;
}

tc_record insider_forges_record(insider *self, const tc_state *seen)
{
    tc_record record = ANY(self, self->records);
    const tc_run *run = tc_runs_at(tc_state_runs(seen, record.track.series), record.window);
    return run == NULL || tc_run_is_pending(run) || one_in(self, 5)
               ? record
               : forge_in(self, seen, run, record);
}

/* ---- Manifests ---- */

typedef struct {
    insider *by;
    const tc_state *seen;
    const sealed_window *frame;
    tc_definition *definition; /* that it names */
    tc_commit commit;
    tc_pages pages;
} forgery;

/* A window to add, whose record goes into the commit: the frame, or junk in its place or in that of
 * a stored one. */
static tc_run add_window(forgery *f)
{
    insider *self = f->by;
    sealed_window added = *f->frame;
    const tc_runs *stored = tc_state_runs(f->seen, TC_BASE_SERIES);
    if (stored->count > 0 && one_in(self, 4)) {
        added.record.window = ANY(self, *stored).windows.from;
        added.run.windows = (tc_range){added.record.window, added.record.window + 1};
    }
    if (one_in(self, 2)) {
        added.record = forge_in(self, f->seen, &added.run, added.record);
    }
    OK(TC_PUSH(&f->commit.puts, added.record));
    return added.run;
}

static void change_names(forgery *f, tc_state *next)
{
    insider *self = f->by;
    tc_definition *keys = keys_to(self, f->definition, 0);
    tc_columns_release(next->columns);
    next->columns = NULL;
    if (keys != NULL && self->keys != NULL) {
        OK(tc_columns_new(NULL, &next->columns));
        OK(tc_map_add(&next->columns->names, tc_bytes_text("b"), &(size_t){0}));
        OK(tc_map_add(&next->columns->names, tc_bytes_text("a"), &(size_t){0}));
        OK(tc_columns_seal(next->columns, keys, self->keys));
        OK(tc_pages_add(&f->pages, next->columns->page.contents.items[0], &(tc_hash){0}));
    }
}

static void change_runs(forgery *f, tc_state *next)
{
    insider *self = f->by;
    tc_runs *base = &next->trees[TC_BASE_SERIES]->runs;
    if (one_in(self, 2)) {
        tc_run added = add_window(f);
        OK(tc_runs_set(base, &added));
    } else if (base->count > 0) {
        OK(tc_runs_clear(base, ANY(self, *base).windows));
    }
    for (uint32_t series = 1; series < tc_state_series_count(next); series++) {
        tc_span all = {.windows = tc_runs_span(tc_state_runs(next, series))};
        const tc_definition *keys = keys_to(self, f->definition, 0);
        if (keys != NULL && keys->timed_grant != NULL) {
            all.windows.from =
                TC_MAX(all.windows.from,
                       tc_grid_cell(tc_state_grid(next, series), keys->timed_grant->times.from));
        }
        OK(tc_runs_withdraw(&next->trees[series]->runs, &all, !tc_range_is_empty(all.windows),
                            false));
    }
}

/* A well-formed body like a writer's, with some change. */
static void put_edited_body(forgery *f, tc_buf *body)
{
    insider *self = f->by;
    bool is_namesake = memcmp(f->definition->config.nonces.data,
                              f->seen->definition->config.nonces.data, sizeof(tc_block)) != 0;
    tc_state *next;
    OK(tc_state_fork(f->seen, &next));
    tc_definition_release(next->definition);
    next->definition = f->definition;
    f->definition->references++;
    for (uint32_t series = 0; series < tc_state_series_count(next); series++) {
        tc_run_tree_release(next->trees[series]);
        OK(tc_run_tree_new(NULL, &next->trees[series]));
        TC_EACH (run, tc_state_runs(f->seen, series)) {
            if (!is_namesake && run->generation <= tc_definition_generation(f->definition)) {
                OK(tc_runs_append(&next->trees[series]->runs, run));
            }
        }
    }
    if (is_namesake || one_in(self, 4)) {
        change_names(f, next);
    } else if (!one_in(self, 4)) {
        change_runs(f, next);
    }
    for (uint32_t series = 0; series < tc_state_series_count(next); series++) {
        OK(tc_run_tree_build(next->trees[series], series));
        TC_EACH (page, &next->trees[series]->pages.contents) {
            OK(tc_pages_add(&f->pages, *page, &(tc_hash){0}));
        }
    }
    tc_buf_put(&next->fences, tc_buf_view(&f->seen->fences));
    tc_buf whole = {0};
    tc_manifest_envelope envelope;
    OK(tc_manifest_encode(next, &next->signer, false, &whole, &(tc_hash){0}));
    sign_manifest(NULL, &whole);
    OK(tc_envelope_read_manifest(tc_buf_view(&whole), &envelope));
    tc_buf_put(body, envelope.body);
    tc_buf_free(&whole);
    tc_state_release(next);
}

static tc_bytes manifest_of(insider *self, const tc_state *state)
{
    TC_EACH (manifest, &self->manifests) {
        if (state != NULL && TC_SAME(tc_envelope_manifest_hash(*manifest), state->hash)) {
            return *manifest;
        }
    }
    return LAST(self->manifests);
}

static tc_status keep_page(void *pages, tc_bytes page, tc_hash *hash)
{
    return tc_pages_add(pages, page, hash);
}

/* A body like a relay's, on the last writer's manifest or another, with a longer or shorter log. */
static void put_relays_body(forgery *f, tc_buf *body)
{
    insider *self = f->by;
    tc_relay_log log = {0};
    TC_EACH (entry, &f->seen->relay_log) {
        OK(one_in(self, 6) ? TC_OK : TC_PUSH(&log, *entry));
    }
    tc_run added = add_window(f);
    tc_relay_entry entry = {.windows = added.windows, .columns = (uint8_t)added.columns};
    memcpy(entry.salt, &added.salt, sizeof entry.salt);
    OK(tc_relay_log_add(&log, &entry));
    tc_bytes written =
        one_in(self, 4) ? ANY(self, self->manifests) : manifest_of(self, tc_state_written(f->seen));
    OK(tc_relay_body_write(written, added.windows.from, &log, keep_page, &f->pages, body));
    TC_VEC_FREE(&log);
}

static void put_body(forgery *f, tc_buf *body)
{
    insider *self = f->by;
    tc_manifest_envelope earlier;
    int64_t kind = random_below(self->seed, 8);
    if (kind == 0) {
        tc_buf_u8(body, (uint8_t)f->definition->config.format);
        tc_buf_u64(body, tc_splitmix(self->seed));
    } else if (kind == 1) {
        OK(tc_envelope_read_manifest(ANY(self, self->manifests), &earlier));
        tc_buf_put(body, earlier.body);
    } else if (kind <= 4 && f->definition->config.format > 1) {
        put_relays_body(f, body);
    } else {
        put_edited_body(f, body);
    }
}

/* Whatever the body, the pages that it names are there. Some commits also destroy a record. */
static void complete_commit(forgery *f, bool resends_pages)
{
    insider *self = f->by;
    TC_EACH (page, &self->pages.contents) {
        OK(resends_pages ? tc_pages_add(&f->pages, *page, &(tc_hash){0}) : TC_OK);
    }
    OK(tc_pages_diff(NULL, &f->pages, &f->commit));
    if (self->records.count > 0 && one_in(self, 10)) {
        tc_record lost = ANY(self, self->records);
        OK(TC_PUSH(&f->commit.deletes, (tc_span){lost.track, {lost.window, lost.window + 1}}));
    }
}

/* It starts a session, or claims to go on with the last one, whoever's that is. */
static void put_envelope(const forgery *f, const stored_place *head, const tc_public_key *signer,
                         tc_buf *manifest)
{
    tc_manifest_envelope envelope = {f->by->stream,
                                     head->version + 1,
                                     f->definition->hash,
                                     tc_history_root(&head->after),
                                     *signer,
                                     .leaves = head->after.leaves};
    bool has_sessions = tc_history_has_session(&head->place);
    if (has_sessions && one_in(f->by, 4)) {
        envelope.session = head->session;
        envelope.history = tc_history_root(&head->before);
        envelope.leaves = head->before.leaves;
    } else if (envelope.leaves != head->version ||
               (f->definition->config.format > 1 && !one_in(f->by, 8))) {
        tc_store_u64(envelope.session.bytes, tc_splitmix(f->by->seed) | 1);
    }
    tc_envelope_write_manifest(&envelope, manifest);
}

bool insider_commits(insider *self, const tc_state *seen, const sealed_window *frame)
{
    const tc_public_key *name = &(self->keys != NULL ? self->keys : self->owner)->public_key;
    stored_place head = stored_head(self->server, &self->stream);
    forgery f = {self, seen, frame, RECENT(self, self->definitions).owners,
                 .commit = {self->stream, .expected_version = head.version}};
    tc_member member = {0};
    tc_envelope_find_member(&f.definition->envelope, name, &member);
    tc_buf manifest = {0};
    put_envelope(&f, &head, name, &manifest);
    put_body(&f, &manifest);
    sign_manifest(self->keys, &manifest);
    f.commit.manifest = one_in(self, 12) ? ANY(self, self->manifests) : tc_buf_view(&manifest);
    complete_commit(&f, self->has_server || !member.relay);
    if (self->has_server || one_in(self, 12)) {
        f.commit.definition = tc_buf_view(&f.definition->signed_bytes);
    }
    bool stored = (self->has_server ? commit_unchecked(self->server, f.commit, member.relay)
                                    : commit_checked(self->server, name, f.commit)) == TC_OK;
    if (stored) {
        f.commit.definition = (tc_bytes){0};
        insider_observe(self, &f.commit);
    }
    TC_VEC_FREE(&f.commit.puts);
    TC_VEC_FREE(&f.commit.deletes);
    TC_VEC_FREE(&f.commit.pages);
    tc_pages_free(&f.pages);
    tc_buf_free(&manifest);
    return stored;
}

void insider_gets_a_fork(insider *self)
{
    known_definition chosen = ANY(self, self->definitions);
    for (int tries = 0; tries < 8 && chosen.opened == NULL; tries++) {
        chosen = ANY(self, self->definitions);
    }
    const tc_definition *from = chosen.owners;
    bool is_thief = self->keys != NULL && TC_SAME(self->keys->public_key, self->owner->public_key);
    const tc_keys *signer = is_thief ? self->keys : self->owner;
    if (is_thief && chosen.opened == NULL) {
        return;
    }
    uint64_t number = stored_head(self->server, &self->stream).version + 1;
    tc_stream_config config = from->config;
    tc_definition *tombstone = NULL, *forked;
    tc_block nonces[2]; /* a timed writer needs the second */
    if (one_in(self, 2)) {
        OK(tc_definition_make(signer, from->name, number - 1, from, NULL, &(tc_key_use){0},
                              &tombstone));
        tc_random(nonces, sizeof nonces);
        config.nonces =
            tc_bytes_at(nonces, from->had_timed_writers ? sizeof nonces : sizeof *nonces);
        config.pinned_names = (tc_names_digest){0};
    }
    OK(tc_definition_make(signer, from->name, number, tombstone != NULL ? tombstone : from, &config,
                          &(tc_key_use){0}, &forked));
    learn_definition(self, tc_buf_view(&forked->signed_bytes));
    tc_definition_release(tombstone);
    tc_definition_release(forked);
}
