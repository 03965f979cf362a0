#include "storage/log_check.h"

#include <errno.h>
#include <stdio.h>

#include "base/file.h"
#include "storage/damage.h"

enum {
    BLOCK_BYTES = 32 << 10,
    HEADER_BYTES = 7,
    BATCH_START_BYTES = 12
};

/* The types of record that start a batch. */
enum {
    WHOLE = 1,
    FIRST = 2
};

typedef struct {
    uint64_t acknowledged;
    uint64_t expected; /* the next batch's sequence number; 0 before the first */
    bool is_broken, has_gap;
    uint8_t start[BATCH_START_BYTES];
    size_t start_lacks;
} log_walk;

static void take_record(log_walk *walk, uint8_t type, tc_bytes fragment)
{
    walk->start_lacks = type == WHOLE || type == FIRST ? sizeof walk->start : walk->start_lacks;
    size_t len = TC_MIN(walk->start_lacks, fragment.len);
    if (len == 0) {
        return;
    }
    memcpy(walk->start + sizeof walk->start - walk->start_lacks, fragment.data, len);
    walk->start_lacks -= len;
    if (walk->start_lacks == 0) {
        uint64_t sequence = tc_load_u64(walk->start), count = tc_load_u64(walk->start + 4) >> 32;
        walk->has_gap |=
            walk->is_broken && sequence > walk->expected && walk->expected <= walk->acknowledged;
        walk->is_broken = false;
        walk->expected = sequence + count;
    }
}

static void take_block(log_walk *walk, const uint8_t *block, size_t block_bytes)
{
    for (size_t at = 0, len; block_bytes - at >= HEADER_BYTES; at += HEADER_BYTES + len) {
        uint8_t type = block[at + 6];
        len = block[at + 4] | (size_t)block[at + 5] << 8;
        if (type == 0 || len > block_bytes - at - HEADER_BYTES) {
            walk->is_broken = true;
            walk->start_lacks = 0;
            return;
        }
        take_record(walk, type, tc_bytes_at(block + at + HEADER_BYTES, len));
    }
}

static tc_status take_log(log_walk *walk, const char *path)
{
    uint8_t block[BLOCK_BYTES];
    FILE *file = fopen(path, "rbe");
    if (file == NULL) {
        return tc_file_error("open", path);
    }
    for (size_t len = sizeof block; len == sizeof block;) {
        len = fread(block, 1, sizeof block, file);
        take_block(walk, block, len);
    }
    tc_status status = ferror(file) ? TC_FAIL_DAMAGED("cannot read %s: %m", path) : TC_OK;
    fclose(file);
    return status;
}

tc_status tc_log_check(const char *directory, const tc_file_numbers *logs, uint64_t acknowledged)
{
    log_walk walk = {.acknowledged = acknowledged};
    TC_EACH (number, logs) {
        tc_path path = tc_path_in(directory, TC_LOG_NAME, *number);
        TC_TRY(take_log(&walk, path.text));
        if (walk.has_gap) {
            return TC_FAIL_DAMAGED(
                "acknowledged writes are lost: the log is damaged, in or before " TC_LOG_NAME,
                *number);
        }
    }
    return TC_OK;
}
