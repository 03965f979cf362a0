#include "client/sdk/table/revision.h"

#include "client/core/write/table_draft.h"
#include "client/core/write/table_layout.h"
#include "client/sdk/table/catalog_edit.h"

uint64_t tc_revision_draw(void)
{
    uint64_t revision;
    tc_random(&revision, sizeof revision);
    return (revision | 1) & ~TC_REVISION_RENAMED;
}

tc_status tc_revision_begin(tc_client *client, const tc_catalog_table *listed,
                            tc_revision *revision)
{
    revision->entry = (tc_catalog_table){.revision = tc_revision_draw(), .pending = true};
    if (listed != NULL) {
        revision->entry.tag = listed->tag;
        revision->entry.previous = listed->revision;
        revision->entry.revision |= listed->revision & TC_REVISION_RENAMED;
    } else {
        tc_random(&revision->entry.tag, sizeof revision->entry.tag);
    }
    return tc_catalog_cache_table(client, &revision->entry.tag, &revision->table);
}

void tc_revisions_free(tc_revisions *revisions)
{
    TC_EACH (revision, revisions) {
        tc_stream_close(revision->table);
        TC_VEC_FREE(&revision->names);
    }
    TC_VEC_FREE(revisions);
}

/* One that has decayed would refuse a new stream's older points. */
bool tc_table_takes_residents(const tc_state *state, const tc_stream_config *settings)
{
    if (!tc_state_exists(state) || state->annex == NULL ||
        state->decay.chunks_before > -TC_MAX_WINDOW ||
        !tc_table_layout_agrees(&state->definition->config, settings)) {
        return false;
    }
    TC_EACH (resident, &state->annex->residents) {
        if (tc_resident_stage(resident) == TC_LEAVING) {
            return false;
        }
    }
    return true;
}

/* ---- A table's commit ---- */

static tc_status plan(tc_change *change, const tc_state *state, tc_asks *asks, bool *idle)
{
    (void)asks;
    const tc_catalog_table *entry = &((tc_revision *)change)->entry;
    *idle = state == NULL ? entry->previous != 0
                          : !tc_state_exists(state) || state->annex->revision != entry->previous;
    return TC_OK;
}

static bool may_take_names(const tc_revision *revision, const tc_state *base)
{
    bool may = base == NULL || revision->settings == NULL ||
               tc_table_takes_residents(base, revision->settings);
    TC_EACH (name, &revision->names) {
        may &= name->former_name == NULL ||
               tc_state_stage_of(base, name->resident, name->former_name) == TC_SETTLED;
    }
    return may && revision->names.count > 0;
}

static tc_status build(tc_change *change, tc_source *source, tc_draft *draft)
{
    (void)source;
    tc_revision *revision = (tc_revision *)change;
    revision->has_names = may_take_names(revision, draft->base);
    if (draft->base == NULL) {
        TC_TRY(tc_hidden_stream_define(draft, TC_KIND_TABLE, &revision->entry.tag,
                                       revision->settings));
        if (!revision->has_names) {
            return tc_draft_define(draft, TC_TABLE_NAME, NULL);
        }
    }
    tc_residents residents = {0};
    tc_status status = tc_table_draft_copy_residents(draft, &residents);
    for (size_t i = 0; revision->has_names && i < revision->names.count && status == TC_OK; i++) {
        tc_new_name *name = &revision->names.items[i];
        if (name->former_name == NULL) {
            name->resident = (uint32_t)residents.count;
            status = TC_PUSH(&residents, (tc_resident){.name = name->name});
        } else if (name->resident < residents.count) {
            residents.items[name->resident].name = name->name;
        }
    }
    TC_THEN(status, tc_table_draft_set_residents(draft, revision->entry.revision, &residents));
    TC_VEC_FREE(&residents);
    return status;
}

static void settle(tc_change *change, bool stored)
{
    tc_revision *revision = (tc_revision *)change;
    revision->is_stored = stored && revision->has_names;
    change->finished |= stored;
}

static tc_status commit_to_tables(tc_client *client, tc_revisions *revisions)
{
    static const tc_change_type type = {plan, build, settle, true, TC_BROKEN_FAIL};
    tc_change **changes;
    TC_TRY(TC_NEW(changes, revisions->count));
    for (size_t i = 0; i < revisions->count; i++) {
        changes[i] = &revisions->items[i].change;
        tc_change_init(changes[i], &type, revisions->items[i].table, false);
    }
    tc_attempt attempt = tc_attempt_begin(client, 0);
    tc_status status = tc_changes_run(&attempt, changes, revisions->count);
    free((void *)changes);
    return status;
}

