#include "client/sdk/owner/reconcile.h"

#include "client/sdk/session/directory.h"
#include "client/sdk/session/job.h"
#include "client/sdk/session/listing.h"
#include "client/sdk/table/catalog_edit.h"

typedef struct {
    tc_client *client;
    const tc_stream_refs *containers;
    const tc_stream_ids *given_up;
} reconciling;

static bool is_given_up(const reconciling *r, const tc_stream_id *table)
{
    TC_EACH (id, r->given_up) {
        if (TC_SAME(*id, *table)) {
            return true;
        }
    }
    return false;
}

/* Sets `changed` unless the catalog had it. */
static tc_status add_container(tc_client *client, const tc_state *state, const tc_catalog *before,
                               tc_catalog *after, bool *changed)
{
    const tc_definition *definition = state->definition;
    const tc_stream_id *tag = &definition->envelope.name_tag;
    if (definition->config.kind == TC_KIND_STREAM) {
        size_t count = after->aliases.count;
        TC_TRY(tc_catalog_add_alias(
            after, &(tc_catalog_alias){tc_keys_name_tag(&client->keys, definition->name), *tag}));
        *changed |= after->aliases.count > count;
    }
    if (definition->config.kind != TC_KIND_TABLE || state->annex == NULL ||
        definition->config.move.stage == TC_ARRIVING) {
        return TC_OK;
    }
    const tc_catalog_table *listed = tc_catalog_find_table(before, tag);
    *changed |= listed == NULL || listed->revision != state->annex->revision;
    return TC_PUSH(&after->tables, (tc_catalog_table){*tag, .revision = state->annex->revision});
}

static tc_status keep_reached_floors(const reconciling *r, tc_catalog *catalog, bool *changed)
{
    tc_catalog kept = {0};
    tc_status status = TC_OK;
    TC_EACH (container, r->containers) {
        tc_catalog_floor floor = {(*container)->id,
                                  tc_catalog_floor_of(catalog, &(*container)->id)};
        tc_state *state = tc_container_state(*container);
        if (floor.version > 0 && state != NULL && state->version >= floor.version) {
            TC_THEN(status, tc_catalog_raise_floor(&kept, floor, true));
        }
        tc_state_release(state);
    }
    *changed |= kept.floors.count < catalog->floors.count;
    TC_VEC_FREE(&catalog->floors);
    catalog->floors = kept.floors;
    return status;
}

static tc_status list_containers(void *context, tc_catalog *catalog, tc_buf *rules, bool *changed)
{
    (void)rules;
    const reconciling *r = context;
    tc_catalog before = {
        .tables = {catalog->tables.items, catalog->tables.count, catalog->tables.capacity}};
    catalog->tables.items = NULL;
    catalog->tables.count = catalog->tables.capacity = 0;
    tc_status status = TC_OK;
    TC_EACH (container, r->containers) {
        tc_state *state = tc_container_state(*container);
        if (tc_state_exists(state) && (*container)->own) {
            const tc_catalog_table *listed =
                tc_catalog_find_table(&before, &state->definition->envelope.name_tag);
            bool stays_as_listed =
                listed != NULL && tc_state_is_broken(state) && !is_given_up(r, &(*container)->id);
            TC_THEN(status, stays_as_listed
                                ? TC_PUSH(&catalog->tables, *listed)
                                : add_container(r->client, state, &before, catalog, changed));
        }
        tc_state_release(state);
    }
    *changed |= catalog->tables.count != before.tables.count;
    TC_THEN(status, keep_reached_floors(r, catalog, changed));
    catalog->moves++;
    tc_catalog_free(&before);
    return status;
}

static tc_status try_to_reconcile(tc_client *client, const tc_stream_ids *given_up)
{
    tc_catalog_view view = {0};
    tc_stream_list *list = NULL;
    tc_status status = tc_catalog_cache_read(client, &view);
    TC_THEN(status, tc_directory_list_detached(client, NULL, &list));
    /* Each must continue what the home has accepted. */
    for (size_t i = 0; status == TC_OK && i < list->streams.count; i++) {
        tc_stream *container = list->streams.items[i];
        *container->start = tc_anchor_store_get(client->anchors, &container->id);
        if (container->own) {
            status = tc_jobs_read_heads(client, &container, 1);
        }
    }
    TC_THEN(status, tc_catalog_edit_view(client, &view, list_containers,
                                         &(reconciling){client, &list->streams, given_up}));
    tc_stream_list_close(list);
    tc_catalog_view_free(&view);
    return status;
}

tc_status tc_catalog_reconcile(tc_client *client, const tc_stream_ids *given_up)
{
    tc_attempt attempt = tc_attempt_begin(client, 0);
    tc_status status;
    do {
        status = try_to_reconcile(client, given_up);
    } while (tc_attempt_after_race(&attempt, &status));
    return TC_THEN(status, tc_client_tidy(client));
}
