/* insider: someone who signs whatever its keys allow, at random, against one stream.
 *
 * It knows every definition, manifest, page and record that was ever sent to the server, on any
 * branch. It takes the stream's runs, which are public, from a state of the owner's, and never a
 * key. Streams have the columns "a" and "b", and a window holds one value in "a" and its negative
 * in "b". */
#ifndef TC_TESTS_SDK_INSIDER_H
#define TC_TESTS_SDK_INSIDER_H

#include "tests/support/collusion.h"

/* What a forgery adds to a sum. No honest value comes near it. */
#define FORGED_VALUE (INT64_C(1) << 48)

typedef struct {
    const tc_definition *opened; /* NULL if it gave the insider no keys */
    tc_definition *owners;
} known_definition;

typedef struct {
    service *server;
    uint64_t *seed;
    const tc_keys *owner; /* to follow definitions */
    const tc_keys *keys;  /* NULL if it has only the owner's token */
    tc_stream_id stream;
    bool has_server; /* in league with it */

    tc_arena arena;
    TC_VEC(known_definition) definitions;
    TC_VEC(tc_bytes) manifests;
    tc_pages pages;
    TC_VEC(tc_record) records;
} insider;

/* The record of one window of the base series, as a device or a writer would seal it. */
typedef struct {
    tc_run run;
    tc_record record;
} sealed_window;

void insider_free(insider *self);
void insider_observe(insider *self, const tc_commit *commit);

/* With the keys of the state's definition. */
sealed_window seal_window(const tc_state *state, tc_run run, int64_t value, tc_arena *arena);

/* Signs a manifest and has it stored, perhaps with this genuine frame. False if it was refused. */
bool insider_commits(insider *self, const tc_state *seen, const sealed_window *frame);

/* A record for a server to slip in: an old one, or a forgery that is as good as its keys allow. */
tc_record insider_forges_record(insider *self, const tc_state *seen);

/* A second home of the owner's, which the server has kept at some earlier definition, signs another
 * with a high number. Or it deletes the stream and makes it again, with the same grants. A thief
 * does that itself. */
void insider_gets_a_fork(insider *self);

#endif
