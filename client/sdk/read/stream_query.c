#include "client/sdk/read/stream_query.h"

#include "client/sdk/read/layout.h"

/* About how many asks one request holds for one stream. */
enum {
    BATCH_ASKS = 8192
};

static void restart(tc_job *job)
{
    tc_stream_query *stream_query = (tc_stream_query *)job;
    stream_query->shared->rows -= tc_result_block_rows(stream_query->block);
    stream_query->shared->values -= stream_query->values;
    tc_result_block_free(stream_query->block);
    free(stream_query->slots);
    stream_query->slots = NULL;
    tc_recount_free(&stream_query->recount);
    stream_query->extent = tc_extent_within(TC_ALL_WINDOWS);
    stream_query->laid_out = false;
    stream_query->passes.count = stream_query->pass = stream_query->next_bucket = 0;
    stream_query->values = 0;
}

static tc_period every_of(const tc_query *query)
{
    return query->has_every ? query->every : (tc_period){0};
}

void tc_query_choose_columns(const tc_query_context *shared, const tc_state *state,
                             uint32_t resident, tc_range asked, tc_column_set *columns)
{
    const tc_map *wanted = &shared->query->columns;
    *columns = (tc_column_set){0};
    if (wanted->keys.count == 0 && tc_state_is_table(state)) {
        tc_resident_add_number_columns(state, resident, columns);
    } else if (wanted->keys.count == 0) {
        tc_readable_columns(state, shared->parts, asked, every_of(shared->query), columns);
    }
    for (size_t i = 0; i < wanted->keys.count; i++) {
        size_t column = tc_resident_find_column(state, resident, tc_map_text(wanted, i));
        if (column != TC_MAP_MISSING) {
            tc_column_set_add(columns, column);
        }
    }
}

void tc_query_note_readable(tc_query_context *shared, tc_readable readable)
{
    shared->all->limit = tc_range_clip(shared->all->limit, readable.limit);
    shared->all->data = tc_range_hull(shared->all->data, readable.data);
}

static bool needs_extent(const tc_stream_query *stream_query)
{
    return !stream_query->is_preset && tc_range_is_open(stream_query->asked) &&
           stream_query->shared->common == NULL &&
           !tc_extent_is_known(&stream_query->extent, stream_query->job.state);
}

/* What may not be read beside the range is simply not used. */
static tc_status plan_beside(tc_stream_query *stream_query, const tc_pass *pass)
{
    const tc_result_block *block = stream_query->block;
    tc_range range = {block->borders[0], block->borders[block->bucket_count]};
    if (tc_range_is_empty(range)) {
        return TC_OK;
    }
    const tc_state *state = stream_query->job.state;
    tc_range before = tc_readable_around(state, pass->parts, &pass->columns,
                                         range.from - (range.from > TC_TIME_MIN));
    tc_range after = tc_readable_around(state, pass->parts, &pass->columns, range.to);
    const tc_range sides[TC_SIDES] = {tc_range_clip(before, (tc_range){TC_TIME_MIN, range.from}),
                                      tc_range_clip(after, (tc_range){range.to, TC_TIME_MAX})};
    for (size_t side = 0; side < TC_SIDES; side++) {
        tc_status status = tc_range_is_empty(sides[side])
                               ? TC_OK
                               : tc_plan_add(&stream_query->plan, side, sides[side]);
        if (status != TC_ERR_DENIED) {
            TC_TRY(status);
        }
    }
    return TC_OK;
}

static tc_status plan_buckets(tc_stream_query *stream_query, const tc_pass *pass)
{
    const tc_result_block *block = stream_query->block;
    size_t most_pieces = BATCH_ASKS / TC_MAX(tc_group_count(block->columns.keys.count), (size_t)1);
    size_t bucket = stream_query->next_bucket;
    for (; bucket < block->bucket_count && stream_query->plan.steps.count < most_pieces; bucket++) {
        /* An open end holds the same points as the data's end, and cuts no window. */
        tc_range times = {block->borders[bucket], block->borders[bucket + 1]};
        times = stream_query->shared->query->has_every || tc_range_is_empty(times)
                    ? times
                    : tc_layout_permitted(stream_query);
        if (!tc_range_is_empty(times) &&
            (!pass->recounts || stream_query->recount.buckets[bucket])) {
            tc_status status = tc_plan_add(&stream_query->plan, bucket, times);
            TC_TRY(pass->recounts && (status == TC_ERR_DENIED || status == TC_ERR_INCOMPLETE)
                       ? TC_OK
                       : status);
        }
    }
    stream_query->planned_until = bucket;
    return TC_OK;
}

static bool may_need_recount(const tc_stream_query *stream_query)
{
    return (stream_query->shared->parts & TC_PART_INCREASE) != 0 &&
           stream_query->passes.count > 0 && stream_query->recount.buckets == NULL;
}

static tc_status add_recount(tc_stream_query *stream_query)
{
    bool needs[TC_MAX_COLUMNS], any = false;
    tc_pass pass = {.parts = TC_PART_POINTS, .recounts = true};
    TC_TRY(tc_recount_plan(&stream_query->recount, stream_query->block, needs));
    for (size_t column = 0; column < tc_state_column_count(stream_query->job.state); column++) {
        if (tc_column_set_has(&stream_query->columns, column) &&
            needs[stream_query->slots[column]]) {
            tc_column_set_add(&pass.columns, column);
            any = true;
        }
    }
    return any ? TC_PUSH(&stream_query->passes, pass) : TC_OK;
}

