#include "client/sdk/owner/amend.h"

#include "client/sdk/write/upkeep.h"

typedef struct {
    tc_chore chore;
    tc_amendment *amend;
    void *context;
} amending;

static tc_status plan(tc_chore *chore, const tc_state *state, tc_asks *asks)
{
    (void)chore;
    (void)asks;
    return state->definition->access == TC_ACCESS_OWNER
               ? TC_OK
               : TC_FAIL(TC_ERR_DENIED, "only the stream's owner may do that");
}

static tc_status define(const amending *a, tc_draft *draft)
{
    tc_charter charter;
    bool changed = false;
    tc_status status = tc_charter_copy(&draft->base->definition->charter, &charter);
    TC_THEN(status, a->amend(a->context, draft->base, &draft->arena, &charter, &changed));
    if (changed) {
        TC_THEN(status, tc_draft_define(draft, draft->base->definition->name, &charter));
    }
    tc_charter_free(&charter);
    return status;
}

static tc_status build(tc_chore *chore, tc_source *source, tc_draft *draft)
{
    (void)source;
    TC_TRY(define((amending *)chore, draft));
    return tc_view_fill_new(draft);
}

tc_status tc_stream_amend(tc_stream *stream, tc_amendment *amend, void *context)
{
    amending a = {{.plan = plan, .build = build}, amend, context};
    return tc_chore_run(&a.chore, stream);
}

static tc_status plan_alone(tc_change *change, const tc_state *state, tc_asks *asks, bool *idle)
{
    *idle = false;
    return plan((tc_chore *)change, state, asks);
}

static tc_status build_alone(tc_change *change, tc_source *source, tc_draft *draft)
{
    (void)source;
    return define((amending *)change, draft);
}

tc_status tc_stream_amend_anyhow(tc_stream *stream, tc_amendment *amend, void *context)
{
    /* A server can make any stream look broken, so going back must not take the caller by surprise.
     */
    const tc_change_type type = {plan_alone, build_alone, tc_change_settle_once, false,
                                 tc_stream_check(stream) == TC_OK ? TC_BROKEN_FAILS
                                                                  : TC_BROKEN_IS_MENDED};
    amending a = {.amend = amend, .context = context};
    tc_change_init(&a.chore.change, &type, stream, true);
    return tc_change_run(&a.chore.change);
}

tc_status tc_amend_add_generation(tc_arena *arena, tc_charter *charter)
{
    uint8_t *nonces;
    TC_TRY(TC_ARENA_NEW(arena, nonces, charter->nonces.len + sizeof(tc_block)));
    memcpy(nonces, charter->nonces.data, charter->nonces.len);
    tc_random(nonces + charter->nonces.len, sizeof(tc_block));
    charter->nonces = tc_bytes_at(nonces, charter->nonces.len + sizeof(tc_block));
    return TC_OK;
}

tc_status tc_amend_list_columns(const tc_state *state, const char *const *names, size_t count,
                                tc_arena *arena, tc_bytes *masks)
{
    tc_column_set set = {0};
    for (size_t i = 0; i < count; i++) {
        size_t column = tc_state_find_column(state, names[i]);
        if (column == TC_MAP_MISSING) {
            return TC_FAIL(TC_ERR_INVALID,
                           "there is no column '%s'; timecrypt streams lists the columns",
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
