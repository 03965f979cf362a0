/* forge: plays an owner or a writer who signs and seals whatever they like.
 *
 * It steps in where a client is about to verify something, and seals or signs other contents with
 * the right key. The real check then passes, and the contents reach their decoder.
 */
#ifndef TC_TESTS_FUZZ_FORGE_H
#define TC_TESTS_FUZZ_FORGE_H

#include "tests/fuzz/fuzz.h"

typedef enum {
    FORGE_DEFINITION,
    FORGE_KEYRING,
    FORGE_CONFIG,
    FORGE_MANIFEST,
    FORGE_PAGE,
    FORGE_SALTED, /* column names and tail segments */
    FORGE_SUMMARY,
    FORGE_DIGEST,
    FORGE_CHUNK,
} forgery;

/* Replaces the contents of the nth thing of a kind, counting from 0. */
void forge_begin(forgery kind, unsigned nth, tc_bytes contents);
/* Replaces nothing, and collects the contents of each. */
void forge_watch(forgery kind, buf_list *seen);
/* Whether anything was replaced. */
bool forge_end(void);

#endif
