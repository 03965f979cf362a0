#include "client/sdk/owner/amend.h"

#include "client/sdk/write/maintenance.h"

typedef struct {
    tc_one_off_change one_off;
    tc_amendment *amend;
    void *context;
} amending;

static tc_status plan(tc_one_off_change *one_off, const tc_state *state, tc_asks *asks)
{
    (void)one_off;
    (void)asks;
    return state->definition->access == TC_ACCESS_OWNER
               ? TC_OK
               : TC_FAIL(TC_ERR_DENIED, "only the stream's owner may do that");
}

static tc_status define(const amending *a, tc_draft *draft)
{
    tc_stream_config config;
    bool changed = false;
    tc_status status = tc_stream_config_copy(&draft->base->definition->config, &config);
    TC_THEN(status, a->amend(a->context, draft->base, &draft->arena, &config, &changed));
    if (changed) {
        TC_THEN(status, tc_draft_define(draft, draft->base->definition->name, &config));
    }
    tc_stream_config_free(&config);
    return status;
}

static tc_status build(tc_one_off_change *one_off, tc_source *source, tc_draft *draft)
{
    (void)source;
    TC_TRY(define((amending *)one_off, draft));
    return tc_view_fill_new(draft);
}

tc_status tc_stream_amend(tc_stream *stream, tc_amendment *amend, void *context)
{
    amending a = {{.plan = plan, .build = build}, amend, context};
    return tc_one_off_change_run(&a.one_off, stream);
}

static tc_status plan_alone(tc_change *change, const tc_state *state, tc_asks *asks, bool *idle)
{
    *idle = false;
    return plan((tc_one_off_change *)change, state, asks);
}

static tc_status build_alone(tc_change *change, tc_source *source, tc_draft *draft)
{
    (void)source;
    return define((amending *)change, draft);
}

tc_status tc_stream_force_amend(tc_stream *stream, tc_amendment *amend, void *context)
{
    /* A server can make any stream look broken, so going back must not take the caller by surprise.
     */
    const tc_change_type type = {plan_alone, build_alone, tc_change_settle_once, false,
                                 tc_stream_check(stream) == TC_OK ? TC_BROKEN_FAIL
                                                                  : TC_BROKEN_REPAIR};
    amending a = {.amend = amend, .context = context};
    tc_change_init(&a.one_off.change, &type, stream, true);
    return tc_change_run(&a.one_off.change);
}

tc_status tc_amend_add_generation(tc_arena *arena, tc_stream_config *config)
{
    uint8_t *nonces;
    TC_TRY(TC_ARENA_NEW(arena, nonces, config->nonces.len + sizeof(tc_block)));
    memcpy(nonces, config->nonces.data, config->nonces.len);
    tc_random(nonces + config->nonces.len, sizeof(tc_block));
    config->nonces = tc_bytes_at(nonces, config->nonces.len + sizeof(tc_block));
    return TC_OK;
}

tc_status tc_amend_list_columns(const tc_state *state, const char *const *names, size_t count,
                                tc_arena *arena, tc_bytes *masks)
{
    tc_column_set set = {0};
    for (size_t i = 0; i < count; i++) {
        size_t column = tc_state_find_column(state, names[i]);
        if (column == TC_MAP_MISSING) {
            return TC_FAIL_FOR(TC_CAUSE_NO_COLUMN, TC_ERR_INVALID, "there is no column '%s'",
                               names[i]);
        }
        tc_column_set_add(&set, column);
    }
    uint8_t bytes[2 * TC_MAX_GROUPS];
    tc_bytes listed = tc_series_list_columns(&set, bytes);
    TC_TRY(tc_arena_keep(arena, &listed));
    *masks = listed;
    return TC_OK;
}
