#include "client/sdk/table/catalog_edit.h"

#include "base/clock.h"
#include "client/sdk/change/guarded_change.h"

tc_status tc_hidden_stream_define(tc_draft *draft, tc_stream_kind kind, const tc_stream_id *tag,
                                  const tc_stream_config *settings)
{
    const char *name = kind == TC_KIND_TABLE ? TC_TABLE_NAME : TC_CATALOG_NAME;
    const tc_period day = {TC_UNIT_DAYS, 1};
    tc_stream_config config = {0};
    tc_zone *utc = NULL;
    tc_block nonce;
    tc_random(&nonce, sizeof nonce);
    tc_status status =
        settings != NULL ? tc_stream_config_copy(settings, &config) : tc_zone_load("UTC", &utc);
    if (settings == NULL) {
        TC_THEN(status, tc_stream_config_init(day, (tc_period){0}, utc, 0, &config));
        config.nominal_window = kind == TC_KIND_TABLE ? day : (tc_period){0};
    }
    config.kind = kind;
    config.name = tc_bytes_text(name);
    config.nonces = TC_BYTES_OF(nonce);
    config.tag = *tag;
    TC_THEN(status, tc_draft_define(draft, name, &config));
    tc_stream_config_free(&config);
    tc_zone_free(utc);
    return status;
}

typedef struct {
    tc_guarded_change guarded;
    tc_catalog_editor *edit;
    void *context;
    tc_catalog catalog;
    tc_buf rules, contents;
} editing;

static tc_status set_rules(tc_bytes rules, tc_draft *draft)
{
    tc_stream_config config;
    tc_status status = tc_stream_config_copy(&draft->next->definition->config, &config);
    config.rules = rules;
    TC_THEN(status, tc_draft_define(draft, TC_CATALOG_NAME, &config));
    tc_stream_config_free(&config);
    return status;
}

static tc_status build(tc_guarded_change *guarded, tc_source *source, tc_draft *draft)
{
    (void)source;
    editing *e = (editing *)guarded;
    const tc_state *base = draft->base;
    tc_bytes rules = base != NULL ? base->definition->config.rules : (tc_bytes){0};
    bool changed = false;
    tc_catalog_free(&e->catalog);
    e->rules.len = e->contents.len = 0;
    tc_buf_put(&e->rules, rules);
    TC_TRY(tc_catalog_decode(base != NULL ? tc_buf_view(&base->annex->contents) : (tc_bytes){0},
                             &e->catalog));
    TC_TRY(e->edit(e->context, &e->catalog, &e->rules, &changed));
    if (!changed) {
        return TC_OK;
    }
    tc_catalog_encode(&e->catalog, &e->contents);
    TC_TRY(tc_buf_status(&e->rules));
    TC_TRY(tc_buf_status(&e->contents));
    if (base == NULL) {
        TC_TRY(tc_hidden_stream_define(draft, TC_KIND_CATALOG, &(tc_stream_id){0}, NULL));
    }
    if (!tc_bytes_equal(tc_buf_view(&e->rules), rules)) {
        TC_TRY(set_rules(tc_buf_view(&e->rules), draft));
    }
    return tc_draft_set_annex(draft, tc_buf_view(&e->contents));
}

tc_status tc_catalog_edit_view(tc_client *client, const tc_catalog_view *view,
                               tc_catalog_editor *edit, void *context)
{
    uint64_t version = view->state != NULL ? view->state->version : 0;
    editing e = {{.build = build, .version = &version}, edit, .context = context};
    tc_stream *catalog;
    TC_TRY(tc_catalog_cache_catalog(client, &catalog));
    tc_status status = tc_guarded_change_run(&e.guarded, catalog);
    tc_stream_close(catalog);
    tc_catalog_free(&e.catalog);
    tc_buf_free(&e.rules);
    tc_buf_free(&e.contents);
    return status;
}

tc_status tc_catalog_edit(tc_client *client, tc_catalog_editor *edit, void *context)
{
    tc_catalog_view view = {0};
    tc_attempt attempt = tc_attempt_begin(client, 0);
    tc_status status;
    do {
        status = tc_catalog_cache_read(client, &view);
        TC_THEN(status, tc_catalog_edit_view(client, &view, edit, context));
    } while (tc_attempt_after_race(&attempt, &status));
    tc_catalog_view_free(&view);
    return status;
}
