#include "client/core/write/rule.h"

static void put_text(const char *text, tc_buf *out)
{
    tc_buf_u8(out, text != NULL);
    if (text != NULL) {
        tc_buf_put(out, tc_bytes_at(text, strlen(text) + 1));
    }
}

static const char *take_text(tc_cursor *in)
{
    if (!tc_cursor_varint(in, 1)) {
        return NULL;
    }
    const char *text = (const char *)in->rest.data;
    tc_cursor_take(in, strnlen(text, in->rest.len) + 1);
    return in->failed ? NULL : text;
}

void tc_rule_encode(const tc_rule_terms *rule, tc_buf *out)
{
    const tc_grant_request *grant = &rule->grant;
    tc_buf_u8(out, (uint8_t)rule->kind);
    put_text(rule->pattern, out);
    for (size_t i = 0; rule->kind == TC_RULE_RETENTION && i < TC_KEPT_KINDS; i++) {
        put_text(rule->policy.lengths[i], out);
    }
    if (rule->kind != TC_RULE_GRANT) {
        return;
    }
    tc_buf_put(out, TC_BYTES_OF(grant->reader));
    tc_buf_u8(out, (uint8_t)grant->kind);
    tc_buf_svarint(out, grant->times.from);
    tc_buf_svarint(out, grant->times.to);
    put_text(grant->texts[0], out);
    put_text(grant->texts[1], out);
    tc_period_encode(grant->resolution, out);
    tc_buf_varint(out, grant->parts);
    tc_buf_varint(out, grant->column_count);
    for (size_t i = 0; i < grant->column_count; i++) {
        put_text(grant->columns[i], out);
    }
    if (grant->expiry_s != 0 || grant->is_private) {
        tc_buf_varint(out, (uint64_t)grant->expiry_s);
        tc_buf_u8(out, grant->is_private);
    }
}

static tc_status read_grant(tc_cursor *in, tc_arena *arena, tc_grant_request *grant)
{
    const char **columns;
    TC_CURSOR_INTO(in, grant->reader);
    grant->kind = (tc_grant_kind)tc_cursor_varint(in, TC_GRANT_RELAY);
    grant->times.from = tc_cursor_svarint(in, TC_TIME_MIN, TC_TIME_MAX);
    grant->times.to = tc_cursor_svarint(in, TC_TIME_MIN, TC_TIME_MAX);
    grant->texts[0] = take_text(in);
    grant->texts[1] = take_text(in);
    grant->rounds_inward[0] = grant->rounds_inward[1] = true;
    grant->resolution = tc_period_decode(in);
    grant->parts = (uint32_t)tc_cursor_varint(in, UINT16_MAX);
    grant->column_count = tc_cursor_varint(in, TC_MAX_COLUMNS);
    TC_TRY(TC_ARENA_NEW(arena, columns, grant->column_count));
    grant->columns = columns;
    for (size_t i = 0; i < grant->column_count; i++) {
        columns[i] = take_text(in);
        tc_cursor_require(in, columns[i] != NULL);
    }
    if (in->rest.len > 0) {
        grant->expiry_s = (int64_t)tc_cursor_varint(in, INT64_MAX / TC_NS_PER_S);
        grant->is_private = tc_cursor_varint(in, grant->kind < TC_GRANT_WRITE);
    }
    tc_cursor_require(in, (grant->kind == TC_GRANT_RESOLUTION) == (grant->resolution.count > 0));
    return TC_OK;
}

tc_status tc_rule_list_read(tc_bytes encoded, tc_rule_list *rules)
{
    bool has_later_kind = false;
    for (tc_cursor all = tc_cursor_over(encoded); all.rest.len > 0;) {
        tc_rule_terms rule = {.encoded = tc_cursor_blob(&all)};
        tc_cursor in = tc_cursor_over(rule.encoded);
        uint8_t kind = tc_cursor_u8(&in);
        if (kind > TC_RULE_DROP) {
            has_later_kind = true;
            continue;
        }
        rule.kind = (tc_rule_kind)kind;
        rule.pattern = take_text(&in);
        for (size_t i = 0; rule.kind == TC_RULE_RETENTION && i < TC_KEPT_KINDS; i++) {
            rule.policy.lengths[i] = take_text(&in);
        }
        if (rule.kind == TC_RULE_GRANT) {
            TC_TRY(read_grant(&in, &rules->arena, &rule.grant));
        }
        if (!tc_cursor_done(&in) || rule.pattern == NULL) {
            return TC_FAIL(TC_ERR_VERIFY, "the catalog's rules are malformed");
        }
        TC_TRY(TC_PUSH(&rules->list, rule));
    }
    return has_later_kind
               ? TC_FAIL(TC_ERR_FORMAT, "a rule needs a newer release than this one, " TC_VERSION)
               : TC_OK;
}

