#include "client/sdk/session/stream.h"

#include "base/name.h"
#include "base/zone.h"
#include "client/sdk/home/definition_store.h"

tc_status tc_stream_by_id(tc_client *client, const tc_stream_id *id, bool own, tc_stream **stream)
{
    TC_TRY(TC_NEW(*stream, 1));
    **stream = (tc_stream){.references = 1, .client = client, .id = *id, .own = own};
    pthread_mutex_init(&(*stream)->lock, NULL);
    return TC_OK;
}

/* Needs the lock. */
static tc_status keep_text(tc_stream *stream, const char *text, const char **kept)
{
    size_t number;
    TC_TRY(tc_map_add(&stream->texts, tc_bytes_text(text), &number));
    *kept = tc_map_text(&stream->texts, number);
    return TC_OK;
}

tc_status tc_stream_by_name(tc_client *client, const char *name, tc_stream **stream)
{
    tc_buf canonical = {0};
    *stream = NULL;
    TC_TRY(tc_client_need_identity(client));
    tc_status status = tc_name_canonical(name, false, &canonical);
    if (status == TC_OK) {
        tc_stream_id tag = tc_keys_name_tag(&client->keys, tc_buf_text(&canonical));
        tc_stream_id id = tc_envelope_stream_id(&client->keys.public_key, &tag);
        status = tc_stream_by_id(client, &id, true, stream);
    }
    TC_THEN(status, keep_text(*stream, tc_buf_text(&canonical), &(*stream)->name));
    tc_buf_free(&canonical);
    if (status != TC_OK) {
        tc_stream_close(*stream);
        *stream = NULL;
    }
    return status;
}

void tc_stream_detach(tc_stream *stream, const tc_anchor *start)
{
    stream->detached = true;
    stream->start = *start;
}

void tc_stream_copy_id(tc_stream *stream, uint8_t id[TC_STREAM_ID_BYTES])
{
    _Static_assert(sizeof stream->id == TC_STREAM_ID_BYTES, "the public size");
    memcpy(id, stream->id.bytes, sizeof stream->id);
}

tc_public_key tc_stream_owner(tc_stream *stream, const char **name)
{
    pthread_mutex_lock(&stream->lock);
    tc_public_key owner = stream->live->definition->envelope.owner;
    if (name != NULL) {
        *name = tc_name_after_owner(stream->name);
    }
    pthread_mutex_unlock(&stream->lock);
    return owner;
}

tc_status tc_stream_name_owner(tc_stream *stream, const char *owner, bool is_stranger)
{
    stream->of_stranger = is_stranger;
    tc_buf name = {0};
    pthread_mutex_lock(&stream->lock);
    tc_buf_printf(&name, "%s/%s", owner, stream->live->definition->name);
    tc_status status = keep_text(stream, tc_buf_text(&name), &stream->name);
    pthread_mutex_unlock(&stream->lock);
    tc_buf_free(&name);
    return status;
}

bool tc_stream_is_from_stranger(tc_stream *stream)
{
    return stream->of_stranger;
}

tc_stream *tc_stream_retain(tc_stream *stream)
{
    stream->references++;
    return stream;
}

void tc_stream_close(tc_stream *stream)
{
    if (stream == NULL || --stream->references > 0) {
        return;
    }
    TC_EACH (zone, &stream->zones) {
        tc_zone_free(*zone);
    }
    TC_VEC_FREE(&stream->zones);
    tc_map_free(&stream->texts);
    tc_state_release(stream->state);
    tc_state_release(stream->live);
    pthread_mutex_destroy(&stream->lock);
    free(stream);
}

tc_state *tc_stream_state(tc_stream *stream)
{
    pthread_mutex_lock(&stream->lock);
    tc_state *state = tc_state_retain(stream->state);
    pthread_mutex_unlock(&stream->lock);
    return state;
}

tc_state *tc_stream_sound_state(tc_stream *stream)
{
    pthread_mutex_lock(&stream->lock);
    tc_state *state = stream->broken == NULL ? tc_state_retain(stream->state) : NULL;
    pthread_mutex_unlock(&stream->lock);
    return state;
}

bool tc_stream_is_remembered(tc_stream *stream, const tc_state *state)
{
    return stream->detached ||
           TC_SAME(tc_anchor_store_get(stream->client->anchors, &stream->id).manifest, state->hash);
}

