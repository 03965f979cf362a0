/* stream: the handle of a stream, which holds the newest state that it has verified. */
#ifndef TC_CLIENT_SDK_SESSION_STREAM_H
#define TC_CLIENT_SDK_SESSION_STREAM_H

#include "client/sdk/session/client.h"

struct tc_stream {
    atomic_size_t references;
    tc_client *client;
    tc_stream_id id;
    bool own; /* known to be this identity's */
    bool detached;
    atomic_bool of_stranger; /* its owner is neither this identity nor a contact */
    tc_anchor start;         /* of a detached handle, in place of the home's */

    pthread_mutex_t lock;
    const char *name; /* NULL until a listed stream has been read */
    tc_state *state;  /* NULL until then too; may be a tombstone */
    tc_state *live;   /* the last state that was not one */
    /* A broken state is kept only while the handle has had no sound one. */
    const char *broken; /* why the last read found it so; NULL if it did not */
    /* Whatever the accessors have returned stays valid. */
    tc_map texts;
    TC_VEC(tc_zone *) zones;
};

/* Handles that have not been read yet. */
TC_MUST_CHECK tc_status tc_stream_by_name(tc_client *client, const char *name, tc_stream **stream);
TC_MUST_CHECK tc_status tc_stream_by_id(tc_client *client, const tc_stream_id *id, bool own,
                                        tc_stream **stream);

/* Cuts a new handle off from the home's anchors: it accepts any history that contains `start`, and
 * leaves no trace. Only a recovery may use one. */
void tc_stream_detach(tc_stream *stream, const tc_anchor *start);

/* Of a stream that has been read. `name`, which may be NULL, gets what its owner calls it. */
tc_public_key tc_stream_owner(tc_stream *stream, const char **name);

/* Renames a shared stream that has been read to OWNER/NAME. */
TC_MUST_CHECK tc_status tc_stream_name_owner(tc_stream *stream, const char *owner,
                                             bool is_stranger);

/* A reference to the handle's state, or NULL. */
tc_state *tc_stream_state(tc_stream *stream);

/* The same, but NULL as well if the last read found the stream broken. */
tc_state *tc_stream_sound_state(tc_stream *stream);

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

/* Adds the stream's name to the message of a failure. */
tc_status tc_stream_annotate_error(tc_stream *stream, tc_status status);

#endif
