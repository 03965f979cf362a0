/* cohort_publish: masks a member's complete buckets once, and sends what the server lacks.
 *
 * The server's answers decide only what is sent again, and whether to stop. Which masks are unused
 * is known from the home alone (client/sdk/cohort/membership.h). */
#include "client/core/cohort/contribution.h"
#include "client/sdk/cohort/cohort.h"
#include "client/sdk/read/result.h"

typedef struct {
    tc_cohort *cohort;
    tc_membership membership;
    tc_stream *source, *cohort_stream;
    int64_t stored; /* the first bucket that the server lacks */
    tc_buf box, found;
} publishing;

static tc_status load_locked(const tc_cohort *cohort, tc_membership *membership)
{
    if (cohort->role == TC_COHORT_ANALYST) {
        return TC_FAIL(TC_ERR_DENIED, "only members publish, and you are the analyst");
    }
    TC_TRY(tc_membership_lock(membership));
    tc_status status = tc_membership_load(membership);
    return status == TC_ERR_NOT_FOUND
               ? TC_FAIL(TC_ERR_DENIED, "this home has not joined the cohort")
               : status;
}

tc_status tc_cohort_confirm_move(tc_cohort *cohort)
{
    tc_membership membership = tc_membership_of(cohort->client, &cohort->roster.id);
    tc_status status = load_locked(cohort, &membership);
    membership.place = membership.here;
    TC_THEN(status, tc_membership_save(&membership));
    tc_membership_free(&membership);
    return status;
}

/* Moves past what was recorded just before a crash. */
static tc_status catch_up(publishing *p)
{
    tc_membership *membership = &p->membership;
    for (int64_t end;;) {
        tc_status status = tc_membership_recall(membership, membership->next, &end, &p->box);
        if (status != TC_OK) {
            return status == TC_ERR_NOT_FOUND ? TC_OK : status;
        }
        for (; membership->next < end; membership->next++) {
            tc_masks_apply(&membership->masks, NULL, 0);
        }
        TC_TRY(tc_membership_save(membership));
    }
}

/* Contributions are sent in order, so the last one tells what the server has. */
static tc_status find_stored(publishing *p)
{
    int64_t last;
    TC_TRY(tc_cohort_stream_last(p->cohort_stream, &last));
    if (last < 0) {
        return TC_OK;
    }
    TC_TRY(tc_cohort_stream_get(p->cohort_stream, last, TC_MAX_CONTRIBUTION_BYTES, &p->found));
    tc_status status = tc_membership_recall(&p->membership, last, &p->stored, &p->box);
    if (status == TC_ERR_NOT_FOUND) {
        TC_TRY(tc_membership_check_unknown(&p->membership, last));
    }
    if (status == TC_ERR_NOT_FOUND ||
        (status == TC_OK && p->box.len > 0 &&
         !tc_bytes_equal(tc_buf_view(&p->box), tc_buf_view(&p->found)))) {
        /* The server might not show it again, so this home gives up its masks. */
        tc_membership *membership = &p->membership;
        tc_wipe(membership->masks.pairs, membership->masks.count * sizeof(tc_block));
        membership->next = membership->roster.bucket_count;
        TC_TRY(tc_membership_save(membership));
        return TC_FAIL(TC_ERR_DENIED, "the server has a contribution that this home has no record "
                                      "of, so another copy of it has published; this one must not");
    }
    return status;
}

static tc_status send_recorded(publishing *p)
{
    for (int64_t end; p->stored < p->membership.next; p->stored = end) {
        tc_status status = tc_membership_recall(&p->membership, p->stored, &end, &p->box);
        if (status == TC_ERR_NOT_FOUND) {
            return TC_FAIL(TC_ERR_IO, "a contribution is lost, and cannot be made again: %s",
                           tc_last_error());
        }
        TC_TRY(status);
        if (p->box.len == 0) {
            return TC_FAIL(TC_ERR_IO, "a contribution is lost, and cannot be made again");
        }
        TC_TRY(tc_cohort_stream_put(p->cohort_stream, p->stored, tc_buf_view(&p->box)));
    }
    return TC_OK;
}

/* Asks for the cohort's columns of the member's stream, between some borders. */
static tc_status ask(const publishing *p, uint64_t stats, const int64_t *borders, size_t count,
                     tc_result **result)
{
    tc_query *query;
    *result = NULL;
    TC_TRY(tc_query_new(p->cohort->client, &query));
    query->stats = stats;
    query->as_writer = true;
    tc_status status = tc_query_add_stream(query, p->source);
    for (size_t i = 0; i < p->membership.roster.columns.keys.count; i++) {
        TC_THEN(status, tc_query_add_column(query, p->membership.columns[i]));
    }
    TC_THEN(status, tc_query_set_borders(query, borders, count));
    TC_THEN(status, tc_query_run(query, result));
    tc_query_free(query);
    return status;
}

/* The end of an import does not count, as it does for a view: a view's bucket can be corrected,
 * but importing January's file in March would send February as empty, for good. */