tc_status tc_stream_refuse_broken(const char *why)
{
    return TC_FAIL_FOR(TC_CAUSE_STREAM_BROKEN, TC_ERR_VERIFY, "the stream is broken: %s", why);
}

tc_status tc_stream_check(tc_stream *stream)
{
    pthread_mutex_lock(&stream->lock);
    const char *why = stream->broken;
    pthread_mutex_unlock(&stream->lock);
    return why == NULL ? TC_OK : tc_stream_annotate_error(stream, tc_stream_refuse_broken(why));
}

tc_anchor tc_stream_anchor(tc_stream *stream, const tc_state *state)
{
    tc_anchor remembered = stream->detached
                               ? stream->start
                               : tc_anchor_store_get(stream->client->anchors, &stream->id);
    return state != NULL && state->version > remembered.version ? tc_state_anchor(state)
                                                                : remembered;
}

/* Needs the lock. */
static tc_status install(tc_stream *stream, const tc_state *state)
{
    if (tc_state_exists(state)) {
        const tc_definition *definition = state->definition;
        if (stream->live == NULL || stream->live->definition != definition) {
            TC_TRY(TC_RESERVE(&stream->zones, 1));
            stream->zones.items[stream->zones.count++] = tc_zone_retain(definition->zone);
        }
        if (stream->name == NULL) {
            TC_TRY(keep_text(stream, definition->name, &stream->name));
        }
        tc_state_release(stream->live);
        stream->live = tc_state_retain(state);
    }
    tc_state_release(stream->state);
    stream->state = tc_state_retain(state);
    return TC_OK;
}

static tc_status note_definition(tc_stream *stream, const tc_definition *definition, bool *written)
{
    tc_anchor_store *anchors = stream->client->anchors;
    tc_state *last = tc_stream_state(stream);
    const tc_definition *before = last != NULL ? last->definition : NULL;
    tc_status status = TC_OK;
    if (last == NULL || last->definition != definition || tc_state_is_broken(last)) {
        /* A handle from before a recovery may be on a history that the home has left. */
        tc_anchor anchor = tc_anchor_store_get(anchors, &stream->id);
        bool followed = before != NULL && TC_SAME(before->hash, anchor.definition);
        status = tc_definition_store_note(tc_anchor_store_home(anchors), followed ? before : NULL,
                                          definition, written);
    }
    tc_state_release(last);
    return status;
}

static tc_status remember(tc_stream *stream, const tc_state *state, tc_anchor *known)
{
    bool written = false;
    /* The definition store must not take a definition that the anchor will refuse. */
    tc_anchor anchor = tc_anchor_store_get(stream->client->anchors, &stream->id);
    if (state->version > anchor.version) {
        TC_TRY(tc_anchor_check_definition(&anchor, state->definition));
    }
    bool own = TC_SAME(state->definition->envelope.owner, stream->client->keys.public_key);
    TC_TRY(note_definition(stream, state->definition, &written));
    TC_TRY(tc_anchor_store_put(stream->client->anchors, own, state, known));
    /* A revocation is reapplied only if its loss is noticed. */
    return written ? tc_anchor_store_sync(stream->client->anchors) : TC_OK;
}

tc_status tc_stream_advance(tc_stream *stream, const tc_state *state, tc_anchor *known)
{
    *known = (tc_anchor){0};
    const tc_breakage *breakage = state->breakage;
    if (!stream->detached && (breakage == NULL || breakage->acknowledged)) {
        TC_TRY(remember(stream, state, known));
    }
    pthread_mutex_lock(&stream->lock);
    bool has_sound = stream->state != NULL && !tc_state_is_broken(stream->state);
    tc_status status = TC_OK;
    if (!has_sound || (breakage == NULL && stream->state->version < state->version)) {
        status = install(stream, state);
    }
    stream->broken = NULL;
    if (breakage != NULL) {
        stream->broken = "its manifest is unsound";
        TC_THEN(status, keep_text(stream, breakage->why, &stream->broken));
    }
    pthread_mutex_unlock(&stream->lock);
    return status;
}

