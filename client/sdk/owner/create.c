/* create: creates streams, alone or in tables, and applies the standing rules to them. */
#include "client/core/write/rule.h"
#include "client/core/write/table_layout.h"
#include "client/core/write/view.h"
#include "client/sdk/owner/amend.h"
#include "client/sdk/owner/options.h"
#include "client/sdk/session/directory.h"
#include "client/sdk/table/open.h"
#include "client/sdk/table/placement.h"
#include "client/sdk/table/revision.h"

/* The own names of one call that have no handle yet. */
typedef struct {
    tc_client *client;
    size_t count;
    const char **names;
    const tc_stream_options **options;
    size_t *numbers;     /* in `streams` */
    tc_stream **streams; /* for every own name */

    /* As the last lookup found them. */
    tc_finding *findings;
    tc_catalog_view view;
    tc_rule_list rules;
    bool follows_rules; /* the SDK's own streams do not, nor do those of a dump */
    bool may_be_reserved;
} creating;

/* ---- Streams that stand alone ---- */

typedef struct {
    tc_change change;
    const creating *call;
    size_t index;
    const tc_rule_list *later_rules; /* if they have changed since it was made */
    bool is_made;
} creation;

static tc_status plan_creation(tc_change *change, const tc_state *state, tc_asks *asks, bool *idle)
{
    (void)asks;
    const creation *c = (creation *)change;
    *idle = c->later_rules != NULL
                ? tc_state_stage_of(state, 0, c->call->names[c->index]) != TC_SETTLED
                : tc_state_exists(state) && state->definition->config.move.stage != TC_ARRIVING;
    return TC_OK;
}

static tc_status define_first(const creation *c, tc_draft *draft)
{
    const char *name = c->call->names[c->index];
    tc_block nonce;
    tc_random(&nonce, sizeof nonce);
    tc_stream_config config;
    tc_status status = tc_stream_options_settings(c->call->options[c->index], &config);
    config.name = tc_bytes_text(name);
    config.nonces = TC_BYTES_OF(nonce);
    config.tag = c->call->findings[c->index].vacant_tag;
    /* Release 0.1.0 would look for it under its name's own tag, and refuse a long name. */
    config.format = TC_SAME(config.tag, tc_keys_name_tag(draft->keys, name)) &&
                            config.name.len <= TC_MAX_SHORT_NAME_BYTES
                        ? config.format
                        : TC_STREAM_FORMAT;
    TC_THEN(status, tc_draft_define(draft, name, &config));
    tc_stream_config_free(&config);
    return status;
}

/* A reader whose rule has been removed meanwhile loses all grants, and gets back those of other
 * rules. */
static tc_status revoke_former_readers(const creation *c, tc_arena *arena, tc_stream_config *config,
                                       bool *changed)
{
    TC_EACH (rule, &c->call->rules.list) {
        bool has_ended = rule->kind == TC_RULE_GRANT && !tc_rule_list_has(c->later_rules, rule) &&
                         tc_rule_covers(rule, c->call->names[c->index]);
        TC_EACH (grant, &config->grants) {
            if (has_ended && TC_SAME(grant->reader, rule->grant.reader)) {
                tc_stream_config_revoke(config, grant);
                *changed = true;
            }
        }
    }
    return *changed ? tc_stream_config_add_generation(arena, config) : TC_OK;
}

static tc_status apply_rules(const creation *c, tc_draft *draft)
{
    const char *name = c->call->names[c->index];
    const tc_rule_list *rules = c->later_rules != NULL ? c->later_rules : &c->call->rules;
    tc_definition *first = draft->next->definition;
    tc_stream_config config;
    bool changed = false;
    first->references++; /* the stream config borrows from it */
    tc_status status = tc_stream_config_copy(&first->config, &config);
    if (c->later_rules != NULL) {
        TC_THEN(status, revoke_former_readers(c, &draft->arena, &config, &changed));
    }
    TC_THEN(status, tc_rule_list_apply(rules, name, draft, &config, &changed));
    if (changed) {
        TC_THEN(status, tc_draft_define(draft, name, &config));
    }
    tc_stream_config_free(&config);
    tc_definition_release(first);
    return status == TC_OK && c->later_rules != NULL ? tc_view_fill_new(draft) : status;
}

