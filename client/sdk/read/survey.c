#include "client/sdk/read/survey.h"

#include "client/sdk/read/layout.h"

/* About how many asks one request holds for one stream. */
enum {
    BATCH_ASKS = 8192
};

static void restart(tc_job *job)
{
    tc_survey *survey = (tc_survey *)job;
    survey->inquiry->rows -= tc_result_block_rows(survey->block);
    survey->inquiry->values -= survey->values;
    tc_result_block_free(survey->block);
    free(survey->slots);
    survey->slots = NULL;
    survey->extent = tc_extent_within(TC_ALL_WINDOWS);
    survey->laid_out = false;
    survey->passes.count = survey->pass = survey->next_bucket = survey->values = 0;
}

static tc_period every_of(const tc_survey *survey)
{
    const tc_query *query = survey->inquiry->query;
    return query->has_every ? query->every : (tc_period){0};
}

static void choose_columns(tc_survey *survey)
{
    const tc_state *state = survey->job.state;
    const tc_map *wanted = &survey->inquiry->query->columns;
    survey->columns = (tc_column_set){0};
    if (wanted->keys.count == 0) {
        tc_reach_columns(state, survey->inquiry->parts, survey->asked, every_of(survey),
                         &survey->columns);
    }
    for (size_t i = 0; i < wanted->keys.count; i++) {
        size_t column = tc_state_find_column(state, tc_map_text(wanted, i));
        if (column != TC_MAP_MISSING) {
            tc_column_set_add(&survey->columns, column);
        }
    }
}

static bool needs_extent(const tc_survey *survey)
{
    return tc_range_is_open(survey->asked) && survey->inquiry->common == NULL &&
           !tc_extent_is_known(&survey->extent, survey->job.state);
}

/* What may not be read beside the range is simply not used. */
static tc_status plan_beside(tc_survey *survey, const tc_pass *pass)
{
    const tc_result_block *block = survey->block;
    tc_range range = {block->borders[0], block->borders[block->bucket_count]};
    if (tc_range_is_empty(range)) {
        return TC_OK;
    }
    const tc_state *state = survey->job.state;
    tc_range before = tc_reach_around(state, pass->parts, &pass->columns,
                                      range.from - (range.from > TC_TIME_MIN));
    tc_range after = tc_reach_around(state, pass->parts, &pass->columns, range.to);
    const tc_range sides[TC_SIDES] = {tc_range_clip(before, (tc_range){TC_TIME_MIN, range.from}),
                                      tc_range_clip(after, (tc_range){range.to, TC_TIME_MAX})};
    for (size_t side = 0; side < TC_SIDES; side++) {
        tc_status status =
            tc_range_is_empty(sides[side]) ? TC_OK : tc_plan_add(&survey->plan, side, sides[side]);
        TC_TRY(status == TC_ERR_DENIED ? TC_OK : status);
    }
    return TC_OK;
}

static tc_status plan_buckets(tc_survey *survey)
{
    const tc_result_block *block = survey->block;
    size_t most_pieces = BATCH_ASKS / TC_MAX(tc_group_count(block->columns.keys.count), (size_t)1);
    size_t bucket = survey->next_bucket;
    for (; bucket < block->bucket_count && survey->plan.pieces.count < most_pieces; bucket++) {
        /* An open end holds the same points as the data's end, and cuts no window. */
        tc_range times = {block->borders[bucket], block->borders[bucket + 1]};
        times = survey->inquiry->query->has_every || tc_range_is_empty(times)
                    ? times
                    : tc_layout_permitted(survey);
        TC_TRY(tc_range_is_empty(times) ? TC_OK : tc_plan_add(&survey->plan, bucket, times));
    }
    survey->planned_until = bucket;
    return TC_OK;
}

