#include "client/core/read/auditor.h"
#include "client/core/stream/timed_writer.h"

#include <inttypes.h>

/* Steps times column groups. */
enum {
    ROUND_RECORDS = 2048
};

tc_status tc_auditor_begin(const tc_state *state, tc_range times, tc_auditor *auditor)
{
    *auditor = (tc_auditor){.times = times, .cipher.state = state};
    const tc_grid *grid = tc_state_grid(state, TC_BASE_SERIES);
    tc_audit_order_begin(state,
                         tc_range_is_empty(times) ? (tc_range){0} : tc_grid_touched(grid, times),
                         &auditor->order);
    size_t width = (size_t)tc_state_group_count(state) * TC_GROUP_COLUMNS;
    for (uint32_t series = 0; series < tc_state_series_count(state); series++) {
        const tc_series *of = tc_state_series(state, series);
        TC_TRY(tc_aggregates_new(width, of->parts, of->bounds, &auditor->expected[series].record));
        TC_TRY(
            tc_aggregates_new(width, of->parts, of->bounds, &auditor->expected[series].unsummed));
    }
    TC_TRY(TC_NEW(auditor->findings.totals, width));
    return tc_columnar_widen(&auditor->points, width);
}

void tc_auditor_free(tc_auditor *auditor)
{
    for (size_t series = 0; series < TC_MAX_SERIES; series++) {
        free(auditor->expected[series].record);
        free(auditor->expected[series].unsummed);
    }
    TC_VEC_FREE(&auditor->findings.signers);
    free(auditor->findings.totals);
    tc_cipher_free(&auditor->cipher);
    tc_proof_checker_free(&auditor->checker);
    tc_buf_free(&auditor->proof);
    tc_columnar_free(&auditor->points);
    *auditor = (tc_auditor){0};
}

/* The columns of a group that a series has now; and those that the answer for a step has. */
static uint32_t series_mask(const tc_state *state, uint32_t series, uint32_t group)
{
    return tc_series_mask(tc_state_series(state, series), tc_state_column_count(state), group);
}

static uint32_t stored_mask(const tc_state *state, const tc_audit_step *step, uint32_t group)
{
    return step->kind == TC_AUDIT_STEP_RECORD
               ? tc_series_mask(tc_state_series(state, step->series), step->run->columns, group)
               : series_mask(state, step->series, group);
}

/* ---- Asking ---- */

static size_t steps_in_a_round(const tc_state *state)
{
    return ROUND_RECORDS / TC_MAX(tc_state_group_count(state), 1U);
}

static tc_status ask_step(const tc_state *state, const tc_audit_step *step, tc_asks *asks)
{
    if (step->kind == TC_AUDIT_STEP_TAIL) {
        return tc_fetch_ask_window(&(tc_selection){.state = state}, step->windows.from, asks);
    }
    bool has_points = step->kind == TC_AUDIT_STEP_RECORD && step->series == TC_BASE_SERIES;
    if (has_points) {
        TC_TRY(tc_fetch_ask_proof(step->windows.from, asks));
    }
    for (uint32_t group = 0; group < tc_state_group_count(state); group++) {
        tc_span span = {{step->series, group}, step->windows};
        uint32_t mask = stored_mask(state, step, group);
        tc_ask records = {TC_ASK_RECORDS, span, .with_digest = true, .with_chunk = has_points};
        if (mask != 0) {
            TC_TRY(TC_PUSH(asks, step->kind == TC_AUDIT_STEP_SUM
                                     ? tc_cipher_ask_sum(state, span, mask)
                                     : records));
        }
    }
    return TC_OK;
}

tc_status tc_auditor_ask(const tc_auditor *auditor, tc_asks *asks)
{
    tc_audit_order ahead = auditor->order;
    tc_audit_step step;
    for (size_t left = steps_in_a_round(ahead.state);
         left > 0 && tc_audit_order_next(&ahead, &step); left--) {
        TC_TRY(ask_step(ahead.state, &step, asks));
    }
    return TC_OK;
}

/* ---- Points ---- */

static void add_points(const tc_auditor *a, size_t column, tc_range times, uint32_t parts,
                       tc_aggregate *into)
{
    if (times.from <= a->points_times.from && times.to >= a->points_times.to &&
        (parts & ~(uint32_t)TC_USUAL_PARTS) == 0) {
        tc_aggregate_merge(into, &a->expected[TC_BASE_SERIES].record[column], parts);
    } else {
        tc_points within = tc_points_within(&a->points.columns[column], times);
        tc_aggregate_add(into, &within, parts);
    }
}

