/* recover: accepts a rollback without letting back in those who have lost access since.
 *
 * The stream is read and changed through a detached handle, so the home goes on refusing the
 * server until the last step:
 *
 *   1. One commit adds a key generation and revokes, or deletes the stream.
 *   2. The caller is told.
 *   3. The definition store takes the new definition.
 *   4. The anchor moves to the new history.
 *
 * After a crash before 4 the rollback still shows, and another run repeats the steps. */
#include "base/file.h"
#include "base/hex.h"
#include "client/core/stream/config_recovery.h"
#include "client/core/write/rule.h"
#include "client/sdk/change/change.h"
#include "client/sdk/home/name_cache.h"
#include "client/sdk/owner/amend.h"
#include "client/sdk/owner/reconcile.h"
#include "client/sdk/owner/recovery.h"
#include "client/sdk/session/catalog_cache.h"
#include "client/sdk/session/directory.h"
#include "client/sdk/session/key_logs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    SHOWN_ID_BYTES = 8
};

/* One call. */
typedef struct {
    tc_client *client;
    const char *home;
    void (*visit)(void *context, const char *name, tc_recovery outcome, const char *report);
    void *context;
    tc_contacts contacts;
    bool has_met_tables;    /* or the catalog, or a lost stream that may have been either */
    tc_stream_ids given_up; /* broken tables, of which the caller was told */
    tc_status failure;      /* the first */
    tc_cause cause;
    char failure_text[TC_ERROR_BYTES];
} recovering;

/* One stream. */
typedef struct {
    tc_change change;
    tc_stream *stream; /* detached */
    tc_anchor anchor;
    tc_recovery_facts facts;
} stream_recovery;

/* ---- Finding out ---- */

static tc_status read_head(tc_stream *stream)
{
    static const tc_job_type type = {NULL, tc_job_plan_nothing, tc_job_finish, true,
                                     TC_BROKEN_ACCEPT};
    tc_job job = {&type, .stream = stream};
    return tc_jobs_run_array(stream->client, &job, 1, sizeof job);
}

/* Whether the server proves that its history contains the anchor. */
static tc_status check_anchor(const stream_recovery *p, bool *continues)
{
    tc_stream *probe;
    TC_TRY(tc_stream_by_id(p->stream->client, &p->stream->id, p->stream->own, &probe));
    tc_status status = tc_stream_detach(probe, &p->anchor);
    TC_THEN(status, read_head(probe));
    tc_stream_close(probe);
    *continues = status == TC_OK;
    return status == TC_ERR_VERIFY ? TC_OK : status;
}

static tc_status open_remembered(const recovering *r, stream_recovery *p)
{
    tc_recovery_facts *facts = &p->facts;
    const tc_definition *found = facts->found != NULL ? facts->found->definition : NULL;
    /* A home that has no entry at least knows its newest definition by its hash. */
    if (facts->entry.number == 0 && found != NULL && TC_SAME(found->hash, p->anchor.definition)) {
        TC_TRY(tc_definition_store_note(r->home, NULL, found, &(bool){false}));
        tc_definition_store_entry_free(&facts->entry);
        TC_TRY(tc_definition_store_read(r->home, &p->stream->id, &facts->entry));
    }
    facts->seen_version = TC_MAX(p->anchor.version, facts->entry.number);
    if (p->stream->own && facts->entry.number > 0 &&
        tc_definition_open(&r->client->keys, &p->stream->id, facts->entry.definition,
                           &facts->remembered) != TC_OK) {
        return TC_FAIL(TC_ERR_IO, "cannot use what %s/definitions has of it: %s", r->home,
                       tc_last_error());
    }
    return TC_OK;
}

/* The head gives the stream its name. */
static tc_status refuse_damaged(stream_recovery *p)
{
    char why[TC_ERROR_BYTES];
    snprintf(why, sizeof why, "%s", tc_last_error());
    TC_TRY(read_head(p->stream));
    p->facts.found = tc_stream_state(p->stream);
    return tc_stream_annotate_error(p->stream,
                                    TC_FAIL_FOR(TC_CAUSE_HOME_DAMAGED, TC_ERR_IO, "%s", why));
}

