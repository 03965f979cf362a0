#include "client/sdk/home/definition_store.h"

#include "base/checksum.h"
#include "base/file.h"
#include "base/format.h"
#include "base/hex.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    FIRST_NONCE_BYTES = sizeof(tc_block),
    MAX_DELETED_BYTES = 256 * FIRST_NONCE_BYTES,
    MAX_FILE_BYTES = TC_MAX_SIGNED_BYTES + MAX_DELETED_BYTES + 1024
};

static const char header[] = "timecrypt definition 1\n";

/* The directory's, if `stream` is NULL. */
static tc_status make_path(const char *home, const tc_stream_id *stream, tc_buf *path)
{
    tc_buf_printf(path, "%s/definitions/", home);
    tc_hex_put(tc_bytes_at(stream, stream != NULL ? sizeof *stream : 0), path);
    tc_buf_text(path);
    return tc_buf_status(path);
}

static bool decode(tc_cursor in, tc_definition_store_entry *entry)
{
    entry->gone = tc_cursor_varint(&in, 1);
    entry->deleted = tc_cursor_blob(&in);
    entry->definition = tc_cursor_blob(&in);
    uint64_t checksum = tc_checksum(tc_bytes_at(entry->file.data, entry->file.len - in.rest.len));
    tc_cursor_require(&in, tc_cursor_u64(&in) == checksum);
    tc_definition_envelope envelope;
    if (!tc_cursor_done(&in) ||
        tc_envelope_read_definition(entry->definition, &envelope) != TC_OK) {
        return false;
    }
    tc_cursor body = tc_cursor_over(envelope.body);
    tc_cursor_take(&body, 1); /* its format */
    entry->nonces = tc_cursor_blob(&body);
    entry->number = envelope.number;
    entry->hash = tc_envelope_definition_hash(entry->definition);
    return entry->deleted.len % FIRST_NONCE_BYTES == 0 &&
           entry->nonces.len % FIRST_NONCE_BYTES == 0;
}

tc_status tc_definition_store_read(const char *home, const tc_stream_id *stream,
                                   tc_definition_store_entry *entry)
{
    tc_buf path = {0};
    *entry = (tc_definition_store_entry){0};
    tc_status status = make_path(home, stream, &path);
    TC_THEN(status, tc_file_read(tc_buf_text(&path), MAX_FILE_BYTES, &entry->file));
    tc_cursor in = tc_cursor_over(tc_buf_view(&entry->file));
    TC_THEN(status, tc_format_read_line(&in, tc_buf_text(&path), header));
    if (status == TC_ERR_LIMIT || (status == TC_OK && !decode(in, entry))) {
        *entry = (tc_definition_store_entry){entry->file, .is_damaged = true};
        status = TC_FAIL_FOR(TC_CAUSE_HOME_DAMAGED, TC_ERR_IO,
                             "%s, which says who was revoked, is damaged", tc_buf_text(&path));
    }
    tc_buf_free(&path);
    return status == TC_ERR_NOT_FOUND ? TC_OK : status;
}

void tc_definition_store_entry_free(tc_definition_store_entry *entry)
{
    tc_buf_free(&entry->file);
    *entry = (tc_definition_store_entry){0};
}

static tc_bytes first_nonce_of(tc_bytes nonces)
{
    return tc_bytes_at(nonces.data, TC_MIN(nonces.len, (size_t)FIRST_NONCE_BYTES));
}

bool tc_definition_store_saw_deleted(const tc_definition_store_entry *entry,
                                     const tc_definition *definition)
{
    for (size_t at = 0; at < entry->deleted.len; at += FIRST_NONCE_BYTES) {
        if (tc_bytes_equal(tc_bytes_at(entry->deleted.data + at, FIRST_NONCE_BYTES),
                           first_nonce_of(definition->config.nonces))) {
            return true;
        }
    }
    return false;
}

bool tc_definition_store_is_same_stream(const tc_definition_store_entry *entry,
                                        const tc_definition *definition)
{
    return entry->nonces.len > 0 &&
           tc_bytes_equal(first_nonce_of(entry->nonces), first_nonce_of(definition->config.nonces));
}

