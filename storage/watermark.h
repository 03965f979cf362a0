/* watermark: how much the database's files must hold. RocksDB cannot tell a log or a manifest that
 * has lost its end from one whose last write was interrupted, and this can. The file WATERMARK is
 *
 *   u8 1, u64 the last sequence number that was acknowledged,
 *   u64 the manifest's number, u64 its length, u64 the CRC-32 of that much of it,
 *   u64 shards that could not be read, u64 shards that differed from their other copies, u64
 * checksum (base/checksum.h) of all that
 *
 * It is overwritten in place, after what it describes is on disk. So it needs no sync of its own:
 * whichever version a power cut leaves is a lower bound. */
#ifndef TC_STORAGE_WATERMARK_H
#define TC_STORAGE_WATERMARK_H

#include <pthread.h>

#include "storage/damage.h"

typedef struct {
    uint64_t sequence, manifest, manifest_bytes, manifest_crc;
    tc_shard_set damaged_shards, distrusted_shards;
} tc_watermark;

/* TC_ERR_NOT_FOUND if there is none, as release 0.1.0 leaves it, and TC_ERR_VERIFY if it is
 * damaged. It is then zeroed. */
TC_MUST_CHECK tc_status tc_watermark_read(const char *directory, tc_watermark *mark);

/* That the current manifest starts as it did. */
TC_MUST_CHECK tc_status tc_watermark_check_manifest(const char *directory,
                                                    const tc_watermark *mark);

/* That a database which has been recovered as far as `sequence` lacks nothing. */
TC_MUST_CHECK tc_status tc_watermark_check_sequence(const tc_watermark *mark, uint64_t sequence);

/* Keeps the file of an open database up to date, and the spare manifest too. Any thread may use it.
 */
typedef struct {
    const char *directory;
    pthread_mutex_t lock;
    int fd, manifest_fd, spare_fd;
    tc_watermark mark;
} tc_watermark_writer;

/* It borrows the directory. Close it also after a failure. */
TC_MUST_CHECK tc_status tc_watermark_open(const char *directory, uint64_t sequence,
                                          const tc_damage *damage, tc_watermark_writer *writer);
void tc_watermark_close(tc_watermark_writer *writer);

/* `sequence` must be durable. A failure only leaves the bound lower than it could be. */
void tc_watermark_raise(tc_watermark_writer *writer, uint64_t sequence, const tc_damage *damage);

tc_watermark tc_watermark_present(tc_watermark_writer *writer);

#endif
