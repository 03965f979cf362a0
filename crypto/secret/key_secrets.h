/* key_secrets: the seeds of a key log (crypto/public/key_log.h), and the signing of its entries.
 *
 *   sealed secrets  blob of each key's seed, and then a group's name, salted and sealed under
 *                   mac(newest seed, "timecrypt v1 earlier seeds"), bound to the id
 *
 * So whoever has the newest seed has them all. A group's id is a key that signs its pin and is then
 * thrown away: its seed is zeros here, and no member can pin another administrator. */
#ifndef TC_CRYPTO_SECRET_KEY_SECRETS_H
#define TC_CRYPTO_SECRET_KEY_SECRETS_H

#include "crypto/secret/keys.h"

/* Zeroed, it is empty. */
typedef struct {
    tc_buf seeds, name;
} tc_key_secrets;

void tc_key_secrets_free(tc_key_secrets *secrets);

/* Adds a seed: this one, or for NULL a random one. */
TC_MUST_CHECK tc_status tc_key_secrets_add(tc_key_secrets *secrets, const tc_secret *seed);

static inline const tc_secret *tc_key_secrets_seed(const tc_key_secrets *secrets, uint32_t number)
{
    TC_ASSERT(number < secrets->seeds.len / sizeof(tc_secret));
    return (const tc_secret *)secrets->seeds.data + number;
}

/* These fill empty secrets: from the newest seed, or from one of the log's boxes and the key that
 * it is for. TC_ERR_VERIFY if they do not open. */
TC_MUST_CHECK tc_status tc_key_secrets_unseal(const tc_key_log *log, const tc_secret *newest,
                                              tc_key_secrets *secrets);
TC_MUST_CHECK tc_status tc_key_secrets_unbox(const tc_key_log *log, const tc_seed_box *box,
                                             const tc_keys *holder, tc_key_secrets *secrets);

/* A person's keys, with all their seeds. */
void tc_key_secrets_to_keys(const tc_key_secrets *secrets, tc_keys *keys);

/* An id, with the key that stands for it now. */
typedef struct {
    tc_public_key id;
    uint32_t key_number;
    tc_public_key key;
} tc_current_key;

/* What an administrator decides. */
typedef struct {
    const tc_key_log *last;        /* whose pin and keys it keeps; see tc_key_secrets_pin */
    const tc_key_secrets *secrets; /* those of `last`, and at most one seed more */
    uint32_t oldest;
    const tc_current_key *members;
    size_t member_count;
    const tc_key_log *administrator; /* a group's administrator's own log; NULL for a person */
} tc_key_entry;

/* Makes the `last` of a first entry, which borrows the pin. */
TC_MUST_CHECK tc_status tc_key_secrets_pin(const tc_keys *id, bool is_group,
                                           const tc_public_key *administrator, tc_buf *pin,
                                           tc_key_log *last);

/* Fills an empty buffer with the next log. */
TC_MUST_CHECK tc_status tc_key_secrets_sign(const tc_key_entry *entry, const tc_keys *administrator,
                                            tc_buf *log);

#endif
