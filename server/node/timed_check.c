#include "server/node/timed_check.h"

#include "crypto/public/history.h"
#include "crypto/public/relay_log.h"

enum {
    MAX_KEPT_BYTES = 4 << 20
};

/* Its spans have no end. */
static bool covers(const tc_member *member, uint32_t series, int64_t window)
{
    tc_cursor spans = tc_cursor_over(member->spans);
    for (tc_span span; tc_envelope_next_span(&spans, &span);) {
        if (span.track.series == series) {
            return span.windows.from <= window;
        }
    }
    return false;
}

static tc_status find_page(void *snapshot, const tc_hash *hash, tc_bytes *page)
{
    uint64_t version;
    TC_TRY(tc_snapshot_page(snapshot, hash, &version, page));
    return version > 0 ? TC_OK : TC_DAMAGED("page");
}

static tc_status check_frames(tc_snapshot *before, const tc_member *member)
{
    tc_manifest_envelope manifest;
    tc_relay_body body;
    tc_relay_log log = {0};
    if (!tc_history_is_marked(&before->head.hash)) {
        return TC_OK;
    }
    TC_TRY(tc_envelope_read_manifest(before->head.manifest, &manifest));
    TC_TRY(tc_relay_body_read(manifest.body, &body));
    tc_status status = tc_relay_log_read(&body, &(tc_hash){0}, find_page, before, &log);
    TC_EACH (entry, &log) {
        if (status == TC_OK && !covers(member, 0, entry->windows.from)) {
            status = TC_FAIL(
                TC_ERR_DENIED,
                "frames from before the caller's write grant starts wait for another writer");
        }
    }
    TC_VEC_FREE(&log);
    return status;
}

tc_status tc_timed_check_commit(tc_snapshot *before, const tc_member *member,
                                const tc_commit *commit)
{
    const tc_stored_head *head = &before->head;
    bool is_within =
        commit->pieces.count == 0 && commit->chunk_deletes.count == 0 && !commit->reclaim &&
        (commit->segment.len == 0 || covers(member, 0, commit->tail_window)) &&
        (!commit->clear_tail || head->tail_segments == 0 || covers(member, 0, head->tail_window));
    TC_EACH (put, &commit->puts) {
        is_within &= covers(member, put->track.series, put->window);
    }
    TC_EACH (span, &commit->deletes) {
        is_within &= covers(member, span->track.series, span->windows.from);
    }
    return is_within
               ? check_frames(before, member)
               : TC_FAIL(TC_ERR_DENIED,
                         "the commit changes data from before the caller's write grant starts");
}

tc_status tc_timed_check_keep_pages(tc_snapshot *before, const tc_commit *commit, uint64_t version,
                                    tc_buf *kept)
{
    TC_EACH (page, &commit->pages) {
        uint64_t stored_by;
        tc_bytes content;
        TC_TRY(tc_snapshot_page(before, &page->hash, &stored_by, &content));
        if (stored_by > 0 && stored_by <= version) {
            tc_buf_blob(kept, content);
        }
        if (kept->len > MAX_KEPT_BYTES) {
            return TC_FAIL(
                TC_ERR_LIMIT,
                "a writer from a time may replace %d MiB of pages before another writer commits",
                MAX_KEPT_BYTES >> 20);
        }
    }
    return TC_OK;
}