/* What an abandoned move has left is deleted first. */
static tc_status build_creation(tc_change *change, tc_source *source, tc_draft *draft)
{
    (void)source;
    creation *c = (creation *)change;
    if (c->later_rules != NULL) {
        return apply_rules(c, draft);
    }
    if (tc_state_exists(draft->base)) {
        return tc_draft_define(draft, draft->base->definition->name, NULL);
    }
    c->is_made = true;
    TC_TRY(define_first(c, draft));
    return c->call->rules.list.count > 0 ? apply_rules(c, draft) : TC_OK;
}

static void settle_creation(tc_change *change, bool stored)
{
    change->finished |= stored && ((creation *)change)->is_made;
}

typedef TC_VEC(creation) creations;

static tc_status run_creations(const creating *call, creations *all,
                               const tc_rule_list *later_rules)
{
    static const tc_change_type type = {plan_creation, build_creation, settle_creation, true,
                                        TC_BROKEN_ACCEPT};
    TC_VEC(tc_change *) changes = {0};
    tc_status status = TC_OK;
    TC_EACH (c, all) {
        if (later_rules == NULL || c->is_made) {
            c->later_rules = later_rules;
            tc_change_init(&c->change, &type, call->findings[c->index].vacant, later_rules != NULL);
            TC_THEN(status, TC_PUSH(&changes, &c->change));
        }
    }
    tc_attempt attempt = tc_attempt_begin(call->client, 0);
    TC_THEN(status, tc_changes_run(&attempt, changes.items, changes.count));
    TC_VEC_FREE(&changes);
    return status;
}

/* Whoever changes a rule then lists the streams. One that this misses is made after the change, and
 * so finds it here. */
static tc_status follow_later_rules(const creating *call, creations *all)
{
    tc_catalog_view view = {0};
    tc_rule_list later = {0};
    tc_status status = tc_catalog_cache_read(call->client, &view);
    if (status == TC_OK &&
        !tc_bytes_equal(tc_catalog_view_rules(&view), tc_catalog_view_rules(&call->view))) {
        status = tc_rule_list_read(tc_catalog_view_rules(&view), &later);
        TC_THEN(status, run_creations(call, all, &later));
    }
    tc_rule_list_free(&later);
    tc_catalog_view_free(&view);
    return status;
}

static tc_status create_alone(creating *call, creations *all)
{
    TC_TRY(run_creations(call, all, NULL));
    if (all->count > 0 && call->follows_rules) {
        TC_TRY(follow_later_rules(call, all));
    }
    TC_EACH (c, all) {
        tc_stream *container = call->findings[c->index].vacant;
        tc_state *state = tc_container_state(container);
        if (tc_stage_is_readable(tc_state_stage_of(state, 0, call->names[c->index]))) {
            call->streams[call->numbers[c->index]] = tc_stream_retain(container);
        }
        tc_state_release(state);
    }
    return TC_OK;
}

/* ---- Streams in tables ---- */

typedef struct {
    tc_map keys; /* the options, and which rules match */
    TC_VEC(tc_stream_config *) settings;
    TC_VEC(tc_placement) list;
    TC_VEC(size_t) indices;
} placements;

static tc_status add_placement(const creating *call, size_t index, placements *all, tc_buf *key)
{
    const char *name = call->names[index];
    size_t number;
    key->len = 0;
    tc_buf_put(key, TC_BYTES_OF(call->options[index]));
    TC_EACH (rule, &call->rules.list) {
        tc_buf_u8(key, tc_rule_covers(rule, name));
    }
    TC_TRY(tc_buf_status(key));
    TC_TRY(tc_map_add(&all->keys, tc_buf_view(key), &number));
    if (number == all->settings.count) {
        TC_TRY(TC_PUSH(&all->settings, NULL));
        TC_TRY(TC_NEW(all->settings.items[number], 1));
        TC_TRY(tc_stream_options_settings(call->options[index], all->settings.items[number]));
        TC_TRY(tc_rule_list_apply(&call->rules, name, NULL, all->settings.items[number],
                                  &(bool){false}));
    }
    TC_TRY(TC_PUSH(&all->indices, index));
    return TC_PUSH(&all->list, (tc_placement){name, .settings = all->settings.items[number]});
}

