/* pages: a set of a manifest's pages, found by hash. A page's first byte gives its kind. */
#ifndef TC_CLIENT_CORE_STREAM_PAGES_H
#define TC_CLIENT_CORE_STREAM_PAGES_H

#include "base/map.h"
#include "proto/api/structs.h"

enum {
    TC_PAGE_ANNEX = 'A',
    TC_PAGE_COLUMNS = 'C',
    TC_PAGE_RUNS = 'R'
};

/* A zeroed set is empty. Contents are copied. */
typedef struct {
    tc_map hashes;
    TC_VEC(tc_bytes) contents;
} tc_pages;

/* Where a decoder looks: in what the server has just sent, then in what was known. Either may be
 * NULL. */
typedef struct {
    const tc_pages *sent, *known;
} tc_page_lookup;

TC_MUST_CHECK tc_status tc_pages_add(tc_pages *pages, tc_bytes content, tc_hash *hash);

/* Finds a page and copies it to `kept`, unless that is NULL. TC_ERR_VERIFY if there is none. */
TC_MUST_CHECK tc_status tc_pages_take(const tc_page_lookup *lookup, const tc_hash *hash,
                                      tc_pages *kept, tc_bytes *content);

/* Adds to a commit the pages that only `after` has, and drops those that only `before` has. */
TC_MUST_CHECK tc_status tc_pages_diff(const tc_pages *before, const tc_pages *after,
                                      tc_commit *commit);
void tc_pages_free(tc_pages *pages);

#endif
