#include "client/core/cohort/roster.h"

#include "base/format.h"
#include "base/name.h"
#include "base/text.h"
#include "base/zone.h"
#include "client/core/stream/series.h"
#include "client/core/values/statistic.h"
#include "crypto/secret/box.h"

enum {
    FORMAT = 1
};

tc_hash tc_roster_id(const tc_public_key *analyst, const tc_hash *digest)
{
    return TC_HASH("timecrypt v1 cohort", TC_BYTES_OF(*analyst), TC_BYTES_OF(*digest));
}

static int compare_keys(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(tc_public_key));
}

size_t tc_roster_find(const tc_roster *roster, const tc_public_key *key)
{
    const tc_public_key *found =
        bsearch(key, roster->members.items, roster->members.count, sizeof *key, compare_keys);
    return found != NULL ? (size_t)(found - roster->members.items) : TC_MAP_MISSING;
}

int64_t tc_roster_start(const tc_roster *roster, int64_t bucket)
{
    return tc_grid_start(&roster->grid, roster->first_cell + bucket);
}

tc_range tc_roster_buckets(const tc_roster *roster, tc_range times)
{
    times = tc_range_clip(times, roster->times);
    tc_range cells = tc_range_is_empty(times) ? times : tc_grid_inside(&roster->grid, times);
    /* A made-up zone can put a moment in a cell beyond the last. */
    cells = tc_range_clip(
        cells, (tc_range){roster->first_cell, roster->first_cell + roster->bucket_count});
    return tc_range_is_empty(cells)
               ? (tc_range){0}
               : (tc_range){cells.from - roster->first_cell, cells.to - roster->first_cell};
}

tc_status tc_roster_check_stat(tc_stat stat)
{
    uint32_t parts = tc_statistic_parts(stat);
    return parts != 0 && (parts & ~(uint32_t)TC_TOTAL_PARTS) == 0
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "a cohort's statistics are count, sum, mean, variance, "
                                         "stddev, variance_pop and stddev_pop");
}

tc_status tc_roster_sign(tc_roster *roster, const tc_keys *analyst, tc_buf *out)
{
    tc_block nonce;
    tc_random(&nonce, sizeof nonce);
    TC_SORT(&roster->members, compare_keys);
    tc_buf_u8(out, FORMAT);
    tc_buf_put(out, TC_BYTES_OF(nonce));
    tc_buf_put(out, TC_BYTES_OF(analyst->public_key));
    tc_buf_blob(out, tc_bytes_text(roster->name));
    tc_zone_encode(roster->zone, out);
    tc_period_encode(roster->grid.period, out);
    tc_buf_svarint(out, roster->grid.origin_ns);
    tc_buf_svarint(out, roster->times.from);
    tc_buf_svarint(out, roster->times.to);
    tc_buf_varint(out, roster->stats);
    tc_buf_varint(out, roster->columns.keys.count);
    TC_EACH (name, &roster->columns.keys) {
        tc_buf_blob(out, *name);
    }
    tc_buf_varint(out, roster->members.count);
    TC_EACH (member, &roster->members) {
        tc_buf_put(out, TC_BYTES_OF(*member));
    }
    return tc_keys_sign(analyst, TC_LABEL_ROSTER, out);
}

static tc_status decode(tc_cursor *in, tc_roster *roster)
{
    tc_cursor_take(in, sizeof(tc_block));
    TC_CURSOR_INTO(in, roster->analyst);
    tc_bytes name = tc_cursor_blob(in);
    if (name.len == 0 || name.len > TC_MAX_COHORT_NAME_BYTES || !tc_text_is_printable(name)) {
        return TC_FAIL(TC_ERR_INVALID,
                       "a cohort's name is 1 to %d bytes of UTF-8 without control characters",
                       TC_MAX_COHORT_NAME_BYTES);
    }
    TC_TRY(tc_text_copy(name, &roster->name));
    TC_TRY(tc_zone_decode(in, &roster->zone));
    roster->grid.zone = roster->zone;
    roster->grid.period = tc_period_decode(in);
    roster->grid.origin_ns = tc_cursor_svarint(in, TC_TIME_MIN, TC_TIME_MAX);
    roster->times.from = tc_cursor_svarint(in, TC_TIME_MIN + 1, TC_TIME_MAX - 1);
    roster->times.to = tc_cursor_svarint(in, TC_TIME_MIN + 1, TC_TIME_MAX - 1);
    roster->stats = tc_cursor_varint(in, UINT32_MAX);
    for (size_t left = tc_cursor_varint(in, TC_MAX_COHORT_COLUMNS), number; left > 0; left--) {
        tc_bytes column = tc_cursor_blob(in);
        size_t known = roster->columns.keys.count;
        TC_TRY(tc_name_check_column(column));
        TC_TRY(tc_map_add(&roster->columns, column, &number));
        tc_cursor_require(in, number == known);
    }
    for (size_t left = tc_cursor_varint(in, TC_MAX_COHORT_MEMBERS); left > 0; left--) {
        tc_public_key member;
        size_t known = roster->members.count;
        TC_CURSOR_INTO(in, member);
        tc_cursor_require(in, known == 0 ||
                                  compare_keys(&roster->members.items[known - 1], &member) < 0);
        TC_TRY(TC_PUSH(&roster->members, member));
    }
    tc_cursor_take(in, TC_SIGNATURE_BYTES);
    return tc_cursor_done(in) && roster->grid.period.count > 0 && roster->stats != 0
               ? TC_OK
               : TC_FAIL(TC_ERR_INVALID, "the roster is malformed");
}

