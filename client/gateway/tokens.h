/* tokens: the restricted tokens, each of which can only read, or only write, the streams of a
 * pattern.
 *
 * They lie in one file, sealed for the identity, which has only their hashes:
 *
 *   u8 1, and for each: blob name, hash[32], u8 writes, svarint expiry in ns, blob pattern */
#ifndef TC_CLIENT_GATEWAY_TOKENS_H
#define TC_CLIENT_GATEWAY_TOKENS_H

#include <pthread.h>
#include <sys/stat.h>

#include "base/arena.h"
#include "base/vec.h"
#include "client/gateway/core/credential.h"
#include "timecrypt.h"

enum {
    TC_MAX_TOKENS = 256,
    TC_RESTRICTED_TOKEN_BYTES = 49
};

typedef struct {
    const char *name, *pattern;
    tc_credential credential;
    bool writes;
    int64_t expiry_ns; /* TC_TIME_MAX for none */
} tc_restricted_token;

/* Zeroed, it is empty. */
typedef struct {
    tc_restricted_token *items;
    size_t count, capacity;
    tc_arena arena;
} tc_tokens;

/* Fills an empty list. A missing file has none. */
TC_MUST_CHECK tc_status tc_tokens_load(tc_client *client, const char *path, tc_tokens *tokens);
TC_MUST_CHECK tc_status tc_tokens_save(tc_client *client, const char *path,
                                       const tc_tokens *tokens);
void tc_tokens_free(tc_tokens *tokens);

/* Draws a secret for a token, whose texts the list then borrows. Wipe the secret after use. */
TC_MUST_CHECK tc_status tc_tokens_add(tc_tokens *tokens, tc_restricted_token token,
                                      char secret[TC_RESTRICTED_TOKEN_BYTES]);

/* TC_ERR_NOT_FOUND if none has the name. */
TC_MUST_CHECK tc_status tc_tokens_remove(tc_tokens *tokens, const char *name);

/* The file, as a running gateway follows it. Set the first three members. */
typedef struct {
    tc_client *client;
    const char *path;
    pthread_mutex_t lock;
    struct stat seen;
    tc_tokens tokens;
} tc_token_file;

/* Locks it, and gives its tokens of this moment; none if it cannot be read, which is logged. */
const tc_tokens *tc_token_file_lock(tc_token_file *file);
void tc_token_file_unlock(tc_token_file *file);

#endif