tc_status tc_stream_annotate_error(tc_stream *stream, tc_status status)
{
    const char *name = tc_stream_name(stream);
    if (status == TC_OK || status == TC_ERR_UNAVAILABLE) {
        return status;
    }
    if (status == TC_ERR_NOT_FOUND) {
        return TC_FAIL(status, "no such stream: %s", name);
    }
    return TC_FAIL(status, "%s%s%s%s", status == TC_ERR_VERIFY ? "verification failed: " : "", name,
                   name[0] != '\0' ? ": " : "", tc_last_error());
}

const char *tc_stream_name(tc_stream *stream)
{
    pthread_mutex_lock(&stream->lock);
    const char *name = stream->name != NULL ? stream->name : "";
    pthread_mutex_unlock(&stream->lock);
    return name;
}

int tc_stream_compare(const void *left, const void *right)
{
    return strcmp(tc_stream_name(*(tc_stream *const *)left),
                  tc_stream_name(*(tc_stream *const *)right));
}

typedef enum {
    WINDOW,
    EPOCH,
    POINTS_RETENTION,
    WINDOWS_RETENTION
} period_kind;

static const char *period_text(tc_stream *stream, period_kind kind)
{
    char text[TC_TEXT_BYTES] = "";
    const char *kept;
    pthread_mutex_lock(&stream->lock);
    const tc_stream_config *config = &stream->live->definition->config;
    const tc_period periods[] = {config->series.items[TC_BASE_SERIES].grid.period,
                                 config->epochs.period, config->keep_points, config->keep_windows};
    if (periods[kind].count > 0) {
        tc_period_format(periods[kind], text);
    }
    tc_status status = keep_text(stream, text, &kept);
    pthread_mutex_unlock(&stream->lock);
    return status == TC_OK ? kept : "";
}

const char *tc_stream_window(tc_stream *stream)
{
    return period_text(stream, WINDOW);
}

const char *tc_stream_epoch(tc_stream *stream)
{
    return period_text(stream, EPOCH);
}

const char *tc_stream_points_retention(tc_stream *stream)
{
    return period_text(stream, POINTS_RETENTION);
}

const char *tc_stream_windows_retention(tc_stream *stream)
{
    return period_text(stream, WINDOWS_RETENTION);
}

void tc_stream_decayed(tc_stream *stream, int64_t *points_ns, int64_t *windows_ns)
{
    pthread_mutex_lock(&stream->lock);
    *points_ns = tc_state_points_from(stream->live);
    *windows_ns = tc_state_windows_from(stream->live);
    pthread_mutex_unlock(&stream->lock);
}

int64_t tc_stream_writable_from(tc_stream *stream)
{
    pthread_mutex_lock(&stream->lock);
    int64_t from_ns = stream->live->decay.writable_ns;
    pthread_mutex_unlock(&stream->lock);
    return from_ns;
}

tc_attestation tc_stream_attestation(tc_stream *stream)
{
    pthread_mutex_lock(&stream->lock);
    tc_attestation scheme = stream->live->definition->config.attestation;
    pthread_mutex_unlock(&stream->lock);
    return scheme;
}

uint32_t tc_stream_format(tc_stream *stream)
{
    pthread_mutex_lock(&stream->lock);
    uint32_t format = tc_state_format(stream->live);
    pthread_mutex_unlock(&stream->lock);
    return format;
}

tc_access tc_stream_access(tc_stream *stream)
{
    pthread_mutex_lock(&stream->lock);
    tc_access access = stream->live->definition->access;
    pthread_mutex_unlock(&stream->lock);
    return access;
}

const tc_zone *tc_stream_zone(tc_stream *stream)
{
    pthread_mutex_lock(&stream->lock);
    const tc_zone *zone = stream->live->definition->zone;
    pthread_mutex_unlock(&stream->lock);
    return zone;
}

size_t tc_stream_column_count(tc_stream *stream)
{
    pthread_mutex_lock(&stream->lock);
    size_t count = tc_state_column_count(stream->live);
    pthread_mutex_unlock(&stream->lock);
    return count;
}

const char *tc_stream_column_name(tc_stream *stream, size_t index)
{
    const char *kept;
    pthread_mutex_lock(&stream->lock);
    bool found =
        index < tc_state_column_count(stream->live) &&
        keep_text(stream, tc_map_text(&stream->live->columns->names, index), &kept) == TC_OK;
    pthread_mutex_unlock(&stream->lock);
    return found ? kept : "";
}
