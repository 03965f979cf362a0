#include "client/sdk/session/lookup.h"

#include "client/sdk/session/job.h"

typedef struct {
    size_t index;
    tc_location at; /* it borrows the container */
    tc_stream_id tag;
} candidate;

typedef struct {
    tc_client *client;
    TC_VEC(candidate) candidates;
    tc_stream_refs containers; /* each once */
    tc_map tables;
} searching;

void tc_findings_clear(tc_finding *findings, size_t count)
{
    for (size_t i = 0; findings != NULL && i < count; i++) {
        tc_stream_close(findings[i].at.container);
        tc_stream_close(findings[i].other.container);
        tc_stream_close(findings[i].vacant);
        findings[i] = (tc_finding){0};
    }
}

static tc_status add_resident(void *context, size_t index, tc_location at)
{
    searching *s = context;
    size_t known = s->tables.keys.count, number;
    TC_TRY(tc_map_add(&s->tables, TC_BYTES_OF(at.container->id), &number));
    if (number == known) {
        TC_TRY(tc_stream_refs_add(&s->containers, at.container));
    }
    return TC_PUSH(&s->candidates, (candidate){index, .at = at});
}

static tc_status add_tag(searching *s, size_t index, const char *name, const tc_stream_id *tag)
{
    tc_stream *container;
    TC_TRY(TC_RESERVE(&s->containers, 1));
    TC_TRY(tc_stream_by_tag(s->client, tag, name, &container));
    s->containers.items[s->containers.count++] = container;
    return TC_PUSH(&s->candidates, (candidate){index, {container, 0}, *tag});
}

static tc_status add_candidates(searching *s, const char *const *names, size_t count,
                                const tc_catalog *catalog)
{
    for (size_t i = 0, alias_count; i < count; i++) {
        tc_stream_id tag = tc_keys_name_tag(&s->client->keys, names[i]);
        const tc_catalog_alias *aliases = tc_catalog_find_aliases(catalog, &tag, &alias_count);
        TC_TRY(add_tag(s, i, names[i], &tag));
        for (size_t j = 0; j < alias_count; j++) {
            TC_TRY(add_tag(s, i, names[i], &aliases[j].stream_tag));
        }
    }
    return tc_catalog_cache_find(s->client, names, count, add_resident, s);
}

static void set(tc_location *location, tc_location at)
{
    tc_stream_close(location->container);
    *location =
        (tc_location){at.container != NULL ? tc_stream_retain(at.container) : NULL, at.resident};
}

/* What is known of a name so far, from the least to the most telling. */
typedef enum {
    UNUSED,
    HAS_LEFT,
    SETTLED,
    LEAVING
} evidence;

static void weigh(const candidate *c, const tc_state *state, const char *name, evidence *known,
                  tc_finding *finding)
{
    bool is_catalog = tc_state_exists(state) && state->definition->config.kind == TC_KIND_CATALOG;
    tc_move_stage stage = is_catalog ? TC_DELETED : tc_state_stage_of(state, c->at.resident, name);
    if (stage == TC_LEAVING || (stage == TC_SETTLED && *known < SETTLED)) {
        set(&finding->at, c->at);
        set(&finding->other, (tc_location){0});
        *known = stage == TC_LEAVING ? LEAVING : SETTLED;
    } else if (stage == TC_SETTLED && *known == SETTLED && !c->at.container->is_table) {
        /* A renamed stream, with its history and grants, takes in one that was made meanwhile. */
        set(&finding->other, finding->at);
        set(&finding->at, c->at);
    } else if ((stage == TC_SETTLED && *known == SETTLED) ||
               (stage == TC_MOVED && *known == UNUSED)) {
        set(&finding->other, c->at);
        *known = TC_MAX(*known, HAS_LEFT);
    }
    bool is_vacant = !tc_state_exists(state) || stage == TC_ARRIVING;
    if (is_vacant && finding->vacant == NULL && !c->at.container->is_table) {
        finding->vacant = tc_stream_retain(c->at.container);
        finding->vacant_tag = c->tag;
    }
}

/* Sets `may_have_moved` if a name that is missing could have been on its way. */
static tc_status search(searching *s, const char *const *names, size_t count,
                        const tc_catalog_view *view, tc_finding *findings, bool *may_have_moved)
{
    evidence *known;
    TC_TRY(add_candidates(s, names, count, &view->catalog));
    TC_TRY(tc_jobs_read_heads(s->client, s->containers.items, s->containers.count));
    TC_EACH (container, &s->containers) {
        TC_TRY(tc_catalog_view_check(view, *container));
        if ((*container)->is_table) {
            TC_TRY(tc_stream_check(*container));
        }
    }
    TC_TRY(TC_NEW(known, count));
    TC_EACH (c, &s->candidates) {
        tc_state *state = tc_stream_state(c->at.container);
        weigh(c, state, names[c->index], &known[c->index], &findings[c->index]);
        tc_state_release(state);
    }
    TC_EACH (c, &s->candidates) {
        tc_state *state = known[c->index] < SETTLED ? tc_stream_state(c->at.container) : NULL;
        *may_have_moved |= state != NULL || (known[c->index] < SETTLED && view->state != NULL);
        tc_state_release(state);
    }
    free(known);
    return TC_OK;
}

tc_status tc_lookup(tc_client *client, const char *const *names, size_t count, tc_finding *findings,
                    tc_catalog_view *view)
{
    tc_attempt attempt = tc_attempt_begin(client, 0);
    TC_TRY(tc_catalog_cache_refresh(client, view));
    for (bool was_refused = false;;) {
        searching s = {.client = client};

        bool may_have_moved = false;
        uint64_t moves = view->catalog.moves;
        tc_findings_clear(findings, count);
        tc_status status = search(&s, names, count, view, findings, &may_have_moved);
        bool has_tables = s.tables.keys.count > 0;
        TC_VEC_FREE(&s.candidates);
        tc_stream_refs_free(&s.containers);
        tc_map_free(&s.tables);
        if (status == TC_ERR_VERIFY && has_tables && !was_refused) {
            /* The handles may be from before another process's recovery. */
            was_refused = true;
            tc_catalog_cache_reset(client);
            TC_TRY(tc_catalog_cache_refresh(client, view));
            continue;
        }
        if (status != TC_OK || !may_have_moved) {
            return status;
        }
        /* The view that the caller gets must not be newer than the search. */
        tc_catalog_view later = {0};
        status = tc_catalog_cache_read(client, &later);
        bool is_stable = later.catalog.moves == moves;
        tc_catalog_view_free(&later);
        if (status != TC_OK || is_stable) {
            return status;
        }
        if (tc_attempt_expired(&attempt)) {
            return TC_FAIL(TC_ERR_UNAVAILABLE, "your streams keep moving; try again");
        }
        TC_TRY(tc_catalog_cache_refresh(client, view));
    }
}

tc_status tc_name_search_run(tc_client *client, tc_lookup_function *lookup, tc_name_search *search)
{
    if (search->names.count == 0) {
        return TC_OK;
    }
    if (search->findings == NULL) {
        TC_TRY(TC_NEW(search->findings, search->names.count));
    }
    return lookup(client, search->names.items, search->names.count, search->findings,
                  &search->view);
}

void tc_name_search_free(tc_name_search *search)
{
    tc_findings_clear(search->findings, search->findings != NULL ? search->names.count : 0);
    free(search->findings);
    tc_catalog_view_free(&search->view);
    TC_VEC_FREE(&search->names);
}
