/* keyring: the keys that one identity holds for one stream.
 *
 * An owner derives every generation's secret, and a writer is given them. A reader is given:
 *
 *   u8 0, each generation's label key, then for each span of each series in each generation:
 *     varint series, varint generation, MAC key, svarint the span's end,
 *     u8 1 and the boundary key there, or u8 0 where that is an epoch border,
 *     varint count, and for each tree node u64 first leaf, u8 height, key
 *
 * For a writer it is u8 1 and each generation's secret. For a relay it is u8 2, the link
 * key of the frames' generation, and the stream config, since it has no label key to open that
 * with.
 *
 * A timed writer (timed_writer.h) is given u8 3 and then what a reader is, and each span again in
 * the writers' tree: with TC_WRITERS_TREE added to the series, and zeros for a MAC key that it may
 * not have. */
#ifndef TC_CLIENT_CORE_STREAM_KEYRING_H
#define TC_CLIENT_CORE_STREAM_KEYRING_H

#include "base/cursor.h"
#include "crypto/secret/keys.h"
#include "crypto/secret/treekd.h"

enum {
    TC_WRITERS_TREE = 0x100
};

/* These numbers are stored. */
typedef enum {
    TC_FOR_READER = 0,
    TC_FOR_WRITER = 1,
    TC_FOR_RELAY = 2,
    TC_FOR_TIMED_WRITER = 3
} tc_key_holder;

typedef struct {
    tc_secret secret; /* zero for a reader */
    tc_block label_key;
} tc_generation_keys;

/* What a reader holds of one span. */
typedef struct {
    uint32_t series, generation;
    tc_block mac_key, boundary_key;
    int64_t end;
    bool has_boundary;
    size_t first_node, node_count;
} tc_granted_keys;

typedef struct {
    bool has_secrets, is_relay, is_timed;
    tc_secret link_key; /* a relay's */
    tc_generation_keys *generations;
    size_t generation_count;
    /* A reader's, by series and then generation. */
    tc_granted_keys *granted;
    tc_tree_node *nodes;
    size_t granted_count, node_count;
} tc_keyring;

/* The keys of one series in one generation. It must not move, and is wiped after use. */
typedef struct {
    tc_tree tree;
    tc_tree_node root;
    tc_block mac_key;
    const tc_granted_keys *granted;
    size_t granted_count;
} tc_series_keys;

/* A series' keys in the generation last used, with the path to the window last used. */
typedef struct {
    bool ready;
    uint32_t generation;
    tc_series_keys keys;
    tc_series_keys writers_keys;
    bool has_writers_keys;
} tc_key_path;

/* Wipes it. Accepts NULL. */
void tc_key_path_free(tc_key_path *path);

/* Derives an owner's keys from the generations' 16-byte nonces, and the number of the owner's key
 * for each: a byte, or none for key 0. */
TC_MUST_CHECK tc_status tc_keyring_derive(const tc_keys *owner, const tc_stream_id *stream,
                                          tc_bytes nonces, tc_bytes key_numbers,
                                          tc_keyring *keyring);

/* One span that an owner gives. */
typedef struct {
    uint32_t series; /* plus TC_WRITERS_TREE for that tree */
    uint32_t generation;
    tc_range windows;
    bool with_boundary, with_mac_key;
} tc_key_span;

/* An owner writes a member's keys with the first, and then any spans with the second. */
void tc_keyring_write_start(const tc_keyring *keyring, tc_key_holder holder, tc_buf *out);
TC_MUST_CHECK tc_status tc_keyring_write_span(const tc_keyring *keyring, const tc_key_span *span,
                                              tc_buf *out);

/* A relay's keys; the stream config is to follow. */
void tc_keyring_write_relay(const tc_keyring *keyring, uint32_t generation, tc_buf *out);

/* Adds one member's keys to those that are to be read, so that spans add up. A relay, or a
 * holder of the secrets, needs no others. */
void tc_keyring_gather(tc_bytes given, size_t generation_count, tc_buf *all);

/* Appends a relay's stream config to `config`. */
TC_MUST_CHECK tc_status tc_keyring_read(tc_bytes given, size_t generation_count,
                                        tc_keyring *keyring, tc_buf *config);
void tc_keyring_free(tc_keyring *keyring);

/* TC_ERR_VERIFY if there is no such generation. */
TC_MUST_CHECK tc_status tc_keyring_generation(const tc_keyring *keyring, uint64_t generation,
                                              const tc_generation_keys **keys);

/* A writer has that of any generation that exists, and a relay that of the frames'. */
void tc_keyring_link_key(const tc_keyring *keyring, uint32_t generation, tc_secret *key);

/* The writers' tree, of a generation that exists. False if the holder has none of it. */
bool tc_keyring_writers_series(const tc_keyring *keyring, uint32_t generation, uint32_t series,
                               tc_series_keys *keys);

/* Both fail with TC_ERR_DENIED if the keys do not reach. */
TC_MUST_CHECK tc_status tc_keyring_series(const tc_keyring *keyring, uint32_t generation,
                                          uint32_t series, tc_series_keys *keys);
TC_MUST_CHECK tc_status tc_series_key(tc_series_keys *keys, int64_t window, tc_key_purpose purpose,
                                      tc_block *key);

#endif