static tc_status end_placements(creating *call, placements *all, tc_status status)
{
    for (size_t i = 0; i < all->list.count; i++) {
        const tc_placement *each = &all->list.items[i];
        if (each->at.container != NULL) {
            tc_status made = tc_stream_at(each->at, each->name,
                                          &call->streams[call->numbers[all->indices.items[i]]]);
            status = made != TC_OK ? made : status;
            tc_stream_close(each->at.container);
        }
    }
    TC_EACH (settings, &all->settings) {
        if (*settings != NULL) {
            tc_stream_config_free(*settings);
        }
        free(*settings);
    }
    TC_VEC_FREE(&all->settings);
    TC_VEC_FREE(&all->list);
    TC_VEC_FREE(&all->indices);
    tc_map_free(&all->keys);
    return status;
}

/* ---- One try ---- */

static bool goes_in_table(const creating *call, size_t index)
{
    const tc_stream_options *options = call->options[index];
    return options->in_table && options->format > 1 &&
           strlen(call->names[index]) <= TC_MAX_SHORT_NAME_BYTES &&
           options->attestation == TC_ATTESTATION_NONE &&
           !tc_rule_list_keeps_alone(&call->rules, call->names[index]);
}

typedef TC_VEC(tc_catalog_alias) alias_list;

static tc_status sort_names(creating *call, creations *alone, placements *placed,
                            alias_list *aliases)
{
    tc_buf key = {0};
    tc_status status = TC_OK;
    for (size_t i = 0; i < call->count && status == TC_OK; i++) {
        const tc_finding *finding = &call->findings[i];
        const tc_rule_terms *drop = finding->at.container == NULL
                                        ? tc_rule_list_find_drop(&call->rules, call->names[i])
                                        : NULL;
        if (finding->at.container != NULL) {
            status = tc_stream_at(finding->at, call->names[i], &call->streams[call->numbers[i]]);
        } else if (drop != NULL) {
            status = TC_FAIL_FOR(TC_CAUSE_DROPPED, TC_ERR_DENIED, "%s: your rule for %s drops it",
                                 call->names[i], drop->pattern);
        } else if (goes_in_table(call, i)) {
            status = add_placement(call, i, placed, &key);
        } else if (finding->vacant != NULL) {
            status = TC_PUSH(alone, (creation){.call = call, .index = i});
        } else {
            tc_catalog_alias alias = {.name_tag =
                                          tc_keys_name_tag(&call->client->keys, call->names[i])};
            tc_random(&alias.stream_tag, sizeof alias.stream_tag);
            status = TC_PUSH(aliases, alias);
        }
    }
    tc_buf_free(&key);
    return status;
}

/* Leaves in the call the names that still have no handle, and is TC_ERR_CONFLICT if there are any.
 */
static tc_status keep_missing(creating *call, tc_status status)
{
    tc_findings_clear(call->findings, call->count);
    tc_rule_list_free(&call->rules);
    size_t kept = 0;
    for (size_t i = 0; i < call->count; i++) {
        if (call->streams[call->numbers[i]] == NULL) {
            call->names[kept] = call->names[i];
            call->options[kept] = call->options[i];
            call->numbers[kept++] = call->numbers[i];
        }
    }
    call->count = kept;
    return status != TC_OK && status != TC_ERR_CONFLICT ? status
           : kept > 0 ? TC_FAIL(TC_ERR_CONFLICT, "another writer came first")
                      : TC_OK;
}

static tc_status try_to_create(creating *call, const tc_attempt *attempt)
{
    creations alone = {0};
    placements placed = {0};
    alias_list aliases = {0};
    tc_status status =
        tc_lookup_merged(call->client, call->names, call->count, call->findings, &call->view);
    if (call->follows_rules) {
        TC_THEN(status, tc_rule_list_read(tc_catalog_view_rules(&call->view), &call->rules));
    }
    TC_THEN(status, sort_names(call, &alone, &placed, &aliases));
    TC_THEN(status, create_alone(call, &alone));
    if (placed.list.count + aliases.count > 0) {
        TC_THEN(status, tc_revisions_settle(attempt, &call->view));
        TC_THEN(status, aliases.count > 0
                            ? tc_revisions_run(call->client, &call->view, &(tc_revisions){0},
                                               aliases.items, aliases.count)
                            : tc_place_in_tables(call->client, &call->view, placed.list.items,
                                                 placed.list.count));
    }
    TC_VEC_FREE(&alone);
    TC_VEC_FREE(&aliases);
    return keep_missing(call, end_placements(call, &placed, status));
}

