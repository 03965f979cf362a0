/* salt: the one source of salts to encrypt with, and the reason that no pad is used twice.
 *
 * A pad is derived from a key, a window and a salt. Invariants:
 *
 *   1. Every salt is drawn here, at random, and lives in one process's memory.
 *   2. A salt is handed out for rising windows only, whatever becomes of what was encrypted.
 *   3. No salt to encrypt with is ever loaded. So a crash, a restored backup, a copied key or a
 *      lying server cannot bring one back. */
#ifndef TC_CRYPTO_SECRET_SALT_H
#define TC_CRYPTO_SECRET_SALT_H

#include "crypto/secret/aes.h"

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
