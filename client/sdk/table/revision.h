/* revision: gives tables new names, by the protocol in client/core/stream/catalog.h.
 *
 *   1. Look the names up. If a table has not reached its pending revision, take it there without
 * new names, which stops whoever meant to add some, and start again.
 *   2. Commit the new revisions to the catalog, if it has not changed since.
 *   3. Commit the names to each table, if it is still at the revision before.
 *   4. Commit to the catalog that the revisions are no longer pending. */
#ifndef TC_CLIENT_SDK_TABLE_REVISION_H
#define TC_CLIENT_SDK_TABLE_REVISION_H

#include "client/sdk/change/change.h"
#include "client/sdk/session/catalog_cache.h"

typedef struct {
    const char *name;
    const char *former_name; /* NULL for a new resident */
    uint32_t resident;       /* for a new one, this is set */
    size_t index;            /* the caller's */
} tc_new_name;

/* Zeroed, then given its table with tc_revision_begin. */
typedef struct {
    tc_change change;
    tc_stream *table;
    tc_catalog_table entry;
    /* Those of new residents, which an existing table must still have; or a new table's stream
     * config. */
    const tc_stream_config *settings;
    TC_VEC(tc_new_name) names;
    bool has_names, is_stored;
} tc_revision;

typedef TC_VEC(tc_revision) tc_revisions;

/* For a listed table, or with NULL for a new one. */
TC_MUST_CHECK tc_status tc_revision_begin(tc_client *client, const tc_catalog_table *listed,
                                          tc_revision *revision);
void tc_revisions_free(tc_revisions *revisions);

/* The end of step 1: TC_ERR_CONFLICT if there was a table to wait for. The first time it only
 * waits. */
TC_MUST_CHECK tc_status tc_revisions_settle(const tc_attempt *attempt, const tc_catalog_view *view);

/* Steps 2 to 4. Aliases go into the same commit. TC_ERR_CONFLICT unless all were stored. */
TC_MUST_CHECK tc_status tc_revisions_run(tc_client *client, const tc_catalog_view *view,
                                         tc_revisions *revisions, const tc_catalog_alias *aliases,
                                         size_t alias_count);

/* Whether a table takes new residents with these settings. */
bool tc_table_takes_residents(const tc_state *state, const tc_stream_config *settings);

uint64_t tc_revision_draw(void);

#endif
