#include "storage/census.h"

#include <inttypes.h>

#include "base/hex.h"
#include "base/map.h"
#include "crypto/public/public_id.h"
#include "storage/shard.h"

typedef struct {
    tc_stored_head head; /* without its manifest and peaks; version 0 if there is none */
    int64_t data_bytes, tail_bytes, history_bytes;
} tally;

typedef struct {
    tc_map streams;
    TC_VEC(tally) tallies;
    size_t last;
} counting;

static tc_status count_key(counting *c, const tc_op *op)
{
    bool is_user = op->key.len > 1 && op->key.data[1] == TC_KIND_USER;
    size_t id_at = 2 + (is_user ? sizeof(tc_public_key) : 0);
    if (op->key.len < id_at + sizeof(tc_stream_id)) {
        return TC_OK;
    }
    tc_bytes id = tc_bytes_at(op->key.data + id_at, sizeof(tc_stream_id));
    c->last = tc_map_find_after(&c->streams, id, c->last);
    if (c->last == TC_MAP_MISSING) {
        TC_TRY(TC_PUSH(&c->tallies, (tally){0}));
        TC_TRY(tc_map_add(&c->streams, id, &c->last));
    }
    TC_ASSERT(c->tallies.items != NULL);
    tally *t = &c->tallies.items[c->last];
    int64_t bytes = (int64_t)(op->key.len + op->value.len);
    switch (op->key.data[1]) {
    case TC_KIND_USER:
        break;
    case TC_KIND_HEAD:
        t->head.version = tc_stored_head_decode(op->value, &t->head) == TC_OK ? t->head.version : 0;
        break;
    case TC_KIND_DEFINITION:
    case TC_KIND_EARLIER:
    case TC_KIND_HISTORY:
        t->history_bytes += bytes;
        break;
    case TC_KIND_TAIL:
        t->tail_bytes += bytes;
        break;
    default:
        t->data_bytes += bytes;
    }
    return TC_OK;
}

static tc_status judge(tc_bytes id, const tally *t, tc_census *census)
{
    const tc_stored_head *head = &t->head;
    tc_stream_loss loss = {
        .has_head = head->version > 0,
        .owner = head->owner,
        .is_usable = head->version > 0 && head->history_bytes == t->history_bytes,
        .missing_bytes = head->data_bytes - t->data_bytes + head->tail_bytes - t->tail_bytes,
        .data_bytes = t->data_bytes,
        .tail_bytes = t->tail_bytes};
    memcpy(&loss.stream, id.data, id.len);
    return loss.is_usable && head->data_bytes == t->data_bytes && head->tail_bytes == t->tail_bytes
               ? TC_OK
               : TC_PUSH(&census->losses, loss);
}

tc_status tc_census_take(tc_db_view *view, unsigned shard, tc_census *census)
{
    counting c = {0};
    tc_shard_scan scan;
    tc_status status = TC_OK;
    *census = (tc_census){0};
    tc_db_view_set_bulk(view, true);
    tc_db_view_take_skipped(view);
    tc_shard_scan_open(view, shard, (tc_key){0}, &scan);
    while (status == TC_OK && tc_shard_scan_next(&scan)) {
        status = count_key(&c, &scan.op);
    }
    status = tc_shard_scan_close(&scan, status);
    census->may_lack_streams = tc_db_view_take_skipped(view) >> TC_META & 1;
    for (size_t i = 0; i < c.tallies.count; i++) {
        TC_THEN(status, judge(c.streams.keys.items[i], &c.tallies.items[i], census));
    }
    tc_map_free(&c.streams);
    TC_VEC_FREE(&c.tallies);
    return status;
}

void tc_census_describe(const tc_census *census, unsigned shard, tc_buf *out)
{
    TC_EACH (loss, &census->losses) {
        char owner[TC_PUBLIC_ID_BYTES] = "an unknown owner";
        if (loss->has_head) {
            tc_public_id_format(&loss->owner, owner);
        }
        tc_buf_printf(out, "stream ");
        tc_hex_put(TC_BYTES_OF(loss->stream), out);
        if (!loss->is_usable) {
            tc_buf_printf(out, " of %s is lost\n", owner);
        } else if (loss->missing_bytes > 0) {
            tc_buf_printf(out, " of %s lacks %" PRId64 " bytes\n", owner, loss->missing_bytes);
        } else {
            tc_buf_printf(out, " of %s has data of different versions\n", owner);
        }
    }
    if (census->may_lack_streams) {
        tc_buf_printf(out, "other streams whose ids start with %02x to %02x may be lost\n",
                      shard * TC_SHARD_SLOTS, (shard + 1) * TC_SHARD_SLOTS - 1);
    }
}