/* Sets the outcome if there is nothing to recover from. A head that is bad in itself fails. */
static tc_status inspect(const recovering *r, stream_recovery *p, bool *rolled_back)
{
    tc_recovery_facts *facts = &p->facts;
    /* Read after the head, the home's files could be ahead of an honest server's answer. */
    TC_TRY(tc_anchor_store_refresh(r->client->anchors));
    p->anchor = tc_anchor_store_get(r->client->anchors, &p->stream->id);
    facts->key_number = r->client->keys.key_number;
    tc_status status = tc_definition_store_read(r->home, &p->stream->id, &facts->entry);
    if (facts->entry.is_damaged) {
        return refuse_damaged(p);
    }
    TC_TRY(status);
    TC_TRY(read_head(p->stream));
    facts->found = tc_stream_state(p->stream);
    TC_TRY(open_remembered(r, p));
    if (facts->found == NULL) {
        *rolled_back = true;
        return p->anchor.version > 0 ? TC_OK
                                     : tc_stream_annotate_error(p->stream, TC_ERR_NOT_FOUND);
    }
    bool continues = true;
    if (p->anchor.version > 0) {
        TC_TRY(check_anchor(p, &continues));
    }
    *rolled_back = !continues || tc_recovery_remakes(facts) ||
                   tc_definition_store_is_ahead(&facts->entry, facts->found->definition);
    facts->outcome = facts->seen_version > 0 ? TC_RECOVERY_UNCHANGED : TC_RECOVERY_UNSEEN;
    return TC_OK;
}

/* ---- The owner's commit ---- */

static tc_status plan_repair(tc_change *change, const tc_state *state, tc_asks *asks, bool *idle)
{
    (void)asks;
    tc_recovery_facts *facts = &((stream_recovery *)change)->facts;
    tc_state_release(facts->found);
    facts->found = tc_state_retain(state);
    facts->outcome = !tc_state_exists(state) ? TC_RECOVERY_GONE
                     : tc_definition_store_saw_deleted(&facts->entry, state->definition)
                         ? TC_RECOVERY_DELETED
                         : TC_RECOVERY_REKEYED;
    *idle = facts->outcome == TC_RECOVERY_GONE;
    return TC_OK;
}

static tc_status build_repair(tc_change *change, tc_source *source, tc_draft *draft)
{
    (void)source;
    const tc_recovery_facts *facts = &((stream_recovery *)change)->facts;
    const tc_definition *found = draft->base->definition;
    tc_stream_config config;
    tc_status status = tc_stream_config_copy(&found->config, &config);
    TC_THEN(status, tc_config_recovery_apply(tc_recovery_decision(facts), &config));
    if (config.kind == TC_KIND_CATALOG) {
        TC_THEN(status, tc_rules_keep_known(tc_recovery_decision(facts)->rules, NULL, NULL,
                                            &draft->arena, &config));
    }
    config.format = TC_MAX(config.format, ((stream_recovery *)change)->anchor.format);
    TC_THEN(status, tc_stream_config_add_generation(&draft->arena, &config));
    TC_THEN(status, tc_draft_define(draft, found->name, &config));
    /* The tombstone has the format of the definition before it, which must not be below the home's.
     */
    if (facts->outcome == TC_RECOVERY_DELETED) {
        TC_THEN(status, tc_draft_define(draft, found->name, NULL));
    }
    tc_stream_config_free(&config);
    return status;
}

static tc_status repair(stream_recovery *p)
{
    static const tc_change_type type = {plan_repair, build_repair, tc_change_settle_once, true,
                                        TC_BROKEN_REPAIR};
    tc_change_init(&p->change, &type, p->stream, true);
    return tc_change_run(&p->change);
}

