/* dump: writes an owner's streams to a file, a container at a time, and goes on where it stopped.
 */
#include "base/file.h"
#include "client/sdk/dump/dump_data.h"
#include "client/sdk/session/catalog_cache.h"
#include "client/sdk/session/key_logs.h"

#include <stdio.h>
#include <unistd.h>

enum {
    MAX_TRIES = 5
};

typedef struct {
    tc_stream *container;
    TC_VEC(tc_dumped_stream) streams;
} container_share;

typedef struct {
    tc_transfer *transfer;
    const char *pattern;
    tc_dump_file file;
    tc_map done;    /* the names of the streams that the file has */
    tc_map has_log; /* the ids whose key logs it has, or that have none */

    /* What is left, as the last listing found it. */
    tc_stream_list *list;
    tc_map container_ids;
    TC_VEC(container_share) shares;
    size_t left;
} dumping;

/* ---- What the file has already ---- */

static tc_status note_done(dumping *d, const tc_dump_set *set, tc_cursor *end)
{
    d->transfer->streams += set->names.count;
    d->transfer->points += tc_cursor_varint(end, UINT64_MAX);
    TC_EACH (name, &set->names) {
        TC_TRY(tc_map_add(&d->done, tc_bytes_text(*name), &(size_t){0}));
    }
    return TC_OK;
}

/* Keeps the whole sets of an earlier try with the same pattern and key. */
static tc_status resume(dumping *d)
{
    tc_dump_set set = {0};
    tc_dump_kind kind;
    tc_cursor in;
    tc_status status = tc_dump_file_read(&d->file, &kind, &in);
    bool goes_on = status == TC_OK && kind == TC_DUMP_START &&
                   d->file.key_number == d->transfer->client->keys.key_number &&
                   tc_bytes_equal(in.rest, tc_bytes_text(d->pattern));
    uint64_t kept = goes_on ? d->file.at : 0;
    while (goes_on && TC_THEN(status, tc_dump_file_read(&d->file, &kind, &in)) == TC_OK) {
        if (kind == TC_DUMP_SET) {
            tc_dump_set_free(&set);
            status = tc_dump_set_decode(&in, &set);
        } else if (kind == TC_DUMP_SET_END) {
            status = note_done(d, &set, &in);
            kept = d->file.at;
        }
    }
    tc_dump_set_free(&set);
    TC_TRY(status == TC_ERR_INVALID ? TC_OK : status);
    TC_TRY(tc_dump_file_cut(&d->file, kept));
    if (d->transfer->streams > 0) {
        TC_TRANSFER_WARN(d->transfer,
                         "%s has %llu streams from an earlier try, which stay as they were then",
                         d->file.path, (unsigned long long)d->transfer->streams);
    }
    tc_buf_put(tc_dump_file_begin(&d->file, TC_DUMP_START), tc_bytes_text(d->pattern));
    return goes_on ? TC_OK : tc_dump_file_write(&d->file);
}

/* ---- Streams ---- */

static void forget_listing(dumping *d)
{
    TC_EACH (share, &d->shares) {
        tc_stream_close(share->container);
        TC_VEC_FREE(&share->streams);
    }
    TC_VEC_FREE(&d->shares);
    tc_map_free(&d->container_ids);
    tc_stream_list_close(d->list);
    d->list = NULL;
    d->left = 0;
}

static tc_status add_to_share(dumping *d, tc_stream *stream)
{
    TC_TRY(tc_stream_check(stream));
    tc_location at = tc_stream_locate(stream);
    size_t number = 0;
    tc_status status = TC_RESERVE(&d->shares, 1);
    if (TC_THEN(status, tc_map_add(&d->container_ids, TC_BYTES_OF(at.container->id), &number)) ==
            TC_OK &&
        number >= d->shares.count) {
        status =
            TC_PUSH(&d->shares, (container_share){.container = tc_stream_retain(at.container)});
    }
    TC_THEN(status, TC_PUSH(&d->shares.items[number].streams,
                            (tc_dumped_stream){tc_stream_name(stream), at.resident}));
    tc_stream_close(at.container);
    d->left++;
    return status;
}

/* Whoever loads the dump has to box a reader's keys to their newest key, which only their log
 * names. */
static tc_status put_key_log(dumping *d, const tc_public_key *id)
{
    size_t known = d->has_log.keys.count, number;
    tc_held_log held = {0};
    TC_TRY(tc_map_add(&d->has_log, TC_BYTES_OF(*id), &number));
    tc_status status = number == known ? tc_key_logs_read(d->transfer->client, id, &held) : TC_OK;
    if (status == TC_OK && held.bytes.len > 0) {
        tc_buf_put(tc_dump_file_begin(&d->file, TC_DUMP_KEY_LOG), tc_buf_view(&held.bytes));
        status = tc_dump_file_write(&d->file);
    }
    tc_buf_free(&held.bytes);
    return status;
}

