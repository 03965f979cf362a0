#include "crypto/public/relay_log.h"

static tc_status malformed(void)
{
    return TC_FAIL(TC_ERR_VERIFY, "a relay's list of frames is malformed");
}

tc_status tc_relay_body_read(tc_bytes bytes, tc_relay_body *body)
{
    tc_cursor in = tc_cursor_over(bytes);
    tc_cursor_require(&in, tc_cursor_u8(&in) == 2);
    body->written = tc_cursor_blob(&in);
    body->frontier = tc_cursor_svarint(&in, -TC_MAX_WINDOW, TC_MAX_WINDOW - 1);
    TC_CURSOR_INTO(&in, body->last_page);
    body->entries = in.rest;
    return in.failed ? malformed() : TC_OK;
}

static void reverse(tc_relay_log *log, size_t first)
{
    for (size_t end = log->count; first + 1 < end; first++, end--) {
        tc_relay_entry held = log->items[first];
        log->items[first] = log->items[end - 1];
        log->items[end - 1] = held;
    }
}

/* Appends the entries of one page, or those after the last, newest first. */
static tc_status read_entries(tc_cursor in, size_t least, tc_relay_log *log)
{
    size_t first = log->count;
    while (in.rest.len > 0 && log->count - first < TC_RELAY_PAGE_ENTRIES) {
        tc_relay_entry entry = {.windows.from =
                                    tc_cursor_svarint(&in, -TC_MAX_WINDOW, TC_MAX_WINDOW - 1)};
        uint64_t most = (uint64_t)(TC_MAX_WINDOW - entry.windows.from);
        entry.windows.to = entry.windows.from + (int64_t)tc_cursor_varint(&in, most);
        entry.columns = (uint8_t)tc_cursor_varint(&in, TC_GROUP_COLUMNS);
        TC_CURSOR_INTO(&in, entry.salt);
        tc_cursor_require(&in, !tc_range_is_empty(entry.windows) && entry.columns > 0);
        TC_TRY(TC_PUSH(log, entry));
    }
    reverse(log, first);
    return tc_cursor_done(&in) && log->count - first >= least && log->count <= TC_MAX_RELAY_ENTRIES
               ? TC_OK
               : malformed();
}

tc_status tc_relay_log_read(const tc_relay_body *body, const tc_hash *since, tc_page_finder *find,
                            void *context, tc_relay_log *log)
{
    static const tc_hash no_page;
    /* The last entry can grow, so it is never in a page. */
    TC_TRY(read_entries(tc_cursor_over(body->entries), !TC_SAME(body->last_page, no_page), log));
    for (tc_hash next = body->last_page; !TC_SAME(next, *since);) {
        tc_bytes page;
        TC_TRY(find(context, &next, &page));
        tc_cursor in = tc_cursor_over(page);
        tc_cursor_require(&in, tc_cursor_u8(&in) == TC_PAGE_RELAY_LOG);
        TC_CURSOR_INTO(&in, next);
        TC_TRY(read_entries(in, TC_RELAY_PAGE_ENTRIES, log));
    }
    reverse(log, 0);
    return TC_OK;
}

static void write_entries(const tc_hash *page_before, const tc_relay_log *log, size_t first,
                          size_t end, tc_buf *out)
{
    tc_buf_put(out, TC_BYTES_OF(*page_before));
    for (size_t i = first; i < end; i++) {
        const tc_relay_entry *entry = &log->items[i];
        tc_buf_svarint(out, entry->windows.from);
        tc_buf_varint(out, (uint64_t)(entry->windows.to - entry->windows.from));
        tc_buf_u8(out, entry->columns);
        tc_buf_put(out, TC_BYTES_OF(entry->salt));
    }
}

tc_status tc_relay_body_write(tc_bytes written, int64_t frontier, const tc_relay_log *log,
                              tc_page_keeper *keep, void *context, tc_buf *out)
{
    tc_hash last_page = {0};
    tc_buf page = {0};
    size_t first = 0;
    tc_status status = TC_OK;
    for (; log->count - first > TC_RELAY_PAGE_ENTRIES; first += TC_RELAY_PAGE_ENTRIES) {
        page.len = 0;
        tc_buf_u8(&page, TC_PAGE_RELAY_LOG);
        write_entries(&last_page, log, first, first + TC_RELAY_PAGE_ENTRIES, &page);
        TC_THEN(status, tc_buf_status(&page));
        TC_THEN(status, keep(context, tc_buf_view(&page), &last_page));
    }
    tc_buf_free(&page);
    tc_buf_u8(out, 2);
    tc_buf_blob(out, written);
    tc_buf_svarint(out, frontier);
    write_entries(&last_page, log, first, log->count, out);
    return status;
}

tc_status tc_relay_log_add(tc_relay_log *log, const tc_relay_entry *entry)
{
    if (log->count > 0) {
        tc_relay_entry *last = &log->items[log->count - 1];
        if (last->windows.to == entry->windows.from && last->columns == entry->columns &&
            memcmp(last->salt, entry->salt, sizeof last->salt) == 0) {
            last->windows.to = entry->windows.to;
            return TC_OK;
        }
    }
    if (log->count == TC_MAX_RELAY_ENTRIES) {
        return TC_FAIL(TC_ERR_LIMIT,
                       "relays have added %d runs of frames; a writer must publish them first",
                       TC_MAX_RELAY_ENTRIES);
    }
    return TC_PUSH(log, *entry);
}

/* Of the first entries, as they were when the last of them ended at `end`. */
static tc_hash hash_until(const tc_relay_log *log, size_t count, int64_t end)
{
    tc_hash hash = {0};
    for (size_t i = 0; i < count; i++) {
        const tc_relay_entry *entry = &log->items[i];
        hash =
            TC_HASH("timecrypt v1 relay log", TC_BYTES_OF(hash), TC_U64_PART(entry->windows.from),
                    TC_U64_PART(i + 1 < count ? entry->windows.to : end),
                    TC_BYTES_OF(entry->columns), TC_BYTES_OF(entry->salt));
    }
    return hash;
}

tc_relay_position tc_relay_log_position(const tc_relay_log *log)
{
    int64_t end = log->count > 0 ? log->items[log->count - 1].windows.to : 0;
    return (tc_relay_position){log->count, end, hash_until(log, log->count, end)};
}

bool tc_relay_log_continues(const tc_relay_log *log, const tc_relay_position *earlier)
{
    if (earlier->count == 0 || earlier->count > log->count) {
        return earlier->count == 0;
    }
    tc_hash hash = hash_until(log, earlier->count, earlier->end);
    return log->items[earlier->count - 1].windows.to >= earlier->end &&
           TC_SAME(hash, earlier->hash);
}
