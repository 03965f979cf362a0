/* delete: deleting a range of time, a column, or a whole stream. */
#include "client/core/write/erase.h"
#include "client/sdk/change/maintenance.h"
#include "client/sdk/owner/amend.h"
#include "client/sdk/table/batch.h"
#include "client/sdk/table/stage.h"
#include <stdio.h>

typedef struct {
    tc_one_off_change one_off;
    tc_range times;
} erasure;

static tc_status plan_erasure(tc_one_off_change *one_off, const tc_state *state, tc_asks *asks)
{
    /* A bucket that the data had passed stays due, even if that data now goes. */
    one_off->maintenance.passed_ns =
        tc_grid_start(tc_state_grid(state, TC_BASE_SERIES), state->frontier);
    return tc_erase_plan(state, ((erasure *)one_off)->times, asks);
}

static tc_status build_erasure(tc_one_off_change *one_off, tc_source *source, tc_draft *draft)
{
    return tc_erase_build(((erasure *)one_off)->times, tc_clock_now_ns(), &one_off->salts, source,
                          draft);
}

static tc_status erase_range(void *times, const tc_batch_group *group)
{
    if (group->container->is_table) {
        return tc_erase_range(group->container, group->streams.items, group->streams.count,
                              *(const tc_range *)times);
    }
    erasure e = {{.plan = plan_erasure, .build = build_erasure}, *(const tc_range *)times};
    return tc_one_off_change_run(&e.one_off, group->container);
}

static tc_status do_nothing(void *context, const tc_batch_group *group)
{
    (void)context, (void)group;
    return TC_OK;
}

tc_status tc_stream_delete_range_many(tc_stream *const *streams, size_t count, int64_t from_ns,
                                      int64_t to_ns, tc_outcome_visitor *visit, void *context)
{
    if (from_ns > to_ns) {
        return TC_FAIL(TC_ERR_INVALID, "the range ends before it starts");
    }
    return tc_batch_run_each(streams, count, from_ns < to_ns ? erase_range : do_nothing,
                             &(tc_range){from_ns, to_ns}, visit, context);
}

tc_status tc_stream_delete_range(tc_stream *stream, int64_t from_ns, int64_t to_ns)
{
    return tc_stream_delete_range_many(&stream, 1, from_ns, to_ns, NULL, NULL);
}

/* ---- A column ---- */

/* A column that is not there must not cost the stream its format. */
static tc_status upgrade_for_column(void *name, const tc_state *state, tc_arena *arena,
                                    tc_stream_config *config, bool *changed)
{
    (void)arena;
    if (tc_state_find_column(state, name) == TC_MAP_MISSING) {
        return TC_FAIL_FOR(TC_CAUSE_NO_COLUMN, TC_ERR_INVALID, "there is no column '%s'",
                           (const char *)name);
    }
    *changed = config->format < TC_STREAM_FORMAT_2;
    config->format = TC_STREAM_FORMAT_2;
    return TC_OK;
}

static tc_status prepare_for_column(tc_stream *stream, const char *name)
{
    if (tc_stream_access(stream) != TC_ACCESS_OWNER) {
        return tc_stream_annotate_error(
            stream, TC_FAIL(TC_ERR_DENIED, "only its owner can delete a column"));
    }
    return tc_stream_format(stream) < TC_STREAM_FORMAT_2
               ? tc_stream_amend(stream, upgrade_for_column, (void *)name)
               : TC_OK;
}

static tc_status erase_column_round(void *name, tc_batch_round *round)
{
    TC_EACH (group, &round->groups) {
        tc_status status =
            tc_erase_column(group->container, group->streams.items, group->streams.count, name);
        TC_TRY(status == TC_ERR_UNAVAILABLE ? status : TC_OK);
        tc_batch_group_set(round, group, status);
    }
    return TC_OK;
}

