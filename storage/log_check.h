/* log_check: finds writes that are missing from the middle of RocksDB's logs.
 *
 * RocksDB checks each record, but passes over zeros, which it takes for space that was reserved.
 * So this follows the records' headers and compares sequence numbers across any break. A log is
 * blocks of 32 KiB. A record is u32 CRC, u16 length, u8 type and a fragment of a batch, and a batch
 * starts with its u64 sequence number and its u32 count of changes. */
#ifndef TC_STORAGE_LOG_CHECK_H
#define TC_STORAGE_LOG_CHECK_H

#include "storage/directory.h"

/* Damage if a change up to `acknowledged` is missing, and a later one is there. */
TC_MUST_CHECK tc_status tc_log_check(const char *directory, const tc_file_numbers *logs,
                                     uint64_t acknowledged);

#endif