static void add_to_bucket(tc_auditor *a, uint32_t series, tc_range times)
{
    const tc_state *state = a->cipher.state;
    bool overlaps = !tc_range_is_empty(tc_range_clip(times, a->points_times));
    for (uint32_t group = 0; overlaps && group < tc_state_group_count(state); group++) {
        for (uint32_t left =
                 series_mask(state, series, group) & ~(uint32_t)state->columns->texts.masks[group];
             left != 0; left &= left - 1) {
            size_t column = (size_t)group * TC_GROUP_COLUMNS + (size_t)__builtin_ctz(left);
            add_points(a, column, times, tc_state_series(state, series)->parts,
                       &a->expected[series].record[column]);
        }
    }
}

/* The buckets that go on past the last window take its points, before the next replace them. */
static void move_to_window(tc_auditor *a, tc_range window)
{
    const tc_state *state = a->cipher.state;
    for (uint32_t series = 1; series < tc_state_series_count(state); series++) {
        add_to_bucket(a, series, a->order.cursors[series].times);
    }
    tc_columnar_clear(&a->points);
    a->points_times = tc_grid_times(tc_state_grid(state, TC_BASE_SERIES), window);
}

/* Works out a group's aggregates from its points, and counts those in the range. */
static void take_points(tc_auditor *a, uint32_t group)
{
    for (size_t i = 0; i < TC_GROUP_COLUMNS; i++) {
        size_t column = (size_t)group * TC_GROUP_COLUMNS + i;
        const tc_points *points = &a->points.columns[column];
        tc_aggregate *aggregate = &a->expected[TC_BASE_SERIES].record[column];
        *aggregate = (tc_aggregate){0};
        if (points->count > 0) {
            tc_aggregate_add(aggregate, points, TC_USUAL_PARTS);
            add_points(a, column, a->times, TC_TOTAL_PARTS, &a->findings.totals[column]);
            a->findings.points += tc_points_within(points, a->times).count;
        }
    }
}

static tc_status read_tail(tc_auditor *a, const tc_audit_step *step, tc_source *source)
{
    const tc_state *state = a->cipher.state;
    move_to_window(a, step->windows);
    TC_TRY(tc_fetch_read_window(&(tc_selection){.state = state}, step->windows.from, &a->cipher,
                                source, &a->points));
    uint64_t before = a->findings.points;
    for (uint32_t group = 0; group < tc_state_group_count(state); group++) {
        take_points(a, group);
    }
    a->findings.tail_points = a->findings.points - before;
    return TC_OK;
}

/* ---- Records and sums ---- */

static tc_status differs(const tc_state *state, size_t column, const char *what)
{
    return TC_FAIL(TC_ERR_VERIFY, "the %s of '%s' does not match the points", what,
                   tc_map_text(&state->columns->names, column));
}

/* Compares what a group holds with what was expected. It passes a record's expectation on to the
 * next sum, and clears any that is used up. */
static tc_status compare(tc_auditor *a, const tc_audit_step *step, uint32_t group,
                         const tc_aggregate *found)
{
    const tc_state *state = a->cipher.state;
    uint32_t parts = tc_state_series(state, step->series)->parts;
    bool is_sum = step->kind == TC_AUDIT_STEP_SUM;
    for (uint32_t left = series_mask(state, step->series, group); left != 0; left &= left - 1) {
        size_t i = (size_t)__builtin_ctz(left), column = (size_t)group * TC_GROUP_COLUMNS + i;
        tc_aggregate *unsummed = &a->expected[step->series].unsummed[column];
        tc_aggregate *expected = is_sum ? unsummed : &a->expected[step->series].record[column];
        if (!tc_aggregate_equal(expected, &found[i], parts & ~(uint32_t)TC_SUMMARY_PARTS)) {
            return differs(state, column, is_sum ? "sum" : "digest");
        }
        if (!is_sum) {
            if (!tc_aggregate_equal(expected, &found[i], parts & TC_SUMMARY_PARTS)) {
                return differs(state, column, "summary");
            }
            tc_aggregate_merge(unsummed, expected, parts & ~(uint32_t)TC_SUMMARY_PARTS);
        }
        if (is_sum || step->series != TC_BASE_SERIES) {
            tc_aggregate_clear(expected);
        }
    }
    return TC_OK;
}

