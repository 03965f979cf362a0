#include "server/node/relay_check.h"

#include "base/map.h"
#include "crypto/public/history.h"
#include "crypto/public/relay_log.h"

static const tc_track frames_track = {0, 0};

/* The logs before and after the commit, from the last page that both have. */
typedef struct {
    const tc_commit *commit;
    tc_map page_hashes;
    size_t pages_used;
    tc_relay_log old, new;
    TC_VEC(tc_span) added;
} log_change;

static tc_status denied(const char *what)
{
    return TC_FAIL(TC_ERR_DENIED, "a relay may only add frames, and this commit %s", what);
}

static tc_status find_page(void *context, const tc_hash *hash, tc_bytes *page)
{
    log_change *change = context;
    size_t number = tc_map_find(&change->page_hashes, TC_BYTES_OF(*hash));
    if (number == TC_MAP_MISSING) {
        return denied("lacks a page of its log");
    }
    change->pages_used++;
    *page = change->commit->pages.items[number].content;
    return TC_OK;
}

/* The head as a relay's body. A writer's has an empty log. */
static tc_status read_head(const tc_stored_head *head, tc_relay_body *body)
{
    tc_manifest_envelope manifest;
    *body = (tc_relay_body){.written = head->manifest};
    if (tc_history_is_marked(&head->hash) &&
        (tc_envelope_read_manifest(head->manifest, &manifest) != TC_OK ||
         tc_relay_body_read(manifest.body, body) != TC_OK)) {
        return TC_DAMAGED("head");
    }
    return TC_OK;
}

static tc_status read_logs(const tc_stored_head *head, tc_bytes body, log_change *change)
{
    for (size_t i = 0, number; i < change->commit->pages.count; i++) {
        TC_TRY(tc_map_add(&change->page_hashes, TC_BYTES_OF(change->commit->pages.items[i].hash),
                          &number));
        if (number != i) {
            return denied("names a page twice");
        }
    }
    tc_relay_body old, new;
    TC_TRY(read_head(head, &old));
    TC_TRY(tc_relay_body_read(body, &new));
    TC_TRY(tc_relay_log_read(&old, &old.last_page, find_page, change, &change->old));
    TC_TRY(tc_relay_log_read(&new, &old.last_page, find_page, change, &change->new));
    tc_relay_position stored = tc_relay_log_position(&change->old);
    if (!tc_bytes_equal(old.written, new.written) ||
        !tc_relay_log_continues(&change->new, &stored)) {
        return denied("changes what the stream has");
    }
    if (change->pages_used != change->commit->pages.count) {
        return denied("changes other pages than those of its log");
    }
    for (size_t i = stored.count - (stored.count > 0); i < change->new.count; i++) {
        tc_range windows = change->new.items[i].windows;
        windows.from = i < stored.count ? stored.end : windows.from;
        if (!tc_range_is_empty(windows)) {
            TC_TRY(TC_PUSH(&change->added, (tc_span){frames_track, windows}));
        }
    }
    return TC_OK;
}

static int compare_with_span(const void *window, const void *span)
{
    tc_range windows = ((const tc_span *)span)->windows;
    return (*(const int64_t *)window >= windows.to) - (*(const int64_t *)window < windows.from);
}

/* A device's signature frame can come twice, so a repeated proof is no fault. */
static tc_status is_needless_proof(tc_snapshot *before, const tc_record *put, bool *needless)
{
    TC_TRY(tc_snapshot_has_record(before, frames_track, put->window, needless));
    return *needless ? tc_snapshot_has_record(before, TC_PROOF_TRACK, put->window, needless)
                     : TC_OK;
}

/* Storage refuses a commit that puts a record twice, so equal counts show that every added window
 * is put, and that no two entries overlap. */
static tc_status check_puts(tc_snapshot *before, log_change *change, tc_commit *commit)
{
    int64_t unput = 0;
    TC_EACH (span, &change->added) {
        unput += TC_MIN(span->windows.to - span->windows.from, (int64_t)commit->puts.count + 1);
    }
    TC_SORT(&change->added, tc_span_compare);
    size_t kept = 0;
    TC_EACH (put, &commit->puts) {
        bool stored = false;
        if (!tc_range_has(TC_ALL_WINDOWS, put->window) || put->keep_chunk) {
            return denied("has a record that is no frame");
        }
        if (tc_track_order(put->track) == tc_track_order(TC_PROOF_TRACK)) {
            TC_TRY(is_needless_proof(before, put, &stored));
        } else {
            TC_TRY(tc_snapshot_has_record(before, frames_track, put->window, &stored));
            if (stored || tc_track_order(put->track) != tc_track_order(frames_track) ||
                change->added.count == 0 ||
                bsearch(&put->window, change->added.items, change->added.count, sizeof(tc_span),
                        compare_with_span) == NULL) {
                return denied("puts a record that is not a new window of its log");
            }
            unput--;
        }
        if (!stored) {
            commit->puts.items[kept++] = *put;
        }
    }
    commit->puts.count = kept;
    return unput == 0 ? TC_OK : denied("lists a window that it does not put");
}

tc_status tc_relay_check(tc_snapshot *before, tc_bytes body, tc_commit *commit)
{
    if (commit->deletes.count + commit->chunk_deletes.count + commit->pieces.count +
                commit->segment.len >
            0 ||
        commit->clear_tail || commit->reclaim || before->head.tail_segments > 0) {
        return denied("deletes, or meets an open window");
    }
    log_change change = {.commit = commit};
    tc_status status = read_logs(&before->head, body, &change);
    TC_THEN(status, check_puts(before, &change, commit));
    tc_map_free(&change.page_hashes);
    TC_VEC_FREE(&change.old);
    TC_VEC_FREE(&change.new);
    TC_VEC_FREE(&change.added);
    return status == TC_ERR_VERIFY ? denied("has a malformed log") : status;
}
