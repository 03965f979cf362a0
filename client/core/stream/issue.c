#include "client/core/stream/issue.h"

#include "base/map.h"
#include "client/core/stream/epoch.h"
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
    bool *in_use; /* by generation */
    TC_VEC(need) needs;
    tc_buf listed, keys, box;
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
    bool has_tail = series == TC_BASE_SERIES &&
                    !tc_range_is_empty(tc_range_clip(is->use->tail.windows, span->windows));
    for (size_t generation = 0; generation < count; generation++) {
        is->in_use[generation] =
            generation == count - 1 || (has_tail && generation >= is->use->tail.generation);
    }
    tc_runs runs = is->use->runs[series] != NULL
                       ? tc_runs_over(is->use->runs[series], span->windows)
                       : (tc_runs){0};
    TC_EACH (run, &runs) {
        if (!tc_run_is_pending(run) && run->generation < count) {
            is->in_use[run->generation] = true;
        }
    }
    for (uint32_t generation = 0; generation < count; generation++) {
        if (is->in_use[generation]) {
            TC_TRY(TC_PUSH(&is->needs, (need){series, generation, span->windows}));
        }
    }
    return TC_OK;
}

static tc_status write_reader_keys(issuer *is, const tc_public_key *reader)
{
    TC_TRY(tc_stream_config_spans(is->config, reader, false, &is->spans));
    is->needs.count = 0;
    TC_EACH (span, &is->spans) {
        tc_envelope_write_span(span->track.series, span->windows, &is->listed);
        TC_TRY(add_needs(is, span));
    }
    TC_SORT(&is->needs, compare_needs);
    TC_EACH (each, &is->needs) {
        bool at_border = tc_epoch_is_border(
            &is->config->epochs, &is->config->series.items[each->series].grid, each->windows.to);
        TC_TRY(tc_keyring_write_span(is->keyring, each->series, each->generation, each->windows,
                                     !at_border, &is->keys));
    }
    return tc_buf_status(&is->listed);
}

static tc_status issue_to(issuer *is, const tc_public_key *reader, tc_buf *members, tc_buf *boxes)
{
    bool writes = tc_stream_config_has_grant(is->config, reader, TC_GRANT_WRITE);
    bool relays = !writes && tc_stream_config_has_grant(is->config, reader, TC_GRANT_RELAY);
    tc_member member = {
        .key = *reader, .writer = writes || relays, .relay = relays && is->config->format > 1};
    is->listed.len = is->keys.len = is->box.len = 0;
    tc_buf_put(&is->keys, TC_BYTES_OF(*is->stream));
    if (relays) {
        tc_keyring_write_relay(is->keyring, &is->keys);
        tc_stream_config_encode(is->config, &is->keys);
    } else {
        tc_keyring_write_start(is->keyring, writes, &is->keys);
        if (!writes) {
            TC_TRY(write_reader_keys(is, reader));
        }
    }
    TC_TRY(tc_buf_status(&is->keys));
    TC_TRY(tc_box_seal(reader, tc_buf_view(&is->keys), &is->box));
    member.spans = tc_buf_view(&is->listed);
    tc_envelope_write_member(&member, members);
    tc_buf_blob(boxes, tc_buf_view(&is->box));
    return tc_buf_status(members);
}

tc_status tc_issue_keys(const tc_stream_id *stream, const tc_stream_config *config,
                        const tc_keyring *keyring, const tc_key_use *use, tc_buf *members,
                        tc_buf *boxes)
{
    issuer is = {stream, config, keyring, use, .keys.secret = true};
    tc_map readers = {0};
    tc_status status = TC_NEW(is.in_use, keyring->generation_count);
    TC_EACH (grant, &config->grants) {
        size_t known = readers.keys.count, number;
        if (status == TC_OK && !grant->revoked) {
            status = tc_map_add(&readers, TC_BYTES_OF(grant->reader), &number);
        }
        if (status == TC_OK && readers.keys.count > known) {
            status = issue_to(&is, &grant->reader, members, boxes);
        }
    }
    tc_map_free(&readers);
    free(is.in_use);
    TC_VEC_FREE(&is.spans);
    TC_VEC_FREE(&is.needs);
    tc_buf_free(&is.listed);
    tc_buf_free(&is.keys);
    tc_buf_free(&is.box);
    return status;
}
