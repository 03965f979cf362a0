/* world: a few people and their synthetic streams, written through the SDK into a real store.
 *
 * Once it is built the node still checks commits, but stores none. So no input affects the next.
 */
#ifndef TC_TESTS_FUZZ_WORLD_H
#define TC_TESTS_FUZZ_WORLD_H

#include "crypto/secret/keys.h"
#include "tests/fuzz/fuzz.h"
#include "timecrypt.h"

typedef enum {
    OWNER,
    WRITER,
    READER,     /* of a range */
    DAY_READER, /* of a resolution */
    RELAY,
    PEOPLE
} role;

typedef enum {
    RICH,          /* signed, shared and with every kind of view: db.m,host=a */
    PLAIN,         /* db.m,host=b */
    SPARSE,        /* with enough runs for a page, epochs, a timed writer and a private grant */
    SENSOR,        /* a device's, signed with LMS */
    COHORT_STREAM, /* with a message in slot 1 */
    DELETED,
    STREAMS
} stream_kind;

typedef struct {
    tc_identity *identities[PEOPLE];
    tc_client *clients[PEOPLE];
    tc_stream *streams[STREAMS]; /* the owner's handles */
    tc_buf image;                /* of the device */
    tc_buf commits;              /* of DELETED, as wire.h records them */
} world_state;

extern world_state world;

void world_build(void);
const tc_keys *keys_of(role who);
tc_stream_id world_stream_id(stream_kind kind);

/* Shares a stream, and reports what the SDK does. */
tc_status world_grant(tc_stream *stream, role who);

/* Writes the columns "value" and "n" at `count` times. */
tc_status world_write(tc_stream *stream, int64_t from_ns, int64_t step_ns, int count, bool finish);

#endif
