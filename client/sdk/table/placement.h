/* placement: puts new streams into tables. It fills them in order of arrival, so that a source's
 * streams share few tables, and neighbours share their times in the codec. */
#ifndef TC_CLIENT_SDK_TABLE_PLACEMENT_H
#define TC_CLIENT_SDK_TABLE_PLACEMENT_H

#include "client/sdk/session/catalog_cache.h"

typedef struct {
    const char *name;
    const tc_stream_config *settings; /* the same pointer for streams with the same */
    tc_location at; /* where it was put, with a reference; nowhere if it was not */
} tc_placement;

/* The view must be that of the lookup which found the names unused, and await no table.
 * TC_ERR_CONFLICT if some were not placed, and are to be looked up again. */
TC_MUST_CHECK tc_status tc_place_in_tables(tc_client *client, const tc_catalog_view *view,
                                           tc_placement *placements, size_t count);

#endif
