/* cohort_query: adds up the members' contributions, and reads the buckets that have them all. */
#include "base/zone.h"
#include "client/core/cohort/contribution.h"
#include "client/core/values/statistic.h"
#include "client/sdk/cohort/cohort.h"
#include "client/sdk/read/result.h"

typedef struct {
    tc_cohort *cohort;
    const tc_roster *roster;
    tc_range buckets;
    size_t width; /* the elements of one bucket */
    tc_field *sums;
    int64_t *ends; /* for each member, the first bucket that the sums lack */

    size_t member, first_member; /* the one being read; the one whose session all must have */
    tc_hash session;
    tc_contribution contribution;
} adding;

/* A member counts for as long as its contributions follow one another. */
static tc_status add_contribution(void *context, int64_t slot, tc_bytes box)
{
    adding *a = context;
    const tc_contribution *part = &a->contribution;
    int64_t *end = &a->ends[a->member];
    tc_status status =
        tc_contribution_open(a->roster, &a->cohort->client->keys, a->member, box, &a->contribution);
    if (status != TC_OK) {
        return tc_cohort_is_bad_data(status) ? TC_OK : status;
    }
    if (part->buckets.from != slot || !tc_range_has(part->buckets, *end) ||
        (slot != *end && *end != a->buckets.from)) {
        return TC_OK;
    }
    if (a->first_member == TC_MAP_MISSING) {
        a->first_member = a->member;
        a->session = part->session;
    }
    if (!TC_SAME(a->session, part->session)) {
        return TC_FAIL(TC_ERR_VERIFY,
                       "verification failed: %s and %s have different keys, as a member has joined "
                       "twice. The cohort has no totals; propose a new one",
                       a->cohort->members[a->first_member].name,
                       a->cohort->members[a->member].name);
    }
    for (; *end < TC_MIN(part->buckets.to, a->buckets.to); ++*end) {
        const tc_field *from = part->elements.items + (size_t)(*end - slot) * a->width;
        tc_field *to = a->sums + (size_t)(*end - a->buckets.from) * a->width;
        for (size_t i = 0; i < a->width; i++) {
            to[i] = tc_field_add(to[i], from[i]);
        }
    }
    return TC_OK;
}

static tc_status add_cohort_stream(adding *a, tc_stream *stream)
{
    tc_public_key owner;
    tc_hash id;
    if (!tc_cohort_stream_is(stream, TC_COHORT_STREAM_TOTALS, &owner, &id) ||
        !TC_SAME(id, a->roster->id)) {
        return TC_OK;
    }
    a->member = tc_roster_find(a->roster, &owner);
    if (a->member == TC_MAP_MISSING) {
        return TC_OK;
    }
    tc_range slots = {TC_MAX(a->buckets.from - TC_CONTRIBUTION_BUCKETS + 1, 0), a->buckets.to};
    tc_status status =
        tc_cohort_stream_read(stream, slots, TC_MAX_CONTRIBUTION_BYTES, add_contribution, a);
    /* Tampering must not pass for a member who has left, or the analyst would go on without it. */
    return tc_cohort_is_bad_data(status) && status != TC_ERR_VERIFY ? TC_OK : status;
}

static tc_status add_all(adding *a)
{
    tc_stream_list *list;
    TC_TRY(TC_NEW(a->sums, (size_t)(a->buckets.to - a->buckets.from) * a->width));
    TC_TRY(TC_NEW(a->ends, a->roster->members.count));
    for (size_t i = 0; i < a->roster->members.count; i++) {
        a->ends[i] = a->buckets.from;
    }
    TC_TRY(tc_directory_list_cohort_streams(a->cohort->client, false, &list));
    tc_status status = TC_OK;
    for (size_t i = 0; i < tc_stream_list_count(list); i++) {
        TC_THEN(status, add_cohort_stream(a, tc_stream_list_get(list, i)));
    }
    for (size_t i = 0; i < a->roster->members.count; i++) {
        if (status == TC_OK && a->ends[i] == a->buckets.from) {
            status = tc_directory_check_owner(list, &a->roster->members.items[i]);
        }
    }
    tc_stream_list_close(list);
    return status;
}

static tc_status check_query(const tc_cohort *cohort, const tc_query *query)
{
    if (cohort->role != TC_COHORT_ANALYST) {
        return TC_FAIL(TC_ERR_DENIED, "only a cohort's analyst can query it");
    }
    if (query->streams.count + query->optional.count > 0 || query->quantile_count > 0 ||
        query->histogram || query->fill != TC_FILL_NONE || query->borders.count > 0 ||
        query->zone != NULL) {
        return TC_FAIL(TC_ERR_INVALID, "a cohort's query has only columns, statistics from totals, "
                                       "a range and a bucket length");
    }
    for (tc_stat stat = 0; tc_stat_name(stat) != NULL; stat++) {
        if (query->stats >> stat & 1 && (tc_statistic_parts(stat) & ~cohort->roster.parts) != 0) {
            return TC_FAIL(TC_ERR_DENIED, "the cohort does not disclose %s", tc_stat_name(stat));
        }
    }
    TC_EACH (name, &query->columns.keys) {
        if (tc_map_find(&cohort->roster.columns, *name) == TC_MAP_MISSING) {
            return TC_FAIL(TC_ERR_INVALID, "the cohort has no column '%s'",
                           (const char *)name->data);
        }
    }
    return TC_OK;
}

