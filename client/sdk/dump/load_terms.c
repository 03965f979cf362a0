#include "client/sdk/dump/load_terms.h"

#include "base/clock.h"
#include "client/sdk/owner/grant.h"
#include "client/sdk/owner/rules.h"
#include "client/sdk/session/catalog_cache.h"
#include "client/sdk/session/contacts.h"

tc_status tc_load_retention(const tc_transfer *transfer, const tc_dump_set *set,
                            tc_stream *const *streams, const bool *existed)
{
    const tc_period periods[] = {set->options.keep[0], set->options.keep[1], set->keep_views};
    char texts[TC_KEPT_KINDS][TC_TEXT_BYTES] = {""};
    bool any = false;
    for (size_t i = 0; i < TC_KEPT_KINDS; i++) {
        if (periods[i].count > 0) {
            tc_period_format(periods[i], texts[i]);
            any = true;
        }
    }
    tc_stream *made[TC_MAX_RESIDENTS];
    size_t count = 0, differing = set->names.count;
    for (size_t i = 0; i < set->names.count; i++) {
        made[count] = streams[i];
        count += !existed[i];
        bool differs = strcmp(tc_stream_points_retention(streams[i]), texts[0]) != 0 ||
                       strcmp(tc_stream_windows_retention(streams[i]), texts[1]) != 0 ||
                       strcmp(tc_stream_views_retention(streams[i]), texts[2]) != 0;
        differing = existed[i] && differs ? TC_MIN(differing, i) : differing;
    }
    if (differing < set->names.count) {
        TC_TRANSFER_WARN(transfer,
                         "%s was here before, and keeps its retention, which is not the dump's",
                         set->names.items[differing]);
    }
    return any && count > 0 ? tc_stream_change_retention_many(made, count, texts[0], texts[1],
                                                              texts[2], NULL, NULL)
                            : TC_OK;
}

tc_status tc_load_digests(const tc_transfer *transfer, const tc_dump_set *set,
                          tc_stream *const *streams)
{
    TC_EACH (digest, &set->digests) {
        TC_TRY(digest->parts & TC_PART_HISTOGRAM
                   ? tc_stream_add_histogram(streams[0], digest->columns.items,
                                             digest->columns.count, digest->bounds.low,
                                             digest->bounds.high, TC_BIN_COUNT(digest->parts))
                   : tc_stream_add_regression(streams[0], digest->columns.items,
                                              digest->columns.count));
    }
    if (set->digests.count > 0 && tc_dump_set_has_decayed(set)) {
        TC_TRANSFER_WARN(transfer,
                         "%s: its digests are built anew from the points, so they lack the time "
                         "that has decayed",
                         set->names.items[0]);
    }
    return TC_OK;
}

static bool has_expired(const tc_grant_request *grant)
{
    return grant->expiry_s != 0 && grant->expiry_s <= tc_clock_now_ns() / TC_NS_PER_S;
}

/* What a reader has on a stream before a set's grants are made. */
typedef enum {
    HAS_NOTHING,
    HAS_GRANTS,
    WAS_REVOKED
} standing;

static standing standing_of(tc_stream *stream, const tc_public_key *reader)
{
    standing found = HAS_NOTHING;
    tc_state *state = tc_stream_look(stream, &(uint32_t){0});
    TC_EACH (grant, &state->definition->config.grants) {
        found = TC_SAME(grant->reader, *reader)
                    ? TC_MAX(found, grant->revoked ? WAS_REVOKED : HAS_GRANTS)
                    : found;
    }
    tc_state_release(state);
    return found;
}

typedef struct {
    const tc_transfer *transfer;
    const char *reader;
    uint64_t *count;
    bool has_warned;
} granting;

