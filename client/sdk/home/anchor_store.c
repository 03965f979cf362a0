#include "client/sdk/home/anchor_store.h"

#include "client/sdk/home/definition_store.h"
#include "client/sdk/home/entry_log.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

enum {
    OWN_BYTES = 8,
    SHORT_ANCHOR_BYTES = 80
};

typedef struct {
    tc_anchor anchor;
    bool own;
} entry;

struct tc_anchor_store {
    pthread_mutex_t lock;
    char *home;
    tc_entry_log anchors, seen; /* locked in this order */
    tc_buf scratch;
    tc_warnings warnings;
};

/* After work that may have found damage. */
static void release(tc_anchor_store *anchors)
{
    pthread_mutex_unlock(&anchors->lock);
    tc_warnings_tell(&anchors->warnings);
}

/* ---- Reading ---- */

tc_status tc_anchor_store_refresh(tc_anchor_store *anchors)
{
    pthread_mutex_lock(&anchors->lock);
    tc_status status = tc_entry_log_refresh(&anchors->anchors);
    TC_THEN(status, tc_entry_log_refresh(&anchors->seen));
    release(anchors);
    return status;
}

/* The fields that a value is too short for read as zero. */
static entry find_in(const tc_entry_log *log, const tc_stream_id *stream)
{
    tc_bytes value = tc_entry_log_find(log, stream);
    if (value.len == 0) {
        return (entry){0};
    }
    tc_cursor in = tc_cursor_over(tc_bytes_at(value.data, value.len - OWN_BYTES));
    return (entry){tc_anchor_decode(&in), tc_load_u64(value.data + value.len - OWN_BYTES) != 0};
}

static entry find(const tc_anchor_store *anchors, const tc_stream_id *stream)
{
    entry whole = find_in(&anchors->anchors, stream);
    if (whole.anchor.format > 1) {
        return whole;
    }
    entry seen = find_in(&anchors->seen, stream);
    return TC_SAME(seen.anchor.manifest, whole.anchor.manifest) ? whole : seen;
}

/* Release 0.1.0 kept no lineage with an anchor, but kept the definition after a revocation. */
static tc_anchor with_lineage(const tc_anchor_store *anchors, const tc_stream_id *stream,
                              tc_anchor anchor)
{
    tc_definition_store_entry kept = {0};
    if (anchor.version > 0 && anchor.format == 0 &&
        tc_definition_store_read(anchors->home, stream, &kept) == TC_OK &&
        TC_SAME(kept.hash, anchor.definition)) {
        anchor.lineage = tc_lineage_digest_of(kept.nonces);
    }
    tc_definition_store_entry_free(&kept);
    return anchor;
}

tc_anchor tc_anchor_store_get(tc_anchor_store *anchors, const tc_stream_id *stream)
{
    pthread_mutex_lock(&anchors->lock);
    tc_anchor anchor = find(anchors, stream).anchor;
    pthread_mutex_unlock(&anchors->lock);
    return with_lineage(anchors, stream, anchor);
}

static tc_status add_own(const tc_anchor_store *anchors, const tc_entry_log *log,
                         tc_stream_ids *streams)
{
    TC_EACH (key, &log->streams.keys) {
        tc_stream_id stream;
        memcpy(&stream, key->data, sizeof stream);
        entry known = find(anchors, &stream);
        bool counts_here = (known.anchor.format > 1) == (log == &anchors->anchors);
        if (counts_here && known.own && known.anchor.version > 0) {
            TC_TRY(TC_PUSH(streams, stream));
        }
    }
    return TC_OK;
}

tc_status tc_anchor_store_own_streams(tc_anchor_store *anchors, tc_stream_ids *streams)
{
    pthread_mutex_lock(&anchors->lock);
    tc_status status = add_own(anchors, &anchors->seen, streams);
    TC_THEN(status, add_own(anchors, &anchors->anchors, streams));
    pthread_mutex_unlock(&anchors->lock);
    return status;
}

