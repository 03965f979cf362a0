#include "client/sdk/session/stream.h"

#include "base/name.h"
#include "base/zone.h"
#include "client/core/stream/timed_writer.h"
#include "client/sdk/session/remember.h"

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

/* Needs the lock. */
static tc_status install(tc_stream *stream, const tc_state *state)
{
    if (tc_state_exists(state)) {
        const tc_definition *definition = state->definition;
        stream->is_table = tc_state_is_table(state);
        if (stream->name == NULL) {
            const char *name;
            TC_TRY(keep_text(stream, definition->name, &name));
            stream->name = name;
        }
        tc_state_release(stream->live);
        stream->live = tc_state_retain(state);
    }
    tc_state_release(stream->state);
    stream->state = tc_state_retain(state);
    return TC_OK;
}

tc_status tc_stream_set_name(tc_stream *stream, const char *name)
{
    const char *kept = NULL;
    pthread_mutex_lock(&stream->lock);
    tc_status status = keep_text(stream, name, &kept);
    stream->name = status == TC_OK ? kept : stream->name;
    pthread_mutex_unlock(&stream->lock);
    return status;
}

/* Its name follows it in memory, since a gateway has a million. */
static tc_status new_named(tc_client *client, const tc_stream_id *id, const char *name,
                           tc_stream **stream)
{
    size_t len = strlen(name) + 1;
    *stream = malloc(sizeof **stream + len);
    if (*stream == NULL) {
        return TC_NO_MEMORY();
    }
    **stream = (tc_stream){.references = 1,
                           .client = client,
                           .id = *id,
                           .own = true,
                           .follows_name = true,
                           .name = memcpy(*stream + 1, name, len)};
    pthread_mutex_init(&(*stream)->lock, NULL);
    return TC_OK;
}

tc_status tc_stream_by_tag(tc_client *client, const tc_stream_id *tag, const char *name,
                           tc_stream **stream)
{
    tc_stream_id id = tc_envelope_stream_id(&client->keys.public_key, tag);
    return name != NULL ? new_named(client, &id, name, stream)
                        : tc_stream_by_id(client, &id, true, stream);
}

tc_status tc_stream_by_name(tc_client *client, const char *name, tc_stream **stream)
{
    tc_buf canonical = {0};
    *stream = NULL;
    TC_TRY(tc_client_need_identity(client));
    tc_status status = tc_name_canonical(name, false, &canonical);
    if (status == TC_OK) {
        tc_stream_id tag = tc_keys_name_tag(&client->keys, tc_buf_text(&canonical));
        status = tc_stream_by_tag(client, &tag, tc_buf_text(&canonical), stream);
    }
    tc_buf_free(&canonical);
    return status;
}

tc_status tc_stream_at(tc_location at, const char *name, tc_stream **stream)
{
    tc_state *state = tc_stream_look(at.container, &(uint32_t){0});
    bool in_table = tc_state_is_table(state), own = state->definition->access == TC_ACCESS_OWNER;
    tc_state_release(state);
    if (!in_table) {
        *stream = tc_stream_retain(at.container);
        return TC_OK;
    }
    TC_TRY(new_named(at.container->client, &at.container->id, name, stream));
    (*stream)->own = (*stream)->follows_name = own;
    (*stream)->is_resident = true;
    (*stream)->container = tc_stream_retain(at.container);
    (*stream)->resident = (*stream)->first_resident = (uint16_t)at.resident;
    return TC_OK;
}

tc_status tc_stream_twin(tc_stream *stream, tc_stream **twin)
{
    tc_state *state = tc_stream_look(stream, &(uint32_t){0});
    tc_status status = new_named(stream->client, &stream->id, state->definition->name, twin);
    if (status == TC_OK) {
        (*twin)->live = tc_state_retain(state);
        (*twin)->state = tc_state_retain(state);
    }
    tc_state_release(state);
    return status;
}

tc_location tc_stream_locate(tc_stream *stream)
{
    pthread_mutex_lock(&stream->lock);
    tc_location at = {tc_stream_retain(stream->container != NULL ? stream->container : stream),
                      stream->resident};
    pthread_mutex_unlock(&stream->lock);
    return at;
}

tc_status tc_location_leave(tc_location *at, tc_stream *stream, tc_status status)
{
    status = at->container->is_table ? tc_stream_annotate_error(stream, status) : status;
    tc_streams_close(&at->container, 1);
    return status;
}