/* A longer window, or decay, can leave nothing of a grant. */
static tc_status note_grant(void *context, tc_stream *stream, tc_status outcome)
{
    granting *g = context;
    bool is_impossible =
        outcome == TC_ERR_INVALID || outcome == TC_ERR_INCOMPLETE || outcome == TC_ERR_LIMIT;
    if (is_impossible && !g->has_warned) {
        TC_TRANSFER_WARN(g->transfer, "a grant to %s on %s could not be made again: %s", g->reader,
                         tc_stream_name(stream), tc_last_error());
    }
    g->has_warned |= is_impossible;
    *g->count += outcome == TC_OK;
    return is_impossible ? TC_OK : outcome;
}

static tc_status restore_grant(const tc_transfer *transfer, const tc_dump_set *set,
                               const tc_grant_request *request, tc_stream *const *streams,
                               size_t count, granting *g)
{
    tc_grant grant = {request->kind,
                      request->times,
                      .resolution = request->resolution,
                      .parts = request->parts,
                      .columns = {(char **)request->columns, request->column_count, 0},
                      .expiry_s = request->expiry_s,
                      .is_private = request->is_private,
                      .rounds_inward = true};
    /* The keys of a grant that expires end with a window, which may now be longer. */
    if (request->kind == TC_GRANT_RANGE && request->expiry_s != 0 &&
        tc_period_nominal_ns(transfer->window) > 0 &&
        !tc_period_equal(transfer->window, set->options.window)) {
        grant.times.to = TC_MIN(grant.times.to, request->expiry_s * TC_NS_PER_S);
    }
    if (request->kind == TC_GRANT_RESOLUTION && request->resolution.unit == TC_UNIT_NS &&
        tc_dump_set_has_decayed(set)) {
        TC_TRANSFER_WARN(transfer,
                         "%s: a shared resolution of less than a day is built anew, so it may lack "
                         "the time that has decayed",
                         set->names.items[0]);
    }
    tc_status status = tc_stream_grant_many(streams, count, g->reader, &grant, note_grant, g);
    tc_buf_free(&grant.disclosure);
    tc_buf_free(&grant.warnings);
    return status;
}

static tc_status restore_reader(const tc_transfer *transfer, const tc_dump_set *set,
                                const tc_public_key *key, tc_stream *const *streams,
                                bool is_resumed, tc_load_tally *tally)
{
    char reader[TC_PUBLIC_ID_BYTES];
    tc_stream *granted[TC_MAX_RESIDENTS];
    size_t number, count = 0;
    standing most = HAS_NOTHING;
    tc_public_id_format(key, reader);
    for (size_t i = 0; i < set->names.count; i++) {
        standing each = standing_of(streams[i], key);
        granted[count] = streams[i];
        count += each == HAS_NOTHING || (each == HAS_GRANTS && is_resumed);
        most = TC_MAX(most, each);
    }
    if (count < set->names.count) {
        TC_TRANSFER_WARN(transfer, "%s %s here, and gets none from the dump on %s%s", reader,
                         most == WAS_REVOKED ? "was revoked" : "has grants", set->names.items[0],
                         set->names.count > 1 ? " and the like" : "");
    }
    TC_TRY(most == WAS_REVOKED ? tc_map_add(&tally->revoked, TC_BYTES_OF(*key), &number) : TC_OK);
    TC_TRY(tc_map_add(&tally->readers, TC_BYTES_OF(*key), &number));
    TC_TRY(number >= tally->counts.count ? TC_PUSH(&tally->counts, 0) : TC_OK);
    granting g = {transfer, reader, .count = &tally->counts.items[number]};
    TC_EACH (rule, &set->grants.list) {
        if (count > 0 && TC_SAME(rule->grant.reader, *key) && !has_expired(&rule->grant)) {
            TC_TRY(restore_grant(transfer, set, &rule->grant, granted, count, &g));
        }
    }
    return TC_OK;
}