/* ---- Writing ---- */

static tc_status append_to(tc_anchor_store *anchors, tc_entry_log *log, const tc_stream_id *stream,
                           const tc_anchor *anchor, bool own)
{
    tc_buf *value = &anchors->scratch;
    value->len = 0;
    tc_anchor_encode(anchor, value);
    TC_TRY(tc_buf_status(value));
    value->len = log->value_bytes - OWN_BYTES;
    tc_buf_u64(value, own);
    TC_TRY(tc_buf_status(value));
    return tc_entry_log_append(log, stream, tc_buf_view(value));
}

static tc_status append(tc_anchor_store *anchors, const tc_stream_id *stream,
                        const tc_anchor *anchor, bool own)
{
    bool upgrades = find_in(&anchors->seen, stream).anchor.version > 0 &&
                    find_in(&anchors->anchors, stream).anchor.format < 2;
    TC_TRY(append_to(anchors, &anchors->anchors, stream, anchor, own));
    return anchor->format < 2 || upgrades
               ? append_to(anchors, &anchors->seen, stream, anchor, own && anchor->format < 2)
               : TC_OK;
}

static tc_status append_if_newer(tc_anchor_store *anchors, bool own, const tc_state *state,
                                 const tc_anchor *known)
{
    if (state->version == known->version && !TC_SAME(state->hash, known->manifest)) {
        return TC_FAIL(TC_ERR_VERIFY, "the server has shown two different histories");
    }
    if (state->version < known->version ||
        (state->version == known->version && known->format > 0)) {
        return TC_OK;
    }
    TC_TRY(tc_anchor_check_definition(known, state->definition));
    tc_anchor anchor = tc_state_anchor(state);
    return append(anchors, &state->definition->stream, &anchor, own);
}

/* Call unlock whatever this returns. Format 2 needs "seen" only at its first anchor. */
static tc_status lock(tc_anchor_store *anchors, const tc_stream_id *stream, bool *both)
{
    pthread_mutex_lock(&anchors->lock);
    tc_status status = tc_entry_log_lock(&anchors->anchors);
    *both = status == TC_OK && (*both || find_in(&anchors->anchors, stream).anchor.format < 2);
    return *both ? tc_entry_log_lock(&anchors->seen) : status;
}

static void unlock(tc_anchor_store *anchors, bool both)
{
    if (both) {
        tc_entry_log_unlock(&anchors->seen);
    }
    tc_entry_log_unlock(&anchors->anchors);
    release(anchors);
}

tc_status tc_anchor_store_put(tc_anchor_store *anchors, bool own, const tc_state *state,
                              tc_anchor *known)
{
    const tc_stream_id *stream = &state->definition->stream;
    bool both = false;
    tc_status status = lock(anchors, stream, &both);
    *known = with_lineage(anchors, stream, find(anchors, stream).anchor);
    TC_THEN(status, append_if_newer(anchors, own, state, known));
    unlock(anchors, both);
    return status;
}

tc_status tc_anchor_store_replace(tc_anchor_store *anchors, const tc_stream_id *stream, bool own,
                                  const tc_anchor *anchor)
{
    bool both = true;
    tc_status status = lock(anchors, stream, &both);
    TC_THEN(status, append(anchors, stream, anchor, own));
    unlock(anchors, both);
    return status == TC_OK ? tc_anchor_store_sync(anchors) : status;
}

tc_status tc_anchor_store_sync(tc_anchor_store *anchors)
{
    pthread_mutex_lock(&anchors->lock);
    tc_status status = tc_entry_log_sync(&anchors->anchors);
    TC_THEN(status, tc_entry_log_sync(&anchors->seen));
    release(anchors);
    return status;
}

/* ---- Losses ---- */

bool tc_anchor_store_has_loss(tc_anchor_store *anchors)
{
    pthread_mutex_lock(&anchors->lock);
    bool has_loss = anchors->anchors.has_loss || anchors->seen.has_loss;
    pthread_mutex_unlock(&anchors->lock);
    return has_loss;
}

