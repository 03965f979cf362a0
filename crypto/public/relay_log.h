/* relay_log: the body of a relay's manifest, in stream format 2.
 *
 * A relay does not describe the stream. It repeats the last manifest that a writer signed, and
 * lists the windows that relays have added since, so it has no way to say anything else:
 *
 *   body   u8 2, blob of the writer's manifest, svarint frontier, log
 *   log    the hash of the page before or 32 zero bytes, then 0 to 64 entries
 *   page   u8 'F', a log of 64 entries
 *   entry  svarint first window, varint windows, u8 columns, salt
 *
 * Entries are in order of arrival. The log only grows: by further entries, or by further windows in
 * its last. None of it is secret, so servers check that too. */
#ifndef TC_CRYPTO_PUBLIC_RELAY_LOG_H
#define TC_CRYPTO_PUBLIC_RELAY_LOG_H

#include "crypto/public/envelope.h"

enum {
    TC_PAGE_RELAY_LOG = 'F',
    TC_RELAY_PAGE_ENTRIES = 64,
    /* Any commit by a writer empties the log. */
    TC_MAX_RELAY_ENTRIES = 1 << 20
};

/* Consecutive windows that one start of a device sealed, in the newest key generation. */
typedef struct {
    tc_range windows;
    uint8_t columns;
    uint8_t salt[16];
} tc_relay_entry;

typedef TC_VEC(tc_relay_entry) tc_relay_log;

/* It borrows the manifest's bytes. */
typedef struct {
    tc_bytes written; /* the writer's manifest */
    int64_t frontier;
    tc_hash last_page; /* zero for none */
    tc_bytes entries;  /* those after that page */
} tc_relay_body;

/* Enough of a log to tell whether another continues it. Zeroed, it is that of an empty log. */
typedef struct {
    uint64_t count;
    int64_t end; /* of the last entry */
    tc_hash hash;
} tc_relay_position;

/* Gives a page's content, or fails. */
typedef tc_status tc_page_finder(void *context, const tc_hash *hash, tc_bytes *page);
/* Keeps a page, and gives its hash. */
typedef tc_status tc_page_keeper(void *context, tc_bytes page, tc_hash *hash);

/* Both fail with TC_ERR_VERIFY. The second fills an empty log with the entries after the page
 * `since`, which is zero for all of them. */
TC_MUST_CHECK tc_status tc_relay_body_read(tc_bytes bytes, tc_relay_body *body);
TC_MUST_CHECK tc_status tc_relay_log_read(const tc_relay_body *body, const tc_hash *since,
                                          tc_page_finder *find, void *context, tc_relay_log *log);

TC_MUST_CHECK tc_status tc_relay_body_write(tc_bytes written, int64_t frontier,
                                            const tc_relay_log *log, tc_page_keeper *keep,
                                            void *context, tc_buf *out);

/* Appends an entry, or lengthens the last if it goes on from there. */
TC_MUST_CHECK tc_status tc_relay_log_add(tc_relay_log *log, const tc_relay_entry *entry);

tc_relay_position tc_relay_log_position(const tc_relay_log *log);
bool tc_relay_log_continues(const tc_relay_log *log, const tc_relay_position *earlier);

#endif
