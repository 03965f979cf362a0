/* cohort_inspect: what a member should know before joining. */
#include "base/hex.h"
#include "client/core/values/aggregate.h"
#include "client/sdk/cohort/cohort.h"

static void disclose(const tc_cohort *cohort, tc_buf *out)
{
    const tc_roster *roster = &cohort->roster;
    tc_buf_printf(out,
                  "For each bucket of %s and each column, the analyst learns %s of the points of "
                  "all %zu members together, and how many more were NaN, infinite or too large.\n",
                  cohort->every,
                  roster->parts & TC_PART_SQUARES ? "the count, sum, mean and variance"
                  : roster->parts & TC_PART_SUM   ? "the count, sum and mean"
                                                  : "the count",
                  roster->members.count);
    tc_buf_printf(out, "A member hides only among those who have data in the bucket and do not "
                       "side with the analyst.\n"
                       "The analyst and the server see when each member publishes, and how far.\n");
}

static void warn_of_members(const tc_cohort *cohort, tc_buf *out)
{
    size_t count = cohort->roster.members.count, strangers = 0;
    for (size_t i = 0; i < count; i++) {
        strangers += cohort->members[i].stranger;
    }
    if (count < cohort->minimum) {
        tc_buf_printf(out, "the roster has only %zu members, and your minimum is %zu\n", count,
                      cohort->minimum);
    }
    if (strangers > 0) {
        tc_buf_printf(
            out,
            "%zu of the %zu other members %s not among your contacts. An analyst can fill "
            "a roster with its own keys, and you would then hide among %zu others\n",
            strangers, count - 1, strangers == 1 ? "is" : "are", count - 1 - strangers);
    }
}

/* Names are not compared: any column of one roster may be mapped to any of the other. */
static void warn_of_overlap(const tc_cohort *cohort, const tc_roster *other, tc_buf *out)
{
    const tc_roster *roster = &cohort->roster;
    size_t common = 0;
    TC_EACH (member, &other->members) {
        common += tc_roster_find(roster, member) != TC_MAP_MISSING;
    }
    size_t differing = roster->members.count + other->members.count - 2 * common;
    if (differing >= TC_MAX(cohort->minimum, (size_t)TC_DEFAULT_MINIMUM) ||
        tc_range_is_empty(tc_range_clip(roster->times, other->times))) {
        return;
    }
    char id[TC_HASH_TEXT_BYTES];
    tc_hex_format(TC_BYTES_OF(other->id), id);
    tc_buf_printf(out, "you have joined %s (%s), which overlaps in time and ", other->name, id);
    if (differing == 0) {
        tc_buf_printf(out, "has the same members. The difference of their totals reveals finer "
                           "buckets, and any one member's corrections\n");
    } else {
        tc_buf_printf(out,
                      "differs by only %zu member%s. The difference of their totals reveals %s\n",
                      differing, differing == 1 ? "" : "s",
                      differing == 1 ? "that member's data" : "the data of those few");
    }
}

static tc_status compare_with(void *context, const tc_hash *id)
{
    tc_cohort *cohort = context;
    tc_membership other = tc_membership_of(cohort->client, id);
    tc_status status = tc_membership_load(&other);
    if (status == TC_OK && !TC_SAME(*id, cohort->roster.id)) {
        warn_of_overlap(cohort, &other.roster, &cohort->warnings);
    }
    tc_membership_free(&other);
    return status;
}

tc_status tc_cohort_inspect(tc_cohort *cohort)
{
    cohort->disclosure.len = cohort->warnings.len = 0;
    disclose(cohort, &cohort->disclosure);
    tc_status status = TC_OK;
    if (cohort->role != TC_COHORT_ANALYST) {
        warn_of_members(cohort, &cohort->warnings);
        status = tc_membership_each(cohort->client, compare_with, cohort);
    }
    tc_buf_text(&cohort->disclosure);
    tc_buf_text(&cohort->warnings);
    TC_THEN(status, tc_buf_status(&cohort->disclosure));
    TC_TRY(TC_THEN(status, tc_buf_status(&cohort->warnings)));
    return tc_cohort_read_acceptances(cohort, (tc_range){0, (int64_t)cohort->roster.members.count});
}

const char *tc_cohort_disclosure(const tc_cohort *cohort)
{
    return cohort->disclosure.len > 0 ? (const char *)cohort->disclosure.data : "";
}

const char *tc_cohort_warnings(const tc_cohort *cohort)
{
    return cohort->warnings.len > 0 ? (const char *)cohort->warnings.data : "";
}
