#include "client/core/stream/pages.h"

#include "crypto/public/envelope.h"

static tc_status insert(tc_pages *pages, const tc_hash *hash, tc_bytes content)
{
    size_t number;
    TC_TRY(TC_RESERVE(&pages->contents, 1));
    TC_TRY(tc_arena_keep(&pages->hashes.arena, &content));
    TC_TRY(tc_map_add(&pages->hashes, TC_BYTES_OF(*hash), &number));
    if (number == pages->contents.count) {
        pages->contents.items[pages->contents.count++] = content;
    }
    return TC_OK;
}

tc_status tc_pages_add(tc_pages *pages, tc_bytes content, tc_hash *hash)
{
    *hash = tc_envelope_page_hash(content);
    return insert(pages, hash, content);
}

static const tc_bytes *find(const tc_pages *pages, tc_bytes hash)
{
    size_t number = pages != NULL ? tc_map_find(&pages->hashes, hash) : TC_MAP_MISSING;
    return number != TC_MAP_MISSING ? &pages->contents.items[number] : NULL;
}

tc_status tc_pages_take(const tc_page_lookup *lookup, const tc_hash *hash, tc_pages *kept,
                        tc_bytes *content)
{
    const tc_bytes *found = find(lookup->sent, TC_BYTES_OF(*hash));
    found = found != NULL ? found : find(lookup->known, TC_BYTES_OF(*hash));
    if (found == NULL) {
        return TC_FAIL(TC_ERR_VERIFY, "a page of the manifest is missing or altered");
    }
    *content = *found;
    return kept != NULL ? insert(kept, hash, *found) : TC_OK;
}

static tc_status add_those_lacking(const tc_pages *from, const tc_pages *other, bool with_content,
                                   tc_commit *commit)
{
    for (size_t i = 0; from != NULL && i < from->contents.count; i++) {
        tc_bytes hash = from->hashes.keys.items[i];
        if (find(other, hash) == NULL) {
            tc_page page = {.content = with_content ? from->contents.items[i] : (tc_bytes){0}};
            memcpy(&page.hash, hash.data, sizeof page.hash);
            TC_TRY(TC_PUSH(&commit->pages, page));
        }
    }
    return TC_OK;
}

tc_status tc_pages_diff(const tc_pages *before, const tc_pages *after, tc_commit *commit)
{
    TC_TRY(add_those_lacking(before, after, false, commit));
    return add_those_lacking(after, before, true, commit);
}

void tc_pages_free(tc_pages *pages)
{
    tc_map_free(&pages->hashes);
    TC_VEC_FREE(&pages->contents);
}