/* The analyst supplies the zone's rules, and made-up ones could shrink a day to a moment. */
static tc_status check_buckets(tc_roster *roster)
{
    const tc_grid *grid = &roster->grid;
    if (tc_range_is_empty(roster->times) || !tc_grid_is_border(grid, roster->times.from) ||
        !tc_grid_is_border(grid, roster->times.to)) {
        return TC_FAIL(TC_ERR_INVALID, "a cohort's range is one or more whole buckets");
    }
    roster->first_cell = tc_grid_cell(grid, roster->times.from);
    if (__builtin_sub_overflow(tc_grid_cell(grid, roster->times.to), roster->first_cell,
                               &roster->bucket_count) ||
        roster->bucket_count < 1 || roster->bucket_count > TC_MAX_COHORT_BUCKETS) {
        return TC_FAIL(TC_ERR_LIMIT, "a cohort has at most %d buckets", TC_MAX_COHORT_BUCKETS);
    }
    int64_t least_ns = tc_period_nominal_ns(grid->period) / 6 * 5, start_ns = roster->times.from;
    for (int64_t bucket = 1; bucket <= roster->bucket_count; bucket++) {
        int64_t end_ns = tc_roster_start(roster, bucket);
        if ((tc_i128)end_ns - start_ns < least_ns) {
            return TC_FAIL(TC_ERR_INVALID, "the zone's rules cut a bucket far too short");
        }
        start_ns = end_ns;
    }
    return TC_OK;
}

static tc_status check_terms(tc_roster *roster)
{
    if (roster->members.count < TC_MIN_MEMBERS || roster->columns.keys.count == 0) {
        return TC_FAIL(TC_ERR_INVALID, "a cohort needs at least %d members and a column",
                       TC_MIN_MEMBERS);
    }
    for (tc_stat stat = 0; roster->stats >> stat != 0; stat++) {
        if (roster->stats >> stat & 1) {
            TC_TRY(tc_roster_check_stat(stat));
            roster->parts |= tc_statistic_parts(stat);
        }
    }
    return check_buckets(roster);
}

tc_status tc_roster_read(tc_bytes bytes, tc_roster *roster)
{
    *roster = (tc_roster){0};
    tc_cursor in = tc_cursor_over(bytes);
    TC_TRY(tc_format_read(&in, "the roster", FORMAT));
    TC_TRY(decode(&in, roster));
    if (!tc_signature_is_valid(&roster->analyst, TC_LABEL_ROSTER, bytes)) {
        return TC_FAIL(TC_ERR_VERIFY, "the roster is not signed by its analyst");
    }
    TC_TRY(check_terms(roster));
    roster->digest = TC_HASH("timecrypt v1 roster digest", bytes);
    roster->id = tc_roster_id(&roster->analyst, &roster->digest);
    tc_buf_put(&roster->signed_bytes, bytes);
    return tc_buf_status(&roster->signed_bytes);
}

static tc_status add_distinct(const tc_public_key *identity, tc_map *seen)
{
    tc_public_key key;
    size_t known = seen->keys.count, number = 0;
    bool sound = tc_box_key(identity, &key);
    if (sound) {
        TC_TRY(tc_map_add(seen, TC_BYTES_OF(key), &number));
    }
    if (sound && number == known) {
        return TC_OK;
    }
    char id[TC_PUBLIC_ID_BYTES];
    tc_public_id_format(identity, id);
    return TC_FAIL(TC_ERR_INVALID, "%s cannot be a member: %s", id,
                   !sound        ? "it is not a valid public key"
                   : number == 0 ? "it is the analyst's key"
                                 : "it is another member's key");
}

tc_status tc_roster_check_keys(const tc_roster *roster)
{
    tc_map seen = {0};
    tc_status status = add_distinct(&roster->analyst, &seen);
    TC_EACH (member, &roster->members) {
        TC_THEN(status, add_distinct(member, &seen));
    }
    tc_map_free(&seen);
    return status;
}

void tc_roster_free(tc_roster *roster)
{
    free(roster->name);
    tc_zone_free(roster->zone);
    tc_map_free(&roster->columns);
    TC_VEC_FREE(&roster->members);
    tc_buf_free(&roster->signed_bytes);
    *roster = (tc_roster){0};
}

tc_status tc_acceptance_sign(const tc_roster *roster, const tc_keys *member, const tc_mask_key *key,
                             tc_buf *out)
{
    tc_buf_u8(out, FORMAT);
    tc_buf_put(out, TC_BYTES_OF(roster->id));
    tc_buf_put(out, TC_BYTES_OF(*key));
    return tc_keys_sign(member, TC_LABEL_ACCEPTANCE, out);
}

tc_status tc_acceptance_read(const tc_roster *roster, size_t member, tc_bytes bytes,
                             tc_mask_key *key)
{
    tc_cursor in = tc_cursor_over(bytes);
    tc_hash id;
    bool genuine =
        tc_signature_is_valid(&roster->members.items[member], TC_LABEL_ACCEPTANCE, bytes);
    if (genuine) {
        TC_TRY(tc_format_read(&in, "an acceptance", FORMAT));
    }
    TC_CURSOR_INTO(&in, id);
    TC_CURSOR_INTO(&in, *key);
    tc_cursor_take(&in, TC_SIGNATURE_BYTES);
    return genuine && tc_cursor_done(&in) && TC_SAME(id, roster->id)
               ? TC_OK
               : TC_FAIL(TC_ERR_VERIFY, "that is not the member's acceptance of this roster");
}
