/* replica_message: what the copies of a shard say to each other, and what each keeps on disk.
 *
 * Messages may be lost, delayed, repeated and reordered. One that changes a copy names the revision
 * that it applies to, so it takes effect once at most. */
#ifndef TC_SERVER_REPLICATION_REPLICA_MESSAGE_H
#define TC_SERVER_REPLICATION_REPLICA_MESSAGE_H

#include "server/replication/shard_config.h"

#include <stdatomic.h>

enum {
    TC_REPLICA_MESSAGE_ENTRIES = 64,
    TC_TRANSFER_CURSOR_BYTES = 72
};

/* Immutable bytes with counted references. */
typedef struct {
    atomic_size_t references;
    size_t len;
    uint8_t data[];
} tc_blob;

TC_MUST_CHECK tc_status tc_blob_new(tc_bytes bytes, tc_blob **blob);

/* Both accept NULL. */
tc_blob *tc_blob_retain(tc_blob *blob);
void tc_blob_release(tc_blob *blob);

static inline tc_bytes tc_blob_view(const tc_blob *blob)
{
    return blob != NULL ? tc_bytes_at(blob->data, blob->len) : (tc_bytes){0};
}

/* One primary numbers the batches of a term, so equal positions mean equal histories. */
typedef struct {
    uint64_t term, seq;
} tc_position;

/* A batch of puts and deletes, which replication does not look into. */
typedef struct {
    tc_position at;
    size_t bytes;
    tc_blob *batch; /* NULL if it is only in the log on disk */
} tc_entry;

/* How far a copy has come through the shard's keys. Empty at the start. */
typedef struct {
    size_t len;
    uint8_t bytes[TC_TRANSFER_CURSOR_BYTES];
} tc_transfer_cursor;

/* Stored in the same atomic write as the data. Zeroed, it describes an empty shard. */
typedef struct {
    uint64_t revision;      /* rises with each write */
    uint64_t term;          /* older ones are refused */
    uint64_t config_number; /* no older config makes this copy drop its data */
    tc_position last;       /* of the newest batch applied */
    tc_position base;       /* the log holds the batches after this */
    bool incomplete;        /* the keys from `resume` on have yet to be copied */
    tc_transfer_cursor resume;
} tc_replica_meta;

/* A member that is not available is relieved of its duties if others can take them. */
typedef enum {
    TC_AVAILABLE,
    TC_DISK_FULL,
    TC_LEAVING
} tc_availability;

typedef enum {
    TC_REPLICA_MESSAGE_PROBE,   /* promise the term, and reply */
    TC_REPLICA_MESSAGE_APPEND,  /* also apply these batches */
    TC_REPLICA_MESSAGE_RESTART, /* also drop everything, and be an incomplete copy at `start` */
    TC_REPLICA_MESSAGE_CHUNK,   /* also store the keys from `resume` on */
    TC_REPLICA_MESSAGE_REPLY,
} tc_replica_message_kind;

typedef struct {
    tc_replica_message_kind kind;
    tc_node_id from, to;
    uint64_t term, round; /* the primary's; a reply repeats the latest that it has seen */

    /* From the primary. */
    uint64_t config_number, revision, base_seq;
    bool in_touch; /* the primary is working, and hears this member */
    tc_position start;
    size_t entry_count;
    tc_entry entries[TC_REPLICA_MESSAGE_ENTRIES];
    tc_blob *chunk;
    tc_transfer_cursor
        transfer_cursor; /* where the chunk starts until it is read, and then where it ends */
    bool ends_copy;

    /* In a reply. */
    tc_replica_meta copy; /* as it is on disk */
    tc_availability availability;
    bool writing;
    bool uninformed; /* it has yet to see the primary's config, so it may be cut off from etcd */
} tc_replica_message;

/* Take and give up a reference to each of a message's blobs. */
void tc_replica_message_retain(const tc_replica_message *message);
void tc_replica_message_release(const tc_replica_message *message);

#endif