/* ---- The call ---- */

static tc_status list_own(creating *call, const tc_sorted_names *sorted,
                          const tc_stream_options *const *options,
                          const tc_stream_options *defaults, size_t count)
{
    size_t own = sorted->own.keys.count;
    TC_TRY(TC_NEW(call->names, own));
    TC_TRY(TC_NEW(call->options, own));
    TC_TRY(TC_NEW(call->numbers, own));
    TC_TRY(TC_NEW(call->findings, own));
    TC_TRY(TC_NEW(call->streams, own));
    /* A stream that is named twice gets one handle, with the first options. */
    for (size_t i = 0; i < count; i++) {
        if (sorted->numbers[i] == call->count) {
            const char *name = tc_map_text(&sorted->own, call->count);
            if (!call->may_be_reserved && tc_name_is_reserved(name)) {
                return TC_FAIL(TC_ERR_INVALID,
                               "names that start with " TC_RESERVED_PREFIX " are reserved");
            }
            call->names[call->count] = name;
            call->options[call->count] =
                options != NULL && options[i] != NULL ? options[i] : defaults;
            call->numbers[call->count] = call->count;
            call->count++;
        }
    }
    return TC_OK;
}

static tc_status create_named(creating call, const char *const *names,
                              const tc_stream_options *const *options, size_t count,
                              tc_stream **streams)
{
    tc_client *client = call.client;
    tc_stream_options *defaults = NULL;
    tc_sorted_names sorted = {0};

    tc_status status = tc_open_shared(client, names, count, &sorted, streams);
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        status = streams[i] != NULL || sorted.numbers[i] != TC_MAP_MISSING
                     ? TC_OK
                     : TC_FAIL(TC_ERR_NOT_FOUND, "no such stream: %s", names[i]);
    }
    TC_THEN(status, tc_stream_options_new(&defaults));
    TC_THEN(status, list_own(&call, &sorted, options, defaults, count));
    tc_attempt attempt = tc_attempt_begin(client, 0);
    for (bool again = status == TC_OK && call.count > 0; again;
         again = tc_attempt_after_race(&attempt, &status)) {
        status = try_to_create(&call, &attempt);
    }
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        streams[i] =
            streams[i] != NULL ? streams[i] : tc_stream_retain(call.streams[sorted.numbers[i]]);
        status = tc_stream_check(streams[i]);
    }
    tc_streams_close(streams, status == TC_OK ? 0 : count);
    tc_streams_close(call.streams, call.streams != NULL ? sorted.own.keys.count : 0);
    free((void *)call.names);
    free((void *)call.options);
    free(call.numbers);
    free(call.findings);
    free((void *)call.streams);
    tc_catalog_view_free(&call.view);
    tc_sorted_names_free(&sorted);
    tc_stream_options_free(defaults);
    return status;
}

tc_status tc_stream_create_many(tc_client *client, const char *const *names,
                                const tc_stream_options *const *options, size_t count,
                                tc_stream **streams)
{
    return create_named((creating){client, .follows_rules = true}, names, options, count, streams);
}

tc_status tc_streams_create_without_rules(tc_client *client, const char *const *names,
                                          const tc_stream_options *const *options, size_t count,
                                          tc_stream **streams)
{
    return create_named((creating){.client = client}, names, options, count, streams);
}

tc_status tc_stream_create_reserved(tc_client *client, const char *name,
                                    const tc_stream_options *options, tc_stream **stream)
{
    return create_named((creating){client, .may_be_reserved = true}, &name, &options, 1, stream);
}

tc_status tc_stream_create(tc_client *client, const char *name, const tc_stream_options *options,
                           tc_stream **stream)
{
    return tc_stream_create_many(client, &name, &options, 1, stream);
}