bool tc_definition_store_is_ahead(const tc_definition_store_entry *entry,
                                  const tc_definition *definition)
{
    /* After a loss, a namesake counts from 1 again. */
    bool comparable = !entry->gone || tc_definition_store_is_same_stream(entry, definition) ||
                      tc_definition_store_saw_deleted(entry, definition);
    return comparable && entry->number >= definition->envelope.number &&
           !TC_SAME(entry->hash, definition->hash);
}

/* ---- Writing ---- */

/* One stream's entry, while the directory is locked. */
typedef struct {
    int lock;
    tc_buf path;
    tc_definition_store_entry entry;
} editing;

/* Call end_edit whatever this returns. */
static tc_status begin_edit(const char *home, const tc_stream_id *stream, editing *edit)
{
    *edit = (editing){.lock = -1};
    TC_TRY(make_path(home, NULL, &edit->path));
    const char *directory = tc_buf_text(&edit->path);
    TC_TRY(tc_file_make_directory(directory));
    TC_TRY(tc_file_lock_directory(directory, &edit->lock));
    edit->path.len = 0;
    return make_path(home, stream, &edit->path);
}

static void end_edit(editing *edit)
{
    if (edit->lock >= 0) {
        close(edit->lock);
    }
    tc_buf_free(&edit->path);
    tc_definition_store_entry_free(&edit->entry);
}

/* `died` is a first nonce to add to the deleted ones, or empty. The oldest makes room for it. */
static tc_status store(editing *edit, bool gone, tc_bytes died, tc_bytes definition)
{
    tc_cursor deleted = tc_cursor_over(edit->entry.deleted);
    tc_cursor_take(&deleted, deleted.rest.len >= MAX_DELETED_BYTES ? died.len : 0);
    tc_buf out = {0};
    tc_buf_put(&out, tc_bytes_text(header));
    tc_buf_u8(&out, gone);
    tc_buf_varint(&out, deleted.rest.len + died.len);
    tc_buf_put(&out, deleted.rest);
    tc_buf_put(&out, died);
    tc_buf_blob(&out, definition);
    tc_buf_u64(&out, tc_checksum(tc_buf_view(&out)));
    tc_status status = tc_buf_status(&out);
    TC_THEN(status, tc_file_write(tc_buf_text(&edit->path), tc_buf_view(&out), true));
    tc_buf_free(&out);
    return status;
}

/* The first nonce of a stream that the definition shows to have been deleted; empty for none. */
static tc_bytes find_death(const tc_definition_store_entry *entry, const tc_definition *before,
                           const tc_definition *definition)
{
    tc_bytes born = entry->number > 0 && !entry->gone ? first_nonce_of(entry->nonces)
                    : before != NULL && before->envelope.number < definition->envelope.number
                        ? first_nonce_of(before->config.nonces)
                        : (tc_bytes){0};
    return tc_bytes_equal(born, first_nonce_of(definition->config.nonces)) ? (tc_bytes){0} : born;
}

/* Most streams are never shared, and are made by the thousand: they must not cost a sync each. */
static bool is_worth_a_file(const tc_definition *definition)
{
    return definition->access == TC_ACCESS_OWNER
               ? definition->envelope.deleted || definition->config.grants.count > 0 ||
                     definition->config.rules.len > 0
               : definition->access == TC_ACCESS_WRITER && tc_definition_generation(definition) > 0;
}

static bool is_news(const tc_definition_store_entry *entry, const tc_definition *definition)
{
    return entry->number == 0 ? is_worth_a_file(definition)
                              : entry->gone || entry->number < definition->envelope.number;
}