/* A reader cannot check the writers' MAC, and opens a digest as a sum of one. */
static tc_status open_record(tc_cipher *cipher, const tc_place *place, tc_record record,
                             tc_decrypted_record *opened)
{
    const tc_series *series = tc_state_series(cipher->state, place->track.series);
    bool as_writer = tc_timed_checks(cipher->state->definition, place->track.series, place->run,
                                     place->window) >= TC_CHECKS_MAC;
    tc_bytes digest = record.digest;
    if (!as_writer) {
        record.digest = record.mac = (tc_bytes){0};
    }
    TC_TRY(tc_cipher_open_record(cipher, place, &record, as_writer, opened->aggregates,
                                 &opened->chunk));
    if (as_writer || (series->parts & TC_DIGEST_PARTS) == 0) {
        return TC_OK;
    }
    return tc_cipher_open_sum(cipher, (tc_span){place->track, {place->window, place->window + 1}},
                              tc_series_mask(series, place->run->columns, place->track.group),
                              digest, opened->aggregates);
}

static tc_status open_chunk(tc_auditor *a, const tc_place *place, const tc_chunk_ref *chunk,
                            tc_bytes sealed, tc_hash *hash)
{
    TC_TRY(tc_cipher_open_chunk(&a->cipher, place, chunk, sealed, &a->points));
    /* With no chunk to hash, nothing has tested the hash that the summary claims. */
    *hash = sealed.len > 0 ? chunk->hash : (tc_hash){0};
    size_t first = (size_t)place->track.group * TC_GROUP_COLUMNS;
    tc_range span = tc_columnar_span(&(tc_columnar){a->points.columns + first, TC_GROUP_COLUMNS});
    return span.from == chunk->times.from && span.to == chunk->times.to
               ? TC_OK
               : TC_FAIL(TC_ERR_VERIFY, "the summary's times do not match the points");
}

/* `hash` is for the chunk of a window of the base series, and otherwise NULL. */
static tc_status read_record(tc_auditor *a, const tc_audit_step *step, uint32_t group,
                             tc_source *source, tc_hash *hash)
{
    static const tc_aggregate nothing[TC_GROUP_COLUMNS];
    bool stored = stored_mask(a->cipher.state, step, group) != 0;
    tc_place place = {{step->series, group}, step->windows.from, step->run};
    tc_decrypted_record opened;
    if (stored) {
        tc_item item;
        TC_TRY(tc_source_expect(source, TC_ITEM_RECORD, &item));
        tc_status status = open_record(&a->cipher, &place, item.record, &opened);
        if (hash != NULL) {
            TC_THEN(status, open_chunk(a, &place, &opened.chunk, item.record.chunk, hash));
        }
        TC_WIPE(opened.chunk);
        TC_TRY(status);
    }
    if (hash != NULL) {
        take_points(a, group);
    }
    return compare(a, step, group, stored ? opened.aggregates : nothing);
}

static tc_status count_signer(tc_findings *findings, const tc_signatory *signatory)
{
    TC_EACH (tally, &findings->signers) {
        if (TC_SAME(tally->signatory.key, signatory->key) &&
            tally->signatory.scheme == signatory->scheme) {
            tally->windows++;
            return TC_OK;
        }
    }
    return TC_PUSH(&findings->signers, (tc_signer_tally){*signatory, 1});
}

static tc_status read_window(tc_auditor *a, const tc_audit_step *step, tc_source *source)
{
    const tc_state *state = a->cipher.state;
    tc_findings *findings = &a->findings;
    move_to_window(a, step->windows);
    tc_pushback_source rest;
    TC_TRY(tc_fetch_read_proof(step->windows.from, source, &a->proof, &rest));
    tc_hash chunks[TC_MAX_GROUPS] = {{{0}}};
    for (uint32_t group = 0; group < tc_state_group_count(state); group++) {
        TC_TRY(read_record(a, step, group, &rest.source, &chunks[group]));
    }
    findings->windows++;
    if (a->proof.len == 0) {
        if (findings->unsigned_windows++ == 0) {
            findings->first_unsigned = step->windows.from;
        }
        return TC_OK;
    }
    tc_hash leaf = tc_proof_leaf(state->definition, step->run, step->windows.from, chunks);
    tc_status status = tc_proof_check(&a->checker, state, step->run, &leaf, tc_buf_view(&a->proof));
    /* Nothing vouches for a proof's format, so an unknown one cannot be told from a forgery. */
    TC_TRY(status == TC_ERR_FORMAT ? TC_ERR_VERIFY : status);
    TC_TRY(tc_proof_check_reach(&a->checker, state, step->windows.from));
    return count_signer(findings, &a->checker.signatory);
}

