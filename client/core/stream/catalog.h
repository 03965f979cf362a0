/* catalog: the stream that lists an owner's tables, so that a name can be found and none is placed
 * twice. Its stream config has the standing rules, and its annex (annex.h):
 *
 *   varint moves, varint tables and each, varint aliases and each,
 *   and if there are any, varint floors and each
 *   table  name tag, u64 revision, u8 pending, and if it is u64 previous revision
 *   alias  the tag of a name, the name tag of a stream that may have that name
 *   floor  stream id, u64 version
 *
 * A table gains names only in a commit that takes it to the revision that the catalog has for it.
 * So a writer first commits that revision here, as *pending*, after making sure that no other is.
 * That compare-and-swap is the only judge between two writers who meet one new name. */
#ifndef TC_CLIENT_CORE_STREAM_CATALOG_H
#define TC_CLIENT_CORE_STREAM_CATALOG_H

#include "base/cursor.h"
#include "base/vec.h"
#include "proto/api/structs.h"

typedef struct {
    tc_stream_id tag;
    uint64_t revision;
    bool pending;      /* the table may still be at the previous revision */
    uint64_t previous; /* 0 for a table that did not exist */
} tc_catalog_table;

/* For a stream that stands alone under an id that is not its name's. */
typedef struct {
    tc_stream_id name_tag, stream_tag;
} tc_catalog_alias;

/* The least version that a server may show of a container. A move leaves one for a table that
 * streams have left, and for a destination that stands alone. */
typedef struct {
    tc_stream_id container;
    uint64_t version;
} tc_catalog_floor;

enum {
    /* Past this, only a home that has read a moved stream's destination notices its absence. */
    TC_MAX_FLOORS = 1 << 14
};

/* Zeroed, it is empty. */
typedef struct {
    uint64_t moves; /* how often streams have changed containers */
    TC_VEC(tc_catalog_table) tables;
    TC_VEC(tc_catalog_alias) aliases; /* in order of their first tag, once it is read */
    TC_VEC(tc_catalog_floor) floors;  /* in order of their ids */
} tc_catalog;

/* Free it whatever this returns. Empty contents are an empty catalog. */
TC_MUST_CHECK tc_status tc_catalog_decode(tc_bytes contents, tc_catalog *catalog);
void tc_catalog_encode(const tc_catalog *catalog, tc_buf *out);
void tc_catalog_free(tc_catalog *catalog);

/* Its entry, or NULL. */
tc_catalog_table *tc_catalog_find_table(const tc_catalog *catalog, const tc_stream_id *tag);

/* The first of a name's aliases, and how many there are. */
const tc_catalog_alias *tc_catalog_find_aliases(const tc_catalog *catalog,
                                                const tc_stream_id *name_tag, size_t *count);

/* Does nothing if the tags are the same, or it is there. */
TC_MUST_CHECK tc_status tc_catalog_add_alias(tc_catalog *catalog, const tc_catalog_alias *alias);

/* 0 for a container without a floor. */
uint64_t tc_catalog_floor_of(const tc_catalog *catalog, const tc_stream_id *container);

/* Adds or raises one. A table's is added even past TC_MAX_FLOORS. */
TC_MUST_CHECK tc_status tc_catalog_raise_floor(tc_catalog *catalog, tc_catalog_floor floor,
                                               bool is_table);
void tc_catalog_drop_floor(tc_catalog *catalog, const tc_stream_id *container);

#endif
