#include "client/sdk/owner/review.h"

#include "base/clock.h"
#include "base/text.h"
#include "client/core/stream/config_recovery.h"
#include "client/core/stream/disclosure.h"
#include "client/sdk/home/definition_store.h"
#include "client/sdk/home/key_log_store.h"
#include "client/sdk/owner/contacts_copy.h"
#include "client/sdk/owner/groups.h"
#include "client/sdk/owner/recovery.h"
#include "client/sdk/owner/rules.h"

tc_status tc_review_begin(tc_review *review)
{
    TC_TRY(tc_contacts_load(review->client, &review->contacts));
    return tc_zone_load("UTC", &review->utc);
}

tc_status tc_review_close_list(tc_review *review)
{
    review->is_closed = true;
    TC_EACH (each, &review->unseen) {
        if (each->streams > 1) {
            tc_buf_printf(&each->line, ", and on %zu more", each->streams - 1);
        }
        tc_buf_text(&each->line);
        TC_TRY(tc_buf_status(&each->line));
    }
    return TC_OK;
}

void tc_review_free(tc_review *review)
{
    TC_EACH (each, &review->unseen) {
        tc_buf_free(&each->line);
    }
    TC_VEC_FREE(&review->unseen);
    tc_map_free(&review->keys);
    tc_buf_free(&review->key);
    tc_contacts_free(&review->contacts);
    tc_zone_free(review->utc);
}

/* Starts the text of something unseen. */
static void begin_key(tc_review *review, const char *words, const tc_public_key *who)
{
    char id[TC_PUBLIC_ID_BYTES];
    review->key.len = 0;
    tc_buf_printf(&review->key, "%s%s", words,
                  who != NULL ? tc_contacts_label(&review->contacts, who, id) : "");
}

/* Lists what `review->key` describes, or finds whether it is kept. `stream` may be NULL. */
static tc_status decide(tc_review *review, const char *stream, bool *stays)
{
    size_t number = tc_map_find(&review->keys, tc_buf_view(&review->key));
    TC_TRY(tc_buf_status(&review->key));
    *stays = number < review->unseen.count && review->unseen.items[number].is_kept;
    if (review->is_closed) {
        return TC_OK;
    }
    if (number == TC_MAP_MISSING) {
        TC_TRY(TC_RESERVE(&review->unseen, 1));
        TC_TRY(tc_map_add(&review->keys, tc_buf_view(&review->key), &number));
        review->unseen.items[review->unseen.count++] = (tc_unseen){0};
        tc_buf_printf(&review->unseen.items[number].line, "%s%s%s", tc_buf_text(&review->key),
                      stream != NULL ? "; on " : "", stream != NULL ? stream : "");
    }
    review->unseen.items[number].streams += stream != NULL;
    return TC_OK;
}

/* ---- Containers ---- */

static tc_status review_grants(tc_review *review, const tc_state *state,
                               const tc_stream_config *seen, tc_stream_config *config)
{
    tc_buf name = {0};
    if (tc_state_is_table(state)) {
        tc_recovery_name_hidden(&(tc_recovery_facts){.found = (tc_state *)state}, &name);
    } else {
        tc_buf_put(&name, config->name);
    }
    tc_status status = TC_OK;
    TC_EACH (grant, &config->grants) {
        const tc_grant_terms *known = tc_config_recovery_find(seen, config, grant);
        bool stays = grant->revoked || (known != NULL && !known->revoked) ||
                     tc_has_expired(grant->expiry_s, tc_clock_now_ns() / TC_NS_PER_S);
        if (!stays) {
            begin_key(review, "a grant to ", &grant->reader);
            tc_buf_printf(&review->key, " of ");
            tc_disclosure_brief(state, grant, &review->key);
            TC_THEN(status, decide(review, tc_buf_text(&name), &stays));
        }
        if (!stays || !tc_signature_key_is_valid(&grant->reader)) {
            tc_stream_config_revoke(config, grant);
        }
        tc_config_recovery_distrust(known, config, grant);
        /* What the home saw may be a thief's word too, so only the reader's log names its key. */
        tc_grant_take_key(NULL, grant);
    }
    tc_buf_free(&name);
    return status;
}

