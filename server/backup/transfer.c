#include "server/backup/transfer.h"

#include "server/cluster/protocol.h"
#include "storage/census.h"
#include "storage/directory.h"

enum {
    FORMAT = 1,
    FORMAT_WITH_LOSSES = 2,
    MAX_OFFER_PIECES = 256,
    FULL_OFFER_BYTES = 4 << 20, /* the node holds an offer's contents until it is answered */
    MESSAGE_BYTES = 1 << 20,
    LONGEST_BACKUP_MS = 7 * 24 * 3600 * 1000
};

typedef struct {
    bool is_last;
    size_t count;
    tc_piece pieces[MAX_OFFER_PIECES];
} offer;

static tc_status gather(tc_piece_reader *reader, offer *o, tc_buf *contents)
{
    contents->len = o->count = 0;
    while (reader->has_more && o->count < MAX_OFFER_PIECES && contents->len < FULL_OFFER_BYTES) {
        TC_TRY(tc_piece_reader_next(reader, contents, &o->pieces[o->count++]));
    }
    o->is_last = !reader->has_more;
    return TC_OK;
}

static tc_status send_offer(tc_call *call, const offer *o)
{
    tc_buf message = {0};
    tc_buf_u8(&message, o->is_last);
    tc_buf_varint(&message, o->count);
    for (size_t i = 0; i < o->count; i++) {
        tc_piece_write(&o->pieces[i], &message);
    }
    tc_status status = tc_buf_status(&message);
    TC_THEN(status, tc_call_send(call, tc_buf_view(&message), false));
    tc_buf_free(&message);
    return status;
}

static tc_status send_wanted(tc_call *call, const offer *o, tc_bytes contents)
{
    tc_cursor in, all = tc_cursor_over(contents);
    TC_TRY(tc_internal_receive(call, &in));
    tc_bytes wanted = tc_cursor_take(&in, o->count);
    TC_TRY(tc_internal_done(&in));
    for (size_t i = 0; i < o->count; i++) {
        tc_cursor piece = tc_cursor_over(tc_cursor_take(&all, o->pieces[i].bytes));
        while (wanted.data[i] != 0 && piece.rest.len > 0) {
            size_t len = TC_MIN(piece.rest.len, (size_t)MESSAGE_BYTES);
            TC_TRY(tc_call_send(call, tc_cursor_take(&piece, len), false));
        }
    }
    return TC_OK;
}

static tc_status offer_shard(tc_call *call, tc_db_view *view, unsigned shard)
{
    tc_piece_reader reader;
    tc_buf contents = {0};
    offer o = {0};
    tc_status status = TC_OK;
    tc_piece_reader_open(view, shard, &reader);
    while (status == TC_OK && !o.is_last) {
        status = gather(&reader, &o, &contents);
        TC_THEN(status, tc_call_hold(call, contents.len));
        TC_THEN(status, send_offer(call, &o));
        TC_THEN(status, send_wanted(call, &o, tc_buf_view(&contents)));
    }
    tc_buf_free(&contents);
    return tc_piece_reader_close(&reader, status);
}

static tc_status describe_losses(tc_db_view *view, unsigned shard, tc_buf *losses)
{
    tc_census census;
    tc_status status = tc_census_take(view, shard, &census);
    tc_census_describe(&census, shard, losses);
    tc_census_free(&census);
    return TC_THEN(status, tc_buf_status(losses));
}

static tc_status serve_shard(tc_call *call, tc_db_view *view, unsigned shard, bool skips_damage)
{
    tc_db_view_set_bulk(view, skips_damage);
    TC_TRY(offer_shard(call, view, shard));
    if (!skips_damage) {
        return TC_OK;
    }
    tc_buf losses = {0};
    tc_status status = describe_losses(view, shard, &losses);
    for (tc_cursor rest = tc_cursor_over(tc_buf_view(&losses));
         status == TC_OK && rest.rest.len > 0;) {
        status = tc_call_send(
            call, tc_cursor_take(&rest, TC_MIN(rest.rest.len, (size_t)MESSAGE_BYTES)), false);
    }
    tc_buf_free(&losses);
    return status;
}

static tc_status note_running_backup(tc_node *node, tc_call *call)
{
    tc_bytes unused;
    bool ended;
    node->running_backups++;
    tc_call_set_timeout(call, LONGEST_BACKUP_MS);
    tc_status status = tc_call_send(call, tc_bytes_text(""), false);
    /* It ends with the caller, however that ends. */
    bool is_stored = status == TC_OK && tc_call_receive(call, &unused, &ended) == TC_OK && !ended;
    node->running_backups--;
    return is_stored ? tc_directory_note_backup(tc_store_path(node->store)) : status;
}

tc_status tc_transfer_announce(tc_call *call)
{
    const uint8_t request[] = {FORMAT, TC_SHARDS};
    tc_cursor in;
    TC_TRY(tc_call_send(call, TC_BYTES_OF(request), false));
    return tc_internal_receive(call, &in);
}

tc_status tc_transfer_conclude(tc_call *call)
{
    tc_bytes unused;
    bool ended;
    TC_TRY(tc_call_send(call, tc_bytes_text(""), true));
    return tc_call_receive(call, &unused, &ended);
}

