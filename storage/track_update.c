#include "storage/track_update.h"

#include "base/map.h"

typedef struct {
    uint64_t level, index;
} node_name;

typedef struct {
    size_t width;
    tc_field *at;
} node_delta;

typedef struct {
    tc_index_reader *before;
    const tc_track_changes *changes;
    tc_edit *edit;
    tc_map nodes; /* of node_name: those above level 0 that change */
    TC_VEC(node_delta) deltas;
    tc_buf value;
    bool appends; /* none of the puts has a record before it */
    tc_total total;
} update;

static tc_key node_key(const update *u, unsigned level, uint64_t index)
{
    return tc_index_key(&u->before->stream, u->changes->track, level, index);
}

static tc_key record_key(const update *u, tc_key_kind kind, uint64_t position)
{
    return tc_key_at(tc_key_track(kind, &u->before->stream, u->changes->track), position);
}

/* Adds `total` to, or subtracts it from, the node of `level` above a position. */
static tc_status change_node(update *u, unsigned level, uint64_t position, bool add)
{
    node_name name = {level, position >> (level * TC_INDEX_BITS)};
    size_t number;
    TC_TRY(TC_RESERVE(&u->deltas, 1));
    TC_TRY(tc_map_add(&u->nodes, TC_BYTES_OF(name), &number));
    if (number == u->deltas.count) {
        u->deltas.items[u->deltas.count++] = (node_delta){0};
    }
    node_delta *delta = &u->deltas.items[number];
    if (delta->width < u->total.width) {
        tc_field *wider = reallocarray(delta->at, u->total.width, sizeof *wider);
        if (wider == NULL) {
            return TC_NO_MEMORY();
        }
        memset(wider + delta->width, 0, (u->total.width - delta->width) * sizeof *wider);
        *delta = (node_delta){u->total.width, wider};
    }
    for (size_t i = 0; i < u->total.width; i++) {
        delta->at[i] = add ? tc_field_add(delta->at[i], u->total.at[i])
                           : tc_field_sub(delta->at[i], u->total.at[i]);
    }
    return TC_OK;
}

/* Puts under one parent are first gathered at level 0, where no delta is ever written. */
static tc_status gather(update *u, uint64_t position, bool add)
{
    return change_node(u, 0, position >> TC_INDEX_BITS << TC_INDEX_BITS, add);
}

static node_name name_of(const update *u, size_t number)
{
    node_name name;
    memcpy(&name, u->nodes.keys.items[number].data, sizeof name);
    return name;
}

static tc_status pass_up(update *u, size_t number)
{
    const node_delta *gathered = &u->deltas.items[number];
    u->total.width = gathered->width;
    memcpy(u->total.at, gathered->at, gathered->width * sizeof *gathered->at);
    for (unsigned level = 1; level < TC_INDEX_LEVELS; level++) {
        TC_TRY(change_node(u, level, name_of(u, number).index, true));
    }
    return TC_OK;
}

/* Reads a node as the deletes leave it if one of them covers it whole, else as it was. The
 * caller replaces or deletes it, so it no longer counts. */
