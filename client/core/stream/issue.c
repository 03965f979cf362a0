#include "client/core/stream/issue.h"

#include "client/core/stream/epoch.h"
#include "client/core/stream/timed_writer.h"
#include "crypto/public/envelope.h"
#include "crypto/secret/box.h"

typedef struct {
    uint32_t series, generation;
    tc_range windows;
} need;

typedef struct {
    const tc_stream_id *stream;
    const tc_stream_config *config;
    const tc_keyring *keyring;
    const tc_key_use *use;
    tc_spans spans;
    tc_range *in_use; /* by generation */
    TC_VEC(need) needs;
    tc_buf listed, terms, keys, box;
} issuer;

static int compare_needs(const void *left, const void *right)
{
    const need *a = left, *b = right;
    return a->series != b->series ? TC_COMPARE(a->series, b->series)
                                  : TC_COMPARE(a->generation, b->generation);
}

static tc_status add_needs(issuer *is, const tc_span *span)
{
    uint32_t series = span->track.series;
    size_t count = is->keyring->generation_count;
    tc_range tail = series == TC_BASE_SERIES ? tc_range_clip(is->use->tail.windows, span->windows)
                                             : (tc_range){0};
    for (size_t generation = 0; generation < count; generation++) {
        is->in_use[generation] = generation == count - 1                  ? span->windows
                                 : generation >= is->use->tail.generation ? tail
                                                                          : (tc_range){0};
    }
    int64_t frames_from_ns;
    uint32_t of_frames = tc_stream_config_frame_generation(is->config, &frames_from_ns);
    if (series == TC_BASE_SERIES && of_frames < count - 1) {
        tc_range coming = {tc_timed_first_window(is->config, series, frames_from_ns),
                           TC_MAX_WINDOW};
        is->in_use[of_frames] =
            tc_range_hull(is->in_use[of_frames], tc_range_clip(coming, span->windows));
    }
    tc_runs runs = is->use->runs[series] != NULL
                       ? tc_runs_over(is->use->runs[series], span->windows)
                       : (tc_runs){0};
    TC_EACH (run, &runs) {
        if (!tc_run_is_pending(run) && run->generation < count) {
            is->in_use[run->generation] = tc_range_hull(is->in_use[run->generation],
                                                        tc_range_clip(run->windows, span->windows));
        }
    }
    for (uint32_t generation = 0; generation < count; generation++) {
        if (!tc_range_is_empty(is->in_use[generation])) {
            TC_TRY(TC_PUSH(&is->needs, (need){series, generation, is->in_use[generation]}));
        }
    }
    return TC_OK;
}

/* `timed` is NULL for a reader. */
static tc_status write_spans(issuer *is, const tc_grant_terms *timed)
{
    is->needs.count = 0;
    TC_EACH (span, &is->spans) {
        tc_envelope_write_span(span->track.series, span->windows, &is->listed);
        TC_TRY(add_needs(is, span));
    }
    TC_SORT(&is->needs, compare_needs);
    TC_EACH (each, &is->needs) {
        bool at_border = tc_epoch_is_border(
            &is->config->epochs, &is->config->series.items[each->series].grid, each->windows.to);
        tc_key_span span = {each->series, each->generation, each->windows, !at_border, true};
        TC_TRY(tc_keyring_write_span(is->keyring, &span, &is->keys));
        if (timed != NULL) {
            span.series += TC_WRITERS_TREE;
            span.with_mac_key = span.generation >= timed->own_generation;
            TC_TRY(tc_keyring_write_span(is->keyring, &span, &is->keys));
        }
    }
    return tc_buf_status(&is->listed);
}

static bool share_member(const tc_grant_terms *a, const tc_grant_terms *b)
{
    return !a->revoked && !b->revoked && a->expiry_s == b->expiry_s &&
           a->is_private == b->is_private && TC_SAME(a->reader, b->reader) &&
           a->is_device == b->is_device && tc_grant_is_timed(a) == tc_grant_is_timed(b);
}

/* Makes the member of `first` and of the later grants that share it, and what its box is to hold.
 */
