#include "client/sdk/survey.h"

#include "base/zone.h"
#include "client/core/statistic.h"

/* About how many asks one request holds for one stream. */
enum {
    BATCH_ASKS = 8192
};

static bool is_open(tc_range range)
{
    return range.from == TC_TIME_MIN || range.to == TC_TIME_MAX;
}

static const tc_zone *zone_of(const tc_survey *survey)
{
    return survey->query->zone != NULL ? survey->query->zone : survey->job.state->definition->zone;
}

static void restart(tc_job *job)
{
    tc_survey *survey = (tc_survey *)job;
    *survey->query_rows -= tc_result_block_rows(survey->block);
    tc_result_block_free(survey->block);
    free(survey->slots);
    survey->slots = NULL;
    survey->extent = tc_extent_within(TC_ALL_WINDOWS);
    survey->laid_out = false;
    survey->next_bucket = 0;
}

static tc_status resolve_range(tc_survey *survey)
{
    const tc_query *query = survey->query;
    tc_range *asked = &survey->asked;
    *asked = query->range;
    TC_TRY(query->from_text != NULL ? tc_time_parse(zone_of(survey), query->from_text, &asked->from)
                                    : TC_OK);
    TC_TRY(query->to_text != NULL ? tc_time_parse(zone_of(survey), query->to_text, &asked->to)
                                  : TC_OK);
    return asked->from <= asked->to ? TC_OK
                                    : TC_FAIL(TC_ERR_INVALID, "the range ends before it starts");
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static tc_status choose_columns(tc_survey *survey)
{
    const tc_state *state = survey->job.state;
    const tc_map *wanted = &survey->query->columns;
    size_t count = tc_state_column_count(state);
    TC_VEC(const char *) names = {0};
    survey->selection = (tc_selection){.state = state};
    tc_status status = TC_NEW(survey->slots, count);
    for (size_t column = 0; column < count; column++) {
        if (wanted->keys.count == 0 ||
            tc_map_find(wanted, state->columns->names.keys.items[column]) != TC_MAP_MISSING) {
            tc_column_set_add(&survey->selection.columns, column);
            TC_THEN(status, TC_PUSH(&names, tc_map_text(&state->columns->names, column)));
        }
    }
    TC_SORT(&names, compare_names);
    for (size_t i = 0, slot; i < names.count && status == TC_OK; i++) {
        status = tc_map_add(&survey->block->columns, tc_bytes_text(names.items[i]), &slot);
        survey->slots[tc_state_find_column(state, names.items[i])] = (uint32_t)i;
    }
    TC_VEC_FREE(&names);
    return status;
}

/* The asked range, with the data's ends in place of open ones. */
static tc_range bounded_range(const tc_survey *survey)
{
    tc_range asked = survey->asked, data = survey->extent.times;
    tc_range range = {asked.from == TC_TIME_MIN ? data.from : asked.from,
                      asked.to == TC_TIME_MAX ? data.to : asked.to};
    if (is_open(asked) && (tc_range_is_empty(data) || tc_range_is_empty(range))) {
        int64_t at = asked.to == TC_TIME_MAX ? asked.from : asked.to;
        return (tc_range){at, at};
    }
    return range;
}

static tc_status make_borders(tc_survey *survey)
{
    tc_result_block *block = survey->block;
    tc_range range = bounded_range(survey), cells = {0, 1};
    tc_grid grid = {0};
    if (survey->query->has_every) {
        grid = tc_grid_near(survey->query->every, zone_of(survey), range.from);
        cells = tc_range_is_empty(range) ? (tc_range){0} : tc_grid_touched(&grid, range);
    }
    uint64_t count = (uint64_t)cells.to - (uint64_t)cells.from;
    if (count >
        (TC_MAX_RESULT_ROWS - *survey->query_rows) / TC_MAX(block->columns.keys.count, (size_t)1)) {
        return TC_FAIL(
            TC_ERR_LIMIT,
            "a result has at most %zu rows; use longer buckets, a shorter range or fewer columns",
            TC_MAX_RESULT_ROWS);
    }
    TC_TRY(TC_NEW(block->borders, count + 1));
    if (!survey->query->has_every) {
        block->borders[0] = range.from;
        block->borders[++block->bucket_count] = range.to;
        return TC_OK;
    }
    block->borders[0] = TC_MAX(tc_grid_start(&grid, cells.from), survey->asked.from);
    for (int64_t cell = cells.from; cell < cells.to; cell++) {
        /* A zone can skip a whole day. */
        int64_t end = TC_MIN(tc_grid_start(&grid, cell + 1), survey->asked.to);
        if (end > block->borders[block->bucket_count]) {
            block->borders[++block->bucket_count] = end;
        }
    }
    return TC_OK;
}

static tc_status lay_out(tc_survey *survey)
{
    tc_result_block *block = survey->block;
    block->zone = tc_zone_retain(zone_of(survey));
    TC_TRY(tc_text_copy(tc_bytes_text(tc_stream_name(survey->job.stream)), &block->stream));
    TC_TRY(choose_columns(survey));
    TC_TRY(make_borders(survey));
    *survey->query_rows += tc_result_block_rows(block);
    TC_TRY(TC_NEW(block->cells, tc_result_block_rows(block)));
    survey->laid_out = true;
    return TC_OK;
}

static tc_status plan_buckets(tc_survey *survey, tc_asks *asks)
{
    const tc_result_block *block = survey->block;
    size_t most_pieces = BATCH_ASKS / TC_MAX(tc_group_count(block->columns.keys.count), (size_t)1);
    tc_plan_reset(&survey->plan, &survey->selection, survey->parts);
    size_t bucket = block->columns.keys.count > 0 ? survey->next_bucket : block->bucket_count;
    for (; bucket < block->bucket_count && survey->plan.pieces.count < most_pieces; bucket++) {
        /* An open end holds the same points as the data's end, and cuts no window. */
        tc_range times = {block->borders[bucket], block->borders[bucket + 1]};
        times = survey->query->has_every || tc_range_is_empty(times) ? times : survey->asked;
        TC_TRY(tc_range_is_empty(times) ? TC_OK : tc_plan_add(&survey->plan, bucket, times));
    }
    survey->planned_until = bucket;
    return tc_plan_ask(&survey->plan, asks);
}

static tc_status plan(tc_job *job, tc_asks *asks)
{
    tc_survey *survey = (tc_survey *)job;
    if (!survey->laid_out) {
        TC_TRY(resolve_range(survey));
        if (is_open(survey->asked) && !tc_extent_is_known(&survey->extent, job->state)) {
            return tc_extent_ask(&survey->extent, job->state, asks);
        }
        TC_TRY(lay_out(survey));
    }
    return plan_buckets(survey, asks);
}

static tc_status consume(tc_job *job, tc_source *source)
{
    tc_survey *survey = (tc_survey *)job;
    tc_result_block *block = survey->block;
    tc_cipher cipher = {.state = job->state};
    tc_status status;
    if (survey->laid_out) {
        tc_sheet sheet = {block->cells, 1, block->bucket_count, survey->slots};
        status = tc_plan_read(&survey->plan, &cipher, source, &sheet);
        survey->next_bucket = survey->planned_until;
        job->done = survey->next_bucket == block->bucket_count;
    } else {
        status = tc_extent_read(&survey->extent, &cipher, source);
    }
    tc_cipher_free(&cipher);
    return status;
}

void tc_survey_init(tc_survey *survey, const tc_query *query, tc_stream *stream, uint64_t stats,
                    size_t *query_rows, tc_result_block *block)
{
    static const tc_job_type type = {restart, plan, consume, false};
    *survey = (tc_survey){
        .job = {&type, stream}, .query = query, .query_rows = query_rows, .block = block};
    for (tc_stat stat = 0; tc_stat_name(stat) != NULL; stat++) {
        survey->parts |= stats >> stat & 1 ? tc_statistic_parts(stat) : 0;
    }
    survey->parts |= TC_PART_COUNT; /* which tells how many points were left out */
}

void tc_survey_free(tc_survey *survey)
{
    tc_plan_free(&survey->plan);
    free(survey->slots);
}