static tc_status take_node(update *u, unsigned level, uint64_t index)
{
    uint64_t from = index << (level * TC_INDEX_BITS), to = (index + 1) << (level * TC_INDEX_BITS);
    const tc_span *deletes = u->changes->deletes;
    size_t low = 0;
    for (size_t high = u->changes->delete_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (tc_position_of(deletes[middle].windows.from) <= from) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    u->total.width = 0;
    if (low > 0 && tc_position_of(deletes[low - 1].windows.to) >= to) {
        return TC_OK;
    }
    tc_key key = node_key(u, level, index);
    uint64_t version;
    tc_status status = tc_db_get(u->before->view, &key, &u->value);
    u->edit->growth_bytes -= status == TC_OK ? (int64_t)(key.len + u->value.len) : 0;
    TC_THEN(status, tc_index_decode(level, tc_buf_view(&u->value), &version, &u->total));
    return status == TC_ERR_NOT_FOUND ? TC_OK : status;
}

/* Takes the records in [from, to), which lie under one node of `level`, out of that node. */
static tc_status subtract_range(update *u, unsigned level, uint64_t from, uint64_t to)
{
    if (from >= to) {
        return TC_OK;
    }
    TC_TRY(tc_index_sum(u->before, u->changes->track, from, to, &u->total));
    return u->total.width > 0 && u->total.at[0] != 0 ? change_node(u, level, from, false) : TC_OK;
}

static tc_status delete_range(update *u, uint64_t from, uint64_t to)
{
    TC_TRY(tc_edit_delete_range(u->edit, record_key(u, TC_KIND_RECORD, from),
                                record_key(u, TC_KIND_RECORD, to)));
    TC_TRY(tc_edit_delete_range(u->edit, record_key(u, TC_KIND_CHUNK, from),
                                record_key(u, TC_KIND_CHUNK, to)));
    for (unsigned level = 0; level < TC_INDEX_LEVELS; level++) {
        unsigned shift = level * TC_INDEX_BITS;
        uint64_t first_whole = (from + (UINT64_C(1) << shift) - 1) >> shift,
                 end_whole = to >> shift;
        if (first_whole < end_whole) {
            TC_TRY(tc_edit_delete_range(u->edit, node_key(u, level, first_whole),
                                        node_key(u, level, end_whole)));
        }
        uint64_t left_end = TC_MIN(first_whole << shift, to);
        TC_TRY(subtract_range(u, level, from, left_end));
        TC_TRY(subtract_range(u, level, TC_MAX(end_whole << shift, left_end), to));
    }
    return TC_OK;
}

static tc_status put_record(update *u, const tc_record *record)
{
    uint64_t position = tc_position_of(record->window), version;
    u->total.width = 0;
    if (!u->appends) {
        TC_TRY(take_node(u, 0, position));
    }
    bool replaces = u->total.width > 0;
    if (replaces) {
        TC_TRY(gather(u, position, false));
    }
    if (tc_index_decode(0, record->digest, &version, &u->total) != TC_OK) {
        return TC_FAIL(TC_ERR_INVALID, "a digest must be at most %d canonical field elements",
                       TC_MAX_DIGEST_ELEMENTS);
    }
    TC_TRY(gather(u, position, true));

    tc_key summary = record_key(u, TC_KIND_RECORD, position);
    tc_key chunk = record_key(u, TC_KIND_CHUNK, position);
    tc_edit_put(u->edit, node_key(u, 0, position), record->digest, (tc_bytes){0});
    tc_edit_put(u->edit, summary, record->mac, record->summary);
    if (record->chunk.len > 0) {
        tc_edit_put(u->edit, chunk, record->chunk, (tc_bytes){0});
        u->edit->new_chunks += !replaces;
    }
    if (!replaces) {
        return TC_OK;
    }
    TC_TRY(tc_edit_release(u->edit, summary));
    return record->chunk.len > 0 ? tc_edit_release(u->edit, chunk)
           : record->keep_chunk  ? TC_OK
                                 : tc_edit_delete(u->edit, chunk);
}

static tc_status write_node(update *u, size_t number)
{
    node_name name = name_of(u, number);
    const node_delta *delta = &u->deltas.items[number];
    TC_TRY(take_node(u, (unsigned)name.level, name.index));

    size_t width = TC_MAX(u->total.width, delta->width);
    u->value.len = 0;
    tc_buf_u64(&u->value, u->before->version + 1);
    uint8_t *elements = tc_buf_extend(&u->value, width * TC_FIELD_BYTES);
    TC_TRY(tc_buf_status(&u->value));
    for (size_t i = 0; i < width; i++) {
        tc_field sum = tc_field_add(i < u->total.width ? u->total.at[i] : 0,
                                    i < delta->width ? delta->at[i] : 0);
        tc_field_store(elements + i * TC_FIELD_BYTES, sum);
    }
    tc_key key = node_key(u, (unsigned)name.level, name.index);
    if (tc_load_u128(elements) == 0) {
        tc_batch_delete(u->edit->batch, key);
    } else {
        tc_edit_put(u->edit, key, tc_buf_view(&u->value), (tc_bytes){0});
    }
    return TC_OK;
}

/* One seek can save a look-up for each put. */
static tc_status find_whether_it_appends(update *u)
{
    enum {
        MIN_PUTS = 8
    };
    const tc_record *puts = u->changes->puts;
    size_t count = u->changes->put_count;
    if (count < MIN_PUTS) {
        return TC_OK;
    }
    tc_db_scan scan;
    tc_db_scan_open(u->before->view, node_key(u, 0, tc_position_of(puts[0].window)),
                    node_key(u, 0, tc_position_of(puts[count - 1].window) + 1), &scan);
    u->appends = !tc_db_scan_next(&scan);
    return tc_db_scan_close(&scan, TC_OK);
}

static tc_status apply(update *u)
{
    TC_TRY(find_whether_it_appends(u));
    for (size_t i = 0; i < u->changes->delete_count; i++) {
        tc_range windows = u->changes->deletes[i].windows;
        TC_TRY(delete_range(u, tc_position_of(windows.from), tc_position_of(windows.to)));
    }
    for (size_t i = 0; i < u->changes->put_count; i++) {
        TC_TRY(put_record(u, &u->changes->puts[i]));
    }
    for (size_t number = 0; number < u->deltas.count; number++) {
        if (name_of(u, number).level == 0) {
            TC_TRY(pass_up(u, number));
        }
    }
    for (size_t number = 0; number < u->deltas.count; number++) {
        if (name_of(u, number).level > 0) {
            TC_TRY(write_node(u, number));
        }
    }
    return TC_OK;
}

tc_status tc_track_update(tc_index_reader *before, const tc_track_changes *changes, tc_edit *edit)
{
    update u = {.before = before, .changes = changes, .edit = edit};
    tc_status status = apply(&u);
    TC_EACH (delta, &u.deltas) {
        free(delta->at);
    }
    TC_VEC_FREE(&u.deltas);
    tc_map_free(&u.nodes);
    tc_buf_free(&u.value);
    return status;
}
