#include "storage/index.h"

#include "base/cursor.h"

typedef struct {
    uint64_t index, version;
} child;

/* The children of one node, in a single allocation for the cache. */
typedef struct tc_siblings {
    size_t count, width;
    child *children;
    tc_field before[]; /* row i: the total of children [0, i) */
} tc_siblings;

tc_key tc_index_key(const tc_stream_id *stream, tc_track track, unsigned level, uint64_t index)
{
    return tc_key_at(tc_key_with_number(tc_key_track(TC_KIND_NODE, stream, track), level, 1),
                     index);
}

static size_t width_of(unsigned level, tc_bytes value)
{
    return value.len / TC_FIELD_BYTES + (level == 0);
}

tc_status tc_index_decode(unsigned level, tc_bytes value, uint64_t *version, tc_total *total)
{
    tc_cursor in = tc_cursor_over(value);
    *version = level > 0 ? tc_cursor_u64(&in) : 0;
    total->width = width_of(level, value);
    total->at[0] = 1;
    bool ok = !in.failed && in.rest.len % TC_FIELD_BYTES == 0 && total->width > 0 &&
              total->width <= TC_INDEX_MAX_WIDTH;
    for (size_t i = level == 0, at = 0; ok && i < total->width; i++, at += TC_FIELD_BYTES) {
        ok = tc_field_load(in.rest.data + at, &total->at[i]);
    }
    return ok ? TC_OK : TC_DAMAGED("index node");
}

/* `values` holds an index and a blob for each child. */
static tc_status fill_siblings(unsigned level, tc_bytes values, tc_siblings *siblings)
{
    tc_cursor in = tc_cursor_over(values);
    tc_total own;
    for (size_t i = 0; i < siblings->count; i++) {
        child *entry = &siblings->children[i];
        entry->index = tc_cursor_u64(&in);
        TC_TRY(tc_index_decode(level, tc_cursor_blob(&in), &entry->version, &own));
        tc_field *row = siblings->before + i * siblings->width;
        for (size_t k = 0; k < siblings->width; k++) {
            row[siblings->width + k] = k < own.width ? tc_field_add(row[k], own.at[k]) : row[k];
        }
    }
    return TC_OK;
}

static tc_status load_siblings(tc_index_reader *reader, unsigned level, tc_key first,
                               uint64_t parent, const tc_siblings **loaded)
{
    /* The top level has no parents, and is read whole. */
    uint64_t end = level == TC_INDEX_LEVELS - 1 ? UINT64_MAX : (parent + 1) << TC_INDEX_BITS;
    tc_buf values = {0};
    size_t count = 0, width = 0;
    tc_db_scan scan;
    tc_db_scan_open(reader->view, first, tc_index_key(&reader->stream, reader->track, level, end),
                    &scan);
    for (; tc_db_scan_next(&scan); count++) {
        tc_buf_u64(&values, tc_key_last_number(scan.key));
        tc_buf_blob(&values, scan.value);
        width = TC_MAX(width, TC_MIN(width_of(level, scan.value), (size_t)TC_INDEX_MAX_WIDTH));
    }
    tc_status status = tc_db_scan_close(&scan, tc_buf_status(&values));

    size_t elements = (count + 1) * width;
    tc_siblings *siblings =
        tc_cache_value_new(sizeof *siblings + elements * sizeof(tc_field) + count * sizeof(child));
    if (siblings == NULL) {
        status = TC_NO_MEMORY();
    } else {
        *siblings = (tc_siblings){count, width, (child *)(siblings->before + elements)};
    }
    TC_THEN(status, fill_siblings(level, tc_buf_view(&values), siblings));
    tc_buf_free(&values);
    if (status != TC_OK) {
        tc_cache_value_release(siblings);
        return status;
    }
    *loaded = siblings;
    return TC_OK;
}

static tc_status step_down(tc_index_reader *reader, unsigned level, child parent)
{
    if (reader->path[level].siblings != NULL && reader->path[level].parent == parent.index) {
        return TC_OK;
    }
    tc_key key = tc_index_key(&reader->stream, reader->track, level, parent.index << TC_INDEX_BITS);
    const tc_siblings *siblings = tc_cache_get(reader->cache, &key, parent.version);
    if (siblings == NULL) {
        TC_TRY(load_siblings(reader, level, key, parent.index, &siblings));
        tc_cache_put(reader->cache, &key, parent.version, siblings);
    }
    tc_cache_value_release(reader->path[level].siblings);
    reader->path[level].siblings = siblings;
    reader->path[level].parent = parent.index;
    return TC_OK;
}

static size_t children_before(const tc_siblings *siblings, uint64_t index)
{
    size_t low = 0;
    for (size_t high = siblings->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (siblings->children[middle].index < index) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Adds, or subtracts, the total of all records before a position. */
static tc_status apply_prefix(tc_index_reader *reader, uint64_t position, bool add, tc_total *total)
{
    child parent = {0, reader->version};
    for (unsigned level = TC_INDEX_LEVELS; level-- > 0;) {
        TC_TRY(step_down(reader, level, parent));
        const tc_siblings *siblings = reader->path[level].siblings;
        uint64_t index = position >> (level * TC_INDEX_BITS);
        size_t before = children_before(siblings, index);
        const tc_field *row = siblings->before + before * siblings->width;
        for (size_t k = 0; before > 0 && k < siblings->width; k++) {
            tc_field so_far = k < total->width ? total->at[k] : 0;
            total->at[k] = add ? tc_field_add(so_far, row[k]) : tc_field_sub(so_far, row[k]);
        }
        total->width = TC_MAX(total->width, before > 0 ? siblings->width : 0);
        bool at_its_start = index << (level * TC_INDEX_BITS) == position;
        if (at_its_start || before == siblings->count ||
            siblings->children[before].index != index) {
            break;
        }
        parent = siblings->children[before];
    }
    return TC_OK;
}

void tc_index_reader_release(tc_index_reader *reader)
{
    for (size_t level = 0; level < TC_INDEX_LEVELS; level++) {
        tc_cache_value_release(reader->path[level].siblings);
        reader->path[level].siblings = NULL;
    }
}

tc_status tc_index_sum(tc_index_reader *reader, tc_track track, uint64_t from, uint64_t to,
                       tc_total *total)
{
    if (track.series != reader->track.series || track.group != reader->track.group) {
        tc_index_reader_release(reader);
        reader->track = track;
    }
    total->width = 0;
    TC_TRY(apply_prefix(reader, from, false, total));
    return apply_prefix(reader, to, true, total);
}
