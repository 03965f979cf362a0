#include "client/sdk/read/table_query.h"

#include "base/zone.h"
#include "client/sdk/read/layout.h"

static void end_together(tc_table_query *q)
{
    tc_stream_query_free(&q->together);
    tc_result_block_free(&q->block);
    q->together = (tc_stream_query){0};
    q->is_running = false;
}

static void restart(tc_job *job)
{
    tc_table_query *q = (tc_table_query *)job;
    q->shared->rows -= tc_result_block_rows(&q->block);
    q->shared->values -= q->together.values;
    end_together(q);
    TC_EACH (part, &q->parts) {
        q->shared->rows -= tc_result_block_rows(part->block);
        for (size_t row = 0; part->block->values != NULL && row < tc_result_block_rows(part->block);
             row++) {
            q->shared->values -= part->block->values[row].count;
        }
        tc_result_block_free(part->block);
        part->data = (tc_range){0};
    }
    q->knows_extents = q->is_sorted = false;
    q->first = q->end = 0;
}

static bool needs_extents(const tc_table_query *q)
{
    return tc_range_is_open(q->asked) && q->shared->common == NULL && !q->knows_extents;
}

static int compare_parts(const void *left, const void *right)
{
    tc_range a = ((const tc_table_query_part *)left)->buckets,
             b = ((const tc_table_query_part *)right)->buckets;
    return a.from != b.from ? TC_COMPARE(a.from, b.from) : TC_COMPARE(a.to, b.to);
}

/* A single bucket reads the same for any stream that has data in the range. */
static void sort_parts(tc_table_query *q)
{
    const tc_query *query = q->shared->query;
    TC_EACH (part, &q->parts) {
        tc_range range = tc_layout_bound(q->asked, part->data);
        part->buckets = (tc_range){0, !tc_range_is_empty(range)};
        if (q->knows_extents && query->has_every && !tc_range_is_empty(range)) {
            tc_grid grid = tc_grid_near(
                query->every, query->zone != NULL ? query->zone : q->job.state->definition->zone,
                range.from);
            part->buckets = tc_grid_times(&grid, tc_grid_touched(&grid, range));
        }
    }
    TC_SORT(&q->parts, compare_parts);
    q->is_sorted = true;
}

static void begin_together(tc_table_query *q)
{
    tc_stream_query_init(&q->together, q->shared, q->job.stream, &q->block);
    q->together.is_preset = q->is_running = true;
    for (q->end = q->first; q->end < q->parts.count &&
                            compare_parts(&q->parts.items[q->first], &q->parts.items[q->end]) == 0;
         q->end++) {
        const tc_table_query_part *part = &q->parts.items[q->end];
        tc_column_set columns;
        tc_query_choose_columns(q->shared, q->job.state, part->resident, q->asked, &columns);
        for (size_t group = 0; group < TC_MAX_GROUPS; group++) {
            q->together.columns.masks[group] |= columns.masks[group];
        }
        /* Streams without data in the range must not give each other any. */
        if (q->end == q->first || part->buckets.to != 0 || part->buckets.from != 0) {
            q->together.extent.times = tc_range_hull(q->together.extent.times, part->data);
        }
    }
}

static tc_status plan(tc_job *job, tc_asks *asks)
{
    tc_table_query *q = (tc_table_query *)job;
    for (size_t i = 0; !q->is_sorted && i < q->parts.count; i++) {
        TC_TRY(tc_stream_check_stage(q->parts.items[i].stream, job->state,
                                     q->parts.items[i].resident, false));
    }
    TC_TRY(tc_query_range(q->shared->query, job->state->definition->zone, &q->asked));
    if (needs_extents(q)) {
        tc_table_extent_free(&q->extent);
        TC_EACH (part, &q->parts) {
            TC_TRY(tc_table_extent_add(&q->extent, job->state, part->resident));
        }
        return tc_table_extent_ask(&q->extent, job->state, asks);
    }
    if (!q->is_sorted) {
        sort_parts(q);
    }
    if (!q->is_running) {
        begin_together(q);
    }
    q->together.job.state = job->state;
    TC_TRY(q->together.job.type->plan(&q->together.job, asks));
    if (q->together.job.plan == TC_JOB_PLANNED_LAST && q->end == q->parts.count) {
        job->plan = TC_JOB_PLANNED_LAST;
    }
    return TC_OK;
}

