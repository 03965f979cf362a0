#include "client/sdk/owner/rules.h"

#include "base/civil.h"
#include "base/clock.h"
#include "base/text_cursor.h"
#include "client/core/values/statistic.h"
#include "client/core/write/rule.h"
#include "client/sdk/owner/grant.h"
#include "client/sdk/session/contacts.h"
#include "client/sdk/session/listing.h"
#include "client/sdk/table/catalog_edit.h"
#include "client/sdk/table/revision.h"

/* ---- Changing them ---- */

typedef struct {
    tc_bytes removed;
    tc_rule_terms *added; /* may be NULL */
} rule_edit;

static bool is_replaced(const rule_edit *e, const tc_rule_terms *rule)
{
    return e->added != NULL && e->added->kind == TC_RULE_RETENTION &&
           rule->kind == TC_RULE_RETENTION && strcmp(rule->pattern, e->added->pattern) == 0;
}

static tc_status write_rules(const rule_edit *e, const tc_rule_list *rules, tc_buf *encoded,
                             tc_buf *out)
{
    tc_rule_terms added = e->added != NULL ? *e->added : (tc_rule_terms){0};
    size_t count = 0;
    TC_EACH (rule, &rules->list) {
        for (size_t i = 0; is_replaced(e, rule) && i < TC_KEPT_KINDS; i++) {
            added.policy.lengths[i] =
                added.policy.lengths[i] != NULL ? added.policy.lengths[i] : rule->policy.lengths[i];
        }
        if (!is_replaced(e, rule) && !tc_bytes_equal(rule->encoded, e->removed)) {
            tc_buf_blob(out, rule->encoded);
            count++;
        }
    }
    if (e->added == NULL) {
        return TC_OK;
    }
    TC_TRY(tc_policy_check(&added.policy));
    tc_rule_encode(&added, encoded);
    added.encoded = tc_buf_view(encoded);
    if (added.kind != TC_RULE_RETENTION && tc_rule_list_has(rules, &added)) {
        return TC_OK;
    }
    tc_buf_blob(out, added.encoded);
    return count < TC_MAX_RULES
               ? tc_buf_status(encoded)
               : TC_FAIL(TC_ERR_LIMIT, "an identity has at most %d rules", TC_MAX_RULES);
}

static tc_status edit_rules(void *context, tc_catalog *catalog, tc_buf *stored, bool *changed)
{
    (void)catalog;
    tc_rule_list rules = {0};
    tc_buf encoded = {0}, out = {0};
    tc_status status = tc_rule_list_read(tc_buf_view(stored), &rules);
    TC_THEN(status, write_rules(context, &rules, &encoded, &out));
    *changed = !tc_bytes_equal(tc_buf_view(&out), tc_buf_view(stored));
    tc_rule_list_free(&rules);
    tc_buf_free(&encoded);
    tc_buf_free(stored);
    *stored = out;
    return status;
}

/* Whoever was placing names under the former rules has either done so afterwards, or never will. */
static tc_status change_rules(tc_client *client, rule_edit *edit)
{
    tc_catalog_view view = {0};
    tc_attempt attempt = tc_attempt_begin(client, 0);
    tc_status status;
    do {
        status = tc_catalog_cache_refresh(client, &view);
        TC_THEN(status, tc_revisions_settle(&attempt, &view));
        TC_THEN(status, tc_catalog_edit_view(client, &view, edit_rules, edit));
    } while (tc_attempt_after_race(&attempt, &status));
    tc_catalog_view_free(&view);
    return status;
}

tc_status tc_rules_add(tc_client *client, tc_rule_terms *rule)
{
    return change_rules(client, &(rule_edit){.added = rule});
}

static tc_status add_rule(tc_client *client, const char *pattern, tc_rule_terms *rule)
{
    tc_locator where = {0};
    tc_status status = tc_client_need_identity(client);
    TC_THEN(status, tc_locator_read(client, pattern, true, &where));
    if (status == TC_OK && (!TC_SAME(where.owner, client->keys.public_key) ||
                            tc_name_after_owner(where.rest) != where.rest)) {
        status = TC_FAIL(TC_ERR_INVALID,
                         "a rule is for your own streams, so its pattern names no owner");
    }
    /* A whole name must match, whatever the order of its labels. */
    if (status == TC_OK && *tc_name_find(where.rest, "*") == '\0') {
        status = tc_locator_read(client, pattern, false, &where);
    }
    rule->pattern = where.rest;
    TC_THEN(status, tc_rules_add(client, rule));
    tc_buf_free(&where.text);
    return status;
}

