#include "client/core/stream/keyring.h"

#include <inttypes.h>

/* Stored, a node and a span take at least this much. */
enum {
    NODE_BYTES = 25,
    SPAN_BYTES = NODE_BYTES + 21
};

tc_status tc_keyring_derive(const tc_keys *owner, const tc_stream_id *stream, tc_bytes nonces,
                            tc_bytes key_numbers, tc_keyring *keyring)
{
    size_t count = nonces.len / sizeof(tc_block);
    TC_TRY(TC_NEW(keyring->generations, count));
    keyring->generation_count = count;
    keyring->has_secrets = true;
    for (size_t i = 0; i < count; i++) {
        tc_generation_keys *keys = &keyring->generations[i];
        tc_keys_generation(tc_keys_seed(owner, i < key_numbers.len ? key_numbers.data[i] : 0),
                           stream, (const tc_block *)nonces.data + i, &keys->secret);
        tc_keys_label_key(&keys->secret, &keys->label_key);
    }
    return TC_OK;
}

void tc_keyring_write_start(const tc_keyring *keyring, tc_key_holder holder, tc_buf *out)
{
    tc_buf_u8(out, (uint8_t)holder);
    for (size_t i = 0; i < keyring->generation_count; i++) {
        const tc_generation_keys *keys = &keyring->generations[i];
        tc_buf_put(out, holder == TC_FOR_WRITER ? TC_BYTES_OF(keys->secret)
                                                : TC_BYTES_OF(keys->label_key));
    }
}

void tc_keyring_link_key(const tc_keyring *keyring, uint32_t generation, tc_secret *key)
{
    if (keyring->is_relay) {

        *key = keyring->link_key;
    } else {
        TC_ASSERT(keyring->has_secrets && generation < keyring->generation_count);
        tc_keys_link_key(&keyring->generations[generation].secret, key);
    }
}

void tc_keyring_write_relay(const tc_keyring *keyring, uint32_t generation, tc_buf *out)
{
    tc_secret key;
    tc_keyring_link_key(keyring, generation, &key);
    tc_buf_u8(out, TC_FOR_RELAY);
    tc_buf_put(out, TC_BYTES_OF(key));
    TC_WIPE(key);
}

tc_status tc_keyring_write_span(const tc_keyring *keyring, const tc_key_span *span, tc_buf *out)
{
    static const tc_block withheld;
    tc_series_keys keys;
    tc_tree_node cover[TC_TREE_MAX_COVER];
    tc_block boundary;
    size_t count;
    if (span->series >= TC_WRITERS_TREE) {
        TC_ASSERT(tc_keyring_writers_series(keyring, span->generation,
                                            span->series - TC_WRITERS_TREE, &keys));
    } else {
        TC_TRY(tc_keyring_series(keyring, span->generation, span->series, &keys));
    }
    TC_ASSERT(tc_tree_cover(&keys.tree, span->windows, cover, &count) &&
              tc_tree_key(&keys.tree, span->windows.to, TC_KEY_BOUNDARY, &boundary));
    tc_buf_varint(out, span->series);
    tc_buf_varint(out, span->generation);
    tc_buf_put(out, span->with_mac_key ? TC_BYTES_OF(keys.mac_key) : TC_BYTES_OF(withheld));
    tc_buf_svarint(out, span->windows.to);
    tc_buf_u8(out, span->with_boundary);
    tc_buf_put(out, tc_bytes_at(&boundary, span->with_boundary ? sizeof boundary : 0));
    tc_buf_varint(out, count);
    for (size_t i = 0; i < count; i++) {
        tc_buf_u64(out, cover[i].first_leaf);
        tc_buf_u8(out, (uint8_t)cover[i].height);
        tc_buf_put(out, TC_BYTES_OF(cover[i].key));
    }
    TC_WIPE(keys);
    TC_WIPE(cover);
    TC_WIPE(boundary);
    return tc_buf_status(out);
}

