#include "client/sdk/table/batch.h"

#include "client/sdk/session/relocate.h"
#include "client/sdk/table/move.h"
#include <stdio.h>

enum {
    /* Bounds the memory of a round's changes. */
    CONTAINERS_TO_A_ROUND = TC_CHANGES_PER_REQUEST
};

void tc_batch_group_set(tc_batch_round *round, const tc_batch_group *group, tc_status status)
{
    char message[TC_ERROR_BYTES];
    tc_cause cause = tc_last_cause();
    snprintf(message, sizeof message, "%s", status != TC_OK ? tc_last_error() : "");
    for (size_t i = 0; i < group->indices.count; i++) {
        if (status != TC_OK && group->container->is_table) {
            tc_stream_annotate_error(group->streams.items[i].stream,
                                     TC_FAIL_FOR(cause, status, "%s", message));
        }
        tc_outcomes_set(round->outcomes, group->indices.items[i], status);
    }
}

static tc_status group_streams(tc_batch_round *all)
{
    tc_map ids = {0};
    tc_status status = TC_OK;
    for (size_t i = 0, number = 0; i < all->outcomes->count && status == TC_OK; i++) {
        if (all->outcomes->each[i].is_known) {
            continue;
        }
        tc_stream *stream = all->outcomes->streams[i];
        tc_location at = tc_stream_locate(stream);
        status = tc_map_add(&ids, TC_BYTES_OF(at.container->id), &number);
        if (status == TC_OK && number == all->groups.count &&
            (status = TC_PUSH(&all->groups, (tc_batch_group){.container = at.container})) ==
                TC_OK) {
            tc_stream_retain(at.container);
        }
        if (status == TC_OK && number < all->groups.count) {
            status = TC_PUSH(&all->groups.items[number].indices, i);
            TC_THEN(status, TC_PUSH(&all->groups.items[number].streams,
                                    (tc_contained_stream){stream, at.resident}));
        }
        tc_stream_close(at.container);
    }
    tc_map_free(&ids);
    return status;
}

static int compare_groups(const void *left, const void *right)
{
    return memcmp(&((const tc_batch_group *)left)->container->id,
                  &((const tc_batch_group *)right)->container->id, sizeof(tc_stream_id));
}

/* The server stores containers in order of id, so each round touches its own part of the files. */
static tc_status run_rounds(tc_outcomes *outcomes, tc_batch_step *step, void *context)
{
    tc_batch_round all = {outcomes->streams[0]->client, .outcomes = outcomes};
    tc_status status = group_streams(&all);
    TC_SORT(&all.groups, compare_groups);
    for (size_t first = 0; first < all.groups.count && status == TC_OK;
         first += CONTAINERS_TO_A_ROUND) {
        tc_batch_round round = all;
        round.groups.items += first;
        round.groups.count = TC_MIN(all.groups.count - first, (size_t)CONTAINERS_TO_A_ROUND);
        status = step(context, &round);
    }
    TC_EACH (group, &all.groups) {
        tc_stream_close(group->container);
        TC_VEC_FREE(&group->streams);
        TC_VEC_FREE(&group->indices);
    }
    TC_VEC_FREE(&all.groups);
    return status;
}

static bool is_displaced(const tc_outcomes *outcomes, size_t index)
{
    const tc_stream_outcome *outcome = &outcomes->each[index];
    return !outcome->is_known ||
           (outcome->status == TC_ERR_CONFLICT && outcomes->streams[index]->follows_name) ||
           (outcome->status == TC_ERR_NOT_FOUND && tc_stream_may_move(outcomes->streams[index]) &&
            !outcome->is_final);
}

/* Leaves without an outcome the displaced streams that still exist. */
static tc_status follow(tc_outcomes *outcomes, bool *any)
{
    TC_VEC(tc_stream *) displaced = {0};
    tc_status status = TC_OK;
    for (size_t i = 0; i < outcomes->count; i++) {
        if (is_displaced(outcomes, i)) {
            outcomes->each[i].is_known = false;
            TC_THEN(status, TC_PUSH(&displaced, outcomes->streams[i]));
        }
    }
    if (displaced.count > 0) {
        TC_THEN(status, tc_streams_settle(displaced.items, displaced.count));
    }
    TC_VEC_FREE(&displaced);
    *any = false;
    for (size_t i = 0; i < outcomes->count && status == TC_OK; i++) {
        if (!outcomes->each[i].is_known && outcomes->streams[i]->is_gone) {
            tc_outcomes_set(outcomes, i,
                            tc_stream_annotate_error(outcomes->streams[i], TC_ERR_NOT_FOUND));
            outcomes->each[i].is_final = true;
        }
        *any |= !outcomes->each[i].is_known;
    }
    return status;
}

tc_status tc_batch_continue(tc_outcomes *outcomes, tc_batch_step *step, void *context)
{
    bool any = outcomes->count > 0;
    for (unsigned tries = 0; any; tries++) {
        if (tries == TC_MAX_RELOCATIONS) {
            return TC_FAIL(TC_ERR_UNAVAILABLE,
                           "other writers keep changing the streams' tables; try again");
        }
        TC_TRY(run_rounds(outcomes, step, context));
        TC_TRY(follow(outcomes, &any));
    }
    return TC_OK;
}

tc_status tc_batch_run(tc_stream *const *streams, size_t count, tc_batch_step *step,
                       void *step_context, tc_outcome_visitor *visit, void *context)
{
    tc_outcomes outcomes;
    tc_status status = tc_outcomes_begin(streams, count, &outcomes);
    TC_THEN(status, tc_batch_continue(&outcomes, step, step_context));
    return tc_outcomes_end(&outcomes, status, visit, context);
}

typedef struct {
    tc_status (*work)(void *context, const tc_batch_group *group);
    void *context;
} each_container;

static tc_status work_on_each(void *context, tc_batch_round *round)
{
    const each_container *each = context;
    TC_EACH (group, &round->groups) {
        tc_status status = each->work(each->context, group);
        if (status == TC_ERR_UNAVAILABLE) {
            return status;
        }
        tc_batch_group_set(round, group, status);
    }
    return TC_OK;
}

tc_status tc_batch_run_each(tc_stream *const *streams, size_t count,
                            tc_status (*work)(void *context, const tc_batch_group *group),
                            void *work_context, tc_outcome_visitor *visit, void *context)
{
    return tc_batch_run(streams, count, work_on_each, &(each_container){work, work_context}, visit,
                        context);
}