tc_status tc_client_add_grant_rule(tc_client *client, const char *pattern, const char *reader,
                                   const tc_grant *grant)
{
    tc_rule_terms rule = {.kind = TC_RULE_GRANT};
    tc_grant_request *request = &rule.grant;
    tc_zone *utc;
    TC_TRY(tc_client_need_identity(client));
    TC_TRY(tc_grant_to_request(grant, client, reader, request));
    TC_TRY(tc_zone_load("UTC", &utc));
    /* A date without a zone stays text, for each stream's own zone. */
    tc_range times = request->times;
    tc_status status = TC_OK;
    for (size_t i = 0; i < TC_COUNT(request->texts); i++) {
        if (request->texts[i] != NULL) {
            TC_THEN(status, tc_time_parse(request->zone != NULL ? request->zone : utc,
                                          request->texts[i], i == 0 ? &times.from : &times.to));
            request->texts[i] = request->zone != NULL ? NULL : request->texts[i];
        }
    }
    TC_THEN(status, tc_granting_expiry(request, utc, &request->expiry_s));
    tc_zone_free(utc);
    request->times = request->zone != NULL ? times : request->times;
    for (size_t i = 0; i < request->column_count; i++) {
        TC_THEN(status, tc_name_check_column(tc_bytes_text(request->columns[i])));
    }
    if (status == TC_OK && tc_range_is_empty(times)) {
        status = TC_FAIL(TC_ERR_INVALID, "the range ends before it starts");
    }
    return TC_THEN(status, add_rule(client, pattern, &rule));
}

tc_status tc_client_add_retention_rule(tc_client *client, const char *pattern, const char *points,
                                       const char *windows, const char *views)
{
    return add_rule(client, pattern,
                    &(tc_rule_terms){TC_RULE_RETENTION, .policy = {{points, windows, views}}});
}

tc_status tc_client_add_drop_rule(tc_client *client, const char *pattern)
{
    return add_rule(client, pattern, &(tc_rule_terms){.kind = TC_RULE_DROP});
}

/* ---- Listing them ---- */

struct tc_rules {
    tc_client *client;
    tc_catalog_view view;
    tc_rule_list rules;
    tc_map texts;
    TC_VEC(size_t) readers, descriptions; /* among the texts */
};

static void describe_end(const char *word, const char *text, int64_t time_ns, const tc_zone *utc,
                         tc_buf *out)
{
    char formatted[TC_TEXT_BYTES];
    if (text == NULL && time_ns > TC_TIME_MIN && time_ns < TC_TIME_MAX) {
        tc_time_format(utc, time_ns - tc_floor_mod(time_ns, TC_NS_PER_S), formatted);
        text = formatted;
    }
    if (text != NULL) {
        tc_buf_printf(out, ", %s %s", word, text);
    }
}

static void describe_grant(const tc_grant_request *grant, const tc_zone *utc, tc_buf *out)
{
    static const char *const kinds[] = {"every point", "",
                                        "reading, writing and deleting all points",
                                        "committing devices' frames"};
    tc_buf_printf(out, "%s", kinds[grant->kind]);
    if (grant->kind == TC_GRANT_RESOLUTION) {
        char length[TC_TEXT_BYTES];
        uint32_t parts = grant->parts != 0 ? grant->parts : tc_statistic_parts(TC_STAT_MEAN);
        for (tc_stat stat = 0; tc_stat_name(stat) != NULL; stat++) {
            if ((tc_statistic_parts(stat) & ~parts) == 0) {
                tc_buf_printf(out, "%s%s", out->len > 0 ? ", " : "", tc_stat_name(stat));
            }
        }
        tc_buf_printf(out, " of %s", grant->column_count == 0 ? "every column" : "");
        for (size_t i = 0; i < grant->column_count; i++) {
            tc_buf_printf(out, "%s'%s'", i > 0 ? ", " : "", grant->columns[i]);
        }
        tc_period_format(grant->resolution, length);
        tc_buf_printf(out, " for each %s", length);
    }
    describe_end("from", grant->texts[0], grant->times.from, utc, out);
    describe_end("until", grant->texts[1], grant->times.to, utc, out);
    describe_end("expiring at", NULL,
                 grant->expiry_s != 0 ? grant->expiry_s * TC_NS_PER_S : TC_TIME_MAX, utc, out);
    tc_buf_printf(out, "%s", grant->is_private ? ", in private" : "");
}

void tc_rule_describe(const tc_rule_terms *rule, const tc_zone *utc, tc_buf *out)
{
    static const char *const kept[] = {"points", "windows", "views"};
    if (rule->kind == TC_RULE_GRANT) {
        describe_grant(&rule->grant, utc, out);
    } else if (rule->kind == TC_RULE_DROP) {
        tc_buf_printf(out, "discards what is sent");
    }
    for (size_t i = 0; i < TC_KEPT_KINDS; i++) {
        const char *length = rule->policy.lengths[i];
        if (length != NULL) {
            tc_buf_printf(out, "%s%s for %s", out->len > 0 ? ", " : "keeps ", kept[i],
                          tc_is_digit((uint8_t)length[0]) ? length : "ever");
        }
    }
}

