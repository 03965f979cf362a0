#include "client/sdk/home/memory.h"

#include "base/file.h"
#include "base/format.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    ENTRY_BYTES = 112,
    SPARE_ENTRIES = 1024,
    READ_ENTRIES = 256
};

static const char header[ENTRY_BYTES] = "timecrypt seen 1\n";

typedef struct {
    tc_anchor anchor;
    bool own;
} entry;

struct tc_memory {
    pthread_mutex_t lock;
    char *home;
    tc_buf path, scratch;
    int fd;
    off_t read_bytes;
    bool dirty;
    tc_map streams;
    TC_VEC(entry) entries;
};

static const char *path_of(const tc_memory *memory)
{
    return (const char *)memory->path.data;
}

static void encode(tc_bytes stream, const entry *known, tc_buf *out)
{
    tc_buf_put(out, stream);
    tc_buf_u64(out, known->anchor.version);
    tc_buf_put(out, TC_BYTES_OF(known->anchor.manifest));
    tc_buf_u64(out, known->anchor.definition_number);
    tc_buf_put(out, TC_BYTES_OF(known->anchor.definition));
    tc_buf_u64(out, known->own);
    if (!out->failed) {
        tc_buf_u64(out, tc_map_hash(tc_bytes_at(out->data + out->len - (ENTRY_BYTES - 8),
                                                ENTRY_BYTES - 8)));
    }
}

static tc_status apply(tc_memory *memory, const uint8_t *bytes)
{
    tc_cursor in = tc_cursor_over(tc_bytes_at(bytes, ENTRY_BYTES));
    tc_bytes stream = tc_cursor_take(&in, sizeof(tc_stream_id));
    entry known = {.anchor.version = tc_cursor_u64(&in)};
    TC_CURSOR_INTO(&in, known.anchor.manifest);
    known.anchor.definition_number = tc_cursor_u64(&in);
    TC_CURSOR_INTO(&in, known.anchor.definition);
    known.own = tc_cursor_u64(&in) != 0;
    if (tc_cursor_u64(&in) != tc_map_hash(tc_bytes_at(bytes, ENTRY_BYTES - 8))) {
        return TC_OK; /* torn by a power cut */
    }
    size_t number;
    TC_TRY(TC_RESERVE(&memory->entries, 1));
    TC_TRY(tc_map_add(&memory->streams, stream, &number));
    memory->entries.count = memory->streams.keys.count;
    memory->entries.items[number] = known;
    return TC_OK;
}

static tc_status open_file(tc_memory *memory)
{
    if (memory->fd >= 0) {
        close(memory->fd);
    }
    memory->fd = open(path_of(memory), O_RDWR | O_CLOEXEC);
    if (memory->fd < 0 && errno == ENOENT) {
        tc_status status = tc_file_write(path_of(memory), TC_BYTES_OF(header), false);
        TC_TRY(status == TC_ERR_EXISTS ? TC_OK : status);
        memory->fd = open(path_of(memory), O_RDWR | O_CLOEXEC);
    }
    if (memory->fd < 0) {
        return tc_file_error("open", path_of(memory));
    }
    char found[ENTRY_BYTES] = "";
    bool whole = pread(memory->fd, found, sizeof found, 0) == ENTRY_BYTES;
    tc_cursor in = tc_cursor_over(TC_BYTES_OF(found));
    tc_status status = tc_format_read_line(&in, path_of(memory), header);
    if (!whole || memcmp(found, header, sizeof found) != 0) {
        close(memory->fd);
        memory->fd = -1;
        return status != TC_OK ? status : tc_file_damaged(path_of(memory));
    }
    memory->read_bytes = ENTRY_BYTES;
    return TC_OK;
}

/* Reads to the end of the current file. With `exclusive`, it also returns holding its lock. */
static tc_status catch_up(tc_memory *memory, bool exclusive)
{
    struct stat file;
    for (;;) {
        if (memory->fd >= 0) {
            if ((exclusive && TEMP_FAILURE_RETRY(flock(memory->fd, LOCK_EX)) != 0) ||
                fstat(memory->fd, &file) != 0) {
                return tc_file_error("lock", path_of(memory));
            }
            if (file.st_nlink > 0) {
                break;
            }
        }
        TC_TRY(open_file(memory));
    }
    while (memory->read_bytes + ENTRY_BYTES <= file.st_size) {
        uint8_t bytes[READ_ENTRIES * ENTRY_BYTES];
        ssize_t got = pread(memory->fd, bytes, sizeof bytes, memory->read_bytes);
        if (got < ENTRY_BYTES) {
            return tc_file_error("read", path_of(memory));
        }
        for (ssize_t at = 0; at + ENTRY_BYTES <= got; at += ENTRY_BYTES) {
            TC_TRY(apply(memory, bytes + at));
            memory->read_bytes += ENTRY_BYTES;
        }
    }
    return TC_OK;
}

tc_status tc_memory_open(const char *home, tc_memory **memory)
{
    TC_TRY(TC_NEW(*memory, 1));
    pthread_mutex_init(&(*memory)->lock, NULL);
    (*memory)->fd = -1;
    tc_buf_printf(&(*memory)->path, "%s/seen", home);
    tc_buf_text(&(*memory)->path);
    tc_status status = tc_buf_status(&(*memory)->path);
    TC_THEN(status, tc_text_copy(tc_bytes_text(home), &(*memory)->home));
    TC_THEN(status, catch_up(*memory, false));
    if (status != TC_OK) {
        tc_memory_close(*memory);
        *memory = NULL;
    }
    return status;
}