tc_status tc_revisions_settle(const tc_attempt *attempt, const tc_catalog_view *view)
{
    if (!view->awaits_table) {
        return TC_OK;
    }
    tc_revisions pending = {0};
    tc_status status = TC_OK;
    TC_EACH (entry, &view->catalog.tables) {
        if (entry->pending && attempt->pauses > 0 &&
            TC_THEN(status, TC_PUSH(&pending, (tc_revision){.entry = *entry})) == TC_OK) {
            status = tc_catalog_cache_table(attempt->client, &entry->tag,
                                            &pending.items[pending.count - 1].table);
        }
    }
    TC_THEN(status, commit_to_tables(attempt->client, &pending));
    tc_revisions_free(&pending);
    return status == TC_OK ? TC_FAIL(TC_ERR_CONFLICT, "another writer is adding names") : status;
}

/* ---- The catalog's commit ---- */

typedef struct {
    tc_client *client;
    const tc_revisions *revisions;
    const tc_catalog_alias *aliases;
    size_t alias_count;
} announcing;

static tc_status is_deleted(tc_client *client, const tc_stream_id *tag, bool *deleted)
{
    tc_stream *table;
    TC_TRY(tc_catalog_cache_table(client, tag, &table));
    tc_state *state = tc_container_state(table);
    *deleted = state != NULL && !tc_state_exists(state);
    tc_state_release(state);
    tc_stream_close(table);
    return TC_OK;
}

static tc_status announce(void *context, tc_catalog *catalog, tc_buf *rules, bool *changed)
{
    (void)rules;
    const announcing *a = context;
    size_t kept = 0;
    TC_EACH (entry, &catalog->tables) {
        bool deleted;
        TC_TRY(is_deleted(a->client, &entry->tag, &deleted));
        entry->pending = false;
        if (deleted) {
            tc_stream_id id = tc_envelope_stream_id(&a->client->keys.public_key, &entry->tag);
            tc_catalog_drop_floor(catalog, &id);
        }
        catalog->tables.items[kept] = *entry;
        kept += !deleted;
    }
    catalog->tables.count = kept;
    TC_EACH (revision, a->revisions) {
        tc_catalog_table *entry = tc_catalog_find_table(catalog, &revision->entry.tag);
        if (entry != NULL) {
            *entry = revision->entry;
        } else {
            TC_TRY(TC_PUSH(&catalog->tables, revision->entry));
        }
    }
    for (size_t i = 0; i < a->alias_count; i++) {
        TC_TRY(tc_catalog_add_alias(catalog, &a->aliases[i]));
    }
    *changed = true;
    return TC_OK;
}

/* While a revision is pending, a server could pass off the table's previous one. */
static tc_status confirm(void *revisions, tc_catalog *catalog, tc_buf *rules, bool *changed)
{
    (void)rules;
    TC_EACH (revision, (const tc_revisions *)revisions) {
        tc_catalog_table *entry = tc_catalog_find_table(catalog, &revision->entry.tag);
        if (revision->is_stored && entry != NULL && entry->pending &&
            entry->revision == revision->entry.revision) {
            entry->pending = false;
            *changed = true;
        }
    }
    return TC_OK;
}

tc_status tc_revisions_run(tc_client *client, const tc_catalog_view *view, tc_revisions *revisions,
                           const tc_catalog_alias *aliases, size_t alias_count)
{
    TC_ASSERT(!view->awaits_table);
    if (revisions->count + alias_count == 0) {
        return TC_OK;
    }
    TC_TRY(tc_catalog_edit_view(client, view, announce,
                                &(announcing){client, revisions, aliases, alias_count}));
    TC_TRY(commit_to_tables(client, revisions));
    if (revisions->count > 0) {
        TC_TRY(tc_catalog_edit(client, confirm, revisions));
    }
    TC_EACH (revision, revisions) {
        if (!revision->is_stored) {
            return TC_FAIL(TC_ERR_CONFLICT, "a table changed while it was given names");
        }
    }
    return TC_OK;
}
