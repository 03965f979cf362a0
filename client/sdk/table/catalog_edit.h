/* catalog_edit: commits to an identity's catalog, which is made by the first. */
#ifndef TC_CLIENT_SDK_TABLE_CATALOG_EDIT_H
#define TC_CLIENT_SDK_TABLE_CATALOG_EDIT_H

#include "client/core/write/draft.h"
#include "client/sdk/session/catalog_cache.h"

/* Edits copies of the catalog and of its rules, and sets `changed` if it did. */
typedef tc_status tc_catalog_editor(void *context, tc_catalog *catalog, tc_buf *rules,
                                    bool *changed);

/* On the version of a view: TC_ERR_CONFLICT if the catalog has changed since. */
TC_MUST_CHECK tc_status tc_catalog_edit_view(tc_client *client, const tc_catalog_view *view,
                                             tc_catalog_editor *edit, void *context);

/* On the newest version, as often as that takes. */
TC_MUST_CHECK tc_status tc_catalog_edit(tc_client *client, tc_catalog_editor *edit, void *context);

/* Defines a table or the catalog. The settings may be NULL for one that will hold no data. */
TC_MUST_CHECK tc_status tc_hidden_stream_define(tc_draft *draft, tc_stream_kind kind,
                                                const tc_stream_id *tag,
                                                const tc_stream_config *settings);

#endif