tc_status tc_anchor_store_accept_loss(tc_anchor_store *anchors)
{
    pthread_mutex_lock(&anchors->lock);
    tc_status status = tc_entry_log_accept_loss(&anchors->anchors);
    TC_THEN(status, tc_entry_log_accept_loss(&anchors->seen));
    release(anchors);
    return status;
}

/* "seen2" also has each anchor of format 1 that this release has stored. */
static tc_status refill_seen(tc_anchor_store *anchors)
{
    tc_status status = TC_OK;
    TC_EACH (key, &anchors->anchors.streams.keys) {
        tc_stream_id stream;
        memcpy(&stream, key->data, sizeof stream);
        entry whole = find_in(&anchors->anchors, &stream);
        if (whole.anchor.format == 1 &&
            TC_THEN(status, tc_entry_log_lock(&anchors->seen)) == TC_OK &&
            find_in(&anchors->seen, &stream).anchor.version < whole.anchor.version) {
            status = append_to(anchors, &anchors->seen, &stream, &whole.anchor, whole.own);
        }
    }
    tc_entry_log_unlock(&anchors->seen);
    return status;
}

/* ---- Opening ---- */

static bool has(int home, const char *name)
{
    return faccessat(home, name, F_OK, 0) == 0;
}

/* Every client makes "seen", then "seen2", before it makes anything else. */
static tc_status open_logs(tc_anchor_store *anchors)
{
    int home = open(anchors->home, O_PATH | O_CLOEXEC);
    bool had_seen2 = has(home, "tables");
    bool had_seen = had_seen2 || has(home, "seen2") || has(home, "definitions");
    if (home >= 0) {
        close(home);
    }
    TC_TRY(tc_entry_log_open(&(tc_entry_log_options){anchors->home, "seen", "timecrypt seen 1\n",
                                                     SHORT_ANCHOR_BYTES + OWN_BYTES, had_seen,
                                                     &anchors->warnings},
                             &anchors->seen));
    TC_TRY(tc_entry_log_open(&(tc_entry_log_options){anchors->home, "seen2", "timecrypt seen 2\n",
                                                     TC_ANCHOR_BYTES + OWN_BYTES, had_seen2,
                                                     &anchors->warnings},
                             &anchors->anchors));
    if (!anchors->seen.has_loss) {
        return TC_OK;
    }
    tc_status status = tc_entry_log_lock(&anchors->anchors);
    TC_THEN(status, refill_seen(anchors));
    tc_entry_log_unlock(&anchors->anchors);
    return status;
}

tc_status tc_anchor_store_open(const char *home, tc_anchor_store **anchors)
{
    TC_TRY(TC_NEW(*anchors, 1));
    tc_anchor_store *made = *anchors;
    pthread_mutex_init(&made->lock, NULL);
    tc_warnings_init(&made->warnings);
    made->anchors = made->seen = TC_ENTRY_LOG_CLOSED;
    tc_status status = tc_text_copy(tc_bytes_text(home), &made->home);
    if (TC_THEN(status, open_logs(made)) != TC_OK) {
        tc_anchor_store_close(made);
        *anchors = NULL;
    }
    return status;
}

void tc_anchor_store_close(tc_anchor_store *anchors)
{
    if (anchors != NULL) {
        tc_entry_log_close(&anchors->anchors);
        tc_entry_log_close(&anchors->seen);
        tc_warnings_free(&anchors->warnings);
        pthread_mutex_destroy(&anchors->lock);
        free(anchors->home);
        tc_buf_free(&anchors->scratch);
        free(anchors);
    }
}

const char *tc_anchor_store_home(const tc_anchor_store *anchors)
{
    return anchors->home;
}

tc_warnings *tc_anchor_store_warnings(tc_anchor_store *anchors)
{
    return &anchors->warnings;
}
