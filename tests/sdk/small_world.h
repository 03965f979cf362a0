/* small_world: histories of one stream that are made without a server, for checks that try every
 * case up to some size on the code that homes run. */
#ifndef TC_TESTS_SDK_SMALL_WORLD_H
#define TC_TESTS_SDK_SMALL_WORLD_H

#include "client/core/write/draft.h"
#include "tests/support/collusion.h"

enum {
    MOST_VERSIONS = 16
};

extern tc_keys world_owner, world_insider;

typedef struct {
    size_t count;
    tc_history_place leaves[MOST_VERSIONS]; /* each version is a session of its own */
} leaf_list;

/* One version, as the owner has verified it. All of them last until the world ends. */
typedef struct version {
    const struct version *parent;
    tc_state *state;
    tc_bytes manifest;
    leaf_list history; /* up to and including it */
} version;

void world_begin(void);
void world_end(void);

/* A stream config with windows of 1h and a fresh nonce, which grants the insider this. Free it. */
tc_stream_config world_config(unsigned format, tc_grant_kind kind);

/* Finishes and frees an owner's draft on `parent`, which may be NULL. */
const version *world_commit(const version *parent, tc_draft *draft);

/* A manifest that the insider signs after some history. It lasts until the world ends. */
tc_bytes world_sign(const leaf_list *history, const tc_definition *definition, tc_bytes body);

/* What the owner's home with this anchor makes of a manifest, given the best proofs that the
 * history has. NULL if it is refused or broken. */
tc_state *world_offer(const tc_anchor *anchor, const leaf_list *history,
                      const tc_definition *definition, tc_bytes manifest);

/* Makes a state that the home accepted the version after `parent`. */
const version *world_keep(const version *parent, tc_state *state, tc_bytes manifest);

bool descends(const version *later, const version *earlier);

#endif