tc_status tc_transfer_serve(tc_node *node, tc_call *call)
{
    tc_cursor in;
    TC_TRY(tc_internal_receive(call, &in));
    uint8_t format = tc_cursor_u8(&in);
    if (format != FORMAT && format != FORMAT_WITH_LOSSES) {
        return TC_FAIL(TC_ERR_FORMAT, "back this server up with its own release, " TC_VERSION);
    }
    unsigned shard = (unsigned)tc_cursor_varint(&in, TC_SHARDS);
    TC_TRY(tc_internal_done(&in));
    if (shard == TC_SHARDS) {
        return note_running_backup(node, call);
    }
    tc_call_set_timeout(call, TC_TRANSFER_TIMEOUT_MS);
    tc_shard_set served = TC_SHARD_BIT(shard);
    tc_snapshot snapshot;
    tc_status status = tc_gate_open_snapshot(node->gate, node->store, &served, &snapshot);
    TC_THEN(status, served != 0
                        ? serve_shard(call, snapshot.view, shard, format == FORMAT_WITH_LOSSES)
                        : TC_FAIL(TC_ERR_UNAVAILABLE, "its primary is not serving it"));
    tc_snapshot_close(&snapshot);
    return tc_gate_defer_damage(node->gate, shard, status);
}

static tc_status receive_offer(tc_call *call, offer *o)
{
    tc_cursor in;
    TC_TRY(tc_internal_receive(call, &in));
    o->is_last = tc_cursor_varint(&in, 1);
    o->count = tc_cursor_varint(&in, MAX_OFFER_PIECES);
    tc_cursor_require(&in, o->count > 0 || o->is_last);
    for (size_t i = 0; i < o->count; i++) {
        o->pieces[i] = tc_piece_read(&in);
    }
    return tc_internal_done(&in);
}

static tc_status receive_piece(tc_call *call, unsigned shard, const tc_piece *piece,
                               tc_buf *contents)
{
    contents->len = 0;
    while (contents->len < piece->bytes) {
        tc_cursor in;
        TC_TRY(tc_internal_receive(call, &in));
        if (in.rest.len == 0) {
            break;
        }
        tc_buf_put(contents, in.rest);
        TC_TRY(tc_buf_status(contents));
    }
    tc_piece got = tc_piece_of(tc_buf_view(contents));
    return got.bytes == piece->bytes && TC_SAME(got.hash, piece->hash) &&
                   tc_piece_suits(shard, tc_buf_view(contents))
               ? TC_OK
               : TC_FAIL(TC_ERR_VERIFY, "the node sent a piece other than the one it offered");
}

static tc_status take_offer(tc_call *call, unsigned shard, const offer *o, tc_piece_sink *sink,
                            tc_pieces *pieces)
{
    uint8_t wanted[MAX_OFFER_PIECES] = {0};
    for (size_t i = 0; i < o->count; i++) {
        wanted[i] = !sink->has(sink, &o->pieces[i]);
        TC_TRY(TC_PUSH(pieces, o->pieces[i]));
    }
    tc_buf contents = {0};
    tc_status status = tc_call_send(call, tc_bytes_at(wanted, o->count), o->is_last);
    for (size_t i = 0; i < o->count; i++) {
        if (wanted[i]) {
            TC_THEN(status, receive_piece(call, shard, &o->pieces[i], &contents));
            TC_THEN(status, sink->put(sink, &o->pieces[i], tc_buf_view(&contents)));
        }
    }
    tc_buf_free(&contents);
    return status;
}

tc_status tc_transfer_fetch(tc_call *call, unsigned shard, tc_piece_sink *sink, tc_pieces *pieces,
                            tc_buf *losses)
{
    const uint8_t request[] = {losses != NULL ? FORMAT_WITH_LOSSES : FORMAT, (uint8_t)shard};
    TC_TRY(tc_call_send(call, TC_BYTES_OF(request), false));
    for (offer o = {0}; !o.is_last;) {
        TC_TRY(receive_offer(call, &o));
        TC_TRY(take_offer(call, shard, &o, sink, pieces));
    }
    tc_bytes extra;
    bool ended;
    TC_TRY(tc_call_receive(call, &extra, &ended));
    while (!ended && losses != NULL) {
        tc_buf_put(losses, extra);
        TC_TRY(tc_buf_status(losses));
        TC_TRY(tc_call_receive(call, &extra, &ended));
    }
    return ended ? TC_OK : TC_FAIL(TC_ERR_VERIFY, "the node sent more than was asked for");
}

tc_status tc_transfer_copy(tc_store *store, unsigned shard, tc_piece_sink *sink, tc_pieces *pieces,
                           tc_buf *losses)
{
    tc_snapshot snapshot;
    tc_status status = tc_snapshot_open(store, &snapshot);
    if (status == TC_OK) {
        tc_piece_reader reader;
        tc_db_view_set_bulk(snapshot.view, losses != NULL);
        tc_piece_reader_open(snapshot.view, shard, &reader);
        while (status == TC_OK && reader.has_more) {
            tc_piece piece;
            snapshot.scratch.len = 0;
            status = tc_piece_reader_next(&reader, &snapshot.scratch, &piece);
            TC_THEN(status, TC_PUSH(pieces, piece));
            if (status == TC_OK && !sink->has(sink, &piece)) {
                status = sink->put(sink, &piece, tc_buf_view(&snapshot.scratch));
            }
        }
        status = tc_piece_reader_close(&reader, status);
    }
    if (losses != NULL) {
        TC_THEN(status, describe_losses(snapshot.view, shard, losses));
    }
    tc_snapshot_close(&snapshot);
    return status;
}
