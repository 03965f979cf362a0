/* salt: the one source of salts to encrypt with, and the reason that no pad is used twice.
 *
 * A salt is drawn here, lives in one process's memory, and is handed out for rising windows only,
 * whatever becomes of what was encrypted. None is ever loaded, so crashes, restored backups,
 * copied keys and lying servers cannot bring one back. */
#ifndef TC_CRYPTO_SALT_H
#define TC_CRYPTO_SALT_H

#include "crypto/aes.h"

/* A zeroed one has no salt yet. Never copy one. */
typedef struct {
    tc_block value;
    int64_t next_window;
    uint64_t process; /* in which it was drawn; zero for none */
} tc_salt;

/* Whether the present salt may encrypt this window. */
bool tc_salt_allows(const tc_salt *salt, int64_t window);

/* The salt for one encryption of a window: the present one if it allows that, else a new one. */
tc_block tc_salt_take(tc_salt *salt, int64_t window);

/* Never zero, and different after a fork: for state that two processes must not both use. */
uint64_t tc_this_process(void);

#endif