void tc_stream_set_location(tc_stream *stream, tc_location at)
{
    bool is_itself = !stream->is_resident && TC_SAME(stream->id, at.container->id);
    tc_state *found = is_itself ? tc_stream_sound_state(at.container) : NULL;
    pthread_mutex_lock(&stream->lock);
    if (found != NULL && (stream->state == NULL || stream->state->version < found->version)) {
        (void)!install(stream, found); /* it has its name, so that cannot fail */
    }
    tc_stream *former = stream->container;
    stream->container = is_itself ? NULL : tc_stream_retain(at.container);
    stream->resident = at.resident;
    pthread_mutex_unlock(&stream->lock);
    stream->is_gone = false;
    tc_state_release(found);
    tc_stream_close(former);
}

/* Locks the handle's container, and returns it. A container never points to another. */
static tc_stream *lock_container(tc_stream *stream)
{
    pthread_mutex_lock(&stream->lock);
    if (stream->container == NULL) {
        return stream;
    }
    pthread_mutex_lock(&stream->container->lock);
    return stream->container;
}

static void unlock_container(tc_stream *stream)
{
    if (stream->container != NULL) {
        pthread_mutex_unlock(&stream->container->lock);
    }
    pthread_mutex_unlock(&stream->lock);
}

tc_state *tc_stream_look(tc_stream *stream, uint32_t *resident)
{
    tc_state *state = tc_state_retain(lock_container(stream)->live);
    *resident = stream->resident;
    unlock_container(stream);
    return state;
}

tc_move_stage tc_stream_stage(tc_stream *stream, const tc_state *state, uint32_t resident)
{
    tc_resident found = tc_state_resident(state, resident);
    return stream->follows_name ? tc_state_stage_of(state, resident, stream->name)
                                : tc_resident_stage(&found);
}

tc_state *tc_stream_present_state(tc_stream *stream, uint32_t *resident)
{
    tc_state *state = lock_container(stream)->state;
    *resident = stream->resident;
    state = tc_stage_is_readable(tc_stream_stage(stream, state, *resident)) ? tc_state_retain(state)
                                                                            : NULL;
    unlock_container(stream);
    return state;
}

tc_status tc_stream_check_stage(tc_stream *stream, const tc_state *state, uint32_t resident,
                                bool changes)
{
    tc_move_stage stage = tc_stream_stage(stream, state, resident);
    if (!tc_stage_is_readable(stage)) {
        return TC_FAIL(TC_ERR_NOT_FOUND, "no such stream");
    }
    return changes && stage == TC_LEAVING ? TC_FAIL(TC_ERR_CONFLICT, "the stream is being moved")
                                          : TC_OK;
}

bool tc_stream_is_deleted(tc_stream *stream)
{
    const tc_state *state = lock_container(stream)->state;
    bool is_deleted =
        stream->is_gone && !tc_stage_is_readable(tc_stream_stage(stream, state, stream->resident));
    unlock_container(stream);
    return is_deleted || (stream->is_gone && !stream->follows_name);
}

void tc_streams_close(tc_stream **streams, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        tc_stream_close(streams[i]);
        streams[i] = NULL;
    }
}

void tc_stream_refs_free(tc_stream_refs *streams)
{
    tc_streams_close(streams->items, streams->count);
    TC_VEC_FREE(streams);
}

tc_status tc_stream_refs_add(tc_stream_refs *streams, tc_stream *stream)
{
    TC_TRY(TC_PUSH(streams, stream));
    tc_stream_retain(stream);
    return TC_OK;
}

tc_status tc_stream_detach(tc_stream *stream, const tc_anchor *start)
{
    TC_TRY(TC_NEW(stream->start, 1));
    *stream->start = *start;
    return TC_OK;
}

void tc_stream_copy_id(tc_stream *stream, uint8_t id[TC_STREAM_ID_BYTES])
{
    _Static_assert(sizeof stream->id == TC_STREAM_ID_BYTES, "the public size");
    memcpy(id, lock_container(stream)->id.bytes, sizeof stream->id);
    unlock_container(stream);
}

tc_public_key tc_stream_owner(tc_stream *stream, const char **name)
{
    tc_public_key owner = lock_container(stream)->live->definition->envelope.owner;
    unlock_container(stream);
    if (name != NULL) {
        *name = tc_name_after_owner(stream->name);
    }
    return owner;
}

