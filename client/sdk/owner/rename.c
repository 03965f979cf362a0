/* rename: gives streams new names. No id or key changes: a table gives its resident the name, and a
 * stream that stands alone first gets an alias in the catalog, and then a definition with the name.
 *
 * That definition must follow the one from before the alias. So a later rename that meets the alias
 * stops the earlier one by giving its stream a new definition. */
#include "client/core/write/rule.h"
#include "client/sdk/change/guarded_change.h"
#include "client/sdk/owner/amend.h"
#include "client/sdk/session/directory.h"
#include "client/sdk/table/batch.h"
#include "client/sdk/table/catalog_edit.h"
#include "client/sdk/table/open.h"
#include "client/sdk/table/revision.h"

typedef struct {
    tc_map names;                    /* the new ones, canonical */
    size_t *numbers;                 /* for each stream, its own among those */
    TC_VEC(tc_catalog_alias) unused; /* the aliases of former names */
} renaming;

/* One stream of a round. */
typedef struct {
    tc_change change;
    tc_contained_stream at;
    tc_stream *container;
    size_t index;
    const char *name;
    tc_stream_id tag;           /* of its container */
    uint64_t definition_number; /* likewise, from before the claim */
    tc_buf why;
} one_rename;

typedef TC_VEC(one_rename) rename_list;

/* ---- Streams that stand alone ---- */

static tc_status plan(tc_change *change, const tc_state *state, tc_asks *asks, bool *idle)
{
    (void)asks;
    const one_rename *r = (one_rename *)change;
    *idle = tc_state_stage_of(state, 0, r->name) == TC_SETTLED;
    if (*idle) {
        return TC_OK;
    }
    TC_TRY(tc_stream_check_stage(r->at.stream, state, 0, true));
    return state->definition->envelope.number == r->definition_number
               ? TC_OK
               : TC_FAIL(TC_ERR_CONFLICT, "the stream has changed meanwhile");
}

static tc_status build(tc_change *change, tc_source *source, tc_draft *draft)
{
    (void)source;
    const char *name = ((one_rename *)change)->name;
    tc_stream_config config;
    tc_status status = tc_stream_config_copy(&draft->base->definition->config, &config);
    config.name = tc_bytes_text(name);
    config.format = TC_STREAM_FORMAT_2;
    TC_THEN(status, tc_draft_define(draft, name, &config));
    tc_stream_config_free(&config);
    return status;
}

static tc_status finish_rename(tc_batch_round *round, const one_rename *r)
{
    if (!r->container->is_table && r->container != r->at.stream) {
        TC_TRY(tc_stream_set_name(r->container, r->name));
    }
    TC_TRY(tc_stream_set_name(r->at.stream, r->name));
    tc_outcomes_set(round->outcomes, r->index, TC_OK);
    return TC_OK;
}

static tc_status rename_alone(renaming *call, tc_batch_round *round, rename_list *list)
{
    static const tc_change_type type = {plan, build, tc_change_settle_once, true, TC_BROKEN_FAIL};
    TC_VEC(tc_change *) changes = {0};
    tc_status status = TC_OK;
    TC_EACH (r, list) {
        if (!r->container->is_table && !round->outcomes->each[r->index].is_known) {
            tc_change_init(&r->change, &type, r->container, true);
            r->change.why = &r->why;
            TC_THEN(status, TC_PUSH(&changes, &r->change));
        }
    }
    tc_attempt attempt = tc_attempt_begin(round->client, 0);
    if (status == TC_OK) {
        (void)!tc_changes_run(&attempt, changes.items,
                              changes.count); /* each keeps its own failure */
    }
    for (size_t i = 0; i < changes.count && status == TC_OK; i++) {
        one_rename *r = (one_rename *)changes.items[i];
        if (r->change.failure !=
            TC_ERR_CONFLICT) { /* which is tried again, for want of an outcome */
            tc_outcomes_set(round->outcomes, r->index, tc_change_outcome(&r->change));
        }
        if (r->change.failure == TC_OK) {
            status = TC_PUSH(
                &call->unused,
                (tc_catalog_alias){
                    tc_keys_name_tag(&round->client->keys, tc_stream_name(r->at.stream)), r->tag});
            TC_THEN(status, finish_rename(round, r));
        }
    }
    TC_VEC_FREE(&changes);
    return status;
}

/* ---- Claiming the names ---- */

static tc_status add_to_revision(tc_batch_round *round, const tc_catalog_view *view,
                                 const one_rename *r, size_t number, tc_revisions *revisions)
{
    if (revisions->count == 0 ||
        !TC_SAME(revisions->items[revisions->count - 1].entry.tag, r->tag)) {
        const tc_catalog_table *listed = tc_catalog_find_table(&view->catalog, &r->tag);
        if (listed == NULL) {
            return TC_OK; /* it is followed, for want of an outcome */
        }
        TC_TRY(TC_PUSH(revisions, (tc_revision){0}));
        TC_TRY(tc_revision_begin(round->client, listed, &revisions->items[revisions->count - 1]));
        revisions->items[revisions->count - 1].entry.revision |= TC_REVISION_RENAMED;
    }
    return TC_PUSH(&revisions->items[revisions->count - 1].names,
                   (tc_new_name){r->name, tc_stream_name(r->at.stream), r->at.resident, number});
}