static void read_span(tc_cursor *in, tc_keyring *keyring)
{
    tc_granted_keys *span = &keyring->granted[keyring->granted_count++];
    span->series = (uint32_t)tc_cursor_varint(in, TC_MAX_SERIES_ID);
    span->generation = (uint32_t)tc_cursor_varint(in, UINT32_MAX);
    TC_CURSOR_INTO(in, span->mac_key);
    span->end = tc_cursor_svarint(in, -TC_MAX_WINDOW, TC_MAX_WINDOW);
    span->has_boundary = tc_cursor_varint(in, 1);
    tc_cursor_copy(in, &span->boundary_key, span->has_boundary ? sizeof span->boundary_key : 0);
    span->first_node = keyring->node_count;
    span->node_count = tc_cursor_varint(in, in->rest.len / NODE_BYTES);
    tc_cursor_require(in, span->node_count > 0);
    for (size_t i = 0; i < span->node_count; i++) {
        tc_tree_node *node = &keyring->nodes[keyring->node_count++];
        node->first_leaf = tc_cursor_u64(in);
        node->height = (unsigned)tc_cursor_varint(in, TC_TREE_HEIGHT);
        TC_CURSOR_INTO(in, node->key);
    }
}

static bool lists_spans(tc_bytes keys)
{
    return keys.len > 0 && (keys.data[0] == TC_FOR_READER || keys.data[0] == TC_FOR_TIMED_WRITER);
}

void tc_keyring_gather(tc_bytes given, size_t generation_count, tc_buf *all)
{
    tc_cursor in = tc_cursor_over(given);
    if (!lists_spans(given)) {
        all->len = 0;
    } else if (lists_spans(tc_buf_view(all))) {
        all->data[0] |= tc_cursor_u8(&in);
        tc_cursor_take(&in, generation_count * sizeof(tc_block));
    } else if (all->len > 0) {
        return;
    }
    tc_buf_put(all, in.rest);
}

static int compare_granted(const void *left, const void *right)
{
    const tc_granted_keys *a = *(const tc_granted_keys *const *)left,
                          *b = *(const tc_granted_keys *const *)right;
    return a->series != b->series           ? TC_COMPARE(a->series, b->series)
           : a->generation != b->generation ? TC_COMPARE(a->generation, b->generation)
                                            : TC_COMPARE(a->first_node, b->first_node);
}

static void free_granted(tc_keyring *keyring)
{
    tc_wipe(keyring->granted, keyring->granted_count * sizeof *keyring->granted);
    tc_wipe(keyring->nodes, keyring->node_count * sizeof *keyring->nodes);
    free(keyring->granted);
    free(keyring->nodes);
}

/* It sorts pointers, since qsort may leave copies of what it moves. */
static tc_status sort_granted(tc_keyring *keyring)
{
    const tc_granted_keys **order;
    tc_keyring sorted = {0};
    TC_TRY(TC_NEW(order, keyring->granted_count));
    for (size_t i = 0; i < keyring->granted_count; i++) {
        order[i] = &keyring->granted[i];
    }
    qsort((void *)order, keyring->granted_count, sizeof(void *), compare_granted);
    tc_status status = TC_NEW(sorted.granted, keyring->granted_count);
    TC_THEN(status, TC_NEW(sorted.nodes, keyring->node_count));
    for (size_t i = 0; i < keyring->granted_count && status == TC_OK; i++) {
        sorted.granted[i] = *order[i];
        sorted.granted[i].first_node = sorted.node_count;
        memcpy(sorted.nodes + sorted.node_count, keyring->nodes + order[i]->first_node,
               order[i]->node_count * sizeof *sorted.nodes);
        sorted.node_count += order[i]->node_count;
    }
    free((void *)order);
    free_granted(status == TC_OK ? keyring : &sorted);
    if (status == TC_OK) {
        keyring->granted = sorted.granted;
        keyring->nodes = sorted.nodes;
    }
    return status;
}

tc_status tc_keyring_read(tc_bytes given, size_t generation_count, tc_keyring *keyring,
                          tc_buf *config)
{
    tc_cursor in = tc_cursor_over(given);
    uint64_t holder = tc_cursor_varint(&in, TC_FOR_TIMED_WRITER);
    keyring->is_timed = holder == TC_FOR_TIMED_WRITER;
    keyring->has_secrets = holder == TC_FOR_WRITER;
    keyring->is_relay = holder == TC_FOR_RELAY;
    TC_TRY(TC_NEW(keyring->generations, generation_count));
    keyring->generation_count = generation_count;
    if (keyring->is_relay) {
        TC_CURSOR_INTO(&in, keyring->link_key);
        tc_buf_put(config, tc_cursor_take(&in, in.rest.len));
        TC_TRY(tc_buf_status(config));
    }
    for (size_t i = 0; i < generation_count && !keyring->is_relay; i++) {
        tc_generation_keys *keys = &keyring->generations[i];
        if (keyring->has_secrets) {
            TC_CURSOR_INTO(&in, keys->secret);
            tc_keys_label_key(&keys->secret, &keys->label_key);
        } else {
            TC_CURSOR_INTO(&in, keys->label_key);
        }
    }
    /* Sized once, so that no copy of a key is left behind. */
    TC_TRY(TC_NEW(keyring->granted, in.rest.len / SPAN_BYTES + 1));
    TC_TRY(TC_NEW(keyring->nodes, in.rest.len / NODE_BYTES));
    while (in.rest.len > 0) {
        read_span(&in, keyring);
    }
    return in.failed ? TC_FAIL(TC_ERR_VERIFY, "the granted keys are malformed")
                     : sort_granted(keyring);
}