tc_status tc_definition_store_note(const char *home, const tc_definition *before,
                                   const tc_definition *definition, bool *written)
{
    editing edit = {.lock = -1};
    const tc_definition_store_entry *entry = &edit.entry;
    tc_status status = tc_definition_store_read(home, &definition->stream, &edit.entry);
    if (status == TC_OK && is_news(entry, definition)) {
        end_edit(&edit);
        status = begin_edit(home, &definition->stream, &edit);
        TC_THEN(status, tc_definition_store_read(home, &definition->stream, &edit.entry));
    }
    if (status == TC_OK && entry->gone && tc_definition_store_is_ahead(entry, definition)) {
        status = TC_FAIL_FOR(TC_CAUSE_ROLLED_BACK, TC_ERR_VERIFY,
                             "the stream was lost, and has come back rolled back");
    }
    if (status == TC_OK && is_news(entry, definition) &&
        tc_definition_store_saw_deleted(entry, definition)) {
        status = TC_FAIL_FOR(TC_CAUSE_ROLLED_BACK, TC_ERR_VERIFY,
                             "the stream was deleted, and has come back");
    }
    *written = status == TC_OK && is_news(entry, definition);
    if (*written) {
        status = store(&edit, false, find_death(entry, before, definition),
                       tc_buf_view(&definition->signed_bytes));
    }
    end_edit(&edit);
    return status;
}

tc_status tc_definition_store_replace(const char *home, const tc_definition *definition)
{
    editing edit;
    tc_status status = begin_edit(home, &definition->stream, &edit);
    TC_THEN(status, tc_definition_store_read(home, &definition->stream, &edit.entry));
    if (edit.entry.number > 0 || is_worth_a_file(definition)) {
        TC_THEN(status, store(&edit, false, (tc_bytes){0}, tc_buf_view(&definition->signed_bytes)));
    }
    end_edit(&edit);
    return status;
}

tc_status tc_definition_store_mark_gone(const char *home, const tc_stream_id *stream)
{
    editing edit;
    tc_status status = begin_edit(home, stream, &edit);
    TC_THEN(status, tc_definition_store_read(home, stream, &edit.entry));
    if (edit.entry.number > 0) {
        TC_THEN(status, store(&edit, true, (tc_bytes){0}, edit.entry.definition));
    }
    end_edit(&edit);
    return status;
}

static tc_status remove_file(editing *edit)
{
    const char *path = tc_buf_text(&edit->path);
    bool removed = unlink(path) == 0 ? fsync(edit->lock) == 0 : errno == ENOENT;
    return removed ? TC_OK : tc_file_error("remove", path);
}

tc_status tc_definition_store_drop(const char *home, const tc_stream_id *stream)
{
    editing edit;
    tc_status status = begin_edit(home, stream, &edit);
    TC_THEN(status, remove_file(&edit));
    end_edit(&edit);
    return status;
}

/* ---- Damage ---- */

tc_status tc_definition_store_mend(const char *home, const tc_definition *definition)
{
    editing edit;
    tc_status status = begin_edit(home, &definition->stream, &edit);
    TC_THEN(status, tc_definition_store_read(home, &definition->stream, &edit.entry));
    if (edit.entry.is_damaged) {
        status = store(&edit, false, (tc_bytes){0}, tc_buf_view(&definition->signed_bytes));
    }
    end_edit(&edit);
    return status;
}

static tc_status drop_if_damaged(const char *home, const tc_stream_id *stream,
                                 tc_stream_ids *dropped)
{
    editing edit;
    tc_status status = begin_edit(home, stream, &edit);
    TC_THEN(status, tc_definition_store_read(home, stream, &edit.entry));
    if (edit.entry.is_damaged) {
        status = remove_file(&edit);
        TC_THEN(status, TC_PUSH(dropped, *stream));
    }
    end_edit(&edit);
    return status;
}

tc_status tc_definition_store_drop_damaged(const char *home, tc_stream_ids *dropped)
{
    tc_buf path = {0};
    tc_status status = make_path(home, NULL, &path);
    DIR *files = status == TC_OK ? opendir(tc_buf_text(&path)) : NULL;
    if (status == TC_OK && files == NULL && errno != ENOENT) {
        status = tc_file_error("list", tc_buf_text(&path));
    }
    for (const struct dirent *file; files != NULL && (file = readdir(files)) != NULL;) {
        tc_stream_id stream;
        if (tc_hex_parse(tc_bytes_text(file->d_name), &stream, sizeof stream)) {
            TC_THEN(status, drop_if_damaged(home, &stream, dropped));
        }
    }
    if (files != NULL) {
        closedir(files);
    }
    tc_buf_free(&path);
    return status;
}
