#include "client/sdk/table/erasure.h"

#include "client/core/write/column_erase.h"
#include "client/core/write/table_draft.h"
#include "client/core/write/write.h"
#include "client/sdk/change/maintenance.h"

enum {
    /* Each is a race lost to another writer. One that wins so many in a row is not pausing. */
    MOST_REVISITS = 32
};

typedef struct {
    tc_change change;
    const tc_contained_stream *streams; /* none for the deleted ones */
    size_t count;
    const char *column; /* NULL for all */
    bool reclaim;
    tc_state *left;   /* by the last step of a column's deletion */
    tc_range written; /* by others, since the pass over the windows began */
    unsigned revisits;
    tc_column_erase erase;
    tc_salts salts;
    enum {
        CLOSING_TAIL,
        ERASING,
        DELETING_COLUMNS
    } step;
} erasure;

static bool find_deleted(const tc_state *state, tc_column_set *columns)
{
    bool any = false;
    for (uint32_t i = 0;
         tc_state_exists(state) && state->annex != NULL && i < state->annex->residents.count; i++) {
        if (tc_resident_stage(&state->annex->residents.items[i]) == TC_DELETED) {
            any |= tc_resident_columns(state, i).count > 0;
            tc_resident_add_columns(state, i, columns);
        }
    }
    return any;
}

/* Its numbers and its text. False if it has neither. */
static bool add_named(const tc_state *state, uint32_t resident, const char *name,
                      tc_column_set *columns)
{
    size_t found[] = {tc_resident_find_column(state, resident, name),
                      tc_resident_find_column(state, resident, tc_text_column_of(name).text)};
    for (size_t i = 0; i < TC_COUNT(found); i++) {
        if (found[i] != TC_MAP_MISSING) {
            tc_column_set_add(columns, found[i]);
        }
    }
    return found[0] != TC_MAP_MISSING || found[1] != TC_MAP_MISSING;
}

static tc_status choose_columns(const erasure *e, const tc_state *state, tc_column_set *columns,
                                bool *any)
{
    *any = e->count > 0 || find_deleted(state, columns);
    for (const tc_contained_stream *each = e->streams; each < e->streams + e->count; each++) {
        TC_TRY(tc_stream_check_stage(each->stream, state, each->resident, true));
        if (e->column == NULL) {
            tc_resident_add_columns(state, each->resident, columns);
        } else if (!add_named(state, each->resident, e->column, columns)) {
            return TC_FAIL_FOR(TC_CAUSE_NO_COLUMN, TC_ERR_INVALID, "there is no column '%s'",
                               e->column);
        }
    }
    return TC_OK;
}

static void set_left(erasure *e, const tc_state *state)
{
    tc_state *earlier = e->left;
    e->left = tc_state_retain(state);
    tc_state_release(earlier);
}

static void note_other_writers(erasure *e, const tc_state *state)
{
    if (e->left != NULL && !TC_SAME(e->left->hash, state->hash)) {
        e->written = tc_range_hull(e->written, tc_column_erase_written_since(e->left, state));
    }
    set_left(e, state);
}

/* A point that came behind the pass would be back when the column is next written to. So the column
 * is deleted only on top of a version all of whose windows have been looked at. */
static tc_status plan_revisit(erasure *e, const tc_state *state, tc_asks *asks)
{
    size_t asked = asks->count;
    e->erase.revisited = e->written;
    e->erase.done = (tc_column_erase_progress){0};
    e->written = (tc_range){0};
    TC_TRY(tc_column_erase_plan(&e->erase, state, asks));
    e->revisits += e->erase.windows.count > 0;
    if (e->revisits > MOST_REVISITS) {
        asks->count = asked;
    }
    return TC_OK;
}

