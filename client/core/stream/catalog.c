#include "client/core/stream/catalog.h"

static int compare_aliases(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(tc_catalog_alias));
}

tc_status tc_catalog_decode(tc_bytes contents, tc_catalog *catalog)
{
    *catalog = (tc_catalog){0};
    if (contents.len == 0) {
        return TC_OK;
    }
    tc_cursor in = tc_cursor_over(contents);
    catalog->moves = tc_cursor_varint(&in, UINT64_MAX);
    for (uint64_t left = tc_cursor_varint(&in, contents.len); left > 0 && !in.failed; left--) {
        tc_catalog_table table;
        TC_CURSOR_INTO(&in, table.tag);
        table.revision = tc_cursor_u64(&in);
        table.pending = tc_cursor_varint(&in, 1);
        table.previous = table.pending ? tc_cursor_u64(&in) : 0;
        TC_TRY(TC_PUSH(&catalog->tables, table));
    }
    for (uint64_t left = tc_cursor_varint(&in, contents.len); left > 0 && !in.failed; left--) {
        tc_catalog_alias alias;
        TC_CURSOR_INTO(&in, alias);
        TC_TRY(TC_PUSH(&catalog->aliases, alias));
    }
    TC_SORT(&catalog->aliases, compare_aliases);
    for (uint64_t left = in.rest.len > 0 ? tc_cursor_varint(&in, contents.len) : 0;
         left > 0 && !in.failed; left--) {
        tc_catalog_floor floor;
        TC_CURSOR_INTO(&in, floor.container);
        floor.version = tc_cursor_u64(&in);
        tc_cursor_require(&in,
                          catalog->floors.count == 0 ||
                              memcmp(&catalog->floors.items[catalog->floors.count - 1].container,
                                     &floor.container, sizeof floor.container) < 0);
        TC_TRY(TC_PUSH(&catalog->floors, floor));
    }
    return tc_cursor_done(&in) ? TC_OK : TC_FAIL(TC_ERR_VERIFY, "the catalog is malformed");
}

void tc_catalog_encode(const tc_catalog *catalog, tc_buf *out)
{
    tc_buf_varint(out, catalog->moves);
    tc_buf_varint(out, catalog->tables.count);
    TC_EACH (table, &catalog->tables) {
        tc_buf_put(out, TC_BYTES_OF(table->tag));
        tc_buf_u64(out, table->revision);
        tc_buf_u8(out, table->pending);
        if (table->pending) {
            tc_buf_u64(out, table->previous);
        }
    }
    tc_buf_varint(out, catalog->aliases.count);
    tc_buf_put(out, tc_bytes_at(catalog->aliases.items,
                                catalog->aliases.count * sizeof(tc_catalog_alias)));
    if (catalog->floors.count > 0) {
        tc_buf_varint(out, catalog->floors.count);
    }
    TC_EACH (floor, &catalog->floors) {
        tc_buf_put(out, TC_BYTES_OF(floor->container));
        tc_buf_u64(out, floor->version);
    }
}

void tc_catalog_free(tc_catalog *catalog)
{
    TC_VEC_FREE(&catalog->tables);
    TC_VEC_FREE(&catalog->aliases);
    TC_VEC_FREE(&catalog->floors);
}

tc_catalog_table *tc_catalog_find_table(const tc_catalog *catalog, const tc_stream_id *tag)
{
    TC_EACH (table, &catalog->tables) {
        if (TC_SAME(table->tag, *tag)) {
            return table;
        }
    }
    return NULL;
}

const tc_catalog_alias *tc_catalog_find_aliases(const tc_catalog *catalog,
                                                const tc_stream_id *name_tag, size_t *count)
{
    const tc_catalog_alias *aliases = catalog->aliases.items;
    size_t first = 0;
    for (size_t end = catalog->aliases.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (memcmp(&aliases[middle].name_tag, name_tag, sizeof *name_tag) < 0) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    for (*count = 0; first + *count < catalog->aliases.count &&
                     TC_SAME(aliases[first + *count].name_tag, *name_tag);) {
        ++*count;
    }
    return *count > 0 ? aliases + first : NULL;
}

tc_status tc_catalog_add_alias(tc_catalog *catalog, const tc_catalog_alias *alias)
{
    size_t at = 0;
    for (size_t end = catalog->aliases.count; at < end;) {
        size_t middle = at + (end - at) / 2;
        int order = compare_aliases(&catalog->aliases.items[middle], alias);
        if (order == 0) {
            return TC_OK;
        }
        at = order < 0 ? middle + 1 : at;
        end = order < 0 ? end : middle;
    }
    if (TC_SAME(alias->name_tag, alias->stream_tag)) {
        return TC_OK;
    }
    TC_TRY(TC_PUSH(&catalog->aliases, *alias));
    tc_catalog_alias *place = &catalog->aliases.items[at];
    memmove(place + 1, place, (catalog->aliases.count - 1 - at) * sizeof *place);
    *place = *alias;
    return TC_OK;
}

/* Gives its place, or the one that it would get. */
static bool find_floor(const tc_catalog *catalog, const tc_stream_id *container, size_t *at)
{
    *at = 0;
    for (size_t end = catalog->floors.count; *at < end;) {
        size_t middle = *at + (end - *at) / 2;
        if (memcmp(&catalog->floors.items[middle].container, container, sizeof *container) < 0) {
            *at = middle + 1;
        } else {
            end = middle;
        }
    }
    return *at < catalog->floors.count && TC_SAME(catalog->floors.items[*at].container, *container);
}

uint64_t tc_catalog_floor_of(const tc_catalog *catalog, const tc_stream_id *container)
{
    size_t at;
    return find_floor(catalog, container, &at) ? catalog->floors.items[at].version : 0;
}

tc_status tc_catalog_raise_floor(tc_catalog *catalog, tc_catalog_floor floor, bool is_table)
{
    size_t at;
    if (find_floor(catalog, &floor.container, &at)) {
        catalog->floors.items[at].version =
            TC_MAX(catalog->floors.items[at].version, floor.version);
    } else if (is_table || catalog->floors.count < TC_MAX_FLOORS) {
        TC_TRY(TC_PUSH(&catalog->floors, floor));
        tc_catalog_floor *place = &catalog->floors.items[at];
        memmove(place + 1, place, (catalog->floors.count - 1 - at) * sizeof *place);
        *place = floor;
    }
    return TC_OK;
}

void tc_catalog_drop_floor(tc_catalog *catalog, const tc_stream_id *container)
{
    size_t at;
    if (find_floor(catalog, container, &at)) {
        tc_catalog_floor *place = &catalog->floors.items[at];
        memmove(place, place + 1, (--catalog->floors.count - at) * sizeof *place);
    }
}
