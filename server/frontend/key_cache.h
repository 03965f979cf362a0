/* key_cache: what a frontend has lately read of key logs (crypto/public/key_log.h): which key
 * stands for a caller, and who is in a group. Any thread may use it. */
#ifndef TC_SERVER_FRONTEND_KEY_CACHE_H
#define TC_SERVER_FRONTEND_KEY_CACHE_H

#include <pthread.h>

#include "crypto/public/key_log.h"
#include "server/backend.h"

enum {
    TC_KEY_CACHE_SLOTS = 4096
};

/* What one id's log says, and of one caller. */
typedef struct {
    tc_public_key id, caller;
    int64_t read_ms; /* before the read began; 0 for an empty slot */
    bool has_log, is_group, has_caller;
    uint32_t key_number;
    tc_public_key key, administrator;
} tc_key_standing;

/* Initialise `backend` and `lock`, and leave the rest zero. */
typedef struct {
    tc_backend *backend;
    pthread_mutex_t lock;
    int64_t changed_ms; /* when this frontend last passed a log on */
    tc_key_standing slots[TC_KEY_CACHE_SLOTS];
} tc_key_cache;

/* As the log stood at most TC_KEY_LOG_FRESH_MS ago, or with `afresh` now.
 *
 * Where it cannot be read, an id that had none when it last could be counts as having none. So does
 * any whose log would lie in damaged data: otherwise one bad block could lock everyone out. */
TC_MUST_CHECK tc_status tc_key_cache_find(tc_key_cache *cache, const tc_public_key *id,
                                          const tc_public_key *caller, bool afresh,
                                          tc_key_standing *standing);

/* After a commit of a log, so that it takes effect here at once. */
void tc_key_cache_note_change(tc_key_cache *cache);

#endif