tc_status tc_load_grants(const tc_transfer *transfer, const tc_dump_set *set,
                         tc_stream *const *streams, bool is_resumed, tc_load_tally *tally)
{
    if (transfer->omits_grants) {
        return TC_OK;
    }
    TC_EACH (rule, &set->grants.list) {
        const tc_rule_terms *first = set->grants.list.items;
        while (!TC_SAME(first->grant.reader, rule->grant.reader)) {
            first++;
        }
        TC_TRY(first == rule
                   ? restore_reader(transfer, set, &rule->grant.reader, streams, is_resumed, tally)
                   : TC_OK);
    }
    if (set->had_devices) {
        TC_TRANSFER_WARN(transfer, "%s has new keys, so its devices have to be provisioned again",
                         set->names.items[0]);
    }
    return TC_OK;
}

static void tell_of_rule(const tc_transfer *transfer, const tc_rule_terms *rule, const tc_zone *utc)
{
    tc_buf description = {0};
    char reader[TC_PUBLIC_ID_BYTES] = "";
    tc_rule_describe(rule, utc, &description);
    if (rule->kind == TC_RULE_GRANT) {
        tc_public_id_format(&rule->grant.reader, reader);
    }
    tc_error_set("rule for %s: %s%s%s", rule->pattern, tc_buf_text(&description),
                 reader[0] != '\0' ? ", to " : "", reader);
    tc_transfer_tell(transfer, false);
    tc_buf_free(&description);
}

/* Whether the owner has already said something else for the pattern. */
static bool is_decided(const tc_rule_list *stored, const tc_rule_terms *rule)
{
    TC_EACH (each, &stored->list) {
        if (each->kind == rule->kind && strcmp(each->pattern, rule->pattern) == 0 &&
            TC_SAME(each->grant.reader, rule->grant.reader)) {
            return true;
        }
    }
    return false;
}

tc_status tc_load_rules(const tc_transfer *transfer, tc_bytes encoded, const tc_load_tally *tally)
{
    tc_rule_list rules = {0}, stored = {0};
    tc_catalog_view view = {0};
    tc_zone *utc;
    TC_TRY(tc_zone_load("UTC", &utc));
    tc_status status = tc_rule_list_read(encoded, &rules);
    TC_THEN(status, tc_catalog_cache_refresh(transfer->client, &view));
    TC_THEN(status, tc_rule_list_read(tc_catalog_view_rules(&view), &stored));
    TC_EACH (rule, &rules.list) {
        bool is_left_out =
            is_decided(&stored, rule) ||
            tc_map_find(&tally->revoked, TC_BYTES_OF(rule->grant.reader)) != TC_MAP_MISSING ||
            (rule->kind == TC_RULE_GRANT && (transfer->omits_grants || has_expired(&rule->grant)));
        if (!is_left_out && TC_THEN(status, tc_rules_add(transfer->client, rule)) == TC_OK) {
            tell_of_rule(transfer, rule, utc);
        }
    }
    tc_rule_list_free(&rules);
    tc_rule_list_free(&stored);
    tc_catalog_view_free(&view);
    tc_zone_free(utc);
    return status;
}

void tc_load_tally_end(const tc_transfer *transfer, tc_load_tally *tally)
{
    tc_contacts contacts = {0};
    bool has_contacts =
        tally->counts.count > 0 && tc_contacts_load(transfer->client, &contacts) == TC_OK;
    for (size_t i = 0; i < tally->counts.count; i++) {
        char id[TC_PUBLIC_ID_BYTES];
        tc_buf text = {0};
        const tc_public_key *reader = (const tc_public_key *)tally->readers.keys.items[i].data;
        tc_buf_printf(&text, "%llu grant%s to %s", (unsigned long long)tally->counts.items[i],
                      tally->counts.items[i] == 1 ? "" : "s",
                      tc_contacts_label(has_contacts ? &contacts : &(tc_contacts){0}, reader, id));
        if (tally->counts.items[i] > 0 && transfer->note != NULL) {
            transfer->note(transfer->context, false, tc_buf_text(&text));
        }
        tc_buf_free(&text);
    }
    tc_contacts_free(&contacts);
    tc_map_free(&tally->readers);
    tc_map_free(&tally->revoked);
    TC_VEC_FREE(&tally->counts);
}