void tc_rule_list_free(tc_rule_list *rules)
{
    TC_VEC_FREE(&rules->list);
    tc_arena_free(&rules->arena);
}

bool tc_rule_list_has(const tc_rule_list *rules, const tc_rule_terms *rule)
{
    TC_EACH (each, &rules->list) {
        if (tc_bytes_equal(each->encoded, rule->encoded)) {
            return true;
        }
    }
    return false;
}

tc_status tc_rules_keep_known(tc_bytes known, tc_rule_judge *judge, void *context, tc_arena *arena,
                              tc_stream_config *config)
{
    tc_rule_list seen = {0}, found = {0};
    tc_buf kept = {0};
    tc_status status = tc_rule_list_read(known, &seen) == TC_ERR_MEMORY ||
                               tc_rule_list_read(config->rules, &found) == TC_ERR_MEMORY
                           ? TC_ERR_MEMORY
                           : TC_OK;
    TC_EACH (rule, &found.list) {
        bool stays = tc_rule_list_has(&seen, rule);
        TC_THEN(status, stays || judge == NULL ? TC_OK : judge(context, rule, &stays));
        if (stays) {
            tc_buf_blob(&kept, rule->encoded);
        }
    }
    config->rules = tc_buf_view(&kept);
    TC_THEN(status, tc_buf_status(&kept));
    TC_THEN(status, tc_arena_keep(arena, &config->rules));
    tc_rule_list_free(&seen);
    tc_rule_list_free(&found);
    tc_buf_free(&kept);
    return status;
}

bool tc_rule_covers(const tc_rule_terms *rule, const char *name)
{
    return !tc_name_is_reserved(name) && tc_name_matches(rule->pattern, name);
}

const tc_rule_terms *tc_rule_list_find_drop(const tc_rule_list *rules, const char *name)
{
    TC_EACH (rule, &rules->list) {
        if (rule->kind == TC_RULE_DROP && tc_rule_covers(rule, name)) {
            return rule;
        }
    }
    return NULL;
}

bool tc_rule_list_keeps_alone(const tc_rule_list *rules, const char *name)
{
    TC_EACH (rule, &rules->list) {
        if (rule->kind == TC_RULE_GRANT && rule->grant.kind != TC_GRANT_RANGE &&
            tc_rule_covers(rule, name)) {
            return true;
        }
    }
    return false;
}

static tc_status apply_grant(const tc_grant_request *grant, tc_draft *draft,
                             tc_stream_config *config, bool *changed)
{
    size_t series = config->series.count;
    tc_status status = TC_OK;
    for (size_t i = 0; i < grant->column_count; i++) {
        TC_THEN(status, tc_draft_column(draft, grant->columns[i], &(size_t){0}));
    }
    TC_THEN(status, tc_granting_add(grant, draft != NULL ? draft->next : NULL,
                                    draft != NULL ? &draft->arena : NULL, config,
                                    &(tc_grant_terms){0}, changed));
    config->series.count = status == TC_OK ? config->series.count : series;
    return status == TC_ERR_MEMORY ? status : TC_OK;
}

tc_status tc_rule_list_apply(const tc_rule_list *rules, const char *name, tc_draft *draft,
                             tc_stream_config *config, bool *changed)
{
    TC_EACH (rule, &rules->list) {
        if (rule->kind != TC_RULE_DROP && tc_rule_covers(rule, name)) {
            TC_TRY(rule->kind == TC_RULE_GRANT
                       ? apply_grant(&rule->grant, draft, config, changed)
                       : tc_policy_apply(&rule->policy, true, config, changed));
        }
    }
    return TC_OK;
}
