/* stream: the handle of a stream, which holds the newest state that it has verified.
 *
 * What the server stores under an id is a *container*: a stream that stands alone, or a table. Jobs
 * run only on containers. The handle of a stream in a table has no state of its own, and points to
 * its container's handle. So does that of a stream that has moved since it was opened. */
#ifndef TC_CLIENT_SDK_SESSION_STREAM_H
#define TC_CLIENT_SDK_SESSION_STREAM_H

#include "client/core/stream/resident.h"
#include "client/sdk/session/client.h"

struct tc_stream {
    atomic_size_t references;
    tc_client *client;
    tc_stream_id id;
    bool own;                /* known to be this identity's */
    bool follows_name;       /* it stands for whichever of this identity's streams has its name */
    bool is_rotating;        /* it is about to be moved to the owner's newest key */
    bool is_resident;        /* it was opened in a table, whose id it has */
    uint16_t first_resident; /* its number there */
    atomic_bool of_stranger; /* its owner is neither this identity nor a contact */
    atomic_bool is_table;
    atomic_bool is_gone;        /* the last search did not find it */
    tc_anchor *start;           /* of a detached handle, in place of the home's */
    _Atomic(const char *) name; /* NULL until a listed stream has been read */

    pthread_mutex_t lock;
    _Atomic(tc_stream *) container; /* NULL for itself */
    _Atomic(uint32_t) resident;
    tc_state *state; /* NULL until then too; may be a tombstone */
    tc_state *live;  /* the last state that was not one */
    /* A broken state is kept only while the handle has had no sound one. */
    const char *broken; /* why the last read found it so; NULL if it did not */
    /* Whatever the accessors have returned stays valid. */
    tc_map texts;
    TC_VEC(tc_zone *) zones;
};

typedef TC_VEC(tc_stream *) tc_stream_refs;

/* Where a stream lies. It holds a reference; zeroed, it is nowhere. */
typedef struct {
    tc_stream *container;
    uint32_t resident;
} tc_location;

/* Handles that have not been read yet. With a tag, `name` is canonical; or NULL for a table. */
TC_MUST_CHECK tc_status tc_stream_by_name(tc_client *client, const char *name, tc_stream **stream);
TC_MUST_CHECK tc_status tc_stream_by_tag(tc_client *client, const tc_stream_id *tag,
                                         const char *name, tc_stream **stream);
TC_MUST_CHECK tc_status tc_stream_by_id(tc_client *client, const tc_stream_id *id, bool own,
                                        tc_stream **stream);

/* A handle of the stream at a location, whose container has been read. */
TC_MUST_CHECK tc_status tc_stream_at(tc_location at, const char *name, tc_stream **stream);

/* A new handle with the same state, for an own stream that has been renamed. */
TC_MUST_CHECK tc_status tc_stream_twin(tc_stream *stream, tc_stream **twin);

TC_MUST_CHECK tc_status tc_stream_set_name(tc_stream *stream, const char *name);

tc_location tc_stream_locate(tc_stream *stream);
void tc_stream_set_location(tc_stream *stream, tc_location at);

/* Whether it lies in this table, without taking its lock. If it is moved meanwhile, `resident` may
 * be another's, which tc_stream_check_stage notices as it does a location that is out of date. */
static inline bool tc_stream_lies_in(const tc_stream *stream, const tc_stream *table,
                                     uint32_t *resident)
{
    *resident = stream->resident;
    return stream->follows_name && stream->container == table;
}

/* Drops the reference, and passes on the status of work on a stream's container. If that is a
 * table, it adds the stream's name to a failure. */
tc_status tc_location_leave(tc_location *at, tc_stream *stream, tc_status status);

/* A reference to its container's last state that was no tombstone, or NULL. */
tc_state *tc_stream_look(tc_stream *stream, uint32_t *resident);

/* The same for its newest state, but NULL unless that has the stream. */
tc_state *tc_stream_present_state(tc_stream *stream, uint32_t *resident);

/* The stage of the stream that a handle stands for, in a state of its container. */
tc_move_stage tc_stream_stage(tc_stream *stream, const tc_state *state, uint32_t resident);

/* TC_ERR_NOT_FOUND if it is not there. For a change, TC_ERR_CONFLICT while it is leaving. */
TC_MUST_CHECK tc_status tc_stream_check_stage(tc_stream *stream, const tc_state *state,
                                              uint32_t resident, bool changes);

/* Closes the handles, and sets them to NULL. */
void tc_streams_close(tc_stream **streams, size_t count);
void tc_stream_refs_free(tc_stream_refs *streams);

/* Adds a reference. */
TC_MUST_CHECK tc_status tc_stream_refs_add(tc_stream_refs *streams, tc_stream *stream);

/* Cuts a new handle off from the home's anchors: it accepts any history that contains `start`, and
 * leaves no trace. Only a recovery may use one. */
TC_MUST_CHECK tc_status tc_stream_detach(tc_stream *stream, const tc_anchor *start);

/* Of a stream that has been read. `name`, which may be NULL, gets what its owner calls it. */
tc_public_key tc_stream_owner(tc_stream *stream, const char **name);

/* Renames a shared stream that has been read to OWNER/NAME. */
TC_MUST_CHECK tc_status tc_stream_name_owner(tc_stream *stream, const char *owner,
                                             bool is_stranger);

/* A reference to its container's state, or NULL. */
tc_state *tc_stream_state(tc_stream *stream);

/* The handle's own state, even if it has since been pointed to another container. */
tc_state *tc_container_state(tc_stream *container);

/* The same, but NULL if the last read found the stream broken. */
tc_state *tc_stream_sound_state(tc_stream *stream);

/* Only a recovery or a rotation may work on what a replaced key has signed. */
static inline bool tc_stream_takes_old_keys(const tc_stream *stream)
{
    return stream->start != NULL || stream->is_rotating;
}

static inline TC_MUST_CHECK tc_status tc_stream_check_key(const tc_stream *stream,
                                                          const tc_state *state)
{
    return tc_stream_takes_old_keys(stream)
               ? TC_OK
               : tc_definition_check_key(&stream->client->keys, state->definition);
}

/* Whether the state is the very one that the home remembers, so that it may be built on unread. */
bool tc_stream_is_remembered(tc_stream *stream, const tc_state *state);

/* TC_ERR_VERIFY, saying that the stream is broken and why. */
tc_status tc_stream_refuse_broken(const char *why);

/* What any answer must continue: the newer of that state and of the home's anchors. */
tc_anchor tc_stream_anchor(tc_stream *stream, const tc_state *state);

/* Takes in a state that is verified or committed, has the home remember it unless someone has
 * broken it, and gives what the home remembered before. */
TC_MUST_CHECK tc_status tc_stream_advance(tc_stream *stream, const tc_state *state,
                                          tc_anchor *known);

/* For qsort over handles: by name. */
int tc_stream_compare(const void *left, const void *right);

/* Adds the stream's name to the message of a failure. A table leaves that to its residents. */
tc_status tc_stream_annotate_error(tc_stream *stream, tc_status status);

/* A copy that lasts as long as the handle; empty without memory. */
const char *tc_stream_keep_text(tc_stream *stream, const char *text);

#endif
