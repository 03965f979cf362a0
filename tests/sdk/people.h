/* people: what tests of keys that change share: an owner, a reader and a third person, and short
 * ways to write, grant, count and rotate. */
#ifndef TC_TESTS_SDK_PEOPLE_H
#define TC_TESTS_SDK_PEOPLE_H

#include "tests/support/service.h"

extern service server;
extern person owner, doctor, other;

void people_start(void);
void people_stop(void);

static inline const char *id_of(const person *who)
{
    return tc_identity_id(who->identity);
}

/* Makes the stream if need be. A day has 24 points in the column "v". */
TC_MUST_CHECK tc_status write_day(const person *who, const char *name, int64_t day);

/* Takes the grant. */
TC_MUST_CHECK tc_status give(const person *who, const char *name, const char *reader,
                             tc_grant *grant);
void give_all(const person *who, const char *name, const char *reader, tc_grant_kind kind);

/* OWNER/NAME, until the next call. */
const char *shared_name(const person *whose, const char *name);

/* Through a new handle; -1 if there is no such stream for that person. */
double count_of(const person *who, const char *name);

/* The readers that a person sees a stream to have. */
size_t grant_count(const person *who, const char *name);

void pin(person *who);
const char *recovery_key_of(const person *who);

/* Uses the recovery key of `whose`, and waits for no server. Gives how much was unseen. */
TC_MUST_CHECK tc_status try_rotate(person *who, const person *whose, bool keeps_unseen,
                                   size_t *unseen);
size_t rotate(person *who);

/* As a new process in its home, which has no key log that is still fresh. */
void restart(person *who);

/* That many of the ciphertexts that the eavesdropper has, from this one on, open. */
size_t count_open(size_t first);

#endif
