/* key_log: which key stands for a public id now. An id is its own key number 0 for ever, unless it
 * pins an administrator, who alone can then name further keys. A person's administrator is a
 * recovery key, and a group's is a person.
 *
 *   log     pin, entry
 *   pin     u8 0x4b, u8 1, u8 is a group, id, administrator, the id's signature
 *   entry   varint sequence, varint oldest, blob of the keys from number 1 on,
 *           blob of the administrator's own log, blob of members, box for the administrator,
 *           blob of sealed secrets, the administrator's signature over the whole log
 *   member  id, u8 the number of its key, box
 *
 * Each box holds the newest key's seed, and the sealed secrets hold the earlier ones
 * (crypto/secret/key_secrets.h). An entry lists every key so far, so it replaces the one before. A
 * server keeps a log as the definition of a stream that has nothing else.
 *
 * A pin is for ever, so it is the entry that has a format. In format 1 the sequence is never 0.
 * Later ones start with u8 0, u8 format and the blob of the administrator's own log, and end in the
 * same signature. So only an administrator can make a client ask for a newer release. */
#ifndef TC_CRYPTO_PUBLIC_KEY_LOG_H
#define TC_CRYPTO_PUBLIC_KEY_LOG_H

#include "crypto/public/signature.h"

enum {
    TC_KEY_LOG_MARK = 0x4b,
    TC_KEY_LOG_FORMAT = 1,  /* of its entry */
    TC_MAX_ROTATIONS = 255, /* of a person */
    /* And one more for each rotation of its administrator, so that a thief cannot use them up. */
    TC_MAX_GROUP_KEYS = 4096,
    TC_MAX_GROUP_MEMBERS = 4096,
    TC_MAX_KEY_LOG_BYTES = 1 << 20,
    TC_MAX_PERSON_LOG_BYTES = 1024 + 2 * (TC_MAX_ROTATIONS + 1) * sizeof(tc_secret),
    /* How long a server, or a writer, goes by a log before it reads it again. */
    TC_KEY_LOG_FRESH_MS = 2000
};

typedef struct {
    uint8_t bytes[sizeof(tc_secret) + 48];
} tc_seed_box;

typedef struct {
    tc_public_key id;
    uint8_t key_number;
    tc_seed_box box;
} tc_group_member;

/* It borrows its bytes. One with nothing but an id stands for an id that has no log. */
typedef struct {
    tc_public_key id, administrator;
    bool is_group;
    uint64_t sequence;
    uint32_t key_number; /* of the newest key */
    uint32_t oldest;     /* no stream of the id's is still under an earlier key */
    const tc_public_key *later_keys;
    tc_bytes administrator_log; /* of a group whose administrator has rotated */
    uint32_t administrator_key_number;
    const tc_group_member *members;
    size_t member_count;
    tc_seed_box administrator_box;
    tc_bytes bytes, pin, sealed;
} tc_key_log;

static inline const tc_public_key *tc_key_log_key(const tc_key_log *log, uint32_t number)
{
    return number > 0 ? &log->later_keys[number - 1] : &log->id;
}

static inline const tc_public_key *tc_key_log_newest(const tc_key_log *log)
{
    return tc_key_log_key(log, log->key_number);
}

/* Where a server keeps an id's log. Such an id ends in a mark that tells it from a stream's. */
tc_stream_id tc_key_log_place(const tc_public_key *id);
bool tc_key_log_is_place(const tc_stream_id *stream);

/* These write all but the signature. */
void tc_key_log_write_pin(const tc_key_log *log, tc_buf *out);
void tc_key_log_write(const tc_key_log *log, tc_buf *out);

/* The first checks the form, and the second the signatures too: TC_ERR_INVALID, or TC_ERR_FORMAT
 * for a later format. The log then has only what its pin says. */
TC_MUST_CHECK tc_status tc_key_log_read(tc_bytes bytes, tc_key_log *log);
TC_MUST_CHECK tc_status tc_key_log_verify(tc_bytes bytes, tc_key_log *log);

/* The same for the log that a person puts into what they sign: empty bytes until they rotate. */
TC_MUST_CHECK tc_status tc_key_log_read_embedded(tc_bytes bytes, const tc_public_key *id,
                                                 tc_key_log *log);
bool tc_key_log_is_signed(const tc_key_log *log);

/* Whether two logs have one administrator, and the same keys as far as both go. */
bool tc_key_log_agrees(const tc_key_log *a, const tc_key_log *b);

/* Whether a log may take the place of another. */
bool tc_key_log_follows(const tc_key_log *later, const tc_key_log *earlier);

/* NULL if there is none. */
const tc_group_member *tc_key_log_member(const tc_key_log *log, const tc_public_key *id);

#endif
