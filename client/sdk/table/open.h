/* open: opens and lists streams. Where a name is in two places, it first merges them. */
#ifndef TC_CLIENT_SDK_TABLE_OPEN_H
#define TC_CLIENT_SDK_TABLE_OPEN_H

#include "client/sdk/session/lookup.h"

/* As tc_lookup, but leaves no finding with a second place. */
TC_MUST_CHECK tc_status tc_lookup_merged(tc_client *client, const char *const *names, size_t count,
                                         tc_finding *findings, tc_catalog_view *view);

/* The names of one call. Zeroed, it is empty. */
typedef struct {
    tc_map own;      /* canonical, and each once */
    size_t *numbers; /* for each name, its number among those; TC_MAP_MISSING for another owner's */
} tc_sorted_names;

/* Opens the streams that others share, and leaves NULL for the rest. On failure the caller closes
 * them. */
TC_MUST_CHECK tc_status tc_open_shared(tc_client *client, const char *const *names, size_t count,
                                       tc_sorted_names *sorted, tc_stream **streams);
void tc_sorted_names_free(tc_sorted_names *sorted);

#endif