static tc_status define_again(tc_guarded_change *guarded, tc_source *source, tc_draft *draft)
{
    (void)guarded, (void)source;
    return tc_draft_define(draft, draft->base->definition->name, &draft->base->definition->config);
}

static tc_status stop_rival(tc_client *client, const tc_stream_id *tag, const char *name)
{
    tc_stream *rival;
    TC_TRY(tc_stream_by_tag(client, tag, NULL, &rival));
    tc_status status = tc_jobs_read_heads(client, &rival, 1);
    tc_state *state = tc_stream_sound_state(rival);
    if (status == TC_OK && tc_state_exists(state)) {
        uint64_t version = state->version;
        status = strcmp(state->definition->name, name) == 0
                     ? TC_FAIL(TC_ERR_CONFLICT, "another rename came first")
                     : tc_guarded_change_run(
                           &(tc_guarded_change){.build = define_again, .version = &version}, rival);
    }
    tc_state_release(state);
    tc_stream_close(rival);
    return status;
}

static tc_status stop_rivals(tc_client *client, const tc_catalog *catalog, const one_rename *r)
{
    size_t count;
    tc_stream_id tag = tc_keys_name_tag(&client->keys, r->name);
    const tc_catalog_alias *aliases = tc_catalog_find_aliases(catalog, &tag, &count);
    for (size_t i = 0; i < count; i++) {
        if (!TC_SAME(aliases[i].stream_tag, r->tag)) {
            TC_TRY(stop_rival(client, &aliases[i].stream_tag, r->name));
        }
    }
    return TC_OK;
}

/* A resident gets its new name by this. For any other stream it only makes it one that can be
 * found. */
static tc_status claim(tc_batch_round *round, rename_list *list, const tc_finding *findings,
                       const tc_catalog_view *view)
{
    tc_revisions revisions = {0};
    TC_VEC(tc_catalog_alias) aliases = {0};
    tc_rule_list rules = {0};
    tc_status status = tc_rule_list_read(tc_catalog_view_rules(view), &rules);
    for (size_t i = 0; i < list->count && status == TC_OK; i++) {
        const one_rename *r = &list->items[i];
        const tc_location *taken = &findings[i].at;
        if (round->outcomes->each[r->index].is_known) {
            continue;
        }
        if (taken->container != NULL && TC_SAME(taken->container->id, r->container->id) &&
            taken->resident == r->at.resident) {
            status = finish_rename(round, r); /* a reply was lost */
        } else if (taken->container != NULL) {
            tc_outcomes_set(round->outcomes, r->index,
                            TC_FAIL(TC_ERR_EXISTS, "there already is a stream %s", r->name));
        } else if (tc_rule_list_find_drop(&rules, r->name) != NULL) {
            tc_outcomes_set(round->outcomes, r->index,
                            TC_FAIL_FOR(TC_CAUSE_DROPPED, TC_ERR_DENIED,
                                        "a rule of yours drops the name %s", r->name));
        } else {
            status = stop_rivals(round->client, &view->catalog, r);
            TC_THEN(status,
                    r->container->is_table
                        ? add_to_revision(round, view, r, i, &revisions)
                        : TC_PUSH(&aliases,
                                  (tc_catalog_alias){
                                      tc_keys_name_tag(&round->client->keys, r->name), r->tag}));
        }
    }
    TC_THEN(status,
            tc_revisions_run(round->client, view, &revisions, aliases.items, aliases.count));
    tc_rule_list_free(&rules);
    bool is_in_catalog = false;
    TC_EACH (revision, &revisions) {
        is_in_catalog |= revision->change.finished;
        for (size_t i = 0; revision->is_stored && i < revision->names.count; i++) {
            TC_ASSERT(revision->names.items[i].index < list->count && list->items != NULL);
            tc_status named = finish_rename(round, &list->items[revision->names.items[i].index]);
            status = named != TC_OK ? named : status;
        }
    }
    tc_revisions_free(&revisions);
    TC_VEC_FREE(&aliases);
    /* A table that refused may no longer have its streams. They are followed. */
    return status == TC_ERR_CONFLICT && is_in_catalog ? TC_OK : status;
}

static tc_status claim_names(tc_batch_round *round, rename_list *list)
{
    tc_name_search search = {0};
    tc_status status = TC_OK;
    TC_EACH (each, list) {
        TC_THEN(status, TC_PUSH(&search.names, each->name));
    }
    tc_attempt attempt = tc_attempt_begin(round->client, 0);
    for (bool again = status == TC_OK && list->count > 0; again;
         again = tc_attempt_after_race(&attempt, &status)) {
        status = tc_name_search_run(round->client, tc_lookup_merged, &search);
        TC_THEN(status, tc_revisions_settle(&attempt, &search.view));
        TC_THEN(status, claim(round, list, search.findings, &search.view));
    }
    tc_name_search_free(&search);
    return status;
}

