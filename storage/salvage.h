/* salvage: makes a sound store of what can be read of a damaged one. */
#ifndef TC_STORAGE_SALVAGE_H
#define TC_STORAGE_SALVAGE_H

#include "storage/store.h"

/* Copies the streams' keys that can be read, and nothing of a cluster's. `losses` gets a line for
 * each loss. `scratch` is for tc_db_open_damaged, and is removed. */
TC_MUST_CHECK tc_status tc_salvage(const char *source, const char *scratch, tc_store *store,
                                   tc_buf *losses);

/* For a store that has been filled with keys of which some may be missing. It drops the streams
 * that cannot be used, corrects the others' counts of bytes, and lists each for its users again.
 * `losses` gets a line for each stream that lacks anything. Nothing else may use the store. */
TC_MUST_CHECK tc_status tc_salvage_finish(tc_store *store, tc_buf *losses);

#endif