static tc_status lay_out_part(const tc_table_query *q, const tc_table_query_part *part,
                              const tc_column_set *chosen)
{
    const tc_state *state = q->job.state;
    tc_result_block *block = part->block;
    tc_column_list columns = tc_resident_columns(state, part->resident);
    tc_map names = {0};
    tc_status status = tc_text_copy(tc_bytes_text(tc_stream_name(part->stream)), &block->stream);
    TC_EACH (column, &columns) {
        if (tc_column_set_has(chosen, *column)) {
            TC_THEN(status, tc_map_add(&names, tc_bytes_text(tc_state_column_name(state, *column)),
                                       &(size_t){0}));
        }
    }
    TC_THEN(status, tc_result_block_name(block, &names));
    tc_map_free(&names);
    TC_TRY(TC_THEN(status, TC_NEW(block->borders, q->block.bucket_count + 1)));
    block->zone = tc_zone_retain(q->block.zone);
    block->bucket_count = q->block.bucket_count;
    memcpy(block->borders, q->block.borders, (block->bucket_count + 1) * sizeof *block->borders);
    if (q->knows_extents && !q->shared->query->has_every) {
        tc_range range = tc_layout_bound(q->asked, part->data);
        block->borders[0] = range.from;
        block->borders[1] = range.to;
    }
    return tc_result_block_allocate(block, q->shared->query);
}

/* A table has no histograms, so no cell has bins. */
static tc_status cut_out_part(tc_table_query *q, const tc_table_query_part *part)
{
    const tc_state *state = q->job.state;
    tc_result_block *from = &q->block, *to = part->block;
    size_t buckets = from->bucket_count;
    TC_TRY(lay_out_part(q, part, &q->together.columns));
    for (size_t slot = 0; slot < to->columns.keys.count; slot++) {
        size_t source = q->together.slots[tc_resident_find_column(state, part->resident,
                                                                  tc_map_text(&to->columns, slot))];
        memcpy(to->cells + slot * buckets, from->cells + source * buckets,
               buckets * sizeof *to->cells);
        memcpy(to->beside + slot * TC_SIDES, from->beside + source * TC_SIDES,
               TC_SIDES * sizeof *to->beside);
        for (size_t bucket = 0; from->values != NULL && bucket < buckets; bucket++) {
            to->values[slot * buckets + bucket] = from->values[source * buckets + bucket];
            from->values[source * buckets + bucket] = (tc_value_set){0};
        }
    }
    return TC_OK;
}

static tc_status read_extents(tc_table_query *q, tc_source *source)
{
    tc_cipher cipher = {.state = q->job.state};
    tc_status status = tc_table_extent_read(&q->extent, &cipher, source);
    tc_cipher_free(&cipher);
    TC_TRY(status);
    TC_EACH (part, &q->parts) {
        part->data = tc_table_extent_of(&q->extent, q->job.state, part->resident);
    }
    q->knows_extents = true;
    return TC_OK;
}

static tc_status consume(tc_job *job, tc_source *source)
{
    tc_table_query *q = (tc_table_query *)job;
    if (needs_extents(q)) {
        return read_extents(q, source);
    }
    TC_TRY(q->together.job.type->consume(&q->together.job, source));
    if (!tc_job_is_done(&q->together.job)) {
        return TC_OK;
    }
    for (; q->first < q->end; q->first++) {
        const tc_table_query_part *part = &q->parts.items[q->first];
        tc_query_note_readable(q->shared, (tc_readable){q->together.readable.limit, part->data});
        if (!q->shared->only_readable) {
            TC_TRY(cut_out_part(q, part));
        }
    }
    end_together(q);
    job->stage = q->end == q->parts.count ? TC_JOB_DONE : job->stage;
    return TC_OK;
}

void tc_table_query_init(tc_table_query *table_query, tc_query_context *shared, tc_stream *table)
{
    static const tc_job_type type = {restart, plan, consume, false, TC_BROKEN_FAIL};
    *table_query = (tc_table_query){{&type, .stream = table}, .shared = shared};
}

void tc_table_query_free(tc_table_query *table_query)
{
    end_together(table_query);
    tc_table_extent_free(&table_query->extent);
    TC_VEC_FREE(&table_query->parts);
}