void tc_keyring_free(tc_keyring *keyring)
{
    tc_wipe(keyring->generations, keyring->generation_count * sizeof *keyring->generations);
    free(keyring->generations);
    free_granted(keyring);
    TC_WIPE(*keyring);
}

tc_status tc_keyring_generation(const tc_keyring *keyring, uint64_t generation,
                                const tc_generation_keys **keys)
{
    if (generation >= keyring->generation_count) {
        return TC_FAIL(TC_ERR_VERIFY, "data names key generation %" PRIu64 ", which does not exist",
                       generation);
    }
    *keys = &keyring->generations[generation];
    return TC_OK;
}

static bool find_granted(const tc_keyring *keyring, uint32_t generation, uint32_t series,
                         tc_series_keys *keys)
{
    size_t node_count = 0;
    for (size_t i = 0; i < keyring->granted_count; i++) {
        const tc_granted_keys *span = &keyring->granted[i];
        if (span->series == series && span->generation == generation) {
            keys->granted = keys->granted_count++ == 0 ? span : keys->granted;
            node_count += span->node_count;
        } else if (keys->granted_count > 0) {
            break;
        }
    }
    if (keys->granted_count > 0) {
        keys->mac_key = keys->granted->mac_key;
        tc_tree_init(&keys->tree, keyring->nodes + keys->granted->first_node, node_count);
    }
    return keys->granted_count > 0;
}

/* Wipes the secret. */
static void start_at_root(tc_series_secret *secret, tc_series_keys *keys)
{
    keys->root = (tc_tree_node){0, TC_TREE_HEIGHT, secret->root};
    keys->mac_key = secret->mac_key;
    tc_tree_init(&keys->tree, &keys->root, 1);
    TC_WIPE(*secret);
}

tc_status tc_keyring_series(const tc_keyring *keyring, uint32_t generation, uint32_t series,
                            tc_series_keys *keys)
{
    const tc_generation_keys *held;
    TC_TRY(tc_keyring_generation(keyring, generation, &held));
    keys->granted_count = 0;
    if (!keyring->has_secrets) {
        return find_granted(keyring, generation, series, keys)
                   ? TC_OK
                   : TC_FAIL(TC_ERR_DENIED,
                             "no key opens series %" PRIu32 " in generation %" PRIu32, series,
                             generation);
    }
    tc_series_secret secret;
    tc_keys_series(&held->secret, series, &secret);
    start_at_root(&secret, keys);
    return TC_OK;
}

bool tc_keyring_writers_series(const tc_keyring *keyring, uint32_t generation, uint32_t series,
                               tc_series_keys *keys)
{
    TC_ASSERT(generation < keyring->generation_count);
    keys->granted_count = 0;
    if (!keyring->has_secrets) {
        return keyring->is_timed &&
               find_granted(keyring, generation, TC_WRITERS_TREE + series, keys);
    }
    tc_series_secret secret;
    tc_keys_writers_series(&keyring->generations[generation].secret, series, &secret);
    start_at_root(&secret, keys);
    return true;
}

tc_status tc_series_key(tc_series_keys *keys, int64_t window, tc_key_purpose purpose, tc_block *key)
{
    if (tc_tree_key(&keys->tree, window, purpose, key)) {
        return TC_OK;
    }
    for (size_t i = 0; purpose == TC_KEY_BOUNDARY && i < keys->granted_count; i++) {
        if (keys->granted[i].has_boundary && keys->granted[i].end == window) {
            *key = keys->granted[i].boundary_key;
            return TC_OK;
        }
    }
    return TC_FAIL(TC_ERR_DENIED, "no key opens window %" PRId64, window);
}

void tc_key_path_free(tc_key_path *path)
{
    if (path != NULL) {
        TC_WIPE(*path);
        free(path);
    }
}