tc_status tc_stream_name_owner(tc_stream *stream, const char *owner, bool is_stranger)
{
    stream->of_stranger = is_stranger;
    uint32_t resident;
    tc_state *state = tc_stream_look(stream, &resident);
    tc_buf name = {0};
    tc_buf_printf(&name, "%s/%s", owner,
                  stream->container != NULL ? tc_state_resident(state, resident).name
                                            : state->definition->name);
    tc_status status = tc_stream_set_name(stream, tc_buf_text(&name));
    tc_state_release(state);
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
    tc_stream_close(stream->container);
    free(stream->start);
    pthread_mutex_destroy(&stream->lock);
    free(stream);
}

tc_state *tc_stream_state(tc_stream *stream)
{
    tc_state *state = tc_state_retain(lock_container(stream)->state);
    unlock_container(stream);
    return state;
}

tc_state *tc_container_state(tc_stream *container)
{
    pthread_mutex_lock(&container->lock);
    tc_state *state = tc_state_retain(container->state);
    pthread_mutex_unlock(&container->lock);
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
    return stream->start != NULL ||
           TC_SAME(tc_anchor_store_get(stream->client->anchors, &stream->id).manifest, state->hash);
}

tc_status tc_stream_refuse_broken(const char *why)
{
    return TC_FAIL_FOR(TC_CAUSE_STREAM_BROKEN, TC_ERR_VERIFY, "the stream is broken: %s", why);
}

tc_status tc_stream_check(tc_stream *stream)
{
    const char *why = lock_container(stream)->broken;
    tc_status status =
        why == NULL ? TC_OK
        : stream->is_table && stream->own
            ? TC_FAIL(TC_ERR_VERIFY,
                      "verification failed: a table of your streams is broken: %s. Restore the "
                      "server from a backup, or recover all streams, which gives that table up",
                      why)
            : tc_stream_refuse_broken(why);

    unlock_container(stream);
    return tc_stream_annotate_error(stream, status);
}

tc_anchor tc_stream_anchor(tc_stream *stream, const tc_state *state)
{
    tc_anchor remembered = stream->start != NULL
                               ? *stream->start
                               : tc_anchor_store_get(stream->client->anchors, &stream->id);
    return state != NULL && state->version > remembered.version ? tc_state_anchor(state)
                                                                : remembered;
}

tc_status tc_stream_advance(tc_stream *stream, const tc_state *state, tc_anchor *known)
{
    *known = (tc_anchor){0};
    const tc_breakage *breakage = state->breakage;
    if (stream->start == NULL && (breakage == NULL || breakage->acknowledged)) {
        TC_TRY(tc_stream_remember(stream, state, known));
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

    if (status == TC_OK || status == TC_ERR_UNAVAILABLE || stream->is_table) {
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
    const char *name = stream->name;
    return name != NULL ? name : "";
}

int tc_stream_compare(const void *left, const void *right)
{
    return strcmp(tc_stream_name(*(tc_stream *const *)left),
                  tc_stream_name(*(tc_stream *const *)right));
}

const char *tc_stream_keep_text(tc_stream *stream, const char *text)
{
    /* Thousands of streams in tables say the same few things. */
    pthread_mutex_t *lock = stream->is_resident ? &stream->client->lock : &stream->lock;
    tc_map *texts = stream->is_resident ? &stream->client->texts : &stream->texts;
    size_t number;
    pthread_mutex_lock(lock);
    const char *kept =
        tc_map_add(texts, tc_bytes_text(text), &number) == TC_OK ? tc_map_text(texts, number) : "";
    pthread_mutex_unlock(lock);
    return kept;
}

const tc_zone *tc_stream_zone(tc_stream *stream)
{
    tc_zone *zone = lock_container(stream)->live->definition->zone;
    if ((stream->zones.count == 0 || stream->zones.items[stream->zones.count - 1] != zone) &&
        TC_PUSH(&stream->zones, zone) == TC_OK) {
        tc_zone_retain(zone);
    }
    unlock_container(stream);
    return zone;
}

tc_access tc_stream_access(tc_stream *stream)
{
    tc_access access = lock_container(stream)->live->definition->access;
    unlock_container(stream);
    return access;
}

int64_t tc_stream_write_grant_start(tc_stream *stream)
{
    int64_t start_ns = tc_timed_start(lock_container(stream)->live->definition);
    unlock_container(stream);
    return start_ns;
}

int64_t tc_stream_writable_from(tc_stream *stream)
{
    int64_t from_ns = lock_container(stream)->live->decay.writable_ns;
    unlock_container(stream);
    return from_ns;
}
