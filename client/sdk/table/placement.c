#include "client/sdk/table/placement.h"

#include "client/core/write/table_layout.h"
#include "client/sdk/session/job.h"
#include "client/sdk/table/revision.h"

typedef struct {
    tc_client *client;
    const tc_catalog_view *view;
    tc_stream_refs unfilled; /* NULL where one is being used */
    tc_revisions revisions;
    TC_VEC(tc_stream_config *) configs; /* of new tables */
} placing;

/* The streams with the same settings. */
typedef struct {
    const tc_stream_config *settings;
    size_t count, room, revision;
    bool is_busy; /* such streams have needed shorter windows than the longest, or have filled a
                     table */
} settings_group;

static size_t capacity_of(tc_period window, const tc_stream_config *settings)
{
    bool is_long = window.unit == TC_UNIT_NS && window.count > TC_USUAL_TABLE_WINDOW_NS &&
                   !tc_period_equal(window, tc_stream_config_nominal_grid(settings).period);
    return is_long ? TC_LONG_TABLE_COLUMNS : TC_TABLE_COLUMNS;
}

/* A resident is taken to have one column until it has more. */
static size_t room_in(const tc_state *state, const tc_stream_config *settings)
{
    size_t used = TC_MAX(state->annex->residents.count, tc_state_column_count(state));
    size_t capacity = capacity_of(tc_state_grid(state, TC_BASE_SERIES)->period, settings);
    return capacity - TC_MIN(used, capacity);
}

static tc_status add_revision(placing *p, const tc_catalog_table *listed,
                              const tc_stream_config *settings, settings_group *k)
{
    k->revision = p->revisions.count;
    TC_TRY(TC_PUSH(&p->revisions, (tc_revision){.settings = settings}));
    return tc_revision_begin(p->client, listed, &p->revisions.items[k->revision]);
}

/* Nothing is known of their pace yet. Many at once come from monitoring, every few seconds. */
static tc_status add_table(placing *p, settings_group *k)
{
    tc_stream_config *config;
    TC_TRY(TC_RESERVE(&p->configs, 1));
    TC_TRY(TC_NEW(config, 1));
    p->configs.items[p->configs.count++] = config;
    TC_TRY(tc_stream_config_copy(k->settings, config));
    k->is_busy |= k->count >= TC_LONG_TABLE_COLUMNS;
    tc_period window = tc_table_layout_window(config, k->is_busy ? TC_USUAL_TABLE_WINDOW_NS
                                                                 : TC_LONG_TABLE_WINDOW_NS);
    tc_table_layout_apply(window, config);
    k->room = capacity_of(window, k->settings);
    return add_revision(p, NULL, config, k);
}

/* Only the newest table with these settings is filled further. */
static tc_status find_room(placing *p, settings_group *k)
{
    for (size_t i = p->unfilled.count; i-- > 0;) {
        tc_stream **table = &p->unfilled.items[i];
        tc_state *state = *table != NULL ? tc_stream_sound_state(*table) : NULL;
        const tc_catalog_table *listed =
            state != NULL && tc_table_takes_residents(state, k->settings)
                ? tc_catalog_find_table(&p->view->catalog, &state->definition->envelope.name_tag)
                : NULL;
        k->room = listed != NULL ? room_in(state, k->settings) : 0;
        tc_state_release(state);
        if (listed != NULL) {
            tc_streams_close(table, 1);
            if (k->room > 0) {
                return add_revision(p, listed, k->settings, k);
            }
            k->is_busy = true;
            break;
        }
    }
    return add_table(p, k);
}

static tc_status assign(placing *p, const tc_placement *placements, size_t count)
{
    tc_map kinds = {0};
    TC_VEC(settings_group) groups = {0};
    tc_status status = TC_OK;
    for (size_t i = 0, number = 0; i < count && status == TC_OK; i++) {
        status = tc_map_add(&kinds, TC_BYTES_OF(placements[i].settings), &number);
        if (status == TC_OK && number == groups.count) {
            status = TC_PUSH(&groups, (settings_group){.settings = placements[i].settings});
        }
        if (status == TC_OK && number < groups.count) {
            groups.items[number].count++;
        }
    }
    for (size_t i = 0; i < count && status == TC_OK && groups.items != NULL; i++) {
        settings_group *k = &groups.items[tc_map_find(&kinds, TC_BYTES_OF(placements[i].settings))];
        if (k->room == 0) {
            status = find_room(p, k);
        }
        TC_THEN(status, TC_PUSH(&p->revisions.items[k->revision].names,
                                (tc_new_name){placements[i].name, .index = i}));
        k->room--;
    }
    tc_map_free(&kinds);
    TC_VEC_FREE(&groups);
    return status;
}

tc_status tc_place_in_tables(tc_client *client, const tc_catalog_view *view,
                             tc_placement *placements, size_t count)
{
    placing p = {client, .view = view};
    tc_status status = tc_catalog_cache_tables(client, NULL, &p.unfilled);
    TC_THEN(status, tc_jobs_read_heads(client, p.unfilled.items, p.unfilled.count));
    TC_THEN(status, assign(&p, placements, count));
    TC_THEN(status, tc_revisions_run(client, view, &p.revisions, NULL, 0));
    TC_EACH (revision, &p.revisions) {
        for (size_t i = 0; revision->is_stored && i < revision->names.count; i++) {
            const tc_new_name *name = &revision->names.items[i];
            placements[name->index].at =
                (tc_location){tc_stream_retain(revision->table), name->resident};
        }
    }
    TC_EACH (config, &p.configs) {
        tc_stream_config_free(*config);
        free(*config);
    }
    TC_VEC_FREE(&p.configs);
    tc_revisions_free(&p.revisions);
    tc_stream_refs_free(&p.unfilled);
    return status;
}