static tc_status put_readers_logs(dumping *d, tc_stream *container)
{
    tc_state *state = tc_container_state(container);
    tc_status status = TC_OK;
    for (size_t i = 0; tc_state_exists(state) && i < state->definition->config.grants.count; i++) {
        const tc_grant_terms *grant = &state->definition->config.grants.items[i];
        TC_THEN(status, grant->revoked ? TC_OK : put_key_log(d, &grant->reader));
    }
    tc_state_release(state);
    return status;
}

static tc_status put_share(dumping *d, const container_share *share, size_t total)
{
    TC_TRY(put_readers_logs(d, share->container));
    uint64_t start = d->file.at;
    const double fractions[] = {(double)d->done.keys.count / (double)total,
                                (double)(d->done.keys.count + share->streams.count) /
                                    (double)total};
    tc_status status = tc_dump_data_write(d->transfer, &d->file, share->container,
                                          share->streams.items, share->streams.count, fractions);
    if (status == TC_ERR_CONFLICT || status == TC_ERR_NOT_FOUND) {
        TC_TRY(tc_dump_file_cut(&d->file, start));
        return TC_ERR_CONFLICT;
    }
    TC_EACH (stream, &share->streams) {
        TC_THEN(status, tc_map_add(&d->done, tc_bytes_text(stream->name), &(size_t){0}));
    }
    return status;
}

static tc_status put_streams(dumping *d)
{
    forget_listing(d);
    TC_TRY(tc_stream_list_open(d->transfer->client, d->pattern, &d->list));
    for (size_t i = 0; i < tc_stream_list_count(d->list); i++) {
        tc_stream *stream = tc_stream_list_get(d->list, i);
        if (tc_stream_access(stream) == TC_ACCESS_OWNER &&
            tc_map_find(&d->done, tc_bytes_text(tc_stream_name(stream))) == TC_MAP_MISSING) {
            TC_TRY(add_to_share(d, stream));
        }
    }
    size_t total = d->done.keys.count + d->left;
    TC_EACH (share, &d->shares) {
        TC_TRY(put_share(d, share, total));
    }
    return total > 0 ? TC_OK
                     : TC_FAIL(TC_ERR_NOT_FOUND, "no stream of yours matches %s", d->pattern);
}

/* ---- The end ---- */

static tc_status put_rules(dumping *d, const tc_rule_list *rules, const char *pattern)
{
    TC_EACH (rule, &rules->list) {
        TC_TRY(rule->kind == TC_RULE_GRANT && tc_name_matches(pattern, rule->pattern)
                   ? put_key_log(d, &rule->grant.reader)
                   : TC_OK);
    }
    tc_buf *out = tc_dump_file_begin(&d->file, TC_DUMP_END);
    TC_EACH (rule, &rules->list) {
        if (tc_name_matches(pattern, rule->pattern)) {
            tc_buf_blob(out, rule->encoded);
        }
    }
    return tc_dump_file_write(&d->file);
}

static tc_status finish(dumping *d, const char *path)
{
    tc_catalog_view view = {0};
    tc_rule_list rules = {0};
    tc_buf pattern = {0};
    tc_status status = tc_catalog_cache_refresh(d->transfer->client, &view);
    TC_THEN(status, tc_rule_list_read(tc_catalog_view_rules(&view), &rules));
    TC_THEN(status, tc_name_canonical(d->pattern, true, &pattern));
    TC_THEN(status, put_rules(d, &rules, tc_buf_text(&pattern)));
    tc_rule_list_free(&rules);
    tc_catalog_view_free(&view);
    tc_buf_free(&pattern);
    TC_TRY(status);
    return fsync(d->file.fd) == 0 && rename(d->file.path, path) == 0 ? tc_file_sync_parent(path)
                                                                     : tc_file_error("write", path);
}

static tc_status run(dumping *d, const char *path, const char *unfinished)
{
    if (access(path, F_OK) == 0) {
        return TC_FAIL(TC_ERR_EXISTS, "%s exists, and is not overwritten", path);
    }
    TC_TRY(tc_dump_file_open(d->transfer->client, unfinished, true, &d->file));
    TC_TRY(resume(d));
    tc_status status = put_key_log(d, &d->transfer->client->keys.public_key);
    /* A stream that changes under the dump is listed again. */
    for (size_t tries = 1; TC_THEN(status, put_streams(d)) == TC_ERR_CONFLICT && tries < MAX_TRIES;
         tries++) {
        status = TC_OK;
    }
    if (status != TC_OK && d->done.keys.count == 0) {
        unlink(unfinished);
    }
    return TC_THEN(status, finish(d, path));
}

tc_status tc_transfer_dump(tc_transfer *transfer, const char *pattern, const char *path)
{
    dumping d = {transfer, .pattern = pattern};
    tc_buf unfinished = {0};
    transfer->streams = transfer->points = 0;
    tc_buf_printf(&unfinished, "%s.part", path);
    const char *unfinished_path = tc_buf_text(&unfinished);
    tc_status status = tc_buf_status(&unfinished);
    TC_THEN(status, run(&d, path, unfinished_path));
    forget_listing(&d);
    tc_dump_file_close(&d.file);
    tc_map_free(&d.done);
    tc_map_free(&d.has_log);
    tc_buf_free(&unfinished);
    return status;
}