static tc_status rename_round(void *context, tc_batch_round *round)
{
    renaming *call = context;
    rename_list list = {0};
    tc_status status = TC_OK;
    TC_EACH (group, &round->groups) {
        tc_state *state = tc_container_state(group->container);
        for (size_t i = 0; i < group->streams.count; i++) {
            const tc_contained_stream *each = &group->streams.items[i];
            size_t index = group->indices.items[i];
            if (tc_stream_check_stage(each->stream, state, each->resident, true) == TC_OK) {
                TC_THEN(status,
                        TC_PUSH(&list, (one_rename){.at = *each,
                                                    group->container,
                                                    index,
                                                    tc_map_text(&call->names, call->numbers[index]),
                                                    state->definition->envelope.name_tag,
                                                    .definition_number =
                                                        state->definition->envelope.number}));
            }
        }
        tc_state_release(state);
    }
    TC_THEN(status, claim_names(round, &list));
    TC_THEN(status, rename_alone(call, round, &list));
    TC_EACH (r, &list) {
        tc_buf_free(&r->why);
    }
    TC_VEC_FREE(&list);
    return status;
}

/* ---- The call ---- */

static tc_status read_name(renaming *call, tc_stream *stream, const char *name, size_t index,
                           tc_buf *canonical)
{
    if (!stream->follows_name) {
        return tc_stream_annotate_error(
            stream, TC_FAIL(TC_ERR_DENIED, "only its owner can rename a stream"));
    }
    canonical->len = 0;
    TC_TRY(tc_name_canonical(name, false, canonical));
    const char *text = tc_buf_text(canonical);
    if (canonical->len > TC_MAX_SHORT_NAME_BYTES) {
        return TC_FAIL(TC_ERR_LIMIT, "a stream's new name has at most %d bytes",
                       TC_MAX_SHORT_NAME_BYTES);
    }
    if (tc_name_after_owner(text) != text) {
        return TC_FAIL(TC_ERR_INVALID,
                       "a stream keeps its owner, so a new name has none; write \\/ for a slash");
    }
    if (tc_name_is_reserved(text) || tc_name_is_reserved(tc_stream_name(stream))) {
        return TC_FAIL(TC_ERR_INVALID, "names that start with " TC_RESERVED_PREFIX " are reserved");
    }
    size_t known = call->names.keys.count;
    TC_TRY(tc_map_add(&call->names, tc_buf_view(canonical), &call->numbers[index]));
    return call->numbers[index] == known
               ? TC_OK
               : TC_FAIL(TC_ERR_EXISTS, "two streams would be named %s", text);
}

static tc_status drop_aliases(void *context, tc_catalog *catalog, tc_buf *rules, bool *changed)
{
    (void)rules;
    const renaming *call = context;
    tc_map unused = {0};
    tc_status status = TC_OK;
    size_t kept = 0;
    TC_EACH (alias, &call->unused) {
        TC_THEN(status, tc_map_add(&unused, TC_BYTES_OF(*alias), &(size_t){0}));
    }
    TC_EACH (alias, &catalog->aliases) {
        if (tc_map_find(&unused, TC_BYTES_OF(*alias)) == TC_MAP_MISSING) {
            catalog->aliases.items[kept++] = *alias;
        }
    }
    *changed = kept < catalog->aliases.count;
    catalog->aliases.count = kept;
    tc_map_free(&unused);
    return status;
}

tc_status tc_stream_rename_many(tc_stream *const *streams, const char *const *names, size_t count,
                                tc_outcome_visitor *visit, void *context)
{
    renaming call = {0};
    tc_outcomes outcomes;
    tc_buf canonical = {0};
    tc_status status = tc_outcomes_begin(streams, count, &outcomes);
    TC_THEN(status, TC_NEW(call.numbers, count));
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        tc_status refusal = read_name(&call, streams[i], names[i], i, &canonical);
        if (refusal != TC_OK) {
            tc_outcomes_set(&outcomes, i, refusal);
        }
    }
    TC_THEN(status, tc_batch_continue(&outcomes, rename_round, &call));
    if (call.unused.count > 0) {
        TC_THEN(status, tc_catalog_edit(streams[0]->client, drop_aliases, &call));
    }
    tc_buf_free(&canonical);
    tc_map_free(&call.names);
    free(call.numbers);
    TC_VEC_FREE(&call.unused);
    return tc_outcomes_end(&outcomes, status, visit, context);
}

tc_status tc_stream_rename(tc_stream *stream, const char *name)
{
    return tc_stream_rename_many(&stream, &name, 1, NULL, NULL);
}
