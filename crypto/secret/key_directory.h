/* key_directory: the newest key log that an identity has seen of each id, and the groups that it
 * reads through. It does no I/O, and any thread may use it. Functions that only look accept NULL,
 * which knows of no log. */
#ifndef TC_CRYPTO_SECRET_KEY_DIRECTORY_H
#define TC_CRYPTO_SECRET_KEY_DIRECTORY_H

#include "crypto/secret/key_secrets.h"

typedef struct tc_key_directory tc_key_directory;

TC_MUST_CHECK tc_status tc_key_directory_new(tc_key_directory **directory);
void tc_key_directory_free(tc_key_directory *directory);

/* Takes in a log, and sets `is_news` unless it was there. TC_ERR_VERIFY for one that is not sound,
 * is not that of `place`, or does not follow the one that is known; TC_ERR_FORMAT for a later
 * format. */
TC_MUST_CHECK tc_status tc_key_directory_offer(tc_key_directory *directory,
                                               const tc_stream_id *place, tc_bytes log,
                                               bool *is_news);
void tc_key_directory_forget(tc_key_directory *directory, const tc_public_key *id);

/* A copy of a log. Zeroed, it is none. */
typedef struct {
    tc_key_log log;
    tc_buf bytes;
} tc_held_log;

/* Replaces what is held; its bytes are empty if there is no log. */
TC_MUST_CHECK tc_status tc_key_directory_get(tc_key_directory *directory, const tc_stream_id *place,
                                             tc_held_log *held);

/* The same by id, which `held` then has in any case. */
TC_MUST_CHECK tc_status tc_key_directory_log_of(tc_key_directory *directory,
                                                const tc_public_key *id, tc_held_log *held);

typedef struct {
    tc_current_key current;
    bool is_group;
    tc_public_key administrator; /* zero without a log */
    uint32_t administrator_key_number, oldest;
    int64_t asked_ms; /* when a server was last asked, on the monotonic clock; else INT64_MIN */
} tc_key_facts;

tc_key_facts tc_key_directory_facts(tc_key_directory *directory, const tc_public_key *id);

/* Sets the time at which a server was asked. */
TC_MUST_CHECK tc_status tc_key_directory_note_asked(tc_key_directory *directory,
                                                    const tc_stream_id *place, int64_t asked_ms);

/* Whether what a person signed with the newest key of `embedded` fits what is known of them. */
bool tc_key_directory_agrees(tc_key_directory *directory, const tc_key_log *embedded);

/* The groups, as their ids one after another. */
TC_MUST_CHECK tc_status tc_key_directory_set_groups(tc_key_directory *directory, tc_bytes groups);
void tc_key_directory_put_groups(tc_key_directory *directory, tc_buf *groups);

/* A key of one of those groups. TC_ERR_NOT_FOUND if the identity has none such; if the group's log
 * may have moved on, the next tc_key_directory_is_behind then says so. */
TC_MUST_CHECK tc_status tc_key_directory_group_key(const tc_keys *identity,
                                                   const tc_public_key *group, uint32_t number,
                                                   tc_keys *key);
bool tc_key_directory_is_behind(tc_key_directory *directory);

#endif