static tc_status find_complete(const publishing *p, int64_t declared_ns, int64_t *end)
{
    const tc_roster *roster = &p->membership.roster;
    int64_t now_ns = tc_clock_now_ns(), passed_ns = TC_MIN(declared_ns, now_ns);
    int64_t borders[] = {tc_roster_start(roster, p->membership.next), now_ns};
    tc_result *result = NULL;
    if (borders[0] < now_ns) {
        TC_TRY(ask(p, 1U << TC_STAT_LAST, borders, 2, &result));
    }
    for (size_t row = 0; result != NULL && row < tc_result_row_count(result); row++) {
        int64_t last_ns = tc_result_time(result, row, TC_STAT_LAST);
        passed_ns = last_ns != TC_TIME_MAX ? TC_MAX(passed_ns, last_ns) : passed_ns;
    }
    tc_result_free(result);
    *end = tc_roster_buckets(roster, (tc_range){TC_TIME_MIN, passed_ns}).to;
    return TC_OK;
}

static tc_status mask(tc_membership *membership, const tc_result_block *block,
                      tc_contribution *contribution)
{
    const tc_roster *roster = &membership->roster;
    tc_aggregate cells[TC_MAX_COHORT_COLUMNS];
    for (size_t bucket = 0; bucket < block->bucket_count; bucket++) {
        for (size_t i = 0; i < roster->columns.keys.count; i++) {
            size_t column = tc_map_find(&block->columns, tc_bytes_text(membership->columns[i]));
            cells[i] = block->cells[column * block->bucket_count + bucket];
            if (cells[i].unpublished) {
                return TC_FAIL(TC_ERR_INCOMPLETE, "%s has no totals for a bucket", block->stream);
            }
        }
        TC_TRY(tc_contribution_add(contribution, roster, cells, &membership->masks));
    }
    return TC_OK;
}

/* After a failure the masks in memory are ahead of the state, so they must not be used again. */
static tc_status record_next(publishing *p, int64_t end)
{
    tc_membership *membership = &p->membership;
    const tc_roster *roster = &membership->roster;
    int64_t first = membership->next, borders[TC_CONTRIBUTION_BUCKETS + 1];
    int64_t count = TC_MIN(end - first, TC_CONTRIBUTION_BUCKETS);
    for (int64_t i = 0; i <= count; i++) {
        borders[i] = tc_roster_start(roster, first + i);
    }
    tc_result *result;
    TC_TRY(ask(p, roster->stats, borders, (size_t)count + 1, &result));
    tc_contribution made = {membership->session, .buckets = {first, first}};
    p->box.len = 0;
    tc_status status = mask(membership, &result->blocks[0], &made);
    TC_THEN(status, tc_contribution_seal(&made, roster, &p->cohort->client->keys, &p->box));
    TC_THEN(status, tc_membership_record(membership, made.buckets, tc_buf_view(&p->box)));
    membership->next = made.buckets.to;
    TC_THEN(status, tc_membership_save(membership));
    TC_VEC_FREE(&made.elements);
    tc_result_free(result);
    return status;
}

static tc_status publish(publishing *p, int64_t complete_ns)
{
    tc_client *client = p->cohort->client;
    tc_membership *membership = &p->membership;
    TC_TRY(load_locked(p->cohort, membership));
    if (membership->place != membership->here) {
        return TC_FAIL_FOR(
            TC_CAUSE_HOME_MOVED, TC_ERR_DENIED,
            "this is a copy of the home that joined, and two homes that publish would "
            "leak your data");
    }
    if (membership->masks.pairs == NULL) {
        TC_TRY(tc_cohort_agree(p->cohort, membership));
    }
    TC_TRY(catch_up(p));
    TC_TRY(tc_cohort_stream_create(client, TC_COHORT_STREAM_TOTALS, &membership->roster,
                                   &p->cohort_stream));
    TC_TRY(find_stored(p));
    TC_TRY(send_recorded(p));
    if (membership->next == membership->roster.bucket_count) {
        return TC_OK;
    }
    int64_t end;
    TC_TRY(tc_stream_open(client, membership->stream, &p->source));
    TC_TRY(find_complete(p, complete_ns, &end));
    while (membership->next < end) {
        TC_TRY(record_next(p, end));
        TC_TRY(send_recorded(p));
    }
    return TC_OK;
}

tc_status tc_cohort_publish(tc_cohort *cohort, int64_t complete_ns, int64_t *published_ns)
{
    publishing p = {cohort, .membership = tc_membership_of(cohort->client, &cohort->roster.id)};
    tc_status status = publish(&p, complete_ns);
    *published_ns = tc_roster_start(&cohort->roster, status == TC_OK ? p.stored : 0);
    tc_membership_free(&p.membership);
    tc_stream_close(p.source);
    tc_stream_close(p.cohort_stream);
    tc_buf_free(&p.box);
    tc_buf_free(&p.found);
    return status;
}
