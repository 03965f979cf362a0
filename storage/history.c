#include "storage/history.h"

#include "base/cursor.h"

enum {
    PACK_LEVELS = 6,
    PACK_LEAVES = 1 << PACK_LEVELS,
    PACK_KEY_LEVEL = 255,
    /* 8 MiB of packs, for a quarter of a million commits. */
    MAX_LEAVES_PACKED_AT_ONCE = 4096 * PACK_LEAVES
};

tc_status tc_stored_history_head(const tc_snapshot *snapshot, tc_history_place *place,
                                 tc_history *before)
{
    const tc_stored_head *head = &snapshot->head;
    *place = (tc_history_place){0};
    before->leaves = 0;
    if (head->version == 0) {
        return TC_OK;
    }
    tc_manifest_envelope manifest;
    tc_status status = tc_envelope_read_manifest(head->manifest, &manifest);
    if (status != TC_OK || !tc_history_load(manifest.leaves, head->peaks, before)) {
        return status == TC_ERR_FORMAT ? status : TC_DAMAGED("head");
    }
    *place = tc_envelope_place(&manifest, &head->hash);
    return TC_OK;
}

tc_status tc_stored_history_before(const tc_snapshot *snapshot, const tc_history_place *next,
                                   tc_history *before)
{
    tc_history_place head;
    TC_TRY(tc_stored_history_head(snapshot, &head, before));
    if (head.version > 0 && !tc_history_shares_session(&head, next)) {
        tc_hash leaf = tc_history_leaf(&head), made[TC_HISTORY_LEVELS];
        tc_history_append(before, &leaf, made);
    }
    return TC_OK;
}

/* ---- Reading ---- */

static tc_status read_from_pack(tc_snapshot *snapshot, unsigned level, uint64_t index,
                                tc_hash *node)
{
    uint64_t first = index << level;
    tc_key key = tc_key_history(&snapshot->stream, PACK_KEY_LEVEL, first / PACK_LEAVES);
    tc_status status = tc_db_get(snapshot->view, &key, &snapshot->scratch);
    if (status != TC_OK || snapshot->scratch.len != PACK_LEAVES * sizeof *node) {
        return status == TC_OK || status == TC_ERR_NOT_FOUND ? TC_DAMAGED("history") : status;
    }
    tc_history subtree = {0};
    for (uint64_t i = 0; i < UINT64_C(1) << level; i++) {
        tc_hash leaf, made[TC_HISTORY_LEVELS];
        memcpy(&leaf, snapshot->scratch.data + (first % PACK_LEAVES + i) * sizeof leaf,
               sizeof leaf);
        tc_history_append(&subtree, &leaf, made);
    }
    *node = subtree.peaks[0];
    return TC_OK;
}

/* Only a session's leaf fills in more than the hash. */
static tc_status read_node(tc_snapshot *snapshot, unsigned level, uint64_t index,
                           tc_history_place *node)
{
    *node = (tc_history_place){.leaves = index};
    tc_key key = tc_key_history(&snapshot->stream, level, index);
    tc_status status = tc_db_get(snapshot->view, &key, &snapshot->scratch);
    if (status == TC_ERR_NOT_FOUND) {
        return level < PACK_LEVELS ? read_from_pack(snapshot, level, index, &node->hash)
                                   : TC_DAMAGED("history");
    }
    TC_TRY(status);
    tc_cursor in = tc_cursor_over(tc_buf_view(&snapshot->scratch));
    if (in.rest.len > sizeof node->hash) {
        TC_CURSOR_INTO(&in, node->session);
        node->version = tc_cursor_u64(&in);
    }
    TC_CURSOR_INTO(&in, node->hash);
    return tc_cursor_done(&in) ? TC_OK : TC_DAMAGED("history");
}

tc_status tc_stored_history_last(tc_snapshot *snapshot, uint64_t leaf, tc_history_place *last)
{
    tc_history before;
    TC_TRY(tc_stored_history_head(snapshot, last, &before));
    return leaf < last->leaves ? read_node(snapshot, 0, leaf, last) : TC_OK;
}

