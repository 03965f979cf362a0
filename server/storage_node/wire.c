#include "server/storage_node/wire.h"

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
    tc_buf_varint(out, position.term);
    tc_buf_varint(out, position.seq);
}

static tc_position read_position(tc_cursor *in)
{
    uint64_t term = read_number(in);
    return (tc_position){term, read_number(in)};
}

static void write_transfer_cursor(const tc_transfer_cursor *transfer_cursor, tc_buf *out)
{
    tc_buf_blob(out, tc_bytes_at(transfer_cursor->bytes, transfer_cursor->len));
}

static void read_transfer_cursor(tc_cursor *in, tc_transfer_cursor *transfer_cursor)
{
    transfer_cursor->len = tc_cursor_varint(in, sizeof transfer_cursor->bytes);
    tc_cursor_copy(in, transfer_cursor->bytes, transfer_cursor->len);
}

void tc_wire_write_copy(const tc_replica_meta *copy, tc_buf *out)
{
    tc_buf_varint(out, copy->revision);
    tc_buf_varint(out, copy->term);
    tc_buf_varint(out, copy->config_number);
    write_position(copy->last, out);
    write_position(copy->base, out);
    tc_buf_u8(out, copy->incomplete);
    write_transfer_cursor(&copy->resume, out);
}

void tc_wire_read_copy(tc_cursor *in, tc_replica_meta *copy)
{
    copy->revision = read_number(in);
    copy->term = read_number(in);
    copy->config_number = read_number(in);
    copy->last = read_position(in);
    copy->base = read_position(in);
    copy->incomplete = tc_cursor_varint(in, 1);
    read_transfer_cursor(in, &copy->resume);
    tc_cursor_require(in, copy->base.seq <= copy->last.seq);
}

static void write_order(const tc_replica_message *message, tc_buf *out)
{
    tc_buf_varint(out, message->config_number);
    tc_buf_varint(out, message->revision);
    tc_buf_varint(out, message->base_seq);
    tc_buf_u8(out, message->in_touch);
    write_position(message->start, out);
    write_transfer_cursor(&message->transfer_cursor, out);
    tc_buf_u8(out, message->ends_copy);
    tc_buf_blob(out, tc_blob_view(message->chunk));
    tc_buf_varint(out, message->entry_count);
    for (size_t i = 0; i < message->entry_count; i++) {
        write_position(message->entries[i].at, out);
        tc_buf_blob(out, tc_blob_view(message->entries[i].batch));
    }
}

void tc_wire_write_message(unsigned shard, const tc_replica_message *message, tc_buf *out)
{
    size_t start = out->len;
    tc_buf_u64(out, 0);
    tc_buf_u8(out, FORMAT);
    tc_buf_varint(out, shard);
    tc_buf_varint(out, message->kind);
    tc_buf_u64(out, message->from);
    tc_buf_u64(out, message->to);
    tc_buf_varint(out, message->term);
    tc_buf_varint(out, message->round);
    if (message->kind == TC_REPLICA_MESSAGE_REPLY) {
        tc_wire_write_copy(&message->copy, out);
        tc_buf_varint(out, message->availability);
        tc_buf_u8(out, message->writing);
        tc_buf_u8(out, message->uninformed);
    } else {
        write_order(message, out);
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

static void read_order(tc_cursor *in, unsigned shard, tc_replica_message *message)
{
    message->config_number = read_number(in);
    message->revision = read_number(in);
    message->base_seq = read_number(in);
    message->in_touch = tc_cursor_varint(in, 1);
    message->start = read_position(in);
    read_transfer_cursor(in, &message->transfer_cursor);
    message->ends_copy = tc_cursor_varint(in, 1);
    message->chunk = read_batch(in, shard);
    message->entry_count = tc_cursor_varint(in, TC_REPLICA_MESSAGE_ENTRIES);
    for (size_t i = 0; i < message->entry_count; i++) {
        tc_entry *entry = &message->entries[i];
        entry->at = read_position(in);
        entry->batch = read_batch(in, shard);
        entry->bytes = tc_blob_view(entry->batch).len;
    }
}

tc_status tc_wire_read_message(tc_bytes *bytes, unsigned *shard, tc_replica_message *message)
{
    tc_cursor stream = tc_cursor_over(*bytes);
    uint64_t len = tc_cursor_u64(&stream);
    if (len > TC_MAX_MESSAGE_BYTES) {
        return TC_FAIL(TC_ERR_LIMIT, "a message is past the limit of %zu bytes",
                       TC_MAX_MESSAGE_BYTES);
    }
    tc_cursor in = tc_cursor_over(tc_cursor_take(&stream, len));
    if (stream.failed) {
        return TC_ERR_NOT_FOUND;
    }
    *bytes = stream.rest;
    TC_TRY(tc_format_read(&in, "a message between nodes", FORMAT));
    *shard = (unsigned)tc_cursor_varint(&in, TC_SHARDS - 1);
    *message = (tc_replica_message){
        .kind = (tc_replica_message_kind)tc_cursor_varint(&in, TC_REPLICA_MESSAGE_REPLY)};
    message->from = tc_cursor_u64(&in);
    message->to = tc_cursor_u64(&in);
    message->term = read_number(&in);
    message->round = read_number(&in);
    if (message->kind == TC_REPLICA_MESSAGE_REPLY) {
        tc_wire_read_copy(&in, &message->copy);
        message->availability = (tc_availability)tc_cursor_varint(&in, TC_LEAVING);
        message->writing = tc_cursor_varint(&in, 1);
        message->uninformed = tc_cursor_varint(&in, 1);
    } else {
        read_order(&in, *shard, message);
    }
    if (!tc_cursor_done(&in)) {
        tc_replica_message_release(message);
        return TC_FAIL(TC_ERR_INVALID, "a message between nodes is malformed");
    }
    return TC_OK;
}