static tc_status plan(tc_job *job, tc_asks *asks)
{
    tc_stream_query *stream_query = (tc_stream_query *)job;
    const tc_query_context *shared = stream_query->shared;
    if (!stream_query->laid_out) {
        TC_TRY(tc_query_range(shared->query, job->state->definition->zone, &stream_query->asked));
        stream_query->asked =
            tc_readable_round_inward(job->state, stream_query->asked, shared->query->is_elapsed);
        if (needs_extent(stream_query)) {
            return tc_extent_ask(&stream_query->extent, job->state, asks);
        }
        if (!stream_query->is_preset) {
            tc_query_choose_columns(shared, job->state, 0, stream_query->asked,
                                    &stream_query->columns);
        }
        stream_query->readable = shared->common != NULL ? *shared->common
                                                        : tc_readable_of(job->state, shared->parts,
                                                                         &stream_query->columns,
                                                                         every_of(shared->query));
        stream_query->readable.data =
            tc_range_hull(stream_query->readable.data, stream_query->extent.times);
        if (!shared->only_readable) {
            TC_TRY(tc_layout_make(stream_query));
        }
    }
    if (stream_query->pass == stream_query->passes.count) {
        return TC_OK;
    }
    const tc_pass *pass = &stream_query->passes.items[stream_query->pass];
    tc_plan_reset(&stream_query->plan,
                  &(tc_selection){job->state, pass->columns, .as_writer = shared->query->as_writer},
                  pass->parts, pass->bounds);
    stream_query->planned_until = stream_query->block->bucket_count;
    TC_TRY(pass->beside ? plan_beside(stream_query, pass) : plan_buckets(stream_query, pass));
    if (stream_query->planned_until == stream_query->block->bucket_count &&
        stream_query->pass + 1 == stream_query->passes.count && !may_need_recount(stream_query)) {
        job->plan = TC_JOB_PLANNED_LAST;
    }
    return tc_plan_ask(&stream_query->plan, asks);
}

static tc_status recount_points(void *context, size_t cell, const tc_points *points)
{
    tc_stream_query *stream_query = context;
    tc_recount_take(&stream_query->recount, stream_query->block, cell, points);
    return TC_OK;
}

static tc_status admit_values(void *context, size_t count)
{
    tc_stream_query *stream_query = context;
    stream_query->values += count;
    if (atomic_fetch_add(&stream_query->shared->values, count) + count > TC_MAX_QUANTILE_VALUES) {
        return TC_FAIL_FOR(TC_CAUSE_EXACT_QUANTILES, TC_ERR_LIMIT,
                           "exact quantiles take at most %zu points; use a shorter range",
                           TC_MAX_QUANTILE_VALUES);
    }
    return TC_OK;
}

static tc_status read_batch(tc_stream_query *stream_query, tc_cipher *cipher, tc_source *source)
{
    tc_result_block *block = stream_query->block;
    const tc_pass *pass = &stream_query->passes.items[stream_query->pass];
    bool beside = pass->beside;
    tc_output_cells output = {beside ? block->beside : block->cells,
                              1,
                              beside ? TC_SIDES : block->bucket_count,
                              stream_query->slots,
                              pass->recounts ? NULL : block->values,
                              recount_points,
                              admit_values,
                              stream_query};
    TC_TRY(tc_plan_read(&stream_query->plan, cipher, source, &output));
    bool ends_pass = stream_query->planned_until == block->bucket_count;
    stream_query->next_bucket = ends_pass ? 0 : stream_query->planned_until;
    stream_query->pass += ends_pass;
    return stream_query->pass == stream_query->passes.count && may_need_recount(stream_query)
               ? add_recount(stream_query)
               : TC_OK;
}

static tc_status consume(tc_job *job, tc_source *source)
{
    tc_stream_query *stream_query = (tc_stream_query *)job;
    tc_cipher cipher = {.state = job->state};
    bool finding = !stream_query->laid_out && needs_extent(stream_query);
    tc_status status = finding ? tc_extent_read(&stream_query->extent, &cipher, source)
                       : stream_query->pass < stream_query->passes.count
                           ? read_batch(stream_query, &cipher, source)
                           : TC_OK;
    if (!finding && stream_query->pass == stream_query->passes.count) {
        job->stage = TC_JOB_DONE;
    }
    tc_cipher_free(&cipher);
    return status;
}

void tc_stream_query_init(tc_stream_query *stream_query, tc_query_context *shared,
                          tc_stream *stream, tc_result_block *block)
{
    static const tc_job_type type = {restart, plan, consume, false, TC_BROKEN_FAIL};
    *stream_query = (tc_stream_query){.job = {&type, stream}, .shared = shared, .block = block};
}

void tc_stream_query_free(tc_stream_query *stream_query)
{
    tc_plan_free(&stream_query->plan);
    TC_VEC_FREE(&stream_query->passes);
    tc_recount_free(&stream_query->recount);
    free(stream_query->slots);
}
