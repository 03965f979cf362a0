/* batch: writes to the database that take effect together, as bytes that can be sent and logged.
 *
 * A batch is a sequence of operations, so batches concatenate:
 *
 *   u8 kind, u8 family, blob key, blob value
 *
 * None depends on what the database holds, so applying a batch twice does no harm. */
#ifndef TC_STORAGE_BATCH_H
#define TC_STORAGE_BATCH_H

#include "base/cursor.h"
#include "storage/layout.h"

typedef tc_buf tc_batch;

typedef enum {
    TC_OP_PUT,
    TC_OP_DELETE,
    TC_OP_DELETE_RANGE, /* up to the key in `value` */
    TC_OP_RECLAIM,      /* changes nothing: asks for the space of the stream in `value` */
} tc_op_kind;

typedef struct {
    tc_op_kind kind;
    tc_family family;
    tc_bytes key, value;
    tc_bytes encoded; /* the whole operation */
} tc_op;

/* The value is `first` and then `second`. */
void tc_batch_put(tc_batch *batch, tc_key key, tc_bytes first, tc_bytes second);
void tc_batch_delete(tc_batch *batch, tc_key key);
void tc_batch_add(tc_batch *batch, const tc_op *op);

/* False at the end, or with the cursor failed if the bytes are not a batch. */
bool tc_batch_next(tc_cursor *batch, tc_op *op);

#endif