static tc_status make_member(issuer *is, const tc_grant_terms *first, tc_member *member)
{
    const tc_stream_config *config = is->config;
    bool writes = false, relays = false;
    const tc_grant_terms *timed = tc_grant_is_timed(first) ? first : NULL;
    is->listed.len = is->terms.len = is->keys.len = is->spans.count = 0;
    for (const tc_grant_terms *grant = first; grant < config->grants.items + config->grants.count;
         grant++) {
        if (share_member(grant, first)) {
            writes |= grant->kind == TC_GRANT_WRITE;
            relays |= grant->kind == TC_GRANT_RELAY;
            tc_stream_config_put_private(grant, &is->terms);
            TC_TRY(tc_stream_config_add_spans(config, grant, &is->spans));
        }
    }
    relays &= !writes;
    tc_buf_put(&is->keys, TC_BYTES_OF(*is->stream));
    if (first->is_private) {
        tc_buf_blob(&is->keys, tc_buf_view(&is->terms));
    }
    if (relays) {
        tc_keyring_write_relay(is->keyring,
                               tc_stream_config_frame_generation(config, &(int64_t){0}), &is->keys);
        tc_stream_config_encode(config, &is->keys);
    } else if (writes && timed == NULL) {
        tc_keyring_write_start(is->keyring, TC_FOR_WRITER, &is->keys);
    } else {
        tc_keyring_write_start(is->keyring, timed != NULL ? TC_FOR_TIMED_WRITER : TC_FOR_READER,
                               &is->keys);
        TC_TRY(write_spans(is, timed));
    }
    *member = (tc_member){first->reader,
                          writes || relays,
                          relays && config->format > 1,
                          tc_buf_view(&is->listed),
                          first->expiry_s,
                          first->key_number,
                          first->key_number > 0 ? first->key : first->reader};
    TC_TRY(tc_buf_status(&is->terms));
    return tc_buf_status(&is->keys);
}

static tc_status issue_to(issuer *is, const tc_grant_terms *first, tc_issued_keys *issued)
{
    tc_member member;
    is->box.len = 0;
    TC_TRY(make_member(is, first, &member));
    TC_TRY(tc_box_seal(&member.numbered_key, tc_buf_view(&is->keys), &is->box));
    if (!first->is_private) {
        tc_envelope_write_member(&member, &issued->members);
        tc_buf_blob(&issued->boxes, tc_buf_view(&is->box));
        return TC_OK;
    }
    is->terms.len = 0;
    tc_envelope_write_member(&member, &is->terms);
    tc_buf_blob(&is->terms, tc_buf_view(&is->box));
    tc_buf_blob(&issued->private_entries, tc_buf_view(&is->terms));
    return tc_buf_status(&is->terms);
}

tc_status tc_issue_keys(const tc_stream_id *stream, const tc_stream_config *config,
                        const tc_keyring *keyring, const tc_key_use *use, tc_issued_keys *issued)
{
    issuer is = {stream, config, keyring, use, .keys.secret = true};
    tc_status status = TC_NEW(is.in_use, keyring->generation_count);
    TC_EACH (grant, &config->grants) {
        const tc_grant_terms *first = config->grants.items;
        while (first < grant && !share_member(first, grant)) {
            first++;
        }
        if (first == grant && !grant->revoked && !grant->is_device) {
            TC_THEN(status, issue_to(&is, grant, issued));
        }
    }
    free(is.in_use);
    TC_VEC_FREE(&is.spans);
    TC_VEC_FREE(&is.needs);
    tc_buf_free(&is.listed);
    tc_buf_free(&is.terms);
    tc_buf_free(&is.keys);
    tc_buf_free(&is.box);
    TC_THEN(status, tc_buf_status(&issued->members));
    TC_THEN(status, tc_buf_status(&issued->boxes));
    return TC_THEN(status, tc_buf_status(&issued->private_entries));
}

void tc_issued_keys_free(tc_issued_keys *issued)
{
    tc_buf_free(&issued->members);
    tc_buf_free(&issued->boxes);
    tc_buf_free(&issued->private_entries);
}