static tc_status review_rule(void *context, const tc_rule_terms *rule, bool *stays)
{
    tc_review *review = context;
    tc_buf description = {0};
    bool grants = rule->kind == TC_RULE_GRANT;
    tc_rule_describe(rule, review->utc, &description);
    begin_key(review, grants ? "a standing grant to " : "a rule",
              grants ? &rule->grant.reader : NULL);
    tc_buf_printf(&review->key, " for %s: %s", rule->pattern, tc_buf_text(&description));
    tc_buf_free(&description);
    /* It is shown on a terminal, and no honest client writes any other. */
    *stays = false;
    return tc_text_is_printable(tc_buf_view(&review->key)) ? decide(review, NULL, stays) : TC_OK;
}

static tc_status review_contacts(tc_review *review, tc_bytes lines)
{
    tc_contacts found = {0};
    tc_status status = tc_contacts_decode(lines, &found) == TC_ERR_MEMORY ? TC_ERR_MEMORY : TC_OK;
    for (size_t i = 0; i < found.keys.count && status == TC_OK; i++) {
        const char *name = tc_map_text(&found.names, i);
        char id[TC_PUBLIC_ID_BYTES];
        bool stays = false;
        tc_public_id_format(&found.keys.items[i], id);
        begin_key(review, "the contact ", NULL);
        tc_buf_printf(&review->key, "%s, as %s", name, id);
        if (tc_map_find(&review->contacts.names, tc_bytes_text(name)) == TC_MAP_MISSING) {
            status = decide(review, NULL, &stays);
        }
        TC_THEN(status, stays ? tc_client_set_contact(review->client, name, id) : TC_OK);
    }
    tc_contacts_free(&found);
    return status;
}

/* NULL where the home has no sound copy of a definition of this very stream. */
static tc_definition *open_seen(tc_client *client, const tc_definition *found)
{
    tc_definition_store_entry entry;
    tc_definition *seen = NULL;
    if (tc_definition_store_read(tc_anchor_store_home(client->anchors), &found->stream, &entry) ==
            TC_OK &&
        entry.number > 0 && tc_definition_store_is_same_stream(&entry, found)) {
        (void)!tc_definition_open(&client->keys, &found->stream, entry.definition, &seen);
    }
    tc_definition_store_entry_free(&entry);
    return seen;
}

tc_status tc_review_container(tc_review *review, const tc_state *state, tc_arena *arena,
                              tc_stream_config *config)
{
    static const tc_stream_config nothing;
    if (config->grants.count + config->rules.len == 0) {
        return TC_OK;
    }
    tc_definition *seen = open_seen(review->client, state->definition);
    const tc_stream_config *known = seen != NULL ? &seen->config : &nothing;
    tc_status status = review_grants(review, state, known, config);
    if (config->kind == TC_KIND_CATALOG) {
        TC_THEN(status, tc_rules_keep_known(known->rules, review_rule, review, arena, config));
    } else if (strcmp(state->definition->name, TC_CONTACTS_COPY_NAME) == 0) {
        tc_bytes lines;
        if (tc_contacts_copy_read(config->rules, &lines) != TC_OK) {
            config->rules = (tc_bytes){0}; /* or a thief could keep it from being replaced */
        }
        TC_THEN(status, review_contacts(review, lines));
    } else {
        config->rules = (tc_bytes){0};
    }
    tc_definition_release(seen);
    return status;
}

/* ---- Groups ---- */

tc_status tc_review_group(tc_review *review, const tc_key_log *log, tc_public_keys *members)
{
    tc_stream_id place = tc_key_log_place(&log->id);
    tc_held_log seen = {0};
    tc_buf name = {0};
    char id[TC_PUBLIC_ID_BYTES];
    tc_public_id_format(&log->id, id);
    tc_group_put_name(review->client, log, &name);
    /* With a damaged file, it has seen none. */
    (void)!tc_key_log_store_read(tc_anchor_store_home(review->client->anchors), &place, &seen);
    tc_status status = TC_OK;
    for (size_t i = 0; i < log->member_count && status == TC_OK; i++) {
        const tc_public_key *member = &log->members[i].id;
        bool stays = tc_key_log_member(&seen.log, member) != NULL;
        if (!stays) {
            begin_key(review, "the member ", member);
            tc_buf_printf(&review->key, " of the group %s (%s)", tc_buf_text(&name), id);
            status = decide(review, NULL, &stays);
        }
        TC_THEN(status,
                stays && tc_signature_key_is_valid(member) ? TC_PUSH(members, *member) : TC_OK);
    }
    tc_buf_free(&seen.bytes);
    tc_buf_free(&name);
    return status;
}
