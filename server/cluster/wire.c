#include "server/cluster/wire.h"

#include "base/format.h"
#include "storage/shard.h"

enum {
    FORMAT = 1
};

static uint64_t read_number(tc_cursor *in)
{
    return tc_cursor_varint(in, INT64_MAX);
}

static void write_position(tc_position position, tc_buf *out)
{
    tc_buf_varint(out, position.epoch);
    tc_buf_varint(out, position.seq);
}

static tc_position read_position(tc_cursor *in)
{
    uint64_t epoch = read_number(in);
    return (tc_position){epoch, read_number(in)};
}

static void write_bookmark(const tc_bookmark *bookmark, tc_buf *out)
{
    tc_buf_blob(out, tc_bytes_at(bookmark->bytes, bookmark->len));
}

static void read_bookmark(tc_cursor *in, tc_bookmark *bookmark)
{
    bookmark->len = tc_cursor_varint(in, sizeof bookmark->bytes);
    tc_cursor_copy(in, bookmark->bytes, bookmark->len);
}

void tc_wire_write_copy(const tc_copy *copy, tc_buf *out)
{
    tc_buf_varint(out, copy->revision);
    tc_buf_varint(out, copy->epoch);
    tc_buf_varint(out, copy->config_number);
    write_position(copy->last, out);
    write_position(copy->base, out);
    tc_buf_u8(out, copy->incomplete);
    write_bookmark(&copy->resume, out);
}

void tc_wire_read_copy(tc_cursor *in, tc_copy *copy)
{
    copy->revision = read_number(in);
    copy->epoch = read_number(in);
    copy->config_number = read_number(in);
    copy->last = read_position(in);
    copy->base = read_position(in);
    copy->incomplete = tc_cursor_varint(in, 1);
    read_bookmark(in, &copy->resume);
    tc_cursor_require(in, copy->base.seq <= copy->last.seq);
}

static void write_order(const tc_letter *letter, tc_buf *out)
{
    tc_buf_varint(out, letter->config_number);
    tc_buf_varint(out, letter->revision);
    tc_buf_varint(out, letter->base_seq);
    tc_buf_u8(out, letter->in_touch);
    write_position(letter->start, out);
    write_bookmark(&letter->bookmark, out);
    tc_buf_u8(out, letter->ends_copy);
    tc_buf_blob(out, tc_blob_view(letter->chunk));
    tc_buf_varint(out, letter->entry_count);
    for (size_t i = 0; i < letter->entry_count; i++) {
        write_position(letter->entries[i].at, out);
        tc_buf_blob(out, tc_blob_view(letter->entries[i].batch));
    }
}

void tc_wire_write_letter(unsigned shard, const tc_letter *letter, tc_buf *out)
{
    size_t start = out->len;
    tc_buf_u64(out, 0);
    tc_buf_u8(out, FORMAT);
    tc_buf_varint(out, shard);
    tc_buf_varint(out, letter->kind);
    tc_buf_u64(out, letter->from);
    tc_buf_u64(out, letter->to);
    tc_buf_varint(out, letter->epoch);
    tc_buf_varint(out, letter->round);
    if (letter->kind == TC_LETTER_REPLY) {
        tc_wire_write_copy(&letter->copy, out);
        tc_buf_varint(out, letter->fitness);
        tc_buf_u8(out, letter->writing);
        tc_buf_u8(out, letter->uninformed);
    } else {
        write_order(letter, out);
    }
    if (!out->failed) {
        tc_store_u64(out->data + start, out->len - start - sizeof(uint64_t));
    }
}

static tc_blob *read_batch(tc_cursor *in, unsigned shard)
{
    tc_blob *blob = NULL;
    tc_bytes batch = tc_cursor_blob(in);
    tc_cursor_require(in, batch.len == 0 || (tc_shard_holds_batch(shard, batch) &&
                                             tc_blob_new(batch, &blob) == TC_OK));
    return blob;
}

static void read_order(tc_cursor *in, unsigned shard, tc_letter *letter)
{
    letter->config_number = read_number(in);
    letter->revision = read_number(in);
    letter->base_seq = read_number(in);
    letter->in_touch = tc_cursor_varint(in, 1);
    letter->start = read_position(in);
    read_bookmark(in, &letter->bookmark);
    letter->ends_copy = tc_cursor_varint(in, 1);
    letter->chunk = read_batch(in, shard);
    letter->entry_count = tc_cursor_varint(in, TC_LETTER_ENTRIES);
    for (size_t i = 0; i < letter->entry_count; i++) {
        tc_entry *entry = &letter->entries[i];
        entry->at = read_position(in);
        entry->batch = read_batch(in, shard);
        entry->bytes = tc_blob_view(entry->batch).len;
    }
}

tc_status tc_wire_read_letter(tc_bytes *bytes, unsigned *shard, tc_letter *letter)
{
    tc_cursor stream = tc_cursor_over(*bytes);
    uint64_t len = tc_cursor_u64(&stream);
    if (len > TC_MAX_LETTER_BYTES) {
        return TC_FAIL(TC_ERR_LIMIT, "a letter is past the limit of %zu bytes",
                       TC_MAX_LETTER_BYTES);
    }
    tc_cursor in = tc_cursor_over(tc_cursor_take(&stream, len));
    if (stream.failed) {
        return TC_ERR_NOT_FOUND;
    }
    *bytes = stream.rest;
    TC_TRY(tc_format_read(&in, "a letter between nodes", FORMAT));
    *shard = (unsigned)tc_cursor_varint(&in, TC_SHARDS - 1);
    *letter = (tc_letter){.kind = (tc_letter_kind)tc_cursor_varint(&in, TC_LETTER_REPLY)};
    letter->from = tc_cursor_u64(&in);
    letter->to = tc_cursor_u64(&in);
    letter->epoch = read_number(&in);
    letter->round = read_number(&in);
    if (letter->kind == TC_LETTER_REPLY) {
        tc_wire_read_copy(&in, &letter->copy);
        letter->fitness = (tc_fitness)tc_cursor_varint(&in, TC_LEAVING);
        letter->writing = tc_cursor_varint(&in, 1);
        letter->uninformed = tc_cursor_varint(&in, 1);
    } else {
        read_order(&in, *shard, letter);
    }
    if (!tc_cursor_done(&in)) {
        tc_letter_release(letter);
        return TC_FAIL(TC_ERR_INVALID, "a letter between nodes is malformed");
    }
    return TC_OK;
}
