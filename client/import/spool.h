/* spool: sorts any number of rows by stream, then time, then arrival, in bounded memory.
 *
 * Rows gather in a batch, and each full batch goes sorted to an unnamed temporary file, as runs.
 * Reading merges the batches, and can be repeated. */
#ifndef TC_CLIENT_IMPORT_SPOOL_H
#define TC_CLIENT_IMPORT_SPOOL_H

#include "client/import/batch.h"

typedef struct tc_spool tc_spool;

TC_MUST_CHECK tc_status tc_spool_new(size_t batch_bytes, tc_spool **spool);
void tc_spool_free(tc_spool *spool);
TC_MUST_CHECK tc_status tc_spool_add(tc_spool *spool, const tc_batched_row *row,
                                     const tc_row_cell *cells);

/* Starts reading, after which no row may be added. */
TC_MUST_CHECK tc_status tc_spool_rewind(tc_spool *spool);

/* The next rows, which last until the next call. Their count is zero at the end. */
TC_MUST_CHECK tc_status tc_spool_next(tc_spool *spool, tc_run *run);

#endif
