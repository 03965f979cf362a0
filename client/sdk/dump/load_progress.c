#include "client/sdk/dump/load_progress.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/hex.h"

#include <unistd.h>

enum {
    FORMAT = 1,
    MAX_BYTES = 1 << 30,
    SAVE_EVERY_MS = 1000
};

tc_status tc_load_progress_open(const tc_dump_file *file, tc_load_progress *progress)
{
    char id[2 * sizeof file->id + 1];
    tc_buf stored = {0};
    *progress = (tc_load_progress){.saved_ms = tc_clock_monotonic_ms()};
    tc_hex_format(TC_BYTES_OF(file->id), id);
    tc_buf_printf(&progress->path, "%s/loads", tc_anchor_store_home(file->client->anchors));
    TC_TRY(tc_buf_status(&progress->path));
    TC_TRY(tc_file_make_directory(tc_buf_text(&progress->path)));
    tc_buf_printf(&progress->path, "/%s", id);
    tc_status status = tc_file_read(tc_buf_text(&progress->path), MAX_BYTES, &stored);
    tc_cursor in = tc_cursor_over(tc_buf_view(&stored));
    tc_cursor_require(&in, tc_cursor_u8(&in) == FORMAT);
    while (status == TC_OK && in.rest.len >= sizeof(tc_load_entry)) {
        tc_load_entry entry = {.set_at = tc_cursor_u64(&in)};
        entry.reached = tc_cursor_u64(&in);
        TC_CURSOR_INTO(&in, entry.streams);
        status = TC_PUSH(&progress->entries, entry);
    }
    tc_buf_free(&stored);
    return status == TC_ERR_NOT_FOUND ? TC_OK : status;
}

void tc_load_progress_free(tc_load_progress *progress)
{
    tc_buf_free(&progress->path);
    TC_VEC_FREE(&progress->entries);
}

/* It covers the offsets too, so that a damaged entry counts for nothing. */
static tc_hash hash_of(uint64_t set_at, uint64_t reached, tc_stream *const *streams, size_t count)
{
    const uint64_t offsets[] = {htole64(set_at), htole64(reached)};
    tc_hash hash = TC_HASH("timecrypt v1 loaded streams", TC_BYTES_OF(offsets));
    for (size_t i = 0; i < count; i++) {
        uint32_t resident = 0;
        tc_state *state = streams[i] != NULL ? tc_stream_look(streams[i], &resident) : NULL;
        resident = htole32(resident);
        if (state != NULL) {
            hash = TC_HASH("timecrypt v1 loaded streams", TC_BYTES_OF(hash), TC_BYTES_OF(resident),
                           tc_bytes_at(state->definition->config.nonces.data, sizeof(tc_block)));
        }
        tc_state_release(state);
    }
    return hash;
}

static size_t place_of(const tc_load_progress *progress, uint64_t set_at)
{
    size_t low = 0, high = progress->entries.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (progress->entries.items[middle].set_at < set_at) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

uint64_t tc_load_progress_find(const tc_load_progress *progress, uint64_t set_at,
                               tc_stream *const *streams, size_t count)
{
    size_t place = place_of(progress, set_at);
    if (place == progress->entries.count) {
        return 0;
    }
    const tc_load_entry *entry = &progress->entries.items[place];
    tc_hash hash = hash_of(set_at, entry->reached, streams, count);
    return TC_SAME(hash, entry->streams) ? entry->reached : 0;
}

tc_status tc_load_progress_save(tc_load_progress *progress)
{
    tc_buf out = {0};
    tc_buf_u8(&out, FORMAT);
    TC_EACH (entry, &progress->entries) {
        tc_buf_u64(&out, entry->set_at);
        tc_buf_u64(&out, entry->reached);
        tc_buf_put(&out, TC_BYTES_OF(entry->streams));
    }
    tc_status status = tc_buf_status(&out);
    TC_THEN(status, tc_file_write(tc_buf_text(&progress->path), tc_buf_view(&out), true));
    tc_buf_free(&out);
    progress->saved_ms = tc_clock_monotonic_ms();
    return status;
}

tc_status tc_load_progress_note(tc_load_progress *progress, uint64_t set_at, uint64_t reached,
                                tc_stream *const *streams, size_t count, bool is_urgent)
{
    size_t place = place_of(progress, set_at);
    TC_TRY(place == progress->entries.count ? TC_PUSH(&progress->entries, (tc_load_entry){0})
                                            : TC_OK);
    progress->entries.items[place] =
        (tc_load_entry){set_at, reached, hash_of(set_at, reached, streams, count)};
    return is_urgent || tc_clock_monotonic_ms() - progress->saved_ms >= SAVE_EVERY_MS
               ? tc_load_progress_save(progress)
               : TC_OK;
}

void tc_load_progress_remove(tc_load_progress *progress)
{
    unlink(tc_buf_text(&progress->path));
}