static tc_status plan(tc_job *job, tc_asks *asks)
{
    tc_survey *survey = (tc_survey *)job;
    const tc_inquiry *inquiry = survey->inquiry;
    if (!survey->laid_out) {
        TC_TRY(tc_query_range(inquiry->query, job->state->definition->zone, &survey->asked));
        if (needs_extent(survey)) {
            return tc_extent_ask(&survey->extent, job->state, asks);
        }
        choose_columns(survey);
        survey->reach = inquiry->common != NULL ? *inquiry->common
                                                : tc_reach_of(job->state, inquiry->parts,
                                                              &survey->columns, every_of(survey));
        survey->reach.data = tc_range_hull(survey->reach.data, survey->extent.times);
        TC_TRY(inquiry->only_reach ? TC_OK : tc_layout_make(survey));
    }
    if (survey->pass == survey->passes.count) {
        return TC_OK;
    }
    const tc_pass *pass = &survey->passes.items[survey->pass];
    tc_plan_reset(&survey->plan,
                  &(tc_selection){job->state, pass->columns, inquiry->query->as_writer},
                  pass->parts, pass->bounds);
    survey->planned_until = survey->block->bucket_count;
    TC_TRY(pass->beside ? plan_beside(survey, pass) : plan_buckets(survey));
    job->ends = survey->planned_until == survey->block->bucket_count &&
                survey->pass + 1 == survey->passes.count;
    return tc_plan_ask(&survey->plan, asks);
}

static tc_status take_values(void *context, size_t cell, const tc_points *points)
{
    tc_survey *survey = context;
    tc_values *values = &survey->block->values[cell];
    survey->values += points->count;
    survey->inquiry->values += points->count;
    if (survey->inquiry->values > TC_MAX_QUANTILE_VALUES) {
        return TC_FAIL(TC_ERR_LIMIT,
                       "exact quantiles take at most %zu points; use a shorter range, or --approx",
                       TC_MAX_QUANTILE_VALUES);
    }
    TC_TRY(TC_RESERVE(values, points->count));
    for (size_t at = 0; at < points->count; at++) {
        double value = tc_value_to_double(tc_points_value(points, at));
        values->items[values->count] = value;
        values->count += fabs(value) <= 0x1p63;
    }
    return TC_OK;
}

static tc_status read_batch(tc_survey *survey, tc_cipher *cipher, tc_source *source)
{
    tc_result_block *block = survey->block;
    bool beside = survey->passes.items[survey->pass].beside;
    tc_sheet sheet = {beside ? block->beside : block->cells,
                      1,
                      beside ? TC_SIDES : block->bucket_count,
                      survey->slots,
                      take_values,
                      survey};
    TC_TRY(tc_plan_read(&survey->plan, cipher, source, &sheet));
    bool ends_pass = survey->planned_until == block->bucket_count;
    survey->next_bucket = ends_pass ? 0 : survey->planned_until;
    survey->pass += ends_pass;
    return TC_OK;
}

static tc_status consume(tc_job *job, tc_source *source)
{
    tc_survey *survey = (tc_survey *)job;
    tc_cipher cipher = {.state = job->state};
    bool finding = !survey->laid_out && needs_extent(survey);
    tc_status status = finding ? tc_extent_read(&survey->extent, &cipher, source)
                       : survey->pass < survey->passes.count ? read_batch(survey, &cipher, source)
                                                             : TC_OK;
    job->done = !finding && survey->pass == survey->passes.count;
    tc_cipher_free(&cipher);
    return status;
}

void tc_survey_init(tc_survey *survey, tc_inquiry *inquiry, tc_stream *stream,
                    tc_result_block *block)
{
    static const tc_job_type type = {restart, plan, consume, false, TC_BROKEN_FAILS};
    *survey = (tc_survey){.job = {&type, stream}, .inquiry = inquiry, .block = block};
}

void tc_survey_free(tc_survey *survey)
{
    tc_plan_free(&survey->plan);
    TC_VEC_FREE(&survey->passes);
    free(survey->slots);
}
