/* model_store: keeps a model's bytes in a hidden stream, so that they are replicated, backed up,
 * counted and shared as any data is.
 *
 * The stream is .timecrypt-model,name=NAME. Its first column is named LENGTH:HASH, and has the
 * bytes as little-endian integers, 16 ns apart from time 0. A manifest covers the columns' names,
 * and only an owner or a writer can sign one. So a reader and a server together cannot change a
 * model, though they could change points. */
#ifndef TC_CLIENT_SDK_INFERENCE_MODEL_STORE_H
#define TC_CLIENT_SDK_INFERENCE_MODEL_STORE_H

#include "client/sdk/session/stream.h"

TC_MUST_CHECK tc_status tc_model_store_check_name(const char *name);

/* Does nothing if the name has just these bytes. */
TC_MUST_CHECK tc_status tc_model_store_put(tc_client *client, const char *name, tc_bytes bytes);

/* Appends them. TC_ERR_INCOMPLETE if they have not all been stored. */
TC_MUST_CHECK tc_status tc_model_store_get(tc_client *client, const char *name, tc_buf *bytes);

#endif