static tc_status read_bucket(tc_auditor *a, const tc_audit_step *step, tc_source *source)
{
    const tc_state *state = a->cipher.state;
    add_to_bucket(a, step->series,
                  tc_grid_times(tc_state_grid(state, step->series), step->windows));
    for (uint32_t group = 0; group < tc_state_group_count(state); group++) {
        TC_TRY(read_record(a, step, group, source, NULL));
    }
    a->findings.buckets++;
    return TC_OK;
}

static tc_status read_sum(tc_auditor *a, const tc_audit_step *step, tc_source *source)
{
    for (uint32_t group = 0; group < tc_state_group_count(a->cipher.state); group++) {
        uint32_t mask = stored_mask(a->cipher.state, step, group);
        if (mask != 0) {
            tc_item item;
            tc_aggregate found[TC_GROUP_COLUMNS] = {{0}};
            TC_TRY(tc_source_expect(source, TC_ITEM_SUM, &item));
            TC_TRY(tc_cipher_open_sum(&a->cipher, (tc_span){{step->series, group}, step->windows},
                                      mask, item.bytes, found));
            TC_TRY(compare(a, step, group, found));
        }
    }
    return TC_OK;
}

/* ---- Verdicts ---- */

static tc_status annotate_error(const tc_state *state, const tc_audit_step *step)
{
    const tc_grid *grid = tc_state_grid(state, step->series);
    tc_runs runs = tc_runs_over(tc_state_runs(state, step->series), step->windows);
    tc_range named = step->kind == TC_AUDIT_STEP_SUM
                         ? tc_range_clip(tc_runs_span(&runs), step->windows)
                         : step->windows;
    const char *noun = step->series == TC_BASE_SERIES ? "window" : "bucket";
    char length[TC_TEXT_BYTES], from[TC_TEXT_BYTES], to[TC_TEXT_BYTES];
    tc_period_format(grid->period, length);
    tc_time_format(grid->zone, tc_grid_start(grid, named.from), from);
    tc_time_format(grid->zone, tc_grid_start(grid, named.to), to);
    return step->kind == TC_AUDIT_STEP_SUM
               ? TC_FAIL(TC_ERR_VERIFY, "the index of the %s %ss from %s to %s fails the audit: %s",
                         length, noun, from, to, tc_last_error())
               : TC_FAIL(TC_ERR_VERIFY, "the %s %s at %s fails the audit: %s", length, noun, from,
                         tc_last_error());
}

static tc_status check_all_signed(const tc_state *state, const tc_findings *findings)
{
    if (findings->unsigned_windows == 0) {
        return TC_OK;
    }
    const tc_grid *grid = tc_state_grid(state, TC_BASE_SERIES);
    char first[TC_TEXT_BYTES];
    tc_time_format(grid->zone, tc_grid_start(grid, findings->first_unsigned), first);
    return TC_FAIL_FOR(TC_CAUSE_UNSIGNED, TC_ERR_VERIFY,
                       "there is no signature for %" PRIu64 " of %" PRIu64
                       " windows, the first at %s",
                       findings->unsigned_windows, findings->windows, first);
}

tc_status tc_auditor_read(tc_auditor *auditor, tc_source *source, bool *done)
{
    const tc_state *state = auditor->cipher.state;
    for (size_t left = steps_in_a_round(state); left > 0; left--) {
        tc_audit_step step;
        if (!tc_audit_order_next(&auditor->order, &step)) {
            *done = true;
            return check_all_signed(state, &auditor->findings);
        }
        tc_status status = step.kind == TC_AUDIT_STEP_SUM    ? read_sum(auditor, &step, source)
                           : step.kind == TC_AUDIT_STEP_TAIL ? read_tail(auditor, &step, source)
                           : step.series == TC_BASE_SERIES   ? read_window(auditor, &step, source)
                                                             : read_bucket(auditor, &step, source);
        TC_TRY(status == TC_ERR_VERIFY ? annotate_error(state, &step) : status);
    }
    return TC_OK;
}