static tc_status make_texts(tc_rules *rules)
{
    tc_contacts contacts = {0};
    tc_buf text = {0};
    tc_zone *utc = NULL;
    tc_status status = tc_contacts_load(rules->client, &contacts);
    TC_THEN(status, tc_zone_load("UTC", &utc));
    for (size_t i = 0, number = 0; i < rules->rules.list.count && status == TC_OK; i++) {
        const tc_rule_terms *rule = &rules->rules.list.items[i];
        char id[TC_PUBLIC_ID_BYTES];
        text.len = 0;
        tc_rule_describe(rule, utc, &text);
        status = tc_map_add(&rules->texts, tc_buf_view(&text), &number);
        TC_THEN(status, TC_PUSH(&rules->descriptions, number));
        TC_THEN(status,
                tc_map_add(&rules->texts,
                           tc_bytes_text(rule->kind == TC_RULE_GRANT
                                             ? tc_contacts_label(&contacts, &rule->grant.reader, id)
                                             : ""),
                           &number));
        TC_THEN(status, TC_PUSH(&rules->readers, number));
    }
    tc_zone_free(utc);
    tc_buf_free(&text);
    tc_contacts_free(&contacts);
    return status;
}

tc_status tc_rules_open(tc_client *client, tc_rules **rules)
{
    TC_TRY(TC_NEW(*rules, 1));
    (*rules)->client = client;
    tc_status status = tc_catalog_cache_read(client, &(*rules)->view);
    TC_THEN(status, tc_rule_list_read(tc_catalog_view_rules(&(*rules)->view), &(*rules)->rules));
    if (status == TC_OK && (*rules)->rules.list.count > 0) {
        status = make_texts(*rules);
    }
    if (status != TC_OK) {
        tc_rules_close(*rules);
        *rules = NULL;
    }
    return status;
}

void tc_rules_close(tc_rules *rules)
{
    if (rules != NULL) {
        tc_rule_list_free(&rules->rules);
        tc_catalog_view_free(&rules->view);
        tc_map_free(&rules->texts);
        TC_VEC_FREE(&rules->readers);
        TC_VEC_FREE(&rules->descriptions);
        free(rules);
    }
}

size_t tc_rules_count(const tc_rules *rules)
{
    return rules->rules.list.count;
}

static const tc_rule_terms *rule_at(const tc_rules *rules, size_t index)
{
    TC_ASSERT(index < rules->rules.list.count);
    return &rules->rules.list.items[index];
}

tc_rule_kind tc_rules_kind(const tc_rules *rules, size_t index)
{
    return rule_at(rules, index)->kind;
}

const char *tc_rules_pattern(const tc_rules *rules, size_t index)
{
    return rule_at(rules, index)->pattern;
}

const char *tc_rules_description(const tc_rules *rules, size_t index)
{
    TC_ASSERT(index < rules->descriptions.count);
    return tc_map_text(&rules->texts, rules->descriptions.items[index]);
}

const char *tc_rules_reader(const tc_rules *rules, size_t index)
{
    TC_ASSERT(index < rules->readers.count);
    return tc_map_text(&rules->texts, rules->readers.items[index]);
}

bool tc_rules_is_dropped(const tc_rules *rules, const char *name)
{
    tc_buf canonical = {0};
    bool drops = rules->rules.list.count > 0 && tc_name_after_owner(name) == name &&
                 tc_name_canonical(name, false, &canonical) == TC_OK &&
                 tc_rule_list_find_drop(&rules->rules, tc_buf_text(&canonical)) != NULL;
    tc_buf_free(&canonical);
    return drops;
}

tc_status tc_rules_remove(tc_rules *rules, size_t index)
{
    return change_rules(rules->client, &(rule_edit){.removed = rule_at(rules, index)->encoded});
}

/* ---- Revoking ---- */

static tc_status revoke_rules(tc_client *client, const char *pattern, const char *reader,
                              bool removes, tc_grant_rule_visitor *visit, void *context)
{
    tc_public_key key;
    tc_buf canonical = {0};
    tc_rules *rules = NULL;
    TC_TRY(tc_client_need_identity(client));
    TC_TRY(tc_contacts_resolve(client, tc_bytes_text(reader), &key));
    tc_status status = tc_name_canonical(pattern, *tc_name_find(pattern, "*") != '\0', &canonical);
    TC_THEN(status, tc_rules_open(client, &rules));
    for (size_t i = 0; status == TC_OK && i < tc_rules_count(rules); i++) {
        const tc_rule_terms *rule = rule_at(rules, i);
        if (rule->kind != TC_RULE_GRANT || !TC_SAME(rule->grant.reader, key)) {
            continue;
        }
        bool is_covered = tc_name_matches(tc_buf_text(&canonical), rule->pattern);
        status = is_covered && removes ? tc_rules_remove(rules, i) : TC_OK;
        if (status == TC_OK && visit != NULL) {
            visit(context, rule->pattern, is_covered);
        }
    }
    tc_rules_close(rules);
    tc_buf_free(&canonical);
    return status;
}

tc_status tc_client_revoke_rules(tc_client *client, const char *pattern, const char *reader,
                                 tc_grant_rule_visitor *visit, void *context)
{
    return revoke_rules(client, pattern, reader, true, visit, context);
}

tc_status tc_client_preview_revoke_rules(tc_client *client, const char *pattern, const char *reader,
                                         tc_grant_rule_visitor *visit, void *context)
{
    return revoke_rules(client, pattern, reader, false, visit, context);
}