/* ---- Others' streams ---- */

/* Only the owner can change the keys. A writer waits while they are ones that it saw retired. */
static tc_status check_may_accept(stream_recovery *p)
{
    const tc_recovery_facts *facts = &p->facts;
    if (!tc_state_exists(facts->found)) {
        return tc_stream_annotate_error(p->stream, TC_ERR_NOT_FOUND);
    }
    TC_TRY(tc_stream_check(p->stream));
    tc_bytes found = facts->found->definition->config.nonces, known = facts->entry.nonces;
    bool retired =
        (found.len < known.len && tc_bytes_equal(found, tc_bytes_at(known.data, found.len))) ||
        tc_definition_store_saw_deleted(&facts->entry, facts->found->definition);
    if (retired && tc_state_is_writer(facts->found)) {
        tc_error_set("the server has gone back to keys that the owner had retired, so someone "
                     "revoked could read what you write. Have the owner run a recovery,  "
                     "then try again");
        return tc_stream_annotate_error(p->stream, TC_ERR_VERIFY);
    }
    return TC_OK;
}

/* ---- One stream ---- */

/* Ids are one-way, so a lost stream has a name only if it was given or is in the definition store.
 */
static const char *name_of(const stream_recovery *p, tc_buf *text)
{
    const tc_definition *remembered = p->facts.remembered;
    const tc_state *found = p->facts.found;
    if (found != NULL && tc_state_exists(found) &&
        found->definition->config.kind != TC_KIND_STREAM) {
        tc_recovery_name_hidden(&p->facts, text);
        return tc_buf_text(text);
    }
    if (tc_stream_name(p->stream)[0] != '\0') {
        return tc_stream_name(p->stream);
    }
    if (remembered != NULL && remembered->name != NULL) {
        return remembered->name;
    }
    tc_buf_printf(text, "the stream with id ");
    tc_hex_put(tc_bytes_at(&p->stream->id, SHOWN_ID_BYTES), text);
    return tc_buf_text(text);
}

static tc_status tell(const recovering *r, const stream_recovery *p)
{
    tc_buf name = {0}, report = {0};
    if (p->facts.outcome == TC_RECOVERY_FAILED) {
        tc_buf_printf(&report, "Not recovered: %s\n", tc_last_error());
    } else {
        tc_recovery_describe(&p->facts, &r->contacts, &report);
    }
    const char *text = tc_buf_text(&report);
    tc_status status = tc_buf_status(&report);
    if (status == TC_OK && r->visit != NULL) {
        r->visit(r->context, name_of(p, &name), p->facts.outcome, text);
    }
    tc_buf_free(&name);
    tc_buf_free(&report);
    return status;
}

static tc_status accept_history(const recovering *r, const stream_recovery *p)
{
    tc_state *state = tc_stream_state(p->stream);
    tc_anchor anchor = state != NULL ? tc_state_anchor(state) : (tc_anchor){0};
    tc_status status = state != NULL ? tc_definition_store_replace(r->home, state->definition)
                                     : tc_definition_store_mark_gone(r->home, &p->stream->id);
    TC_THEN(status,
            tc_anchor_store_replace(r->client->anchors, &p->stream->id, p->stream->own, &anchor));
    tc_state_release(state);
    return status;
}

/* The names are only for the report, so a catalog that cannot be read is no failure here. */
static tc_status give_up(recovering *r, stream_recovery *p)
{
    tc_catalog_view view = {0};
    const tc_catalog_table *listed =
        tc_catalog_cache_read(r->client, &view) == TC_OK
            ? tc_catalog_find_table(&view.catalog, &p->facts.found->definition->envelope.name_tag)
            : NULL;
    if (listed != NULL) {
        p->facts.last_names =
            tc_name_cache_get(r->home, &r->client->keys, &p->stream->id, listed->revision);
    }
    tc_catalog_view_free(&view);
    p->facts.outcome = TC_RECOVERY_GONE;
    return TC_PUSH(&r->given_up, p->stream->id);
}