void tc_memory_close(tc_memory *memory)
{
    if (memory == NULL) {
        return;
    }
    if (memory->fd >= 0) {
        if (memory->dirty) {
            fdatasync(memory->fd);
        }
        close(memory->fd);
    }
    pthread_mutex_destroy(&memory->lock);
    free(memory->home);
    tc_buf_free(&memory->path);
    tc_buf_free(&memory->scratch);
    tc_map_free(&memory->streams);
    TC_VEC_FREE(&memory->entries);
    free(memory);
}

const char *tc_memory_home(const tc_memory *memory)
{
    return memory->home;
}

tc_status tc_memory_refresh(tc_memory *memory)
{
    pthread_mutex_lock(&memory->lock);
    tc_status status = catch_up(memory, false);
    pthread_mutex_unlock(&memory->lock);
    return status;
}

static tc_anchor find(const tc_memory *memory, const tc_stream_id *stream)
{
    size_t number = tc_map_find(&memory->streams, TC_BYTES_OF(*stream));
    return number != TC_MAP_MISSING ? memory->entries.items[number].anchor : (tc_anchor){0};
}

tc_anchor tc_memory_recall(tc_memory *memory, const tc_stream_id *stream)
{
    pthread_mutex_lock(&memory->lock);
    tc_anchor anchor = find(memory, stream);
    pthread_mutex_unlock(&memory->lock);
    return anchor;
}

tc_status tc_memory_own_streams(tc_memory *memory, tc_stream_ids *streams)
{
    pthread_mutex_lock(&memory->lock);
    tc_status status = TC_RESERVE(streams, memory->entries.count);
    for (size_t i = 0; i < memory->entries.count && status == TC_OK; i++) {
        if (memory->entries.items[i].own && memory->entries.items[i].anchor.version > 0) {
            memcpy(&streams->items[streams->count++], memory->streams.keys.items[i].data,
                   sizeof(tc_stream_id));
        }
    }
    pthread_mutex_unlock(&memory->lock);
    return status;
}

static tc_status compact(tc_memory *memory)
{
    tc_buf contents = {0};
    tc_buf_put(&contents, TC_BYTES_OF(header));
    for (size_t i = 0; i < memory->entries.count; i++) {
        encode(memory->streams.keys.items[i], &memory->entries.items[i], &contents);
    }
    tc_status status = tc_buf_status(&contents);
    TC_THEN(status, tc_file_write(path_of(memory), tc_buf_view(&contents), true));
    tc_buf_free(&contents);
    return status;
}

static tc_status append(tc_memory *memory, const tc_stream_id *stream, const entry *offered)
{
    tc_buf *bytes = &memory->scratch;
    bytes->len = 0;
    encode(TC_BYTES_OF(*stream), offered, bytes);
    TC_TRY(tc_buf_status(bytes));
    /* This overwrites any entry that a full disk or a crash cut short. */
    if (pwrite(memory->fd, bytes->data, bytes->len, memory->read_bytes) != ENTRY_BYTES) {
        return tc_file_error("write", path_of(memory));
    }
    memory->dirty = true;
    memory->read_bytes += ENTRY_BYTES;
    TC_TRY(apply(memory, bytes->data));
    bool mostly_stale =
        (size_t)memory->read_bytes / ENTRY_BYTES > 3 * memory->entries.count + SPARE_ENTRIES;
    return mostly_stale ? compact(memory) : TC_OK;
}

static tc_status append_if_newer(tc_memory *memory, const tc_stream_id *stream,
                                 const entry *offered)
{
    tc_anchor known = find(memory, stream);
    if (offered->anchor.version == known.version &&
        !TC_SAME(offered->anchor.manifest, known.manifest)) {
        return TC_FAIL(TC_ERR_VERIFY, "the server has shown two different histories");
    }
    if (offered->anchor.version != 0 && offered->anchor.version <= known.version) {
        return TC_OK;
    }
    return append(memory, stream, offered);
}

static void unlock(tc_memory *memory)
{
    if (memory->fd >= 0) {
        flock(memory->fd, LOCK_UN);
    }
    pthread_mutex_unlock(&memory->lock);
}

tc_status tc_memory_store(tc_memory *memory, const tc_stream_id *stream, bool own,
                          const tc_anchor *anchor, tc_anchor *known)
{
    pthread_mutex_lock(&memory->lock);
    tc_status status = catch_up(memory, true);
    *known = find(memory, stream);
    TC_THEN(status, append_if_newer(memory, stream, &(entry){*anchor, own}));
    unlock(memory);
    return status;
}

tc_status tc_memory_replace(tc_memory *memory, const tc_stream_id *stream, bool own,
                            const tc_anchor *anchor)
{
    pthread_mutex_lock(&memory->lock);
    tc_status status = catch_up(memory, true);
    TC_THEN(status, append(memory, stream, &(entry){*anchor, own}));
    unlock(memory);
    return status == TC_OK ? tc_memory_sync(memory) : status;
}

tc_status tc_memory_sync(tc_memory *memory)
{
    pthread_mutex_lock(&memory->lock);
    tc_status status = fdatasync(memory->fd) == 0 ? TC_OK : tc_file_error("sync", path_of(memory));
    pthread_mutex_unlock(&memory->lock);
    return status;
}
