/* lookup: finds where an identity's own names lie. It changes nothing.
 *
 * A name may stand alone under its own tag or under one of its aliases, or be a table's resident.
 * While it moves, its source counts. A move changes the catalog after its destination is complete
 * and before its source lets go. So a name is absent only if it is nowhere between two equal counts
 * of moves. */
#ifndef TC_CLIENT_SDK_SESSION_LOOKUP_H
#define TC_CLIENT_SDK_SESSION_LOOKUP_H

#include "client/sdk/session/catalog_cache.h"

/* It holds references. */
typedef struct {
    tc_location at; /* nowhere if the name is not in use */
    /* A second stream of that name, which is to be merged. Or if there is none at all, a source
     * that has let go, whose destination a restored backup may lack. */
    tc_location other;
    /* A container in which the name could stand alone; NULL if all of its tags are taken. */
    tc_stream *vacant;
    tc_stream_id vacant_tag;

} tc_finding;

/* Replaces the findings, which start zeroed, and the view. The names are canonical. */
TC_MUST_CHECK tc_status tc_lookup(tc_client *client, const char *const *names, size_t count,
                                  tc_finding *findings, tc_catalog_view *view);

/* Leaves them zeroed. */
void tc_findings_clear(tc_finding *findings, size_t count);

/* Names with what a lookup finds of them. Zeroed, it is empty. */
typedef struct {
    TC_VEC(const char *) names; /* borrowed */
    tc_finding *findings;
    tc_catalog_view view;
} tc_name_search;

typedef tc_status tc_lookup_function(tc_client *client, const char *const *names, size_t count,
                                     tc_finding *findings, tc_catalog_view *view);

/* Looks up the names, if there are any. It can be run again, for the same ones. */
TC_MUST_CHECK tc_status tc_name_search_run(tc_client *client, tc_lookup_function *lookup,
                                           tc_name_search *search);
void tc_name_search_free(tc_name_search *search);

#endif