static tc_status recover_one(recovering *r, stream_recovery *p)
{
    bool rolled_back = false;
    TC_TRY(inspect(r, p, &rolled_back));
    if (rolled_back) {
        p->facts.outcome = TC_RECOVERY_ACCEPTED;
        TC_TRY(p->stream->own ? repair(p) : check_may_accept(p));
    }
    if (tc_recovery_gives_up(&p->facts)) {
        TC_TRY(give_up(r, p));
    }
    TC_TRY(tell(r, p));
    return rolled_back ? accept_history(r, p) : TC_OK;
}

/* A stream's own failure is noted, and does not hold up the others. */
static tc_status recover_stream(recovering *r, tc_stream *detached)
{
    stream_recovery p = {.stream = detached};
    tc_status status = recover_one(r, &p);
    if (status != TC_OK && status != TC_ERR_UNAVAILABLE) {
        if (r->failure == TC_OK) {
            r->failure = status;
            r->cause = tc_last_cause();
            snprintf(r->failure_text, sizeof r->failure_text, "%s", tc_last_error());
        }
        p.facts.outcome = TC_RECOVERY_FAILED;
        status = tell(r, &p);
    }
    const tc_state *found = p.facts.found;
    r->has_met_tables |= detached->own && (!tc_state_exists(found) ||
                                           found->definition->config.kind != TC_KIND_STREAM);
    tc_state_release(p.facts.found);
    tc_annex_release(p.facts.last_names);
    tc_definition_release(p.facts.remembered);
    tc_definition_store_entry_free(&p.facts.entry);
    return status;
}

/* ---- Choosing streams ---- */

static tc_status recover_named(recovering *r, const char *name)
{
    tc_stream_list *list;
    tc_status status = tc_directory_list_detached(r->client, name, &list);
    for (size_t i = 0; status == TC_OK && i < tc_stream_list_count(list); i++) {
        status = recover_stream(r, tc_stream_list_get(list, i));
    }
    tc_stream_list_close(list);
    return status == TC_OK && r->failure != TC_OK
               ? TC_FAIL_FOR(r->cause, r->failure, "%s", r->failure_text)
               : status;
}

/* It reads all own streams, of which those that were not named may still be refused. */
static tc_status reconcile(recovering *r, bool is_named)
{
    tc_status status = tc_catalog_reconcile(r->client, &r->given_up);
    if (status == TC_ERR_VERIFY && is_named &&
        (tc_last_cause() == TC_CAUSE_STREAM_LOST || tc_last_cause() == TC_CAUSE_ROLLED_BACK)) {
        TC_WARN(tc_anchor_store_warnings(r->client->anchors), TC_CAUSE_NONE,
                "other streams of yours are lost or rolled back too, and tables are put in order "
                "only once all are recovered");
        return TC_OK;
    }
    return status;
}

tc_status tc_client_recover(tc_client *client, const char *name,
                            void (*visit)(void *context, const char *name, tc_recovery outcome,
                                          const char *report),
                            void *context)
{
    TC_TRY(tc_client_need_identity(client));
    recovering r = {client, tc_anchor_store_home(client->anchors), visit, .context = context};
    /* Of two recoveries at once, the slower could take the home back to its own definition. */
    int lock;
    TC_TRY(tc_file_lock_directory(r.home, &lock));
    tc_status status = tc_contacts_load(client, &r.contacts);
    TC_THEN(status, tc_key_logs_resend(client));
    tc_catalog_cache_reset(client);
    TC_THEN(status, recover_named(&r, name));
    tc_catalog_cache_reset(client);
    if (r.has_met_tables) {
        TC_THEN(status, reconcile(&r, name != NULL));
    }
    TC_VEC_FREE(&r.given_up);
    tc_contacts_free(&r.contacts);
    close(lock);
    return status;
}