static tc_status plan(tc_change *change, const tc_state *state, tc_asks *asks, bool *idle)
{
    erasure *e = (erasure *)change;
    tc_column_set columns = {0};
    bool any;
    TC_TRY(choose_columns(e, state, &columns, &any));
    if (memcmp(&columns, &e->erase.columns, sizeof columns) != 0) {
        e->erase.columns = columns;
        e->erase.revisited = (tc_range){0};
        e->erase.done = (tc_column_erase_progress){0};
    }
    if (e->column != NULL) {
        note_other_writers(e, state);
    }
    if (state->tail.segments > 0) {
        e->step = CLOSING_TAIL;
        return tc_write_plan_closing(state, TC_MAX_WINDOW, asks);
    }
    TC_TRY(tc_column_erase_plan(&e->erase, state, asks));
    if (e->erase.windows.count == 0 && !tc_range_is_empty(e->written)) {
        TC_TRY(plan_revisit(e, state, asks));
    }
    e->step = e->erase.windows.count > 0 ? ERASING : DELETING_COLUMNS;
    *idle = !any || e->revisits > MOST_REVISITS ||
            (e->step == DELETING_COLUMNS && e->count > 0 && e->column == NULL);
    return TC_OK;
}

static tc_status build(tc_change *change, tc_source *source, tc_draft *draft)
{
    erasure *e = (erasure *)change;
    if (e->step == CLOSING_TAIL) {
        return tc_write_build_closing(TC_MAX_WINDOW, &e->salts, source, draft);
    }
    if (e->step == DELETING_COLUMNS) {
        draft->commit.reclaim = e->reclaim;
        return tc_draft_delete_columns(draft, &e->erase.columns);
    }
    bool cut_short;
    TC_TRY(tc_column_erase_build(&e->erase, &e->salts, source, draft, &cut_short));
    change->job.stage = cut_short ? TC_JOB_CUT_SHORT : change->job.stage;
    return TC_OK;
}

static void settle(tc_change *change, bool stored)
{
    erasure *e = (erasure *)change;
    if (!stored) {
        e->salts = (tc_salts){0};
    } else if (e->step == ERASING) {
        e->erase.done = e->erase.built;
    }
    /* A step that changed nothing has made no version. */
    if (stored && e->column != NULL && change->next != NULL) {
        set_left(e, change->next);
    }
    change->finished |= stored && e->step == DELETING_COLUMNS;
}

static tc_status run(erasure *e, tc_stream *container)
{
    static const tc_change_type type = {plan, build, settle, false, TC_BROKEN_FAIL};
    tc_change_init(&e->change, &type, container, true);
    tc_status status = tc_change_run(&e->change);
    tc_column_erase_free(&e->erase);
    tc_state_release(e->left);
    if (!e->erase.is_unread) {
        TC_THEN(status, tc_maintenance_run(container));
    }
    if (status == TC_OK && e->revisits > MOST_REVISITS) {
        return TC_FAIL(TC_ERR_UNAVAILABLE,
                       "column '%s' has lost its older points but is not deleted, since its stream "
                       "keeps being written to; pause the writers and try again",
                       e->column);
    }
    return status;
}

tc_status tc_erase_range(tc_stream *table, const tc_contained_stream *streams, size_t count,
                         tc_range times)
{
    return run(&(erasure){.streams = streams, .count = count, .erase.times = times}, table);
}

tc_status tc_erase_column(tc_stream *container, const tc_contained_stream *streams, size_t count,
                          const char *column)
{
    return run(&(erasure){.streams = streams,
                          .count = count,
                          .column = column,
                          .erase.times = {TC_TIME_MIN, TC_TIME_MAX}},
               container);
}

tc_status tc_erase_deleted(tc_stream *table, bool reclaim)
{
    tc_state *state = tc_container_state(table);
    bool any = find_deleted(state, &(tc_column_set){0});
    tc_state_release(state);
    erasure e = {.reclaim = reclaim,
                 .erase = {.times = {TC_TIME_MIN, TC_TIME_MAX}, .is_unread = true}};
    tc_status status = any ? run(&e, table) : TC_OK;
    return status == TC_ERR_NOT_FOUND ? TC_OK : status; /* its last resident has gone too */
}