tc_status tc_stream_delete_column_many(tc_stream *const *streams, size_t count, const char *name,
                                       tc_outcome_visitor *visit, void *context)
{
    tc_outcomes outcomes;
    tc_status status = tc_outcomes_begin(streams, count, &outcomes);
    for (size_t i = 0; i < count && status == TC_OK; i++) {
        tc_status refusal = prepare_for_column(streams[i], name);
        if (refusal != TC_OK) {
            tc_outcomes_set(&outcomes, i, refusal);
        }
    }
    TC_THEN(status, tc_batch_continue(&outcomes, erase_column_round, (void *)name));
    return tc_outcomes_end(&outcomes, status, visit, context);
}

tc_status tc_stream_delete_column(tc_stream *stream, const char *name)
{
    return tc_stream_delete_column_many(&stream, 1, name, NULL, NULL);
}

/* ---- Streams ---- */

static tc_status outcome_of(const tc_stage_change *change, tc_stream *stream)
{
    if (change->is_applied) {
        stream->is_gone = true;
        return TC_OK;
    }
    if (change->failure != TC_OK) {
        return change->at.container->is_table ? tc_stream_annotate_error(stream, change->failure)
                                              : change->failure;
    }

    return change->found == TC_LEAVING ? TC_FAIL(TC_ERR_CONFLICT, "the stream is being moved")
                                       : tc_stream_annotate_error(stream, TC_ERR_NOT_FOUND);
}

static tc_status list_deletions(tc_batch_round *round, tc_stage_changes *deletions,
                                tc_batch_group *listed)
{
    TC_EACH (group, &round->groups) {
        for (size_t i = 0; i < group->streams.count; i++) {
            const tc_contained_stream *each = &group->streams.items[i];
            if (!each->stream->follows_name) {
                tc_outcomes_set(round->outcomes, group->indices.items[i],
                                tc_stream_annotate_error(
                                    each->stream,
                                    TC_FAIL(TC_ERR_DENIED, "only its owner can delete a stream")));
                continue;
            }
            TC_TRY(TC_PUSH(&listed->indices, group->indices.items[i]));
            TC_TRY(TC_PUSH(deletions, (tc_stage_change){{group->container, each->resident},
                                                        tc_stream_name(each->stream),
                                                        .to.stage = TC_DELETED}));
        }
    }
    return TC_OK;
}

/* A stream is gone at once. Its table then deletes the data. */
static tc_status delete_round(void *context, tc_batch_round *round)
{
    (void)context;
    tc_stage_changes deletions = {0};
    tc_batch_group listed = {0};
    tc_status status = list_deletions(round, &deletions, &listed);
    tc_status failure = status == TC_OK
                            ? tc_stage_changes_run(round->client, &deletions, (tc_stage_options){0})
                            : status;
    char why[TC_ERROR_BYTES];
    snprintf(why, sizeof why, "%s", tc_last_error());
    for (size_t i = 0; i < TC_MIN(deletions.count, listed.indices.count) && status == TC_OK; i++) {
        size_t index = listed.indices.items[i];
        tc_error_set("%s", why);
        tc_outcomes_set(round->outcomes, index,
                        outcome_of(&deletions.items[i], round->outcomes->streams[index]));
    }
    TC_VEC_FREE(&deletions);
    TC_VEC_FREE(&listed.indices);
    TC_EACH (group, &round->groups) {
        tc_status erased = failure == TC_OK && group->container->is_table && group->container->own
                               ? tc_erase_deleted(group->container, false)
                               : TC_OK;
        if (erased != TC_OK) {
            tc_batch_group_set(
                round, group,
                TC_FAIL(erased,
                        "it is deleted, but its data stays on the server until the next decay: %s",
                        tc_last_error()));
        }
    }
    return status;
}

tc_status tc_stream_delete_many(tc_stream *const *streams, size_t count, tc_outcome_visitor *visit,
                                void *context)
{
    return tc_batch_run(streams, count, delete_round, NULL, visit, context);
}

tc_status tc_stream_delete(tc_stream *stream)
{
    return tc_stream_delete_many(&stream, 1, NULL, NULL);
}
