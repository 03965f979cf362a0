/* cohort_propose: an analyst's proposal, and sending it. */
#include "base/name.h"
#include "client/core/stream/series.h"
#include "client/sdk/cohort/cohort.h"
#include "client/sdk/session/contacts.h"

struct tc_proposal {
    tc_client *client;
    tc_roster terms;
};

static tc_status begin(tc_roster *terms, const char *name, const char *every, const char *zone)
{
    TC_TRY(tc_text_copy(tc_bytes_text(name), &terms->name));
    TC_TRY(tc_period_parse(every, &terms->grid.period));
    TC_TRY(tc_series_check_period(terms->grid.period));
    return tc_zone_load(zone != NULL ? zone : "UTC", &terms->zone);
}

tc_status tc_proposal_new(tc_client *client, const char *name, const char *every, const char *zone,
                          tc_proposal **proposal)
{
    *proposal = NULL;
    TC_TRY(tc_client_need_identity(client));
    TC_TRY(TC_NEW(*proposal, 1));
    (*proposal)->client = client;
    tc_status status = begin(&(*proposal)->terms, name, every, zone);
    if (status != TC_OK) {
        tc_proposal_free(*proposal);
        *proposal = NULL;
    }
    return status;
}

void tc_proposal_free(tc_proposal *proposal)
{
    if (proposal != NULL) {
        tc_roster_free(&proposal->terms);
        free(proposal);
    }
}

tc_status tc_proposal_add_member(tc_proposal *proposal, const char *member)
{
    tc_public_key key;
    TC_TRY(tc_contacts_resolve(proposal->client, tc_bytes_text(member), &key));
    if (TC_SAME(key, proposal->client->keys.public_key)) {
        return TC_FAIL(TC_ERR_INVALID, "the analyst cannot be a member");
    }
    TC_EACH (known, &proposal->terms.members) {
        if (TC_SAME(*known, key)) {
            return TC_FAIL(TC_ERR_INVALID, "%s is in the roster twice", member);
        }
    }
    return proposal->terms.members.count < TC_MAX_COHORT_MEMBERS
               ? TC_PUSH(&proposal->terms.members, key)
               : TC_FAIL(TC_ERR_LIMIT, "a cohort has at most %d members", TC_MAX_COHORT_MEMBERS);
}

tc_status tc_proposal_add_column(tc_proposal *proposal, const char *name)
{
    tc_map *columns = &proposal->terms.columns;
    TC_TRY(tc_name_check_column(tc_bytes_text(name)));
    return columns->keys.count < TC_MAX_COHORT_COLUMNS
               ? tc_map_add(columns, tc_bytes_text(name), &(size_t){0})
               : TC_FAIL(TC_ERR_LIMIT, "a cohort has at most %d columns", TC_MAX_COHORT_COLUMNS);
}

tc_status tc_proposal_add_stat(tc_proposal *proposal, tc_stat stat)
{
    TC_TRY(tc_roster_check_stat(stat));
    proposal->terms.stats |= UINT64_C(1) << stat;
    return TC_OK;
}

static tc_status sign(const tc_proposal *proposal, tc_range times, tc_buf *out)
{
    tc_roster terms = proposal->terms;
    if (times.from == TC_TIME_MIN || times.to == TC_TIME_MAX || tc_range_is_empty(times)) {
        return TC_FAIL(TC_ERR_INVALID, "a cohort needs a start, and an end after it");
    }
    terms.grid = tc_grid_near(terms.grid.period, terms.zone, times.from);
    terms.times = tc_grid_times(&terms.grid, tc_grid_inside(&terms.grid, times));
    if (terms.stats == 0) {
        terms.stats = 1U << TC_STAT_COUNT | 1U << TC_STAT_SUM | 1U << TC_STAT_MEAN;
    }
    return tc_roster_sign(&terms, &proposal->client->keys, out);
}

tc_status tc_proposal_send(tc_proposal *proposal, int64_t from_ns, int64_t to_ns,
                           tc_cohort **cohort)
{
    tc_client *client = proposal->client;
    tc_buf bytes = {0};
    tc_stream *stream = NULL;
    *cohort = NULL;
    tc_status status = sign(proposal, (tc_range){from_ns, to_ns}, &bytes);
    TC_THEN(status, tc_cohort_new(client, tc_buf_view(&bytes), false, cohort));
    /* The roster goes last, so whoever sees it can join. */
    TC_THEN(status, tc_cohort_stream_create(client, TC_COHORT_STREAM_JOINED, &(*cohort)->roster,
                                            &(*cohort)->joined));
    TC_THEN(status,
            tc_cohort_stream_create(client, TC_COHORT_STREAM_ROSTER, &(*cohort)->roster, &stream));
    TC_THEN(status, tc_cohort_stream_put(stream, 0, tc_buf_view(&bytes)));
    tc_stream_close(stream);
    tc_buf_free(&bytes);
    if (status != TC_OK) {
        tc_cohort_close(*cohort);
        *cohort = NULL;
    }
    return status;
}