tc_status tc_stored_history_prove(tc_snapshot *snapshot, uint64_t leaf, uint64_t leaves,
                                  tc_buf *proof)
{
    if (leaf >= leaves) {
        return TC_OK;
    }
    tc_history_place node;
    TC_TRY(read_node(snapshot, 0, leaf, &node));
    if (tc_history_has_session(&node)) {
        tc_buf_u64(proof, node.version);
        tc_buf_put(proof, TC_BYTES_OF(node.hash));
    }
    for (unsigned level = 0; level < tc_history_proof_length(leaves, leaf); level++) {
        TC_TRY(read_node(snapshot, level, (leaf >> level) ^ 1, &node));
        tc_hash sibling = tc_history_leaf(&node);
        tc_buf_put(proof, TC_BYTES_OF(sibling));
    }
    return tc_buf_status(proof);
}

/* ---- Writing ---- */

static void add_leaf(const tc_stream_id *stream, const tc_history_place *last, tc_history *history,
                     tc_edit *edit)
{
    tc_hash leaf = tc_history_leaf(last), made[TC_HISTORY_LEVELS];
    uint64_t index = history->leaves;
    uint8_t session[sizeof last->session + sizeof last->version];
    memcpy(session, &last->session, sizeof last->session);
    tc_store_u64(session + sizeof last->session, last->version);
    tc_edit_put(edit, tc_key_history(stream, 0, index),
                tc_bytes_at(session, tc_history_has_session(last) ? sizeof session : 0),
                TC_BYTES_OF(last->hash));
    size_t levels = tc_history_append(history, &leaf, made);
    for (unsigned level = 1; level < levels; level++) {
        tc_edit_put(edit, tc_key_history(stream, level, index >> level), TC_BYTES_OF(made[level]),
                    (tc_bytes){0});
    }
}

static tc_status put_pack(const tc_stream_id *stream, uint64_t first, tc_bytes hashes,
                          tc_edit *edit)
{
    tc_edit_put(edit, tc_key_history(stream, PACK_KEY_LEVEL, first / PACK_LEAVES), hashes,
                (tc_bytes){0});
    for (unsigned level = 0; level < PACK_LEVELS; level++) {
        TC_TRY(tc_edit_delete_range(edit, tc_key_history(stream, level, first >> level),
                                    tc_key_history(stream, level, (first + PACK_LEAVES) >> level)));
    }
    return TC_OK;
}

/* Packs what it can of the stored leaves [first, end). */
static tc_status pack(tc_snapshot *snapshot, uint64_t first, uint64_t end, tc_edit *edit)
{
    tc_hash hashes[PACK_LEAVES];
    tc_status status = TC_OK;
    tc_db_scan scan;
    tc_db_scan_open(snapshot->view, tc_key_history(&snapshot->stream, 0, first),
                    tc_key_history(&snapshot->stream, 0, end), &scan);
    for (size_t seen = 0, held = 0;
         status == TC_OK && seen < MAX_LEAVES_PACKED_AT_ONCE && tc_db_scan_next(&scan); seen++) {
        uint64_t leaf = tc_key_last_number(scan.key);
        if (scan.value.len != sizeof *hashes) {
            break; /* sessions have begun */
        }
        held = leaf % PACK_LEAVES == held ? held + 1 : 0;
        memcpy(&hashes[leaf % PACK_LEAVES], scan.value.data, sizeof *hashes);
        if (held == PACK_LEAVES) {
            status = put_pack(&snapshot->stream, leaf + 1 - PACK_LEAVES, TC_BYTES_OF(hashes), edit);
            held = 0;
        }
    }
    return tc_db_scan_close(&scan, status);
}

tc_status tc_stored_history_append(tc_snapshot *snapshot, const tc_history_place *next,
                                   tc_history_packing packing, tc_edit *edit)
{
    tc_history_place head;
    tc_history history;
    TC_TRY(tc_stored_history_head(snapshot, &head, &history));
    if (tc_history_shares_session(&head, next)) {
        return TC_OK;
    }
    if (tc_history_has_session(&head)) {
        add_leaf(&snapshot->stream, &head, &history, edit);
    } else if (head.version > 0) {
        tc_hash made[TC_HISTORY_LEVELS];
        tc_history_append(&history, &head.hash, made);
    }
    uint64_t end = history.leaves;
    if (!tc_history_has_session(next)) {
        add_leaf(&snapshot->stream, next, &history, edit);
    }
    bool is_due = packing == TC_PACK_ALL || (packing == TC_PACK_NEWEST && end % PACK_LEAVES == 0);
    return is_due && end >= PACK_LEAVES
               ? pack(snapshot, packing == TC_PACK_ALL ? 0 : end - PACK_LEAVES, end, edit)
               : TC_OK;
}