static tc_status choose_buckets(const tc_roster *roster, const tc_query *query, tc_range *buckets)
{
    tc_range times;
    TC_TRY(tc_query_range(query, roster->zone, &times));
    bool open_ended = times.to == TC_TIME_MAX;
    times.to = open_ended ? tc_clock_now_ns() : times.to;
    *buckets = tc_roster_buckets(roster, times);
    return tc_range_is_empty(*buckets)
               ? TC_FAIL(TC_ERR_INVALID, "the range holds no whole bucket of the cohort%s",
                         open_ended ? " that has ended" : "")
               : TC_OK;
}

static tc_status lay_out(const adding *a, const tc_query *query, tc_result_block *block)
{
    const tc_roster *roster = a->roster;
    int64_t at_ns = tc_roster_start(roster, a->buckets.from);
    int64_t end_ns = tc_roster_start(roster, a->buckets.to);
    tc_grid rows = query->has_every && !tc_period_equal(query->every, roster->grid.period)
                       ? tc_grid_near(query->every, roster->zone, at_ns)
                       : roster->grid;
    TC_TRY(TC_NEW(block->borders, a->buckets.to - a->buckets.from + 1));
    block->borders[0] = at_ns;
    while (at_ns < end_ns) {
        at_ns = tc_grid_start(&rows, tc_grid_cell(&rows, at_ns) + 1);
        at_ns = TC_MIN(at_ns, end_ns);
        if (!tc_grid_is_border(&roster->grid, at_ns)) {
            return TC_FAIL(TC_ERR_DENIED, "those buckets would cut the cohort's, which are %s long",
                           a->cohort->every);
        }
        block->borders[++block->bucket_count] = at_ns;
    }
    block->zone = tc_zone_retain(roster->zone);
    TC_TRY(tc_text_copy(tc_bytes_text(roster->name), &block->stream));
    TC_TRY(tc_result_block_name(block, query->columns.keys.count > 0 ? &query->columns
                                                                     : &roster->columns));
    return tc_result_block_allocate(block, query);
}

static tc_status add_total(const adding *a, size_t column, int64_t bucket, tc_aggregate *cell)
{
    const tc_roster *roster = a->roster;
    const tc_field *sums = a->sums + (size_t)(bucket - a->buckets.from) * a->width;
    tc_aggregate total;
    if (!tc_contribution_total(sums + column * tc_contribution_width(roster), roster->parts,
                               &total)) {
        char start[TC_TEXT_BYTES];
        tc_time_format(roster->zone, tc_roster_start(roster, bucket), start);
        return TC_FAIL(TC_ERR_VERIFY,
                       "verification failed: no data could give the totals of '%s' in the bucket "
                       "from %s, so a member has sent false ones",
                       tc_map_text(&roster->columns, column), start);
    }
    tc_aggregate_merge(cell, &total, roster->parts);
    return TC_OK;
}

static tc_status fill(const adding *a, tc_result *result)
{
    const tc_roster *roster = a->roster;
    tc_result_block *block = result->blocks;
    int64_t complete = a->buckets.to;
    TC_TRY(TC_NEW(result->contributed_ns, roster->members.count));
    result->member_count = roster->members.count;
    for (size_t i = 0; i < roster->members.count; i++) {
        result->contributed_ns[i] = tc_roster_start(roster, a->ends[i]);
        complete = TC_MIN(complete, a->ends[i]);
    }
    result->row_count = tc_result_block_rows(block);
    for (size_t row = 0; row < result->row_count; row++) {
        const int64_t *borders = block->borders + row % block->bucket_count;
        tc_range buckets = tc_roster_buckets(roster, (tc_range){borders[0], borders[1]});
        size_t column =
            tc_map_find(&roster->columns, block->columns.keys.items[row / block->bucket_count]);
        tc_aggregate *cell = &block->cells[row];
        cell->unpublished = buckets.to > complete;
        for (int64_t bucket = buckets.from; !cell->unpublished && bucket < buckets.to; bucket++) {
            TC_TRY(add_total(a, column, bucket, cell));
        }
    }
    return TC_OK;
}

static tc_status run(adding *a, const tc_query *query, tc_result *result)
{
    result->stats = query->stats != 0 ? query->stats : a->roster->stats;
    TC_TRY(choose_buckets(a->roster, query, &a->buckets));
    TC_TRY(TC_NEW(result->blocks, 1));
    result->block_count = 1;
    TC_TRY(lay_out(a, query, result->blocks));
    TC_TRY(add_all(a));
    return fill(a, result);
}

tc_status tc_cohort_query(tc_cohort *cohort, const tc_query *query, tc_result **result)
{
    const tc_roster *roster = &cohort->roster;
    *result = NULL;
    TC_TRY(check_query(cohort, query));
    TC_TRY(TC_NEW(*result, 1));
    adding a = {cohort, roster, .first_member = TC_MAP_MISSING,
                .width = roster->columns.keys.count * tc_contribution_width(roster)};
    tc_status status = run(&a, query, *result);
    free(a.sums);
    free(a.ends);
    TC_VEC_FREE(&a.contribution.elements);
    if (status != TC_OK) {
        tc_result_free(*result);
        *result = NULL;
    }
    return status;
}

bool tc_result_lacks_member(const tc_result *result, size_t row, size_t index)
{
    return index < result->member_count &&
           result->contributed_ns[index] < tc_result_end(result, row);
}
