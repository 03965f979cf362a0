/* role_play: one random sequence of honest work, an insider's moves, forks and restores, with a
 * note of what the insider achieved. */
#ifndef TC_TESTS_SDK_ROLE_PLAY_H
#define TC_TESTS_SDK_ROLE_PLAY_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    ROLE_WRITER,
    ROLE_REVOKED_WRITER,
    ROLE_RELAY,
    ROLE_READER,
    ROLE_COHORT_MEMBER,
    ROLE_TOKEN_HOLDER,
    ROLE_TIMED_WRITER,
    ROLE_REMOVED_MEMBER,
    ROLE_THIEF
} role;

/* The first day is the reader's range, and all that was written before the revocation,
 * removal or rotation. A timed writer is granted the rest. */
typedef enum {
    REACH_NOTHING,
    REACH_GRANTED,
    REACH_ANYTHING
} reach;

typedef struct {
    reach decrypts;
    reach spoils; /* honest queries fail; only noted with an honest server */
    reach fools_owner, fools_reader;
} achievements;

/* Adds to what was achieved. Fails the test if the owner loses control of the stream, if another
 * stream suffers, or if a recovery adopts a revoked writer's commit without a warning. */
void play_role(role played, unsigned format, bool with_server, uint64_t seed, achievements *made);

#endif
